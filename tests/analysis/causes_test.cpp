#include <gmock/gmock.h>

#include "importers/common/cuda_meanings.hpp"
#include "support/scratch.hpp"
#include "support/sketch.hpp"
#include "support/timeline_writer.hpp"

namespace hetscope::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

std::int64_t saving_of_kind(const Facts& facts, const std::string& kind) {
  std::int64_t most = 0;
  for (std::size_t index = 0; index < facts.size("/findings"); ++index) {
    const std::string finding = "/findings/" + std::to_string(index);
    if (facts.text(finding + "/kind") == kind) most = std::max(most, facts[finding + "/saving_ns"]);
  }
  return most;
}

TEST(Causes, MergingCopiesDoesNotSaveTheWaitBehindThem) {
  TimelineWriter run;
  run.steps(8, true, [&](int) {
    run.launch("solve", 20'000);
    for (int left = 5; left > 0; --left) run.copy("hipMemcpyAsync", "Memcpy DtoH (Device -> Host)", 3, 4);
    run.work("log", 5000);
  });
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
  EXPECT_LT(facts["/patterns/consecutive_transfers/saving_ns"], 400 * us);
}

TEST(Causes, AnUploadThatReturnsBeforeItRunsDoesNotBlock) {
  TimelineWriter run;
  run.launch("solve", 10'000);
  run.file.copy("cudaMemcpyAsync", "Memcpy HtoD (Pageable -> Device)", {1010, 1020}, {11'010, 11'015}, 64);
  EXPECT_EQ(run.report()["/patterns/host_synchronous_offload/count"], 0);
}

TEST(Causes, AFullQueueOfAnyDepthIsAWaitForTheDevice) {
  for (const std::size_t depth : {12U, 300U}) {
    TimelineWriter run;
    std::vector<std::int64_t> ends;
    run.steps(1, true, [&](int) {
      while (ends.size() < 6 * depth) {
        run.launch(
            "relax", 99,
            ends.size() < depth ? 5 : std::max<std::int64_t>(ends[ends.size() - depth] + 1 - run.now, 5));
        ends.push_back(run.free_at[1]);
      }
      run.wait();
    });
    const Facts facts = run.report();
    EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
    EXPECT_GT(facts["/verdict/savings/kernels_ns"], facts["/verdict/steady_ns"] * 9 / 10);
  }
}

TEST(Causes, LaunchesThatHoldTheirKernelsBlock) {
  TimelineWriter run;
  for (std::int64_t at = 0; at < 20'000; at += 1000)
    run.file.kernel("relax", {at + 1, at + 990}, {at + 10, at + 985});
  EXPECT_EQ(run.report().text("/verdict/bound"), "kernels");
}

TEST(Causes, ThePinningThreadDoesNotHideALoadersCost) {
  TimelineWriter run;
  run.steps(6, true, [&](int) {
    run.beside(90, "cpu_op", "aten::pin_memory", {run.now + 3500, run.now + 5950});
    run.work("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", 6000);
    run.launch("train", 1000);
    run.wait();
  });
  const Facts facts = run.report();
  EXPECT_THAT(facts.text("/findings/0/advice"), HasSubstr("loader workers"));
  EXPECT_EQ(facts["/findings/0/saving_ns"], 36'000 * us);
}

TEST(Causes, AWaitForTheThreadThatWaitsForTheDeviceIsOneToo) {
  TimelineWriter run;
  run.steps(6, true, [&](int step) {
    run.launch("decode", 20'000);
    run.beside(90, "cuda_runtime", "cudaEventSynchronize", {run.now + 10, run.free_at[1] + 3},
               R"("correlation":)" + std::to_string(900 + step));
    run.work("future.result", run.free_at[1] + 100 - run.now);
  });
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
  EXPECT_GT(facts["/verdict/savings/kernels_ns"], 115'000 * us);
}

TEST(Causes, ThreadsThatTakeTurnsOnAStreamWaitForEachOther) {
  TimelineWriter run;
  int correlation = 5000;
  run.steps(6, false, [&](int) {
    run.launch("forward", 1000);
    run.now += 300;
    for (int left = 10; left > 0; --left, run.now += 50) {
      const std::string tie = R"("correlation":)" + std::to_string(++correlation);
      run.beside(90, "cuda_runtime", "cudaLaunchKernel", {run.now, run.now + 2}, tie);
      run.file.events.push_back(
          R"({"ph":"X","cat":"kernel","name":"backward","pid":0,"tid":1,"dur":1999,"ts":)" +
          std::to_string(run.free_at[1] + 1) + R"(,"args":{)" + tie + "}}");
      run.free_at[1] += 2000;
    }
    run.wait();
  });
  const Facts facts = run.report();
  EXPECT_GT(facts["/verdict/savings/kernels_ns"], facts["/verdict/steady_ns"] * 9 / 10);
}

TEST(Causes, APoolsThreadStandsByUntilItIsGivenWork) {
  TimelineWriter run;
  run.steps(6, true, [&](int step) {
    run.work("prepare", 8000);
    run.launch("first", 10);
    const std::string tie = R"("correlation":)" + std::to_string(900 + step);
    run.beside(90, "cpu_op", "execute", {run.now + 20, run.now + 200});
    run.beside(90, "cuda_runtime", "cudaLaunchKernel", {run.now + 30, run.now + 40}, tie);
    run.file.events.push_back(R"({"ph":"X","cat":"kernel","name":"second","pid":0,"tid":2,"dur":100,"ts":)" +
                              std::to_string(run.now + 45) + R"(,"args":{)" + tie + "}}");
    for (int left = 10; left > 0; --left) run.work("log", 15);
  });
  EXPECT_GT(run.report().sum("/findings", {"prepare"}, "saving_ns"), 47'000 * us);
}

TEST(Causes, AskingForAResultWaitsForTheThreadThatLaunchesIt) {
  TimelineWriter run;
  run.steps(1, true, [&](int) {
    run.beside(90, "cpu_op", "execute", {run.now + 10, run.now + 9000});
    run.beside(90, "cpu_op", "allocate buffers", {run.now + 20, run.now + 8900});
    run.beside(90, "cuda_runtime", "cudaLaunchKernel", {run.now + 8950, run.now + 8960},
               R"("correlation":900)");
    run.file.events.emplace_back(
        R"({"ph":"X","cat":"kernel","name":"conv","pid":0,"tid":2,"dur":100,"ts":9965,"args":{"correlation":900}})");
    run.work("dispatch", 100);
    run.work("try_to_block", 9000);
  });
  const Facts facts = run.report();
  EXPECT_THAT(facts.path("/findings/0"), Contains("allocate buffers"));
  EXPECT_GT(facts["/findings/0/saving_ns"], 8500 * us);
}

TEST(Causes, AKernelSavesOnlyWhatTheHostWaitsForIt) {
  TimelineWriter run;
  run.launch("long", 20'000);
  run.work("meanwhile", 12'000);
  run.wait();
  EXPECT_NEAR(run.report()["/verdict/savings/kernels_ns"], 8000 * us, 5 * us);
}

TEST(Causes, DroppingAWaitGainsNothingOnABusyDevice) {
  TimelineWriter run;
  run.steps(8, true, [&](int step) {
    const int stream = 1 + (step % 2);
    run.launch("infer", 5000, 5, stream);
    run.file.wait_for_stream({run.now, run.free_at[stream] + 2}, stream);
    run.now = run.free_at[stream] + 2;
  });
  EXPECT_EQ(saving_of_kind(run.report(), "early_blocking_wait"), 0);
}

TEST(Causes, KernelsAreToldByWhatTheyDo) {
  for (const char* name : {"void vllm::cross_device_reduce_2stage<__half, 8>(vllm::RankData*)",
                           "void deep_ep::internode_ll::dispatch<true, 3>(void*)",
                           "barrier_on_stream_kernel_threadgroup", "ncclDevKernel_Generic(ncclDevComm*)"})
    EXPECT_EQ(purpose_of_kernel(name), Purpose::communication) << name;
  EXPECT_EQ(purpose_of_kernel("void deep_ep::layout::get_dispatch_layout<256>(long*)"), Purpose::as_recorded);
  EXPECT_EQ(purpose_of_kernel("reduce_kernel"), Purpose::as_recorded);

  TimelineWriter run;
  run.steps(5, true, [&](int) {
    run.launch("__amd_rocclr_copyBuffer", 4000);
    run.launch("compute", 1000);
    run.wait();
  });
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/verdict/bound"), "transfers");
  EXPECT_EQ(facts["/totals/kernels"], 10);
  EXPECT_EQ(facts.text("/findings/0/kind"), "late_transfer");
}

TEST(Causes, CollectivesOfUnnamedGroupsJoinOnlyRanksThatEndTogether) {
  Scratch scratch;
  for (const int rank : {0, 1, 2, 3}) {
    TimelineWriter run;
    run.steps(5, true, [&](int step) {
      const std::int64_t begin = 1000 + (step * 10'000);
      run.work("prepare", rank < 2 ? 1000 : 3000);
      run.launch("ncclKernel_AllReduce", begin + (rank < 2 ? 5000 : 9000) - run.now - 7);
      run.wait();
      run.work("finish", begin + 10'000 - run.now);
    });
    scratch.write("ranks/" + std::to_string(rank) + ".json", run.file.json());
  }
  EXPECT_EQ(Facts::of(scratch / "ranks")["/patterns/collective_wait/time_ns"], 0);
}

TEST(Causes, AWaitInGlooLeadsToTheLateRanksCode) {
  Scratch scratch;
  for (const int rank : {0, 1, 2}) {
    TimelineWriter run;
    run.steps(6, true, [&](int step) {
      const std::int64_t end = 1000 + (step * 14'000) + 13'000;
      if (rank == 1) run.work("augment", 9000);
      run.work("aten::mm", 3000);
      run.work("c10d::allreduce_", 20);
      run.beside(90, "user_annotation", "gloo:all_reduce", {run.now + 10, end});
      run.now = end + 20;
      run.work("update", 980);
    });
    scratch.write(
        "ranks/" + std::to_string(rank) + ".json",
        run.file.json(R"("distributedInfo":{"world_size":3,"rank":)" + std::to_string(rank) + "},"));
  }
  const Facts facts = Facts::of(scratch / "ranks");
  EXPECT_THAT(facts.path("/findings/0"), Contains("augment"));
  EXPECT_EQ(facts["/findings/0/saving_ns"], 54'000 * us);
  EXPECT_THAT(facts.text("/findings"), HasSubstr("Rank 1 is late, since it spends more time in augment"));
}

TEST(Causes, MigrationsFollowTheirKernelAndGetTheirOwnAdvice) {
  Sketch run;
  Sketch::Lane host = run.thread(0);
  const TaskId kernel = host.run_kernel("add", 10'000);
  host.work("check", 10'100);
  Task migration = host.shard().tasks[kernel];
  migration.kind = TaskKind::copy;
  migration.purpose = Purpose::migration;
  migration.launch = {};
  migration.path = run.trace.paths.child(CallTree::root, "migration to device");
  migration.bytes = 1'000'000;
  for (int at = 1000; at < 9000; at += 1000) {
    migration.time = {host.at(at), host.at(at + 500)};
    host.shard().tasks.add(migration);
  }
  const Facts facts = run.report();
  EXPECT_EQ(facts["/verdict/savings/transfers_ns"], 0);
  EXPECT_EQ(run.without("add"), 101);
  EXPECT_EQ(saving_of_kind(facts, "page_migration"), 4000 * us);
  EXPECT_THAT(facts.text("/findings"), HasSubstr("8 page migrations move 8.00 MB in 4.00 ms"));
}

Facts steps_of_kernel(const std::string& name) {
  TimelineWriter run;
  run.steps(4, true, [&](int) {
    run.launch(name, 2000);
    run.wait();
  });
  return run.report();
}

TEST(Advice, OnAKernelFitsWhoWroteIt) {
  EXPECT_THAT(steps_of_kernel("ampere_sgemm_128x64_tn").text("/findings/0/advice"),
              HasSubstr("4 launches take 2.00 ms each. It is a library's kernel in single precision"));
  EXPECT_THAT(steps_of_kernel("nvjet_tst_128x256_64x4_2x1_v_bz_coopA_TNN").text("/findings/0/advice"),
              HasSubstr("tuned already"));
  EXPECT_THAT(steps_of_kernel("my_sgemm_naive").text("/findings/0/advice"), HasSubstr("hetscope counters"));
}

TEST(Advice, TellsComputationFromTheFrameworksOverhead) {
  const auto advice = [](int calls) {
    TimelineWriter run;
    run.steps(4, true, [&](int) {
      for (int left = calls; left > 0; --left) run.work("aten::normal_", 9000 / calls);
      run.launch("square", 100);
    });
    return run.report().text("/findings/0/advice");
  };
  EXPECT_THAT(advice(1), HasSubstr("compute on the CPU"));
  EXPECT_THAT(advice(300), HasSubstr("time per operator"));
}

TEST(Advice, NamesTheCallThatCosts) {
  TimelineWriter run;
  run.steps(4, true, [&](int) {
    run.file.call("hipMalloc", {run.now, run.now + 100});
    run.file.call("hipFree", {run.now + 100, run.now + 5000});
    run.now += 5000;
    run.launch("kernel", 100);
    run.wait();
  });
  EXPECT_EQ(run.report().path("/findings/0").back(), "hipFree");
}

TEST(Advice, SaysWhereUntracedTimeLiesAndHowToSeeIt) {
  TimelineWriter run;
  run.steps(6, false, [&](int) {
    run.launch("assign", 100);
    run.wait();
    run.now += 5000;
  });
  const Facts facts = run.report();
  EXPECT_EQ(facts.path("/findings/0").back(), "[untraced host code]");
  EXPECT_THAT(facts.text("/findings/0/advice"),
              HasSubstr("just before the launch of assign. To see which, profile with"));
}

TEST(Advice, NeverSpeedsUpAWait) {
  TimelineWriter run;
  run.work("prepare", 1000);
  run.file.call("cudaDeviceSynchronize", {run.now, run.now + 50'000});
  EXPECT_THAT(run.report().text("/findings/0/path"), Not(HasSubstr("cudaDeviceSynchronize")));
}

TEST(ImpossibleTimes, AreCountedAndNotBelieved) {
  TimelineWriter run;
  run.steps(30, true, [&](int step) {
    run.work("prepare", 5000);
    if (step == 2) {
      run.file.kernel("relax", {run.now, run.now + 5}, {run.now + 7, run.now + 120'000});
      run.now += 500;
    }
    run.launch("relax", 400);
  });
  const Facts facts = run.report();
  EXPECT_EQ(facts["/health/impossible_time"], 1);
  EXPECT_EQ(facts["/totals/kernel_ns"], 31 * (400 * us));

  TimelineWriter copy;
  copy.copy("cudaMemcpy", "Memcpy HtoD (Pinned -> Device)", 2, 200'000'000);
  EXPECT_EQ(copy.report()["/health/impossible_time"], 1);
}

TEST(MissingData, NeverPassesForNothingLost) {
  const auto text_of = [](const std::string& more_keys, bool has_empty_graph) {
    TimelineWriter run;
    run.launch("kernel", 100);
    if (has_empty_graph) run.file.call("cudaGraphLaunch", {run.now, run.now + 50});
    Scratch scratch;
    scratch.write("trace.json", run.file.json(more_keys));
    return scratch.run("hetscope report trace.json").out;
  };
  EXPECT_THAT(text_of("", false), HasSubstr("nothing lost"));
  EXPECT_THAT(text_of("", true), HasSubstr("INCOMPLETE: launches without a task (1)"));
  EXPECT_THAT(text_of(R"("distributedInfo":{"rank":0,"world_size":8},)", false),
              HasSubstr("Data: Only a part of the run is known: ranks not given (7)"));
}

}  // namespace
}  // namespace hetscope::test

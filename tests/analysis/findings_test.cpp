#include <gmock/gmock.h>

#include <functional>

#include "support/kineto_file.hpp"
#include "support/sketch.hpp"

namespace hetscope::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr std::int64_t step_count = 20;

/// `write_step` gets the time at which its step begins.
Facts loop(std::int64_t period, const std::function<void(KinetoFile&, std::int64_t)>& write_step) {
  KinetoFile file;
  file.op("start_up", {0, 100'000});
  for (std::int64_t step = 0; step < step_count; ++step) {
    const std::int64_t begin = 100'000 + step * period;
    file.op("ProfilerStep#" + std::to_string(step), {begin, begin + period});
    write_step(file, begin);
  }
  return file.report();
}

/// The finding of that kind, which must be among the first three.
std::string finding(const Facts& facts, const std::string& kind) {
  for (const std::string place : {"/findings/0", "/findings/1", "/findings/2"}) {
    if (facts.text(place + "/kind") == kind) return place;
  }
  throw std::out_of_range("no " + kind + " in " + facts.text("/findings"));
}

TEST(Findings, ABusyDeviceDoesNotMakeItsKernelsTheBound) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    file.kernel("hidden", {t, t + 5}, {t + 10, t + 760});
    file.op("enumerate(DataLoader)#__next__", {t + 5, t + 1000});
  });
  EXPECT_EQ(facts.text("/verdict/bound"), "host");
  EXPECT_EQ(facts["/verdict/steady_ns"], step_count * 1000 * us);
  EXPECT_EQ(facts["/verdict/savings/kernels_ns"], 0);
  EXPECT_EQ(facts.sum("/findings", {"hidden"}, "saving_ns"), 0);
  EXPECT_THAT(facts.text("/findings/0/advice"), HasSubstr("loader workers"));
  EXPECT_NEAR(facts["/findings/0/saving_ns"], step_count * 250 * us, step_count * 2 * us);
  EXPECT_THAT(facts.path("/findings/0/next"), Contains("hidden"));
  EXPECT_EQ(facts.sum("/phases/startup", {"start_up"}), 100'000 * us);
  EXPECT_EQ(facts.sum("/findings", {"start_up"}, "saving_ns"), 0);
}

TEST(Findings, InstancesOfOneTemplateArePricedTogether) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    file.kernel("void gemm<16>(float*)", {t, t + 2}, {t + 3, t + 303});
    file.kernel("void gemm<32>(float*)", {t + 2, t + 4}, {t + 304, t + 604});
    file.kernel("softmax", {t + 4, t + 6}, {t + 605, t + 995});
    file.wait_for_stream({t + 6, t + 1000}, 1);
  });
  EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
  EXPECT_THAT(facts.path("/findings/0").back(), HasSubstr("gemm"));
  EXPECT_NEAR(facts["/findings/0/saving_ns"], step_count * 600 * us, step_count * 3 * us);
  EXPECT_EQ(facts["/verdict/host_spare_ns"], step_count * 989 * us);
}

TEST(Findings, AHiddenSyncCostsTheOverlapThatItPrevents) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    file.kernel("forward", {t, t + 5}, {t + 10, t + 595});
    file.op("aten::item", {t + 5, t + 600});
    file.wait_for_stream({t + 6, t + 599}, 1);
    file.op("log", {t + 600, t + 1000});
  });
  const std::string sync = finding(facts, "early_blocking_wait");
  EXPECT_THAT(facts.text(sync + "/advice"), HasSubstr("hidden sync"));
  EXPECT_NEAR(facts[sync + "/saving_ns"], step_count * 414 * us, step_count * 2 * us);
}

TEST(Findings, AllocationsInTheLoopAreToBeHoisted) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    file.call("cudaMalloc", {t, t + 400});
    file.kernel("k", {t + 400, t + 405}, {t + 410, t + 690});
    file.wait_for_stream({t + 405, t + 700}, 1);
    file.call("cudaFree", {t + 700, t + 1000});
  });
  EXPECT_THAT(facts.text("/findings/0/advice"), HasSubstr("hoist"));
  EXPECT_EQ(facts["/findings/0/saving_ns"], step_count * 700 * us);
}

TEST(Findings, TinyKernelsAreLaunchBound) {
  const Facts facts = loop(100, [](KinetoFile& file, std::int64_t t) {
    for (std::int64_t at = t; at < t + 100; at += 10) file.kernel("tiny", {at, at + 9}, {at + 10, at + 12});
  });
  EXPECT_EQ(facts.text("/findings/0/kind"), "launch_bound");
  EXPECT_THAT(facts.text("/findings/0/advice"), HasSubstr("200 tasks"));
}

TEST(Findings, ReadingAResultBackInEachStepIsARoundTrip) {
  const Facts facts = loop(100, [](KinetoFile& file, std::int64_t t) {
    file.kernel("reduce", {t, t + 5}, {t + 25, t + 55});
    file.copy("cudaMemcpy", "Memcpy DtoH (Device -> Pageable)", {t + 5, t + 99}, {t + 70, t + 75}, 4);
  });
  EXPECT_EQ(facts.text("/findings/0/kind"), "round_trip");
}

TEST(Findings, PageableUploadsAreToBePinned) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    file.copy("cudaMemcpyAsync", "Memcpy HtoD (Pageable -> Device)", {t, t + 705}, {t + 2, t + 702},
              7'000'000);
    file.kernel("k", {t + 705, t + 710}, {t + 712, t + 995});
    file.wait_for_stream({t + 710, t + 1000}, 1);
  });
  EXPECT_EQ(facts.text("/verdict/bound"), "transfers");
  EXPECT_THAT(facts.text(finding(facts, "late_transfer") + "/advice"), HasSubstr("pageable: pin it"));
}

TEST(Findings, ASlowCallIsNotToldToPinMemoryThatIsPinned) {
  for (const std::string memory : {"Pageable", "Pinned"}) {
    const Facts facts = loop(1000, [&](KinetoFile& file, std::int64_t t) {
      file.copy("cudaMemcpyAsync", "Memcpy HtoD (" + memory + " -> Device)", {t, t + 900}, {t + 901, t + 905},
                64);
      file.kernel("k", {t + 900, t + 905}, {t + 910, t + 995});
    });
    EXPECT_EQ(facts.path("/findings/0").back(), "cudaMemcpyAsync");
    EXPECT_EQ(facts.text("/findings/0/advice").find("pinned memory") != std::string::npos,
              memory == "Pageable");
  }
}

TEST(Findings, MergedCopiesKeepNoGapsBetweenThem) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    for (std::int64_t at = t; at < t + 500; at += 5)
      file.copy("cudaMemcpyAsync", "Memcpy HtoD (Pinned -> Device)", {at, at + 5}, {at + 6, at + 7}, 8);
    file.kernel("k", {t + 500, t + 505}, {t + 506, t + 1000});
    file.wait_for_stream({t + 505, t + 1000}, 1);
  });
  const double share = static_cast<double>(facts["/patterns/consecutive_transfers/saving_ns"]) /
                       static_cast<double>(facts["/verdict/steady_ns"]);
  EXPECT_NEAR(share, 0.495, 0.005);
}

TEST(Findings, CopiesInTurnToAndFromTheDeviceCannotBeMerged) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    for (std::int64_t at = t; at < t + 500; at += 5) {
      file.copy("cudaMemcpyAsync",
                at % 10 == 0 ? "Memcpy DtoH (Device -> Pinned)" : "Memcpy HtoD (Pinned -> Device)",
                {at, at + 5}, {at + 6, at + 7}, 8);
    }
    file.kernel("k", {t + 500, t + 505}, {t + 506, t + 1000});
    file.wait_for_stream({t + 505, t + 1000}, 1);
  });
  EXPECT_EQ(facts["/patterns/consecutive_transfers/saving_ns"], 0);
  EXPECT_THAT(facts.text("/findings"), testing::Not(HasSubstr("batch them")));
}

TEST(Findings, AllocationsOfSeveralCallersAreListedAsSeveral) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    file.op("grow", {t, t + 300});
    file.call("cudaMalloc", {t, t + 300});
    file.op("gather", {t + 300, t + 400});
    file.call("cudaMalloc", {t + 300, t + 400});
    file.kernel("k", {t + 400, t + 405}, {t + 410, t + 690});
    file.wait_for_stream({t + 405, t + 1000}, 1);
  });
  EXPECT_EQ(facts["/findings/0/saving_ns"], step_count * 400 * us);
  ASSERT_EQ(facts.size("/findings/0/places"), 2);
  EXPECT_EQ(facts.sum("/findings/0/places", {"grow"}, "saving_ns"), step_count * 300 * us);
  EXPECT_EQ(facts.sum("/findings/0/places", {"gather"}, "saving_ns"), step_count * 100 * us);
}

TEST(Findings, EachLoopOfRoundTripsIsOnePlace) {
  const auto places = [](const char* second_reader) {
    const Facts facts = loop(200, [&](KinetoFile& file, std::int64_t step) {
      for (const std::int64_t t : {step, step + 100}) {
        file.kernel("reduce", {t, t + 5}, {t + 25, t + 55});
        file.op(t == step ? "norm" : second_reader, {t + 5, t + 99});
        file.copy("cudaMemcpy", "Memcpy DtoH (Device -> Pageable)", {t + 5, t + 99}, {t + 70, t + 75}, 4);
      }
    });
    return facts.size(finding(facts, "round_trip") + "/places");
  };
  EXPECT_EQ(places("norm"), 0);
  EXPECT_EQ(places("dot"), 2);
}

TEST(Findings, APatternSavesWhatItsFindingDoes) {
  KinetoFile file;
  file.kernel("k", {0, 5}, {10, 100});
  file.copy("cudaMemcpy", "Memcpy DtoH (Device -> Pageable)", {5, 1002}, {101, 1000}, 1 << 20);
  const Facts facts = file.report();
  EXPECT_EQ(facts.text("/findings/0/kind"), "host_synchronous_offload");
  EXPECT_EQ(facts["/findings/0/saving_ns"], 899 * us);
  EXPECT_EQ(facts["/patterns/host_synchronous_offload/saving_ns"], 899 * us);
}

TEST(Findings, AWaitThatWakesLateIsNeitherHostCodeNorTheNextCause) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    file.kernel("k", {t, t + 5}, {t + 10, t + 600});
    file.wait_for_stream({t + 5, t + 1000}, 1);
  });
  EXPECT_EQ(facts.text("/findings/0/kind"), "kernel");
  EXPECT_EQ(facts.text("/findings/0/next/bound"), "host");
  EXPECT_EQ(facts.text("/findings/0/next/path"), "null");
  EXPECT_THAT(facts.text("/findings"), testing::Not(HasSubstr("host_code")));
}

TEST(Findings, AStallInOneStepIsNamedAsSuch) {
  KinetoFile file;
  std::int64_t t = 0;
  for (int step = 1; step <= 10; ++step) {
    if (step == 4) file.op("checkpoint", {t, t + 5000});
    t += step == 4 ? 5000 : 0;
    file.kernel("k", {t, t + 5}, {t + 10, t + 995});
    file.wait_for_stream({t + 5, t + 1000}, 1);
    t += 1000;
  }
  const Facts facts = file.report();
  EXPECT_EQ(facts.text("/verdict/basis"), "repetitions");
  EXPECT_EQ(facts["/phases/median_step_ns"], 1000 * us);
  EXPECT_EQ(facts["/phases/stalls/0/excess_ns"], 5000 * us);
  EXPECT_THAT(facts.path("/phases/stalls/0"), Contains("checkpoint"));
  EXPECT_EQ(facts.text(finding(facts, "host_code") + "/one_off"), "true");
}

TEST(Findings, AFewRepeatedLaunchesAreNoSteadyState) {
  KinetoFile file;
  for (std::int64_t t = 0; t < 40; t += 10) file.kernel("fill", {t, t + 2}, {t + 5, t + 8});
  for (std::int64_t t = 1000; t <= 10'000; t += 1000)
    file.kernel("layer" + std::to_string(t), {t, t + 2}, {t + 5, t + 900});
  const Facts facts = file.report();
  EXPECT_EQ(facts.text("/verdict/basis"), "tasks");
  EXPECT_EQ(facts["/verdict/steady_ns"], 10'895 * us);
}

TEST(Findings, NeitherTheBoundNorAFindingRestsOnTheProfilersCost) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    file.kernel("k", {t, t + 2}, {t + 5, t + 905});
    for (std::int64_t at = t + 2; at < t + 1000; at += 2) file.op("aten::view", {at, at + 2});
  });
  EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
  EXPECT_EQ(facts["/verdict/steady_ns"], step_count * 1000 * us);
  EXPECT_NEAR(facts["/verdict/profiler_overhead_ns"], step_count * 99 * us, step_count * 2 * us);
  EXPECT_EQ(facts.sum("/findings", {"aten::view"}, "saving_ns"), 0);
}

TEST(Findings, TheBoundDoesNotRestOnTheExactEstimateOfThatCost) {
  const Facts facts = loop(1000, [](KinetoFile& file, std::int64_t t) {
    file.kernel("k", {t, t + 2}, {t + 5, t + 305});
    for (std::int64_t at = t + 2; at < t + 1000; at += 2) file.op("aten::view", {at, at + 2});
  });
  EXPECT_NEAR(facts["/verdict/profiler_overhead_ns"], step_count * 700 * us, step_count * 10 * us);
  EXPECT_EQ(facts.text("/verdict/bound"), "host");
}

TEST(Findings, HintAtManagedMemoryOnlyIfItMigratesMuch) {
  const auto hints = [](std::int64_t migration_time) {
    Sketch run;
    Sketch::Lane host = run.thread(0);
    host.run_kernel("solve", 1000);
    host.shard().migrations = {.count = 1, .bytes = 4096, .time = Duration{migration_time}};
    return run.report().text("/hints");
  };
  EXPECT_THAT(hints(300 * us), HasSubstr("Managed memory migrates for 30% of the run"));
  EXPECT_EQ(hints(10 * us), "[]");
}

}  // namespace
}  // namespace hetscope::test

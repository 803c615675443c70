#include <gmock/gmock.h>

#include "support/kineto_file.hpp"
#include "support/scratch.hpp"
#include "support/timeline_writer.hpp"

namespace hetscope::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

/// Ten steps of 2 ms, each after the host work that `extra` gives it.
Facts steps_after(bool are_marked, const std::map<int, std::int64_t>& extra) {
  TimelineWriter run;
  run.steps(10, are_marked, [&](int step) {
    run.launch("first", 900);
    if (extra.contains(step)) run.work("compile", extra.at(step));
    run.launch("second", 1000);
    run.wait();
    run.work("log", 90);
  });
  return run.report();
}

TEST(WarmUp, IsSetApartWithItsCause) {
  for (const bool are_marked : {true, false}) {
    const Facts facts = steps_after(are_marked, {{0, 300'000}, {1, 20'000}});
    EXPECT_NEAR(facts["/verdict/steady_ns"], 16'000 * us, 100 * us);
    EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
    EXPECT_EQ(facts.sum("/phases/warm_up", {"compile"}), 320'000 * us);
    EXPECT_EQ(facts.size("/steps"), 10);
    EXPECT_EQ(facts.text("/steps/1/warm_up"), "true");
    EXPECT_EQ(facts.text("/steps/2/warm_up"), "false");
    EXPECT_EQ(facts["/phases/steps"], 8);
  }
}

TEST(WarmUp, LastsUntilItsTasksHaveEnded) {
  TimelineWriter run;
  run.steps(8, true, [&](int step) { run.launch("train", step == 0 ? 90'000 : 999); });
  run.wait();
  EXPECT_EQ(run.report()["/verdict/steady_ns"], 7000 * us);
}

/// The host launches 24 kernels of 1 ms at once, onto so many streams. Those of one wave begin `apart`.
Facts on_streams(int streams, std::int64_t apart) {
  KinetoFile file;
  for (std::int64_t i = 0; i < 24; ++i) {
    const std::int64_t begin = 500 + (i / streams * 1000) + (i % streams * apart);
    file.kernel("solve", {10 * i, (10 * i) + 5}, {begin, begin + 1000}, 1 + static_cast<int>(i % streams));
  }
  return file.report();
}

TEST(Repetitions, ThatRunSideBySideCountAsOne) {
  const Facts waves = on_streams(4, 3);
  EXPECT_EQ(waves.size("/steps"), 6);
  EXPECT_EQ(waves["/steps/3/time_ns"], 1000 * us);
  EXPECT_EQ(on_streams(24, 3).text("/verdict/basis"), "tasks");
  EXPECT_EQ(on_streams(4, 250).size("/steps"), 24) << "a pipeline has a pace of its own";
}

TEST(WarmUp, IsNoCostThatComesBack) {
  const Facts facts = steps_after(true, {{0, 9000}, {4, 9000}, {8, 9000}});
  EXPECT_EQ(facts["/phases/warm_up_ns"], 0);
  EXPECT_THAT(facts.path("/findings/0"), Contains("compile"));
}

TEST(WarmUp, IsNotWorkThatShrinksFromStepToStep) {
  TimelineWriter run;
  run.steps(40, false, [&](int step) {
    run.launch("eliminate", std::int64_t{100} * (40 - step));
    run.wait();
  });
  EXPECT_EQ(run.report()["/phases/steps"], 40);
}

TEST(WarmUp, IsNotAFirstStepWithMoreOfTheSameWork) {
  TimelineWriter run;
  run.steps(8, true, [&](int step) {
    for (int left = step == 0 ? 40 : 4; left > 0; --left) run.launch("multiply", 500);
    run.wait();
  });
  EXPECT_EQ(run.report()["/phases/warm_up_ns"], 0);
}

TEST(WarmUp, IsNotTheFirstStepOfAPipeline) {
  TimelineWriter run;
  run.steps(6, true, [&](int) {
    run.work("load", 1000);
    run.launch("train", 900);
  });
  EXPECT_EQ(run.report()["/phases/steps"], 6);
}

TEST(Steps, OfAHostThatRunsAheadLastUntilTheirTasksEnd) {
  TimelineWriter run;
  run.steps(6, true, [&](int step) {
    run.launch("train", 5000);
    if (step == 5) run.wait();
  });
  const Facts facts = run.report();
  EXPECT_EQ(facts["/phases/median_step_ns"], 5001 * us);
  EXPECT_EQ(facts.size("/phases/stalls"), 0);
}

TEST(Steps, AnEmptyOneAfterTheWorkIsNone) {
  TimelineWriter run;
  run.work("train", 10'000);
  run.steps(1, true, [&](int) { run.work("stop", 10); });
  EXPECT_EQ(run.report().text("/verdict/basis"), "window");
}

TEST(MainLoop, FollowsAKernelThatInitialisesItsDataUnlessThatDwarfsIt) {
  const auto after = [](std::int64_t initialisation) {
    TimelineWriter run;
    run.launch("initialise", initialisation);
    run.wait();
    run.steps(20, false, [&](int) {
      run.launch("gather", 500);
      run.wait();
    });
    return run.report();
  };
  EXPECT_EQ(after(8000).text("/verdict/basis"), "repetitions");
  EXPECT_THAT(after(8000).path("/findings/0"), Contains("gather"));
  EXPECT_EQ(after(30'000).text("/verdict/basis"), "tasks");
}

TEST(MainLoop, IsTheStepAroundInnerLoopsAndAlternatingSweeps) {
  TimelineWriter run;
  run.launch("initialise", 300);
  run.steps(10, false, [&](int step) {
    for (const char* name : {"state", "viscosity", "step_size", "predict", "accelerate", "correct"}) {
      run.launch(name, 200);
      for (const char* side : {"halo_left", "halo_right"}) run.launch(side, 20);
    }
    run.launch(step % 2 == 0 ? "sweep_x" : "sweep_y", 400);
    run.wait();
  });
  EXPECT_EQ(run.report()["/phases/steps"], 10);
}

TEST(MainLoop, IsNotCutAtASweepThatTakesTurnsToBeFirst) {
  TimelineWriter run;
  run.steps(10, false, [&](int step) {
    for (const char* name : {"state", "viscosity", "step_size"}) run.launch(name, 199);
    for (const bool is_x : {step % 2 == 0, step % 2 != 0}) {
      run.launch(is_x ? "cells_x" : "cells_y", 399);
      run.launch(is_x ? "momentum_x" : "momentum_y", 299);
    }
  });
  run.wait();
  const Facts facts = run.report();
  ASSERT_EQ(facts.size("/steps"), 10);
  for (int step = 0; step < 10; ++step)
    EXPECT_NEAR(facts["/steps/" + std::to_string(step) + "/time_ns"], 2000 * us, 10 * us) << step;
}

TEST(MainLoop, DoesNotHoldTheReadBacksAroundItThatLookLikeItsOwn) {
  TimelineWriter run;
  run.download(2000);
  run.steps(10, false, [&](int) {
    run.launch("relax", 900);
    run.download(50);
    run.launch("update", 30);
  });
  run.download(8000);
  const Facts facts = run.report();
  EXPECT_EQ(facts.size("/steps"), 10);
  EXPECT_NEAR(facts["/verdict/steady_ns"], 9900 * us, 100 * us);
  EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
}

TEST(MainLoop, DoesNotBeginWhereOneOfItsKernelsIsAlsoUsed) {
  TimelineWriter run;
  run.launch("norm", 100);
  run.launch("embed", 900);
  run.steps(8, false, [&](int) {
    for (const char* name : {"norm", "attention", "project", "activate"}) run.launch(name, 250);
  });
  EXPECT_EQ(run.report().size("/steps"), 8);
}

TEST(MainLoop, IsFoundWhereEachStepHasARangeOfItsOwn) {
  TimelineWriter run;
  run.steps(12, false, [&](int step) {
    const std::int64_t begin = run.now;
    run.launch("relax", 700);
    run.wait();
    run.file.op("iteration " + std::to_string(step), {begin, run.now});
  });
  EXPECT_EQ(run.report()["/phases/steps"], 12);
}

TEST(MainLoop, IsFoundInATraceWithoutCalls) {
  TimelineWriter run;
  run.launch("load", 10);
  run.work("read", 90'000);
  run.steps(8, false, [&](int) {
    run.launch("decode", 1000);
    run.wait();
  });
  std::erase_if(run.file.events, [](const std::string& event) {
    return event.find(R"("cat":"kernel")") == std::string::npos;
  });
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/verdict/basis"), "repetitions");
  EXPECT_NEAR(facts["/verdict/steady_ns"], 8000 * us, 100 * us);
}

TEST(MainLoop, IsNotTheUploadsBeforeOneKernel) {
  TimelineWriter run;
  for (int left = 30; left > 0; --left) run.upload(3000);
  run.launch("solve", 20'000);
  run.download(10'000);
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/verdict/basis"), "tasks");
  EXPECT_NEAR(facts["/verdict/steady_ns"], 120'000 * us, 200 * us);
}

TEST(MainLoop, IsNoneIfALaterCallHasNearlyAllOfTheWork) {
  TimelineWriter run;
  for (const int length : {100, 100, 100, 900'000}) {
    run.launch("multiply", length);
    run.wait();
  }
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/verdict/basis"), "tasks");
  EXPECT_THAT(facts.text("/findings/0/advice"),
              HasSubstr("4 launches take 900 ms in all, and one of them 900 ms"));
}

TEST(MainLoop, DoesNotTakeALoopOfReadBacksForSetUp) {
  TimelineWriter run;
  for (int left = 500; left > 0; --left) run.download(40);
  for (int left = 500; left > 0; --left) run.launch("add", 2, 20);
  EXPECT_EQ(run.report().text("/verdict/basis"), "tasks");
}

TEST(UnlikePhases, AreToldAsSuchWithoutTheCheckBeforeThem) {
  TimelineWriter run;
  for (const char* name : {"naive", "tiled"}) run.launch(name, 100);
  run.wait();
  run.work("verify", 5'000'000);
  for (const auto& [name, length] : {std::pair{"naive", 999}, {"tiled", 599}}) {
    for (int left = 50; left > 0; --left) run.launch(name, length);
    run.wait();
  }
  const Facts facts = run.report();
  EXPECT_NEAR(facts["/verdict/steady_ns"], 80'000 * us, 50 * us);
  ASSERT_EQ(facts.size("/phases/stages"), 2);
  EXPECT_EQ(facts["/phases/stages/1/launches"], 50);
  EXPECT_THAT(facts.path("/phases/stages/1"), Contains("tiled"));
}

TEST(UnlikePhases, ASpeckOfDeviceWorkDoesNotStandForTheRun) {
  TimelineWriter run;
  run.work("compute", 2'000'000);
  run.launch("empty", 50);
  run.wait();
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/verdict/basis"), "window");
  EXPECT_EQ(facts.text("/verdict/bound"), "host");
}

TEST(FirstUse, IsNoEvidenceAboutTheOtherLaunches) {
  TimelineWriter run;
  for (int index = 0; index < 60; ++index)
    run.launch("layer" + std::to_string(index), 2, index == 20 ? 400'000 : 8);
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/findings/0/kind"), "first_use");
  EXPECT_EQ(facts.text("/findings/0/one_off"), "true");
  EXPECT_NEAR(facts["/verdict/first_uses_ns"], 400'000 * us, 10 * us);
  EXPECT_THAT(facts.text("/findings"), Not(HasSubstr("launch_bound")));
}

TEST(FirstUse, IsNotACallThatIsAlwaysSlow) {
  TimelineWriter run;
  run.steps(5, true, [&](int) { run.launch("kernel", 10, 3000); });
  EXPECT_EQ(run.report()["/verdict/first_uses_ns"], 0);
}

/// Three steps of 5 ms behind 100 ms of work.
Facts behind_earlier_work(bool is_recorded) {
  TimelineWriter run;
  for (std::int64_t at = 1100; at < 101'000 && is_recorded; at += 10'000)
    run.file.events.push_back(
        R"({"ph":"X","cat":"kernel","name":"earlier","pid":0,"tid":1,"dur":9999,"ts":)" + std::to_string(at) +
        "}");
  run.free_at[1] = 101'100;
  run.steps(3, true, [&](int) {
    for (int left = 25; left > 0; --left) run.launch("tiny", 1);
    run.launch("large", 4950);
    run.wait();
  });
  return run.report();
}

TEST(EarlierWork, IsNoFindingAndNoLaunchLatency) {
  for (const bool is_recorded : {true, false}) {
    const Facts facts = behind_earlier_work(is_recorded);
    EXPECT_NEAR(facts["/verdict/steady_ns"], 15'000 * us, 400 * us);
    EXPECT_NEAR(facts["/phases/earlier_work_ns"], 100'100 * us, 2 * us);
    EXPECT_EQ(facts["/phases/warm_up_ns"], 0);
    EXPECT_THAT(facts.path("/findings/0"), Contains("large"));
    EXPECT_EQ(facts.sum("/findings", {"earlier"}, "saving_ns"), 0);
    EXPECT_LT(facts.sum("/blame/device_idle", {"[launch latency]"}), 200 * us);
  }
  EXPECT_NEAR(behind_earlier_work(false).sum("/blame/host_wait", {"[earlier work]"}), 100'000 * us, 100 * us);
}

TEST(EarlierWork, CannotPrecedeAProgramsFirstAllocation) {
  TimelineWriter run;
  run.file.call("cudaMalloc", {900, 950});
  run.free_at[1] = 50'000;
  run.launch("kernel", 1000);
  run.wait();
  EXPECT_EQ(run.report()["/phases/earlier_work_ns"], 0);
}

TEST(LastRepetition, HasItsHostWorkLikeTheOthers) {
  TimelineWriter run;
  run.steps(4, false, [&](int) {
    run.launch("solve", 10'000);
    run.work("assemble", 8000);
    run.wait();
  });
  EXPECT_NEAR(run.report()["/verdict/savings/kernels_ns"], 4 * (2000 * us), 100 * us);
}

TEST(LastRepetition, LacksTheWorkAfterTheLoop) {
  TimelineWriter run;
  run.steps(4, false, [&](int) {
    run.work("prepare", 1000);
    run.wait();
    run.launch("solve", 10'000);
  });
  run.work("save", 20'000);
  run.wait();
  EXPECT_NEAR(run.report()["/verdict/savings/kernels_ns"], (40'000 - 3000) * us, 100 * us);
}

TEST(Ranks, WhoseProfilersStartApartAreNotLate) {
  Scratch scratch;
  for (const int rank : {0, 1}) {
    TimelineWriter run;
    if (rank == 1) run.now += 700'000;
    run.steps(1, true, [&](int) {
      for (std::int64_t round = 1; round <= 4; ++round) {
        run.launch("compute", 4000);
        run.launch("ncclKernel_AllReduce", 701'000 + (round * 4300) - run.free_at[1] - 1);
      }
      run.wait();
    });
    scratch.write(
        "ranks/" + std::to_string(rank) + ".json",
        run.file.json(R"("distributedInfo":{"world_size":2,"rank":)" + std::to_string(rank) + "},"));
  }
  const Facts facts = Facts::of(scratch / "ranks");
  EXPECT_NEAR(facts["/verdict/steady_ns"], 17'200 * us, 10 * us);
  EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
  EXPECT_THAT(facts.text("/findings"), Not(HasSubstr("collective_wait")));
}

}  // namespace
}  // namespace hetscope::test

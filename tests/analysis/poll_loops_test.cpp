#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <utility>

#include "support/answers.hpp"
#include "support/kineto_file.hpp"
#include "support/scratch.hpp"

namespace hetscope::test {
namespace {

/// Writes the trace of a program as it runs. The trace may or may not tell which stream a query is about.
class Poller {
 public:
  explicit Poller(bool names_streams) : names_streams_(names_streams) {}

  void work(const std::string& name, std::int64_t length) { file.op(name, take(length)); }

  /// A call that is no work, as a sleep is.
  void pause(std::int64_t length) { file.call("cudaGetDeviceProperties", take(length)); }
  void pass(std::int64_t length) { take(length); }

  void launch(const std::string& name, int stream, std::int64_t length) {
    const KinetoFile::Times call = take(5);
    const std::int64_t begin = std::max(call.end, ends_[stream]);
    ends_[stream] = begin + length;
    file.kernel(name, call, {begin, ends_[stream]}, stream);
  }

  bool is_done(const std::string& place, int stream) {
    const KinetoFile::Times time = take(3);
    file.op(place, time);
    const KinetoFile::Times call{time.begin + 1, time.end - 1};
    names_streams_ ? file.query_stream(call, stream) : void(file.call("cudaStreamQuery", call));
    return ends_[stream] <= call.end;
  }

  void read_progress() {
    const KinetoFile::Times call = take(5);
    file.copy("cudaMemcpyAsync", "Memcpy DtoH (Device -> Pinned)", call, {call.end + 2, call.end + 4}, 4, 9);
    file.wait_for_stream(take(6), 9);
  }

  void wait_for(int stream) {
    file.wait_for_stream(take(std::max<std::int64_t>(ends_[stream] - now_, 0) + 3), stream);
  }

  void poll(const std::string& place, int stream) {
    while (!is_done(place, stream)) work("between", 100);
  }

  [[nodiscard]] std::int64_t now() const { return now_; }

  KinetoFile file;

 private:
  KinetoFile::Times take(std::int64_t length) {
    now_ += length;
    return {now_ - length, now_};
  }

  bool names_streams_;
  std::int64_t now_ = 0;
  std::map<int, std::int64_t> ends_;
};

using Loop = std::function<void(Poller&)>;

/// Each of ten steps launches kernels of 10 ms on stream 1 and of 4 ms on stream 2, and then runs `loop`.
Poller simulate_steps(const Loop& loop, bool names_streams, int speedup = 1) {
  Poller poller{names_streams};
  for (int step = 0; step < 10; ++step) {
    poller.work("prepare", 200 + (10 * step));
    poller.launch("solve", 1, (10'000 + (37 * step)) / speedup);
    poller.launch("smooth", 2, 4000);
    loop(poller);
    poller.launch("reduce", 1, 10);
  }
  return poller;
}

Facts run_steps(const Loop& loop, bool names_streams = true) {
  return simulate_steps(loop, names_streams).file.report();
}

std::string output_of(const std::string& command, const Loop& loop, bool names_streams = true) {
  Scratch scratch;
  scratch.write("trace.json", simulate_steps(loop, names_streams).file.json());
  return unwrapped(scratch.run("hetscope " + command + " trace.json").out);
}

/// A prediction for a `solve` that is four times as fast, beside a simulation of that.
struct Trial {
  Trial(const Loop& loop, bool names_streams)
      : answer(output_of("whatif --speedup solve=4 --json", loop, names_streams)),
        truth(static_cast<double>(simulate_steps(loop, names_streams, 4).now() * us)) {}

  /// As a share of the run.
  [[nodiscard]] double error(const std::string& place = "") const {
    return (static_cast<double>(answer[place + "/predicted_ns"]) - truth) /
           static_cast<double>(answer["/baseline_ns"]);
  }

  Facts answer;
  double truth;
};

double share_of(const Facts& facts, const std::string& key) {
  return static_cast<double>(facts[key]) / static_cast<double>(facts["/verdict/steady_ns"]);
}

double kernels_saving(const Loop& loop, bool names_streams = true) {
  return share_of(run_steps(loop, names_streams), "/verdict/savings/kernels_ns");
}

Loop until_both(const char* first, const char* second, std::int64_t pause, const Loop& also = {}) {
  return [=](Poller& poller) {
    while (true) {
      const bool one = poller.is_done(first, 1);
      if (poller.is_done(second, 2) && one) return;
      poller.work("between", pause);
      if (also) also(poller);
    }
  };
}

TEST(PollLoops, OneThatQueriesUntilTheKernelEndsWaitsForIt) {
  for (const bool names_streams : {true, false}) {
    for (const int pause : {5, 300}) {
      const auto loop = [=](Poller& poller) {
        while (!poller.is_done("poll", 1)) poller.work("between", pause);
      };
      EXPECT_GT(kernels_saving(loop, names_streams), 0.94) << names_streams << pause;
    }
  }
}

TEST(PollLoops, ItMayQuerySeveralStreamsInTurn) {
  for (const bool names_streams : {true, false}) {
    for (const int pause : {5, 300}) {
      EXPECT_GT(kernels_saving(until_both("one", "other", pause), names_streams), 0.88) << pause;
      EXPECT_GT(kernels_saving(until_both("any", "any", pause), names_streams), 0.88) << pause;
    }
  }
}

TEST(PollLoops, AFasterKernelSavesOnlyUntilTheOtherOneEnds) {
  const Facts facts = run_steps(until_both("one", "other", 5));
  EXPECT_EQ(facts.path("/findings/0").back(), "solve");
  EXPECT_NEAR(share_of(facts, "/findings/0/saving_ns"), 0.59, 0.02);
}

TEST(PollLoops, ItsTimeIsBlamedOnTheKernels) {
  const Facts facts = run_steps(until_both("one", "other", 5, &Poller::read_progress));
  EXPECT_NEAR(facts["/blame/host_wait_ns"], 101e6, 1e6);
  EXPECT_EQ(facts.sum("/blame/host_wait"), facts["/blame/host_wait_ns"]);
  EXPECT_NEAR(facts.sum("/blame/host_wait", {"smooth"}), 40e6, 1e6);
}

TEST(PollLoops, ItsOwnSmallTasksHoldNothingUp) {
  const auto tick = [](Poller& poller) { poller.launch("tick", 3, 2); };
  const auto check = [&](Poller& poller) {
    tick(poller);
    poller.wait_for(3);
  };
  for (const bool names_streams : {true, false}) {
    for (const Loop& also : {Loop{&Poller::read_progress}, Loop{tick}, Loop{check}})
      EXPECT_GT(kernels_saving(until_both("one", "other", 300, also), names_streams), 0.88) << names_streams;
  }
}

TEST(PollLoops, OneTaskMayOutlastSeveralRounds) {
  const auto loop = [](Poller& poller) {
    for (int round = 0; !poller.is_done("poll", 1); ++round) {
      poller.work("between", 100);
      if (round == 20) poller.launch("prefetch", 3, 600);
    }
  };
  for (const bool names_streams : {true, false}) EXPECT_GT(kernels_saving(loop, names_streams), 0.88);
}

TEST(PollLoops, OneThatKeepsTheDeviceBusyIsWork) {
  const Loop loop = until_both("one", "other", 300, [](Poller& own) { own.launch("more", 3, 200); });
  for (const bool names_streams : {true, false}) EXPECT_LT(kernels_saving(loop, names_streams), 0.02);
}

TEST(PollLoops, OneThatGoesOnAfterTheSuccessIsWork) {
  const auto keeps_asking = [](Poller& poller) {
    for (int piece = 0; piece < 40; ++piece) {
      poller.work("piece", 300);
      poller.is_done("one", 1);
      poller.is_done("other", 2);
    }
  };
  // As PyTorch's allocators do.
  const auto stops_asking = [](Poller& poller) {
    bool is_done = false;
    for (int piece = 0; piece < 40; ++piece) {
      poller.work("piece", 300);
      is_done = is_done || poller.is_done("one", 1);
    }
  };
  for (const bool names_streams : {true, false}) {
    EXPECT_LT(kernels_saving(keeps_asking, names_streams), 0.02);
    EXPECT_LT(kernels_saving(stops_asking, names_streams), 0.02);
  }
}

TEST(PollLoops, WhatItsTasksAreQueuedBehindStillHoldsTheThreadUp) {
  for (const bool launches_after : {false, true}) {
    const Facts facts = run_steps([=](Poller& poller) {
      while (!poller.is_done("poll", 2)) {
        poller.launch("tick", 1, 2);
        poller.work("between", 200);
      }
      if (launches_after) poller.launch("finish", 1, 5);
      poller.wait_for(1);
    });
    EXPECT_EQ(facts.path("/findings/0").back(), "solve");
    EXPECT_NEAR(share_of(facts, "/findings/0/saving_ns"), 0.56, 0.03);
  }
}

TEST(PollLoops, ItMayLaunchOnTheStreamThatItQueries) {
  const auto loop = [](Poller& poller) {
    while (!poller.is_done("poll", 1)) {
      poller.launch("tick", 1, 2);
      poller.work("between", 200);
    }
  };
  EXPECT_GT(kernels_saving(loop), 0.9);
}

TEST(PollLoops, ABlockingWaitForAnotherKernelIsNoPartOfIt) {
  const Facts facts = run_steps([](Poller& poller) {
    poller.is_done("poll", 1);
    poller.work("between", 100);
    poller.is_done("poll", 1);
    poller.wait_for(2);
    poller.poll("poll", 1);
  });
  EXPECT_EQ(facts.path("/findings/0").back(), "solve");
  EXPECT_NEAR(share_of(facts, "/findings/0/saving_ns"), 0.58, 0.03);
}

TEST(PollLoops, WorkBetweenTwoOfThemStaysWork) {
  for (const bool names_streams : {true, false}) {
    for (const int stall : {0, 2000}) {
      const auto loop = [=](Poller& poller) {
        for (int round = 0; !poller.is_done("poll", 2); ++round)
          poller.work("between", round == 5 ? 100 + stall : 100);
        poller.work("post", 3000);
        poller.poll("poll", 1);
      };
      EXPECT_NEAR(kernels_saving(loop, names_streams), 0.67, 0.03) << names_streams << stall;
    }
  }
}

TEST(PollLoops, OneThatGivesUpAndBlocksIsWork) {
  const auto loop = [](Poller& poller) {
    for (int piece = 0; piece < 30; ++piece) {
      poller.work("piece", 200);
      poller.is_done("poll", 1);
    }
    poller.wait_for(1);
    poller.is_done("poll", 1);
  };
  for (const bool names_streams : {true, false}) EXPECT_NEAR(kernels_saving(loop, names_streams), 0.39, 0.03);
}

TEST(PollLoops, AnAllocatorsQueriesKeepTheirUnknownResults) {
  const auto early_tests = [](const char* place) {
    return run_steps([=](Poller& poller) { poller.poll(place, 1); }, false)["/patterns/early_test/count"];
  };
  EXPECT_GT(early_tests("poll"), 900);
  EXPECT_EQ(early_tests("aten::empty_strided"), 0);
}

void handle_in_turn(Poller& poller) {
  poller.launch("third", 3, 6000);
  for (std::vector<int> pending{1, 2, 3}; !pending.empty();) {
    const auto done =
        std::ranges::find_if(pending, [&](int stream) { return poller.is_done("poll", stream); });
    poller.work(done == pending.end() ? "between" : "handle", done == pending.end() ? 2 : 1500);
    if (done != pending.end()) pending.erase(done);
  }
}

void handle_in_fixed_order(Poller& poller) {
  poller.launch("third", 3, 6000);
  for (const int stream : {2, 3, 1}) {
    while (!poller.is_done("poll", stream)) poller.work("between", 2);
    poller.work("handle", 1500);
  }
}

TEST(PollLoops, AFasterTaskIsHandledEarlierOnlyIfTheLoopQueriesInTurn) {
  for (const Loop& loop : {Loop{handle_in_turn}, Loop{handle_in_fixed_order}}) {
    const Trial trial{loop, true};
    EXPECT_NEAR(trial.error(), 0, 0.01);
    EXPECT_EQ(trial.answer.size("/alternatives"), 0);
    const Facts same{output_of("whatif --speedup solve=1 --json", loop)};
    EXPECT_EQ(same["/predicted_ns"], same["/baseline_ns"]);
  }
}

TEST(PollLoops, BothOrdersAreStatedIfTheQueriesDoNotNameTheirTasks) {
  EXPECT_NEAR(Trial(handle_in_fixed_order, false).error(), 0, 0.01);
  const Trial trial{handle_in_turn, false};
  EXPECT_EQ(trial.answer.text("/alternatives/0/assumption"), "any_order");
  EXPECT_NEAR(trial.error("/alternatives/0"), 0, 0.01);
  EXPECT_THAT(
      run_steps(handle_in_turn, false).text("/findings"),
      testing::HasSubstr("If the polling loop handles each task as soon as it ends, this saves up to"));
}

TEST(PollLoops, TheOrderSurvivesAnExport) {
  Scratch scratch;
  scratch.write("trace.json", simulate_steps(handle_in_turn, true).file.json());
  const Facts answer{scratch
                         .run("hetscope export trace.json --to otf2 -o out >&2; hetscope whatif out "
                              "--speedup solve=4 --json")
                         .out};
  EXPECT_NEAR(answer["/predicted_ns"], Trial(handle_in_turn, true).answer["/predicted_ns"], 1e6);
}

TEST(PollLoops, OneThatKeepsTheDeviceBusyAlsoGetsTheSavingOfAWait) {
  const auto loop = [](Poller& poller) {
    while (!poller.is_done("poll", 1)) {
      poller.launch("more", 3, 60);
      poller.work("between", 100);
    }
    poller.wait_for(2);
  };
  for (const bool names_streams : {true, false}) {
    const Trial trial{loop, names_streams};
    EXPECT_EQ(trial.answer.text("/alternatives/0/assumption"), "work_is_optional");
    EXPECT_NEAR(trial.error("/alternatives/0"), 0, 0.02);
    EXPECT_THAT(
        output_of("report", loop, names_streams),
        testing::ContainsRegex("If the polling loop only fills the time until its task has ended, .*kernels "
                               "free would save 9.% instead of"));
  }
}

TEST(PollLoops, OneThatWorksAlsoGetsTheSavingOfNeededWork) {
  const auto loop = [](Poller& poller) { poller.poll("poll", 1); };
  const Facts facts = run_steps(loop);
  EXPECT_EQ(facts.text("/verdict/alternatives/0/assumption"), "work_is_needed");
  EXPECT_LT(share_of(facts, "/verdict/alternatives/0/kernels_ns"), 0.01);
  EXPECT_THAT(facts.text("/findings/0/advice"),
              testing::EndsWith("has to be done anyway, this saves nothing."));
  EXPECT_THAT(output_of("whatif --speedup solve=2", loop),
              testing::HasSubstr("has to be done anyway, the run would still take"));
  EXPECT_EQ(run_steps(until_both("one", "other", 1)).size("/verdict/alternatives"), 0);
}

TEST(PollLoops, SmallPiecesOfWorkThatGoOnAfterTheSuccessAreWork) {
  for (const bool keeps_asking : {true, false}) {
    const auto loop = [=](Poller& poller) {
      bool is_done = false;
      for (int piece = 0; piece < 1200; ++piece) {
        poller.work("piece", 10);
        if (keeps_asking || !is_done) is_done = poller.is_done("poll", 1);
      }
    };
    for (const bool names_streams : {true, false}) {
      const Facts facts = run_steps(loop, names_streams);
      EXPECT_LT(share_of(facts, "/verdict/savings/kernels_ns"), 0.02) << keeps_asking << names_streams;
      EXPECT_EQ(facts.size("/verdict/alternatives"), 0);
    }
  }
}

TEST(PollLoops, ARangeAroundItIsNoSignOfWork) {
  const auto loop = [](Poller& poller) {
    const std::int64_t begin = poller.now();
    while (!poller.is_done("poll", 1)) poller.pass(100);
    poller.pass(2000);
    poller.file.op("range", {begin, poller.now()});
  };
  EXPECT_NEAR(kernels_saving(loop), 0.81, 0.03);
}

TEST(PollLoops, WorkThatRunsOutIsNeededAndOnlyTheSpinAfterItWaits) {
  const auto loop = [](Poller& poller) {
    int left = 16;
    while (!poller.is_done("poll", 1)) left-- > 0 ? poller.work("task", 500) : poller.pass(1);
    while (left-- > 0) poller.work("task", 500);
  };
  const Trial trial{loop, true};
  EXPECT_NEAR(trial.error(), 0, 0.01);
  EXPECT_EQ(trial.answer.text("/alternatives/0/assumption"), "work_is_optional");
}

TEST(PollLoops, OneThatWouldStopEarlyButGivesUpGetsBothSavings) {
  const auto loop = [](Poller& poller) {
    for (int piece = 0; piece < 30 && !poller.is_done("poll", 1); ++piece) poller.work("piece", 200);
    poller.wait_for(1);
    poller.wait_for(2);
  };
  EXPECT_NEAR(Trial(loop, true).error("/alternatives/0"), 0, 0.02);
}

TEST(PollLoops, OneThatIdlesAndThenBlocksWaitsAllAlong) {
  const auto loop = [](Poller& poller) {
    for (int round = 0; round < 2000 && !poller.is_done("poll", 1); ++round) poller.pass(1);
    poller.wait_for(1);
    poller.wait_for(2);
  };
  EXPECT_NEAR(Trial(loop, true).error(), 0, 0.01);
}

TEST(PollLoops, ANoteNamesThoseThatTakeTasksAsTheyEnd) {
  EXPECT_THAT(output_of("whatif --speedup solve=2", handle_in_turn),
              testing::HasSubstr("in the order in which they end"));
  EXPECT_EQ(run_steps(handle_in_fixed_order)["/health/adaptive_loop"], 0);
  EXPECT_EQ(run_steps(until_both("any", "any", 1))["/health/adaptive_loop"], 0);
}

TEST(PollLoops, ANoteNamesOneThatMovesOnWithoutSuccess) {
  const auto loop = [](Poller& poller) {
    for (int piece = 0; piece < 30 && !poller.is_done("poll", 1); ++piece) poller.work("piece", 200);
    poller.work("other", 5000);
    poller.wait_for(1);
  };
  EXPECT_THAT(output_of("report", loop), testing::HasSubstr("moves on before that has ended"));
}

TEST(PollLoops, AKernelOffTheCriticalPathIsAFindingIfItWouldBeHandledEarlier) {
  // `solve` ends while `smooth` is handled, so nothing waits for it in the run.
  const Facts facts = run_steps([](Poller& poller) {
    for (std::vector<int> pending{1, 2}; !pending.empty();) {
      const auto done =
          std::ranges::find_if(pending, [&](int stream) { return poller.is_done("poll", stream); });
      if (done == pending.end()) continue;
      poller.work("handle", 7000);
      pending.erase(done);
    }
  });
  EXPECT_NEAR(facts.sum("/findings", {"solve"}, "saving_ns"), 40e6, 1e6);
}

TEST(PollLoops, OneThatPausesAndThenBlocksGetsBothSavings) {
  const auto loop = [](Poller& poller) {
    for (int round = 0; round < 8; ++round) {
      poller.is_done("poll", 1);
      poller.pause(1000);
    }
    poller.wait_for(1);
    poller.wait_for(2);
  };
  const Trial trial{loop, true};
  EXPECT_EQ(trial.answer.text("/alternatives/0/assumption"), "fixed_rounds");
  EXPECT_NEAR(trial.error("/alternatives/0"), 0, 0.01);
}

TEST(PollLoops, APipelinesOwnKernelsDoNotFillTime) {
  Poller poller{true};
  for (int batch = 0; batch < 10; ++batch) {
    poller.launch("solve", 1, 5000);
    for (int stream = 2; !poller.is_done("poll", 1); ++stream) {
      if (stream < 5) poller.launch("solve", stream, 5000);
      poller.work("fill", 500);
    }
  }
  const Facts facts = poller.file.report();
  EXPECT_THAT(facts.text("/verdict"), testing::Not(testing::HasSubstr("work_is_optional")));
  EXPECT_NEAR(facts["/blame/host_wait_ns"], 10 * 4e6, 2e6) << "from the last launch of each batch";
}

TEST(PollLoops, OneThatMostlyRestsWaitsThoughItsCodeAlsoRunsElsewhere) {
  const auto loop = [](Poller& poller) {
    while (!poller.is_done("poll", 1)) {
      poller.work("serve", 100);
      poller.pause(300);
    }
    poller.work("serve", 2000);
  };
  EXPECT_NEAR(Trial(loop, true).error(), 0, 0.03);
}

TEST(PollLoops, OneRetryIsNoLoop) {
  const auto loop = [](Poller& poller) {
    do poller.work("piece", 6000);
    while (!poller.is_done("poll", 1));
  };
  EXPECT_LT(kernels_saving(loop), 0.02);
}

}  // namespace
}  // namespace hetscope::test

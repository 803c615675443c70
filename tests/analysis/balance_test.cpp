#include <fmt/format.h>

#include "output/text/report.hpp"
#include "support/analysed.hpp"
#include "support/answers.hpp"
#include "support/sketch.hpp"

namespace hetscope::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Puts the thread's latest call at a line of the program.
void move_to_line(Sketch& run, const Sketch::Lane& lane, int line) {
  CallTree& paths = run.trace.paths;
  Span& span = lane.shard().threads[lane.id()].spans.back();
  const FrameId caller = paths.intern({"step", "solver.c", static_cast<std::uint32_t>(line)});
  const FrameId callee = paths.intern(Frame{paths.frame(span.path)});
  span.path = lane.shard().calls[CallId{lane.shard().calls.size() - 1}].path =
      paths.child(paths.child(CallTree::root, caller), callee);
}

/// One thread's part in a parallel loop, from the fork on.
struct Share {
  int wakes = 0;
  int works = 0;
};

/// A leader and a worker run each loop once, on the lines from 1 on.
Sketch team_with(const std::vector<std::array<Share, 2>>& loops) {
  Sketch run;
  std::array lanes{run.thread(0), run.thread(0)};
  for (int fork = 1, line = 1; const auto& [first, second] : loops) {
    const int end = fork + std::max(first.works, second.wakes + second.works) + 1;
    lanes[0].call("omp parallel", fork, Meaning::synchronise);
    lanes[0].work("share", fork + first.works);
    const CallId idle = lanes[1].call("omp idle", fork + second.wakes, Meaning::stand_by);
    lanes[1].shard().wakeups.push_back({idle, lanes[0].id(), lanes[0].at(fork)});
    lanes[1].work("share", fork + second.wakes + second.works);
    Barrier barrier;
    for (Sketch::Lane& lane : lanes) {
      barrier.push_back(lane.call("omp barrier", end, Meaning::synchronise));
      move_to_line(run, lane, line);
    }
    lanes[0].shard().barriers.push_back(barrier);
    fork = end + 1;
    ++line;
  }
  lanes[0].shard().steps.push_back({lanes[0].id(), lanes[0].shard().threads[lanes[0].id()].life});
  return run;
}

/// By line, in microseconds; under 0 for a finding with several places.
std::map<std::int64_t, std::int64_t> savings_of(const Facts& facts, const std::string& kind) {
  std::map<std::int64_t, std::int64_t> savings;
  for (std::size_t i = 0; i < facts.size("/findings"); ++i) {
    const std::string finding = fmt::format("/findings/{}", i);
    if (facts.text(finding + "/kind") != kind) continue;
    savings[facts.text(finding + "/source") == "null" ? 0 : facts[finding + "/source/line"]] =
        facts[finding + "/saving_ns"] / us;
  }
  return savings;
}

using Savings = std::map<std::int64_t, std::int64_t>;

TEST(Balance, EachUnbalancedLoopHasItsOwnFindingAndSaving) {
  const Facts facts =
      team_with({{{{0, 900}, {0, 300}}}, {{{0, 500}, {0, 500}}}, {{{0, 100}, {0, 500}}}}).report();
  EXPECT_EQ(savings_of(facts, "omp_barrier_wait"), (Savings{{1, 300}, {3, 200}}));
  EXPECT_EQ(facts["/patterns/omp_barrier_wait/saving_ns"], 500 * us);
}

TEST(Balance, ManySmallLoopsAreListedAsSeveralPlacesOfOneFinding) {
  std::vector<std::array<Share, 2>> loops{{{{0, 3000}, {0, 1000}}}};
  for (int i = 1; i <= 30; ++i) loops.push_back({{{0, 400 + 2 * i}, {0, 300}}});
  const Sketch run = team_with(loops);
  EXPECT_EQ(savings_of(run.report(), "omp_barrier_wait"), (Savings{{0, 30 * 50 + 465}, {1, 1000}}));
  const Report report = analyse(run.trace);
  const auto several =
      std::ranges::find_if(report.findings, [](const Finding& own) { return !own.places.empty(); });
  ASSERT_NE(several, report.findings.end());
  ASSERT_EQ(several->places.size(), 30);
  for (int i = 0; i < 30; ++i) EXPECT_EQ(several->places[i].saving, std::chrono::microseconds{80 - i});
  EXPECT_THAT(
      unwrapped(to_text(report, {})),
      testing::ContainsRegex("omp barrier at 30 places, above all: <?1% 80.0 µs in step, solver.c:31"));
}

TEST(Balance, EqualSharesThatBeginAtDifferentTimesAreNoImbalance) {
  const Facts facts = team_with({{{{0, 500}, {200, 500}}}, {{{0, 500}, {300, 500}}}}).report();
  EXPECT_EQ(facts["/patterns/omp_barrier_wait/time_ns"], 500 * us);
  EXPECT_EQ(facts["/patterns/omp_barrier_wait/saving_ns"], 0);
  EXPECT_THAT(facts.text("/findings"), Not(HasSubstr("rebalance")));
  EXPECT_EQ(facts["/ledger/processes/0/imbalance_ns"], 0);
}

TEST(Balance, ASmallDifferenceCountsOnlyWithoutALateStart) {
  const Facts facts = team_with({{{{0, 500}, {300, 560}}}, {{{0, 500}, {0, 560}}}}).report();
  EXPECT_EQ(savings_of(facts, "omp_barrier_wait"), (Savings{{2, 30}}));
}

TEST(Balance, OnlyTheLargerShareOfALateThreadIsEvenedOut) {
  const Facts facts = team_with({{{{0, 300}, {900, 500}}}, {{{0, 500}, {200, 300}}}}).report();
  EXPECT_EQ(savings_of(facts, "omp_barrier_wait"), (Savings{{1, 100}}));
  EXPECT_THAT(facts.text("/findings"), HasSubstr("most often in share: rebalance"));
}

/// Two ranks meet on line 1, where the first is late by 400, and on line 2, where the second is by 200.
template <class Meet>
Facts ranks_that_meet(const Meet& meet) {
  Sketch run;
  for (const int rank : {0, 1}) {
    Sketch::Lane lane = run.thread(rank);
    lane.work("first", rank == 0 ? 500 : 100);
    meet(lane, rank, rank == 0, 502);
    move_to_line(run, lane, 1);
    lane.work("second", rank == 1 ? 802 : 602);
    meet(lane, rank, rank == 1, 804);
    move_to_line(run, lane, 2);
  }
  return run.report();
}

TEST(Balance, EachLineAtWhichRanksWaitHasItsOwnSaving) {
  const Savings expected{{1, 200}, {2, 100}};
  EXPECT_EQ(savings_of(ranks_that_meet([](Sketch::Lane& lane, int, bool, int until) {
                         lane.collective("MPI_Allreduce", until, Flow::all);
                       }),
                       "collective_wait"),
            expected);
  EXPECT_EQ(savings_of(ranks_that_meet([](Sketch::Lane& lane, int rank, bool, int until) {
                         const CallId call = lane.call("MPI_Sendrecv", until);
                         for (const bool is_send : {true, false})
                           lane.shard().messages.push_back({is_send, call, call, 1 - rank});
                       }),
                       "late_sender"),
            expected);
  EXPECT_EQ(savings_of(ranks_that_meet([](Sketch::Lane& lane, int rank, bool is_late, int until) {
                         is_late ? lane.receive(until, 1 - rank) : lane.send(until, 1 - rank, 1'000'000);
                       }),
                       "late_receiver"),
            expected);
}

TEST(Balance, RanksThatLeaveACollectiveLateHaveNoImbalance) {
  Sketch run;
  for (const int rank : {0, 1}) {
    Sketch::Lane lane = run.thread(rank);
    for (int step = 0; step < 5000; step += 1000) {
      lane.collective("MPI_Allreduce", step + 10 + 390 * rank, Flow::all);
      lane.work("solve", step + 610 + 390 * rank);
    }
  }
  const Facts facts = run.report();
  EXPECT_EQ(facts["/patterns/collective_wait/time_ns"], 4 * (390 * us));
  EXPECT_EQ(facts["/patterns/collective_wait/saving_ns"], 0);
}

TEST(Balance, ARankThatIsLateWithLessWorkHasNoneToGive) {
  Sketch run;
  Sketch::Lane master = run.thread(0);
  master.call("MPI_File_read", 900);
  master.send(901, 1);
  Sketch::Lane worker = run.thread(1);
  worker.work("job", 700);
  worker.receive(902, 0);
  EXPECT_EQ(run.report()["/patterns/late_sender/saving_ns"], 0);
}

TEST(Balance, RanksThatGetTheirDataOneAfterTheOtherLoseToMessages) {
  Sketch run;
  Sketch::Lane master = run.thread(0);
  for (const int peer : {1, 2}) master.send(100 * peer, peer, 1'000'000);
  master.work("multiply", 700);
  for (const int peer : {1, 2}) {
    master.receive(700 + 10 * peer, peer);
    Sketch::Lane worker = run.thread(peer);
    worker.receive(100 * peer, 0);
    worker.work("multiply", 500 + 100 * peer);
    worker.send(700 + 10 * peer, 0, 1'000'000);
    worker.collective("MPI_Barrier", 721, Flow::all);
  }
  master.collective("MPI_Barrier", 721, Flow::all);
  const Facts facts = run.report();
  EXPECT_THAT(facts.text("/findings"), Not(HasSubstr("rebalance")));
  EXPECT_EQ(facts["/patterns/late_receiver/time_ns"], 110 * us);
  EXPECT_EQ(facts["/ledger/processes/1/imbalance_ns"], 0);
}

TEST(Balance, RanksThatWorkInTurnHaveNoImbalance) {
  Sketch run;
  for (const int rank : {0, 1, 2}) {
    Sketch::Lane lane = run.thread(rank);
    for (int step = 0; step < 5000; step += 1000) {
      if (rank > 0) lane.receive(step + 301 * rank, rank - 1);
      lane.work("sweep", step + 301 * rank + 300);
      if (rank < 2) lane.send(step + 301 * rank + 301, rank + 1);
      lane.collective("MPI_Barrier", step + 1000, Flow::all);
    }
  }
  const Facts facts = run.report();
  EXPECT_GT(facts["/patterns/late_sender/time_ns"], 4000 * us);
  EXPECT_THAT(facts.text("/findings"), Not(HasSubstr("rebalance")));
  for (const int rank : {0, 1, 2})
    EXPECT_EQ(facts[fmt::format("/ledger/processes/{}/imbalance_ns", rank)], 0);
}

}  // namespace
}  // namespace hetscope::test

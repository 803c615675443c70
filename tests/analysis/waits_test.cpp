#include <gmock/gmock.h>

#include "support/sketch.hpp"

namespace hetscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Rank 0's device waits for a message of rank 1, whose main thread waits for its loader.
Sketch chain(int clock_offset = 0) {
  Sketch run;
  Sketch::Lane trainer = run.thread(0);
  trainer.send(1, 1);
  trainer.receive(502, 1);
  trainer.run_kernel("train", 600);
  Sketch::Lane feeder = run.thread(1, clock_offset);
  Sketch::Lane loader = run.thread(1, clock_offset);
  loader.work("decode", 500);
  feeder.receive(1, 0);
  const CallId wait = feeder.call("pthread_cond_wait", 500, Meaning::stand_by);
  feeder.shard().wakeups.push_back({wait, loader.id(), loader.at(500)});
  feeder.send(501, 0);
  return run;
}

TEST(Waits, BlameFollowsTheChainFromADeviceToAThreadOfAnotherRank) {
  const Facts facts = chain().report();
  EXPECT_EQ(facts["/patterns/late_sender/time_ns"], 499 * us);
  EXPECT_EQ(facts.sum("/blame/device_idle", {"decode"}), 499 * us);
  EXPECT_EQ(facts.sum("/critical_path/entries", {"decode"}), 500 * us);
  EXPECT_EQ(facts.sum("/critical_path/entries", {"train"}), 97 * us);
  EXPECT_EQ(facts.sum("/critical_path/entries"), 600 * us);
  EXPECT_EQ(facts.text("/critical_path/regions/0/name"), "decode");
  EXPECT_EQ(facts["/critical_path/regions/0/on_path_ns"], 500 * us);
  EXPECT_EQ(chain().without("decode"), 101);
}

TEST(Waits, BlameFollowsAChainOnlyWhileItsThreadWaits) {
  Sketch run;
  Sketch::Lane first = run.thread(0);
  first.receive(502, 1);
  first.run_kernel("train", 600);
  Sketch::Lane second = run.thread(1);
  second.work("prepare", 400);
  second.receive(500, 2);
  second.send(501, 0);
  Sketch::Lane third = run.thread(2);
  third.work("decode", 500);
  third.send(501, 1);

  const Facts facts = run.report();
  EXPECT_EQ(facts.sum("/blame/device_idle", {"prepare"}), 400 * us);
  EXPECT_EQ(facts.sum("/blame/device_idle", {"decode"}), 100 * us);
  EXPECT_EQ(facts.sum("/blame/peer_wait", {"decode"}), 200 * us);
  EXPECT_EQ(facts.sum("/critical_path/entries", {"decode"}), 500 * us);
}

TEST(Waits, AClockThatPutsAnEffectBeforeItsCauseIsRepaired) {
  for (const int offset : {-5000, 5000}) {
    const Facts facts = chain(offset).report();
    EXPECT_THAT(facts.anomalies(), ElementsAre("shifted_rank"));
    // The messages in both directions leave the offset open by the time that they took.
    EXPECT_NEAR(facts["/patterns/late_sender/time_ns"], 499 * us, 3 * us);
    EXPECT_NEAR(facts["/window_ns"], 600 * us, 3 * us);
  }
}

TEST(Waits, OnlyASendThatOutlastsThePostingOfItsReceiveHasALateReceiver) {
  Sketch run;
  Sketch::Lane sender = run.thread(0);
  sender.send(2, 1);
  sender.send(130, 1, 1'000'000);
  Sketch::Lane receiver = run.thread(1);
  receiver.work("dawdle", 100);
  receiver.receive(101, 0);
  receiver.receive(130, 0);
  const Facts facts = run.report();
  EXPECT_EQ(facts["/patterns/late_receiver/count"], 1);
  EXPECT_EQ(facts["/patterns/late_receiver/time_ns"], 99 * us);
  EXPECT_EQ(facts["/patterns/late_sender/count"], 0);
  EXPECT_EQ(facts["/totals/p2p_messages"], 2);
}

TEST(Waits, OneCallThatCompletesSeveralMessagesWaitsOnceForTheLast) {
  Sketch run;
  Sketch::Lane all = run.thread(0);
  const CallId posted = all.call("MPI_Startall", 10);
  const CallId completed = all.call("MPI_Waitall", 310);
  for (const int peer : {1, 2}) {
    all.shard().messages.push_back({.posted = posted, .completed = completed, .peer = peer});
    Sketch::Lane sender = run.thread(peer);
    sender.work(peer == 1 ? "slow" : "quick", peer == 1 ? 300 : 200);
    sender.send(305, 0);
  }
  const Facts facts = run.report();
  EXPECT_EQ(facts["/patterns/late_sender/count"], 1);
  EXPECT_EQ(facts.sum("/blame/peer_wait", {"slow"}), 290 * us);
  EXPECT_EQ(run.without("quick"), 310);
  EXPECT_EQ(run.without("slow"), 305);
}

/// Rank 1 is the root. The ranks arrive at 100, 200 and 400.
std::int64_t waiting_in(Flow flow, std::array<int, 3> exits) {
  Sketch run;
  for (std::size_t rank = 0; rank < exits.size(); ++rank) {
    Sketch::Lane lane = run.thread(rank);
    lane.work("compute", 100 << rank);
    lane.collective("MPI_Collective", exits.at(rank), flow, rank == 1);
  }
  return run.report()["/patterns/collective_wait/time_ns"] / us;
}

TEST(Waits, ACollectiveMakesOnlyThoseWaitThatNeedTheOthers) {
  EXPECT_EQ(waiting_in(Flow::all, {410, 410, 410}), 300 + 200);
  EXPECT_EQ(waiting_in(Flow::from_root, {210, 210, 410}), 100);
  EXPECT_EQ(waiting_in(Flow::to_root, {110, 410, 410}), 200);
  EXPECT_EQ(waiting_in(Flow::some, {210, 210, 410}), 100);
}

TEST(Waits, ACollectiveThatHeldAllItsRanksWaitsForTheSecondLatestInAReplay) {
  Sketch run;
  Sketch::Lane slow = run.thread(0);
  slow.work("slow", 400);
  slow.collective("MPI_Win_fence", 401, Flow::some);
  slow.work("finish", 500);
  Sketch::Lane quick = run.thread(1);
  quick.work("quick", 300);
  quick.collective("MPI_Win_fence", 401, Flow::some);
  EXPECT_EQ(run.without("slow"), 400);
}

TEST(Waits, AShortBreakInALongRunOfTestsDoesNotEndTheWait) {
  const auto waiting_with_break = [](int length) {
    Sketch run;
    Sketch::Lane tester = run.thread(0);
    tester.shard().calls[tester.call("MPI_Test", 8000)].found_unfinished = true;
    tester.shard().calls[tester.call("MPI_Test", 8001)].found_unfinished = true;
    tester.work("interrupted", 8001 + length);
    const CallId last = tester.call("MPI_Test", 20'001);
    tester.shard().messages.push_back({.posted = last, .completed = last, .peer = 1});
    Sketch::Lane sender = run.thread(1);
    sender.work("compute", 20'000);
    sender.send(20'001, 0);
    return run.report()["/patterns/late_sender/time_ns"] / us;
  };
  EXPECT_EQ(waiting_with_break(40), 20'000);
  EXPECT_EQ(waiting_with_break(4000), 7999);
}

TEST(Waits, ALoopMayTestTwoRequestsInTurn) {
  Sketch run;
  Sketch::Lane tester = run.thread(0);
  // The first request is null once its message has come, so its later tests succeed at once.
  for (int now = 0; now < 2000; now += 10) {
    for (const int peer : {1, 2}) {
      const CallId test = tester.call(peer == 1 ? "MPI_Test" : "MPI_Testany", now + (5 * peer));
      const int arrival = (1000 * peer) - 10;
      tester.shard().calls[test].found_unfinished = now < arrival;
      if (now == arrival)
        tester.shard().messages.push_back({.posted = test, .completed = test, .peer = peer});
    }
  }
  for (const int peer : {1, 2}) {
    Sketch::Lane sender = run.thread(peer);
    sender.work("compute", (1000 * peer) - 10);
    sender.send((1000 * peer) - 9, 0);
  }
  EXPECT_EQ(run.report()["/patterns/late_sender/time_ns"], (990 + 995) * us);
}

using Stage = RemoteAccess::Stage;

void access(Sketch::Lane& lane, Stage stage, int until, std::int64_t target, bool is_exclusive) {
  lane.shard().remote_accesses.push_back({lane.call("MPI_Win", until), 1, target, stage, is_exclusive});
}

/// Rank 0 holds the lock of rank 2 from 10 to 300. Rank 1 asks for one at 100, and its call ends at 310.
std::int64_t blame_on_holder(bool is_held_exclusively, Stage stage, std::int64_t target, bool is_exclusive) {
  Sketch run;
  Sketch::Lane holder = run.thread(0);
  access(holder, Stage::lock, 10, 2, is_held_exclusively);
  holder.work("update", 300);
  access(holder, Stage::unlock, 305, 2, is_held_exclusively);
  Sketch::Lane waiter = run.thread(1);
  waiter.work("prepare", 100);
  access(waiter, stage, 310, target, is_exclusive);
  run.thread(2).call("MPI_Barrier", 310);
  return run.report().sum("/blame/peer_wait", {"update"}) / us;
}

TEST(Waits, AWindowsLockWaitsOnlyForAHolderThatConflicts) {
  EXPECT_EQ(blame_on_holder(true, Stage::lock, 2, false), 200);
  EXPECT_EQ(blame_on_holder(false, Stage::lock, 2, true), 200);
  EXPECT_EQ(blame_on_holder(true, Stage::lock, RemoteAccess::all_ranks, false), 200);
  EXPECT_EQ(blame_on_holder(true, Stage::unlock, 2, true), 200);  // the library put the lock off
  EXPECT_EQ(blame_on_holder(false, Stage::lock, 2, false), 0);
  EXPECT_EQ(blame_on_holder(true, Stage::lock, 1, true), 0);
}

/// Rank 0 flushes from 100 to 510, and its target is outside MPI until `back`.
std::int64_t blame_on_target(int back, std::int64_t named = 1) {
  Sketch run;
  Sketch::Lane origin = run.thread(0);
  origin.work("prepare", 100);
  access(origin, Stage::flush, 510, named, false);
  Sketch::Lane target = run.thread(1);
  target.work("compute", back);
  target.call("MPI_Barrier", 700);
  return run.report().sum("/blame/peer_wait", {"compute"}) / us;
}

TEST(Waits, AOneSidedCallWaitsForItsTargetOnlyIfItEndsSoonAfterThatReturnsToMpi) {
  EXPECT_EQ(blame_on_target(500), 400);
  EXPECT_EQ(blame_on_target(150), 0);
  EXPECT_EQ(blame_on_target(600), 0);
}

TEST(Waits, AFlushOfAllTargetsWaitsForTheOneThatReturnsToMpiRightBeforeItsEnd) {
  EXPECT_EQ(blame_on_target(500, RemoteAccess::all_ranks), 400);
  EXPECT_EQ(blame_on_target(400, RemoteAccess::all_ranks), 0);
}

TEST(Waits, AOneSidedCallOfUnknownCauseIsNotCalledTransfer) {
  Sketch run;
  run.thread(0).call("MPI_Win_flush_all", 500);
  EXPECT_THAT(run.report().text("/findings/0/advice"), HasSubstr("may wait until its target calls MPI"));
}

TEST(Waits, AStragglerIsNamedAndPricedAsIfBalanced) {
  Sketch run;
  for (const int rank : {0, 1}) {
    Sketch::Lane lane = run.thread(rank);
    for (int step = 0; step < 10'000; step += 1000) {
      lane.collective("MPI_Allreduce", step + 100, Flow::all);
      for (const int part : {1, 2, 3})
        lane.work("part" + std::to_string(part), step + 100 + part * (rank == 0 ? 20 : 300));
    }
  }
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/findings/0/kind"), "collective_wait");
  EXPECT_EQ(facts["/findings/0/saving_ns"], 9 * (900 - 60) / 2 * us);
  EXPECT_THAT(facts.text("/findings/0/advice"), HasSubstr("Rank 1 is late"));
}

TEST(Waits, AStragglersDeviceGainsFromBalanceToo) {
  Sketch run;
  for (const int rank : {0, 1}) {
    Sketch::Lane lane = run.thread(rank);
    for (int t = 0; t < 10'000; t += 1000) {
      lane.run_kernel("forces", t + (rank == 0 ? 999 : 199));
      lane.collective("MPI_Allreduce", t + 1000, Flow::all);
    }
  }
  // The steady state ends with the last kernel, before the tenth collective.
  EXPECT_NEAR(run.report()["/patterns/collective_wait/saving_ns"], 9.5 * 400 * us, 200 * us);
}

TEST(Waits, APeerThatComesLateToASendrecvIsALateSender) {
  Sketch run;
  for (const int rank : {0, 1}) {
    Sketch::Lane lane = run.thread(rank);
    if (rank == 0) lane.work("solve", 500);
    const CallId call = lane.call("MPI_Sendrecv", 510);
    for (const bool is_send : {true, false}) lane.shard().messages.push_back({is_send, call, call, 1 - rank});
  }
  const Facts facts = run.report();
  EXPECT_EQ(facts["/patterns/late_sender/time_ns"], 500 * us);
  EXPECT_EQ(facts["/patterns/late_receiver/time_ns"], 0);
}

TEST(Waits, AWaitForAnAbsentRankStaysAWait) {
  Sketch run;
  run.trace.health.count(Anomaly::absent_rank);
  Sketch::Lane lane = run.thread(0);
  lane.receive(300, 7);
  lane.run_kernel("train", 400);
  const Facts facts = run.report();
  EXPECT_EQ(facts.sum("/blame/device_idle", {"[absent rank]"}), 300 * us);
  EXPECT_EQ(facts.sum("/critical_path/entries"), 400 * us);
}

TEST(Waits, ATeamWaitsForItsLastThread) {
  Sketch run;
  Barrier barrier;
  for (const int end : {100, 400, 250}) {
    Sketch::Lane lane = run.thread(0);
    lane.work("until " + std::to_string(end), end);
    barrier.push_back(lane.call("omp barrier", 401, Meaning::synchronise));
  }
  run.trace.shards[0].barriers.push_back(barrier);
  const Facts facts = run.report();
  EXPECT_EQ(facts["/patterns/omp_barrier_wait/time_ns"], (300 + 150) * us);
  EXPECT_EQ(facts.sum("/blame/peer_wait", {"until 400"}), (300 + 150) * us);
  EXPECT_EQ(run.without("until 400"), 251);
}

TEST(Waits, ACommunicationKernelIsSplitIntoWaitingAndTransfer) {
  Sketch run;
  for (const int rank : {0, 1}) {
    Sketch::Lane lane = run.thread(rank);
    lane.work(rank == 0 ? "quick" : "slow", rank == 0 ? 100 : 400);
    const TaskId kernel = lane.run_kernel("ncclAllReduce", 451);
    lane.shard().tasks[kernel].purpose = Purpose::communication;
    lane.shard().collectives.push_back({.kernel = kernel, .size = 2});
  }
  const Facts facts = run.report();
  EXPECT_EQ(facts["/totals/communication_kernel_ns"], (350 + 50) * us);
  EXPECT_EQ(facts["/totals/communication_wait_ns"], 300 * us);
  EXPECT_EQ(facts["/verdict/savings/communication_ns"], 50 * us);
  EXPECT_EQ(run.without("slow"), 151);
}

TEST(Waits, MessagesThatWaitForEachOtherAreCountedAndDoNotHang) {
  Sketch run;
  for (const int rank : {0, 1}) {
    Sketch::Lane lane = run.thread(rank);
    lane.receive(100, 1 - rank);
    lane.send(110, 1 - rank);
  }
  const Facts facts = run.report();
  EXPECT_GT(facts["/health/dropped_edge"], 0);
  EXPECT_EQ(facts.sum("/critical_path/entries"), facts["/window_ns"]);
}

TEST(Waits, ASilentThreadWaitsForTheOneThatWorksMeanwhile) {
  Sketch run;
  Sketch::Lane forward = run.thread(0);
  forward.run_kernel("forward", 100);
  forward.work("run_backward", 1000);
  forward.run_kernel("update", 1100);
  Sketch::Lane autograd = run.thread(0);
  autograd.work("before", 110);
  autograd.work("backward", 990);
  std::vector<Span>& spans = autograd.shard().threads[autograd.id()].spans;
  spans.erase(spans.begin());
  EXPECT_EQ(run.report()["/health/inferred_edge"], 2);
  EXPECT_EQ(run.without("backward"), 220);
}

TEST(Waits, ASilenceThatEndsWhileTheOtherWorksOnIsAWaitOnlyIfThatOneSubmitsTasks) {
  for (const bool submits : {true, false}) {
    Sketch run;
    Sketch::Lane forward = run.thread(0);
    forward.run_kernel("forward", 100);
    forward.work("run_backward", 1000);
    forward.run_kernel("update", 1100);
    Sketch::Lane other = run.thread(0);
    other.work("before", 110);
    if (submits) other.run_kernel("gradient", 120);
    other.work("backward", 990);
    other.work("rest", 1010);
    std::vector<Span>& spans = other.shard().threads[other.id()].spans;
    spans.erase(spans.begin());
    EXPECT_EQ(run.without("backward"), submits ? 230 : 1100);
  }
}

}  // namespace
}  // namespace hetscope::test

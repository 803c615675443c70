#include <gmock/gmock.h>

#include <set>

#include "importers/load.hpp"
#include "support/delays.hpp"
#include "support/stored.hpp"

namespace hetscope::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

void expect_same_results(const std::string& command, const std::string& environment = "") {
  Recorded run{command, environment};
  const Outcome plain = run.scratch.run(environment + ' ' + command);
  EXPECT_EQ(plain.status, 0) << plain.err;
  EXPECT_NE(plain.out, "");
  EXPECT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_EQ(run.outcome.out, plain.out);
}

TEST(Pthreads, TheCriticalPathFollowsEachKindOfWaitIntoTheOtherThread) {
  const Stored run{"pthreads delays"};
  expect_to_lead_to(run.facts, {"before_end", "holding_mutex", "holding_timed_mutex", "holding_c11_mutex",
                                "before_signal", "after_signal_with_mutex", "before_polled_signal",
                                "before_c11_signal", "before_post", "before_barrier", "first_in_chain"});
  EXPECT_GT(run.facts.seconds_in({"unawaited"}), 1);
  EXPECT_LT(on_critical_path(run.facts, "unawaited"), 0.07);  // less than one delay
}

TEST(Pthreads, ErrorsAndCancellationAreAsWithoutUs) {
  expect_same_results("pthreads results");
}

/// In seconds, were the function free.
double saving_of(Recorded& run, const std::string& function) {
  const Facts answer{run.scratch.run("hetscope whatif run --json --speedup " + function + "=1000").out};
  return static_cast<double>(answer["/baseline_ns"] - answer["/predicted_ns"]) / 1e9;
}

/// The names of the fresh run's calls that another thread is known to have ended.
std::set<std::string> woken_calls(const Recorded& run) {
  const Trace trace = load_trace(std::vector{run.scratch / "run"});
  std::set<std::string> names;
  for (const Shard& shard : trace.shards) {
    for (const Wakeup& wakeup : shard.wakeups)
      names.insert(trace.paths.frame(shard.calls[wakeup.call].path).name);
  }
  return names;
}

TEST(Futexes, TheCriticalPathFollowsEachKindOfWaitIntoTheOtherThread) {
  Stored run{"futexes delays"};
  expect_to_lead_to(
      run.facts,
      {"before_value", "before_polled_value", "before_count_down", "before_arrival", "before_release",
       "before_notify", "before_wake", "in_initialiser", "writing_before_reader", "writing_before_writer",
       "writing_before_timed_reader", "reading_before_writer", "reading_before_timed_writer"});
  EXPECT_LT(on_critical_path(run.facts, "unawaited"), 0.07);
  EXPECT_THAT(saving_of(run, "before_value"), one_delay());
  EXPECT_THAT(saving_of(run, "reading_before_writer"), one_delay());
}

TEST(Futexes, AFreshRunKnowsWhoEndedItsWaits) {
  EXPECT_THAT(woken_calls(Recorded{"futexes delays"}),
              testing::IsSupersetOf({"futex wait", "pthread_rwlock_rdlock", "pthread_rwlock_wrlock"}));
}

TEST(Futexes, ErrorsAreAsWithoutUs) {
  expect_same_results("futexes results");
}

TEST(Pipes, TheCriticalPathFollowsEachKindOfWaitIntoTheChild) {
  Stored run{"pipes delays"};
  expect_to_lead_to(run.facts, {"before_write", "before_polled_write", "before_selected_write",
                                "before_flush", "before_close", "before_read", "before_last_print",
                                "before_command_ends", "in_system", "before_exit"});
  EXPECT_LT(on_critical_path(run.facts, "unawaited"), 0.07);
  EXPECT_THAT(saving_of(run, "before_flush"), one_delay());
  EXPECT_THAT(saving_of(run, "in_system"), one_delay());
}

TEST(Pipes, AFreshRunKnowsWhoEndedItsWaits) {
  EXPECT_THAT(woken_calls(Recorded{"pipes delays"}),
              testing::IsSupersetOf({"pipe read", "pipe poll", "pipe write", "child wait"}));
}

TEST(Pipes, InputFromOutsideAndAPollThatOnlySleepsRemainHostCode) {
  const std::string feed = "(sleep 0.6; echo x) |";
  EXPECT_THAT(woken_calls(Recorded{"pipes alone", feed}), testing::IsEmpty());
  const Stored run{"pipes alone", feed};
  EXPECT_GT(on_critical_path(run.facts, "read_input"), 0.4);
  EXPECT_THAT(on_critical_path(run.facts, "doze_in_poll"), within_15_percent_of(0.2));
  EXPECT_EQ(run.facts.path("/findings/0").back(), "read_input");
  EXPECT_THAT(run.facts.text("/findings/0/advice"), HasSubstr("I/O"));
}

TEST(Pipes, HelpersThatRunAtTheStartAreNoMainLoop) {
  const Recorded run{"pipes starts_helpers"};
  EXPECT_EQ(run.facts["/verdict/steady_ns"], run.facts["/window_ns"]);
}

TEST(Pipes, AShellAroundTheProgramLosesNoTime) {
  EXPECT_THAT(woken_calls(Recorded{"bash -c 'stacks realigned; true'"}), testing::IsEmpty());
}

TEST(Pipes, ErrorsStreamsAndCancellationAreAsWithoutUs) {
  expect_same_results("pipes results");
}

TEST(Sockets, TheCriticalPathFollowsEachKindOfLocalSocketIntoTheChild) {
  Stored run{"sockets delays"};
  expect_to_lead_to(run.facts, {"before_write", "before_polled_send", "before_message", "before_close",
                                "before_named_answer", "before_loopback_answer"});
  EXPECT_THAT(saving_of(run, "before_write"), one_delay());
}

TEST(Sockets, AFreshRunKnowsWhoEndedItsWaits) {
  EXPECT_THAT(woken_calls(Recorded{"sockets delays"}), testing::IsSupersetOf({"socket read", "socket poll"}));
}

TEST(Sockets, AWriteOnAnotherConnectionToTheSameNameEndsNoWait) {
  const Recorded run{"sockets two_connections"};
  const Trace trace = load_trace(std::vector{run.scratch / "run"});
  const Shard& shard = trace.shards.front();
  std::set<std::string> wakers;
  for (const Wakeup& wakeup : shard.wakeups) {
    if (trace.paths.frame(shard.calls[wakeup.call].path).name == "socket read")
      wakers.insert(std::to_string(shard.threads[wakeup.by].os_id));
  }
  EXPECT_THAT(wakers, testing::ElementsAre(run.outcome.out));
}

TEST(Sockets, AServerDoesNotHoldItsClientToTheTimesOfTheRun) {
  for (const std::string scenario : {"server", "loopback_server", "event_server"}) {
    Stored run{"sockets " + scenario};
    EXPECT_THAT(saving_of(run, "in_client"), within_15_percent_of(0.3)) << scenario;
    EXPECT_THAT(saving_of(run, "in_server"), within_15_percent_of(0.6)) << scenario;
  }
}

TEST(Sockets, ErrorsAreAsWithoutUs) {
  expect_same_results("sockets results");
}

TEST(Pacing, AThreadThatTakesALockOnATimerHidesNoCost) {
  for (const std::string scenario : {"monitor", "signalled_monitor"}) {
    Stored run{"pacing " + scenario};
    EXPECT_EQ(run.facts.path("/findings/0").back(), "compute") << scenario;
    EXPECT_THAT(saving_of(run, "compute"), within_15_percent_of(0.55)) << scenario;
  }
}

TEST(Pacing, AThreadThatWorksUntilItIsStoppedHidesNoCost) {
  Stored run{"pacing background_work"};
  EXPECT_EQ(run.facts.path("/findings/0").back(), "compute");
  EXPECT_THAT(saving_of(run, "compute"), within_15_percent_of(0.5));
  EXPECT_LT(saving_of(run, "prepare"), 0.03);
  EXPECT_THAT(run.scratch.run("hetscope report run").out, HasSubstr("A thread works in prepare"));
  EXPECT_THAT(run.facts.text("/findings/0"), testing::Not(HasSubstr("other cores idle")));
}

TEST(Pacing, AProducerOnATimerStillSetsThePace) {
  Stored run{"pacing paced_producer"};
  EXPECT_LT(saving_of(run, "update"), 0.03);
}

TEST(Pacing, AtALockThatIsAlwaysTakenOnlyTheWorkUnderItCounts) {
  for (const std::string scenario : {"busy_mutex", "busy_spin_lock"}) {
    Stored run{"pacing " + scenario};
    EXPECT_LT(saving_of(run, "prepare"), 0.03) << scenario;
    EXPECT_EQ(run.facts["/health/unexplained_wait"], 0) << scenario;
    // 80 updates of 8 ms give way to 40 preparations of 4 ms on each thread.
    EXPECT_THAT(saving_of(run, "update"), within_15_percent_of(0.48)) << scenario;
  }
}

TEST(Pacing, AFreshRunKnowsWhoEndedAWaitForASpinLock) {
  EXPECT_THAT(woken_calls(Recorded{"pacing busy_spin_lock"}), Contains("pthread_spin_lock"));
}

TEST(Pacing, AWaitOfUnknownCauseMakesAPredictionABound) {
  for (const std::string scenario : {"flag", "event_loop"}) {
    Stored run{"pacing " + scenario};
    EXPECT_EQ(run.facts["/health/unexplained_wait"], 1) << scenario;
    EXPECT_THAT(run.scratch.run("hetscope whatif run --speedup update=4").out, HasSubstr("at most"))
        << scenario;
  }
}

TEST(Pacing, SpinningIsNoLoopToTune) {
  Stored run{"pacing alarm_flag"};
  EXPECT_THAT(run.facts.text("/findings/0/advice"), HasSubstr("It spins"));
  EXPECT_THAT(run.scratch.run("hetscope report run").out, HasSubstr("spin loop pacing.c"));
}

TEST(Feeder, AnIdleDeviceIsBlamedOnTheThreadThatItsFeederWaitsFor) {
  for (const std::string scenario : {"with_loader", "with_team"}) {
    const Stored run{"feeder " + scenario};
    EXPECT_THAT(seconds(run.facts, "/blame/device_idle", {"read_batch"}), within_15_percent_of(0.4))
        << scenario;
  }
}

class OpenMp : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(BUILD_FOLDER "/tests/programs/" + GetParam()))
      GTEST_SKIP() << GetParam() << " was not built";
  }
};

INSTANTIATE_TEST_SUITE_P(GccAndLlvm, OpenMp, testing::Values("openmp", "openmp_clang"),
                         [](const auto& test) { return test.param; });

TEST_P(OpenMp, TheCriticalPathFollowsEachConstructIntoTheOtherThread) {
  const Stored run{GetParam() + " delays"};
  for (const char* delay :
       {"before_region_end", "before_barrier", "in_loop", "in_single", "in_critical", "holding_lock",
        "in_ordered", "in_awaited_task", "in_task_at_barrier", "in_inner_team", "in_serial_part"}) {
    EXPECT_THAT(on_critical_path(run.facts, delay), one_delay()) << delay;
  }
  EXPECT_GT(seconds(run.facts, "/patterns/omp_barrier_wait/entries", {"imbalance"}), 0.3);
  // A worker's path leads from main through the region, which is named by its line.
  const Path path = run.facts.path(run.facts.largest("/callpaths", {"main", "imbalance", "before_barrier"}));
  EXPECT_THAT(path, Contains(HasSubstr("omp region at openmp.c:34")));
}

TEST_P(OpenMp, ResultsAreAsWithoutUs) {
  expect_same_results(GetParam() + " plugin_main", "OMP_NUM_THREADS=3 OMP_CANCELLATION=true");
}

TEST(OpenMpPlugin, ARuntimeThatIsLoadedLocallyIsFound) {
  const std::string command = "load_plugin $PROGRAMS/libopenmp_plugin.so";
  expect_same_results(command);
  EXPECT_GT(Recorded{command}.facts["/patterns/omp_barrier_wait/count"], 0);
}

TEST(OpenMpFortran, LocksAndBarriersAreRecorded) {
  if (!std::filesystem::exists(BUILD_FOLDER "/tests/programs/openmp_fortran"))
    GTEST_SKIP() << "no Fortran compiler";
  const Recorded run{"openmp_fortran"};
  EXPECT_EQ(run.outcome.out, "2\n");
  EXPECT_THAT(run.facts.seconds_in({"omp_set_lock"}), one_delay());
  EXPECT_THAT(seconds(run.facts, "/patterns/omp_barrier_wait/entries", {}), one_delay());
}

}  // namespace
}  // namespace hetscope::test

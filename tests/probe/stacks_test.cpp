#include "support/stored.hpp"
#include "support/system.hpp"

namespace hetscope::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

/// The scenarios burn 0.3 s of CPU time in `work`; a busy machine only adds to that.
constexpr double most_of_the_work = 0.24;

class EachBuild : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Stacks, EachBuild, testing::Values("stacks", "stacks_unoptimised"),
                         [](const auto& test) { return test.param; });

TEST_P(EachBuild, AttributesTimeOnAndOffTheCpu) {
  const Stored run{GetParam() + " blocking"};
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_THAT(run.facts.seconds_in({"main", "blocking", "read_input", "fread"}),
              within_15_percent_of(run.printed("read_input")));
  for (const char* function : {"take_lock", "doze", "compute"}) {
    EXPECT_THAT(run.facts.seconds_in({"main", "blocking", function}),
                within_15_percent_of(run.printed(function)))
        << function;
  }
  EXPECT_EQ(run.facts.path(run.facts.largest("/callpaths", {"compute"})).front(), "main");
}

TEST_P(EachBuild, IsNotMisledByStaleFramesOfABlockedThread) {
  const Recorded run{GetParam() + " stale"};
  EXPECT_THAT(run.facts.path(run.facts.largest("/callpaths")),
              ElementsAre("main", "stale", "doze_over_stale_frames", "syscall"));
}

TEST_P(EachBuild, UnwindsARealignedFrame) {
  EXPECT_GT(
      Recorded{GetParam() + " realigned"}.facts.seconds_in({"main", "realigned", "work_aligned", "work"}),
      most_of_the_work);
}

TEST_P(EachBuild, UnwindsAKernelInAssembly) {
  const Recorded run{GetParam() + " in_assembly"};
  EXPECT_THAT(run.facts.path(run.facts.largest("/callpaths")),
              ElementsAre("main", "in_assembly", "count_down"));
}

TEST(Stacks, UnwindsThroughASignalHandler) {
  EXPECT_GT(Recorded{"stacks in_handler"}.facts.seconds_in({"main", "in_handler", "on_alarm", "work"}),
            most_of_the_work);
}

TEST(Stacks, UnwindsACoroutineAsFarAsItGoes) {
  EXPECT_GT(Recorded{"stacks in_coroutine"}.facts.seconds_in({"compute", "work"}), most_of_the_work);
}

TEST(Stacks, MarksAndCountsATooDeepStack) {
  const Recorded run{"stacks deep"};
  EXPECT_GT(run.facts.seconds_in({"[truncated]", "descend", "work"}), most_of_the_work);
  EXPECT_GT(run.facts["/health/truncated_stack"], 0);
}

TEST(Stacks, FollowsThreadsEvenIfTheyBlockAllSignals) {
  const Recorded run{"stacks threads"};
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  for (const char* thread : {"posix_thread", "c11_thread"}) {
    EXPECT_GT(run.facts.seconds_in({thread, "work"}), most_of_the_work) << thread;
    EXPECT_EQ(run.facts.path(run.facts.largest("/callpaths", {thread})).front(), thread);
  }
}

TEST(Stacks, FollowsForkSpawnAndExec) {
  const Recorded run{"stacks processes"};
  ASSERT_EQ(run.outcome.status, 0) << run.outcome.err;
  for (const char* function : {"in_forked_child", "spawned", "compute", "after_exec"}) {
    EXPECT_GT(run.facts.seconds_in({"main", function, "work"}), most_of_the_work) << function;
  }
  EXPECT_EQ(run.facts.text("/notes"), "[]");
}

TEST(Stacks, PutsOtherProgramsUnderTheirNames) {
  const Recorded run{"bash -c 'stacks compute; sleep 0.3; true'"};
  EXPECT_EQ(run.facts.path(run.facts.largest("/callpaths", {"work"})).front(), "main");
  EXPECT_GT(run.facts.seconds_in({"[sleep]", "main"}), 0.2);
}

TEST(Stacks, SamplesAtTheRateAskedFor) {
  const Recorded slow{"stacks compute", "", "--rate 50"};
  EXPECT_EQ(slow.facts["/sample_period_ns"], 20'000'000);
  EXPECT_GT(slow.facts.seconds_in({"main", "compute", "work"}), most_of_the_work);

  if (!has_perf_events()) GTEST_SKIP() << "perf_event_open is denied";
  const Recorded fast{"stacks compute", "", "--rate 2000"};
  EXPECT_EQ(fast.facts["/sample_period_ns"], 500'000);
  EXPECT_GT(fast.facts.seconds_in({"main", "compute", "work"}), most_of_the_work);
}

TEST(Names, AreDemangledWithInlinedFramesAndLines) {
  const Recorded run{"names"};
  const std::string hot = run.facts.largest("/callpaths", {"main", "simulate"});
  EXPECT_THAT(run.facts.path(hot),
              ElementsAre("main", "simulate", "physics::Solver<unsigned long>::step", "physics::mix"));
  const std::string file = run.facts.text(hot + "/sources/0/file");
  EXPECT_THAT(file, EndsWith("tests/programs/names.cpp"));
  Scratch scratch;
  EXPECT_THAT(scratch.run("sed -n " + run.facts.text(hot + "/sources/0/line") + "p '" + file + "'").out,
              HasSubstr("the hot line"));
  EXPECT_GT(run.facts.seconds_in({"main::{lambda}::operator()", "simulate"}), 0);
}

TEST(Names, OfFortranProcedures) {
  if (!std::filesystem::exists(BUILD_FOLDER "/tests/programs/solver")) GTEST_SKIP() << "no Fortran compiler";
  const Recorded run{"solver"};
  EXPECT_EQ(run.outcome.out, " 500.0\n");
  const std::string hot = run.facts.largest("/callpaths");
  EXPECT_THAT(run.facts.path(hot), ElementsAre("main", "solver", "physics::relax"));
  EXPECT_THAT(run.facts.text(hot + "/sources/0/file"), EndsWith("solver.f90"));
}

TEST(Names, OfAStrippedProgramAreItsFunctionsAddresses) {
  const Recorded run{"stacks_stripped compute"};
  const auto unnamed = testing::StartsWith("stacks_stripped+0x");
  EXPECT_THAT(run.facts.path(run.facts.largest("/callpaths")), ElementsAre("main", unnamed, unnamed));
}

TEST(Names, OfAStrippedProgramComeFromTheFileThatItsDebuglinkNames) {
  const Recorded run{"./copy compute",
                     "mkdir .debug && objcopy --only-keep-debug $PROGRAMS/stacks .debug/lines && "
                     "objcopy --strip-all --add-gnu-debuglink=.debug/lines $PROGRAMS/stacks copy &&"};
  const std::string hot = run.facts.largest("/callpaths");
  EXPECT_THAT(run.facts.path(hot), ElementsAre("main", "compute", "work", "burn"));
  EXPECT_THAT(run.facts.text(hot + "/sources/0/file"), HasSubstr("tests/programs/"));
}

TEST(Names, OfAnExecutableWithHolesBetweenItsSegments) {
  Recorded run{"./copy compute", "cp $PROGRAMS/stacks_with_holes copy &&"};
  EXPECT_GT(run.facts.seconds_in({"main", "compute", "work"}), most_of_the_work);
  EXPECT_THAT(run.scratch.run("rm run/symbols; cp $PROGRAMS/manners copy; hetscope report run").out,
              HasSubstr("changed"));
}

TEST(Names, AreStoredWithTheRecording) {
  Recorded run{"./copy compute", "cp $PROGRAMS/stacks copy &&"};
  EXPECT_GT(Facts{run.scratch.run("rm copy; hetscope report run --json").out}.seconds_in({"compute", "work"}),
            0);
}

TEST(Names, AreNeverTakenFromARebuiltProgram) {
  Recorded run{"./copy compute", "cp $PROGRAMS/stacks copy &&"};
  EXPECT_GT(Facts{run.scratch.run("rm run/symbols; hetscope report run --json").out}.seconds_in({"work"}), 0);
  const Facts facts{run.scratch.run("cp $PROGRAMS/manners copy; hetscope report run --json").out};
  EXPECT_THAT(facts.path(facts.largest("/callpaths")), Not(Contains("work")));
  EXPECT_THAT(facts.text("/notes"), HasSubstr("copy is gone or changed"));
}

}  // namespace
}  // namespace hetscope::test

// Whatever a program does, it ends as it does unrecorded; and what could not be recorded is said.

#include <fmt/format.h>
#include <unistd.h>

#include "support/recorded.hpp"

namespace hetscope::test {
namespace {

using testing::HasSubstr;

/// Expects the same output and status with and without `record`. `before` goes in front of both.
struct Compared {
  explicit Compared(const std::string& command, const std::string& before = "") {
    const std::string limit = "timeout -s KILL 60 " + before + ' ';
    plain = scratch.run(limit + command);
    const Outcome recorded = scratch.run(limit + "hetscope record -o run -- " + command + " 2>errors");
    EXPECT_EQ(recorded.status, plain.status) << command;
    EXPECT_EQ(recorded.out, plain.out) << command;
    EXPECT_EQ(scratch.run("grep -v '^hetscope: ' errors").out, plain.err) << command;
  }

  Facts facts() { return Facts{scratch.run("hetscope report run --json").out}; }
  /// Its notes, or why there is none.
  std::string report() {
    const Outcome outcome = scratch.run("hetscope report run --json");
    return outcome.status == 0 ? Facts{outcome.out}.text("/notes") : outcome.err;
  }

  Scratch scratch;
  Outcome plain;
};

const std::string reuses_descriptors =
    "bash -c 'sleep 0.1; exec 3>f 4>&3 5>&3 6>&3; echo hello >&3; sleep 0.6; cat f; ls /proc/$$/fd'";

TEST(Harm, WithoutCloseRangeTheProgramsFilesStayItsOwn) {
  Compared run{reuses_descriptors, "deny close_range"};
  EXPECT_EQ(content_of(run.scratch / "f"), "hello\n");
  EXPECT_EQ(run.report(), "[]");
  EXPECT_GT(run.facts()["/window_ns"], 0.7e9);
}

TEST(Harm, WithoutCloseRangeAClosedPipeIsClosed) {
  const Outcome outcome = Scratch{}.run(
      "deny close_range hetscope record -- bash -c 'exec >&-; for _ in {1..400}; do [ -e seen ] && exit; "
      "sleep 0.05; done; exit 1' |"
      " { cat; touch seen; }; echo ${PIPESTATUS[0]}");
  EXPECT_EQ(outcome.out, "0\n");
}

TEST(Harm, WithNoTableOfItsOwnTheProbeStaysOut) {
  Compared run{reuses_descriptors, "deny close_range,unshare"};
  EXPECT_THAT(run.report(),
              HasSubstr("nothing was recorded: this system denies both close_range and unshare"));
}

TEST(Harm, SmallStacksHaveNoSampleOnThem) {
  const long frame = sysconf(_SC_MINSIGSTKSZ);
#ifdef __x86_64__
  const long least = 2048;  // that the kernel accepts
#else
  const long least = 5120;
#endif
  for (const std::string& arguments :
       {std::string{"coroutine 16384 16000"}, std::string{"coroutine_in_thread 4096 3800"},
        fmt::format("unused_handler {} 0", least), fmt::format("unused_handler {} 0", 2 * least),
        std::string{"handler_without_stack 65536 3000000"}, fmt::format("handler {} 512", frame + 2048),
        fmt::format("handler 65536 {}", 64000 - frame)}) {
    Compared run{"small_stacks " + arguments};
    EXPECT_EQ(run.plain.status, 0) << arguments;
    EXPECT_GT(run.facts().seconds_in({arguments.starts_with("handler") ? "main" : "work"}), 0.02)
        << arguments;
  }
}

TEST(Harm, AThreadThatCanNoLongerBeSampledIsNamed) {
  EXPECT_THAT(Compared{"small_stacks jump 65536 0"}.report(), HasSubstr("blocked the sampler's signal"));
}

TEST(Harm, AStaticProgramLoadsNoTool) {
  EXPECT_EQ(Compared{"static_openmp"}.plain.out, "5050\n");
  EXPECT_THAT(Compared{"sh -c 'static_openmp; true'"}.report(), HasSubstr("static_openmp"));
}

TEST(Harm, TheProbeStaysOutOfThreadSanitizer) {
  Compared run{"lives_with_tsan work_in_child", "setarch -R"};
  EXPECT_EQ(run.plain.out, "child: 0\n");
  EXPECT_THAT(run.report(), HasSubstr("nothing was recorded: it is built with ThreadSanitizer"));
  EXPECT_THAT(content_of(run.scratch / "errors"), HasSubstr("ThreadSanitizer"));
  EXPECT_THAT(Compared("lives_with_static_tsan work_in_child", "setarch -R").report(),
              HasSubstr("ThreadSanitizer"));
  EXPECT_THAT(Compared("sh -c 'lives_with_tsan work_in_child; true'", "setarch -R").report(),
              HasSubstr("lives_with_tsan ran unrecorded: it is built with ThreadSanitizer"));
}

TEST(Harm, TheProbeStaysOutOfAProgramWithoutGlibc) {
  Compared run{"without_libc"};
  EXPECT_EQ(run.plain.status, 4);
  EXPECT_THAT(run.report(), HasSubstr("does not use glibc"));
}

TEST(Harm, ARawExitEndsTheProcessWithItsStatus) {
  for (const auto& [scenario, status] : {std::pair{"raw_exit", 5},
                                         {"raw_exit_of_thread", 6},
                                         {"raw_exit_group", 7},
                                         {"raw_exit_of_child", 0}}) {
    Compared run{std::string{"lives "} + scenario};
    EXPECT_EQ(run.plain.status, status);
    EXPECT_THAT(run.report(),
                testing::MatchesRegex(status == 0 ? R"(\[\])"
                                                  : R"(\["The program ended with status [5-7], [^"]*"\])"))
        << scenario;
    EXPECT_GT(run.facts().seconds_in({"work"}), 0.05) << scenario;
  }
}

TEST(Harm, TheStatusIsThatOfTheLastThreadIfTheKernelSaysSo) {
  EXPECT_THAT(Compared{"lives raw_exit_of_both"}.plain.status, testing::AnyOf(5, 7));
}

TEST(Harm, TheParentOfADaemonHasExited) {
  Scratch scratch;
  const Facts facts{
      scratch.run("hetscope record -o run -- lives becomes_daemon | cat; hetscope report run --json").out};
  EXPECT_EQ(facts.text("/notes"), "[]");
  EXPECT_GT(facts.seconds_in({"work"}), 0.15);
}

TEST(Harm, AProcessThatMayNotWriteIsReportedMissing) {
  if (getuid() != 0) GTEST_SKIP() << "needs root";
  EXPECT_THAT(Compared{"lives drops_root"}.report(), HasSubstr("A process of lives ran unrecorded"));
  EXPECT_THAT(Compared{"lives drops_root_for_shell"}.report(), HasSubstr("A process of sh ran unrecorded"));
  Compared run{"lives keeps_capabilities"};
  EXPECT_EQ(run.plain.out, "65534 65534\n");
  EXPECT_THAT(run.report(), HasSubstr("stopped early: it became a user who cannot write"));
}

TEST(Harm, TheLoaderIsNotAskedForAProbeThatItCannotRead) {
  if (getuid() != 0) GTEST_SKIP() << "needs root";
  const Outcome outcome = Scratch{}.run(
      "cp -r $BUILD/bin $BUILD/lib . && bin/hetscope record -- chroot --userspec=65534 / /bin/sh -c "
      "/bin/true");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("ld.so")));
}

TEST(Harm, TheProbeLeavesBeforeASeccompFilter) {
  Compared run{"lives strict_seccomp"};
  EXPECT_EQ(run.plain.out, "confined\n");
  EXPECT_THAT(run.report(), HasSubstr("stopped early: it installed a seccomp filter"));
  for (const char* command : {"lives allows_only_exit", "deny threads echo started"}) {
    Compared filtered{command};
    EXPECT_EQ(filtered.plain.status, 0);
    EXPECT_THAT(filtered.report(), HasSubstr("it installed a seccomp filter"));
  }
}

TEST(Harm, TheProbeStaysUnderAFilterThatOnlyFailsItsCalls) {
  Compared run{"deny close_range lives work_in_child"};
  EXPECT_EQ(run.report(), "[]");
  EXPECT_GT(run.facts().seconds_in({"work"}), 0.05);
}

TEST(Harm, AProcessThatCanStartNoThreadIsNamed) {
  if (Scratch{}.run("unshare --map-root-user --pid --fork true").status != 0)
    GTEST_SKIP() << "no user namespaces here";
  EXPECT_THAT(Compared{"unshare --map-root-user --pid --fork true"}.report(),
              HasSubstr("unshare ran unrecorded: the probe could not start its thread"));
}

TEST(Harm, FeatureTestsFindNoHookWithNothingBehindIt) {
  EXPECT_THAT(Compared{"feature_tests"}.plain.out, HasSubstr("clFinish 0 0 01 01 01\n"));
  EXPECT_THAT(Compared{"load_plugin $PROGRAMS/libfeature_tests_plugin.so"}.plain.out,
              HasSubstr("MPI_Init 0 0 01 01 01\n"));
  EXPECT_THAT(Compared("feature_tests", "env LD_PRELOAD=libgomp.so.1").plain.out,
              HasSubstr("GOMP_parallel 1 1 10 10 10\n"));
}

/// How often the program gets the signals that `kill` sends; $! is the process that the shell has started.
std::string signals_received(const std::string& kill, const std::string& scenario = "counts_signals") {
  return Scratch{}
      .run("setsid hetscope record -- lives " + scenario +
           " & until [ -e ready ] && pgrep -s $! signal-witness >/dev/null; do sleep 0.01; done; " + kill +
           "; touch sent; wait")
      .out;
}

TEST(Harm, ASignalArrivesOnceHoweverItIsSent) {
  EXPECT_EQ(signals_received("kill -USR1 $!"), "1\n");
  EXPECT_EQ(signals_received("for n in 1 2 3; do kill -RTMIN $!; done"), "3\n");
  EXPECT_EQ(signals_received("kill -RTMIN -- -$!"), "1\n");
  EXPECT_EQ(signals_received("pkill -RTMIN -P $!; sleep 0.5; kill -RTMIN $!"), "2\n");
  EXPECT_EQ(signals_received("kill -RTMIN -- -$!; sleep 0.3; kill -RTMIN $!"), "2\n");
  EXPECT_EQ(signals_received("kill -RTMIN $(pgrep -s $!)"), "1\n");  // as Slurm does
  EXPECT_EQ(signals_received("pkill -RTMIN -s $! -f 'hetscope record'"), "1\n");
  EXPECT_EQ(signals_received("pkill -RTMIN -s $! -f counts_signals"), "1\n");
  EXPECT_EQ(signals_received("kill -RTMIN -- -$!", "counts_signals_in_own_group"), "1\n");
}

TEST(Harm, ASignalForTheParentReachesIt) {
  const Outcome outcome =
      Scratch{}.run("trap 'echo ready' USR1; hetscope record -- sh -c 'kill -USR1 $PPID'; echo $?");
  EXPECT_EQ(outcome.out, "ready\n0\n");
}

}  // namespace
}  // namespace hetscope::test

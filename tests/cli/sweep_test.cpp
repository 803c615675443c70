#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/scratch.hpp"
#include "support/series.hpp"

namespace hetscope::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Gt;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// Logs its argument. At 3 it hangs while the file "hang" exists, in a child that has left its session.
constexpr std::string_view job = R"(
  echo $1 >>started
  if [ $1 = 3 ] && [ -e hang ]; then setsid sleep 300 & echo $! >stray; wait; fi
  if [ $1 = 3 ] && [ -e fail ]; then echo out of memory >&2; exit 7; fi)";

class SweepCommand : public testing::Test {
 protected:
  SweepCommand() { scratch.write("job", job); }

  /// In the line, $sweep runs the job at four points, and `await CONDITION` waits for it.
  Outcome run(const std::string& line) {
    return scratch.run(R"(
      sweep="hetscope sweep -o out --param n=1..4 --repeat 1 --warm-up 0"
      await() { for _ in {1..1200}; do eval "$1" && return; sleep 0.05; done; exit 99; }
      )" + line);
  }

  bool has_stray() { return run("test -s stray && ! test -e /proc/$(cat stray)").status != 0; }

  /// The job runs to the end at each point once, however often the sweep starts.
  void expect_to_resume() {
    const Outcome resumed = run("rm -f hang fail; $sweep -- sh job {n} && grep -v 3 started | sort | xargs");
    EXPECT_EQ(resumed.out, "1 2 4\n") << resumed.err;
    EXPECT_EQ(experiment_of(scratch / "out").points.size(), 4);
    EXPECT_EQ(run("ls -A out | LC_ALL=C sort | xargs").out,
              ".sweep-lock build.json output.log runs sweep.json\n");
  }

  Scratch scratch;
};

TEST_F(SweepCommand, MeasuresThePlantedPartsOfTheGrowthExample) {
  const Outcome outcome = run("hetscope sweep -o out --param n=16..64x2 --repeat 2 -- growth {n}");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("warming up at n=16"), HasSubstr("run 6 of 6"), HasSubstr(" left")));

  const Experiment experiment = experiment_of(scratch / "out");
  EXPECT_THAT(experiment.points, ElementsAre(Point{16}, Point{32}, Point{64}));
  EXPECT_THAT(means_of(experiment, "main->update_cells->linear", "flops"), ElementsAre(256e3, 512e3, 1024e3));
  EXPECT_THAT(means_of(experiment, "n log n", "flops"),
              ElementsAre(1600 * 16 * 4, 1600 * 32 * 5, 1600 * 64 * 6));
  EXPECT_THAT(means_of(experiment, "quadratic", "flops"), ElementsAre(1024, 4096, 16384));
  EXPECT_THAT(means_of(experiment, "quadratic", "visits"), ElementsAre(1, 1, 1));
  EXPECT_THAT(means_of(experiment, "linear"), ElementsAre(Gt(0), Gt(0), Gt(0)));
  for (const Series& series : experiment.series) {
    for (const Measurement& measurement : series.measurements) EXPECT_EQ(measurement.values.size(), 2);
  }
}

TEST_F(SweepCommand, AddsFurtherPointsUpToTheTargetIfTheBudgetAllows) {
  const std::string sweep = "hetscope sweep -o out --param n=1,2,4 --repeat 1 --predict n=7 --budget ";
  // So ragged that no formula settles it.
  const std::string command = " -- sh -c 'sleep 0.$(( {n} % 3 * 2 + 1 ))'";
  const Outcome poor = run(sweep + "0" + command);
  EXPECT_THAT(poor.err, HasSubstr("no further point up to n=7"));
  EXPECT_EQ(experiment_of(scratch / "out").points.size(), 3);
  const Outcome rich = run(sweep + "1000" + command);
  ASSERT_EQ(rich.status, 0) << rich.err;
  EXPECT_THAT(experiment_of(scratch / "out").points, ElementsAre(Point{1}, Point{2}, Point{4}, Point{7}));
  EXPECT_THAT(run("$sweep --budget 9 --predict m=8 -- sh job {n}").err, HasSubstr("does not vary"));
  EXPECT_EQ(run("$sweep --budget 9 -- sh job {n}").status, 2);
}

TEST_F(SweepCommand, SuggestsAModelOnceTheFolderHasSeveralPoints) {
  const std::string sweep = "hetscope sweep -o out --repeat 2 --warm-up 0 --param n=";
  EXPECT_THAT(run(sweep + "1.5 -- sh job {n}").err, HasSubstr("next: hetscope compare BASE out"));
  EXPECT_THAT(run(sweep + "1.6 -- sh job {n}").err, HasSubstr("next: hetscope model out"));
}

TEST_F(SweepCommand, KeepsOnlyARegionIfAsked) {
  ASSERT_EQ(run("$sweep --region merge_levels -- growth {n}000").status, 0);
  const std::vector<std::string> callpaths = callpaths_of(experiment_of(scratch / "out"));
  EXPECT_THAT(callpaths, AllOf(Contains(HasSubstr("n log n")), Each(Not(HasSubstr("linear")))));
}

TEST_F(SweepCommand, SubstitutesWithoutAShell) {
  const Outcome outcome = run(R"(hetscope sweep -o out --point n=1e3,p=2 --repeat 1 --env 'THREADS=t {p}' -- \
      sh -c 'echo "$1|$THREADS" >>seen' - '$(exit) {n}; *' && cat seen)");
  EXPECT_EQ(outcome.out, "$(exit) 1e3; *|t 2\n$(exit) 1e3; *|t 2\n") << outcome.err;  // with the warm-up
}

TEST_F(SweepCommand, AFailedRunLosesNothingElse) {
  const Outcome outcome = run("touch fail; $sweep -- sh job {n}");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("exit status 7; its output is in out/failed/n=3.r1.log"));
  EXPECT_THAT(content_of(scratch / "out/failed/n=3.r1.log"), HasSubstr("out of memory"));
  const Experiment experiment = experiment_of(scratch / "out");
  EXPECT_THAT(experiment.points, ElementsAre(Point{1}, Point{2}, Point{4}));
  EXPECT_THAT(experiment.warnings, Contains(HasSubstr("1 run failed")));
  expect_to_resume();
}

TEST_F(SweepCommand, ATimeoutEndsAllOfARunsProcesses) {
  const Outcome outcome = run("touch hang; $sweep --timeout 3 -- sh job {n}");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("timed out"));
  EXPECT_FALSE(has_stray());
  expect_to_resume();
}

TEST_F(SweepCommand, ResumesAfterAnInterrupt) {
  const Outcome outcome =
      run("touch hang; set -m; env --default-signal $sweep -- sh job {n} & await 'test -s stray'; kill -INT "
          "-$!; wait $!");
  EXPECT_EQ(outcome.status, 130);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("the same command resumes"), Not(HasSubstr("failed"))));
  EXPECT_FALSE(has_stray());
  expect_to_resume();
}

TEST_F(SweepCommand, ResumesAfterAKill) {
  ASSERT_EQ(run("touch hang; set -m; $sweep -- sh job {n} & await 'test -s stray'; kill -KILL -$!").status,
            0);
  expect_to_resume();
  EXPECT_FALSE(has_stray());
}

TEST_F(SweepCommand, GrowsByPointsAndRepetitions) {
  const Outcome outcome =
      run("$sweep -- sh job {n} && hetscope sweep -o out --param n=4,5 --repeat 2 --warm-up 0 -- "
          "sh job {n} && sort started | xargs");
  EXPECT_EQ(outcome.out, "1 2 3 4 4 5 5\n");
  EXPECT_THAT(outcome.err, HasSubstr("out has 1 of the 4 runs already"));
}

TEST_F(SweepCommand, MeasuresAgainWhatIsDamaged) {
  EXPECT_EQ(run("$sweep -- sh job {n} && truncate -s 90 out/runs/n=3.r1.json").status, 0);
  expect_to_resume();
}

TEST_F(SweepCommand, RefusesToMixCommands) {
  const std::string before = run("$sweep -- sh job {n} && md5sum started out/sweep.json out/runs/*").out;
  const Outcome other = run("$sweep -- bash job {n}");
  EXPECT_EQ(other.status, 1);
  EXPECT_THAT(other.err, HasSubstr("out: its runs were made with the command `sh job {n}`"));
  EXPECT_THAT(run("$sweep --env A=1 -- sh job {n}").err, HasSubstr("made with no --env"));
  EXPECT_EQ(run("md5sum started out/sweep.json out/runs/*").out, before);
}

/// `build N` makes the program `solver`, whose library returns N.
const std::string compiler = R"(
  build() { echo "int work(void) { for (volatile long i = 0; i < 30000000; ++i); return $1; }" | cc -xc - -shared -o libwork.so; }
  build 0; echo 'int work(void); int main(void) { return work() < 0; }' | cc -xc - -o solver -L. -lwork -Wl,-rpath,$PWD
)";

TEST_F(SweepCommand, RefusesToMixBuilds) {
  const std::string more = "hetscope sweep -o out --param n=1..5 --repeat 1 -- ./solver {n}";
  ASSERT_EQ(run(compiler + "$sweep -- ./solver {n}; cp solver libwork.so out/; echo >>solver").status, 0);
  const Outcome refused = run(more);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err,
              AllOf(HasSubstr("its runs measured another build of ./solver"), Not(HasSubstr("warming up"))));
  EXPECT_THAT(run(compiler + "build 1; cp out/solver .; " + more).err,
              testing::ContainsRegex("another build of /.*/libwork.so"));
  EXPECT_EQ(run("cp out/libwork.so .; " + more + "; ls out/runs | wc -l").out, "5\n");
}

TEST_F(SweepCommand, StopsAtARebuildWhileItRuns) {
  scratch.write("job.sh", "[ -z \"$(ls out/runs)\" ] || echo >>job.sh\n");
  EXPECT_THAT(run("$sweep -- sh job.sh {n}").err, HasSubstr("another build of job.sh"));
  EXPECT_EQ(run("ls out/runs | wc -l").out, "1\n");
}

TEST_F(SweepCommand, RunsMayCompileTheirOwnProgram) {
  scratch.write("own.c", "int main(void) { for (volatile long i = 0; i < N * 10000000; ++i); }");
  const Outcome outcome = run(R"(set -e; cc -DN=1 own.c -o own; line='cc -DN={n} own.c -o own; ./own'
    hetscope sweep -o out --param n=1..4 --repeat 1 -- sh -c "$line"; $sweep --point n=7 -- sh -c "$line")");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(SweepCommand, SeesOtherCodeHoweverItIsReached) {
  scratch.write("own.c", "int main(void) { for (volatile long i = 0; i < 10000000; ++i); }\n");
  scratch.write("job.py", "pass\n");
  for (const auto& [line, change, name] :
       {std::tuple{"cc own.c -o own && ./own {n}", "sed -i s/++i/i+=2/ own.c", "own"},
        {"true job.py {n}", "echo >>job.py", "job.py"},
        {"./current {n}", "ln -sf /bin/true current", "./current"},
        {"./solver {n}",
         "build 1; mkdir other; mv libwork.so other; build 0; export LD_LIBRARY_PATH=$PWD/other",
         "other/libwork.so"}}) {
    const Outcome outcome =
        run(fmt::format("{0} rm -rf out; ln -sf solver current; $sweep -- sh -c '{1}'; {2}; $sweep --point "
                        "n=7 -- sh -c '{1}'",
                        compiler, line, change));
    EXPECT_THAT(outcome.err, testing::ContainsRegex(std::string{"another build of [^ ]*"} + name)) << line;
  }
}

TEST_F(SweepCommand, SeesAChangeToAPythonModule) {
  run("mkdir -p app/tools elsewhere");
  scratch.write("app/main.py",
                "import importlib, tools.small as small\n"
                "importlib.import_module('plugin').work()\n");
  scratch.write("app/tools/__init__.py", "");
  scratch.write("app/tools/small.py", "from . import (  # settings\n  first,\n  second as other)\n");
  for (const char* name : {"tools/first", "tools/second", "tools/other", "unused"})
    scratch.write(fmt::format("app/{}.py", name), "size = 1\n");
  scratch.write("elsewhere/plugin.py", "import time\ndef work():\n  while time.process_time() < 0.2: pass\n");
  const std::string sweep =
      "PYTHONPATH=$PWD/elsewhere hetscope sweep -o out --repeat 1 --warm-up 0 --point n={} "
      "-- /usr/bin/python3 -B app/main.py {{n}}";
  ASSERT_EQ(run(fmt::format(fmt::runtime(sweep), 1)).status, 0);
  const std::string more = fmt::format(fmt::runtime(sweep), 2);
  for (const char* name : {"app/tools/__init__.py", "app/tools/second.py", "elsewhere/plugin.py"}) {
    EXPECT_THAT(run(fmt::format("cp {0} kept; echo >>{0}; {1}; cp kept {0}", name, more)).err,
                testing::ContainsRegex(std::string{"another build of /.*/"} + name));
  }
  EXPECT_EQ(run("echo >>app/unused.py; echo >>app/tools/other.py; " + more).status, 0);
}

TEST_F(SweepCommand, TellsCommandsApartThatDifferOnlyInWhatIsMasked) {
  EXPECT_THAT(run("$sweep -- true {n} --sort-key=timestamp; $sweep -- true {n} --sort-key=distance").err,
              HasSubstr("made with other values where it has stored ***"));
}

TEST_F(SweepCommand, KnowsARebuildByItsAgeIfTheRunsHaveNotedNone) {
  const Outcome outcome =
      run(compiler + "$sweep -- ./solver {n}; rm out/build.json out/runs/n=4*; sleep 0.1; touch solver;" +
          "$sweep -- ./solver {n}; ls out/runs | wc -l");
  EXPECT_EQ(outcome.out, "3\n");
  EXPECT_THAT(outcome.err, HasSubstr("another build of ./solver"));
}

TEST_F(SweepCommand, TwoSweepsOfTwoBuildsAreNotPooled) {
  const Outcome outcome =
      run(compiler +
          "$sweep -- ./solver {n}; mv out old; build 1; $sweep -- ./solver {n}; hetscope model old out");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("out: it measured another build of"));
}

/// Its jobs run a moment after `sbatch`, which prints what the file "answer" says.
const std::string site = R"(mkdir -p site; PATH=$PWD/site:$PATH
  cat >site/sbatch <<'END'
#!/bin/bash
echo >>submissions; touch queued; cat answer
until [[ $1 == *task.sh ]]; do shift; done
(sleep 1; for task in 0 1 2 3; do SLURM_ARRAY_TASK_ID=$task sh "$@"; done; rm queued) >/dev/null 2>&1 &
END
  printf '#!/bin/sh\necho Welcome to the cluster\n[ ! -e queued ] || echo " 4711 "\n' >site/squeue; chmod +x site/*
)";

TEST_F(SweepCommand, ASitesBannerCausesNoSecondSubmission) {
  for (const char* answer :
       {"-----\n Welcome to the cluster\n--> Checking your allocation...OK\n4711;north\n",
        "Submitted batch job 4711 on cluster north\nMaintenance on day 12\n"}) {
    scratch.write("answer", answer);
    const Outcome outcome =
        run("rm -rf out submissions; " + site + "$sweep --slurm -- true {n} && wc -l <submissions");
    EXPECT_EQ(outcome.out, "1\n") << outcome.err;
  }
}

TEST_F(SweepCommand, StopsIfSbatchNamesNoJob) {
  scratch.write("answer", "Welcome to the cluster\n");
  const Outcome outcome =
      run(site + "$sweep --slurm -- true {n}; await '! test -e queued'; wc -l <submissions");
  EXPECT_EQ(outcome.out, "1\n");
  EXPECT_THAT(outcome.err, HasSubstr("sbatch gave no job id"));
}

TEST_F(SweepCommand, TakesACorrectedCommandWhileNoRunHasSucceeded) {
  EXPECT_EQ(run("$sweep -- sh jbo {n}").status, 1);
  expect_to_resume();
}

TEST_F(SweepCommand, LeavesOtherFoldersAlone) {
  scratch.write("out/notes.txt", "mine");
  EXPECT_THAT(run("$sweep -- sh job {n}").err, HasSubstr("out: it exists already and is no sweep"));
  EXPECT_EQ(run("ls -A out").out, "notes.txt\n");
}

TEST_F(SweepCommand, RefusesAFolderThatIsInUse) {
  const Outcome outcome =
      run("touch hang; $sweep -- sh job {n} & await 'test -s stray'; $sweep -- sh job {n}; kill $!; wait");
  EXPECT_THAT(outcome.err, HasSubstr("out: another sweep is running"));
}

TEST_F(SweepCommand, MistakesLeaveNoFolder) {
  for (const std::string line :
       {"$sweep", "$sweep -- true", "$sweep --env A -- echo {n}", "$sweep --timeout 0 -- echo {n}",
        "hetscope sweep -o out -- true", "hetscope sweep --param n=1 -- echo {n}"})
    EXPECT_EQ(run(line).status, 2) << line;
  EXPECT_THAT(run("$sweep -- no-such-program {n}").err, HasSubstr("no-such-program: command not found"));
  EXPECT_THAT(run("ls -d out").out, IsEmpty());
}

}  // namespace
}  // namespace hetscope::test

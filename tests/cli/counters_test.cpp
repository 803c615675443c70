#include "support/counted.hpp"
#include "support/stored.hpp"
#include "support/system.hpp"

namespace hetscope::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

TEST(Counters, RefusesAnUnknownNameBeforeTheProgramStarts) {
  for (const auto& [slip, nearest] :
       {std::pair{"branchs", "branches"}, {"duration", "kernelDuration"}, {"FLOPS", "flops"}}) {
    const Counted run{"echo started", "", slip};
    EXPECT_EQ(run.outcome.status, 1);
    EXPECT_EQ(run.outcome.out, "");
    EXPECT_THAT(run.outcome.err,
                HasSubstr(fmt::format("metrics: {} is no metric; the nearest is {},", slip, nearest)));
  }
  EXPECT_THAT(Counted("true", "", "# none").outcome.err, HasSubstr("metrics: it names no metric"));
  EXPECT_EQ(Counted("true", "--launches 0").outcome.status, 2);
  EXPECT_EQ(Scratch{}.run("hetscope counters -- true").status, 2);
}

TEST(Counters, ADeniedMetricHasAReasonAndARemedyButNoValue) {
  const Counted run{"replay_cases flip", "", "kernelDuration flops", "HETSCOPE_PAPI=/absent"};
  EXPECT_FALSE(run.first("flip")["Metrics"].contains("flops"));
  EXPECT_THAT(
      run.first("flip")["Unavailable"]["flops"].get<std::string>(),
      testing::AllOf(testing::ContainsRegex("install it|turned on|paranoid"), HasSubstr("--simulate")));
  EXPECT_THAT(run.outcome.err, HasSubstr("Unavailable: flops"));
}

TEST(Counters, PassesTheStatusOnAndLeavesOnlyItsResult) {
  Counted run{"sh -c 'echo out; exit 7'"};
  EXPECT_EQ(run.outcome.status, 7);
  EXPECT_EQ(run.outcome.out, "out\n");
  EXPECT_EQ(run.result, json::object());
  EXPECT_EQ(run.scratch.run("ls -A | grep -v '^.\\(out\\|err\\|script\\)$'").out, "metrics\nout.json\n");
}

TEST(Counters, ReplacesItsOwnResultsAndNothingElse) {
  Counted run{"sh -c 'flip; flip'"};
  EXPECT_TRUE(std::filesystem::exists(run.scratch / "out.json.process2"));
  EXPECT_EQ(run.scratch.run("hetscope counters --metrics metrics -o out.json -- flip >/dev/null; ls").out,
            "metrics\nout.json\n");
  const Outcome refused = run.scratch.run("hetscope counters --metrics metrics -o metrics -- flip");
  EXPECT_THAT(refused.err, HasSubstr("would destroy metrics"));
  EXPECT_EQ(content_of(run.scratch / "metrics"), "kernelDuration\n");
  run.scratch.write("mine.json", R"({"todo": []})");
  EXPECT_EQ(run.scratch.run("hetscope counters --metrics metrics -o mine.json -- flip").status, 1);
  EXPECT_THAT(run.scratch.run("hetscope counters --metrics metrics -o absent/out -- flip").err,
              HasSubstr("absent/out: No such"));
  EXPECT_THAT(run.scratch.run("hetscope counters --show out.json").out, HasSubstr("flip  1 launch, 1 pass"));
}

TEST(Counters, FiltersByNameAndNumber) {
  const Counted run{"replay_cases many", "--passes 2 --kernel 'cast*' --launches 2,99-"};
  EXPECT_EQ(run.outcome.out, "200 201 202 203 204 205 206 207\n");
  EXPECT_THAT(run.result, SizeIs(1));
  EXPECT_THAT(run.all("cast_away", "Launch"), ElementsAre(2, 99, 100));
}

TEST(Counters, KeepsEveryLaunchOfAProgramThatIsKilled) {
  const Counted run{"replay_cases crash"};
  EXPECT_EQ(run.outcome.status, 128 + SIGKILL);
  for (const char* kernel : {"add", "cast_away"}) EXPECT_THAT(run.result.at(kernel), SizeIs(100));
}

TEST(Counters, WritesAFileForEachRank) {
  Scratch scratch;
  if (scratch.run("command -v mpirun.openmpi").status != 0) GTEST_SKIP() << "Open MPI is not installed";
  for (const char* line : {"hetscope counters --metrics m -o out -- mpirun.openmpi -np 2 flip",
                           "mpirun.openmpi -np 2 hetscope counters --metrics m -o out -- flip"}) {
    EXPECT_EQ(scratch
                  .run(fmt::format("{} echo kernelDuration >m; {} >&2; ls; jq '.flip | length' out.rank?",
                                   mpi_settings, line))
                  .out,
              "m\nout.rank0\nout.rank1\n1\n1\n");
  }
}

TEST(Counters, ReachAReportOfSeveralProcesses) {
  Scratch scratch;
  if (scratch.run("command -v mpirun.openmpi").status != 0) GTEST_SKIP() << "Open MPI is not installed";
  const Outcome outcome = scratch.run(mpi_settings + R"(set -e; echo kernelDuration >m
    mpirun.openmpi -np 3 hetscope counters --metrics m -o out -- flip >&2
    mpirun.openmpi -np 3 hetscope record -o run -- flip >&2
    sed -i 's/"kernelDuration"/"flops": "1000", &/' out.rank?
    mpirun.openmpi -np 2 hetscope report --mpi run --counters out --json >two
    hetscope report run --counters out --json | cmp - two
    jq '.rooflines[0].flops' two)");
  EXPECT_EQ(outcome.out, "3000\n") << outcome.err;
}

TEST(Counters, AreSwitchedOnByVariablesUnderTheProbe) {
  const Recorded run{
      "sh -c 'cd /; replay_cases flip'",
      "echo kernelDuration >m; HETSCOPE_METRICS=m HETSCOPE_METRICS_OUT=out HETSCOPE_METRICS_PASSES=4"};
  EXPECT_EQ(run.outcome.out, "42 42 42 42 42 42 42 42\n");
  EXPECT_EQ(json::parse(content_of(run.scratch / "out"))["flip"][0]["Passes"], 4);
  EXPECT_EQ(run.facts["/totals/kernels"], 1);
  EXPECT_EQ(run.facts["/totals/copies"], 1);
  EXPECT_EQ(run.facts["/health/counted_run"], 1);
}

class CountedWork : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_built("lib/hetscope/hetscope-simulator")) GTEST_SKIP() << "no Oclgrind";
    scratch.write("m", "flopsSingle\nflopsDouble\nmemoryBytes\n");
  }

  Scratch scratch;
  const std::string start = "export HETSCOPE_PAPI=/absent; ";
};

TEST_F(CountedWork, FeedsTheRooflinesOfReportIfItIsOfTheSameCommand) {
  const json report = answer_to(scratch, start + R"(
    hetscope counters --metrics flops,memoryBytes --simulate --kernel plain --launches 1-2 -o c.json -- work_groups 64
    hetscope record -o same -- work_groups 64; hetscope record -o other -- work_groups 128
    hetscope report same --counters c.json)");
  ASSERT_THAT(report["rooflines"], SizeIs(1));
  const json& kernel = report["rooflines"][0];
  // Whether the counts stand for further launches depends on how even their times were.
  const int launches = kernel["launches"];
  EXPECT_EQ(launches - kernel["inferred_launches"].get<int>(), 2);
  EXPECT_EQ(kernel["flops"], launches * 2 * 64 * 64 * 64);
  EXPECT_EQ(kernel["bytes"], launches * 4 * 64 * 64 * (2 * 64 + 1));
  EXPECT_EQ(kernel["flops_source"], "simulated");
  const Outcome other = scratch.run("hetscope report other --counters c.json");
  EXPECT_EQ(other.status, 1);
  EXPECT_THAT(other.err, HasSubstr("c.json: it is of another command"));
  EXPECT_THAT(other.err, HasSubstr("4096 work items there, and 16384 here"));
  EXPECT_THAT(scratch.run("hetscope report same --counters m").err, HasSubstr("m: it is no result"));
}

TEST_F(CountedWork, FeedsTheMetricsOfASweepAndTheEfficiencyOfCompare) {
  const std::string sweep = "hetscope sweep -o runs --param n=16,32,48,64,80 --repeat 2 --warm-up 0 ";
  const json models =
      answer_to(scratch, start + sweep +
                             "--metrics m --simulate -- crossover gpu {n} && hetscope model runs")["models"];
  const json flops = entry_with(models, "metric", "simulated_flops");
  EXPECT_THAT(flops["callpath"].get<std::string>(), testing::EndsWith("relax_cells"));
  for (const json& measurement : flops["measurements"])
    EXPECT_EQ(measurement["mean"], 2000 * measurement["point"]["n"].get<double>());
  EXPECT_THAT(scratch.run(sweep + "-- crossover gpu {n}").err,
              HasSubstr("made with the metrics flopsSingle"));

  use_stored(scratch / "runs", "crossover-counted");
  const json compared = answer_to(scratch, R"(
    name=$(jq -r '.used_devices[0].name' runs/runs/*.json | head -1)
    jq --arg name "$name" '.parts[1] += {kind: "opencl", $name}' )" SOURCE_FOLDER
                                           R"(/tests/fixtures/machines/node.json >node.json
    hetscope compare runs runs --base-machine node.json --port-machine node.json)");
  const json efficiency = entry_with(compared["callpaths"], "expectation", "efficiency");
  EXPECT_EQ(efficiency["flops_source"], "simulated");
  EXPECT_EQ(efficiency["bytes_source"], "declared");
}

TEST(RecordEvent, SamplesWhereTheEventsHappen) {
  if (!has_perf_events()) GTEST_SKIP() << "perf_event_open is denied";
  const Recorded run{"faults", "", "--event page-faults"};
  EXPECT_EQ(run.facts.text("/event"), "page-faults");
  EXPECT_NEAR(run.facts.sum("/callpaths", {"touch_pages"}, "events"), 40'000, 400);
  EXPECT_LT(run.facts.sum("/callpaths", {"compute"}, "events"), 400);
  EXPECT_EQ(run.facts.sum("/callpaths", {"touch_pages"}), 0);
  EXPECT_THAT(run.facts.text("/notes"), HasSubstr("add --rate"));

  for (const char* rate : {"250", "2000"}) {
    Recorded both{"faults", "", std::string{"--event page-faults --period 50 --rate "} + rate};
    EXPECT_NEAR(both.facts.sum("/callpaths", {"touch_pages"}, "events"), 40'000, 2000);
    EXPECT_GT(both.facts.sum("/callpaths", {"compute"}), 100'000'000);
    EXPECT_THAT(both.scratch.run("hetscope report run").out,
                testing::ContainsRegex("page-faults on the host:\n.*touch_pages"));
  }
}

TEST(RecordEvent, RefusesAnUnknownOne) {
  Scratch scratch;
  const Outcome outcome = scratch.run("hetscope record --event cacheMises -- echo started; ls");
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("the nearest is cacheMisses"));
}

}  // namespace
}  // namespace hetscope::test

#include "support/stored.hpp"

namespace hetscope::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

bool is_built(const std::string& program) {
  return std::filesystem::exists(BUILD_FOLDER "/tests/programs/" + program);
}

std::int64_t visits(const Recorded& run, const Path& path) {
  return run.facts[run.facts.node(path) + "/visits"];
}

double seconds(const Recorded& run, const Path& path) {
  return static_cast<double>(run.facts[run.facts.node(path) + "/host_total_ns"]) / 1e9;
}

TEST(Annotations, RangesAreExactFramesAndStepsAreTheSteadyState) {
  for (const std::string program : {"annotated", "annotated_cpp"}) {
    const Stored run{program + " steps"};
    EXPECT_EQ(visits(run, {"main", "steps", "solve"}), 100);
    EXPECT_EQ(visits(run, {"main", "steps", "solve", "halo"}), 100);
    EXPECT_THAT(seconds(run, {"main", "steps", "solve", "halo"}), within_15_percent_of(run.printed("halo")));
    EXPECT_GT(seconds(run, {"main", "steps", "solve", "smooth"}), 0.1);
    EXPECT_EQ(run.facts.text(run.facts.node({"main", "steps", "solve"}) + "/declared"),
              R"({"bytes":800000000,"flops":200000000000})");
    EXPECT_EQ(run.facts[run.facts.node({"main", "steps"}) + "/declared/flops"], 5);
    EXPECT_EQ(run.facts["/phases/steps"], 100);
    EXPECT_GT(run.facts["/phases/startup_ns"], 100'000'000);
    EXPECT_EQ(run.facts.sum("/callpaths"), run.facts["/window_ns"]);
  }
}

TEST(Annotations, ARangeCanBeTheRegionOrSpedUp) {
  Recorded run{"annotated steps"};
  const std::int64_t time = run.facts[run.facts.node({"main", "steps", "solve", "halo"}) + "/host_total_ns"];
  EXPECT_EQ(Facts{run.scratch.run("hetscope report run --region halo --json").out}["/verdict/steady_ns"],
            time);
  EXPECT_EQ(Facts{run.scratch.run("hetscope whatif run --speedup halo=inf --json").out}["/predicted_ns"],
            run.facts["/window_ns"] - time);
}

TEST(Annotations, DoNothingWithoutTheProbe) {
  const Outcome outcome = Scratch{}.run("annotated steps && annotated_cpp team");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
}

TEST(Annotations, UnbalancedRangesAreCountedAndDistortNoTime) {
  const Recorded run{"annotated unbalanced"};
  EXPECT_EQ(run.facts["/health/unpaired_mark"], 5001);
  EXPECT_EQ(run.facts.sum("/callpaths"), run.facts["/window_ns"]);
}

TEST(Annotations, AWorkersRangeLiesInsideItsLeaders) {
  EXPECT_EQ(Recorded{"annotated_cpp team"}.facts.sum("/callpaths", {"team", "outer", "inner"}, "visits"), 2);
}

TEST(Annotations, DeclaredWorkGoesToTheNextKernel) {
  const Recorded run{"opencl_cases declared_work"};
  EXPECT_EQ(run.facts.text(run.facts.largest("/callpaths", {"second"}) + "/declared"),
            R"({"bytes":16,"flops":6})");
  EXPECT_THAT(run.facts.text(run.facts.largest("/callpaths", {"first"})),
              testing::Not(HasSubstr("declared\"")));
}

TEST(Annotations, WorkInFortran) {
  if (!is_built("annotated_fortran")) GTEST_SKIP() << "no Fortran";
  const Stored run{"annotated_fortran"};
  EXPECT_THAT(run.facts.path("/findings/0"), ElementsAre("main", "annotated", "solve"));
  EXPECT_EQ(run.facts[run.facts.node({"main", "annotated", "solve"}) + "/declared/flops"], 10'000'000);
  EXPECT_EQ(run.facts["/phases/steps"], 10);
  // It is instrumented, and so is the module.
  EXPECT_EQ(visits(run, {"main", "annotated"}), 1);
  EXPECT_EQ(visits(run, {"main", "annotated", "solve"}), 10);
}

TEST(Nvtx, NamesRangesInAllItsWays) {
  if (!is_built("nvtx")) GTEST_SKIP() << "no CUDA toolkit";
  const Recorded run{"nvtx"};
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_GT(seconds(run, {"main", "outer", "größe ∑", "registered"}), 0.02);
  EXPECT_GT(seconds(run, {"main", "handed over"}), 0.02);
  EXPECT_EQ(visits(run, {"main", "handed over"}), 1);
}

TEST(Kokkos, TheFindingGoesByTheLambdasLabel) {
  if (!is_built("kokkos")) GTEST_SKIP() << "no Kokkos";
  Stored run{"kokkos"};
  EXPECT_EQ(run.outcome.out, run.scratch.run("kokkos").out);
  EXPECT_EQ(run.facts.path("/findings/0").back(), "relax");
  EXPECT_THAT(run.facts.path("/findings/0"), Contains("time step"));
  EXPECT_THAT(Recorded{"kokkos"}.facts.text("/hot_spots/0/loop/file"), testing::EndsWith("kokkos.cpp"));
  for (const char* label : {"relax", "norm", "main::{lambda(int)#3}", "deep_copy to saved"})
    EXPECT_EQ(run.facts.sum("/callpaths", {"time step", label}, "visits"), 20) << label;
}

TEST(Kokkos, ADevicesKernelGoesByItsLabel) {
  const Recorded run{"opencl_cases kokkos_label"};
  EXPECT_EQ(run.facts.text(run.facts.largest("/callpaths", {"axpy", "clEnqueueTask", "axpy"}) + "/kind"),
            "kernel");
}

TEST(Instrumented, GivesExactVisitsAndTimesAndThrottlesShortHotFunctions) {
  for (const std::string program : {"instrumented", "instrumented_without_lines"}) {
    Stored run{program + " counts"};
    EXPECT_EQ(visits(run, {"main", "counts", "solve", "brief"}), 60);
    EXPECT_EQ(visits(run, {"main", "counts", "solve", "inlined"}), 20);
    EXPECT_EQ(visits(run, {"main", "counts", "brief"}), 1);
    EXPECT_EQ(visits(run, {"main", "counts", "tiny"}), 1'000'000);
    EXPECT_THAT(seconds(run, {"main", "counts", "solve", "brief"}),
                within_15_percent_of(run.printed("brief")));
    EXPECT_EQ(run.facts.text(run.facts.node({"main", "counts", "tiny"}) + "/throttled"), "true");
    EXPECT_EQ(run.facts.text(run.facts.node({"main", "counts", "solve"}) + "/throttled"), "false");
    EXPECT_EQ(run.facts.sum("/callpaths"), run.facts["/window_ns"]);
    EXPECT_THAT(run.scratch.run("hetscope report run --tree --min-percent 0").out,
                HasSubstr("tiny (throttled)"));
    EXPECT_LT(std::stoll(run.scratch.run("cat run/*.events | wc -c").out), 20'000);
  }
}

TEST(Instrumented, TimesAllIfAsked) {
  const Facts facts = Recorded{"instrumented counts", "", "--no-throttle"}.facts;
  const std::string tiny = facts.node({"main", "counts", "tiny"});
  EXPECT_EQ(facts.text(tiny + "/throttled"), "false");
  EXPECT_GT(facts[tiny + "/host_total_ns"], 1'000'000);
}

TEST(Instrumented, KeepsRangesAndForksOfTeamsApart) {
  const Recorded ranges{"instrumented in_ranges"};
  EXPECT_EQ(visits(ranges, {"main", "in_ranges", "one", "solve", "brief"}), 3);
  EXPECT_EQ(visits(ranges, {"main", "in_ranges", "other", "solve", "brief"}), 6);
  const Facts teams = Recorded{"instrumented teams"}.facts;
  EXPECT_EQ(teams.sum("/callpaths", {"early", "brief"}, "visits"), 2);
  EXPECT_EQ(teams.sum("/callpaths", {"late", "brief"}, "visits"), 6);
}

TEST(Instrumented, SurvivesJumpsDeepRecursionForksAndKills) {
  const Recorded jumps{"instrumented jumps"};
  EXPECT_EQ(visits(jumps, {"main", "jumps", "fall", "brief"}), 1000);
  EXPECT_EQ(visits(jumps, {"main", "jumps", "brief"}), 1000);
  EXPECT_EQ(jumps.facts["/health/abandoned_visit"], 2000);
  EXPECT_EQ(jumps.facts.text(jumps.facts.node({"main", "jumps", "fall"}) + "/throttled"), "true");
  const Recorded deep{"instrumented recursion"};
  EXPECT_EQ(deep.facts.sum("/callpaths", {"descend"}, "visits") + deep.facts["/health/uncounted_visit"],
            2001);
  EXPECT_EQ(visits(deep, {"main", "recursion", "brief"}), 1);
  const Recorded forked{"instrumented forks"};
  EXPECT_EQ(visits(forked, {"main", "forks", "brief"}), 2);
  EXPECT_EQ(visits(forked, {"main"}), 1);
  EXPECT_GT(seconds(Recorded{"instrumented killed"}, {"main", "killed"}), 0.5);
}

}  // namespace
}  // namespace hetscope::test

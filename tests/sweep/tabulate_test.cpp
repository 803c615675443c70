#include "sweep/tabulate.hpp"

#include <gmock/gmock.h>

#include "support/series.hpp"

namespace hetscope::sweep {
namespace {

using namespace std::chrono_literals;
using test::callpaths_of;
using test::means_of;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::UnorderedElementsAre;

constexpr PathId in_main{0};

/// Ten seconds long, with `main` as its first path.
LabelledRun run_at(double n, std::size_t ranks = 1) {
  LabelledRun run{"run", {{"n", n}}, {.window = 10s, .sample_period = 4ms}};
  run.profile.ranks.resize(ranks);
  run.profile.paths.add({.name = "main"});
  return run;
}

PathId add_sampled(LabelledRun& run, PathId caller, const std::string& name, Duration time) {
  return run.profile.paths.add({caller, name, PathKind::code, {.time = time, .sampled = time}});
}

TEST(Tabulate, RanksAreAveragedOrSummedButTheWallTimeStays) {
  std::vector runs{run_at(1, 1), run_at(2, 4)};
  for (LabelledRun& run : runs) add_sampled(run, in_main, "solve", 8s);
  const Experiment weak = tabulate(runs, Scaling::weak);
  const Experiment strong = tabulate(runs, Scaling::strong);
  EXPECT_THAT(means_of(weak, "main->solve"), ElementsAre(8, 2));
  EXPECT_THAT(means_of(strong, "main->solve"), ElementsAre(8, 8));
  EXPECT_THAT(means_of(weak, whole_run), ElementsAre(10, 10));
  EXPECT_THAT(means_of(strong, whole_run), ElementsAre(10, 10));
  EXPECT_EQ(weak.units.at("time"), "s");
}

TEST(Tabulate, RarelySampledPathsJoinTheirCallers) {
  std::vector runs{run_at(1), run_at(2)};
  for (LabelledRun& run : runs) {
    const PathId print = add_sampled(run, in_main, "print", 40ms);
    add_sampled(run, print, "format", 40ms);
    add_sampled(run, print, "write", 40ms);
    add_sampled(run, {}, "_dl_start", 4ms);
    run.profile.paths.add({in_main, "clFlush", PathKind::call, {.time = 1us, .visits = 1}});
  }
  add_sampled(runs[0], in_main, "rising", 4ms);
  add_sampled(runs[1], in_main, "rising", 1s);
  const Experiment experiment = tabulate(runs, Scaling::weak);
  EXPECT_THAT(callpaths_of(experiment),
              UnorderedElementsAre("[run]", "[other]", "main->print", "main->rising", "main->clFlush"));
  EXPECT_THAT(means_of(experiment, "print"), ElementsAre(DoubleEq(0.12), DoubleEq(0.12)));
  EXPECT_THAT(means_of(experiment, "rising"), ElementsAre(DoubleEq(0.004), 1));
}

TEST(Tabulate, RepetitionsPoolTheirSamples) {
  LabelledRun run = run_at(1);
  run.profile.window = 100ms;
  add_sampled(run, in_main, "brief", 20ms);
  EXPECT_THAT(means_of(tabulate(std::vector(4, run), Scaling::weak), "brief"), IsEmpty());
  EXPECT_THAT(means_of(tabulate(std::vector(5, run), Scaling::weak), "brief"), ElementsAre(DoubleEq(0.02)));
}

TEST(Tabulate, AWaitThatSomeRunsLackIsZeroThere) {
  std::vector runs{run_at(1), run_at(2), run_at(2)};
  runs[2].profile.paths.add({in_main, "MPI_Recv", PathKind::mpi, {.time = 5s, .peer_wait = 4s, .visits = 1}});
  const Experiment experiment = tabulate(runs, Scaling::weak);
  EXPECT_THAT(means_of(experiment, "MPI_Recv", "peer_wait"), ElementsAre(0, 2));
  EXPECT_THAT(experiment.roles, ElementsAre(Key("main->MPI_Recv")));
  EXPECT_THAT(experiment.warnings, IsEmpty());
}

TEST(Tabulate, EnergyNeedsAReadingInEveryRun) {
  std::vector runs{run_at(1), run_at(2)};
  runs[0].profile.cpu_energy = runs[1].profile.cpu_energy = 3'000'000;
  runs[0].profile.gpu_energy = 5'000'000;
  const Experiment experiment = tabulate(runs, Scaling::weak);
  EXPECT_THAT(means_of(experiment, whole_run, "cpu_energy"), ElementsAre(3, 3));
  EXPECT_THAT(means_of(experiment, whole_run, "gpu_energy"), IsEmpty());
  EXPECT_THAT(experiment.warnings, ElementsAre(HasSubstr("gpu_energy is left out")));
}

TEST(Tabulate, NoFrameHoldsAJoint) {
  std::vector runs{run_at(1)};
  add_sampled(runs[0], in_main, "Pointer::operator->", 1s);
  EXPECT_THAT(callpaths_of(tabulate(runs, Scaling::weak)),
              UnorderedElementsAre("[run]", "main->Pointer::operator→"));
}

TEST(Tabulate, WarnsOfRunsThatLostData) {
  std::vector runs{run_at(1), run_at(2)};
  runs[1].profile.health["cut_file"] = 1;
  EXPECT_THAT(tabulate(runs, Scaling::weak).warnings,
              ElementsAre(HasSubstr("1 of 2 runs had files cut short")));
}

}  // namespace
}  // namespace hetscope::sweep

#include "experiment/runs.hpp"

#include "experiment/reading.hpp"

namespace hetscope::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(RunNames, HoldParameters) {
  for (const auto& [name, parameters] : std::map<std::string, NamedValues>{
           {"lulesh.p27.size25.r1", {{"p", 27}, {"size", 25}}},
           {"x10y1z1", {{"x", 10}, {"y", 1}, {"z", 1}}},
           {"mm.x21.5,y21,5,z1.15.r1", {{"x", 21.5}, {"y", 21.5}, {"z", 1.15}}},
           {"t.X12.postfix.r1", {{"X", 12}}},
           {"app.ranks4.rows8.r2", {{"ranks", 4}, {"rows", 8}}},
           {"heat3d_n=1e6_p-4_rep3", {{"n", 1e6}, {"p", 4}}},
           {"l2=64k,shift=-2,r=3", {{"l2", 64000}, {"shift", -2}, {"r", 3}}},
           {"p8d2", {{"p", 8}, {"d", 2}}},
           {"results", {}}})
    EXPECT_EQ(parameters_in_name(name), parameters) << name;
}

MeasuredRun run(const std::string& name, const std::map<std::string, double>& times) {
  MeasuredRun result{name, parameters_in_name(name)};
  for (const auto& [path, time] : times) result.values[path]["t"] = time;
  return result;
}

std::vector<MeasuredRun> uneven_runs() {
  return {run("p2.n5.r1", {{"main", 10}, {"main->a", 1}, {"main->a->b", 2}, {"other", 7}}),
          run("n5.p2.r2", {{"main", 20}, {"main->a", 3}, {"main->a->b", 4}}), run("p1.n5", {{"main", 5}})};
}

TEST(Runs, JoinAbsentPathsToTheirCallers) {
  const Experiment experiment = combine_runs(uneven_runs(), Absence::joins_caller, {});
  EXPECT_EQ(listing(experiment), (Listing{{"main/t", "p=1: 5 | p=2: 13 27"}, {"other/t", "p=2: 7"}}));
  EXPECT_THAT(experiment.warnings, warns("main->a is absent at some points"));
  EXPECT_THAT(experiment.warnings, warns("other (t) has no value at p=1"));
}

TEST(Runs, CountAbsentPathsAsZero) {
  EXPECT_EQ(listing(combine_runs(uneven_runs(), Absence::is_zero, {})),
            (Listing{{"main/t", "p=1: 5 | p=2: 10 20"},
                     {"main->a/t", "p=1: 0 | p=2: 1 3"},
                     {"main->a->b/t", "p=1: 0 | p=2: 2 4"},
                     {"other/t", "p=1: 0 | p=2: 7 0"}}));
}

TEST(Runs, MustNameTheSameParameters) {
  EXPECT_THAT([] { combine_runs({run("p1", {}), run("n1", {})}, Absence::is_zero, {}); },
              ThrowsMessage<FileError>(HasSubstr("n1: this run has the parameters n, but p1 has p")));
  EXPECT_THAT([] { combine_runs({run("first", {})}, Absence::is_zero, {}); },
              ThrowsMessage<FileError>(HasSubstr("first: this run has no parameter")));
}

TEST(Measurements, HaveStatistics) {
  const Statistics found = Measurement{.values = {9, 1, 3, 7}}.statistics();
  EXPECT_EQ(std::tuple(found.mean, found.median, found.minimum, found.maximum, found.count),
            std::tuple(5, 5, 1, 9, 4U));
  EXPECT_DOUBLE_EQ(found.deviation * found.deviation, 10);
}

}  // namespace
}  // namespace hetscope::test

#include <cmath>

#include "modeling/compare/comparison.hpp"
#include "modeling/next_run.hpp"
#include "modeling/scaling/study.hpp"
#include "support/answers.hpp"

namespace hetscope::test {
namespace {

using namespace std::chrono_literals;
using Laws = std::map<std::string, Law>;

/// Up to 2048 their sum looks like n + n^(7/4), which is a third of the truth at 100,000.
const Laws three_shapes{{"linear", [](const Point& x) { return 3.65e-5 * x.back(); }},
                        {"merge", [](const Point& x) { return 3.64e-6 * x.back() * std::log2(x.back()); }},
                        {"pairs", [](const Point& x) { return 9.04e-9 * x.back() * x.back(); }}};
const std::vector<double> five_sizes{128, 256, 512, 1024, 2048};
constexpr double far_size = 1e5;

double total_of(const Laws& laws, const Point& point) {
  double sum = 0;
  for (const auto& [callpath, law] : laws) sum += law(point);
  return sum;
}

/// The run is the sum of its call paths, which are measured in `metric`.
Experiment sweep_of(const Laws& laws, std::string_view metric = "time",
                    const std::vector<Point>& points = grid({five_sizes})) {
  Planted noise;
  ExperimentBuilder builder;
  for (const Point& point : points) {
    for (int i = 0; i < 5; ++i) {
      double sum = 0;
      for (const auto& [callpath, law] : laws)
        sum += builder.at(callpath, metric, point)
                   .values.emplace_back(law(point) * (0.99 + 0.02 * noise.draw()));
      builder.at(whole_run, "time", point).values.push_back(sum);
    }
  }
  using Names = std::vector<std::string>;
  return std::move(builder).finish({.parameters = points.front().size() == 1 ? Names{"n"} : Names{"p", "n"}});
}

void add_time(Experiment& experiment, const std::string& callpath, const Law& law) {
  Planted planted{experiment.points};
  experiment.series.push_back(std::move(planted.add(callpath, law).builder).finish({}).series.front());
}

modeling::Model far_model(const Experiment& experiment, std::string_view callpath = whole_run) {
  const modeling::Models models =
      modeling::fit_models(experiment, {.target = {far_size}, .metrics = {"time"}});
  return *std::ranges::find(models.all, callpath,
                            [](const modeling::Model& one) { return one.series->callpath; });
}

void expect_to_meet(const std::optional<modeling::Estimate>& estimate, double truth, double share = 0.1) {
  const auto [value, low, high] = estimate.value_or(modeling::Estimate{});
  EXPECT_NEAR(value, truth, share * truth);
  EXPECT_THAT(truth, testing::AllOf(testing::Ge(low), testing::Le(high)));
  EXPECT_LT(high, 5 * truth);
}

TEST(Parts, ARunIsPredictedAsTheSumOfItsCallPaths) {
  const Experiment experiment = sweep_of(three_shapes);
  const modeling::Model run = far_model(experiment);
  expect_to_meet(run.prediction, total_of(three_shapes, {far_size}));
  EXPECT_TRUE(run.is_from_parts);
  const modeling::Estimate whole = run.prediction.value_or(modeling::Estimate{});
  const modeling::Estimate part = far_model(experiment, "pairs").prediction.value_or(whole);
  EXPECT_GT(whole.value, part.value);
  EXPECT_GT(whole.low, part.low);
  EXPECT_GT(whole.high, part.high);
}

TEST(Parts, TimesThatOverlapGiveWayToElapsedTimes) {
  Experiment experiment = sweep_of(three_shapes, elapsed_metric);
  for (const char* thread : {"first", "second"})
    add_time(experiment, thread, [](const Point& n) { return total_of(three_shapes, n); });
  expect_to_meet(far_model(experiment).prediction, total_of(three_shapes, {far_size}));
  std::erase_if(experiment.series, [](const Series& one) { return one.metric == elapsed_metric; });
  EXPECT_FALSE(far_model(experiment).is_from_parts);
}

TEST(Parts, WhatNoCallPathHasIsAPartToo) {
  Experiment experiment = sweep_of(three_shapes);
  std::erase_if(experiment.series, [](const Series& one) { return one.callpath == "pairs"; });
  expect_to_meet(far_model(experiment).prediction, total_of(three_shapes, {far_size}));
}

TEST(Parts, AKernelThatTheHostStillHidesComesToBoundTheRun) {
  Experiment experiment = sweep_of({{"host", three_shapes.at("linear")}}, elapsed_metric);
  add_time(experiment, "host", three_shapes.at("linear"));
  add_time(experiment, "kernel", three_shapes.at("pairs"));
  experiment.kernels = {"kernel"};
  expect_to_meet(far_model(experiment).prediction, 90.4);
}

TEST(Parts, APathThatOnlyJustAppearsHasNoPredictionAndDoesNotSpoilTheRuns) {
  Laws laws = three_shapes;
  laws["late"] = [](const Point& n) { return n[0] == 2048 ? 0.002 : 0; };
  const Experiment experiment = sweep_of(laws);
  EXPECT_EQ(far_model(experiment, "late").obstacle, modeling::Obstacle::starts_late);
  EXPECT_NEAR(far_model(experiment).prediction.value_or(modeling::Estimate{}).value,
              total_of(three_shapes, {far_size}), 2);
}

TEST(Parts, ABudgetIsHeldAgainstTheSum) {
  const Experiment experiment = sweep_of(three_shapes);
  const modeling::Models models = modeling::fit_models(experiment, {.target = {far_size}});
  for (const auto budget : {1000ms, 1250ms, 3500ms, 12'000ms}) {
    const Point next = modeling::next_run(models, budget).value_or(Point{far_size});
    EXPECT_LT(total_of(three_shapes, next), std::chrono::duration<double>{budget}.count());
  }
}

TEST(Parts, AComparisonPredictsItsTotalsAndMergedRowsFromTheirTerms) {
  Laws nested;
  for (const auto& [name, law] : three_shapes) nested["main->" + name] = law;
  const Experiment base = sweep_of(nested);
  const Experiment port = sweep_of({{"main", three_shapes.at("linear")}});
  const modeling::Comparison found = modeling::compare({&base}, {&port}, {.at = {{"n", far_size}}});
  expect_to_meet(found.totals.front().base, total_of(three_shapes, {far_size}));
  expect_to_meet(found.paths.at(0).base, total_of(three_shapes, {far_size}));
}

TEST(Parts, WhatIsNotPortedIncludesPathsWithoutAPrediction) {
  const auto until = [](double low, double high) -> Law {
    return [=](const Point& n) { return n[0] >= low && n[0] <= high ? 1e-5 * n[0] : 0; };
  };
  Laws laws{{"main->sum", until(0, 512)}, {"main->sum->inner", until(1024, 2048)}};
  laws["main->solve"] = [](const Point& n) { return 1e-3 * n[0]; };
  const Experiment base = sweep_of(laws);
  laws["main->solve"] = [](const Point& n) { return 1e-5 * n[0]; };
  const Experiment port = sweep_of(laws);
  const modeling::Comparison found = modeling::compare({&base}, {&port}, {.at = {{"n", 8192}}});
  EXPECT_NEAR(found.amdahl.value_or(modeling::AmdahlLimit{}).limit.value_or(0), 101, 5);
}

TEST(Parts, NothingLimitsTheSpeedupWhereNothingIsPorted) {
  const Experiment base = sweep_of(three_shapes);
  Laws laws = three_shapes;
  laws["linear->chance"] = [](const Point&) { return 1e-6; };
  const Experiment same = sweep_of(laws);
  EXPECT_FALSE(modeling::compare({&base}, {&same}, {}).amdahl);
  laws["pairs"] = [](const Point& n) { return 1e-6 * n[0]; };
  Experiment faster = sweep_of(laws);
  EXPECT_TRUE(modeling::compare({&base}, {&faster}, {}).amdahl);
  for (const Point& point : faster.points)
    faster.runs.push_back({point});  // a recording would show its kernels
  EXPECT_FALSE(modeling::compare({&base}, {&faster}, {}).amdahl);
}

TEST(Parts, AScalingStudyPredictsTheSequentialTimeFromItsTerms) {
  Laws laws;
  for (const auto& [name, law] : three_shapes) laws[name] = [law](const Point& x) { return law(x) / x[0]; };
  std::vector<Point> points = grid({{1}, five_sizes});
  points.push_back({64, far_size});
  const modeling::Study study =
      modeling::study_scaling(sweep_of(laws, "time", points), {.processors = 0, .size = 1});
  EXPECT_NEAR(study.largest().efficiency(), 1, 0.1);
}

TEST(Parts, TheTextSaysWhatItsIntervalsAssumeOfSeveralParameters) {
  Scratch scratch;
  const auto text = [&](const std::vector<double>& counts) {
    LawFile file{{"p", "n"}, {grid({counts, five_sizes})}};
    scratch.write("runs", file.add("f", three_shapes.at("pairs")).text);
    return unwrapped(scratch.run("hetscope model runs").out);
  };
  EXPECT_THAT(text({1, 2, 4}), testing::HasSubstr("They do not allow for a change"));
  EXPECT_THAT(text({1}), testing::AllOf(testing::HasSubstr("Predicted at"),
                                        testing::Not(testing::HasSubstr("do not allow"))));
}

TEST(Parts, NoiseInASmallPartDoesNotDwarfTheOthers) {
  const std::map<double, double> noise{{128, 2e-4}, {256, 3.5e-4}, {512, 2.2e-4}, {1024, 5e-4}, {2048, 3e-3}};
  const Laws laws{{"linear", [](const Point& x) { return 1e-4 * x.back(); }},
                  {"noise", [&](const Point& x) { return noise.at(x.back()); }}};
  EXPECT_NEAR(far_model(sweep_of(laws)).prediction.value_or(modeling::Estimate{}).value, 10, 1.5);
}

TEST(Parts, NorDoSmallPartsThatStartLate) {
  const auto from = [](double size, double factor) {
    return [=](const Point& x) { return x.back() == size ? factor * std::pow(size, 3) : 0; };
  };
  const auto early = [](const Point& x) { return x.back() < 1000 ? 1e-12 * std::pow(x.back(), 3) : 0; };
  const Laws laws{{"linear", [](const Point& x) { return 1e-4 * x.back(); }},
                  {"small", [&](const Point& x) { return early(x) + from(2048, 1e-12)(x); }},
                  {"stray", from(1024, 1e-12)}};
  EXPECT_NEAR(far_model(sweep_of(laws)).prediction.value_or(modeling::Estimate{}).value, 10, 1.5);
}

}  // namespace
}  // namespace hetscope::test

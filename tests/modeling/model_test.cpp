#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>

#include "modeling/planted.hpp"
#include "modeling/ranking.hpp"

namespace hetscope::test {
namespace {

using namespace modeling;
using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Le;

constexpr Estimate none{NAN, NAN, NAN};

Estimate prediction_of(const Model& model) {
  return model.prediction.value_or(none);
}

void expect_exact(Planted planted, const Law& law, const Factors& lead, std::size_t terms) {
  const Models models = planted.add("f", law).fit();
  const Model& model = models.all[0];
  const double truth = law(models.target);
  EXPECT_EQ(model.choice.formula.lead(), lead);
  EXPECT_EQ(model.choice.formula.terms.size(), terms);
  EXPECT_EQ(model.quality, Quality::exact);
  EXPECT_NEAR(model.choice.formula.at(models.target), truth, 1e-6 * std::abs(truth));
  EXPECT_NEAR(prediction_of(model).value, truth, 1e-3 * std::abs(truth));
}

TEST(Model, RecoversExactLawsOfOneParameter) {
  for (const Factor factor :
       {Factor{0, 1}, {1. / 3, 0}, {1, 0}, {1, 1}, {1.5, 2}, {3, 0}, {-1, 0}, {-0.5, 0}}) {
    SCOPED_TRACE(fmt::format("p^{} log^{}", factor.power, factor.log_power));
    expect_exact({}, [&](const Point& x) { return 7 + 3 * factor.at(x[0]); }, {factor}, 1);
  }
}

TEST(Model, DoesNotDependOnTheUnit) {
  EXPECT_NEAR(prediction_of(Planted{.noise = 0.01}.model_of([](const Point&) { return 1e308; })).value, 1e308,
              1e306);
  for (const double unit : {1e-100, 1e-9, -1.0, 1e100})
    expect_exact({}, [&](const Point& x) { return unit * (5 + x[0] * x[0]); }, {Factor{2, 0}}, 1);
}

TEST(Model, TellsSumsFromProducts) {
  const Planted planted{grid({{4, 8, 16, 32, 64}, {10, 20, 30, 40, 50}})};
  const Factors lead{Factor{1, 0}, Factor{2, 0}};
  expect_exact(planted, [](const Point& x) { return 2 + 30 * x[0] + x[1] * x[1]; }, lead, 2);
  expect_exact(planted, [](const Point& x) { return 2 + x[0] * x[1] * x[1]; }, lead, 1);
  expect_exact(planted, [](const Point& x) { return 2 + 900 * x[0] + x[0] * x[1] * x[1]; }, lead, 2);
}

TEST(Model, FindsWorkThatFallsBesideCommunicationThatGrows) {
  expect_exact(
      {grid({{2, 4, 8, 16, 32}, {64, 128, 256, 512, 1024}})},
      [](const Point& x) { return x[1] / x[0] + 2 * std::log2(x[0]); }, {Factor{0, 1}, Factor{1, 0}}, 2);
}

TEST(Model, TakesFourParametersOnASparseGrid) {
  Planted planted{{{2, 2, 2, 2}, {4, 8, 4, 8}, {8, 4, 4, 16}, {16, 16, 8, 4}, {4, 4, 16, 4}}};
  for (std::size_t i = 0; i < 4; ++i) {
    for (const double value : {4, 8, 16, 32}) planted.points.emplace_back(4, 2.0)[i] = value;
  }
  expect_exact(
      planted, [](const Point& x) { return 1 + x[0] * std::sqrt(x[1]) + x[2] * x[2] * std::log2(x[3]); },
      {Factor{1, 0}, Factor{0.5, 0}, Factor{2, 0}, Factor{0, 1}}, 2);
}

TEST(Model, CallsNoisyConstantsConstant) {
  Planted planted{.noise = 0.1};
  for (int i = 0; i < 200; ++i) planted.add(std::to_string(i), [](const Point&) { return 42; });
  const auto is_constant = [](const Model& model) { return model.choice.formula.terms.empty(); };
  EXPECT_GE(std::ranges::count_if(planted.fit().all, is_constant), 196);
}

TEST(Model, PredictsZeroForZeros) {
  const Model model = Planted{}.model_of([](const Point&) { return 0; });
  EXPECT_EQ(prediction_of(model).high, 0);
  EXPECT_EQ(model.quality, Quality::exact);
}

/// In percent, of 300 laws that `draw` makes.
double coverage(const std::function<Law(Planted&)>& draw) {
  Planted planted{.noise = 0.05};
  std::vector<Law> laws;
  for (int i = 0; i < 300; ++i) planted.add(std::to_string(i), laws.emplace_back(draw(planted)));
  const Models models = planted.fit();
  double covered = 0;
  for (std::size_t i = 0; i < laws.size(); ++i) {
    const double truth = laws[i](models.target);
    covered +=
        prediction_of(models.all[i]).low <= truth && truth <= prediction_of(models.all[i]).high ? 1 : 0;
  }
  return covered / 3;
}

TEST(Model, IntervalsHoldTheTruthAboutNineTimesInTen) {
  const auto textbook = [](Planted& planted) {
    const Factor factor{std::ceil(4 * planted.draw()) / 2, std::round(planted.draw())};
    return [factor, size = 100 * planted.draw()](const Point& x) {
      return 1 + size * factor.at(x[0]) / factor.at(64);
    };
  };
  const auto outside_the_search_space = [](Planted& planted) {
    return [power = 0.3 + 2.5 * planted.draw(), lower = planted.draw()](const Point& x) {
      return 0.01 + std::pow(x[0] / 64, power) + 0.2 * std::pow(x[0] / 64, power * lower);
    };
  };
  EXPECT_THAT(coverage(textbook), AllOf(Ge(85), Le(98)));
  EXPECT_THAT(coverage(outside_the_search_space), AllOf(Ge(80), Le(98)));
}

TEST(Model, ARisingCostThatLevelsOffIsNotPredictedToVanish) {
  Planted planted{grid({{32, 64, 128, 256, 512}}), 0.02};
  const Model model =
      planted.model_of([](const Point& x) { return x[0] * (1100 - x[0]); }, {.target = {4096}});
  EXPECT_GT(prediction_of(model).low, 0);
}

TEST(Model, NoiseWidensTheInterval) {
  const auto width = [](double noise) {
    const Estimate estimate =
        prediction_of(Planted{.noise = noise}.model_of([](const Point& x) { return 9 + x[0]; }));
    return estimate.high - estimate.low;
  };
  EXPECT_GT(width(0.2), 5 * width(0.01));
}

TEST(Model, AStrayRepetitionSteersOnlyThePlainMean) {
  Planted planted{.noise = 0.02};
  planted.add("f", [](const Point& x) { return x[0]; }).builder.at("f", "time", {64}).values[0] *= 10;
  const Model robust = planted.fit().all[0];
  EXPECT_EQ(robust.outlier_repetitions, 1);
  EXPECT_NEAR(prediction_of(robust).value, 256, 5);
  EXPECT_NEAR(prediction_of(planted.fit({.measure = Measure::median}).all[0]).value, 256, 10);
  EXPECT_EQ(planted.fit({.measure = Measure::mean}).all[0].outlier_repetitions, 0);
  EXPECT_GT(prediction_of(planted.fit({.measure = Measure::maximum}).all[0]).value, 400);
}

TEST(Model, NamesAndLeavesOutAStrayPoint) {
  const Model model = Planted{grid({{2, 4, 8, 16, 32, 64, 128}}), 0.01}.model_of(
      [](const Point& x) { return (x[0] == 16 ? 4 : 1) * (3 + x[0]); });
  EXPECT_THAT(model.outlier_points, ElementsAre(Point{16}));
  EXPECT_NEAR(prediction_of(model).value, 515, 10);
}

TEST(Model, NamesARivalAndAPointThatDecides) {
  const Law law = [](const Point& x) { return 100 + x[0] * std::log2(x[0]); };
  const Choice choice = Planted{grid({{10, 12, 14, 16, 18}}), 0.02}.model_of(law).choice;
  EXPECT_LT(choice.probability, 0.6);
  const Rival rival = choice.rival.value_or(Rival{.next_point = {0}});
  EXPECT_NE(rival.formula.lead(), choice.formula.lead());
  EXPECT_GT(rival.next_point[0], 18);

  const Choice settled = Planted{grid({{10, 30, 100, 1000, 10'000}}), 0.005}.model_of(law).choice;
  EXPECT_GT(settled.probability, 0.9);
  EXPECT_FALSE(settled.rival);
}

TEST(Model, FindsWhereTheBehaviourChanges) {
  Planted planted{grid({{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}}), 0.005};
  planted.add("f", [](const Point& x) {
    if (x[0] <= 5) return x[0] * x[0];
    return x[0] <= 10 ? 90 : 40 * x[0];
  });
  const Model model = planted.fit().all[0];
  ASSERT_EQ(model.segments.size(), 3);
  EXPECT_EQ(model.segments[0].range.high, 5);
  EXPECT_EQ(model.segments[2].range.low, 11);
  EXPECT_THAT(model.segments[1].formula.terms, IsEmpty());
  EXPECT_NEAR(prediction_of(model).value, 2400, 50);

  const Estimate between = prediction_of(planted.fit({.target = {10.4}}).all[0]);
  EXPECT_LT(between.low, 91);
  EXPECT_GT(between.high, 410);
  EXPECT_THAT(planted.fit({.finds_segments = false}).all[0].segments, IsEmpty());
}

TEST(Model, FindsAChangeWithoutRepetitions) {
  const Model model = Planted{grid({{4, 8, 12, 16, 20, 24, 28, 32, 36, 40}}), 0, 1}.model_of(
      [](const Point& x) { return x[0] <= 20 ? std::log2(x[0]) : x[0] * x[0]; });
  EXPECT_EQ(model.segments.size(), 2);
  EXPECT_NEAR(prediction_of(model).value, 160 * 160, 1);
}

TEST(Model, FollowsTheLargeValuesWhereNoFormulaFits) {
  Planted planted{grid({{20, 30, 40, 50, 60}, {1, 2, 3, 4, 5}}), 0.02};
  const Law law = [](const Point& x) { return 1 + x[0] * x[0] * std::log2(6 - x[1]); };
  EXPECT_NEAR(planted.model_of(law).choice.formula.at({55, 2}) / law({55, 2}), 1, 0.1);
}

void expect_to_cover(const Model& model, double truth) {
  EXPECT_THAT(truth, AllOf(Ge(prediction_of(model).low), Le(prediction_of(model).high)));
}

TEST(Model, PrefersACutToAFormulaThatBendsThroughEveryValue) {
  const Model model = Planted{grid({{1, 2, 4, 8, 16, 32}, {10, 20, 40, 80, 160}}), 0.02}.model_of(
      [](const Point& x) { return x[0] <= 4 ? x[1] : x[0] * x[1]; });
  EXPECT_EQ(model.segments.size(), 2);
  EXPECT_NEAR(prediction_of(model).value / (128 * 640), 1, 0.05);
}

TEST(Model, ALastValueThatBreaksTheTrendMayBeAStepOrABend) {
  const Model cliff =
      Planted{.noise = 0.02}.model_of([](const Point& x) { return x[0] < 64 ? x[0] : 2 * x[0]; });
  ASSERT_EQ(cliff.segments.size(), 2);
  EXPECT_EQ(cliff.segments[1].range.low, 64);
  expect_to_cover(cliff, 2 * 256);
  expect_to_cover(cliff, 8 * 256);
  expect_to_cover(Planted{.noise = 0.02}.model_of([](const Point& x) { return 32 / std::min(x[0], 32.0); }),
                  1);
}

TEST(Model, AStaircaseGoesOnRising) {
  Planted planted{{}, 0.01};
  for (int n = 1; n <= 40; ++n) planted.points.push_back({static_cast<double>(n)});
  expect_to_cover(planted.model_of([](const Point& x) { return std::ceil(x[0] / 8); }), 20);
}

TEST(Model, PredictsNothingByAFormulaThatMissesTheMeasurements) {
  const Model model = Planted{.noise = 0.02}.model_of([](const Point& x) { return std::pow(x[0], 9); });
  EXPECT_EQ(model.obstacle, Obstacle::no_fit);
  EXPECT_GT(model.choice.formula.lead()[0].power, 3);
}

TEST(Model, ParametersThatChangeTogetherArePredictedOnlyInStep) {
  Planted planted{{{1, 1000}, {2, 2000}, {4, 4000}, {8, 8000}, {16, 16'000}}, 0.01};
  const Models models = planted.add("f", [](const Point& x) { return x[1] / x[0]; }).fit({.target = {100}});
  EXPECT_THAT(models.warnings, Contains(HasSubstr("p and n only change together")));
  EXPECT_EQ(models.target, (Point{100, 100'000}));
  EXPECT_NEAR(prediction_of(models.all[0]).value, 1000, 20);
  EXPECT_EQ(planted.fit({.target = {16, 64'000}}).all[0].obstacle, Obstacle::off_the_points);
}

TEST(Model, ACrossLeavesSumAndProductOpen) {
  Planted planted{{{1, 1}, {2, 1}, {4, 1}, {8, 1}, {16, 1}, {1, 2}, {1, 4}, {1, 8}, {1, 16}}};
  const Models models =
      planted.add("f", [](const Point& x) { return x[0] + x[1] - 1; }).fit({.target = {16, 16}});
  EXPECT_THAT(models.warnings, Contains(HasSubstr("measure p=16, n=16 to tell")));
  expect_to_cover(models.all[0], 31.01);
  expect_to_cover(models.all[0], 255.9);
}

TEST(Model, CutsNoSmoothLaw) {
  Planted planted{grid({{2, 4, 8, 16, 32, 64, 128, 256, 512}}), 0.03};
  for (int i = 1; i <= 30; ++i)
    planted.add(std::to_string(i), [&](const Point& x) { return 5 + x[0] + std::pow(x[0], 0.087 * i) / 9; });
  for (const Model& model : planted.fit().all)
    EXPECT_THAT(model.segments, IsEmpty()) << model.series->callpath;
}

TEST(Model, KeepsToTheChosenExponents) {
  Planted planted;
  planted.add("rises", [](const Point& x) { return std::pow(x[0], 1.7); });
  planted.add("falls", [](const Point& x) { return 1 / x[0]; });
  EXPECT_EQ(planted.fit({.space = {{1.7, 2}, {0}}}).all[0].choice.formula.lead()[0], (Factor{1.7, 0}));
  EXPECT_EQ(planted.fit({.space = {{1, 2}, {0}}}).all[0].choice.formula.lead()[0], (Factor{2, 0}));
  const Formula rising = planted.fit({.space = {.falls = false}}).all[1].choice.formula;
  for (const Term& term : rising.terms) EXPECT_GE(term.factors[0].power, 0);
}

TEST(Model, PredictsNothingFromTwoValuesOrWhereNoFormulaIsDefined) {
  Planted two{grid({{4, 8}})};
  const Models models = two.add("f", [](const Point& x) { return x[0]; }).fit({.target = {16}});
  EXPECT_EQ(models.all[0].quality, Quality::too_few_points);
  EXPECT_FALSE(models.all[0].prediction);
  EXPECT_THAT(models.warnings, Contains(HasSubstr("too few points: p has only two values")));
  EXPECT_FALSE(Planted{}.model_of([](const Point& x) { return 1 / x[0]; }, {.target = {0}}).prediction);
  EXPECT_FALSE(Planted{}.model_of([](const Point& x) { return 100 - x[0]; }).prediction);
}

TEST(Model, TakesZeroAsAParameter) {
  expect_exact({grid({{0, 1, 2, 3, 4, 5}})}, [](const Point& x) { return 2 + x[0]; }, {Factor{1, 0}}, 1);
}

TEST(Ranking, OrdersByCostOrGrowthAndFlagsWhatWillDominate) {
  Planted planted{.noise = 0.01};
  planted.add("flat", [](const Point&) { return 1000; });
  planted.add("cubic", [](const Point& x) { return 1e-6 * x[0] * x[0] * x[0]; });
  planted.add("square", [](const Point& x) { return 0.05 * x[0] * x[0]; });
  planted.add(whole_run, [](const Point& x) { return 1000 + 0.05 * x[0] * x[0]; });
  Models models = planted.fit();
  const auto order = [&](Order by) {
    rank(models, by);
    std::vector<std::string> names;
    for (const Model& model : models.all)
      names.push_back(model.series->callpath + (model.will_dominate ? "!" : ""));
    return names;
  };
  EXPECT_THAT(order(Order::growth), ElementsAre("[run]", "cubic", "square!", "flat"));
  EXPECT_THAT(order(Order::cost), ElementsAre("[run]", "square!", "flat", "cubic"));
  EXPECT_FALSE(models.all[0].share_now);
  EXPECT_THAT(models.all[1].share_now, testing::Optional(DoubleNear(205.0 / 1205, 0.005)));
  EXPECT_THAT(models.all[1].share_then, testing::Optional(DoubleNear(3277.0 / 4294, 0.01)));
}

TEST(Ranking, GivesNoSharesIfALargePartHasNoPrediction) {
  Planted planted;
  planted.add("vanishing", [](const Point& x) { return 1000 - 6 * x[0]; });
  planted.add("small", [](const Point& x) { return x[0]; }).add("flat", [](const Point&) { return 80; });
  EXPECT_FALSE(planted.fit().all[1].share_then);
}

}  // namespace
}  // namespace hetscope::test

#include "sweep/design.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "sweep/recipe.hpp"

namespace hetscope::sweep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::ThrowsMessage;
using testing::UnorderedElementsAre;
using Words = std::vector<std::string>;

Words points_of(const Words& axes, bool is_sparse = false, const Words& points = {}) {
  Words names;
  for (const Setting& setting : make_design(axes, is_sparse, points).settings)
    names.push_back(name_of(setting));
  return names;
}

auto is_refused_with(const std::string& cause) {
  return ThrowsMessage<std::invalid_argument>(HasSubstr(cause));
}

TEST(Design, AGridHasEachCombinationOnce) {
  EXPECT_THAT(points_of({"n=20,10,1e1", "p=1,2"}),
              ElementsAre("n=10,p=1", "n=10,p=2", "n=20,p=1", "n=20,p=2"));
}

TEST(Design, RangesStepAndMultiply) {
  EXPECT_THAT(points_of({"n=1..3,16..100x2"}), ElementsAre("n=1", "n=2", "n=3", "n=16", "n=32", "n=64"));
  EXPECT_THAT(points_of({"x=0.1..0.3+0.1"}), ElementsAre("x=0.1", "x=0.2", "x=0.3"));
  EXPECT_THAT(points_of({"x=-0.3..0+0.1"}), ElementsAre("x=-0.3", "x=-0.2", "x=-0.1", "x=0"));
}

TEST(Design, ASparseOneHasTheLinesAndAFewPointsOffThem) {
  EXPECT_THAT(points_of({"a=1..5", "b=1..5"}, true),
              UnorderedElementsAre("a=1,b=1", "a=2,b=1", "a=3,b=1", "a=4,b=1", "a=5,b=1", "a=1,b=2",
                                   "a=1,b=3", "a=1,b=4", "a=1,b=5", "a=2,b=2", "a=3,b=3", "a=4,b=4"));
}

TEST(Design, PointsStandAloneOrAddToAGrid) {
  EXPECT_THAT(points_of({}, false, {"n=1,p=2", "p=4,n=3"}), ElementsAre("n=1,p=2", "n=3,p=4"));
  EXPECT_THAT(points_of({"n=1,2"}, false, {"n=2", "n=9"}), ElementsAre("n=1", "n=2", "n=9"));
}

TEST(Design, MistakesAreNamed) {
  EXPECT_THAT([] { points_of({"n=1,000,2,000"}); }, is_refused_with("write 1000 and not 1,000"));
  EXPECT_THAT([] { points_of({"n=1,two"}); }, is_refused_with("\"two\" is no number"));
  EXPECT_THAT([] { points_of({"n=1,"}); }, is_refused_with("\"\" is no number"));
  EXPECT_THAT([] { points_of({"n=nan"}); }, is_refused_with("is no number"));
  EXPECT_THAT([] { points_of({"n=1,2,4..."}); }, is_refused_with("a range is written"));
  EXPECT_THAT([] { points_of({"n=0..8x2"}); }, is_refused_with("does not rise"));
  EXPECT_THAT([] { points_of({"n=1..1e9"}); }, is_refused_with("too many values"));
  EXPECT_THAT([] { points_of({"n=1", "n=2"}); }, is_refused_with("n is given twice"));
  EXPECT_THAT([] { points_of({"n=1", "p=1"}, false, {"n=2"}); }, is_refused_with("just these: n, p"));
  EXPECT_THAT([] { points_of({"a=1", "b=1", "c=1", "d=1", "e=1"}); }, is_refused_with("at most 4"));
}

TEST(Design, EachRoundCoversAllPointsInAnOrderOfItsOwn) {
  const Design design = make_design(Words{"n=1..12"}, false, {});
  std::map<unsigned, std::vector<Setting>> rounds;
  const std::vector<Trial> trials = shuffled_trials(design, 2, 1);
  for (const Trial& trial : trials) rounds[trial.repetition].push_back(trial.setting);
  EXPECT_TRUE(std::ranges::is_sorted(trials, {}, &Trial::repetition));
  EXPECT_TRUE(std::ranges::is_permutation(rounds[1], design.settings));
  EXPECT_TRUE(std::ranges::is_permutation(rounds[2], design.settings));
  EXPECT_NE(rounds[1], design.settings);
  EXPECT_NE(rounds[1], rounds[2]);
}

TEST(Recipe, FillsArgumentsAndVariablesWithTheValuesAsTyped) {
  const Recipe recipe{{"n", "p"}, {"./run{p}", "--size={n}x{n}"}, {{"THREADS", "{p}"}}};
  EXPECT_THAT(recipe.check(), IsEmpty());
  const Recipe filled = recipe.filled({{"n", "1e3"}, {"p", "04"}});
  EXPECT_THAT(filled.command, ElementsAre("./run04", "--size=1e3x1e3"));
  EXPECT_THAT(filled.environment, ElementsAre(Pair("THREADS", "04")));
}

TEST(Recipe, LeavesOtherBracesAlone) {
  const Recipe recipe{{"n"}, {"{n}", "${n}", "{{n}}", "{print}", R"({"a":{n}})", "{}", "{n"}};
  EXPECT_THAT(recipe.check(), ElementsAre("{print}"));
  EXPECT_THAT(recipe.filled({{"n", "7"}}).command,
              ElementsAre("7", "${n}", "{n}", "{print}", R"({"a":7})", "{}", "{n"));
}

TEST(Recipe, RefusesWhatWouldMeasureOneThingManyTimes) {
  const auto check = [](const Words& command) { return Recipe{{"size"}, command}.check(); };
  EXPECT_THAT([&] { check({"run", "10"}); }, is_refused_with("size is used nowhere"));
  EXPECT_THAT([&] { check({"run", "{size}", "{szie}"}); },
              is_refused_with("{szie} is none of the parameters"));
}

}  // namespace
}  // namespace hetscope::sweep

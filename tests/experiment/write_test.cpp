#include "experiment/write.hpp"

#include <nlohmann/json.hpp>

#include "experiment/reading.hpp"

namespace hetscope::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Writing : public Reading {
 protected:
  std::vector<std::string> warnings;
};

TEST_F(Writing, KeepsEveryDigitAndName) {
  const Experiment experiment = read(
      "callpath,p,n,time,µJ\n\"f(a, \"\"b\\\"\")->#g\",0.1,1e20,0.30000000000000004,5e-324\n"
      "\"f(a, \"\"b\\\"\")->#g\",0.1,1e20,-1.7976931348623157e308,7\nh,0.1,1e20,1,2\n",
      {.parameters = {"p", "n"}});
  ASSERT_EQ(experiment.series.size(), 4);
  for (const auto write : {to_extrap_json, to_extrap_text})
    EXPECT_EQ(listing(read(write(experiment, warnings))), listing(experiment));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Writing, GivesExtraPsLayout) {
  const Experiment experiment = read("callpath,cell count,t\n\"a\nb\",4,1\n\"a\nb\",4,2.5\n\"a\nb\",8,3\n");
  EXPECT_EQ(to_extrap_text(experiment, warnings),
            "PARAMETER cell_count\nPOINTS (4)\nPOINTS (8)\n\nMETRIC t\nREGION a b\nDATA 1 2.5\nDATA 3\n");
  EXPECT_EQ(nlohmann::json::parse(to_extrap_json(experiment, warnings)),
            nlohmann::json::parse(R"({"parameters": ["cell count"], "measurements": {"a\nb": {"t":
                [{"point": [4], "values": [1, 2.5]}, {"point": [8], "values": [3]}]}}})"));
}

TEST_F(Writing, LeavesOutASeriesThatLacksManyPoints) {
  const Experiment experiment = read("callpath,p,t\nf,1,1\nf,2,2\nf,3,3\ng,2,4\n");
  EXPECT_EQ(listing(read(to_extrap_json(experiment, warnings))),
            (Listing{{"f/t", "p=1: 1 | p=2: 2 | p=3: 3"}}));
  EXPECT_THAT(warnings, ElementsAre("g (t) is left out, since Extra-P refuses a series that lacks points"));
}

TEST_F(Writing, LeavesOutAPointThatManySeriesLack) {
  const Experiment experiment = read("callpath,p,t\nf,1,1\nf,2,2\nf,3,3\ng,1,4\ng,3,5\n");
  EXPECT_EQ(listing(read(to_extrap_text(experiment, warnings))),
            (Listing{{"f/t", "p=1: 1 | p=3: 3"}, {"g/t", "p=1: 4 | p=3: 5"}}));
  EXPECT_THAT(warnings,
              ElementsAre("the point p=2 is left out, since Extra-P refuses a point that some series lack"));
}

TEST_F(Writing, GivesTheMeanOfASummary) {
  ExperimentBuilder builder;
  builder.at("f", "t", {1}).summary = Statistics{2, 1.5, 1, 4, 1, 5};
  const Experiment experiment = std::move(builder).finish({.parameters = {"p"}});
  EXPECT_EQ(listing(read(to_extrap_json(experiment, warnings))), (Listing{{"f/t", "p=1: 2"}}));
  EXPECT_THAT(warnings, warns("only the means of f (t)"));
}

}  // namespace
}  // namespace hetscope::test

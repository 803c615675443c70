#include <gmock/gmock.h>

#include "api/analysis.hpp"
#include "output/json/report.hpp"
#include "report/tables/tables.hpp"
#include "support/scratch.hpp"
#include "sweep/storage.hpp"

namespace hetscope::test {
namespace {

const auto stored_runs = std::to_array<std::filesystem::path>(
    {SOURCE_FOLDER "/tests/fixtures/hybrid-v1", SOURCE_FOLDER "/tests/fixtures/sources-v1"});

std::string saved(const RunProfile& profile) {
  const Scratch scratch;
  sweep::save_profile(scratch / "profile.json", profile);
  return content_of(scratch / "profile.json");
}

TEST(Analysis, GivesTheSameResultsInWhateverOrderTheyAreAskedFor) {
  for (const std::filesystem::path& run : stored_runs) {
    Analysis profile_first = Analysis::open({{run}});
    const std::string profile = saved(profile_first.profile());
    profile_first.timeline();
    Analysis report_first = Analysis::open({{run}});
    EXPECT_EQ(to_json(report_first.report()), to_json(profile_first.report())) << run;
    EXPECT_EQ(saved(report_first.profile()), profile) << run;
  }
}

TEST(Analysis, CountsNothingTwiceWhenItIsAskedAgain) {
  Analysis analysis = Analysis::open({{stored_runs.front()}});
  const std::string first = to_json(analysis.report());
  const Prediction unchanged = analysis.predict({{"main", 1}});
  EXPECT_EQ(unchanged.predicted, analysis.report().window);
  EXPECT_EQ(to_json(std::move(analysis).report()), first);
}

/// Returns the number of columns.
std::size_t expect_units_in_keys(const ResultTable& table) {
  std::size_t count = table.columns().size();
  for (const ResultColumn& column : table.columns()) {
    EXPECT_EQ(column.key.ends_with("_ns"), column.type == ResultColumn::Type::nanoseconds) << column.key;
    EXPECT_EQ(column.cells.size(), table.rows()) << column.key;
    for (const ResultCell& cell : column.cells)
      count += cell.table() != nullptr ? expect_units_in_keys(*cell.table()) : 0;
  }
  return count;
}

TEST(ResultTables, HaveTimesUnderTheKeysThatSaySo) {
  const Report report = Analysis::open({{stored_runs.back()}}).report();
  EXPECT_GT(expect_units_in_keys(tabulate(report)), 200);
}

TEST(ResultTables, KeepTheStallsWhereTheyLeaveStepsOut) {
  Report report;
  report.phases.all_steps.resize(9);
  report.phases.splits.resize(9);
  report.phases.stalls = {{.step = 7}};
  const ResultTable answer = with_details(ResultTable{}, report, 2);
  std::vector<std::uint64_t> steps;
  for (const ResultCell& cell : answer.parts().at("steps")->columns().front().cells)
    steps.push_back(std::get<std::uint64_t>(cell.value));
  EXPECT_THAT(steps, testing::ElementsAre(1, 2, 7));
}

TEST(ResultTables, HaveTypedColumnsEvenWithoutRows) {
  const ResultTable rooflines = tabulate_rooflines(Report{});
  ASSERT_EQ(rooflines.rows(), 0);
  using enum ResultColumn::Type;
  for (const auto& [key, type] : {std::pair{"name", text},
                                  {"path", path},
                                  {"launches", integer},
                                  {"intensity", real},
                                  {"saving_ns", nanoseconds},
                                  {"causes", table}})
    EXPECT_EQ(std::ranges::find(rooflines.columns(), key, &ResultColumn::key)->type, type) << key;
}

}  // namespace

}  // namespace hetscope::test

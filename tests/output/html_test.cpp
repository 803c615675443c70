#include <gmock/gmock.h>

#include "output/html/steps.hpp"
#include "output/html/timeline.hpp"
#include "report/report.hpp"
#include "support/analysed.hpp"
#include "support/scratch.hpp"
#include "support/sketch.hpp"

namespace hetscope::test {
namespace {

using testing::HasSubstr;

constexpr int steps = 2000;
constexpr int longest_step = 1700;

/// Each step takes some 100 µs, but for one of 5 ms.
Trace long_run(int longest = 4960) {
  Sketch sketch;
  Sketch::Lane thread = sketch.thread(0);
  for (int step = 0, now = 0; step < steps; ++step) {
    thread.work("prepare", now += step == longest_step ? longest : 55 + step * step % 11);
    thread.run_kernel("solve", now += 40);
  }
  return std::move(sketch.trace);
}

html::Timeline timeline_within(html::TimelineLimits limits) {
  Analysis analysis{long_run()};
  return html::make_timeline(analysis, FunctionTree{analysis.report()}, limits);
}

bool keeps(const html::Timeline& timeline, std::int64_t time) {
  return std::ranges::any_of(timeline.outline["kept"],
                             [&](const Json& part) { return part[0] <= time && time <= part[1]; });
}

TEST(HtmlTimeline, KeepsAllWithinItsLimits) {
  const html::Timeline timeline = timeline_within({});
  EXPECT_EQ(timeline.outline["kept"].size(), 0);
  EXPECT_EQ(timeline.outline["bars"], 4 * steps);
  const Json& typical = timeline.outline["typical"];
  EXPECT_NEAR(typical[1].get<double>() - typical[0].get<double>(), 100'000, 5'000);
}

TEST(HtmlTimeline, PastItsBarsKeepsATypicalStepAndTheLongest) {
  const html::Timeline timeline = timeline_within({.bars = 400});
  EXPECT_EQ(timeline.outline["bars"], 4 * steps);
  EXPECT_TRUE(keeps(timeline, timeline.outline["typical"][0]));
  EXPECT_TRUE(keeps(timeline, longest_step * 99'000 + 2'500'000));
  EXPECT_FALSE(keeps(timeline, timeline.outline["window"][1].get<std::int64_t>() - 1'000'000));
}

TEST(HtmlTimeline, StaysWithinItsBytes) {
  const std::size_t bytes = timeline_within({}).tracks.size() * 2 / 3;
  const html::Timeline timeline = timeline_within({.bytes = bytes});
  EXPECT_LE(timeline.tracks.size(), bytes);
  EXPECT_GT(timeline.outline["kept"].size(), 0);
}

TEST(HtmlSteps, ALongRunsStripHasAllWholeStepsInFewColumnsAndKeepsItsStall) {
  Analysis analysis{long_run(19'960)};
  const Report& report = analysis.report();
  const Json strip = html::step_strip(report, {.columns = 20});
  ASSERT_EQ(strip.size(), 20);
  std::size_t next = 1;
  std::vector<Json> stalls;
  for (const Json& column : strip) {
    EXPECT_EQ(column["step"], next);
    next += column["steps"].get<std::size_t>();
    if (column["stall"]) stalls.push_back(column["longest"]);
  }
  EXPECT_EQ(next, report.phases.all_steps.size());  // the last repetition is not whole
  ASSERT_EQ(stalls.size(), 1);
  EXPECT_EQ(stalls.front()["time_ns"], 20'000'000);
  EXPECT_EQ(stalls.front()["step"], report.phases.stalls.at(0).step);
}

TEST(HtmlSteps, OfManyRanksTheMapKeepsTheStraggler) {
  constexpr std::size_t straggler = 137;
  Sketch sketch;
  for (std::size_t rank = 0; rank < 200; ++rank) {
    Sketch::Lane thread = sketch.thread(rank);
    for (int begin = 0; begin < 1200; begin += 100) {
      thread.work("compute", begin + (rank == straggler ? 90 : 60));
      thread.collective("MPI_Allreduce", begin + 100, Flow::all);
      thread.shard().steps.push_back({thread.id(), {thread.at(begin), thread.at(begin + 100)}});
    }
  }
  Analysis analysis{std::move(sketch.trace)};
  const Json map = html::rank_steps(analysis, {.columns = 3, .ranks = 8});
  const auto each = [](int time) { return Json{time, time, time}; };
  EXPECT_EQ(map["median_own"], each(70'000));
  ASSERT_EQ(map["rows"].size(), 8);
  EXPECT_EQ(std::ranges::count_if(map["rows"], [](const Json& row) { return row["rank"] == straggler; }), 1);
  for (const Json& row : map["rows"]) {
    EXPECT_EQ(row["own"], each(row["rank"] == straggler ? 100'000 : 70'000));
    EXPECT_EQ(row["waiting"], each(row["rank"] == straggler ? 0 : 30'000));
  }
}

TEST(HtmlSteps, TheMapLeavesOutTheRepetitionThatNoNextOneEnds) {
  Sketch sketch;
  for (std::size_t rank = 0; rank < 2; ++rank) {
    Sketch::Lane thread = sketch.thread(rank);
    for (int begin = 0; begin < 1200; begin += 100) {
      thread.collective("MPI_Allreduce", begin + 50, Flow::all);
      thread.work("compute", begin + (rank == 0 ? 140 : 100));
    }
  }
  Analysis analysis{std::move(sketch.trace)};
  ASSERT_EQ(analysis.report().phases.all_steps.size(), 12);
  EXPECT_EQ(html::step_strip(analysis.report()).size(), 11);
  const Json own = html::rank_steps(analysis)["rows"][0]["own"];
  ASSERT_EQ(own.size(), 11);
  EXPECT_EQ(own.back(), 100'000);
}

class HtmlOption : public testing::Test {
 protected:
  void SetUp() override {
    scratch.run("cp " SOURCE_FOLDER "/tests/fixtures/vendors/pytorch.json trace.json");
    if (scratch.run("hetscope report trace.json --html page.html").err.find("Node.js") != std::string::npos)
      GTEST_SKIP() << "built without Node.js";
  }

  Scratch scratch;
};

TEST_F(HtmlOption, LeavesTheJsonAsItIs) {
  const Outcome outcome = scratch.run("hetscope report trace.json --json --html page.html");
  EXPECT_EQ(outcome.out, scratch.run("hetscope report trace.json --json").out);
  EXPECT_THAT(content_of(scratch / "page.html"), testing::StartsWith("<!doctype html>"));
}

TEST_F(HtmlOption, NeverReplacesAnInput) {
  const std::string trace = content_of(scratch / "trace.json");
  const Outcome outcome = scratch.run("hetscope report trace.json --html ./trace.json");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("trace.json"));
  EXPECT_EQ(content_of(scratch / "trace.json"), trace);
}

TEST_F(HtmlOption, NamesAFileThatCannotBeWritten) {
  const Outcome outcome = scratch.run("hetscope report trace.json --html missing/page.html");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("missing"));
}

}  // namespace
}  // namespace hetscope::test

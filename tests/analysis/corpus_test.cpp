#include <gtest/gtest.h>

#include "analysis/blame/critical_path.hpp"
#include "analysis/blame/elapsed.hpp"
#include "analysis/efficiency/cycles.hpp"
#include "analysis/graph/replay.hpp"
#include "analysis/sync/clock_repair.hpp"
#include "importers/load.hpp"
#include "support/invariants.hpp"

namespace hetscope::test {
namespace {

TEST(Corpus, TheCriticalPathAnUnchangedReplayAndTheLedgersGiveTheWindow) {
  const std::filesystem::path corpus = SOURCE_FOLDER "/../shared/corpus/traces";
  if (!std::filesystem::exists(corpus)) GTEST_SKIP() << "no corpus at " << corpus;
  for (const char* format : {"kineto", "otf2", "nsys", "rocm"}) {
    for (const std::filesystem::path& input : std::filesystem::directory_iterator{corpus / format}) {
      Trace trace = load_trace(std::array{input});
      const RankDirectory directory{trace, {}};
      const TraceIndex run{trace, directory, repair_clocks(trace, directory)};
      const SteadyState steady = find_steady_state(run, {});
      const Graph graph{run, steady, trace.health};
      Report report;
      rate_regions(run, graph, report);
      EXPECT_EQ(report.critical_path.total().time, run.window.length()) << input;
      EXPECT_EQ(graph[graph.end()].time, run.window.end) << input;
      EXPECT_EQ(saving_of(graph, trace.paths, {}, ReplayScope::run), Duration{}) << input;
      EXPECT_EQ(elapsed_time(run, graph).total().time, run.window.length() * std::ssize(run.ranks)) << input;
      for (const ProcessCycles& process : count_cycles(run, graph, steady).processes)
        EXPECT_EQ(process.total(), run.window.length() * static_cast<Duration::rep>(process.processors))
            << input;
    }
  }
}

TEST(Corpus, EveryReportIsSound) {
  const std::filesystem::path corpus = SOURCE_FOLDER "/../shared/corpus/traces";
  if (!std::filesystem::exists(corpus)) GTEST_SKIP() << "no corpus at " << corpus;
  for (const char* folder : {"kineto", "otf2", "nsys", "rocm", "field"}) {
    for (const std::filesystem::path& input : std::filesystem::directory_iterator{corpus / folder}) {
      const std::string name = input.filename();
      const bool is_refused = name.starts_with("caliper") || name.starts_with("nvprof");
      EXPECT_EQ(is_refused ? std::vector<std::string>{} : broken_invariants(Facts::of(input)),
                std::vector<std::string>{})
          << input;
    }
  }
}

}  // namespace
}  // namespace hetscope::test

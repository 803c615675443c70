#include "analysis/index/adaptive_loops.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "analysis/thresholds.hpp"
#include "trace/operator_paths.hpp"

namespace hetscope {
namespace {

std::vector<Span> loops_in_turn(const Rank& rank, const CallTree& /*paths*/) {
  return rank.polling.handled_in_turn;
}

/// Those that stop asking about a task before it has ended, and do not wait for it instead.
std::vector<Span> loops_in_vain(const Rank& rank, const CallTree& paths) {
  std::map<std::pair<ThreadId, SubjectId>, Span> failures;
  for (const Call& call : rank.shard->calls) {
    if (!call.subject || !rank.drives(call.thread) || operator_on(paths, call.path)) continue;
    const std::pair key{call.thread, call.subject};
    if (call.found_unfinished)
      failures.try_emplace(key, call.time, call.path).first->second.time.end = call.time.end;
    else
      failures.erase(key);
  }
  std::vector<Interval> doubts;
  for (const Doubt& doubt : rank.polling.doubts) doubts.push_back(doubt.time);
  const IntervalSet stated{std::move(doubts)};
  std::vector<Span> loops;
  for (const auto& [key, loop] : failures) {
    if (rank.waiting[key.first].parts_in(loop.time).empty() && stated.parts_in(loop.time).empty())
      loops.push_back(loop);
  }
  return loops;
}

void note(const TraceIndex& run, std::vector<Span> (*find)(const Rank&, const CallTree&),
          std::string_view what, Health& health) {
  const CallTree& paths = run.trace.paths;
  std::map<PathId, Duration> times;
  Duration longest{};
  for (const Rank& rank : run.ranks) {
    std::vector<Interval> own;
    for (const auto& [time, path] : find(rank, paths)) {
      own.push_back(time);
      times[path] += time.length();
    }
    longest = std::max(longest, IntervalSet{std::move(own)}.length());
  }
  run.group.sum(times);
  const double share = ratio(run.group.most(longest), run.window.length());
  if (!run.group.is_first() || share < thresholds::notable_doubt) return;
  const PathId query = std::ranges::max_element(times, {}, [](const auto& own) { return own.second; })->first;
  const Frame& caller = paths.frame(paths.in_program(query));
  const std::string file = std::filesystem::path{caller.file}.filename();
  health.explain(
      Anomaly::adaptive_loop,
      fmt::format("A loop{} {}", caller.line == 0 ? "" : fmt::format(" at {}:{}", file, caller.line), what));
}

}  // namespace

void note_adaptive_loops(const TraceIndex& run, Health& health) {
  note(run, loops_in_turn,
       "takes tasks in the order in which they end, and a faster task can change that order. The savings are "
       "right if the loop does the same work for each task that ends, and launches no further task for it. "
       "Otherwise a faster task may save much more, or less.",
       health);
  note(run, loops_in_vain,
       "queries a task, and moves on before that has ended. If it would stop as soon as a query succeeds, a "
       "faster task may save more than is shown.",
       health);
}

}  // namespace hetscope

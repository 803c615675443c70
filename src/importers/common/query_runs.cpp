#include "importers/common/query_runs.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace hetscope {
namespace {

constexpr std::size_t fewest_repeats = 2;
/// The copies between two queries take at most this part of the time.
constexpr int copy_part = 10;

/// The queries of one round follow each other much sooner than the rounds do.
QueryRun run_of(std::vector<CallId> queries, const Shard& shard) {
  const Interval time = shard.calls[queries.front()].time.hull(shard.calls[queries.back()].time);
  const Duration least_pause = time.length() / static_cast<int>(2 * queries.size());
  const auto pause = std::adjacent_find(queries.rbegin(), queries.rend() - 2, [&](CallId one, CallId before) {
    return shard.calls[one].time.begin - shard.calls[before].time.begin >= least_pause;
  });
  const Duration last_round = time.end - shard.calls[pause[1]].time.begin;
  return {std::move(queries), time, last_round};
}

struct OpenRun {
  std::vector<CallId> queries;
  std::set<PathId> places;
  Duration copying{};  ///< since the last query

  /// Once it has come back to a place, a new place belongs to another loop.
  [[nodiscard]] bool goes_on_with(const Call& query, const Shard& shard) const {
    return copying <= (query.time.begin - shard.calls[queries.back()].time.begin) / copy_part &&
           (queries.size() == places.size() || places.contains(query.path));
  }
};

}  // namespace

std::map<ThreadId, std::vector<QueryRun>> find_query_runs(const Shard& shard) {
  const auto is_unknown = [&](CallId id) {
    const Call& call = shard.calls[id];
    return call.meaning == Meaning::test && !call.found_unfinished && shard.awaits[id].empty();
  };
  if (std::ranges::none_of(shard.calls.ids(), is_unknown)) return {};
  Table<CallId, Duration> copies(shard.calls.size());
  for (const Task& task : shard.tasks) {
    if (task.launch && task.kind == TaskKind::copy) copies[task.launch] += task.time.length();
  }

  std::map<ThreadId, std::vector<QueryRun>> runs;
  Table<ThreadId, OpenRun> open(shard.threads.size());
  const auto close = [&](ThreadId thread) {
    OpenRun run = std::exchange(open[thread], {});
    if (run.queries.size() < run.places.size() + fewest_repeats) return;
    if (QueryRun own = run_of(std::move(run.queries), shard); !own.time.empty())
      runs[thread].push_back(std::move(own));
  };
  for (const CallId id : shard.calls.ids()) {
    const Call& call = shard.calls[id];
    OpenRun& run = open[call.thread];
    if (is_unknown(id)) {
      if (!run.queries.empty() && !run.goes_on_with(call, shard)) close(call.thread);
      run.queries.push_back(id);
      run.places.insert(call.path);
      run.copying = {};
    } else if (call.meaning == Meaning::other || call.meaning == Meaning::wait || copies[id] > Duration{}) {
      run.copying += copies[id];
    } else if (!run.queries.empty()) {
      close(call.thread);
    }
  }
  for (const ThreadId thread : shard.threads.ids()) close(thread);
  return runs;
}

}  // namespace hetscope

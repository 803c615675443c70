#include "analysis/blame/elapsed.hpp"

#include "analysis/blame/blame.hpp"
#include "analysis/index/lanes.hpp"

namespace hetscope {
namespace {

/// Of several threads, those with the first of these have the instant.
enum class Claim : std::uint8_t { works, awaits_task, waits, works_aside, untraced, hands_over };

struct Row {
  Interval time;
  PathId path;
  Claim claim;
};

Table<ThreadId, IntervalSet> hand_overs_of(const Rank& rank) {
  Table<ThreadId, std::vector<Interval>> times(rank.shard->threads.size());
  for (const PeerWait& wait : rank.peer_waits) {
    if (wait.thread && wait.kind == WaitKind::hand_over) times[wait.thread].push_back(wait.time);
  }
  Table<ThreadId, IntervalSet> sets;
  for (std::vector<Interval>& own : times) sets.add(IntervalSet{std::move(own)});
  return sets;
}

void add_thread(const Rank& rank, ThreadId thread, const IntervalSet& hand_overs, Lane<Row>& lane) {
  const auto add = [&](Interval time, PathId path, Claim claim) {
    // A thread has several rows for an instant here, and its first claim is the true one.
    lane.add_beneath({time, path, Claim::hands_over});
    hand_overs.visit_gaps(
        time, [&](Interval part) { lane.add_beneath({part, path, std::max(claim, Claim::waits)}); });
    if (claim == Claim::works)
      rank.waiting[thread].visit_gaps(time, [&](Interval part) { lane.add_beneath({part, path, claim}); });
  };
  const Interval life = rank.shard->threads[thread].life;
  Time reach = life.begin;
  for (const Slice& slice : rank.timelines[thread]) {
    if (reach < slice.time.begin) add({reach, slice.time.begin}, CallTree::root, Claim::untraced);
    const bool is_parked = slice.state == ThreadState::parked || rank.standby_calls.contains(slice.path);
    const Claim active = rank.drives(thread) ? Claim::works : Claim::works_aside;
    add(slice.time, slice.path, is_parked ? Claim::hands_over : active);
    reach = slice.time.end;
  }
}

}  // namespace

CostByPath elapsed_time(const TraceIndex& run, const Graph& graph) {
  std::map<Site, std::vector<Row>> blamed;
  blame_host_waits(run, graph, [&](const BlameRecord& record) {
    // The delays between tasks stay with the call that waits.
    if (record.culprit != nullptr)
      blamed[record.waiter].push_back({record.time, record.path, Claim::awaits_task});
  });
  CostByPath path_costs;
  for (const Rank& rank : run.ranks) {
    const Table<ThreadId, IntervalSet> hand_overs = hand_overs_of(rank);
    std::vector<Row> rows;
    for (const ThreadId thread : rank.shard->threads.ids()) {
      Lane<Row> lane{rows};
      lane.add_layer(std::move(blamed[{rank.index, thread}]));
      if (rank.leads(thread)) add_thread(rank, thread, hand_overs[thread], lane);
    }
    sort_runs(rows, {}, [](const Row& row) { return row.time.begin; });
    const auto book = [&](const Row& row, Duration share) { path_costs.book(row.path, {.time = share}); };
    path_costs.book(CallTree::root, {.time = share_among_first(rows, run.window, &Row::claim, book)});
  }
  run.group.sum(path_costs);
  return path_costs;
}

}  // namespace hetscope

#include "analysis/index/peer_waits.hpp"

#include <tuple>

#include "analysis/index/named_paths.hpp"
#include "base/sort_runs.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

/// Whether a thread that launches tasks is held up by its wait. A library's worker only has nothing to do,
/// and PyTorch's forward and backward threads take turns.
bool is_held_up(const Rank& rank, const CallTree& paths, const PeerWait& wait, const Participant& waker) {
  if (!rank.shard->threads[wait.thread].is_main && paths.in_program(wait.path) == CallTree::root)
    return false;
  return waker.rank != rank.id || !rank.drives(waker.thread) ||
         !passes(paths, wait.path, std::array{frame_names::backward_pass});
}

/// `dependencies` are those of one waiter, with the sync point that completes last at the end.
void add_waits(const SyncPoints& sync_points, const CallTree& paths, Rank& rank,
               std::span<const SyncDependency> dependencies) {
  const Participant& participant = dependencies.front().participant;
  const SyncPoint& last = sync_points[dependencies.back().sync_point];
  PeerWait wait{.time = {participant.time.begin,
                         std::clamp(last.completes, participant.time.begin, participant.time.end)},
                .kind = last.kind,
                .sync_point = dependencies.back().sync_point,
                .thread = participant.thread,
                .kernel = participant.kernel};
  if (participant.kernel) wait.path = rank.shard->tasks[participant.kernel].path;
  if (participant.call) wait.path = rank.shard->calls[participant.call].path;
  if (wait.kind == WaitKind::hand_over && participant.call && rank.drives(participant.thread) &&
      is_held_up(rank, paths, wait, sync_points.last_arrival(wait.sync_point)))
    wait.kind = WaitKind::lock;
  if (!wait.time.empty()) rank.peer_waits.push_back(wait);

  if (sync_points[dependencies.front().sync_point].kind != WaitKind::absent_rank) return;
  wait.time = {wait.time.end, participant.time.end};
  wait.kind = WaitKind::absent_rank;
  if (!wait.time.empty()) rank.peer_waits.push_back(wait);
}

void list_dependencies(const SyncPoints& sync_points, const RankDirectory& directory, std::span<Rank> ranks) {
  Table<RankId, std::size_t> counts(directory.size());
  for (const SyncPointId sync_point : sync_points.ids()) {
    for (const Participant& participant : sync_points.waiters(sync_point)) ++counts[participant.rank];
  }
  for (Rank& rank : ranks) rank.dependencies.reserve(counts[rank.id]);
  for (const SyncPointId sync_point : sync_points.ids()) {
    for (Participant participant : sync_points.waiters(sync_point)) {
      if (!directory.owns(participant.rank)) continue;
      Rank& rank = ranks[directory[participant.rank].index];
      if (participant.call) participant.time.begin = rank.polling.wait_begins[participant.call];
      rank.dependencies.push_back({participant, sync_point});
    }
  }
}

}  // namespace

void find_peer_waits(const SyncPoints& sync_points, const RankDirectory& directory, const CallTree& paths,
                     std::span<Rank> ranks) {
  list_dependencies(sync_points, directory, ranks);
  const auto waiter = [](const SyncDependency& p) {
    return std::tuple{p.participant.thread, p.participant.kernel, p.participant.time};
  };
  for (Rank& rank : ranks) {
    // A peer that comes late to a Sendrecv is both, and counts as a late sender. The sync points' own order
    // depends on the group, so it must break no tie.
    const auto tie_break = [&](const SyncDependency& p) {
      const SyncPoint& sync_point = sync_points[p.sync_point];
      return std::tuple{sync_point.completes, sync_point.kind == WaitKind::late_sender,
                        sync_point.kind,      sync_points.last_arrival(p.sync_point),
                        sync_point.name,      p.participant.call};
    };
    sort_runs(rank.dependencies, [&](const SyncDependency& a, const SyncDependency& b) {
      return waiter(a) != waiter(b) ? waiter(a) < waiter(b) : tie_break(a) < tie_break(b);
    });
    auto kept = rank.dependencies.begin();
    for (auto first = rank.dependencies.begin(), end = first; first != rank.dependencies.end(); first = end) {
      while (end != rank.dependencies.end() && waiter(*end) == waiter(*first)) ++end;
      add_waits(sync_points, paths, rank, {first, end});
      // A receive that merely began during a call that waited for another is no proof of a dependency.
      for (const SyncDependency& dependency : std::span{first, end}) {
        const SyncPoint& sync_point = sync_points[dependency.sync_point];
        const bool is_chance = sync_point.kind == WaitKind::late_receiver &&
                               sync_point.completes > dependency.participant.time.begin &&
                               &dependency != &*std::prev(end);
        if (!is_chance && sync_point.kind != WaitKind::absent_rank) *kept++ = dependency;
      }
    }
    rank.dependencies.erase(kept, rank.dependencies.end());
  }
}

}  // namespace hetscope

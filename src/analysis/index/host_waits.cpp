#include "analysis/index/host_waits.hpp"

namespace hetscope {
namespace {

/// When a thread that submits tasks works, or waits for a device itself.
IntervalSet when_drivers_are_active(const Rank& rank, const CallTree& paths) {
  std::vector<Interval> active;
  Table<ThreadId, std::vector<Interval>> peer_waits(rank.shard->threads.size());
  for (const PeerWait& wait : rank.peer_waits) {
    if (wait.thread) peer_waits[wait.thread].push_back(wait.time);
  }
  for (const ThreadId thread : rank.drivers) {
    std::vector<Interval> idle = std::move(peer_waits[thread]);
    for (const Slice& slice : rank.timelines[thread]) {
      // Without samples, only its origin tells that a call may block.
      const bool may_block = !slice.is_sampled && paths.frame(slice.path).origin == Origin::system;
      if (may_block || slice.state == ThreadState::parked || rank.standby_calls.contains(slice.path))
        idle.push_back(slice.time);
    }
    IntervalSet{std::move(idle)}.visit_gaps(rank.shard->threads[thread].life,
                                            [&](Interval part) { active.push_back(part); });
  }
  return IntervalSet{std::move(active)};
}

}  // namespace

std::vector<HostWait> waits_of_host(const Rank& rank, const CallTree& paths) {
  const auto is_own = [&](const HostWait& wait) { return rank.leads(rank.shard->calls[wait.call].thread); };
  if (std::ranges::all_of(rank.waits, is_own)) return rank.waits;
  const IntervalSet active = when_drivers_are_active(rank, paths);
  std::vector<HostWait> waits;
  for (const HostWait& wait : rank.waits) {
    if (is_own(wait))
      waits.push_back(wait);
    else
      active.visit_gaps(wait.time, [&](Interval part) { waits.push_back({part, wait.call}); });
  }
  return waits;
}

}  // namespace hetscope

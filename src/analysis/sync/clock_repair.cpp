#include "analysis/sync/clock_repair.hpp"

#include <map>

#include "analysis/sync/matching.hpp"
#include "analysis/thresholds.hpp"
#include "trace/change_times.hpp"

namespace hetscope {
namespace {

constexpr Duration unbounded = Duration::max() / 4;

/// What the known dependencies say of one clock.
struct Bounds {
  Duration need{};            ///< it must be later by this
  Duration room = unbounded;  ///< and may be later by this

  Bounds& operator+=(const Bounds& other) {
    return *this = {std::max(need, other.need), std::min(room, other.room)};
  }
};

void repair_devices(Shard& shard, Health& health) {
  std::map<DeviceId, Bounds> bounds;
  for (const Task& task : shard.tasks) {
    if (!task.is_work() || !task.launch) continue;
    Duration& need = bounds[task.device].need;
    need = std::max(need, shard.calls[task.launch].time.begin - task.time.begin);
  }
  for (const CallId call : shard.calls.ids()) {
    for (const TaskId id : shard.awaits[call]) {
      const Task& task = shard.tasks[id];
      const bool may_return_first = task.launch == call && task.direction == Direction::to_device;
      if (!task.is_work() || may_return_first) continue;
      Duration& room = bounds[task.device].room;
      room = std::min(room, shard.calls[call].time.end - task.time.end);
    }
  }
  for (Task& task : shard.tasks) {
    if (!task.is_work()) continue;
    const Duration by = std::min(bounds[task.device].need, bounds[task.device].room);
    if (by <= Duration{}) continue;
    task.time = {task.time.begin + by, task.time.end + by};
    health.count(Anomaly::repaired_clock);
  }
  for (const TaskId id : shard.tasks.ids()) {
    Task& marker = shard.tasks[id];
    if (marker.is_work()) continue;
    for (const TaskId need : shard.needs[id])
      marker.time.begin = marker.time.end = std::max(marker.time.end, shard.tasks[need].time.end);
  }
}

/// The two latest of some times that belong to different ranks.
class Latest {
 public:
  void add(Time time, RankId rank) {
    if (time > first_ && rank != rank_) second_ = first_;
    if (time <= first_ && rank != rank_) second_ = std::max(second_, time);
    if (time > first_) std::tie(first_, rank_) = std::pair{time, rank};
  }
  [[nodiscard]] Time without(RankId rank) const { return rank == rank_ ? second_ : first_; }

 private:
  Time first_ = Time::min();
  Time second_ = Time::min();
  RankId rank_;
};

Table<RankId, Bounds> bounds_of_ranks(const SyncPoints& sync_points, const Table<RankId, Duration>& offsets) {
  Table<RankId, Bounds> bounds(offsets.size());
  const auto negated = [](Time time) { return Time{-time.time_since_epoch()}; };
  for (const SyncPointId sync_point : sync_points.ids()) {
    if (!sync_points[sync_point].is_certain) continue;
    Latest arrival;
    Latest negated_exit;
    for (const Participant& participant : sync_points.arrivals(sync_point))
      arrival.add(participant.time.begin + offsets[participant.rank], participant.rank);
    for (const Participant& participant : sync_points.waiters(sync_point)) {
      const Time exit = participant.time.end + offsets[participant.rank];
      negated_exit.add(negated(exit), participant.rank);
      if (const Time last = arrival.without(participant.rank); last != Time::min())
        bounds[participant.rank].need = std::max(bounds[participant.rank].need, last - exit);
    }
    for (const Participant& participant : sync_points.arrivals(sync_point)) {
      const Time first_exit = negated_exit.without(participant.rank);
      if (first_exit == Time::min()) continue;
      Duration& room = bounds[participant.rank].room;
      room = std::min(room, negated(first_exit) - participant.time.begin - offsets[participant.rank]);
    }
  }
  return bounds;
}

/// Where no offset satisfies all, as with clocks that drift, a rank stops halfway between its two bounds.
/// Returns whether any has moved against the others.
bool repair_ranks(Trace& trace, const RankDirectory& directory, const SyncPoints& sync_points) {
  Table<RankId, Duration> offsets(directory.size());
  bool has_moved = true;
  for (int round = 0; round < thresholds::most_repair_rounds && has_moved; ++round) {
    has_moved = false;
    Table<RankId, Bounds> bounds = bounds_of_ranks(sync_points, offsets);
    directory.group.sum(bounds);
    for (const RankId rank : directory.ids()) {
      const auto [need, room] = bounds[rank];
      const Duration step = std::min(need, (need + room + Duration{1}) / 2);
      offsets[rank] += std::max(step, Duration{});
      has_moved |= step > Duration{};
    }
  }
  const Duration common = std::ranges::min(offsets);
  for (const RankId rank : directory.ids()) {
    if (!directory.owns(rank) || offsets[rank] == common) continue;
    change_times(trace.shards[directory[rank].index],
                 [&](Time time) { return time + offsets[rank] - common; });
    trace.health.count(Anomaly::shifted_rank);
  }
  return std::ranges::max(offsets) != common;
}

}  // namespace

SyncPoints repair_clocks(Trace& trace, const RankDirectory& directory) {
  for (Shard& shard : trace.shards) repair_devices(shard, trace.health);
  {
    Health health;
    SyncPoints sync_points = match_partners(trace, directory, health);
    if (directory.size() < 2 || !repair_ranks(trace, directory, sync_points)) {
      trace.health += health;
      return sync_points;
    }
  }
  return match_partners(trace, directory, trace.health);
}

}  // namespace hetscope

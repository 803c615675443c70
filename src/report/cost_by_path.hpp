#pragma once

#include <cstdint>
#include <map>

#include "base/time.hpp"
#include "trace/call_tree.hpp"

namespace hetscope {

/// What was booked to a call path. All fields merge by addition.
struct Cost {
  Duration time{};
  Duration sampled{};      ///< the part of `time` that was assigned to this path by sampling
  Duration overlapped{};   ///< the part during which the other side was busy too
  Duration startup{};      ///< the part before the device's first task
  Duration shutdown{};     ///< the part after its last
  Duration standby{};      ///< the part that a thread which drives no device spent parked
  Duration critical{};     ///< the part of some blame that the culprit spent on the critical path
  Duration active{};       ///< of a thread's time, the part that it neither waited nor was preempted
  Duration system{};       ///< the part in the kernel
  Duration page_faults{};  ///< part of `system`
  Duration preempted{};
  Duration blocked{};
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;

  Cost& operator+=(const Cost& other) {
    time += other.time;
    sampled += other.sampled;
    overlapped += other.overlapped;
    startup += other.startup;
    shutdown += other.shutdown;
    standby += other.standby;
    critical += other.critical;
    active += other.active;
    system += other.system;
    page_faults += other.page_faults;
    preempted += other.preempted;
    blocked += other.blocked;
    count += other.count;
    bytes += other.bytes;
    return *this;
  }
};

/// Costs by call path, in the order of the paths' ids.
class CostByPath {
 public:
  void book(PathId path, const Cost& cost) {
    entries_[path] += cost;
    total_ += cost;
  }
  CostByPath& operator+=(const CostByPath& other) {
    for (const auto& [path, cost] : other.entries_) book(path, cost);
    return *this;
  }

  [[nodiscard]] const Cost& total() const { return total_; }
  [[nodiscard]] bool contains(PathId path) const { return entries_.contains(path); }
  Cost operator[](PathId path) const { return contains(path) ? entries_.at(path) : Cost{}; }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  std::map<PathId, Cost> entries_;
  Cost total_;

  HETSCOPE_FIELDS(CostByPath, entries_, total_)
};

}  // namespace hetscope

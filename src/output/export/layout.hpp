#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/blame/blame_timeline.hpp"

namespace hetscope {

/// One bar in a trace viewer.
struct Bar {
  Interval time;
  PathId path;  ///< it bears the name of the innermost frame
  std::uint32_t depth = 0;
  CallId call;
  TaskId task;
};

/// A thread, or one lane of a stream.
struct Row {
  std::string name;
  std::uint32_t rank = 0;  ///< the index of its shard
  ThreadId thread;
  DeviceId device;
  std::uint32_t stream = 0;
  std::vector<Bar> bars;  ///< properly nested; by begin, outer first

  /// Goes through the bars' begins and ends in time order.
  template <class Enter, class Leave>
  void walk(const Enter& enter, const Leave& leave) const {
    std::vector<const Bar*> open;
    for (const Bar& bar : bars) {
      for (; open.size() > bar.depth; open.pop_back()) leave(*open.back());
      enter(bar);
      open.push_back(&bar);
    }
    for (; !open.empty(); open.pop_back()) leave(*open.back());
  }
};

using RowId = Id<struct RowTag>;

/// A run as viewers want it, who take bars that overlap in one row for caller and callee.
class Layout {
 public:
  explicit Layout(const BlameTimeline& blame_timeline);

  /// By rank, and in each the threads first. Each of a rank's devices has a row, if only an empty one.
  [[nodiscard]] const Table<RowId, Row>& rows() const { return rows_; }
  /// None for no place.
  [[nodiscard]] RowId row_of(const Site& site) const;
  /// Nanoseconds since the first of all bars, waits and episodes.
  [[nodiscard]] std::uint64_t stamp(Time time) const {
    return static_cast<std::uint64_t>(Interval{begin_, time}.length().count());
  }

 private:
  struct OfRank {
    Table<ThreadId, RowId> threads;
    Table<TaskId, RowId> tasks;
  };

  void add_streams(const BlameTimeline& blame_timeline, const Rank& rank);

  Table<RowId, Row> rows_;
  std::vector<OfRank> ranks_;
  Time begin_;
};

/// Gives each interval, in the order of their begins, the first lane in which it overlaps no other.
class Lanes {
 public:
  std::size_t place(Interval time);

 private:
  std::multimap<Time, std::size_t> taken_until_;
  std::set<std::size_t> free_;
};

/// "stream 7", "stream 7, lane 2", ...
std::string name_of_lane(const std::string& name, std::size_t lane);

}  // namespace hetscope

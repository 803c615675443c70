#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/blame/blame.hpp"

namespace hetscope {

/// A stretch of the critical path, or of some blame.
struct BlameInterval {
  Interval time;
  PathId path;  ///< the entry under which the report lists it
  Site site;    ///< where that ran
  Site waiter;
  DeviceId idle_device;
};

struct Wait {
  Interval time;
  Site waiter;
  std::string_view kind;
};

/// When and where all that happened which a report only adds up. Each list is in time order.
struct BlameTimeline {
  BlameTimeline(const TraceIndex& source, const Graph& graph, IntervalSet wanted);

  [[nodiscard]] bool covers(Interval time) const {
    return scope.parts().empty() || !scope.parts_in({time.begin, time.end + Duration{1}}).empty();
  }

  const TraceIndex& run;
  IntervalSet scope;  ///< the lists have what reaches into this time; if it is empty, all
  std::vector<BlameInterval> critical_path;
  std::vector<BlameInterval> blame;  ///< for waits of both kinds, and for idle devices
  std::vector<Wait> waits;
};

}  // namespace hetscope

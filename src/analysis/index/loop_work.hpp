#pragma once

#include <map>

#include "analysis/index/timeline.hpp"

namespace hetscope {

/// What a thread does between the calls of a loop of queries, apart from sleeping and going round.
struct LoopWork {
  Duration time{};
  Duration unknown{};               ///< in which the thread was held up, or no sample tells
  Time end;                         ///< from then on, the loop mostly idles
  std::map<PathId, Duration> body;  ///< the part of `time` whose code is known
};

/// `query` is the path of the call that ends the loop.
LoopWork measure_work(const Timeline& timeline, const CallTree& paths, Interval loop, PathId query);

}  // namespace hetscope

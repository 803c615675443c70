#pragma once

#include <span>
#include <vector>

#include "trace/trace.hpp"

namespace hetscope {

/// Within a rank, stands for stretches that share their samples. Those tell how much of all the stretches
/// each call path has, but not how much of each one.
enum class PoolId : std::uint16_t { none };

/// A piece of a thread's life with one innermost call path.
struct Slice {
  Interval time;
  PathId path;
  bool is_sampled : 1 = false;
  CpuUse use : 3 = CpuUse::user;
  ThreadState state = ThreadState::running;
  PoolId pool = PoolId::none;
};

/// What a thread was doing: disjoint slices in time order. A gap is time that the source did not trace.
using Timeline = std::vector<Slice>;

/// The slices that reach into `range`, not clipped.
std::span<const Slice> slices_in(const Timeline& timeline, Interval range);

/// Flattens nested spans.
Timeline exact_timeline(std::span<const Span> spans);

}  // namespace hetscope

#include "analysis/index/loop_work.hpp"

#include "analysis/thresholds.hpp"
#include "trace/waiting_paths.hpp"

namespace hetscope {
namespace {

enum class LoopState : std::uint8_t { works, rests, unknown };

LoopState state_in(const Slice& slice, const CallTree& paths) {
  const Frame& frame = paths.frame(slice.path);
  if (slice.use == CpuUse::preempted || frame.name == frame_names::unsampled ||
      frame.name == frame_names::profiler)
    return LoopState::unknown;
  const bool rests = !slice.is_sampled ? !is_user_code(frame.origin)
                                       : slice.state != ThreadState::running || is_call(frame.origin) ||
                                             is_spinning(paths, slice.path) ||
                                             ends_in(paths, slice.path, frame_names::any_sleep);
  return rests ? LoopState::rests : LoopState::works;
}

/// Pooled samples do not say which rounds work. But rounds that idle would not keep the pace of the others.
bool keeps_pace(Interval work, std::int64_t work_gaps, Interval tail, std::int64_t tail_gaps) {
  if (work_gaps == 0 || tail_gaps == 0) return false;
  const double change = ratio(tail.length() / tail_gaps, work.length() / work_gaps);
  return change < thresholds::like_pace && change * thresholds::like_pace > 1;
}

}  // namespace

LoopWork measure_work(const Timeline& timeline, const CallTree& paths, Interval loop, PathId query) {
  LoopWork work{.end = loop.begin};
  Duration most_surplus{};
  std::int64_t gaps = 0;
  std::int64_t gaps_of_work = 0;  // up to its end
  const auto add_gap = [&](Interval gap) {
    ++gaps;
    const std::span<const Slice> slices = slices_in(timeline, gap);
    Duration time = gap.length();
    for (const Slice& slice : slices) {
      const LoopState state = state_in(slice, paths);
      if (state != LoopState::works) time -= slice.time.clip(gap).length();
      if (state == LoopState::unknown) work.unknown += slice.time.clip(gap).length();
    }
    if (time <= thresholds::least_work_between_polls) return;
    work.time += time;
    for (const Slice& slice : slices) {
      // A range around the whole loop does not tell its code from other code.
      const bool is_around =
          !slice.is_sampled && paths.common_caller(slice.path, paths.parent(query)) == slice.path;
      if (!is_around && state_in(slice, paths) == LoopState::works)
        work.body[slice.path] += slice.time.clip(gap).length();
    }
    // An interrupt in an idle stretch does not make up for that stretch.
    const Duration surplus = work.time - (gap.end - loop.begin - work.unknown) / thresholds::busy_loop_part;
    if (surplus <= most_surplus) return;
    most_surplus = surplus;
    work.end = gap.end;
    gaps_of_work = gaps;
  };
  for (Time reach = loop.begin; const Slice& slice : slices_in(timeline, loop)) {
    if (!slice.is_sampled && paths.frame(slice.path).origin == Origin::device)
      add_gap({std::exchange(reach, slice.time.end), slice.time.begin});
  }
  if (keeps_pace({loop.begin, work.end}, gaps_of_work, {work.end, loop.end}, gaps - gaps_of_work))
    work.end = loop.end;
  return work;
}

}  // namespace hetscope

#pragma once

#include "trace/trace.hpp"

namespace hetscope {

/// Puts a shard on another clock. `convert` maps a Time to a Time, and keeps their order.
template <class Convert>
void change_times(Shard& shard, Convert convert) {
  const auto change = [&](Interval& time) {
    if (time != never) time = {convert(time.begin), convert(time.end)};
  };
  for (Thread& thread : shard.threads) {
    change(thread.life);
    for (Span& span : thread.spans) change(span.time);
    for (Span& range : thread.ranges) change(range.time);
    for (Sample& sample : thread.samples) sample.time = convert(sample.time);
    for (Preemption& preemption : thread.preemptions) change(preemption.time);
  }
  for (Call& call : shard.calls) change(call.time);
  for (Task& task : shard.tasks) change(task.time);
  for (Interval& time : shard.profiler) change(time);
  for (Wakeup& wakeup : shard.wakeups) wakeup.time = convert(wakeup.time);
  for (Step& step : shard.steps) change(step.time);
  for (Meter& meter : shard.meters) {
    for (Consumption& reading : meter.readings) change(reading.time);
  }
}

}  // namespace hetscope

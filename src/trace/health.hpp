#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.hpp"

namespace hetscope {

/// Every way in which input can be damaged or incomplete. `anomalies` below describes each, in this order.
enum class Anomaly : std::uint8_t {
  bad_bytes,
  cut_file,
  bad_record,
  lost_record,
  unread_record,
  stopped_recording,
  unrecorded_program,
  unsampled_process,
  untimed_task,
  impossible_time,
  launch_without_task,
  absent_rank,
  disjoint_rank,
  unrecorded_api,
  uncounted_visit,
  abandoned_visit,
  counted_run,
  unmatched_count,
  partial_source,
  failed_program,
  unexplained_wait,
  adaptive_loop,
  limited_recording,
  unstarted_device,
  unmatched_message,
  skipped_file,
  unread_detail,
  unknown_record,
  task_without_launch,
  task_before_launch,
  repaired_clock,
  shifted_rank,
  effect_before_cause,
  dropped_edge,
  inferred_edge,
  overlapping_tasks,
  inferred_wait,
  unresolved_query,
  unresolved_stream_wait,
  copy_without_size,
  unpriced_transfer,
  crossing_span,
  unpaired_mark,
  truncated_stack,
  missing_symbols,
};

enum class Severity : std::uint8_t {
  loss,     ///< something that happened is missing from the figures
  partial,  ///< what was given is whole, but is not all of the run
  notice,   ///< all is there, but a detail is inferred or unknown
};

struct AnomalyInfo {
  Anomaly anomaly;
  std::string_view key;
  Severity severity;
  std::string_view label;
};

inline constexpr auto anomalies = std::to_array<AnomalyInfo>({
    {Anomaly::bad_bytes, "bad_bytes", Severity::loss, "places with damaged bytes"},
    {Anomaly::cut_file, "cut_file", Severity::loss, "files cut short"},
    {Anomaly::bad_record, "bad_record", Severity::loss, "unusable records"},
    {Anomaly::lost_record, "lost_record", Severity::loss, "records lost while recording"},
    {Anomaly::unread_record, "unread_record", Severity::loss, "records of kinds that hetscope does not read"},
    {Anomaly::stopped_recording, "stopped_recording", Severity::loss, "processes recorded in part"},
    {Anomaly::unrecorded_program, "unrecorded_program", Severity::loss, "programs not recorded"},
    {Anomaly::unsampled_process, "unsampled_process", Severity::loss, "processes not sampled as asked"},
    {Anomaly::untimed_task, "untimed_task", Severity::loss, "tasks without times"},
    {Anomaly::impossible_time, "impossible_time", Severity::loss, "tasks with impossible times"},
    {Anomaly::launch_without_task, "launch_without_task", Severity::loss, "launches without a task"},
    {Anomaly::absent_rank, "absent_rank", Severity::partial, "ranks not given"},
    {Anomaly::disjoint_rank, "disjoint_rank", Severity::loss, "ranks that ran at another time"},
    {Anomaly::unrecorded_api, "unrecorded_api", Severity::loss, "libraries that were not recorded"},
    {Anomaly::uncounted_visit, "uncounted_visit", Severity::loss, "instrumented calls not counted"},
    {Anomaly::abandoned_visit, "abandoned_visit", Severity::loss,
     "instrumented calls left by a jump or an exception"},
    {Anomaly::counted_run, "counted_run", Severity::loss, "runs slowed by counters"},
    {Anomaly::unmatched_count, "unmatched_count", Severity::loss,
     "kernels whose counters are of another run"},
    {Anomaly::partial_source, "partial_source", Severity::partial, "kinds of data that the trace lacks"},
    {Anomaly::failed_program, "failed_program", Severity::notice, "programs that failed"},
    {Anomaly::unexplained_wait, "unexplained_wait", Severity::notice, "long waits of unknown cause"},
    {Anomaly::adaptive_loop, "adaptive_loop", Severity::notice, "loops that adapt to their tasks"},
    {Anomaly::limited_recording, "limited_recording", Severity::notice, "recordings of a part of their run"},
    {Anomaly::unstarted_device, "unstarted_device", Severity::notice, "programs whose CUDA never started"},
    {Anomaly::unmatched_message, "unmatched_message", Severity::notice, "communication without a partner"},
    {Anomaly::skipped_file, "skipped_file", Severity::notice, "other files skipped"},
    {Anomaly::unread_detail, "unread_detail", Severity::notice, "records of counters or I/O not read"},
    {Anomaly::unknown_record, "unknown_record", Severity::partial, "records of a newer hetscope skipped"},
    {Anomaly::task_without_launch, "task_without_launch", Severity::notice, "tasks without a launch"},
    {Anomaly::task_before_launch, "task_before_launch", Severity::notice, "tasks before their launch"},
    {Anomaly::repaired_clock, "repaired_clock", Severity::notice, "device times repaired"},
    {Anomaly::shifted_rank, "shifted_rank", Severity::notice, "ranks' clocks repaired"},
    {Anomaly::effect_before_cause, "effect_before_cause", Severity::notice, "effects before their cause"},
    {Anomaly::dropped_edge, "dropped_edge", Severity::notice, "circular dependencies dropped"},
    {Anomaly::inferred_edge, "inferred_edge", Severity::notice, "dependencies inferred"},
    {Anomaly::overlapping_tasks, "overlapping_tasks", Severity::notice, "overlaps within a stream"},
    {Anomaly::inferred_wait, "inferred_wait", Severity::notice, "waits with an inferred target"},
    {Anomaly::unresolved_query, "unresolved_query", Severity::notice, "queries of unknown result"},
    {Anomaly::unresolved_stream_wait, "unresolved_stream_wait", Severity::notice,
     "stream waits of unknown target"},
    {Anomaly::copy_without_size, "copy_without_size", Severity::notice, "copies of unknown size"},
    {Anomaly::unpriced_transfer, "unpriced_transfer", Severity::notice, "copies of unknown fixed cost"},
    {Anomaly::crossing_span, "crossing_span", Severity::notice, "crossing spans trimmed"},
    {Anomaly::unpaired_mark, "unpaired_mark", Severity::notice, "ranges without a begin or an end"},
    {Anomaly::truncated_stack, "truncated_stack", Severity::notice, "truncated stacks"},
    {Anomaly::missing_symbols, "missing_symbols", Severity::notice, "binaries missing or changed"},
});

static_assert([] {
  std::size_t index = 0;
  for (const AnomalyInfo& info : anomalies) {
    if (static_cast<std::size_t>(info.anomaly) != index++) return false;
  }
  return anomalies.back().anomaly == Anomaly::missing_symbols;
}());

/// How far a run's data can be trusted.
class Health {
 public:
  void count(Anomaly anomaly, std::uint64_t times = 1) {
    counts_.at(static_cast<std::size_t>(anomaly)) += times;
  }
  /// Counts, with a sentence for the user unless `times` is zero.
  void explain(Anomaly anomaly, std::string note, std::uint64_t times = 1);
  Health& operator+=(const Health& other);

  std::uint64_t operator[](Anomaly anomaly) const { return counts_.at(static_cast<std::size_t>(anomaly)); }
  /// By their anomalies, so those of losses come early; with `only`, those of that one.
  [[nodiscard]] std::vector<std::string> notes(std::optional<Anomaly> only = {}) const;

 private:
  std::array<std::uint64_t, anomalies.size()> counts_{};
  std::set<std::pair<Anomaly, std::string>> notes_;

  HETSCOPE_FIELDS(Health, counts_, notes_)
};

}  // namespace hetscope

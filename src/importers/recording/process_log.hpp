#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "base/sorted_map.hpp"
#include "base/time.hpp"
#include "format/core_records.hpp"
#include "format/energy_records.hpp"
#include "format/file.hpp"
#include "format/limits.hpp"
#include "format/mpi_records.hpp"
#include "format/region_records.hpp"
#include "format/stream_records.hpp"
#include "format/thread_records.hpp"
#include "importers/recording/details.hpp"
#include "importers/symbols/module.hpp"
#include "trace/trace.hpp"

namespace hetscope::recording {

using format::Field;

inline Duration to_duration(Field nanoseconds) {
  return Duration{static_cast<Duration::rep>(nanoseconds)};
}
inline Time to_time(Field nanoseconds) {
  return Time{to_duration(nanoseconds)};
}
inline Interval to_interval(Field begin, Field duration) {
  return {to_time(begin), to_time(begin + duration)};
}

/// Whether the thread's own CPU time raised it.
inline bool is_on_cpu(const format::Sample& sample) {
  return sample.state == format::State::running || sample.service != format::Service::unmeasured;
}

/// A call, with the records that came before it to describe it.
struct LoggedCall : format::Call {
  Field thread = 0;
  Details details;
  Id<LoggedCall> on_behalf_of;  ///< the index of the call that deferred its errand

  [[nodiscard]] format::Command command() const { return details.last<format::Command>(); }
  [[nodiscard]] Field event() const { return details.last<format::Event>().handle; }
  [[nodiscard]] Field errand() const { return details.last<format::Errand>().id; }
  [[nodiscard]] std::vector<Field> wait_list() const;
  [[nodiscard]] bool has(format::CallFlag flag) const { return (flags & flag) != 0; }
  [[nodiscard]] Interval time() const { return to_interval(begin, duration); }
};

struct LoggedActivity : format::Activity {
  std::optional<format::Shape> shape;
  Field graph_node = 0;
};

struct LoggedThread {
  std::optional<format::ThreadStart> start;
  std::optional<Time> end;
  std::vector<format::Sample> samples;
  std::vector<format::Overflow> overflows;
  std::vector<format::Preemption> preemptions;
  std::optional<format::Cores> cores;  ///< the last
  std::vector<format::Wait> waits;
  std::vector<format::ThreadEvent> events;
  std::vector<format::Mark> marks;
  std::vector<format::Work> works;
  std::map<Field, format::Function> functions;
  std::unordered_map<Field, format::Tally> tallies;  ///< the last of each
};

/// What places a process in its job, and says how whole its events file is.
struct ProcessOutline {
  std::filesystem::path file;
  format::Damage damage;
  std::uint64_t bad_records = 0;
  std::uint64_t lost_records = 0;

  format::Process process{};  ///< its pid is 0 if the record was lost
  Interval time = never;      ///< of all that the file tells of
  bool ended_in_order = false;
  format::Limit limit{0, format::no_time};
  std::unordered_map<Field, std::string> texts;
  std::vector<format::Exec> execs;  ///< by time; without those that failed
  std::vector<format::Notice> notices;
  std::optional<format::Rank> launched_as;
  std::optional<format::Rank> in_mpi;
  std::vector<format::ClockOffset> clock_offsets;

  Duration cpu_time{};  ///< as sampled
  std::size_t device_tasks = 0;
  bool has_untimed_directives = false;
  bool joins_collectives = false;  ///< of Gloo or NCCL
  bool is_torchrun = false;

  /// Empty if the id is none or its definition was lost.
  [[nodiscard]] std::string_view text(Field id) const;
  /// The file name of the executable.
  [[nodiscard]] std::string program() const;

  HETSCOPE_FIELDS(ProcessOutline, file, damage, bad_records, lost_records, process, time, ended_in_order,
                  limit, texts, execs, notices, launched_as, in_mpi, clock_offsets, cpu_time, device_tasks,
                  has_untimed_directives, joins_collectives, is_torchrun)
};

/// One events file: a process, from its start or its last exec to its end or its next.
struct ProcessLog : ProcessOutline {
  Duration writer_time{};
  std::unordered_map<Field, Module> modules;
  std::vector<std::variant<format::Frame, format::PythonFrame>> frames;  ///< callers first
  std::map<Field, LoggedThread> threads;
  std::vector<LoggedCall> calls;  ///< by begin
  DetailStore details;
  SortedMap<Field, format::Task> tasks;  ///< by command
  std::vector<LoggedActivity> activities;
  std::optional<format::HipClock> hip_clock;
  bool lacks_hip_tasks = false;
  std::vector<format::GraphEdge> graph_edges;
  std::vector<format::Overhead> overheads;
  std::vector<format::MovedPages> moved_pages;
  Migrations migrations;  ///< beside those
  std::vector<format::CoreLoad> core_loads;
  std::vector<format::Errand> errand_order;
  std::map<Field, format::Device> devices;
  std::vector<format::Queue> queues;  ///< by time
  std::map<Field, format::Meter> meters;
  std::unordered_map<Field, std::vector<format::Reading>> readings;  ///< by meter

  /// With the figures that the events give, and only its own texts.
  [[nodiscard]] ProcessOutline outline() const;
};

/// Throws FileError.
ProcessLog read_process_log(const std::filesystem::path& file);
/// Only what defines its stacks, which takes little memory. Throws FileError.
ProcessLog read_stacks(const std::filesystem::path& file);

}  // namespace hetscope::recording

#include "importers/recording/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <mutex>
#include <tuple>

#include "base/error.hpp"
#include "format/manifest.hpp"
#include "importers/recording/device/activities.hpp"
#include "importers/recording/device/commands.hpp"
#include "importers/recording/device/directives.hpp"
#include "importers/recording/device/meters.hpp"
#include "importers/recording/device/rocprofiler.hpp"
#include "importers/recording/host/annotations.hpp"
#include "importers/recording/host/callback_waits.hpp"
#include "importers/recording/host/samples.hpp"
#include "importers/recording/host/spin_waits.hpp"
#include "importers/recording/host/training.hpp"
#include "importers/recording/host/unmeasured_time.hpp"
#include "importers/recording/host_clocks.hpp"
#include "importers/recording/job.hpp"
#include "importers/recording/limits.hpp"
#include "importers/recording/losses.hpp"
#include "importers/recording/mpi/messages.hpp"
#include "importers/recording/own_cost.hpp"
#include "importers/symbols/origin.hpp"
#include "parallel/loops.hpp"

namespace hetscope::recording {
namespace {

namespace fs = std::filesystem;

double part_done(std::size_t done, std::size_t all) {
  return static_cast<double>(done) / static_cast<double>(all);
}

/// Each member reads some of a recording's events files, and all get the outlines of all. Only those tell
/// whose rank a process is of, so a file may have to be read again by the member that imports the rank.
class Logs {
 public:
  Logs(const fs::path& folder, const AnalysisGroup& group, const Progress& progress) {
    const std::vector<fs::path> files = format::events_files(folder);
    std::vector<std::size_t> share;
    for (std::size_t i = group.self().index(); i < files.size(); i += group.size()) share.push_back(i);
    std::map<std::pair<Time, std::size_t>, ProcessOutline> by_start;
    std::mutex turn;
    progress("reading the recording", 0);
    in_parallel(share.size(), [&](std::size_t index) {
      ProcessLog log = read(files[share[index]]);
      ProcessOutline outline = log.outline();
      const std::scoped_lock lock{turn};
      by_start[{log.time.begin, share[index]}] = std::move(outline);
      read_[files[share[index]]] = std::move(log);
      progress("reading the recording", part_done(read_.size(), share.size()));
    });
    group.unite(by_start);
    for (auto& [start, outline] : by_start) outlines.push_back(std::move(outline));
  }

  std::vector<ProcessLog> take(const RankLogs& rank) {
    std::vector<ProcessLog> logs;
    for (const ProcessOutline* outline : rank.logs) {
      const auto known = read_.extract(outline->file);
      logs.push_back(known ? std::move(known.mapped()) : read(outline->file));
    }
    return logs;
  }

  std::vector<ProcessOutline> outlines;  ///< by their start

 private:
  static ProcessLog read(const fs::path& file) {
    ProcessLog log = read_process_log(file);
    join_rocprofiler(log);
    resolve_directives(log);
    return log;
  }

  std::map<fs::path, ProcessLog> read_;
};

/// The program that the user means, among the shells, launchers and compilers around it.
std::string main_program(const Job& job) {
  std::map<std::string, std::tuple<bool, std::size_t, Duration>> activity;
  for (const RankLogs& rank : job.ranks) {
    for (const ProcessOutline* log : rank.logs) {
      auto& [uses_mpi, tasks, cpu_time] = activity[log->program()];
      uses_mpi |= log->in_mpi.has_value();
      tasks += log->device_tasks;
      cpu_time += log->cpu_time;
    }
  }
  const auto most = std::ranges::max_element(activity, {}, [](const auto& entry) { return entry.second; });
  return most->second == decltype(most->second){} ? job.ranks.front().logs.front()->program() : most->first;
}

Shard make_shard(std::optional<std::int64_t> rank, std::span<const ProcessLog> logs, std::string_view program,
                 Symbols& symbols, Trace& trace) {
  Shard shard{.rank = rank};
  std::map<std::pair<std::string_view, Field>, ThreadId> main_threads;  // by host and pid
  Family family{logs};
  Sleeps sleeps;
  for (const ProcessLog& log : logs) {
    const PathId root = log.program() == program
                            ? CallTree::root
                            : trace.paths.child(CallTree::root, "[" + log.program() + "]");
    Stacks stacks{log, symbols, root, trace};
    const std::string_view host = log.text(log.process.host);
    ThreadId& main = main_threads[{host, log.process.pid}];  // set already if this is an exec
    Ranges ranges{log, stacks, trace};
    BackwardPasses passes{log, stacks, ranges, trace.paths};
    Teams teams{log, stacks, ranges, passes};
    const AddedThreads added =
        add_threads(log, family, stacks, teams, main ? main : main_threads[{host, log.process.parent_pid}],
                    shard, trace.health);
    add_samples(log, added, ranges, teams, shard, trace.paths);
    add_sleeps(log, added, teams, trace.paths, sleeps);
    main = added.main;
    shard.host = host;
    Devices devices{log, shard, trace};
    add_commands(log, added.calls, devices, shard, trace);
    add_activities(log, added.calls, devices, shard, trace);
    link_deferred(log, added.calls, trace.paths, shard);
    link_callback_waits(added, shard, trace.health);
    add_annotations(log, added, stacks, ranges, teams, shard, trace);
    add_meters(log, devices, shard);
    add_drivers_cost(log, added.calls, shard);
    add_messages(log, added.calls, shard, trace.health);
    add_gloo_collectives(added.calls, trace.paths, shard);
    add_training_steps(added, trace.paths, shard);
  }
  family.add_wakeups(trace.paths, shard);
  place_gloo_collectives(trace.paths, shard);
  report_unmeasured_time(shard, trace.health);
  infer_spin_waits(sleeps, shard, trace.paths, trace.health);
  return shard;
}

[[noreturn]] void reject_empty(const fs::path& folder, const format::Manifest& manifest,
                               std::span<const ProcessOutline> logs) {
  std::string cause = "no process loaded the probe";
  if (!manifest.unrecordable.empty()) cause = manifest.unrecordable;
  if (!logs.empty()) cause = "its events files are empty or damaged";
  if (!logs.empty() && logs.front().damage.write_error != 0)
    cause = describe_errno(logs.front().damage.write_error);
  throw FileError(folder, "nothing was recorded: " + cause);
}

void import_recording(const fs::path& folder, ShardDistributor& distributor, Trace& trace,
                      const Progress& progress) {
  const format::Manifest manifest = format::read_manifest(folder);
  Logs files{folder, distributor.group(), progress};
  std::vector<ProcessOutline>& logs = files.outlines;
  Health of_job;  // which all members find alike
  count_losses(logs, of_job);
  const auto is_empty = [](const ProcessOutline& log) { return !why_stayed_out(log).empty(); };
  if (!logs.empty() && std::ranges::all_of(logs, is_empty))
    throw FileError(folder, fmt::format("nothing was recorded: {}", why_stayed_out(logs.front())));
  std::erase_if(logs, is_empty);
  if (logs.empty() || logs.front().time == never) reject_empty(folder, manifest, logs);
  trace.command = manifest.command;
  trace.parameters = manifest.parameters;
  trace.machine = manifest.machine.empty() ? logs.front().text(logs.front().process.host) : manifest.machine;
  trace.event = manifest.event;
  const bool is_untimed = std::ranges::count(logs.front().notices, format::Problem::event_for_timer,
                                             &format::Notice::problem) > 0;
  trace.stack_advice = is_untimed ? "record with --rate too" : "build with -g, or install the debug symbols";
  if (!manifest.unrecordable.empty()) {
    of_job.explain(Anomaly::unrecorded_program,
                   fmt::format("Only the program's children were recorded: {}.", manifest.unrecordable));
  }
  if (!manifest.exit_status.empty()) {
    of_job.explain(
        Anomaly::failed_program,
        fmt::format("The program ended with status {}, so this may not be the run that you meant to measure.",
                    manifest.exit_status));
  }

  Symbols symbols;
  if (format::has_magic(folder / format::symbols_name)) {
    count_damage(symbols.load(folder / format::symbols_name), of_job);
  }

  const Job job = find_job(logs, of_job);
  trace.world_size = std::max(trace.world_size, job.size);
  const std::string program = main_program(job);
  const HostClocks clocks{job, of_job};
  const WantedTime wanted{job, clocks};
  if (const std::string fault = wanted.fault(); !fault.empty())
    throw FileError(folder, "nothing was recorded: " + fault);
  const std::size_t shards_before = trace.shards.size();
  distributor.begin_input();
  for (std::size_t done = 0; const RankLogs& rank : job.ranks) {
    if (!distributor.takes(done++)) continue;
    progress("building call paths", part_done(done, job.ranks.size()));
    std::vector<ProcessLog> own = files.take(rank);
    for (ProcessLog& log : own) wanted.trim(rank, log, trace.health);
    Shard& shard = trace.shards.emplace_back(make_shard(rank.number, own, program, symbols, trace));
    shard.source = folder.string();
    if (rank.number) clocks.convert(rank.clock, shard);
    for (const ProcessLog& log : own) trace.own_cost += own_cost(log);
  }
  wanted.apply(std::span{trace.shards}.subspan(shards_before), distributor.group(), of_job);
  std::ranges::copy(symbols.consulted(), std::back_inserter(trace.side_files));
  std::set<std::string> missing = symbols.missing();
  distributor.group().sum(missing);
  for (const std::string& path : missing)
    of_job.explain(Anomaly::missing_symbols,
                   fmt::format("{} is gone or changed, so its names are lost.", path));
  if (distributor.group().is_first()) trace.health += of_job;
}

fs::path locate_recording(const fs::path& input) {
  if (format::is_recording(input)) return input;
  if (fs::is_regular_file(input) && format::has_magic(input))
    throw FileError(input, "it is only a part of a recording; give the folder that holds it");
  return {};
}

}  // namespace

const ArchiveFormat archive_format{locate_recording, import_recording};

std::vector<fs::path> store_symbols(const fs::path& folder, const Progress& progress) {
  Symbols symbols{true};
  const std::vector<fs::path> files = format::events_files(folder);
  std::vector<fs::path> closed{folder / format::symbols_name};
  for (std::size_t done = 0; const fs::path& file : files) {
    progress("finding names and lines", part_done(done++, files.size()));
    const ProcessLog log = read_stacks(file);
    Trace unused;
    const Stacks looked_up{log, symbols, CallTree::root, unused};
    // One that outlives `record` goes on writing, even after an exec that failed.
    if (log.ended_in_order && kill(static_cast<pid_t>(log.process.pid), 0) != 0 && errno == ESRCH)
      closed.push_back(file);
  }
  symbols.save(closed.front());
  return closed;
}

std::string why_probe_stayed_out(const fs::path& folder) {
  constexpr std::uintmax_t largest_notice = 8192;  // with the process's path and host
  std::string reason;
  for (const fs::path& file : format::events_files(folder)) {
    if (fs::file_size(file) > largest_notice) return {};
    reason = why_stayed_out(read_process_log(file));
    if (reason.empty()) break;
  }
  return reason;
}

Starts starts_in(const fs::path& folder) {
  Starts starts;
  for (const fs::path& file : format::events_files(folder)) {
    const ProcessLog log = read_stacks(file);
    const auto start = std::chrono::system_clock::time_point{} + to_duration(log.process.wall_time);
    for (const auto& [id, module] : log.modules) {
      const fs::path path = fs::path{module.path}.lexically_normal();
      if (path.is_absolute() && !is_system(path) && !is_launcher(path.filename().native()))
        starts.by_binary[path] = std::max(starts.by_binary[path], start);
    }
    for (const auto& frame : log.frames) {
      const auto* const python = std::get_if<format::PythonFrame>(&frame);
      if (python != nullptr && log.text(python->file).starts_with('/'))
        starts.python_files.insert(fs::path{log.text(python->file)}.lexically_normal());
    }
    starts.last = std::max(starts.last, start);
  }
  return starts;
}

bool is_source_of(const fs::path& folder, const std::string& file) {
  if (!format::is_recording(folder) || !format::has_magic(folder / format::symbols_name)) return false;
  Symbols symbols;
  symbols.load(folder / format::symbols_name);
  return symbols.is_named_by_binary(file, fs::canonical(folder));
}

}  // namespace hetscope::recording

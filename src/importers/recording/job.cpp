#include "importers/recording/job.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "importers/symbols/origin.hpp"

namespace hetscope::recording {
namespace {

using Place = std::optional<format::Rank>;
using JobKey = std::pair<Field, Field>;  // its number and size

/// With less, a process outside the job is not worth a word.
constexpr std::chrono::milliseconds notable_cpu_time{100};

JobKey job_of(const format::Rank& place) {
  return {place.job, place.size};
}

Place place_of(const ProcessOutline& log, const Place& of_parent) {
  if (is_launcher(log.program())) return std::nullopt;
  if (log.in_mpi && log.in_mpi->size > 1) return log.in_mpi;
  // A rank's child has its environment, but perhaps no means to tell the job.
  if (!log.launched_as || log.launched_as->size == 1 || (of_parent && log.launched_as->job == 0))
    return of_parent;
  return log.launched_as;
}

/// Not every launcher tells its ranks how many they are.
void fill_in_sizes(std::span<Place> places) {
  std::map<Field, Field> sizes;
  for (const Place& place : places) {
    if (place) sizes[place->job] = std::max({sizes[place->job], place->size, place->rank + 1});
  }
  for (Place& place : places) {
    if (place && place->size == 0) place->size = sizes[place->job];
  }
}

/// torch.multiprocessing.spawn tells its children their ranks by an argument, and starts them in that order.
void place_spawned_ranks(std::span<const ProcessOutline> logs, std::span<Place> places) {
  std::map<Field, Place> by_process;
  std::set<Field> parents;
  Interval together{Time::min(), Time::max()};
  for (const ProcessOutline& log : logs) {
    if (!log.joins_collectives) continue;
    by_process[log.process.pid];
    parents.insert(log.process.parent_pid);
    together = together.clip(log.time);
  }
  if (by_process.size() < 2 || parents.size() > 1 || together.empty()) return;
  for (Field rank = 0; auto& [pid, place] : by_process) place = {.rank = rank++, .size = by_process.size()};
  for (std::size_t i = 0; i < logs.size(); ++i) {
    Place& own = by_process[logs[i].process.pid];
    places[i] = own = own ? own : by_process[logs[i].process.parent_pid];
  }
}

/// A job whose ranks start those of another, as srun's start torchrun's, only launches.
std::vector<Place> find_places(std::span<const ProcessOutline> logs) {
  std::map<std::pair<std::string_view, Field>, Place> by_process;
  std::vector<Place> places;
  std::set<Field> launching_jobs;
  for (const ProcessOutline& log : logs) {
    const std::string_view host = log.text(log.process.host);
    Place& own = by_process[{host, log.process.pid}];  // set already if this is an exec
    const Place before = own ? own : by_process[{host, log.process.parent_pid}];
    own = place_of(log, before);
    if (own && before && own->job != before->job && own->job != 0 && before->is_from_mpi == 0)
      launching_jobs.insert(before->job);
    places.push_back(own);
  }
  for (Place& place : places) {
    if (place && place->is_from_mpi == 0 && launching_jobs.contains(place->job)) place.reset();
  }
  fill_in_sizes(places);
  if (std::ranges::none_of(places, &Place::has_value)) place_spawned_ranks(logs, places);
  return places;
}

std::optional<JobKey> longest_job(std::span<const ProcessOutline> logs, std::span<const Place> places,
                                  Health& health) {
  std::map<JobKey, std::pair<bool, Duration>> jobs;  // whether it uses MPI, and its longest process
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const Place& place = places[i];
    if (!place) continue;
    auto& [uses_mpi, length] = jobs[job_of(*place)];
    uses_mpi |= place->is_from_mpi != 0;
    length = std::max(length, logs[i].time.length());
  }
  if (jobs.empty()) return std::nullopt;
  if (jobs.size() > 1) {
    health.explain(
        Anomaly::skipped_file,
        fmt::format("The recording holds {} jobs, and this report is about the longest.", jobs.size()));
  }
  return std::ranges::max_element(jobs, {}, [](const auto& job) { return job.second; })->first;
}

Job without_ranks(std::span<const ProcessOutline> logs) {
  const auto launches = [](const ProcessOutline& log) {
    return is_launcher(log.program()) || log.is_torchrun;
  };
  RankLogs all;
  for (const ProcessOutline& log : logs) {
    if (!launches(log)) {
      all.logs.push_back(&log);
      continue;
    }
    // What became the launcher by an exec, as `env` does, is no part of the program either.
    std::erase_if(all.logs, [&](const ProcessOutline* earlier) {
      return earlier->process.pid == log.process.pid && earlier->cpu_time < notable_cpu_time;
    });
  }
  if (all.logs.empty())
    std::ranges::transform(logs, std::back_inserter(all.logs),
                           [](const ProcessOutline& log) { return &log; });
  return {.ranks = {all}};
}

void explain_absence(std::span<const ProcessOutline> logs, const Job& job, Health& health) {
  const auto absent = job.size - std::ssize(job.ranks);
  if (absent == 0 || std::ranges::none_of(logs, is_launcher, &ProcessOutline::program)) return;
  health.explain(
      Anomaly::unrecorded_program,
      fmt::format("{} of {} ranks were not recorded. To reach other hosts, put `hetscope record` behind "
                  "the launcher, with a folder that all share.",
                  absent, job.size));
}

}  // namespace

Job find_job(std::span<const ProcessOutline> logs, Health& health) {
  const std::vector<Place> places = find_places(logs);
  const std::optional<JobKey> chosen = longest_job(logs, places, health);
  if (!chosen) return without_ranks(logs);

  std::map<Field, RankLogs> ranks;
  std::set<std::string> outsiders;
  std::set<Field> parents;
  for (std::size_t i = 0; i < logs.size(); ++i) parents.insert(places[i] ? logs[i].process.parent_pid : 0);
  const auto is_notable = [&](const ProcessOutline& log) {
    // torchrun's own process is a Python like any other.
    const bool starts_ranks = log.program().starts_with("python") && parents.contains(log.process.pid);
    return log.device_tasks > 0 || (log.cpu_time >= notable_cpu_time && !starts_ranks);
  };
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const ProcessOutline& log = logs[i];
    const Place& place = places[i];
    if (place && job_of(*place) == chosen) {
      RankLogs& rank = ranks[place->rank];
      if (!rank.number || log.in_mpi) rank.clock = place->clock;
      rank.number = place->rank;
      rank.logs.push_back(&log);
    } else if (!place && !is_launcher(log.program()) && is_notable(log)) {
      outsiders.insert(log.program());
    }
  }
  for (const std::string& program : outsiders)
    health.explain(Anomaly::skipped_file,
                   fmt::format("{} ran outside the job's ranks, and is left out.", program));

  Job job{.size = static_cast<std::int64_t>(chosen->second)};
  for (auto& [number, rank] : ranks) job.ranks.push_back(std::move(rank));
  explain_absence(logs, job, health);
  return job;
}

}  // namespace hetscope::recording

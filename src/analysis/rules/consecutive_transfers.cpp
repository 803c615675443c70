#include <fmt/format.h>
#include <map>

#include "analysis/rules/rules.hpp"
#include "analysis/thresholds.hpp"
#include "base/sort_runs.hpp"
#include "base/statistics.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {
namespace {

/// Where the line through the typical times of the smallest and the largest copies meets size zero.
std::optional<Duration> fit_fixed_cost(const std::map<std::uint64_t, std::vector<Duration>>& times_by_size) {
  const auto small = static_cast<double>(times_by_size.begin()->first);
  const auto large = static_cast<double>(times_by_size.rbegin()->first);
  const Duration small_time = median(times_by_size.begin()->second);
  if (large <= thresholds::least_size_ratio * small)
    return small <= thresholds::small_copy_bytes ? std::optional{small_time} : std::nullopt;
  const auto rise = static_cast<double>((median(times_by_size.rbegin()->second) - small_time).count());
  return std::clamp(small_time - Duration{std::llround(rise * small / (large - small))}, Duration{},
                    small_time);
}

std::map<Direction, std::optional<Duration>> fit_fixed_costs(const DeviceLoad& device) {
  std::map<Direction, std::map<std::uint64_t, std::vector<Duration>>> times;
  for (const TaskRef& task : device.tasks) {
    const std::optional<std::uint64_t> bytes = task->bytes;
    if (task->kind == TaskKind::copy && !task->is_migration() && bytes)
      times[task->direction][*bytes].push_back(task->time.length());
  }
  std::map<Direction, std::optional<Duration>> costs;
  for (const auto& [direction, by_size] : times) costs[direction] = fit_fixed_cost(by_size);
  return costs;
}

/// Where the run's own copies do not tell. Pinned memory has the smaller latency.
void add_measured_costs(const machine::Profile& profile, const Device& device,
                        std::map<Direction, std::optional<Duration>>& costs) {
  const machine::Part* part = profile.find_device(device.name, device.is_cpu);
  if (part == nullptr) return;
  for (const auto& [direction, figure] :
       {std::pair{Direction::to_device, machine::Figure::pinned_to_device_latency},
        {Direction::to_host, machine::Figure::pinned_to_host_latency}}) {
    if (const auto latency = (*part)[figure]; latency && !costs[direction])
      costs[direction] = machine::rounded(machine::Seconds{*latency});
  }
}

/// For each rank, when its calls to other ranks began and ended.
std::vector<std::vector<Time>> communication_times(const RuleInput& run) {
  std::vector<std::vector<Time>> all;
  for (const Shard& shard : run.trace.shards) {
    std::vector<Time>& times = all.emplace_back();
    if (shard.tasks.empty()) continue;
    for (const Call& call : shard.calls) {
      if (call.meaning == Meaning::communicate) times.insert(times.end(), {call.time.begin, call.time.end});
    }
    sort_runs(times);
  }
  return all;
}

bool communicates_between(const TaskRef& first, const TaskRef& second, const std::vector<Time>& times) {
  if (first.rank != second.rank) return true;
  if (!first->launch || !second->launch) return false;
  const auto& calls = first.rank->shard->calls;
  const auto next = std::ranges::upper_bound(times, calls[first->launch].time.begin);
  return next != times.end() && *next <= calls[second->launch].time.begin;
}

/// Each copy that follows another on its device, with no overlap and no kernel during or between them
/// and no message between their launches; the fixed cost of one copy, which merging them would spare.
/// `is_wanted` gets the two copies.
template <class Filter>
Instances find_copies_in_a_row(const RuleInput& run, Health& health, const Filter& is_wanted) {
  Instances found;
  const std::vector<std::vector<Time>> communication = communication_times(run);
  for (const DeviceId id : run.own_devices) {
    const DeviceLoad& device = run.devices[id];
    auto fixed_costs = fit_fixed_costs(device);
    if (run.machine != nullptr) add_measured_costs(*run.machine, run.trace.devices[id], fixed_costs);
    const TaskRef* previous = nullptr;
    for (const TaskRef& task : device.tasks) {
      if (task->kind == TaskKind::kernel) previous = nullptr;
      if (task->kind != TaskKind::copy || task->is_migration()) continue;
      if (previous != nullptr && is_wanted(*previous, task) && (*previous)->time.end <= task->time.begin &&
          device.compute.overlap((*previous)->time.hull(task->time)) == Duration{} &&
          !communicates_between(*previous, task, communication[task.rank->index])) {
        const std::optional<Duration> fixed = fixed_costs[task->direction];
        if (!fixed) health.count(Anomaly::unpriced_transfer);
        found.add(task->path,
                  {.time = std::min(fixed.value_or(Duration{}), task->time.length()),
                   .count = 1,
                   .bytes = task->bytes.value_or(0)},
                  task->time, {task.rank->index, {}, task.id});
      }
      previous = &task;
    }
  }
  return found;
}

Instances find_consecutive_copies(const RuleInput& run, Health& health) {
  return find_copies_in_a_row(run, health, [](const TaskRef&, const TaskRef&) { return true; });
}

/// One copy cannot go both ways, as a map and its unmap do.
CostByPath find_mergeable_copies(const Evidence& evidence, const Exchanges& exchanges) {
  if (evidence.pattern(consecutive_transfers.info).instances.total().count == 0) return {};
  Health counted_before;
  Instances found = find_copies_in_a_row(
      evidence, counted_before,
      [](const TaskRef& first, const TaskRef& second) { return first->direction == second->direction; });
  CostByPath& copies = found;
  exchanges.sum(copies);
  return copies;
}

/// All lines of the function that makes a call, in that place of the tree.
Change own_code_of_caller(const Evidence& evidence, PathId call, double share) {
  const CallTree& paths = evidence.paths;
  const PathId caller = paths.parent(call);
  Change change;
  if (caller == CallTree::root || evidence.is_negligible(evidence.all(call, Activity::host))) return change;
  for (const PathId path : paths.ids() | std::views::drop(1)) {
    const PathId own =
        paths.frame(path).name == frame_names::unsampled && paths.depth(path) > 1 ? paths.parent(path) : path;
    if (paths.parent(own) == paths.parent(caller) &&
        paths.frame(own).function() == paths.frame(caller).function())
      change.cuts.push_back({path, Activity::host, share});
  }
  return change;
}

/// Merging copies spares the surplus ones' calls, delays and fixed costs, and a thin wrapper around the
/// calls.
void add_merging(const Evidence& evidence, PathId path, const Cost& surplus, Change& change) {
  const Cost all = evidence.report.transfer_profile[path];
  const double share = static_cast<double>(surplus.count) / static_cast<double>(all.count);
  const PathId call = evidence.paths.parent(path);
  if (const Change wrapper = own_code_of_caller(evidence, call, share);
      thresholds::thin_wrapper_part * time_cut(wrapper, evidence.all) < evidence.all(call, Activity::host))
    std::ranges::copy(wrapper.cuts, std::back_inserter(change.cuts));
  change.cuts.insert(change.cuts.end(), {fixed_cost_of(evidence, call, Activity::host, share),
                                         fixed_cost_of(evidence, path, Activity::latency, share),
                                         fixed_cost_of(evidence, path, Activity::gap, share),
                                         {path, Activity::transfer, ratio(surplus.time, all.time)}});
}

Change merge_copies(const Evidence& evidence, const Exchanges& exchanges,
                    std::span<const PathId> /*copies*/) {
  Change change;
  for (const auto& [path, surplus] : find_mergeable_copies(evidence, exchanges))
    add_merging(evidence, path, surplus, change);
  return change;
}

/// One for each name of copies.
Candidates propose_merging(const Evidence& evidence, const Exchanges& exchanges) {
  std::map<std::string_view, Candidate> by_name;
  for (const auto& [path, surplus] : find_mergeable_copies(evidence, exchanges)) {
    Candidate& candidate = by_name[evidence.paths.frame(path).name];
    add_merging(evidence, path, surplus, candidate.change);
    candidate.count +=
        surplus.count * evidence.visits[path].count / evidence.report.transfer_profile[path].count;
  }
  Candidates candidates;
  for (auto& [name, candidate] : by_name) {
    if (candidate.count >= thresholds::fewest_surplus_copies)
      add_if_costly(evidence, std::move(candidate), candidates);
  }
  return candidates;
}

/// A wrapper's own code goes with its copies.
Places locate_merging(const Evidence& evidence, const Exchanges& exchanges, const Candidate& candidate) {
  const CostByPath mergeable = find_mergeable_copies(evidence, exchanges);
  const auto merging = [&](std::span<const PathId> copies) {
    Change change;
    for (const PathId path : copies) add_merging(evidence, path, mergeable[path], change);
    return change;
  };
  std::map<PathId, Duration> costs;
  for (const auto& [path, activity, share] : candidate.change.cuts) {
    if (activity == Activity::transfer && evidence.visits[path].count > 0)
      costs[path] = time_cut(merging({&path, 1}), evidence.critical);
  }
  return group_by_place(evidence.paths, costs, merging);
}

std::string advise_batching(const Facts& facts) {
  const Cost copies = facts.visits(Activity::transfer);
  return fmt::format(
      "{} copies{} directly follow another, and each pays the fixed cost again. Put the data in one buffer, "
      "and batch them into one copy.",
      format_count(facts.candidate.count),
      copies.bytes > 0 ? " of about " + format_bytes(copies.bytes / copies.count) : "");
}

}  // namespace

constexpr Rule consecutive_transfers{
    .info = {"consecutive_transfers", "A copy right after another, which pays the fixed cost again.",
             "copies in a row"},
    .detect = find_consecutive_copies,
    .remedy = merge_copies,
    .propose = propose_merging,
    .advise = advise_batching,
    .locate = locate_merging};

}  // namespace hetscope::rules

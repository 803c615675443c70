#include <fmt/format.h>
#include <map>

#include "analysis/rules/rules.hpp"
#include "analysis/thresholds.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {
namespace {

struct LaunchTimes {
  Duration running{};
  Duration issuing{};
  std::uint64_t count = 0;

  HETSCOPE_FIELDS(LaunchTimes, running, issuing, count)
};

/// Each launch's own time and that since the call before it, shared among its tasks. A graph has none, since
/// its tasks are launched together already.
Table<CallId, Duration> issue_times(const Rank& rank) {
  const Shard& shard = *rank.shard;
  Table<CallId, Duration::rep> tasks(shard.calls.size());
  for (const Task& task : shard.tasks) {
    if (task.launch) ++tasks[task.launch];
  }
  Table<ThreadId, std::optional<Time>> last_ends(shard.threads.size());
  Table<CallId, Duration> times(shard.calls.size());
  for (const CallId id : shard.calls.ids()) {
    const Call& call = shard.calls[id];
    if (tasks[id] == 0 && call.meaning != Meaning::wait) continue;
    const Interval time{std::exchange(last_ends[call.thread], call.time.end).value_or(call.time.begin),
                        call.time.end};
    if (tasks[id] == 0 || tasks[id] > thresholds::most_tasks_of_a_launch) continue;
    const Duration work = time.length() - rank.waiting[call.thread].overlap(time);
    times[id] = std::min(work, thresholds::longest_fixed_cost) / tasks[id];
  }
  return times;
}

/// Tasks that are shorter than the host's time to issue them.
Candidates propose_fewer_launches(const Evidence& evidence, const Exchanges& exchanges) {
  std::map<PathId, LaunchTimes> by_path;
  for (const Rank& rank : evidence.ranks) {
    const Table<CallId, Duration> issuing = issue_times(rank);
    for (const Task& task : rank.shard->tasks) {
      if (!task.is_work() || !task.launch || task.blocks_launch ||
          !evidence.is_steady(rank.shard->calls[task.launch].time))
        continue;
      add_to(by_path[task.path], {task.time.length(), issuing[task.launch], 1});
    }
  }
  exchanges.sum(by_path);
  Candidate candidate;
  LaunchTimes all;
  for (const auto& [path, sums] : by_path) {
    if (sums.running >= sums.issuing) continue;
    add_to(all, sums);
    candidate.change.cuts.insert(candidate.change.cuts.end(),
                                 {fixed_cost_of(evidence, evidence.paths.parent(path), Activity::host),
                                  fixed_cost_of(evidence, path, Activity::latency)});
  }
  if (all.count < thresholds::fewest_short_tasks) return {};
  const auto count = static_cast<Duration::rep>(all.count);
  candidate.remark =
      fmt::format("{} tasks run for {} each, but the host takes {} to issue one.", format_count(all.count),
                  format_time(all.running / count), format_time(all.issuing / count));
  Candidates candidates;
  add_if_costly(evidence, std::move(candidate), candidates);
  return candidates;
}

std::string advise_fusing(const Facts& facts) {
  if (facts.share_below(std::array{std::string_view{"GraphLaunch"}}) > thresholds::majority)
    return facts.candidate.remark +
           " They are in a graph already: put the work of more repetitions into each.";
  const bool is_compiled = facts.share_below(frame_names::compiled_graph) > thresholds::telling_share;
  const bool is_pytorch = facts.share_below(frame_names::framework_operator) > thresholds::telling_share;
  return facts.candidate.remark +
         (is_compiled || is_pytorch
              ? " Replay them as a graph, as torch.compile(mode=\"reduce-overhead\") does."
              : " Fuse them into fewer kernels, or capture them in a graph.");
}

}  // namespace

constexpr Rule launch_bound{.info = {.key = "launch_bound", .label = "short launches"},
                            .propose = propose_fewer_launches,
                            .advise = advise_fusing,
                            .locate = locate_costs};

}  // namespace hetscope::rules

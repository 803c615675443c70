#include <fmt/format.h>
#include <map>
#include <set>

#include "analysis/rules/rules.hpp"
#include "analysis/thresholds.hpp"

namespace hetscope::rules {
namespace {

struct Rounds {
  std::uint64_t count = 0;
  std::set<std::pair<PathId, Activity>> costs;

  HETSCOPE_FIELDS(Rounds, count, costs)
};

/// By the first copy that reads back, which stands for the loop.
using Loops = std::map<PathId, Rounds>;

/// What a thread has done since its last kernel launch.
struct Round {
  bool has_launched = false;
  PathId read_back;
  bool is_complete = false;
  std::vector<Change::Cut> cuts;
};

void find_rounds(const Evidence& evidence, const Rank& rank, Loops& loops) {
  const Shard& shard = *rank.shard;
  Table<CallId, const Task*> launched(shard.calls.size());
  for (const Task& task : shard.tasks) {
    if (task.is_work() && task.launch) launched[task.launch] = &task;
  }
  Table<ThreadId, Round> rounds(shard.threads.size());
  for (const CallId id : shard.calls.ids()) {
    if (!evidence.is_steady(shard.calls[id].time)) continue;
    const Call& call = shard.calls[id];
    const Task* task = launched[id];
    Round& round = rounds[call.thread];
    if (task != nullptr && task->kind == TaskKind::kernel) {
      if (round.is_complete) {
        auto& [count, costs] = loops[round.read_back];
        ++count;
        for (const Change::Cut& cut : round.cuts) costs.emplace(cut.path, cut.activity);
        costs.emplace(task->path, Activity::latency);
      }
      round = {.has_launched = true};
    } else if (task != nullptr && task->direction == Direction::to_host) {
      if (round.has_launched && !round.read_back) round.read_back = task->path;
      round.is_complete |= round.read_back && task->blocks_launch;
      round.cuts.insert(round.cuts.end(), {{call.path, Activity::host},
                                           {task->path, Activity::transfer},
                                           {task->path, Activity::latency},
                                           {task->path, Activity::gap}});
    } else if (call.meaning == Meaning::wait) {
      round.is_complete |= static_cast<bool>(round.read_back);
      round.cuts.push_back({call.path, Activity::host});
    }
  }
}

Loops find_loops(const Evidence& evidence, const Exchanges& exchanges) {
  Loops loops;
  for (const Rank& rank : evidence.ranks) find_rounds(evidence, rank, loops);
  exchanges.sum(loops);
  return loops;
}

Change without_rounds(const Evidence& evidence, const Rounds& rounds) {
  Change change;
  for (const auto& [path, activity] : rounds.costs)
    change.cuts.push_back(activity == Activity::transfer ? Change::Cut{path, activity}
                                                         : fixed_cost_of(evidence, path, activity));
  return change;
}

/// A loop of launch, wait and read back.
Candidates propose_fewer_rounds(const Evidence& evidence, const Exchanges& exchanges) {
  Rounds all;
  for (const auto& [read_back, rounds] : find_loops(evidence, exchanges)) add_to(all, rounds);
  Candidates candidates;
  if (all.count >= thresholds::fewest_rounds)
    add_if_costly(evidence, {.change = without_rounds(evidence, all), .count = all.count}, candidates);
  return candidates;
}

/// A loop's launch, wait and read-back are one place, since they only go together.
Places locate_rounds(const Evidence& evidence, const Exchanges& exchanges, const Candidate& /*candidate*/) {
  const Loops loops = find_loops(evidence, exchanges);
  std::map<PathId, Duration> costs;
  for (const auto& [read_back, rounds] : loops)
    costs[read_back] = time_cut(without_rounds(evidence, rounds), evidence.critical);
  return group_by_place(evidence.paths, costs, [&](std::span<const PathId> read_backs) {
    Rounds rounds;
    for (const PathId read_back : read_backs) add_to(rounds, loops.at(read_back));
    return without_rounds(evidence, rounds);
  });
}

std::string advise_on_rounds(const Facts& facts) {
  const Cost copies = facts.visits(Activity::transfer);
  return fmt::format(
      "In {} rounds, the host launches a kernel, waits for it and reads back{}. Keep the result on the "
      "device, or read it less often.",
      format_count(facts.candidate.count),
      copies.bytes > 0 ? " " + format_bytes(copies.bytes / facts.candidate.count) : " its result");
}

}  // namespace

constexpr Rule round_trip{.info = {.key = "round_trip", .label = "round trips"},
                          .propose = propose_fewer_rounds,
                          .advise = advise_on_rounds,
                          .locate = locate_rounds};

}  // namespace hetscope::rules

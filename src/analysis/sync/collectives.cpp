#include "analysis/sync/collectives.hpp"

#include <map>
#include <set>

#include "analysis/thresholds.hpp"
#include "base/sort_runs.hpp"
#include "base/statistics.hpp"

namespace hetscope {
namespace {

/// A CollectivePart, as the owner of its sync point gets it.
struct Part {
  Participant posted;
  Participant completed;  ///< has no rank if there is none
  Communicator communicator = 0;
  std::uint32_t round = 0;
  std::uint32_t size = 0;
  Flow flow = Flow::all;
  bool is_root = false;
  bool is_group_guessed = false;
};

/// The ranks that have parts on one communicator.
struct Team {
  std::size_t ranks = 0;
  std::set<MemberId> owners;
  RankId first;
  std::vector<Time> ends;  ///< of the first rank's kernels

  Team& operator+=(const Team& other) {
    ranks += other.ranks;
    owners.insert(other.owners.begin(), other.owners.end());
    if (other.first < first) std::tie(first, ends) = std::tie(other.first, other.ends);
    return *this;
  }
  HETSCOPE_FIELDS(Team, ranks, owners, first, ends)
};
using Teams = std::map<Communicator, Team>;

Part part_of(const Shard& shard, RankId rank, const CollectivePart& row, std::uint32_t round) {
  const auto participant = [&](CallId call) {
    return row.kernel ? Participant{.time = shard.tasks[row.kernel].time, .rank = rank, .kernel = row.kernel}
                      : participant_of(shard, rank, call);
  };
  return {participant(row.posted),
          participant(row.completed),
          row.communicator,
          round,
          row.size,
          row.flow,
          row.is_root,
          row.is_group_guessed};
}

/// It has each communicator on which the shard has a part.
std::map<Communicator, std::vector<Time>> ends_of_kernels(const Shard& shard) {
  std::map<Communicator, std::vector<Time>> ends;
  for (const CollectivePart& row : shard.collectives) {
    std::vector<Time>& own = ends[row.communicator];
    if (row.kernel) own.push_back(shard.tasks[row.kernel].time.end);
  }
  return ends;
}

/// By how many kernels `other` begins later. The kernels of one collective end together, so at the right
/// lag the differences between their ends agree, whatever the offset between the clocks.
std::ptrdiff_t find_lag(std::span<const Time> first, std::span<const Time> other) {
  // Ranks with as many kernels have most likely traced the same, and periodic ends agree at other lags too.
  const std::size_t fewest_pairs =
      std::max(thresholds::fewest_aligned_kernels, first.size() == other.size()
                                                       ? first.size() - (first.size() / 4)
                                                       : std::min(first.size(), other.size()) / 2);
  const auto spread = [&](std::ptrdiff_t lag) {
    std::vector<Duration> differences;
    for (std::ptrdiff_t i = std::max(lag, {}); i < std::min(std::ssize(first), std::ssize(other) + lag); ++i)
      differences.push_back(first[i] - other[i - lag]);
    if (differences.size() < fewest_pairs) return Duration::max();
    return quartile(differences, 3) - quartile(differences, 1);
  };
  std::pair<Duration, std::ptrdiff_t> best{spread(0) / thresholds::aligned_scatter_part, 0};
  for (std::ptrdiff_t lag = -thresholds::most_lead; lag <= thresholds::most_lead; ++lag) {
    if (const Duration own = spread(lag); own < best.first) best = {own, lag};
  }
  return best.second;
}

Teams find_teams(const Trace& trace, const RankDirectory& directory) {
  Teams teams;
  for (std::uint32_t index = 0; const Shard& shard : trace.shards) {
    const RankId rank = directory.id_of(index++);
    for (const auto& [communicator, own] : ends_of_kernels(shard))
      teams[communicator] += {1, {directory.group.self()}, rank, own};
  }
  directory.group.sum(teams);
  return teams;
}

/// The members that hold a team's ranks take turns to keep its sync points.
std::vector<Part> gather_parts(const Trace& trace, const RankDirectory& directory, const Teams& teams) {
  PerMember<Part> outgoing = directory.group.per_member<Part>();
  std::size_t count = 0;
  for (const Shard& shard : trace.shards) count += shard.collectives.size();
  outgoing[directory.group.self()].reserve(count);
  for (std::uint32_t index = 0; const Shard& shard : trace.shards) {
    const RankId rank = directory.id_of(index++);
    std::map<Communicator, std::pair<std::uint32_t, std::vector<MemberId>>> turns;
    for (const auto& [communicator, ends] : ends_of_kernels(shard)) {
      const Team& team = teams.at(communicator);
      turns[communicator] = {static_cast<std::uint32_t>(thresholds::most_lead + find_lag(team.ends, ends)),
                             {team.owners.begin(), team.owners.end()}};
    }
    for (const CollectivePart& row : shard.collectives) {
      auto& [round, keepers] = turns[row.communicator];
      outgoing[keepers[round % keepers.size()]].push_back(part_of(shard, rank, row, round));
      ++round;
    }
  }
  return directory.group.all_to_all_flat(std::move(outgoing));
}

bool end_together(const Participant& one, const Participant& other) {
  const Duration shorter = std::min(one.time.length(), other.time.length());
  return std::chrono::abs(one.time.end - other.time.end) <
         thresholds::collective_end_skew + shorter / thresholds::collective_end_skew_part;
}

/// Each is taken to have waited for the last that arrived while it was there. Kernels must end together too.
void add_likely_waits(std::vector<Participant> arrivals, std::span<const Participant> waiters,
                      SyncPoints& sync_points) {
  const auto arrives = [](const Participant& participant) { return participant.time.begin; };
  std::ranges::stable_sort(arrivals, std::greater{}, arrives);
  for (const Participant& waiter : waiters) {
    const auto last = std::find_if(
        std::ranges::upper_bound(arrivals, waiter.time.end, std::greater{}, arrives), arrivals.end(),
        [&](const Participant& peer) { return !waiter.kernel || end_together(peer, waiter); });
    if (last != arrivals.end() && last->rank != waiter.rank)
      sync_points.add(WaitKind::collective, false, *last, waiter);
  }
}

/// The ranks of one group are all inside their collective at once, and leave it together.
void add_likely_groups(std::vector<Participant> parts, std::uint64_t name, SyncPoints& sync_points) {
  std::ranges::stable_sort(parts, {}, [](const Participant& part) { return part.time.end; });
  for (auto first = parts.begin(), end = first; first != parts.end(); first = end) {
    end = std::find_if_not(first + 1, parts.end(), [&](const Participant& part) {
      return part.time.begin < first->time.end && end_together(part, *first);
    });
    if (end - first > 1)
      sync_points.add(WaitKind::collective, false, std::span{first, end}, std::span{first, end}, name);
  }
}

/// Whether no call returned before the last had begun, as in a barrier.
bool holds_all(std::span<const Participant> arrivals, std::span<const Participant> waiters) {
  const Time last = std::ranges::max(arrivals).time.begin;
  return std::ranges::all_of(
      waiters, [&](const Participant& waiter) { return waiter.call && waiter.time.end >= last; });
}

void add_collective(std::span<const Part> parts, bool lacks_ranks, bool is_group_known,
                    SyncPoints& sync_points) {
  const Flow flow = parts.front().flow;
  std::vector<Participant> arrivals;
  std::vector<Participant> waiters;
  for (const Part& part : parts) {
    const bool gives = flow == Flow::from_root ? part.is_root : flow != Flow::to_root || !part.is_root;
    const bool takes = flow == Flow::to_root ? part.is_root : flow != Flow::from_root || !part.is_root;
    if (gives) arrivals.push_back(part.posted);
    if (takes && part.completed.rank) waiters.push_back(part.completed);
  }
  if (lacks_ranks && (flow != Flow::from_root || arrivals.empty())) {
    for (const Participant& waiter : waiters) {
      if (waiter.call) sync_points.add_absence(waiter);
    }
  }
  if (parts.size() < 2 || arrivals.empty() || waiters.empty()) return;
  if (flow == Flow::some && !(is_group_known && holds_all(arrivals, waiters)))
    return add_likely_waits(std::move(arrivals), waiters, sync_points);
  const std::uint64_t name = parts.front().communicator << 32U ^ parts.front().round;
  if (!is_group_known) return add_likely_groups(std::move(arrivals), name, sync_points);
  sync_points.add(WaitKind::collective, flow != Flow::some, arrivals, waiters, name);
}

}  // namespace

void match_collectives(const Trace& trace, const RankDirectory& directory, SyncPoints& sync_points,
                       Health& health) {
  const Teams teams = find_teams(trace, directory);
  std::vector<Part> parts = gather_parts(trace, directory, teams);
  const auto round_of = [](const Part& part) { return std::pair{part.communicator, part.round}; };
  sort_runs(parts, {}, [&](const Part& part) { return std::pair{round_of(part), part.posted.rank}; });
  for (auto first = parts.begin(), end = first; first != parts.end(); first = end) {
    while (end != parts.end() && round_of(*end) == round_of(*first)) ++end;
    const std::span<const Part> round{first, end};
    const std::size_t ranks = teams.at(first->communicator).ranks;
    if (round.size() < ranks) health.count(Anomaly::unmatched_message);
    const bool is_only_group = directory.size() == 2 && !directory.lacks_ranks;
    add_collective(round, first->size > ranks && directory.lacks_ranks,
                   !first->is_group_guessed || is_only_group, sync_points);
  }
}

}  // namespace hetscope

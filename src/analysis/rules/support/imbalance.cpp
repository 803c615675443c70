#include "analysis/rules/support/imbalance.hpp"

#include "analysis/thresholds.hpp"

namespace hetscope::rules {
namespace {

/// Work added before a participant's arrival, or taken away.
struct Move {
  PathId path;  ///< of the wait that it evens out
  Participant participant;
  Duration delay;
};

/// The part of the last one's lateness that is work. Beside a late start, a small difference is only noise.
Duration excess_of(Duration late_work, Duration mean_work, Duration lateness) {
  const Duration excess = std::clamp(late_work - mean_work, Duration{}, lateness);
  const bool is_noise =
      ratio(excess, lateness) < thresholds::majority && ratio(mean_work, late_work) > thresholds::nearly_all;
  return is_noise ? Duration{} : excess;
}

/// Returns the work that the last one gives up. `move` gets each participant and its delay.
template <class Visit>
Duration even_out(const Meeting& meeting, const SteadyState& steady, const Visit& move) {
  const auto earliness = [&](const Participant& own) {
    return steady.time.overlap({own.time.begin, meeting.completes});
  };
  // Most take part twice: they are needed, and they wait.
  std::map<std::tuple<RankId, ThreadId, TaskId, Time>, const Meeting::Arrival*> present;
  for (const Meeting::Arrival& own : meeting.arrivals) {
    if (own.time.begin <= meeting.completes)
      present[{own.rank, own.thread, own.kernel, own.time.begin}] = &own;
  }
  if (present.empty() || meeting.is_turn) return {};
  Duration early{};
  Duration work{};
  for (const auto& [key, arrival] : present) {
    early += earliness(*arrival);
    work += arrival->work;
  }
  const Duration mean = early / std::ssize(present);
  const Duration excess =
      meeting.late_work ? excess_of(*meeting.late_work, work / std::ssize(present), mean) : mean;
  if (excess == Duration{}) return {};
  for (const auto& [key, arrival] : present)
    move(*arrival, scaled(earliness(*arrival) - mean, ratio(excess, mean)));
  return excess;
}

}  // namespace

Imbalances find_imbalances(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                           const Meetings& meetings, WaitKind kind) {
  std::map<PathId, Duration> excesses;
  PerMember<Move> moves = run.group.per_member<Move>();
  const auto is_steady = [&](const PeerWait& wait) {
    return steady.time.overlap(wait.time) == wait.time.length();
  };
  meetings.visit(kind, is_steady, [&](const Meeting& meeting) {
    const PathId path = std::ranges::min(meeting.waiters, {}, [](const Meeting::Arrival& own) {
                          return std::pair{own.time.begin, own.path};
                        }).path;
    const Duration excess = even_out(meeting, steady, [&](const Participant& participant, Duration delay) {
      moves[run.directory[participant.rank].owner].push_back({path, participant, delay});
    });
    if (excess > Duration{}) excesses[path] += excess;
  });
  run.group.sum(excesses);

  Imbalances imbalances;
  for (const auto& [path, excess] : excesses) imbalances[path].excess = excess;
  for (const auto& [path, participant, delay] : run.group.all_to_all_flat(std::move(moves))) {
    if (const NodeId node = graph.arrival_of(run.rank(participant.rank).index, participant))
      imbalances[path].delays.emplace_back(node, delay);
  }
  return imbalances;
}

}  // namespace hetscope::rules

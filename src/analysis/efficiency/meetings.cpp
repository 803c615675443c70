#include "analysis/efficiency/meetings.hpp"

#include <map>

#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

class MeetingFinder {
 public:
  MeetingFinder(const TraceIndex& run, std::span<const WorkClock> clocks, WaitKind kind)
      : run_(run), kind_(kind), clocks_(clocks) {}

  void visit_all(std::span<const SyncPointId> left, const std::function<void(const Meeting&)>& visit) {
    constexpr std::size_t arrivals_at_once = 2048;
    while (run_.group.any(!left.empty())) {
      std::size_t count = 0;
      for (std::size_t arrivals = 0; count < left.size() && arrivals < arrivals_at_once; ++count)
        arrivals += run_.sync_points.participants(left[count]).size();
      sync_points_ = std::exchange(left, left.subspan(count)).first(count);
      std::vector<Arrival> all = find_arrivals();
      add_work(all);
      for (std::span<const Arrival> rest = all; const SyncPointId id : sync_points_)
        visit(meeting_of(id, take(id, rest)));
    }
  }

 private:
  using Arrival = Meeting::Arrival;

  /// Takes the sync point's arrivals off the front of those of all.
  std::span<const Arrival> take(SyncPointId id, std::span<const Arrival>& rest) const {
    const std::size_t count = run_.sync_points.participants(id).size();
    return std::exchange(rest, rest.subspan(count)).first(count);
  }

  [[nodiscard]] std::vector<Arrival> find_arrivals() const {
    std::vector<std::pair<MemberId, Participant>> participants;
    for (const SyncPointId id : sync_points_) {
      for (const Participant& participant : run_.sync_points.participants(id))
        participants.emplace_back(run_.directory[participant.rank].owner, participant);
    }
    return run_.group.ask(participants, [&](const Participant& participant) {
      const Rank& rank = run_.rank(participant.rank);
      Arrival arrival{participant};
      if (participant.kernel) arrival.path = rank.shard->tasks[participant.kernel].path;
      if (!participant.call) return arrival;
      arrival.time.begin = rank.polling.wait_begins[participant.call];
      arrival.path = rank.shard->calls[participant.call].path;
      arrival.start = clocks_[rank.index].start_before(participant.call);
      arrival.work_in_scope = clocks_[rank.index].work_in_scope(participant.thread);
      return arrival;
    });
  }

  /// Ranks pass delays on by messages that not all take part in, so their work counts from when the first one
  /// began. Each thread of a team begins by itself, and one that wakes the others with them.
  [[nodiscard]] std::vector<Time> begins_of_work(std::span<const Arrival> arrivals) const {
    Time first = Time::max();
    std::map<ThreadId, Time> woke_others;
    for (const Arrival& arrival : arrivals) {
      first = std::min(first, arrival.start.time);
      if (const Wakeup& cause = arrival.start.cause; cause.by)
        woke_others[cause.by] = std::max(woke_others[cause.by], cause.time);
    }
    std::vector<Time> begins;
    for (const Arrival& arrival : arrivals)
      begins.push_back(kind_ == WaitKind::barrier ? std::max(arrival.start.time, woke_others[arrival.thread])
                                                  : first);
    return begins;
  }

  void add_work(std::span<Arrival> all) const {
    std::vector<std::pair<MemberId, Participant>> stretches;
    for (std::span<const Arrival> rest = all; const SyncPointId id : sync_points_) {
      const std::span<const Arrival> own = take(id, rest);
      const std::vector<Time> begins = begins_of_work(own);
      for (auto begin = begins.begin(); const Arrival& arrival : own) {
        const Interval time{*begin++, arrival.time.begin};
        stretches.emplace_back(run_.directory[arrival.rank].owner,
                               Participant{time, arrival.rank, arrival.thread, arrival.call});
      }
    }
    const std::vector<Duration> work = run_.group.ask(stretches, [&](const Participant& stretch) {
      return stretch.call ? clocks_[run_.rank(stretch.rank).index].work_in(stretch.thread, stretch.time)
                          : Duration{};
    });
    for (std::size_t i = 0; i < work.size(); ++i) all[i].work = work[i];
  }

  [[nodiscard]] Meeting meeting_of(SyncPointId id, std::span<const Arrival> arrivals) const {
    Meeting meeting{run_.sync_points[id].completes, arrivals,
                    arrivals.last(run_.sync_points.waiters(id).size())};
    Duration most{};
    for (const Arrival& arrival : arrivals) {
      if (!arrival.call) return meeting;
      // The last to come to a collective may only pass on the delay of one that came just before.
      const Duration early = meeting.completes - arrival.time.begin;
      if (early == Duration{} || (early > Duration{} && kind_ == WaitKind::collective))
        most = std::max(most, arrival.work - early);
    }
    meeting.late_work = most;
    const Arrival& sender = arrivals.front();
    const Arrival& receiver = arrivals.back();
    meeting.is_turn = kind_ == WaitKind::late_sender && !receiver.start.is_by_message &&
                      receiver.work < sender.work / thresholds::unbegun_work_part &&
                      ratio(receiver.work_in_scope, sender.work_in_scope) > thresholds::nearly_all;
    return meeting;
  }

  const TraceIndex& run_;
  WaitKind kind_;
  std::span<const SyncPointId> sync_points_;  // those at hand
  std::span<const WorkClock> clocks_;         // of this member's ranks
};

std::vector<WorkClock> clocks_among(WorkClock::Peers peers, const TraceIndex& run, const IntervalSet& scope) {
  const auto is_for_them = [&](const PeerWait& wait) {
    return peers == WorkClock::Peers::threads ? wait.kind == WaitKind::barrier
                                              : wait.kind <= WaitKind::collective;
  };
  const auto waits = [&](const Rank& rank) { return std::ranges::any_of(rank.peer_waits, is_for_them); };
  std::vector<WorkClock> clocks;
  if (!run.group.any(std::ranges::any_of(run.ranks, waits))) return clocks;
  for (const Rank& rank : run.ranks) clocks.emplace_back(run, rank, peers, scope);
  return clocks;
}

}  // namespace

Meetings::Meetings(const TraceIndex& run, const IntervalSet& scope)
    : run_(run),
      among_ranks_(clocks_among(WorkClock::Peers::ranks, run, scope)),
      among_threads_(clocks_among(WorkClock::Peers::threads, run, scope)) {}

void Meetings::visit(WaitKind kind, const std::function<bool(const PeerWait&)>& is_chosen,
                     const std::function<void(const Meeting&)>& visit) const {
  std::vector<SyncPointId> chosen;
  for (const Rank& rank : run_.ranks) {
    for (const PeerWait& wait : rank.peer_waits) {
      if (wait.kind == kind && is_chosen(wait)) chosen.push_back(wait.sync_point);
    }
  }
  if (run_.group.any(!chosen.empty()))
    MeetingFinder{run_, kind == WaitKind::barrier ? among_threads_ : among_ranks_, kind}.visit_all(
        run_.sync_points.originals(chosen, run_.group), visit);
}

}  // namespace hetscope

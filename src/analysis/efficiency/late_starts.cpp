#include "analysis/efficiency/late_starts.hpp"

#include "analysis/efficiency/meetings.hpp"
#include "analysis/thresholds.hpp"

namespace hetscope::cycles {
namespace {

/// The first part of a wait, which a smaller share of the work does not explain.
struct Lag {
  Participant waiter;
  Duration work_in_scope;
};

void add_lags(const TraceIndex& run, const Meetings& meetings, const IntervalSet& scope, WaitKind kind,
              std::map<Site, IntervalSet>& times) {
  PerMember<Lag> lags = run.group.per_member<Lag>();
  Duration busiest{};
  const auto is_in_scope = [&](const PeerWait& wait) { return scope.overlap(wait.time) > Duration{}; };
  meetings.visit(kind, is_in_scope, [&](const Meeting& meeting) {
    if (!meeting.late_work) return;
    for (const Meeting::Arrival& arrival : meeting.arrivals)
      busiest = std::max(busiest, arrival.work_in_scope);
    for (Meeting::Arrival waiter : meeting.waiters) {
      const Duration shortfall =
          meeting.is_turn ? Duration{} : std::max(*meeting.late_work - waiter.work, Duration{});
      waiter.time.end = std::min(waiter.time.end, meeting.completes - shortfall);
      if (!waiter.time.empty())
        lags[run.directory[waiter.rank].owner].push_back({waiter, waiter.work_in_scope});
    }
  });
  busiest = run.group.most(busiest);

  std::map<Site, std::vector<Interval>> found;
  for (const auto& [waiter, work] : run.group.all_to_all_flat(std::move(lags))) {
    // Two ranks with equal work may still pass on the delay of a third that has more.
    if (kind >= WaitKind::collective || ratio(work, busiest) > thresholds::nearly_all)
      found[{run.rank(waiter.rank).index, waiter.thread}].push_back(waiter.time);
  }
  for (auto& [site, own] : found) times[site] = times[site].unite(IntervalSet{std::move(own)});
}

}  // namespace

LateStarts::LateStarts(const TraceIndex& run, const IntervalSet& scope) {
  const Meetings meetings{run, scope};
  for (const WaitKind kind : {WaitKind::late_sender, WaitKind::late_receiver, WaitKind::collective})
    add_lags(run, meetings, scope, kind, of_ranks);
  add_lags(run, meetings, scope, WaitKind::barrier, of_threads);
}

}  // namespace hetscope::cycles

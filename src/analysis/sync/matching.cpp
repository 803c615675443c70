#include "analysis/sync/matching.hpp"

#include <map>
#include <tuple>

#include "analysis/sync/collectives.hpp"
#include "analysis/sync/remote_accesses.hpp"
#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

/// A MessageEnd, as the owner of the receiver gets it.
struct End {
  Participant posted;
  Participant completed;  ///< has no rank if there is none
  std::uint64_t bytes = 0;
};

/// The ends of one channel pair up in their order.
struct Channel {
  std::int64_t sender = 0;
  std::int64_t receiver = 0;
  Communicator communicator = 0;
  std::int64_t tag = 0;

  friend auto operator<=>(const Channel&, const Channel&) = default;
};

struct Ends {
  std::vector<End> sends;
  std::vector<End> receives;

  HETSCOPE_FIELDS(Ends, sends, receives)
};

void add_thread_sync_points(const Shard& shard, RankId rank, SyncPoints& sync_points) {
  for (const Wakeup& wakeup : shard.wakeups) {
    const bool stands_by = shard.calls[wakeup.call].meaning == Meaning::stand_by;
    sync_points.add(stands_by ? WaitKind::hand_over : WaitKind::lock, true,
                    {{wakeup.time, wakeup.time}, rank, wakeup.by}, participant_of(shard, rank, wakeup.call));
  }
  for (const Barrier& barrier : shard.barriers) {
    std::vector<Participant> team;
    for (const CallId call : barrier) team.push_back(participant_of(shard, rank, call));
    if (team.size() > 1) sync_points.add(WaitKind::barrier, true, team, team);
  }
}

std::map<Channel, Ends> gather_ends(const Trace& trace, const RankDirectory& directory) {
  const AnalysisGroup& group = directory.group;
  Table<MemberId, std::map<Channel, Ends>> outgoing(group.size());
  for (std::uint32_t index = 0; const Shard& shard : trace.shards) {
    const RankId rank = directory.id_of(index++);
    const std::int64_t own = directory[rank].number;
    for (const MessageEnd& end : shard.messages) {
      const auto [sender, receiver] = end.is_send ? std::pair{own, end.peer} : std::pair{end.peer, own};
      const RankId matcher = directory.find(receiver);
      Ends& ends =
          outgoing[directory[matcher ? matcher : rank].owner][{sender, receiver, end.communicator, end.tag}];
      (end.is_send ? ends.sends : ends.receives)
          .push_back({participant_of(shard, rank, end.posted), participant_of(shard, rank, end.completed),
                      end.bytes});
    }
  }
  for (const MemberId other : group.others()) group.send(other, std::exchange(outgoing[other], {}));
  std::map<Channel, Ends> all = std::move(outgoing[group.self()]);
  for (const MemberId other : group.others()) {
    for (const auto& [channel, ends] : group.receive<std::map<Channel, Ends>>(other)) {
      std::ranges::copy(ends.sends, std::back_inserter(all[channel].sends));
      std::ranges::copy(ends.receives, std::back_inserter(all[channel].receives));
    }
  }
  return all;
}

void add_message(const End& send, const End& receive, SyncPoints& sync_points) {
  if (receive.completed.rank) sync_points.add(WaitKind::late_sender, true, send.posted, receive.completed);
  const Participant& sender = send.completed;
  const Participant& receiver = receive.posted;
  if (!sender.rank || receiver.time.begin >= sender.time.end) return;
  if (receiver.time.begin > sender.time.begin || send.bytes >= thresholds::rendezvous_bytes)
    sync_points.add(WaitKind::late_receiver, false, receiver, sender);
}

void match_messages(const Trace& trace, const RankDirectory& directory, SyncPoints& sync_points,
                    Health& health) {
  for (auto& [channel, ends] : gather_ends(trace, directory)) {
    const auto [sends, receives] = std::move(ends);
    const std::size_t pairs = std::min(sends.size(), receives.size());
    for (std::size_t i = 0; i < pairs; ++i) add_message(sends[i], receives[i], sync_points);
    const bool are_sends = sends.size() > pairs;
    for (const End& end : std::span{are_sends ? sends : receives}.subspan(pairs)) {
      if (directory.find(are_sends ? channel.receiver : channel.sender)) {
        health.count(Anomaly::unmatched_message);
      } else if (end.completed.rank && !are_sends) {
        sync_points.add_absence(end.completed);
      }
    }
  }
}

/// A message's end and a collective's part each wait at most once, and let one other wait.
void reserve(const Trace& trace, SyncPoints& sync_points) {
  std::size_t points = 0;
  std::size_t waiters = 0;
  for (const Shard& shard : trace.shards) {
    const std::size_t own = shard.wakeups.size() + shard.messages.size() + shard.collectives.size();
    points += own + shard.barriers.size();
    waiters += own;
    for (const Barrier& barrier : shard.barriers) waiters += barrier.size();
  }
  sync_points.reserve(points, 2 * waiters);
}

}  // namespace

SyncPoints match_partners(const Trace& trace, const RankDirectory& directory, Health& health) {
  SyncPoints sync_points{directory.group.self()};
  reserve(trace, sync_points);
  for (std::uint32_t index = 0; const Shard& shard : trace.shards)
    add_thread_sync_points(shard, directory.id_of(index++), sync_points);
  match_messages(trace, directory, sync_points, health);
  match_collectives(trace, directory, sync_points, health);
  match_remote_accesses(trace, directory, sync_points);
  return sync_points;
}

}  // namespace hetscope

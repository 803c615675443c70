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
  std::int64_t sender = 0;
  std::int64_t receiver = 0;
  Communicator communicator = 0;
  std::int64_t tag = 0;
  std::uint64_t bytes = 0;
  bool is_send = false;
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

std::vector<End> gather_ends(const Trace& trace, const RankDirectory& directory) {
  PerMember<End> outgoing = directory.group.per_member<End>();
  for (std::uint32_t index = 0; const Shard& shard : trace.shards) {
    const RankId rank = directory.id_of(index++);
    const std::int64_t own = directory[rank].number;
    for (const MessageEnd& end : shard.messages) {
      const auto [sender, receiver] = end.is_send ? std::pair{own, end.peer} : std::pair{end.peer, own};
      const RankId matcher = directory.find(receiver);
      outgoing[directory[matcher ? matcher : rank].owner].push_back(
          {participant_of(shard, rank, end.posted), participant_of(shard, rank, end.completed), sender,
           receiver, end.communicator, end.tag, end.bytes, end.is_send});
    }
  }
  return directory.group.all_to_all_flat(std::move(outgoing));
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
  using Channel = std::tuple<std::int64_t, std::int64_t, Communicator, std::int64_t>;
  const std::vector<End> all = gather_ends(trace, directory);
  std::map<Channel, std::array<std::vector<const End*>, 2>> channels;
  for (const End& end : all)
    channels[{end.sender, end.receiver, end.communicator, end.tag}].at(end.is_send ? 0 : 1).push_back(&end);
  for (const auto& [channel, ends] : channels) {
    const auto& [sends, receives] = ends;
    const std::size_t pairs = std::min(sends.size(), receives.size());
    for (std::size_t i = 0; i < pairs; ++i) add_message(*sends[i], *receives[i], sync_points);
    for (const End* end : std::span{sends.size() > pairs ? sends : receives}.subspan(pairs)) {
      if (directory.find(end->is_send ? end->receiver : end->sender)) {
        health.count(Anomaly::unmatched_message);
      } else if (end->completed.rank && !end->is_send) {
        sync_points.add_absence(end->completed);
      }
    }
  }
}

}  // namespace

SyncPoints match_partners(const Trace& trace, const RankDirectory& directory, Health& health) {
  SyncPoints sync_points{directory.group.self()};
  for (std::uint32_t index = 0; const Shard& shard : trace.shards)
    add_thread_sync_points(shard, directory.id_of(index++), sync_points);
  match_messages(trace, directory, sync_points, health);
  match_collectives(trace, directory, sync_points, health);
  match_remote_accesses(trace, directory, sync_points);
  return sync_points;
}

}  // namespace hetscope

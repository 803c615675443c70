#include "output/export/otf2_mpi.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

namespace hetscope {
namespace {

struct Operation {
  Flow flow;
  std::string_view name;
  OTF2_CollectiveOp op;
};

/// A call that is none of these passes for the last of its flow.
constexpr auto operations = std::to_array<Operation>({
    {Flow::all, "allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
    {Flow::all, "allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV},
    {Flow::all, "allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
    {Flow::all, "alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
    {Flow::all, "reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
    {Flow::all, "reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
    {Flow::all, "", OTF2_COLLECTIVE_OP_BARRIER},
    {Flow::from_root, "scatterv", OTF2_COLLECTIVE_OP_SCATTERV},
    {Flow::from_root, "scatter", OTF2_COLLECTIVE_OP_SCATTER},
    {Flow::from_root, "", OTF2_COLLECTIVE_OP_BCAST},
    {Flow::to_root, "gatherv", OTF2_COLLECTIVE_OP_GATHERV},
    {Flow::to_root, "gather", OTF2_COLLECTIVE_OP_GATHER},
    {Flow::to_root, "", OTF2_COLLECTIVE_OP_REDUCE},
    {Flow::some, "exscan", OTF2_COLLECTIVE_OP_EXSCAN},
    {Flow::some, "scan", OTF2_COLLECTIVE_OP_SCAN},
    {Flow::some, "alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
    {Flow::some, "", OTF2_COLLECTIVE_OP_ALLTOALLV},
});

OTF2_CollectiveOp operation_of(Flow flow, std::string call) {
  for (char& c : call) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::find_if(operations,
                              [&](const Operation& own) {
                                return own.flow == flow && call.find(own.name) != std::string::npos;
                              })
      ->op;
}

auto indices_of(const std::multimap<CallId, std::size_t>& by_call, CallId call) {
  const auto [first, end] = by_call.equal_range(call);
  return std::ranges::subrange{first, end} | std::views::values;
}

/// Only the end of a part names its communicator, so one that waits for nobody ends where it begins.
CallId last_call_of(const CollectivePart& part) {
  return part.completed ? part.completed : part.posted;
}

/// Messages and collectives share one range of requests.
std::uint64_t collective_request(const Shard& shard, std::size_t index) {
  return shard.messages.size() + index;
}

}  // namespace

Otf2Mpi::Otf2Mpi(const TraceIndex& run) : paths_(run.trace.paths), ranks_(run.ranks.size()) {
  for (const Rank& rank : run.ranks) {
    places_.emplace(rank.number, rank.index);
    world_.push_back(rank.number);
  }
  const auto list = [](const auto& operation, std::size_t index, ByCall& by_call) {
    by_call.emplace(operation.posted, index);
    if (operation.completed && operation.completed != operation.posted)
      by_call.emplace(operation.completed, index);
  };
  for (const Rank& rank : run.ranks) {
    OfRank& own = ranks_[rank.index];
    for (std::size_t index = 0; const MessageEnd& end : rank.shard->messages) {
      join(end.communicator, rank.index).members.insert(add_to_world(end.peer));
      list(end, index++, own.messages);
    }
    std::map<Communicator, std::size_t> counts;
    for (const CollectivePart& part : rank.shard->collectives) {
      own.rounds.push_back(counts[part.communicator]++);
      if (part.kernel) continue;
      Group& group = join(part.communicator, rank.index);
      if (part.is_root) group.roots[own.rounds.back()] = rank.index;
      list(part, own.rounds.size() - 1, own.collectives);
    }
  }
  for (OTF2_CommRef ref = device_communicator; auto& [communicator, group] : groups_) group.ref = ++ref;
}

Otf2Mpi::Group& Otf2Mpi::join(Communicator communicator, std::uint32_t member) {
  Group& group = groups_[communicator];
  group.members.insert(member);
  return group;
}

std::uint32_t Otf2Mpi::add_to_world(std::int64_t number) {
  const auto [entry, is_new] = places_.try_emplace(number, world_.size());
  if (is_new) world_.push_back(number);
  return entry->second;
}

void Otf2Mpi::define(Otf2Archive& archive, const std::vector<OTF2_LocationRef>& locations,
                     OTF2_GroupRef first_group) const {
  if (world_.size() == 1 && groups_.empty()) return;
  OTF2_GlobalDefWriter* const definitions = archive.definitions();
  OTF2_GlobalDefWriter_WriteGroup(definitions, first_group, archive.text("MPI"),
                                  OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                  locations.size(), locations.data());
  for (const auto& [communicator, group] : groups_) {
    const std::vector<std::uint64_t> members{group.members.begin(), group.members.end()};
    const OTF2_StringRef name = archive.text("communicator " + std::to_string(group.ref));
    OTF2_GlobalDefWriter_WriteGroup(definitions, first_group + group.ref, name, OTF2_GROUP_TYPE_COMM_GROUP,
                                    OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_GLOBAL_MEMBERS, members.size(),
                                    members.data());
    OTF2_GlobalDefWriter_WriteComm(definitions, group.ref, name, first_group + group.ref, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
  }
}

void Otf2Mpi::write_posts(OTF2_EvtWriter* events, OTF2_TimeStamp now, const Rank& rank, CallId call) const {
  for (const std::size_t index : indices_of(ranks_[rank.index].messages, call)) {
    const MessageEnd& end = rank.shard->messages[index];
    if (end.posted != call) continue;
    const OTF2_CommRef communicator = groups_.at(end.communicator).ref;
    const auto tag = static_cast<std::uint32_t>(end.tag);
    if (end.is_send && end.completed == call) {
      OTF2_EvtWriter_MpiSend(events, nullptr, now, places_.at(end.peer), communicator, tag, end.bytes);
    } else if (end.is_send) {
      OTF2_EvtWriter_MpiIsend(events, nullptr, now, places_.at(end.peer), communicator, tag, end.bytes,
                              index);
    } else if (end.completed != call) {
      OTF2_EvtWriter_MpiIrecvRequest(events, nullptr, now, index);
    }
  }
  for (const std::size_t index : indices_of(ranks_[rank.index].collectives, call)) {
    const CollectivePart& part = rank.shard->collectives[index];
    if (part.posted != call) continue;
    if (last_call_of(part) == call) {
      OTF2_EvtWriter_MpiCollectiveBegin(events, nullptr, now);
    } else {
      OTF2_EvtWriter_NonBlockingCollectiveRequest(events, nullptr, now,
                                                  collective_request(*rank.shard, index));
    }
  }
}

void Otf2Mpi::write_completions(OTF2_EvtWriter* events, OTF2_TimeStamp now, const Rank& rank,
                                CallId call) const {
  const OfRank& own = ranks_[rank.index];
  for (const std::size_t index : indices_of(own.messages, call)) {
    const MessageEnd& end = rank.shard->messages[index];
    if (end.completed != call) continue;
    const OTF2_CommRef communicator = groups_.at(end.communicator).ref;
    const auto tag = static_cast<std::uint32_t>(end.tag);
    if (!end.is_send && end.posted == call) {
      OTF2_EvtWriter_MpiRecv(events, nullptr, now, places_.at(end.peer), communicator, tag, end.bytes);
    } else if (!end.is_send) {
      OTF2_EvtWriter_MpiIrecv(events, nullptr, now, places_.at(end.peer), communicator, tag, end.bytes,
                              index);
    } else if (end.posted != call) {
      OTF2_EvtWriter_MpiIsendComplete(events, nullptr, now, index);
    }
  }
  for (const std::size_t index : indices_of(own.collectives, call)) {
    const CollectivePart& part = rank.shard->collectives[index];
    if (last_call_of(part) != call) continue;
    const Group& group = groups_.at(part.communicator);
    const auto found = group.roots.find(own.rounds[index]);
    const std::uint32_t root = found == group.roots.end() ? OTF2_COLLECTIVE_ROOT_NONE : found->second;
    const OTF2_CollectiveOp op =
        operation_of(part.flow, paths_.frame(rank.shard->calls[part.posted].path).name);
    if (part.posted == call) {
      OTF2_EvtWriter_MpiCollectiveEnd(events, nullptr, now, op, group.ref, root, 0, 0);
    } else {
      OTF2_EvtWriter_NonBlockingCollectiveComplete(events, nullptr, now, op, group.ref, root, 0, 0,
                                                   collective_request(*rank.shard, index));
    }
  }
}

}  // namespace hetscope

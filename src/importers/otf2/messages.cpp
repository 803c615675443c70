#include "importers/otf2/messages.hpp"

#include <algorithm>

namespace hetscope::otf2 {
namespace {

/// No communicator of a trace has a number this large.
constexpr Communicator whole_job = Communicator{1} << 32U;

/// Nothing for the making and freeing of handles, in which not all ranks need take part.
std::optional<Flow> flow_of(std::uint32_t operation) {
  switch (operation) {
    case OTF2_COLLECTIVE_OP_BARRIER:
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
    case OTF2_COLLECTIVE_OP_ALLTOALL:
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK: return Flow::all;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV: return Flow::from_root;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE: return Flow::to_root;
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN: return Flow::some;
    default: return std::nullopt;
  }
}

}  // namespace

void Messages::add(const Event& event, CallId call, bool is_neighbourhood) {
  switch (event.kind) {
    case EventKind::send:
    case EventKind::receive:
      operations_.push_back({call, call, message(event, event.kind == EventKind::send)});
      break;
    case EventKind::collective:
      operations_.push_back({.posted = call, .completed = call, .part = part(event, is_neighbourhood)});
      break;
    case EventKind::start_send:
    case EventKind::start_receive:
    case EventKind::start_collective:
      requests_[event.id] = operations_.size();
      operations_.push_back({.posted = call, .is_neighbourhood = is_neighbourhood});
      if (event.kind == EventKind::start_send) operations_.back().message = message(event, true);
      break;
    case EventKind::finish_send: completed_request(event.id, call); break;
    case EventKind::finish_receive: completed_request(event.id, call).message = message(event, false); break;
    case EventKind::finish_collective: {
      Operation& operation = completed_request(event.id, call);
      operation.part = part(event, operation.is_neighbourhood);
      break;
    }
    case EventKind::cancel: completed_request(event.id, call).message.reset(); break;
    default: break;
  }
}

void Messages::add_start_or_end(CallId call) {
  const auto world = definitions_.worlds.find(OTF2_PARADIGM_MPI);
  if (world == definitions_.worlds.end() || world->second.size() < 2) return;
  const CollectivePart all{.communicator = whole_job,
                           .size = static_cast<std::uint32_t>(world->second.size())};
  operations_.push_back({.posted = call, .completed = call, .part = all});
}

void Messages::finish(Shard& shard) const {
  const auto place = [](const Operation& operation, auto item, auto& list) {
    item.posted = operation.posted;
    item.completed = operation.completed;
    list.push_back(item);
  };
  for (const Operation& operation : operations_) {
    if (operation.message) {
      place(operation, *operation.message, shard.messages);
    } else if (operation.part) {
      place(operation, *operation.part, shard.collectives);
    } else if (!operation.completed) {
      health_.count(Anomaly::unmatched_message);
    }
  }
}

Messages::Operation& Messages::completed_request(std::uint64_t request, CallId call) {
  const auto pending = requests_.extract(request);
  if (!pending) health_.count(Anomaly::lost_record);
  Operation& operation = pending ? operations_[pending.mapped()] : operations_.emplace_back(Operation{call});
  operation.completed = call;
  return operation;
}

std::optional<std::int64_t> Messages::world_rank(OTF2_CommRef communicator, std::uint32_t rank) {
  const auto [entry, is_new] = peers_.try_emplace(communicator, definitions_.group_of(communicator));
  const Group*& peers = entry->second;
  if (is_new && peers != nullptr) {
    const Group* other_side = definitions_.group_of(communicator, 1);
    if (other_side != nullptr && std::ranges::count(peers->members, static_cast<std::uint64_t>(rank_)) > 0) {
      peers = other_side;
    }
  }
  if (peers == nullptr) return std::nullopt;
  if (peers->type == OTF2_GROUP_TYPE_COMM_SELF) return rank_;
  if (peers->has_global_ranks) return rank;
  if (rank >= peers->members.size()) return std::nullopt;
  return static_cast<std::int64_t>(peers->members[rank]);
}

std::optional<MessageEnd> Messages::message(const Event& event, bool is_send) {
  const std::optional<std::int64_t> peer = world_rank(event.ref, event.peer);
  if (!peer) {
    health_.count(Anomaly::bad_record);
    return std::nullopt;
  }
  return MessageEnd{
      .is_send = is_send, .peer = *peer, .communicator = event.ref, .tag = event.tag, .bytes = event.amount};
}

std::optional<CollectivePart> Messages::part(const Event& event, bool is_neighbourhood) {
  const std::optional<Flow> flow = flow_of(event.tag);
  const Group* group = definitions_.group_of(event.ref);
  if (group == nullptr) health_.count(Anomaly::bad_record);
  if (!flow || group == nullptr || group->type == OTF2_GROUP_TYPE_COMM_SELF) return std::nullopt;

  const Group* other_side = definitions_.group_of(event.ref, 1);
  const std::size_t size = group->members.size() + (other_side == nullptr ? 0 : other_side->members.size());
  return CollectivePart{.communicator = event.ref,
                        .size = static_cast<std::uint32_t>(size),
                        .flow = is_neighbourhood || other_side != nullptr ? Flow::some : *flow,
                        .is_root = world_rank(event.ref, event.peer) == rank_};
}

}  // namespace hetscope::otf2

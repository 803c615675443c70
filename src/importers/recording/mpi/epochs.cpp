#include "importers/recording/mpi/epochs.hpp"

namespace hetscope::recording {
namespace {

using format::Change;

/// A damaged record cannot name more than there are.
std::vector<Field> ranks_in(std::span<const format::Record> following, Field most) {
  std::vector<Field> ranks;
  for (const format::Record& record : following) {
    if (record.kind != format::Kind::members) break;
    const auto run = record.as<format::Members>();
    for (Field i = 0; i < run.count && ranks.size() < most; ++i)
      ranks.push_back(run.first + (i * run.stride));
  }
  return ranks;
}

RemoteAccess::Stage stage_of(Change change) {
  if (change == Change::flushed) return RemoteAccess::Stage::flush;
  return change == Change::unlocked ? RemoteAccess::Stage::unlock : RemoteAccess::Stage::lock;
}

}  // namespace

void Epochs::add(const format::Request& record, std::span<const format::Record> following,
                 const NamedCommunicator& window, CallId call) {
  Window& own = windows_[window.name];
  switch (record.change) {
    case Change::began_exposure:
      own.origins = ranks_in(following, place_.size);
      add_handshakes(Handshake::post_to_start, true, window.name, own.origins, call);
      return add_handshakes(Handshake::post_to_complete, true, window.name, own.origins, call);
    case Change::began_access:
      own.targets = ranks_in(following, place_.size);
      return add_handshakes(Handshake::post_to_start, false, window.name, own.targets, call);
    case Change::ended_access:
      add_handshakes(Handshake::post_to_complete, false, window.name, own.targets, call);
      return add_handshakes(Handshake::complete_to_wait, true, window.name, own.targets, call);
    case Change::ended_exposure:
      return add_handshakes(Handshake::complete_to_wait, false, window.name, own.origins, call);
    case Change::locked_shared:
    case Change::locked_exclusively:
    case Change::flushed:
    case Change::unlocked: return add_access(record, window, call);
    default: break;
  }
}

/// A library may put off the wait for a post, or buffer the data and never wait. Only the last is certain.
void Epochs::add_handshakes(Handshake handshake, bool gives, Communicator window,
                            std::span<const Field> peers, CallId call) {
  for (const Field peer : peers) {
    if (peer == place_.rank || peer >= place_.size) continue;
    const auto [giver, taker] = gives ? std::pair{place_.rank, peer} : std::pair{peer, place_.rank};
    shard_.collectives.push_back(
        {.posted = call,
         .completed = gives ? CallId{} : call,
         .communicator = mix(window, static_cast<Field>(handshake), giver, taker),
         .size = 2,
         .flow = handshake == Handshake::complete_to_wait ? Flow::from_root : Flow::some,
         .is_root = gives});
  }
}

void Epochs::add_access(const format::Request& record, const NamedCommunicator& window, CallId call) {
  std::set<Field>& exclusive = windows_[window.name].locked_exclusively;
  if (record.change == Change::locked_exclusively) exclusive.insert(record.peer);
  const std::optional<Field> target = window.own.in_world(record.peer);
  if (!target && record.peer != format::unknown_rank) return;
  shard_.remote_accesses.push_back({call, window.name,
                                    target ? static_cast<std::int64_t>(*target) : RemoteAccess::all_ranks,
                                    stage_of(record.change), exclusive.contains(record.peer)});
  if (record.change == Change::unlocked) exclusive.erase(record.peer);
}

}  // namespace hetscope::recording

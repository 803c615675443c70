#pragma once

#include <map>
#include <set>

#include "importers/recording/mpi/communicators.hpp"

namespace hetscope::recording {

/// Follows a process's epochs of one-sided communication, other than those between fences.
class Epochs {
 public:
  Epochs(const format::Rank& place, Shard& shard) : place_(place), shard_(shard) {}

  /// `following` begins with the record's members.
  void add(const format::Request& record, std::span<const format::Record> following,
           const NamedCommunicator& window, CallId call);

 private:
  /// What an origin and its target may wait for. Each is a collective of the two.
  enum class Handshake : Field { post_to_start, post_to_complete, complete_to_wait };

  struct Window {
    std::vector<Field> origins;  ///< of the open epochs, as ranks of the world
    std::vector<Field> targets;
    std::set<Field> locked_exclusively;
  };

  void add_handshakes(Handshake handshake, bool gives, Communicator window, std::span<const Field> peers,
                      CallId call);
  void add_access(const format::Request& record, const NamedCommunicator& window, CallId call);

  format::Rank place_;
  Shard& shard_;
  std::map<Communicator, Window> windows_;
};

}  // namespace hetscope::recording

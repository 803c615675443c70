#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "format/job.hpp"
#include "importers/recording/process_log.hpp"
#include "trace/trace.hpp"

namespace hetscope::recording {

/// Ranks of the world, in the order of a communicator.
class Group {
 public:
  void add(const format::Members& run);

  [[nodiscard]] Field size() const { return size_; }
  /// None for a rank that it does not have, and for a process of another job.
  [[nodiscard]] std::optional<Field> in_world(Field rank) const;
  [[nodiscard]] Field fingerprint() const { return fingerprint_; }

 private:
  std::map<Field, format::Members> runs_;  // by their first rank in the group
  Field size_ = 0;
  Field fingerprint_ = 0;
};

/// One number for several, which is the same in every process.
template <class... Fields>
Field mix(Fields... fields) {
  return format::fingerprint(format::bytes_of(std::array<Field, sizeof...(fields)>{fields...}));
}

struct NamedCommunicator {
  Communicator name = 0;
  Group own;
  Group remote;  ///< empty but for an inter-communicator

  [[nodiscard]] bool is_inter() const { return remote.size() > 0; }
  [[nodiscard]] const Group& peers() const { return is_inter() ? remote : own; }
};
using SharedCommunicator = std::shared_ptr<const NamedCommunicator>;

/// Gives a process's communicators the names that their other members give them, without a message between
/// them: all members see the same parent, the same groups, and the same number of such before it.
class CommunicatorNames {
 public:
  explicit CommunicatorNames(Field job) : job_(job) {}

  /// `parent` is null if unknown, and then so is a copy. `following` begins with the record's members.
  SharedCommunicator name(const format::Communicator& made, const SharedCommunicator& parent,
                          std::span<const format::Record> following);

 private:
  Field job_;
  std::map<Field, Field> made_before_;
};

}  // namespace hetscope::recording

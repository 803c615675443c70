#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "importers/otf2/records.hpp"
#include "trace/trace.hpp"

namespace hetscope::otf2 {

/// Turns one rank's MPI records, in time order, into its ends of messages and its parts in collectives.
class Messages {
 public:
  Messages(const Definitions& definitions, std::int64_t rank, Health& health)
      : definitions_(definitions), rank_(rank), health_(health) {}

  /// `call` is the one that the record lies in.
  void add(const Event& event, CallId call, bool is_neighbourhood);
  /// Score-P brings the ranks together in MPI_Init and MPI_Finalize, and writes no record of it.
  void add_start_or_end(CallId call);
  void finish(Shard& shard) const;

 private:
  /// A request says what it was about only when it completes, and is void if it never does.
  struct Operation {
    CallId posted;
    CallId completed;
    std::optional<MessageEnd> message;
    std::optional<CollectivePart> part;
    bool is_neighbourhood = false;
  };

  Operation& completed_request(std::uint64_t request, CallId call);
  [[nodiscard]] std::optional<std::int64_t> world_rank(OTF2_CommRef communicator, std::uint32_t rank);
  std::optional<MessageEnd> message(const Event& event, bool is_send);
  std::optional<CollectivePart> part(const Event& event, bool is_neighbourhood);

  const Definitions& definitions_;
  std::int64_t rank_;
  Health& health_;
  std::vector<Operation> operations_;
  std::unordered_map<std::uint64_t, std::size_t> requests_;
  std::unordered_map<OTF2_CommRef, const Group*> peers_;
};

}  // namespace hetscope::otf2

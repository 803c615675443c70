#pragma once

#include <optional>

#include "report/rooflines.hpp"

namespace hetscope {

/// What is known of the work of one launch.
struct KnownLaunch {
  std::optional<Work> declared;
  const Counts* counts = nullptr;
  bool is_inferred = false;        ///< the counts are those of another launch of its shape
  std::uint64_t buffer_bytes = 0;  ///< if nothing else is known, and one pass over them explains its time

  [[nodiscard]] bool is_known() const { return declared || counts != nullptr || buffer_bytes > 0; }
  [[nodiscard]] const Counts::Figure* find(std::string_view metric) const {
    return counts != nullptr ? counts->find(metric) : nullptr;
  }
  [[nodiscard]] std::pair<std::uint64_t, Source> flops() const;
  [[nodiscard]] std::pair<std::uint64_t, Source> bytes() const;
};

/// How long one pass over a kernel's buffers takes at the memory's bandwidth. None if the machine is unknown,
/// or if they are too small for that to tell anything.
std::optional<Duration> time_of_one_pass(std::uint64_t buffer_bytes, const Device& device,
                                         const Hardware& hardware);

/// Of each of the shard's tasks, or empty if nothing is known. The result points into the shard.
Table<TaskId, KnownLaunch> find_known_launches(const Trace& trace, const Shard& shard,
                                               const Hardware& hardware);

}  // namespace hetscope

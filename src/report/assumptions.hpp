#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Two programs can leave the same trace, and gain differently from a change. All figures take the likelier
// one. Where the other would change a saving, that saving is given too.
namespace hetscope {

/// What such a second figure assumes of the program.
enum class Assumption : std::uint8_t {
  work_is_needed,
  work_is_optional,
  fixed_rounds,
  host_spins,
  any_order
};

struct AssumptionInfo {
  Assumption assumption;
  std::string_view key;
  std::string_view situation;  ///< what the trace shows; {} stands for its place
  std::string_view condition;
};

inline constexpr std::array<AssumptionInfo, 5> assumptions{{
    {Assumption::work_is_needed, "work_is_needed",
     "A loop{} works between its queries of the device, and that time counts as waiting.",
     "If the work between the queries has to be done anyway"},
    {Assumption::work_is_optional, "work_is_optional",
     "A loop{} works between its queries of the device, and that time counts as work.",
     "If the polling loop only fills the time until its task has ended"},
    {Assumption::fixed_rounds, "fixed_rounds",
     "A loop{} pauses between its queries of the device and then blocks, and all of that counts as waiting.",
     "If the polling loop would make all its rounds even after a success"},
    {Assumption::host_spins, "host_spins",
     "A task{} ends while the host makes no call, and that time counts as host work.",
     "If the host spins on a flag until its task ends"},
    {Assumption::any_order, "any_order",
     "A loop{} polls several tasks, and is taken to handle them in a fixed order.",
     "If the polling loop handles each task as soon as it ends"},
}};

constexpr const AssumptionInfo& info_of(Assumption assumption) {
  return assumptions.at(static_cast<std::size_t>(assumption));
}

}  // namespace hetscope

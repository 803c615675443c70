#pragma once

#include <span>

#include "importers/recording/process_log.hpp"
#include "trace/health.hpp"

namespace hetscope::recording {

void count_damage(const format::Damage& damage, Health& health);

/// Why the probe stayed out of the process; empty if it did not.
std::string_view why_stayed_out(const ProcessOutline& log);

/// Counts and explains what the processes' logs lack. `logs` are sorted by their start.
void count_losses(std::span<const ProcessOutline> logs, Health& health);

}  // namespace hetscope::recording

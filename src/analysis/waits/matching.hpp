#pragma once

#include "analysis/waits/gates.hpp"

namespace hetscope {

/// The gates of a trace's messages, collectives, barriers and wake-ups. Counts what finds no partner.
Gates match_partners(const Trace& trace, Health& health);

}  // namespace hetscope

#pragma once

#include "analysis/index/rank.hpp"

namespace hetscope {

/// The parts of the rank's waits for devices that hold up its host. A helper thread's wait does so only while
/// all threads that submit tasks stand by, as they do when they wait for that helper.
std::vector<HostWait> waits_of_host(const Rank& rank, const CallTree& paths);

}  // namespace hetscope

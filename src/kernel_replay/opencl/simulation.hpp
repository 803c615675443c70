#pragma once

#include <nlohmann/json.hpp>

#include "counters/plan.hpp"
#include "counters/result.hpp"
#include "kernel_replay/opencl/launch.hpp"

namespace hetscope::kernel_replay::opencl {

/// Counts on Oclgrind what the device cannot, if that was asked for. The simulator is a process of its own,
/// and works on copies. It needs a Standstill, before the launch.
class Simulation {
 public:
  Simulation(const Launch& launch, const Kernel& kernel, const counters::Plan& plan);

  /// Simulates, once the kernel is known to end by itself. Replaces the refusals that it has a value for, and
  /// adds to the others what it knows.
  void fill_in(counters::Entry& entry);

 private:
  nlohmann::json description_;  ///< null if nothing is to be simulated
  std::string fault_;
};

}  // namespace hetscope::kernel_replay::opencl

#pragma once

#include <ucontext.h>

#include "probe/system/system.hpp"

namespace hetscope::probe {

/// Tells how much of a sample the thread spent in the kernel, and on what. Linux charges each of its ticks to
/// the user's code or to the system, and the same tick raises the sampler's signal, which then finds the
/// thread at the instruction that entered the kernel. Only the thread itself uses it.
class SystemTime {
 public:
  void start();
  /// Fills in the sample's system time and service.
  void describe(format::Sample& sample, const ucontext_t& context);

 private:
  format::Service find_service(Duration time, const ucontext_t& context);

  Duration sampled_;  // of the system's ticks
  Duration all_sampled_;
  long faults_;
  long peak_kib_;
  long first_peak_kib_;
};

}  // namespace hetscope::probe

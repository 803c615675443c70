#include "analysis/patterns/patterns.hpp"

namespace hetscope {

std::vector<Pattern> find_patterns(const Run& run, Health& health) {
  return {
      {"early_blocking_wait", true, patterns::early_blocking_wait(run)},
      {"host_synchronous_offload", true, patterns::host_synchronous_offload(run)},
      {"early_test", true, patterns::early_test(run)},
      {"idle_device", true, patterns::idle_device(run)},
      {"compute_idle_device", true, patterns::compute_idle_device(run)},
      {"late_transfer", true, patterns::late_transfer(run)},
      {"consecutive_transfers", true, patterns::consecutive_transfers(run, health)},
      {"kernel_startup", true, patterns::kernel_startup(run)},
      // No source holds MPI messages or OpenMP barriers.
      {"late_sender", false},
      {"late_receiver", false},
      {"collective_wait", false},
      {"omp_barrier_wait", false},
  };
}

}  // namespace hetscope

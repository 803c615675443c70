#pragma once

#include <array>
#include <bit>
#include <cstdint>

// A process may hold several OpenMP runtimes, each seen only by the libraries that were loaded with it, as
// under Python. A hook must call the one that its caller would have reached.

namespace hetscope::probe::openmp {

// clang-format off
#define HETSCOPE_OPENMP_FUNCTIONS(F) \
  F(GOMP_parallel) F(GOMP_parallel_reductions) F(GOMP_parallel_sections) F(GOMP_parallel_loop_static) \
  F(GOMP_parallel_loop_dynamic) F(GOMP_parallel_loop_guided) F(GOMP_parallel_loop_runtime) \
  F(GOMP_parallel_loop_nonmonotonic_dynamic) F(GOMP_parallel_loop_nonmonotonic_guided) \
  F(GOMP_parallel_loop_nonmonotonic_runtime) F(GOMP_parallel_loop_maybe_nonmonotonic_runtime) \
  F(GOMP_barrier) F(GOMP_barrier_cancel) F(GOMP_loop_end) F(GOMP_loop_end_cancel) F(GOMP_sections_end) \
  F(GOMP_sections_end_cancel) F(GOMP_single_copy_start) F(GOMP_single_copy_end) \
  F(GOMP_task) F(GOMP_taskloop) F(GOMP_taskloop_ull) F(GOMP_taskwait) F(GOMP_taskwait_depend) \
  F(GOMP_taskgroup_end) F(GOMP_critical_start) F(GOMP_critical_end) F(GOMP_critical_name_start) \
  F(GOMP_critical_name_end) F(GOMP_ordered_start) F(GOMP_ordered_end) \
  F(omp_set_lock) F(omp_test_lock) F(omp_unset_lock) F(omp_set_lock_) F(omp_test_lock_) F(omp_unset_lock_) \
  F(omp_set_nest_lock) F(omp_test_nest_lock) F(omp_unset_nest_lock) \
  F(omp_set_nest_lock_) F(omp_test_nest_lock_) F(omp_unset_nest_lock_) F(omp_get_num_threads) \
  F(GOACC_wait) F(acc_wait) F(acc_wait_all) F(acc_async_wait) F(acc_async_wait_all) F(acc_wait_h_) \
  F(acc_wait_all_h_) F(acc_async_test) F(acc_async_test_all) F(acc_async_test_h_) F(acc_async_test_all_h_)

enum class Function : std::uint8_t {
#define HETSCOPE_ENUMERATE(name) name,
  HETSCOPE_OPENMP_FUNCTIONS(HETSCOPE_ENUMERATE)
#undef HETSCOPE_ENUMERATE
  count
};
// clang-format on

struct Runtime {
  std::array<void*, static_cast<std::size_t>(Function::count)> functions;
  bool has_ompt;  ///< LLVM's and Intel's also answer to libgomp's names

  [[nodiscard]] void* address_of(Function function) const {
    return functions[static_cast<std::size_t>(function)];
  }
  template <class Result = void, class... Arguments>
  Result call(Function function, Arguments... arguments) const {  // NOLINT(modernize-use-nodiscard)
    return std::bit_cast<Result (*)(Arguments...)>(address_of(function))(arguments...);
  }
};

/// The runtime in which the code at that address finds the function. With none, the process ends, as it would
/// have in the loader.
const Runtime& runtime_for(Function function, const void* code);

/// That of the thread's innermost libgomp region.
inline constinit thread_local const Runtime* runtime_of_region [[gnu::tls_model("initial-exec")]] = nullptr;

}  // namespace hetscope::probe::openmp

#include "base/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <exception>
#include <vector>

namespace hetscope {

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  const auto attempt = [&](std::size_t index) {
    try {
      work(index);
    } catch (...) {
      errors[index] = std::current_exception();
    }
  };
  tbb::parallel_for(std::size_t{0}, count, attempt, tbb::simple_partitioner{});
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

void end_parallel_threads() {
  tbb::task_scheduler_handle scheduler{tbb::attach{}};
  tbb::finalize(scheduler, std::nothrow);
}

std::size_t pipeline_slots() {
  return static_cast<std::size_t>(std::min(2 * tbb::info::default_concurrency(), 32));
}

void run_pipeline(const std::function<bool(std::size_t)>& fetch, const std::function<void(std::size_t)>& work,
                  const std::function<void(std::size_t)>& finish) {
  const std::size_t slots = pipeline_slots();
  std::size_t fetched = 0;
  const auto first = [&](tbb::flow_control& control) {
    const std::size_t slot = fetched++ % slots;
    if (!fetch(slot)) control.stop();
    return slot;
  };
  const auto second = [&](std::size_t slot) {
    work(slot);
    return slot;
  };
  tbb::parallel_pipeline(slots,
                         tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, first) &
                             tbb::make_filter<std::size_t, std::size_t>(tbb::filter_mode::parallel, second) &
                             tbb::make_filter<std::size_t, void>(tbb::filter_mode::serial_in_order, finish));
}

}  // namespace hetscope

#include "importers/recording/own_cost.hpp"

namespace hetscope::recording {
namespace {

using namespace std::chrono_literals;

// Fitted to three programs on one machine. In a tight loop, with warm caches, they are half of this.
constexpr Duration per_call = 300ns;
constexpr Duration per_task = 1200ns;
constexpr Duration per_sample = 30us;

}  // namespace

Duration own_cost(const ProcessLog& log) {
  std::size_t calls = log.calls.size();
  std::ptrdiff_t samples = 0;
  for (const auto& [number, thread] : log.threads) {
    calls += thread.waits.size() + thread.marks.size();
    samples += std::ranges::count_if(thread.samples, is_on_cpu);
  }
  return log.writer_time + (static_cast<Duration::rep>(calls) * per_call) +
         ((std::ssize(log.tasks) + std::ssize(log.activities)) * per_task) + (samples * per_sample);
}

}  // namespace hetscope::recording

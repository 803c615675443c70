// The library's two entries: one for the probe, and one for programs that use launch.hpp without it.

#include "counters/module.hpp"

#include "kernel_replay/session.hpp"
#include "kernel_replay/sources.hpp"
#include "kernel_replay/threads.hpp"

namespace hetscope::kernel_replay {

extern "C" const counters::Module* hetscope_start_counting(counters::ListWorkers workers) {
  list_workers = workers;
  static constexpr counters::Module module{
      hook_opencl, start_cuda, [](const char* name, std::size_t size) { set_label({name, size}); },
      launch_lambda};
  return Session::start() ? &module : nullptr;
}

extern "C" void hetscope_launch(const HetscopeLaunch* launch) {
  Session::start() ? launch_lambda(launch) : launch->run(launch->job);
}

}  // namespace hetscope::kernel_replay

// Does what libgomp's plugin for a GPU does: it has libgomp announce a construct and its operations, and
// carries them out through a device API. With the argument "unseen", that is one which the probe does not
// know.

#include <acc_prof.h>

#include "support.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void GOMP_PLUGIN_goacc_profiling_dispatch(acc_prof_info*, acc_event_info*, acc_api_info*);

namespace {

void announce(int event) {
  acc_prof_info info{.event_type = static_cast<acc_event_t>(event)};
  acc_event_info details{.data_event = {.event_type = info.event_type, .bytes = sizeof(float)}};
  acc_api_info api{};
  GOMP_PLUGIN_goacc_profiling_dispatch(&info, &details, &api);
}

}  // namespace

int main(int argc, char** /*argv*/) {
  const bool is_seen = argc == 1;
  const example::OpenCl cl{"kernel void offloaded(global float* x) { *x += 1; }"};
  const std::vector<float> x{0};
  cl_mem value = cl.buffer(sizeof(float));
  cl_kernel kernel = cl.kernel("offloaded", value);
  for (int step = 0; step < 5; ++step) {
    announce(acc_ev_compute_construct_start);
    announce(acc_ev_enqueue_upload_start);
    if (is_seen && step > 0) cl.write(value, x);
    announce(acc_ev_enqueue_upload_end);
    announce(acc_ev_enqueue_launch_start);
    if (is_seen) example::launch(cl.queue, kernel, 1);
    announce(acc_ev_enqueue_launch_end);
    announce(acc_ev_wait_start);
    if (is_seen) example::check(clFinish(cl.queue));
    announce(acc_ev_wait_end);
    announce(acc_ev_compute_construct_end);
  }
}

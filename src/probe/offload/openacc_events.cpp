// The library that an OpenACC runtime loads; see "Profiling Interface" in the OpenACC specification.

#include <acc_prof.h>

#include "probe/offload/operation.hpp"
#include "probe/regions/marks.hpp"
#include "probe/thread_waits.hpp"

namespace hetscope::probe::offload {
namespace {

using format::Operation;

/// The runtime also reports a wait that a hook has seen begin.
constinit thread_local bool is_own_wait [[gnu::tls_model("initial-exec")]] = false;

std::string_view name_of(acc_event_t event, acc_construct_t construct) {
  if (event == acc_ev_device_init_start) return "acc init";
  if (event == acc_ev_update_start) return "acc update";
  if (event == acc_ev_enter_data_start) return "acc enter data";
  if (event == acc_ev_exit_data_start) return "acc exit data";
  if (construct == acc_construct_kernels) return "acc kernels";
  return construct == acc_construct_serial ? "acc serial" : "acc parallel";
}

void on_event(acc_prof_info* info, acc_event_info* event, acc_api_info* /*api*/) {
  const Device device{"OpenACC", info->device_number, false};
  const auto end_with = [](const Work& work) { end_operation(&work); };
  switch (info->event_type) {
    case acc_ev_device_init_start:
    case acc_ev_enter_data_start:
    case acc_ev_exit_data_start:
    case acc_ev_update_start:
    case acc_ev_compute_construct_start:
      return mark(format::Sign::begin_construct, key_of(Marker::directive),
                  name_of(info->event_type, event->other_event.parent_construct));
    case acc_ev_device_init_end:
    case acc_ev_enter_data_end:
    case acc_ev_exit_data_end:
    case acc_ev_update_end:
    case acc_ev_compute_construct_end: return mark(format::Sign::end, key_of(Marker::directive));

    case acc_ev_enqueue_launch_start: return begin_operation("acc launch", Operation::kernel, device);
    case acc_ev_enqueue_upload_start: return begin_operation("acc upload", Operation::copy_to_device, device);
    case acc_ev_enqueue_download_start:
      return begin_operation("acc download", Operation::copy_to_host, device);
    case acc_ev_enqueue_launch_end: return end_with({});
    case acc_ev_enqueue_upload_end: return end_with({"copy to device", event->data_event.bytes});
    case acc_ev_enqueue_download_end: return end_with({"copy to host", event->data_event.bytes});

    case acc_ev_wait_start:
      is_own_wait = log_of_program() != nullptr;
      if (is_own_wait) begin_operation("acc wait", Operation::wait_queue, device);
      return;
    case acc_ev_wait_end:
      if (std::exchange(is_own_wait, false)) end_operation();
      return;
    default: return;
  }
}

}  // namespace
}  // namespace hetscope::probe::offload

extern "C" void acc_register_library(acc_prof_reg subscribe, acc_prof_reg /*unsubscribe*/,
                                     acc_prof_lookup_func /*lookup*/) {
  for (const auto& [first, last] : {std::pair{acc_ev_device_init_start, acc_ev_device_init_end},
                                    std::pair{acc_ev_enter_data_start, acc_ev_wait_end}}) {
    for (int event = first; event <= last; ++event)
      subscribe(static_cast<acc_event_t>(event), hetscope::probe::offload::on_event, acc_reg);
  }
}

#pragma once

// Two simulated GPUs, for machines that have none. No kernel runs: each takes the time that its first
// argument gives. The library stands in for the driver, for NVML, and for those functions of CUPTI that need
// a driver; the others, and its record iterator above all, are the real library's. It is our reading of
// NVIDIA's headers and manuals, and so proves nothing about the hardware.
//
// SIMULATED_FAULT is one of: other_client, stolen_buffers, dropped_records, no_energy, stalled_nvml,
// reversed_edges. SIMULATED_DRIVER is its version, as in 12040.

#include <cupti.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace simulated {

using Nanoseconds = std::uint64_t;

/// An activity record but for its place and times, which are filled in when it is launched.
struct Work {
  Nanoseconds duration = 0;
  std::function<std::vector<std::uint8_t>(Nanoseconds start, const struct Stream& stream,
                                          std::uint32_t correlation)>
      record;
  bool is_kernel = false;
  std::uint64_t node = 0;            ///< in a graph
  std::vector<std::uint64_t> after;  ///< the nodes that it follows
};

using Graph = std::vector<std::pair<Stream*, Work>>;

struct Stream {
  std::uint32_t device = 0;
  std::uint32_t id = 0;
  bool ignores_legacy = false;
  Nanoseconds busy_until = 0;
  Graph* capture = nullptr;
  std::vector<std::uint64_t> captured_nodes;  ///< which the next one follows
  std::uint64_t running_node = 0;
  bool is_green = false;  ///< its tasks have a context of their own

  [[nodiscard]] std::uint32_t context() const { return is_green ? 9 : device + 1; }
};

Nanoseconds now();
void sleep_until(Nanoseconds time);
bool has_fault(const std::string& name);

int& current_device();
/// It has the handle of the last destroyed one, if there is such.
Stream* new_stream(bool ignores_legacy, bool is_green = false);
void destroy(Stream& stream);
/// Tells CUPTI's client of an edge, or of a copy of a node.
void tell_of_nodes(CUpti_CallbackId id, std::uint64_t node, std::uint64_t other);
CUcontext current_context();
/// Takes that long, and says so to CUPTI's client.
void spend_overhead(CUpti_ActivityOverheadKind kind, Nanoseconds until);
/// Of the current device, if it is a default one.
Stream& stream_of(CUstream handle);
/// When work that is put on it now may start.
Nanoseconds ready_time(const Stream& stream);
Nanoseconds device_idle_time();
/// Returns when it will end. A capturing stream only notes it.
Nanoseconds launch(Stream& stream, const Work& work);
/// An activity record that belongs to no stream.
void report(std::vector<std::uint8_t> record);

template <class Record>
std::vector<std::uint8_t> bytes_of(const Record& record) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(&record);
  return {first, first + sizeof record};
}

template <class Record>
Work work_of(Record record, Nanoseconds duration) {
  return {duration, [=](Nanoseconds start, const Stream& stream, std::uint32_t correlation) mutable {
            record.start = start;
            record.end = start == 0 ? 0 : start + duration;
            record.deviceId = stream.device;
            record.contextId = stream.context();
            record.graphNodeId = stream.running_node;
            record.streamId = stream.id;
            record.correlationId = correlation;
            return bytes_of(record);
          }};
}

/// Runs `body` between CUPTI's two callbacks. The first call loads the injected tool, and so gets only the
/// second.
int call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* parameters,
         const std::function<int()>& body);
/// That of the thread's innermost call.
std::uint32_t correlation();

}  // namespace simulated

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "importers/chrome/calls.hpp"
#include "importers/chrome/xla.hpp"
#include "importers/format.hpp"

namespace hetscope::chrome {
namespace {

/// These lanes show a device's tasks once more, by another grouping, or stretches between two of them.
constexpr auto derived_lanes = std::to_array<std::string_view>(
    {"XLA Modules", "XLA Ops", "Async XLA Ops", "XLA TraceMe", "Steps", "TensorFlow Ops",
     "TensorFlow Name Scope", "Framework Ops", "Framework Name Scope", "Source", "Launch Stats", "Overlay",
     "TC Overlay"});

constexpr auto tpu_collectives =
    std::to_array<std::string_view>({"all-reduce", "all-gather", "all-to-all", "ragged-all-to-all",
                                     "reduce-scatter", "collective-", "async-collective"});

/// The core starts a transfer between its memories or from the host's, and waits for it.
constexpr auto tpu_copies = std::to_array<std::string_view>({"copy-start", "copy-done"});

/// From "/device:GPU:2" or "/device:GPU:2 (pid 3)", but not from a name that goes on otherwise.
std::int64_t ordinal_after(std::string_view process, std::string_view start) {
  const std::size_t at = process.find(start);
  if (at == std::string_view::npos) return absent;
  process.remove_prefix(at + start.size());
  return integer_of(process.substr(0, process.find(" (")));
}

/// From "kind_src:pinned kind_dst:device size:4 dest:0 async:1".
std::int64_t size_in(std::string_view details) {
  constexpr std::string_view key = "size:";
  const std::size_t at = details.find(key);
  if (at == std::string_view::npos) return absent;
  details.remove_prefix(at + key.size());
  return integer_of(details.substr(0, details.find(' ')));
}

class XlaDevices {
 public:
  XlaDevices(Lanes& lanes, Document& document) : lanes_(lanes), document_(document), implied_(document) {}

  XlaLaunches read() && {
    for (const Event& event : lanes_.events) {
      if (event.phase == Phase::span && is_xla_host(lanes_.process_name(event))) note_host_span(event);
    }
    for (Event& event : lanes_.events) {
      if (event.phase == Phase::span) sort_out(event);
    }
    for (const auto& [tpu, operations] : operations_) add_tpu_tasks(tpu, operations);
    // A profile may have a TPU's programs without their operations.
    for (const auto& [tpu, programs] : programs_) {
      if (!operations_.contains(tpu)) add_tpu_tasks(tpu, programs);
    }
    return std::move(launches_);
  }

 private:
  void sort_out(Event& event) {
    const std::string_view lane = lanes_.thread_name(event);
    const std::int64_t gpu = ordinal_after(lanes_.process_name(event), "/device:GPU:");
    const std::int64_t tpu = ordinal_after(lanes_.process_name(event), "/device:TPU:");
    if (gpu == absent && tpu == absent) return;
    event.is_taken = starts_with_any(lane, derived_lanes);
    if (gpu != absent && lane.starts_with("Stream #")) take_gpu_task(event, gpu);
    if (gpu != absent && lane.starts_with("CUPTI overhead")) event.is_taken = true;
    if (tpu != absent && lane == "XLA Modules") programs_[tpu].push_back(&event);
    if (tpu != absent && lane == "XLA Ops") operations_[tpu].push_back(&event);
  }

  void note_host_span(const Event& event) {
    if (const std::int64_t run = lanes_.number(event, Argument::run); run != absent)
      enqueues_.try_emplace({run, lanes_.number(event, Argument::device)}, &event);
    if (const std::int64_t id = lanes_.number(event, Argument::produces); id != absent)
      producers_[id].push_back(&event);
    if (lanes_.number(event, Argument::consumes) != absent) consumers_[event.lane].push_back(&event);
  }

  void take_gpu_task(Event& event, std::int64_t gpu) {
    event.is_taken = true;
    std::string_view name = lanes_.name(event);
    if (name.ends_with(".kd")) name.remove_suffix(3);
    const std::string_view details = lanes_.text(event, Argument::copy);
    correlated::TaskRecord task{.time = event.time,
                                .name = document_.name(name),
                                .is_pageable = contains(details, ":pageable"),
                                .correlation = lanes_.number(event, Argument::correlation),
                                .device = gpu,
                                .stream = event.lane.second,
                                .bytes = size_in(details)};
    if (!details.empty() || name.starts_with("Memcpy")) task.kind = TaskKind::copy;
    if (name.starts_with("Memset") || name == "FillBuffer") task.kind = TaskKind::memset;
    if (task.correlation != absent)
      launches_.try_emplace(task.correlation, task.kind, lanes_.text(event, Argument::operation));
    if (!document_.devices.contains(gpu)) document_.devices[gpu].name = fmt::format("GPU {}", gpu);
    document_.add(task);
  }

  static const Event* last_by(const std::vector<const Event*>& events, Time time) {
    const auto after =
        std::ranges::upper_bound(events, time, {}, [](const Event* event) { return event->time.begin; });
    return after == events.begin() ? nullptr : after[-1];
  }

  /// The runtime's threads pass a program on. It is launched where the first of them got it.
  const Event& origin_of(const Event& enqueue) {
    constexpr int most_hand_overs = 8;
    const Event* origin = &enqueue;
    for (int step = 0; step < most_hand_overs; ++step) {
      const Event* const consumer = last_by(consumers_[origin->lane], origin->time.begin);
      if (consumer == nullptr || consumer->time.end < origin->time.end) break;
      const Event* const producer =
          last_by(producers_[lanes_.number(*consumer, Argument::consumes)], consumer->time.begin);
      if (producer == nullptr || producer == origin) break;
      origin = producer;
    }
    return *origin;
  }

  std::int64_t launch_of(const Event* program, std::int64_t tpu) {
    if (program == nullptr) return absent;
    const auto [known, is_new] = program_launches_.try_emplace(program, absent);
    if (!is_new) return known->second;
    const std::int64_t run = lanes_.number(*program, Argument::run);
    auto enqueue = enqueues_.find({run, tpu});
    if (enqueue == enqueues_.end()) enqueue = enqueues_.lower_bound({run, absent});
    if (enqueue == enqueues_.end() || enqueue->first.first != run) return absent;
    const Event& origin = origin_of(*enqueue->second);
    return known->second = implied_.add(origin.lane, origin.time, program->time.begin);
  }

  void add_tpu_tasks(std::int64_t tpu, const std::vector<const Event*>& operations) {
    document_.devices[tpu].name = fmt::format("TPU {}", tpu);
    for (std::size_t i = 0; i < operations.size(); ++i) {
      const Event& event = *operations[i];
      // A loop or a branch encloses the operations that do its work.
      const Interval next = i + 1 < operations.size() ? operations[i + 1]->time : never;
      if (next.begin < event.time.end && next.end <= event.time.end && !next.empty()) continue;
      std::string_view name = lanes_.name(event);
      if (name.starts_with('%')) name = name.substr(1, name.find(' ') - 1);
      document_.add({.time = event.time,
                     .name = document_.name(name),
                     .kind = starts_with_any(name, tpu_copies) ? TaskKind::copy : TaskKind::kernel,
                     .is_communication = starts_with_any(name, tpu_collectives),
                     .correlation = launch_of(last_by(programs_[tpu], event.time.begin), tpu),
                     .device = tpu,
                     .stream = 0});
    }
  }

  Lanes& lanes_;
  Document& document_;
  ImpliedLaunches implied_;
  XlaLaunches launches_;
  std::map<std::int64_t, std::vector<const Event*>> programs_;              // by TPU
  std::map<std::int64_t, std::vector<const Event*>> operations_;            // likewise
  std::map<std::pair<std::int64_t, std::int64_t>, const Event*> enqueues_;  // by run and TPU
  std::unordered_map<std::int64_t, std::vector<const Event*>> producers_;   // by what they produce
  std::map<Lane, std::vector<const Event*>> consumers_;
  std::unordered_map<const Event*, std::int64_t> program_launches_;
};

}  // namespace

XlaLaunches take_xla_devices(Lanes& lanes, Document& document) {
  return XlaDevices{lanes, document}.read();
}

}  // namespace hetscope::chrome

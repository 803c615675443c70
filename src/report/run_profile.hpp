#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/report.hpp"

namespace hetscope {

/// What a call path itself cost, summed over all threads and ranks; see docs/reference/sweep-metrics.md.
struct Costs {
  Duration time{};
  Duration sampled{};      ///< part of `time`
  Duration device_wait{};  ///< likewise
  Duration peer_wait{};    ///< likewise
  Duration task_time{};    ///< as recorded, whatever ran beside it
  Duration elapsed{};
  Duration overlap{};
  Duration wait_blame{};
  Duration idle_blame{};
  Duration peer_blame{};
  std::uint64_t visits = 0;
  std::uint64_t bytes = 0;
  std::uint64_t flops = 0;
  std::uint64_t declared_bytes = 0;
  PathMetrics metrics;
  ByUse<Duration> cycles{};
  CountedTotals counted;

  Costs& operator+=(const Costs& other);
  friend bool operator==(const Costs&, const Costs&) = default;
  HETSCOPE_FIELDS(Costs, time, sampled, device_wait, peer_wait, task_time, elapsed, overlap, wait_blame,
                  idle_blame, peer_blame, visits, bytes, flops, declared_bytes, metrics, cycles, counted)
};

template <class Value>
struct CostField {
  Value Costs::* member;
  const char* key;          ///< in a profile's file; it never changes
  std::string_view metric;  ///< in an Experiment; empty if it is none
  std::string_view unit;
  double per_unit = 1;

  [[nodiscard]] Value& of(Costs& costs) const { return costs.*member; }
  [[nodiscard]] Value of(const Costs& costs) const { return costs.*member; }
};

/// As a CostField.
struct MetricField : PathMetric {
  [[nodiscard]] std::uint64_t& of(Costs& costs) const { return costs.metrics.*member; }
  [[nodiscard]] std::uint64_t of(const Costs& costs) const { return costs.metrics.*member; }
};

inline constexpr auto time_fields = std::to_array<CostField<Duration>>({
    {&Costs::time, "time_ns", "time", "s", 1e9},
    {&Costs::sampled, "sampled_ns", "", "s", 1e9},
    {&Costs::device_wait, "device_wait_ns", "device_wait", "s", 1e9},
    {&Costs::peer_wait, "peer_wait_ns", "peer_wait", "s", 1e9},
    {&Costs::task_time, "task_ns", "task_time", "s", 1e9},
    {&Costs::elapsed, "elapsed_ns", "elapsed", "s", 1e9},
    {&Costs::overlap, "overlap_ns", "overlap", "s", 1e9},
    {&Costs::wait_blame, "wait_blame_ns", "wait_blame", "s", 1e9},
    {&Costs::idle_blame, "idle_blame_ns", "idle_blame", "s", 1e9},
    {&Costs::peer_blame, "peer_blame_ns", "peer_blame", "s", 1e9},
});

inline constexpr auto count_fields = std::to_array<CostField<std::uint64_t>>({
    {&Costs::visits, "visits", "visits"},
    {&Costs::bytes, "bytes", "bytes", "B"},
    {&Costs::flops, "flops", "flops"},
    {&Costs::declared_bytes, "declared_bytes", "declared_bytes", "B"},
});

template <class Visit>
void for_each_field(const Visit& visit) {
  for (const auto& field : time_fields) visit(field);
  for (const auto& field : count_fields) visit(field);
  for (const PathMetric& metric : path_metrics) {
    if (!metric.metric.empty()) visit(MetricField{metric});
  }
}

inline Costs& Costs::operator+=(const Costs& other) {
  for_each_field([&](const auto& field) { field.of(*this) += field.of(other); });
  std::ranges::transform(cycles, other.cycles, cycles.begin(), std::plus{});
  counted += other.counted;
  return *this;
}

/// Where paths of several kinds have the same names, the later kind stands for them.
enum class PathKind : std::uint8_t {
  code,
  threads,  ///< a call of OpenMP or the thread library
  mpi,
  call,  ///< of a device's API
  wait,  ///< likewise, but it exists to wait
  transfer,
  kernel
};

struct ProfiledPath {
  PathId caller;  ///< has a smaller id; none at the top
  std::string name;
  PathKind kind = PathKind::code;
  Costs costs;
};

/// What is left of a run once its trace is gone. Its size follows the call tree, not the run's length.
struct RunProfile {
  std::vector<std::string> command;
  std::map<std::string, std::string> parameters;
  std::optional<std::string> region;  ///< if so, `paths` are those inside it, and `steady` is its time

  Duration window{};
  Duration steady{};
  Duration sample_period{};
  std::vector<HostSummary> ranks;  ///< at least one
  std::vector<DeviceSummary> devices;
  std::optional<Microjoules> cpu_energy;
  std::optional<Microjoules> gpu_energy;
  std::map<std::string, std::uint64_t> health;  ///< the anomalies that occurred, by key
  Table<PathId, ProfiledPath> paths;
  std::string machine;
  std::uint64_t hosts = 1;
  RunCycles cycles;
  Duration preemption{};   ///< as in Verdict
  std::string contention;  ///< its cause, with advice

  [[nodiscard]] Duration wall_time() const { return region ? steady : window; }
};

}  // namespace hetscope

#include "analysis/efficiency/operators.hpp"

#include <map>

#include "analysis/thresholds.hpp"
#include "report/causes.hpp"
#include "trace/operator_paths.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

using machine::GpuPeaks;
using machine::Peak;

std::optional<Peak> first_of(const GpuPeaks& gpu, std::initializer_list<Peak> choices) {
  const auto* found = std::ranges::find_if(choices, [&](Peak peak) { return gpu[peak] > 0; });
  return found != choices.end() ? std::optional{*found} : std::nullopt;
}

/// Tensors in FP32 may be multiplied in TF32, so that is their roof unless the kernel's name rules it out.
std::optional<Peak> peak_for(const Operator& op, std::string_view kernel, const GpuPeaks& gpu) {
  using enum Peak;
  if (!suits_matrix_units(op.kind)) return first_of(gpu, {op.type == ElementType::fp64 ? fp64 : fp32});
  switch (op.type) {
    case ElementType::fp64: return first_of(gpu, {fp64_matrix, fp64});
    case ElementType::fp32:
      return frame_names::computes_in_fp32(kernel) ? first_of(gpu, {fp32_matrix, fp32})
                                                   : first_of(gpu, {tf32, fp32_matrix, fp32});
    case ElementType::fp16: return first_of(gpu, {fp16_matrix, fp16});
    case ElementType::bf16: return first_of(gpu, {bf16_matrix, fp32});
    case ElementType::fp8: return first_of(gpu, {fp8_matrix});
    case ElementType::int8: return first_of(gpu, {int8_matrix});
    default: return {};
  }
}

/// Those of NVIDIA's kernels that sum in FP16, or that scale blocks of FP8.
constexpr frame_names::Parts<5> full_rate_kernel{"_h884", "_h1688", "_h16816", "_f16f16_f16f16_f16_",
                                                 "_bstensorop_"};

/// On a GeForce card, the higher peak if the kernel's name calls for it, or if a product is too fast for the
/// usual one. Other operators may do less than their shapes suggest.
Peak at_its_rate(Peak usual, const Operator& op, std::string_view kernel, double rate, const GpuPeaks& gpu) {
  if (usual != Peak::fp16_matrix && usual != Peak::fp8_matrix) return usual;
  const Peak full = usual == Peak::fp16_matrix ? Peak::fp16_full_rate : Peak::fp8_full_rate;
  const bool is_too_fast =
      op.kind == OperatorKind::product && rate > thresholds::most_overclocking * gpu[usual];
  return gpu[full] > 0 && (is_too_fast || frame_names::has_any(kernel, full_rate_kernel)) ? full : usual;
}

/// The tasks of one call of an operator.
struct Visit {
  Duration time{};
  Duration working{};  ///< without what only prepares a library's kernel
  std::uint64_t tasks = 0;
  const Task* longest = nullptr;
  bool leaves_device = false;  ///< so the device's roof is not its own

  std::optional<Peak> peak;
  RoofTimes roof;
  std::optional<Peak> lower_peak;
  Duration lowered{};

  void add(const Task& task, bool works) {
    time += task.time.length();
    if (works) working += task.time.length();
    ++tasks;
    if (longest == nullptr || task.time.length() > longest->time.length()) longest = &task;
    leaves_device |= task.direction == Direction::to_device || task.direction == Direction::to_host;
  }

  void place_under_roof(const Operator& op, std::string_view kernel, const GpuPeaks& gpu) {
    if (!op.work || leaves_device || gpu.bandwidth == 0) return;
    peak = peak_for(op, kernel, gpu);
    if (!peak) return;
    const double seconds = machine::Seconds{std::max(time, Duration{1})}.count();
    peak = at_its_rate(*peak, op, kernel, static_cast<double>(op.work->flops) / seconds, gpu);
    const auto time_at = [](std::uint64_t amount, double rate) {
      return machine::rounded(machine::Seconds{static_cast<double>(amount) / rate});
    };
    roof = {time, time_at(op.work->flops, gpu[*peak]), time_at(op.work->bytes, gpu.bandwidth)};
    lowered = roof.least();
    if (!suits_matrix_units(op.kind) || (peak != Peak::fp32 && peak != Peak::fp32_matrix) ||
        roof.compute <= roof.memory)
      return;
    lower_peak = first_of(gpu, {Peak::tf32, Peak::fp16_matrix});
    if (lower_peak) lowered = std::max(time_at(op.work->flops, gpu[*lower_peak]), roof.memory);
  }
};

struct Calls {
  std::uint64_t count = 0;
  std::uint64_t tasks = 0;
  Duration time{};
  std::uint64_t with_work = 0;
  Work work;
  std::map<std::pair<DeviceId, Peak>, RoofTimes> roofs;
  std::map<PathId, Duration> kernels;

  HETSCOPE_FIELDS(Calls, count, tasks, time, with_work, work, roofs, kernels)
};

struct RunCalls {
  Calls all;
  Calls steady;

  HETSCOPE_FIELDS(RunCalls, all, steady)
};

/// Its name, shapes, types and kind.
using OperatorKey = std::tuple<std::string, std::string, std::string, OperatorKind>;

class OperatorTally {
 public:
  OperatorTally(const TraceIndex& run, const SteadyState& steady, const Hardware& hardware)
      : trace_(run.trace), steady_(steady) {
    for (const Device& device : trace_.devices) peaks_.add(hardware.peaks_of(device));
    for (const Shard& shard : trace_.shards) shard.operators.empty() ? add_by_paths(shard) : add(shard);
    run.group.sum(calls_, kernel_roofs_);
  }

  void write(Report& report) && {
    for (const auto& [key, calls] : calls_) report.operators.push_back(summary_of(key, calls));
    std::ranges::stable_sort(report.operators, std::greater{}, &OperatorSummary::time);
    report.kernel_roofs = std::move(kernel_roofs_);
    for (const DeviceId id : peaks_.ids()) {
      const std::string& name = trace_.devices[id].name;
      if (peaks_[id].bandwidth > 0 && std::ranges::count(report.peaks, name, &DevicePeaks::device) == 0)
        report.peaks.push_back({name, peaks_[id]});
    }
  }

 private:
  [[nodiscard]] bool is_steady(const Task& task) const {
    return steady_.time.overlap(task.time) > Duration{};
  }

  bool does_work(const Shard& shard, OperatorCallId call, const Task& task) {
    if (!task.computes()) return false;
    if (!suits_matrix_units(shard.operators[shard.operator_calls[call]].kind)) return true;
    const auto [converts, is_new] = converting_.try_emplace(task.path);
    if (is_new)
      converts->second =
          frame_names::has_any(trace_.paths.frame(task.path).name, frame_names::converting_kernel);
    return !converts->second;
  }

  void add(const Shard& shard) {
    Table<OperatorCallId, Visit> visits(shard.operator_calls.size());
    for (const Task& task : shard.tasks) {
      if (const OperatorCallId call = shard.operator_call_of(task);
          call && task.is_work() && !task.is_communication())
        visits[call].add(task, does_work(shard, call, task));
    }
    Table<OperatorId, RunCalls> by_operator(shard.operators.size());
    for (const OperatorCallId id : visits.ids()) {
      Visit& visit = visits[id];
      if (visit.longest == nullptr) continue;
      const Operator& op = shard.operators[shard.operator_calls[id]];
      const DeviceId device = visit.longest->device;
      visit.place_under_roof(op, trace_.paths.frame(visit.longest->path).name, peaks_[device]);
      const auto count_in = [&](Calls& calls) {
        add_to(calls, {1, visit.tasks, visit.time, op.work ? 1U : 0U, op.work.value_or(Work{})});
        calls.kernels[visit.longest->path] += visit.longest->time.length();
        if (visit.peak) add_to(calls.roofs[{device, *visit.peak}], visit.roof);
      };
      RunCalls& calls = by_operator[shard.operator_calls[id]];
      count_in(calls.all);
      if (is_steady(*visit.longest)) count_in(calls.steady);
    }
    for (const OperatorId id : by_operator.ids()) {
      const Operator& op = shard.operators[id];
      if (by_operator[id].all.count > 0)
        add_to(calls_[{op.name, op.shapes, op.types, op.kind}], by_operator[id]);
    }
    for (const Task& task : shard.tasks) {
      const OperatorCallId call = shard.operator_call_of(task);
      if (call && does_work(shard, call, task) && is_steady(task)) add_part(task, visits[call]);
    }
  }

  void add_part(const Task& task, const Visit& visit) {
    if (!visit.peak) return;
    const Duration time = task.time.length();
    const auto part_of = [&](Duration whole) {
      return std::min(scaled(whole, ratio(time, visit.working)), time);
    };
    KernelRoof& kernel = kernel_roofs_[task.path];
    add_to(kernel.own, {time, part_of(visit.roof.compute), part_of(visit.roof.memory)});
    kernel.least += part_of(visit.roof.least());
    kernel.lowered += part_of(visit.lowered);
    kernel.peaks[*visit.peak] += time;
    if (!visit.lower_peak) return;
    kernel.fp32_time += time;
    kernel.lower_peaks[*visit.lower_peak] += time;
  }

  /// A recording has the operators in its launches' stacks.
  void add_by_paths(const Shard& shard) {
    CostByPath all;
    CostByPath steady;
    for (const Task& task : shard.tasks) {
      if (!task.is_work() || task.is_communication()) continue;
      const Cost cost{.time = task.time.length(), .count = 1};
      all.book(task.path, cost);
      if (is_steady(task)) steady.book(task.path, cost);
    }
    for (const auto& [tasks, part] : {std::pair{&all, &RunCalls::all}, {&steady, &RunCalls::steady}}) {
      for (const auto& [path, cost] : *tasks) {
        if (const PathId op = operator_on(trace_.paths, path))
          add_to(calls_[{trace_.paths.frame(op).name, "", "", OperatorKind::other}].*part,
                 {.tasks = cost.count, .time = cost.time, .kernels = {{path, cost.time}}});
      }
    }
  }

  [[nodiscard]] OperatorSummary summary_of(const OperatorKey& key, const RunCalls& run) const {
    const auto& [name, shapes, types, kind] = key;
    OperatorSummary summary{name, shapes, types, kind, {}, run.all.tasks, run.all.time};
    summary.steady_time = run.steady.time;
    // A warm-up tries many kernels for one call.
    const Calls& calls = run.steady.tasks > 0 ? run.steady : run.all;
    summary.kernel =
        std::ranges::max_element(calls.kernels, {}, [](const auto& own) { return own.second; })->first;
    if (calls.count > 0)
      std::tie(summary.calls, summary.steady_calls) = std::pair{run.all.count, run.steady.count};
    if (calls.count == 0 || calls.with_work < calls.count) return summary;
    summary.work = calls.work;
    RoofTimes all;
    for (const auto& [roof, times] : calls.roofs) add_to(all, times);
    if (all.time < calls.time || all.time == Duration{}) return summary;

    const auto [device, peak] =
        std::ranges::max_element(calls.roofs, {}, [](const auto& own) { return own.second.time; })->first;
    const GpuPeaks& gpu = peaks_[device];
    using enum OperatorSummary::Bound;
    summary.roof = {peak, gpu[peak], gpu.bandwidth, all.compute >= all.memory ? compute : memory,
                    ratio(all.least(), all.time)};
    const double uncached =
        1 - gpu.cache_bytes * static_cast<double>(calls.count) / static_cast<double>(calls.work.bytes);
    if (all.memory > all.time && all.compute <= all.time &&
        scaled(all.memory, std::max(uncached, 0.0)) <= all.time)
      summary.roof = {peak, gpu[peak], gpu.bandwidth, cache};
    return summary;
  }

  const Trace& trace_;
  const SteadyState& steady_;
  Table<DeviceId, GpuPeaks> peaks_;
  std::map<PathId, bool> converting_;
  std::map<OperatorKey, RunCalls> calls_;
  std::map<PathId, KernelRoof> kernel_roofs_;
};

}  // namespace

void summarise_operators(const TraceIndex& run, const SteadyState& steady, Report& report) {
  OperatorTally{run, steady, report.hardware}.write(report);
}

}  // namespace hetscope

#include "importers/recording/device/rocprofiler.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "base/error.hpp"
#include "importers/rocm/read.hpp"
#include "importers/rocm/records.hpp"
#include "vendors/cuda_calls.hpp"

namespace hetscope::recording {
namespace {

namespace fs = std::filesystem;
using correlated::Document;
using correlated::HostRecord;
using correlated::TaskRecord;
using format::Operation;

/// Above the ids that a probe gives to its texts and frames, and to its contexts and streams.
constexpr Field first_added_id = Field{1} << 40U;
constexpr std::uint32_t first_added_number = 1U << 30U;

Field add_text(std::string_view text, ProcessLog& log) {
  const Field id = first_added_id + log.texts.size();
  log.texts[id] = text;
  return id;
}

/// Its files are named after the process, in a folder of the host where `record` ran.
Document read_files(const fs::path& folder, ProcessLog& log) {
  std::error_code is_absent;
  fs::path own = folder / log.text(log.process.host);
  if (!fs::is_directory(own, is_absent)) {
    const fs::directory_iterator first{folder, is_absent};
    if (first != fs::directory_iterator{}) own = first->path();
  }
  Document whole;
  Health health;
  for (const char* kind : {"agent_info", "hip_api_trace", "kernel_trace", "memory_copy_trace"}) {
    const fs::path file = own / fmt::format("{}_{}.csv", log.process.pid, kind);
    if (!fs::is_regular_file(file, is_absent) || fs::is_empty(file)) continue;
    Input input{file};
    for (const Document& part : rocm::rocprofv3_csv_format.read(input, health)) whole.append(part);
  }
  log.bad_records += whole.bad_records + health[Anomaly::bad_record] + health[Anomaly::cut_file];
  return whole;
}

/// Of a call that no hook has seen; none if it does not matter.
std::optional<Operation> operation_of(std::string_view call) {
  switch (classify_cuda_call(call)) {
    case CudaCall::launch_kernel: return Operation::kernel;
    case CudaCall::launch: return call.starts_with("hipGraph") ? Operation::launch_graph : Operation::copy;
    case CudaCall::blocking_copy: return Operation::copy;
    case CudaCall::wait_device: return Operation::wait_device;
    case CudaCall::wait_stream: return Operation::wait_queue;
    case CudaCall::wait_event: return Operation::wait_events;
    default: return std::nullopt;
  }
}

Field pack(const std::array<std::uint32_t, 3>& size) {
  return size[0] | Field{size[1]} << 32U | Field{size[2]} << 48U;
}

class Join {
 public:
  Join(const Document& traced, Duration lead, ProcessLog& log) : traced_(traced), lead_(lead), log_(log) {
    for (const auto& [number, thread] : log.threads) {
      if (thread.start) threads_[static_cast<std::int64_t>(thread.start->os_id)] = number;
    }
    for (std::size_t i = 0; i < log.calls.size(); ++i) {
      if (log.calls[i].has(format::call_uses_streams)) hooked_[log.calls[i].thread].push_back(i);
    }
  }

  void run() && {
    for (const auto& [key, thread] : traced_.threads) {
      const auto own = threads_.find(key.second);
      if (own == threads_.end()) continue;
      for (const HostRecord& row : thread.records) add_call(row, own->second);
    }
    for (const TaskRecord& task : traced_.tasks) {
      const LoggedCall* call = call_of(task);
      if (call == nullptr || call->queue == 0) continue;
      note_context(format::context_of(call->queue), task.device);
      if (call->operation != Operation::launch_graph)
        known_streams_.try_emplace({task.device, task.stream}, call->queue);
    }
    std::set<const LoggedCall*> launches;
    for (const TaskRecord& task : traced_.tasks) {
      const LoggedCall* call = *launches.insert(call_of(task)).first;
      // A process that runs several programs in turn has a log for each.
      if (call != nullptr || log_.time.contains(task.time.begin - lead_)) add_task(task, call);
    }
    for (LoggedCall& call : log_.calls) {
      if (call.has(format::call_uses_streams) && !launches.contains(&call)) settle_wait(call);
    }
    std::ranges::stable_sort(log_.calls, {},
                             [](const LoggedCall& call) { return std::pair{call.begin, ~call.duration}; });
  }

 private:
  static bool is_transfer(Operation operation) {
    return Operation::copy_to_device <= operation && operation <= Operation::fill;
  }

  [[nodiscard]] Field own_time(Time time) const {
    return static_cast<Field>(std::max((time - lead_).time_since_epoch(), Duration{1}).count());
  }

  void settle_wait(LoggedCall& call) const {
    // The host makes a small copy itself, once the stream has run dry.
    if (is_transfer(call.operation) && call.has(format::call_blocks)) call.operation = Operation::wait_queue;
    // Work that no hook has seen may be on any stream, so the times must tell.
    const bool is_wait = call.operation == Operation::wait_queue || call.operation == Operation::wait_device;
    if (is_wait && has_stray_tasks_) call.queue = 0;
  }

  void add_call(const HostRecord& row, Field thread) {
    const Field middle = own_time(row.time.begin + row.time.length() / 2);
    const std::vector<std::size_t>& hooked = hooked_[thread];
    const auto after =
        std::ranges::upper_bound(hooked, middle, {}, [&](std::size_t i) { return log_.calls[i].begin; });
    std::size_t index = after == hooked.begin() ? log_.calls.size() : *std::prev(after);
    if (index == log_.calls.size() || to_time(middle) > log_.calls[index].time().end) {
      const std::optional<Operation> operation = operation_of(traced_.texts[row.name]);
      if (!operation || !log_.time.contains(to_time(middle))) return;
      index = log_.calls.size();
      LoggedCall& call = log_.calls.emplace_back();
      static_cast<format::Call&>(call) = {own_time(row.time.begin),
                                          static_cast<Field>(row.time.length().count()),
                                          frame_of(row.name),
                                          *operation,
                                          0,
                                          format::call_uses_streams};
      call.thread = thread;
    }
    if (row.correlation <= 0) return;
    by_correlation_[row.correlation] = index;
    Details& details = log_.calls[index].details;
    details = log_.details.with(details,
                                format::Record::of(format::Correlation{static_cast<Field>(row.correlation)}));
  }

  Field text_of(std::string_view text) {
    Field& id = texts_[text];
    return id != 0 ? id : id = add_text(text, log_);
  }

  /// A stack of that call alone.
  Field frame_of(TextId name) {
    const Field text = text_of(traced_.texts[name]);
    if (frames_.insert(text).second) log_.frames.emplace_back(format::Frame{.id = text, .name = text});
    return text;
  }

  [[nodiscard]] const LoggedCall* call_of(const TaskRecord& task) const {
    const auto found = by_correlation_.find(task.correlation);
    return found == by_correlation_.end() ? nullptr : &log_.calls[found->second];
  }

  /// The probe knows HIP's number of a device, and rocprofv3 that of the host's agent.
  Field note_context(Field context, std::int64_t agent) {
    if (!contexts_.insert(context).second) return context;
    context_of_agent_.try_emplace(agent, context);
    const Field device = first_added_id + static_cast<std::uint32_t>(agent);
    const auto known = traced_.devices.find(agent);
    const std::string number = fmt::format("agent {}", agent);
    log_.devices[device] = {device,
                            add_text(known != traced_.devices.end() ? known->second.name : number, log_),
                            add_text(number, log_)};
    log_.queues.push_back({.id = context, .device = device});
    return context;
  }

  Field stream_of(const TaskRecord& task, const LoggedCall* call) {
    if (call != nullptr && call->queue != 0 && call->operation != Operation::launch_graph) return call->queue;
    if (call == nullptr || call->operation != Operation::launch_graph) {
      if (const auto same = known_streams_.find({task.device, task.stream}); same != known_streams_.end())
        return same->second;
      has_stray_tasks_ |= call != nullptr;
    }
    const auto known = context_of_agent_.find(task.device);
    const Field context =
        known != context_of_agent_.end()
            ? known->second
            : note_context(format::stream_id(first_added_number + static_cast<std::uint16_t>(task.device), 0),
                           task.device);
    const Field stream =
        context | (first_added_number + (static_cast<Field>(task.stream + 1) % first_added_number));
    if (streams_.insert(stream).second)
      log_.queues.push_back({.id = stream, .flags = format::queue_ignores_legacy});
    return stream;
  }

  void add_task(const TaskRecord& task, const LoggedCall* call) {
    constexpr std::array ways{Operation::copy, Operation::copy_to_device, Operation::copy_to_host,
                              Operation::copy_on_device};
    constexpr auto names =
        std::to_array<std::string_view>({"copy to device", "copy to host", "copy on device", "copy", "fill"});
    Operation operation =
        task.kind == TaskKind::kernel ? Operation::kernel : ways.at(static_cast<std::size_t>(task.direction));
    // ROCm makes some copies and all fills with kernels of its own.
    if (call != nullptr && is_transfer(call->operation) &&
        (task.kind == TaskKind::kernel || call->operation != Operation::copy))
      operation = call->operation;
    const bool is_kernel = operation == Operation::kernel;
    const std::string_view name = is_kernel ? traced_.texts[task.name]
                                            : names.at(static_cast<std::size_t>(operation) -
                                                       static_cast<std::size_t>(Operation::copy_to_device));
    // A large copy runs in several parts, and the first stands for the bytes of all.
    Field bytes = format::unknown_size;
    if (call != nullptr && call->command().bytes != 0)
      bytes = sized_.insert(task.correlation).second ? call->command().bytes : 0;
    LoggedActivity& activity = log_.activities.emplace_back(LoggedActivity{
        {own_time(task.time.begin), static_cast<Field>(task.time.length().count()),
         static_cast<Field>(task.correlation), operation, stream_of(task, call), text_of(name), bytes}});
    if (!is_kernel || !task.shape) return;
    const LaunchShape& shape = traced_.shapes[task.shape];
    activity.shape = {pack(shape.grid), pack(shape.block), shape.registers, shape.shared_bytes,
                      shape.local_bytes};
  }

  const Document& traced_;
  Duration lead_;
  ProcessLog& log_;
  std::unordered_map<std::int64_t, Field> threads_;             // by the system's ids
  std::unordered_map<Field, std::vector<std::size_t>> hooked_;  // each thread's calls, by begin
  std::unordered_map<std::int64_t, std::size_t> by_correlation_;
  std::unordered_map<std::string_view, Field> texts_;
  std::map<std::int64_t, Field> context_of_agent_;
  std::map<std::pair<std::int64_t, std::int64_t>, Field>
      known_streams_;  // by agent, and by its stream or queue
  bool has_stray_tasks_ = false;
  std::set<Field> frames_, contexts_, streams_;
  std::unordered_set<std::int64_t> sized_;
};

void explain(std::string_view cause, ProcessLog& log) {
  log.lacks_hip_tasks = true;
  const std::string text =
      fmt::format("{} loaded HIP, but its kernels and copies were not recorded: {}", log.program(), cause);
  log.notices.push_back({format::Problem::runtime_unrecorded, 0, add_text(text, log)});
}

}  // namespace

void join_rocprofiler(ProcessLog& log) {
  if (!log.hip_clock) return;
  const fs::path folder = log.file.parent_path() / format::rocm_folder;
  if (!fs::exists(folder))
    return explain("that takes an AMD GPU and ROCm's rocprofv3; see `hetscope doctor`", log);
  try {
    const Document traced = read_files(folder, log);
    // Without calls of HIP, any kernels are those of OpenCL or OpenMP, which the probe times itself.
    if (!traced.threads.empty()) return Join{traced, to_duration(log.hip_clock->lead), log}.run();
    if (std::ranges::any_of(log.calls,
                            [](const LoggedCall& call) { return call.has(format::call_uses_streams); }))
      explain(
          "rocprofv3 wrote nothing, as when a program is killed, leaves by _exit or brings a ROCm of its own",
          log);
  } catch (const FileError& error) {
    explain(error.what(), log);
  }
}

}  // namespace hetscope::recording

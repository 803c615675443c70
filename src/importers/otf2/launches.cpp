#include <algorithm>
#include <set>
#include <unordered_map>

#include "importers/otf2/tasks.hpp"

namespace hetscope::otf2 {
namespace {

/// Launches and tasks that belong together in order, unless some were lost.
struct Pool {
  enum class Basis : std::uint8_t { stream, callsite, kernels, copies };
  using Key = std::pair<Basis, std::uint64_t>;
  struct Entry {
    TaskId task;
    std::span<const StreamTask> earlier;  ///< in its stream
  };

  std::set<std::size_t> launches;  ///< indices of calls, while they have no task
  std::vector<Entry> tasks;
};

using Basis = Pool::Basis;

bool is_launch(const DeviceCall& call) {
  return call.action.is_copy || call.action.call == CudaCall::launch_kernel;
}

class Pairing {
 public:
  Pairing(const Streams& streams, std::span<const DeviceCall> calls, Health& health, Shard& shard)
      : streams_(streams), calls_(calls), health_(health), shard_(shard), launch_of_(shard.tasks.size()) {
    find_windows();
    knows_directions_ = std::ranges::none_of(calls, [](const DeviceCall& call) {
      return call.action.is_copy && call.action.direction == Direction::none;
    });
    for (std::size_t i = 0; i < calls.size(); ++i) {
      if (is_launch(calls[i])) pools_[key_of(calls[i])].launches.insert(i);
    }
    for (const auto& [stream, tasks] : streams) {
      for (std::size_t i = 0; i < tasks.size(); ++i) {
        pools_[key_of(stream, tasks[i])].tasks.push_back({tasks[i].id, std::span{tasks}.first(i)});
      }
    }
  }

  /// Kernels come first: their launches name streams, and so tell where the copies between them belong.
  void pair() {
    for (auto& [key, pool] : pools_) {
      std::ranges::stable_sort(pool.tasks, {},
                               [&](const Pool::Entry& entry) { return time_of(entry).begin; });
      pair(pool, key.first == Basis::copies);
    }
    for (const auto& [key, pool] : pools_) {
      for (const std::size_t launch : pool.launches) count_loss(launch);
    }
  }

 private:
  /// A task runs between the start of its launch and the return of the first call that must have waited for
  /// it.
  void find_windows() {
    windows_.resize(calls_.size());
    Time all = Time::max();
    std::unordered_map<OTF2_LocationRef, Time> by_stream;
    for (std::size_t i = calls_.size(); i-- > 0;) {
      const DeviceCall& call = calls_[i];
      const Interval time = shard_.calls[call.id].time;
      const CudaCall kind = call.action.call;
      const bool blocks = kind == CudaCall::blocking_copy && call.action.direction != Direction::on_device;
      if (kind == CudaCall::wait_stream && call.stream) by_stream[*call.stream] = time.end;
      if (kind == CudaCall::wait_device ||
          (streams_.size() == 1 && (blocks || kind == CudaCall::wait_stream))) {
        all = time.end;
      }
      windows_[i] = {time.begin, blocks ? time.end : all};
      if (call.stream && by_stream.contains(*call.stream)) {
        windows_[i].end = std::min(windows_[i].end, by_stream[*call.stream]);
      }
    }
  }

  [[nodiscard]] Pool::Key copy_key(Direction direction) const {
    return {Basis::copies, knows_directions_ ? static_cast<std::uint64_t>(direction) : 0};
  }

  [[nodiscard]] Pool::Key key_of(const DeviceCall& call) const {
    if (call.action.is_copy) return copy_key(call.action.direction);
    if (call.stream) return {Basis::stream, *call.stream};
    return call.callsite ? Pool::Key{Basis::callsite, *call.callsite} : Pool::Key{Basis::kernels, 0};
  }

  [[nodiscard]] Pool::Key key_of(OTF2_LocationRef stream, const StreamTask& entry) const {
    const Task& task = shard_.tasks[entry.id];
    if (task.kind == TaskKind::kernel && pools_.contains({Basis::stream, stream}))
      return {Basis::stream, stream};
    if (entry.callsite && pools_.contains({Basis::callsite, *entry.callsite})) {
      return {Basis::callsite, *entry.callsite};
    }
    return task.kind == TaskKind::copy ? copy_key(task.direction) : Pool::Key{Basis::kernels, 0};
  }

  [[nodiscard]] Interval time_of(const Pool::Entry& entry) const { return shard_.tasks[entry.task].time; }

  /// How far the task lies outside the launch's window. Comparing these needs no bound on the clocks' skew.
  [[nodiscard]] Duration misfit(const Pool::Entry& entry, std::size_t launch) const {
    const Interval time = time_of(entry);
    return Interval{time.begin, windows_[launch].begin}.length() +
           Interval{windows_[launch].end, time.end}.length();
  }

  /// In order. While one side has too many, its next is passed over if the one after it fits better.
  void pair(Pool& pool, bool are_copies) {
    auto surplus = std::ssize(pool.launches) - std::ssize(pool.tasks);
    const bool is_guess = surplus != 0 || (streams_.size() > 1 && are_copies);
    for (std::size_t i = 0; i < pool.tasks.size(); ++i) {
      const Pool::Entry& entry = pool.tasks[i];
      const Pool::Entry* later = i + 1 < pool.tasks.size() ? &pool.tasks[i + 1] : nullptr;
      auto launch = are_copies ? first_candidate(pool, entry, later) : pool.launches.begin();
      if (launch == pool.launches.end()) continue;
      if (surplus < 0 && later != nullptr && misfit(*later, *launch) < misfit(entry, *launch)) {
        ++surplus;
        continue;
      }
      while (surplus > 0 && std::next(launch) != pool.launches.end() &&
             misfit(entry, *std::next(launch)) < misfit(entry, *launch)) {
        count_loss(*launch);
        launch = pool.launches.erase(launch);
        --surplus;
      }
      if (is_guess) health_.count(Anomaly::inferred_edge);
      link(entry.task, *launch);
      pool.launches.erase(launch);
    }
  }

  /// A copy was launched after the task before it in its stream. Among several streams it may overtake
  /// earlier ones, which shows when it is the last to run inside a blocking call.
  std::set<std::size_t>::iterator first_candidate(Pool& pool, const Pool::Entry& entry,
                                                  const Pool::Entry* later) {
    const std::optional<std::size_t> before =
        entry.earlier.empty() ? std::nullopt : launch_of_[entry.earlier.back().id];
    const auto first = before ? pool.launches.upper_bound(*before) : pool.launches.begin();
    if (streams_.size() == 1 || first == pool.launches.end()) return first;

    const auto begun = std::ranges::upper_bound(windows_, time_of(entry).begin, {}, &Interval::begin);
    const auto around = pool.launches.find(static_cast<std::size_t>(begun - windows_.begin()) - 1);
    const bool is_inside = around != pool.launches.end() && *around > *first &&
                           calls_[*around].action.call == CudaCall::blocking_copy &&
                           misfit(entry, *around) == Duration{};
    return is_inside && (later == nullptr || misfit(*later, *around) > Duration{}) ? around : first;
  }

  /// A copy of no stated direction may have stayed within the host's memory.
  void count_loss(std::size_t launch) {
    const DeviceAction& action = calls_[launch].action;
    if (!action.is_copy || action.direction != Direction::none) health_.count(Anomaly::launch_without_task);
  }

  void link(TaskId id, std::size_t launch) {
    const DeviceCall& call = calls_[launch];
    const Interval time = shard_.calls[call.id].time;
    Task& task = shard_.tasks[id];
    launch_of_[id] = launch;
    task.launch = call.id;
    if (task.time.begin < time.begin) health_.count(Anomaly::task_before_launch);
    task.blocks_launch =
        call.action.call == CudaCall::blocking_copy && task.direction != Direction::on_device;
    // The trace has neither OpenCL's blocking flag nor whether memory is pageable.
    if (!task.blocks_launch && call.action.may_wait && task.time.begin + task.time.length() / 2 < time.end) {
      task.blocks_launch = true;
      health_.count(Anomaly::inferred_wait);
    }
  }

  const Streams& streams_;
  std::span<const DeviceCall> calls_;
  Health& health_;
  Shard& shard_;
  std::vector<Interval> windows_;  // of the calls
  bool knows_directions_ = false;
  std::map<Pool::Key, Pool> pools_;
  Table<TaskId, std::optional<std::size_t>> launch_of_;
};

}  // namespace

void pair_launches(const Streams& streams, std::span<const DeviceCall> calls, Trace& trace, Shard& shard) {
  Pairing{streams, calls, trace.health, shard}.pair();
  for (const auto& [stream, tasks] : streams) {
    for (const StreamTask& entry : tasks) {
      Task& task = shard.tasks[entry.id];
      if (!task.launch) trace.health.count(Anomaly::task_without_launch);
      task.path = trace.paths.child(
          task.launch ? shard.calls[task.launch].path : trace.paths.child(CallTree::root, "[no launch]"),
          entry.frame);
    }
  }
}

}  // namespace hetscope::otf2

#include <algorithm>
#include <vector>

#include "analysis/blame.hpp"

namespace hetscope {
namespace {

/// Of the tasks that are yet to start on a device.
struct Pending {
  TaskRef first_submitted;
  Time submitted = Time::max();
  Time ready = Time::max();  ///< when the first of them was both submitted and unblocked
};

std::vector<Pending> pending_from_each_task(const DeviceLoad& device) {
  std::vector<Pending> pending(device.tasks.size());
  Pending later;
  for (std::size_t i = device.tasks.size(); i-- > 0;) {
    const TaskRef task = device.tasks[i];
    const Time submitted = task.rank->submitted(task.id);
    if (submitted <= later.submitted) later = {task, submitted, later.ready};
    later.ready = std::min(later.ready, std::max(submitted, task.rank->unblocked(task.id)));
    pending[i] = later;
  }
  return pending;
}

class IdleBlamer {
 public:
  IdleBlamer(const Run& run, Ledger& ledger) : run_(run), ledger_(ledger) {}

  void blame(const DeviceLoad& device) {
    if (device.tasks.empty()) return blame_unused(*device.ranks.front());
    const std::vector<Pending> pending = pending_from_each_task(device);
    Time reach = run_.window.begin;
    TaskRef last = device.tasks.front();
    for (std::size_t i = 0; i < device.tasks.size(); ++i) {
      const TaskRef task = device.tasks[i];
      phase_ = i == 0 ? &Cost::startup : nullptr;
      blame_gap({reach, task->time.begin}, pending[i]);
      if (task->time.end >= reach) last = task;
      reach = std::max(reach, task->time.end);
    }
    phase_ = &Cost::shutdown;
    blame_submitter(last, {reach, run_.window.end});
  }

 private:
  void blame_gap(Interval gap, const Pending& pending) {
    if (gap.empty()) return;
    blame_submitter(pending.first_submitted, gap.clip({gap.begin, pending.submitted}));
    book(run_.named.dependency, gap.clip({pending.submitted, pending.ready}).length());
    book(run_.named.launch_latency, gap.clip({pending.ready, gap.end}).length());
  }

  void blame_unused(const Rank& rank) {
    phase_ = nullptr;
    blame_thread(rank, rank.drivers.empty() ? ThreadId{} : rank.drivers.front(), run_.window);
  }

  void blame_submitter(TaskRef task, Interval time) {
    const Rank& rank = *task.rank;
    const ThreadId thread = task->launch ? rank.shard->calls[task->launch].thread : ThreadId{};
    book(run_.named.profiler, rank.profiler.overlap(time));
    for (const Interval part : rank.profiler.gaps(time)) blame_thread(rank, thread, part);
  }

  /// Before a thread starts and after it ends, its creator stands in for it.
  void blame_thread(const Rank& rank, ThreadId thread, Interval time) {
    Duration unexplained = time.length();
    Interval covered = never;
    for (; thread && unexplained > Duration{}; thread = rank.shard->threads[thread].creator) {
      const Interval before = time.clip({time.begin, covered.begin});
      const Interval after = covered.empty() ? Interval{} : time.clip({covered.end, time.end});
      for (const Interval part : {before, after}) {
        for (const Slice& slice : slices_in(rank.timelines[thread], part)) {
          const Duration length = slice.time.clip(part).length();
          book(slice.path, length, slice.is_sampled);
          unexplained -= length;
        }
      }
      if (const Interval life = rank.shard->threads[thread].life; !life.empty()) covered = covered.hull(life);
    }
    book(run_.named.unexplained, unexplained);
  }

  void book(PathId path, Duration time, bool is_sampled = false) {
    if (time <= Duration{}) return;
    Cost cost{.time = time, .sampled = is_sampled ? time : Duration{}};
    if (phase_ != nullptr) cost.*phase_ = time;
    ledger_.book(path, cost);
  }

  const Run& run_;
  Ledger& ledger_;
  Duration Cost::* phase_ = nullptr;  // start-up, shutdown or neither
};

}  // namespace

Ledger blame_idle_devices(const Run& run) {
  Ledger ledger;
  IdleBlamer blamer{run, ledger};
  for (const DeviceLoad& device : run.devices) blamer.blame(device);
  return ledger;
}

}  // namespace hetscope

#include "trace/crop.hpp"

#include <map>
#include <tuple>

namespace hetscope {
namespace {

/// Keeps the same rows of each group on all its members: from after the last that any began before the start,
/// up to the last that any began before the end. A member is one end of a channel, or one rank of a
/// communicator.
template <class Row, class Group>
void keep_alike(std::span<Shard> shards, std::vector<Row> Shard::* rows, Interval kept,
                const AnalysisGroup& group, const Group& group_of) {
  using Key = decltype(group_of(shards.front(), Row{}).first);
  std::map<Key, std::pair<std::size_t, std::size_t>> places;
  for (const Shard& shard : shards) {
    std::map<std::pair<Key, bool>, std::size_t> seen;
    for (const Row& row : shard.*rows) {
      if (!row.posted) continue;
      const auto member = group_of(shard, row);
      const std::size_t count = ++seen[member];
      auto& [first, end] = places[member.first];
      if (shard.calls[row.posted].time.end <= kept.begin) first = std::max(first, count);
      if (shard.calls[row.posted].time.begin < kept.end) end = std::max(end, count);
    }
  }
  group.all_reduce(places, [](auto& own, const auto& other) {
    for (const auto& [key, range] : other)
      own[key] = {std::max(own[key].first, range.first), std::max(own[key].second, range.second)};
  });
  for (Shard& shard : shards) {
    std::map<std::pair<Key, bool>, std::size_t> seen;
    std::erase_if(shard.*rows, [&](const Row& row) {
      if (!row.posted) return false;
      const auto member = group_of(shard, row);
      const std::size_t place = seen[member]++;
      return place < places[member.first].first || place >= places[member.first].second;
    });
  }
}

class Cropper {
 public:
  Cropper(Shard& shard, Interval kept) : shard_(shard), kept_(kept) {}

  void crop() {
    for (Thread& thread : shard_.threads) crop(thread);
    crop_calls();
    crop_tasks();
    crop_partners(shard_.messages);
    crop_partners(shard_.collectives);
    std::erase_if(shard_.remote_accesses, [&](const RemoteAccess& access) { return !calls_[access.call]; });
    for (RemoteAccess& access : shard_.remote_accesses) access.call = calls_[access.call];
    std::erase_if(shard_.wakeups, [&](const Wakeup& own) {
      return !calls_[own.call] || own.time < kept_.begin || shard_.threads[own.by].life.empty();
    });
    for (Wakeup& wakeup : shard_.wakeups)
      wakeup = {calls_[wakeup.call], wakeup.by, std::min(wakeup.time, kept_.end)};
    for (Meter& meter : shard_.meters) crop(meter);
    for (Barrier& barrier : shard_.barriers) {
      for (CallId& call : barrier) call = calls_[call];
      std::erase(barrier, CallId{});
    }
    std::erase_if(shard_.barriers, [](const Barrier& barrier) { return barrier.size() < 2; });
    std::erase_if(shard_.steps, [&](const Step& step) { return step.time.clip(kept_) != step.time; });
  }

 private:
  [[nodiscard]] bool meets(Interval time) const { return time.end > kept_.begin && time.begin < kept_.end; }
  [[nodiscard]] CallId renumbered(CallId call) const { return call ? calls_[call] : call; }

  void crop(Thread& thread) const {
    thread.life = meets(thread.life) ? thread.life.clip(kept_) : never;
    for (std::vector<Span>* spans : {&thread.spans, &thread.ranges}) {
      std::erase_if(*spans, [&](const Span& span) { return !meets(span.time); });
      for (Span& span : *spans) span.time = span.time.clip(kept_);
    }
    std::erase_if(thread.samples, [&](const Sample& sample) { return !kept_.contains(sample.time); });
    thread.tallies = {};  // they are sums over the whole run
  }

  void crop(Meter& meter) const {
    std::erase_if(meter.readings, [&](const Consumption& reading) { return !meets(reading.time); });
    for (auto& [time, energy] : meter.readings) {
      const Interval whole = std::exchange(time, time.clip(kept_));
      if (time != whole)
        energy = static_cast<Microjoules>(static_cast<double>(energy) * ratio(time.length(), whole.length()));
    }
  }

  /// A late call that others are waiting for stays, as an instant at the end.
  void crop_calls() {
    Table<CallId, bool> is_awaited(shard_.calls.size());
    for (const MessageEnd& end : shard_.messages) is_awaited[end.posted] = true;
    for (const CollectivePart& part : shard_.collectives) {
      if (part.posted) is_awaited[part.posted] = true;
    }
    for (const Barrier& barrier : shard_.barriers) {
      const bool is_open =
          std::ranges::any_of(barrier, [&](CallId call) { return meets(shard_.calls[call].time); });
      for (const CallId call : barrier) is_awaited[call] = is_open;
    }
    for (Call call : std::exchange(shard_.calls, {})) {
      const bool is_late = call.time.begin >= kept_.end;
      const bool stays = is_late
                             ? is_awaited[CallId{calls_.size()}] && !shard_.threads[call.thread].life.empty()
                             : meets(call.time);
      call.time = is_late ? Interval{kept_.end, kept_.end} : call.time.clip(kept_);
      calls_.add(stays ? shard_.calls.add(call) : CallId{});
    }
  }

  /// A task that comes after the end stays as a marker, so that a wait for it is blamed on those before it.
  void crop_tasks() {
    for (Task task : std::exchange(shard_.tasks, {})) {
      const bool is_late = task.time.begin >= kept_.end;
      const bool stays = is_late ? !task.launch || calls_[task.launch] : meets(task.time);
      task.time = task.time.clip(kept_);
      task.launch = renumbered(task.launch);
      if (is_late) task = {.time = {kept_.end, kept_.end}, .kind = TaskKind::marker};
      tasks_.add(stays ? shard_.tasks.add(task) : TaskId{});
    }
    shard_.needs = renumbered(shard_.needs, tasks_);
    shard_.awaits = renumbered(shard_.awaits, calls_);
    renumber(shard_.shapes);
    renumber(shard_.task_work);
    renumber(shard_.task_items);
    renumber(shard_.task_buffers);
  }

  template <class From>
  [[nodiscard]] Edges<From, TaskId> renumbered(const Edges<From, TaskId>& old,
                                               const Table<From, From>& ids) const {
    Edges<From, TaskId> edges;
    for (const From from : ids.ids()) {
      for (const TaskId to : old[from]) {
        if (ids[from]) edges.add(ids[from], tasks_[to]);
      }
    }
    return edges;
  }

  [[nodiscard]] bool is_work(TaskId old) const { return tasks_[old] && shard_.tasks[tasks_[old]].is_work(); }

  template <class Value>
  void renumber(std::vector<std::pair<TaskId, Value>>& rows) const {
    std::erase_if(rows, [&](const auto& row) { return !is_work(row.first); });
    for (auto& row : rows) row.first = tasks_[row.first];
  }

  template <class Row>
  void crop_partners(std::vector<Row>& rows) const {
    for (Row& row : rows) {
      row.posted = renumbered(row.posted);
      row.completed = renumbered(row.completed);
      if constexpr (requires { row.kernel; }) {
        if (row.kernel) row.kernel = is_work(row.kernel) ? tasks_[row.kernel] : TaskId{};
      }
    }
    std::erase_if(rows, [](const Row& row) {
      if constexpr (requires { row.kernel; }) return !row.posted && !row.kernel;
      return !row.posted;
    });
  }

  Shard& shard_;
  Interval kept_;
  Table<CallId, CallId> calls_;
  Table<TaskId, TaskId> tasks_;
};

}  // namespace

void crop(std::span<Shard> shards, Interval kept, const AnalysisGroup& group) {
  keep_alike(shards, &Shard::messages, kept, group, [](const Shard& shard, const MessageEnd& end) {
    const std::int64_t own = shard.rank.value_or(0);
    return std::pair{
        std::tuple{end.is_send ? own : end.peer, end.is_send ? end.peer : own, end.communicator, end.tag},
        end.is_send};
  });
  keep_alike(
      shards, &Shard::collectives, kept, group,
      [](const Shard& /*shard*/, const CollectivePart& part) { return std::pair{part.communicator, false}; });
  for (Shard& shard : shards) Cropper{shard, kept}.crop();
}

}  // namespace hetscope

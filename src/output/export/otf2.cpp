#include "output/export/otf2.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/system/output_rules.hpp"
#include "output/export/layout.hpp"
#include "output/export/otf2_mpi.hpp"

namespace hetscope {
namespace {

namespace fs = std::filesystem;

/// What the analysis adds to a row, after CASITA: a counter of the present level, and on each region's leave
/// its integral over the region's own time.
struct Measure {
  const char* counter;
  const char* description;
  const char* attribute;
};
constexpr auto measures = std::to_array<Measure>({
    {"Critical path", "1 while it is on the critical path", "HETSCOPE_CRITICAL_PATH_NS"},
    {"Waiting", "1 while it waits for a device, a rank or a thread", "HETSCOPE_WAITING_NS"},
    {"Blame", "How many threads, kernels and devices it keeps waiting", "HETSCOPE_BLAME_NS"},
});
enum MeasureIndex : std::size_t { on_path, waiting, blamed };
using Levels = std::array<std::int64_t, measures.size()>;
/// By how much they change, and when.
using Changes = std::map<Time, Levels>;

constexpr OTF2_MetricRef thread_metric = 0;
constexpr OTF2_MetricRef stream_metric = 1;
constexpr OTF2_ParameterRef step_length = 0;
constexpr OTF2_RmaWinRef device_window = 0;
constexpr OTF2_GroupRef all_locations = 0;
constexpr OTF2_GroupRef device_group = 1;
constexpr OTF2_GroupRef first_mpi_group = 2;

/// In the order of Meaning.
constexpr auto meanings = std::to_array<const char*>({"launch", "wait", "test", "allocate", "free", "build",
                                                      "other", "communicate", "synchronise", "stand by"});
static_assert(meanings.size() == static_cast<std::size_t>(Meaning::stand_by) + 1);

Table<RowId, Changes> changes_of(const BlameTimeline& blame_timeline, const Layout& layout) {
  Table<RowId, Changes> changes(layout.rows().size());
  const auto add = [&](const Site& site, Interval time, MeasureIndex measure) {
    const RowId row = layout.row_of(site);
    if (!row) return;
    ++changes[row][time.begin][measure];
    --changes[row][time.end][measure];
  };
  for (const BlameInterval& interval : blame_timeline.critical_path)
    add(interval.site, interval.time, on_path);
  for (const Wait& wait : blame_timeline.waits) add(wait.waiter, wait.time, waiting);
  for (const BlameInterval& interval : blame_timeline.blame) add(interval.site, interval.time, blamed);
  return changes;
}

/// Writes one row's counters, and integrates them.
class Counters {
 public:
  Counters(const Changes& changes, const Layout& layout, OTF2_EvtWriter* events, OTF2_MetricRef metric)
      : changes_(changes), next_(changes.begin()), layout_(layout), events_(events), metric_(metric) {}

  void enter(Time time) {
    advance(time);
    open_.emplace_back();
  }

  Levels leave(Time time) {
    advance(time);
    const Levels own = open_.back();
    open_.pop_back();
    return own;
  }

  void advance(Time until) {
    for (; next_ != changes_.end() && next_->first <= until; ++next_) {
      if (next_->second == Levels{}) continue;
      integrate(next_->first);
      std::array<OTF2_Type, measures.size()> types{};
      std::array<OTF2_MetricValue, measures.size()> values{};
      types.fill(OTF2_TYPE_INT64);
      for (std::size_t i = 0; i < levels_.size(); ++i) values[i].signed_int = levels_[i] += next_->second[i];
      OTF2_EvtWriter_Metric(events_, nullptr, layout_.stamp(now_), metric_, values.size(), types.data(),
                            values.data());
    }
    integrate(until);
  }

 private:
  void integrate(Time until) {
    for (std::size_t i = 0; i < levels_.size() && !open_.empty(); ++i)
      open_.back()[i] += levels_[i] * (until - now_).count();
    now_ = until;
  }

  const Changes& changes_;
  Changes::const_iterator next_;
  const Layout& layout_;
  OTF2_EvtWriter* events_;
  OTF2_MetricRef metric_;
  Levels levels_{};
  std::vector<Levels> open_;
  Time now_;
};

/// States as attributes how a shard's calls and tasks depend on each other, for which OTF2 has no records.
class Links {
 public:
  Links(const Rank& rank, const Layout& layout, Otf2Archive& archive)
      : rank_(rank), shard_(*rank.shard), layout_(layout), archive_(archive) {
    for (const TaskId id : shard_.tasks.ids()) {
      if (!shard_.tasks[id].is_work()) behind_markers_.emplace(id, without_markers(shard_.needs[id]));
    }
    for (std::size_t number = 0; number < shard_.barriers.size(); ++number) {
      for (const CallId call : shard_.barriers[number]) barriers_[call] = number;
    }
    for (const Wakeup& wakeup : shard_.wakeups) {
      Time& last = wakeups_[wakeup.call].try_emplace(wakeup.by, wakeup.time).first->second;
      last = std::max(last, wakeup.time);
    }
    for (const CollectivePart& part : shard_.collectives) {
      if (part.kernel) collectives_[part.kernel] = &part;
    }
  }

  void attach(CallId id, Time begin) {
    const Call& call = shard_.calls[id];
    archive_.attach("HETSCOPE_CALL", id.index());
    archive_.attach_text("HETSCOPE_MEANING", meanings.at(static_cast<std::size_t>(call.meaning)));
    if (call.found_unfinished) archive_.attach("HETSCOPE_FOUND_UNFINISHED", 1);
    if (call.subject) archive_.attach("HETSCOPE_SUBJECT", call.subject.index());
    attach_all("HETSCOPE_AWAITS", shard_.awaits[id]);
    if (barriers_.contains(id)) archive_.attach("HETSCOPE_BARRIER", barriers_.at(id));
    if (!wakeups_.contains(id)) return;
    for (std::size_t repetition = 0; const auto& [by, time] : wakeups_.at(id)) {
      archive_.attach("HETSCOPE_WOKEN_BY", by.index(), repetition);
      archive_.attach("HETSCOPE_WOKEN_AFTER_NS", Interval{begin, time}.length().count(), repetition++);
    }
  }

  void attach(TaskId id) {
    const Task& task = shard_.tasks[id];
    archive_.attach("HETSCOPE_TASK", id.index());
    if (task.launch) archive_.attach("HETSCOPE_LAUNCH", task.launch.index());
    if (task.blocks_launch) archive_.attach("HETSCOPE_BLOCKS_LAUNCH", 1);
    if (task.kind == TaskKind::memset) archive_.attach("HETSCOPE_IS_MEMSET", 1);
    if (task.bytes) archive_.attach("HETSCOPE_BYTES", *task.bytes);
    attach_all("HETSCOPE_NEEDS", shard_.needs[id]);
    if (!collectives_.contains(id)) return;
    archive_.attach("HETSCOPE_COMMUNICATOR", collectives_.at(id)->communicator);
    if (collectives_.at(id)->flow == Flow::all) archive_.attach("HETSCOPE_NEEDS_ALL_RANKS", 1);
  }

 private:
  using LastOfEachRow = std::map<RowId, TaskId>;

  /// The work that these tasks stand for. The last of each row is enough, and keeps the lists short.
  template <class Tasks>
  [[nodiscard]] LastOfEachRow without_markers(const Tasks& tasks) const {
    LastOfEachRow result;
    const auto add = [&](TaskId id) {
      TaskId& last = result[layout_.row_of({rank_.index, {}, id})];
      if (!last || shard_.tasks[last].time < shard_.tasks[id].time) last = id;
    };
    for (const TaskId id : tasks) {
      if (shard_.tasks[id].is_work()) add(id);
      if (!behind_markers_.contains(id)) continue;
      for (const auto& [row, work] : behind_markers_.at(id)) add(work);
    }
    return result;
  }

  template <class Tasks>
  void attach_all(const char* attribute, const Tasks& tasks) {
    for (std::size_t repetition = 0; const auto& [row, task] : without_markers(tasks))
      archive_.attach(attribute, task.index(), repetition++);
  }

  const Rank& rank_;
  const Shard& shard_;
  const Layout& layout_;
  Otf2Archive& archive_;
  std::unordered_map<TaskId, LastOfEachRow> behind_markers_;
  std::unordered_map<CallId, std::size_t> barriers_;
  std::unordered_map<CallId, std::map<ThreadId, Time>> wakeups_;
  std::unordered_map<TaskId, const CollectivePart*> collectives_;
};

/// A Trace does not say whose API it saw, so the name of a call must.
OTF2_Paradigm paradigm_of_api(std::string_view call) {
  if (call.starts_with("hip")) return OTF2_PARADIGM_HIP;
  return call.starts_with("cl") ? OTF2_PARADIGM_OPENCL : OTF2_PARADIGM_CUDA;
}

std::pair<OTF2_Paradigm, OTF2_RegionRole> class_of(const Frame& frame) {
  switch (frame.origin) {
    case Origin::device: return {paradigm_of_api(frame.name), OTF2_REGION_ROLE_WRAPPER};
    case Origin::mpi: return {OTF2_PARADIGM_MPI, OTF2_REGION_ROLE_WRAPPER};
    case Origin::openmp: return {OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_WRAPPER};
    case Origin::threads: return {OTF2_PARADIGM_PTHREAD, OTF2_REGION_ROLE_WRAPPER};
    case Origin::system: return {OTF2_PARADIGM_COMPILER, OTF2_REGION_ROLE_ARTIFICIAL};
    case Origin::library: return {OTF2_PARADIGM_COMPILER, OTF2_REGION_ROLE_WRAPPER};
    default: return {OTF2_PARADIGM_USER, frame.is_range ? OTF2_REGION_ROLE_CODE : OTF2_REGION_ROLE_FUNCTION};
  }
}

class Otf2Writer {
 public:
  Otf2Writer(const BlameTimeline& blame_timeline, const fs::path& folder)
      : run_(blame_timeline.run),
        paths_(run_.trace.paths),
        layout_(blame_timeline),
        changes_(changes_of(blame_timeline, layout_)),
        mpi_(run_),
        archive_(folder) {}

  void write() {
    define_clock();
    define_metrics();
    define_processes();
    OTF2_GlobalDefWriter_WriteParameter(definitions(), step_length, archive_.text("HETSCOPE_STEP_NS"),
                                        OTF2_PARAMETER_TYPE_UINT64);
    std::size_t row = 0;
    for (const Rank& rank : run_.ranks) {
      Links links{rank, layout_, archive_};
      if (rank.shard->threads.empty()) add_empty_thread(rank.index);
      for (; row < layout_.rows().size() && layout_.rows()[RowId{row}].rank == rank.index; ++row)
        add_row(RowId{row}, links);
    }
    while (world_.size() < mpi_.world().size()) add_empty_thread(world_.size());
    define_window();
    mpi_.define(archive_, world_, first_mpi_group);
    archive_.close();
  }

 private:
  [[nodiscard]] OTF2_GlobalDefWriter* definitions() const { return archive_.definitions(); }

  void define_clock() {
    Time end = run_.window.end;
    for (const RowId id : layout_.rows().ids()) {
      for (const Bar& bar : layout_.rows()[id].bars) end = std::max(end, bar.time.end);
      if (!changes_[id].empty()) end = std::max(end, changes_[id].rbegin()->first);
    }
    OTF2_GlobalDefWriter_WriteClockProperties(definitions(), std::nano::den, 0, layout_.stamp(end) + 1,
                                              OTF2_UNDEFINED_TIMESTAMP);
  }

  void define_metrics() {
    std::array<OTF2_MetricMemberRef, measures.size()> members{};
    std::iota(members.begin(), members.end(), 0);
    for (const OTF2_MetricMemberRef member : members) {
      OTF2_GlobalDefWriter_WriteMetricMember(definitions(), member, archive_.text(measures[member].counter),
                                             archive_.text(measures[member].description),
                                             OTF2_METRIC_TYPE_OTHER, OTF2_METRIC_ABSOLUTE_NEXT,
                                             OTF2_TYPE_INT64, OTF2_BASE_DECIMAL, 0, archive_.text(""));
    }
    for (const OTF2_MetricRef metric : {thread_metric, stream_metric}) {
      OTF2_GlobalDefWriter_WriteMetricClass(
          definitions(), metric, members.size(), members.data(), OTF2_METRIC_ASYNCHRONOUS,
          metric == thread_metric ? OTF2_RECORDER_KIND_CPU : OTF2_RECORDER_KIND_GPU);
    }
  }

  /// A process's ref is its place in the world.
  void define_processes() {
    constexpr OTF2_SystemTreeNodeRef machine = 0;
    const OTF2_StringRef word = archive_.text("machine");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions(), machine, word, word,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    std::map<std::string, OTF2_SystemTreeNodeRef> hosts;
    for (const std::int64_t number : mpi_.world()) {
      const std::string host = group_count_ < run_.ranks.size() ? run_.ranks[group_count_].shard->host : "";
      const auto [node, is_new] = hosts.try_emplace(host, hosts.size() + 1);
      if (is_new) {
        OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions(), node->second,
                                                 archive_.text(host.empty() ? "unknown host" : host),
                                                 archive_.text("node"), machine);
      }
      nodes_.push_back(node->second);
      OTF2_GlobalDefWriter_WriteLocationGroup(
          definitions(), group_count_++, archive_.text(fmt::format("Rank {}", number)),
          OTF2_LOCATION_GROUP_TYPE_PROCESS, node->second, OTF2_UNDEFINED_LOCATION_GROUP);
    }
  }

  /// Copies are one-sided transfers between a stream and a thread, as Score-P has them.
  void define_window() {
    std::vector<std::uint64_t> all(location_count_);
    std::iota(all.begin(), all.end(), 0);
    const OTF2_StringRef name = archive_.text("device memory");
    for (const OTF2_GroupRef group : {all_locations, device_group}) {
      OTF2_GlobalDefWriter_WriteGroup(
          definitions(), group, name,
          group == all_locations ? OTF2_GROUP_TYPE_COMM_LOCATIONS : OTF2_GROUP_TYPE_COMM_GROUP,
          OTF2_PARADIGM_CUDA, OTF2_GROUP_FLAG_NONE, all.size(), all.data());
    }
    OTF2_GlobalDefWriter_WriteComm(definitions(), Otf2Mpi::device_communicator, name, device_group,
                                   OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    OTF2_GlobalDefWriter_WriteRmaWin(definitions(), device_window, name, Otf2Mpi::device_communicator,
                                     OTF2_RMA_WIN_FLAG_NONE);
  }

  OTF2_LocationGroupRef group_of(const Row& row) {
    if (row.thread) return row.rank;
    const auto [entry, is_new] = device_groups_.try_emplace({row.rank, row.device}, group_count_);
    if (is_new) {
      OTF2_GlobalDefWriter_WriteLocationGroup(
          definitions(), group_count_++, archive_.text(run_.trace.devices[row.device].name),
          OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, nodes_[row.rank], row.rank);
    }
    return entry->second;
  }

  OTF2_RegionRef region_of(const Row& row, const Bar& bar) {
    const Frame& frame = paths_.frame(bar.path);
    auto [paradigm, role] = class_of(frame);
    if (bar.task) {
      const bool is_kernel = run_.ranks[row.rank].shard->tasks[bar.task].kind == TaskKind::kernel;
      paradigm = paradigm_of_api(paths_.frame(paths_.parent(bar.path)).name);
      role = is_kernel ? OTF2_REGION_ROLE_FUNCTION : OTF2_REGION_ROLE_DATA_TRANSFER;
    }
    return region_of(frame, paradigm, role);
  }

  OTF2_RegionRef region_of(const Frame& frame, OTF2_Paradigm paradigm, OTF2_RegionRole role) {
    const auto [entry, is_new] = regions_.try_emplace({frame.function(), paradigm, role}, regions_.size());
    if (is_new) {
      const OTF2_StringRef name = archive_.text(frame.name);
      OTF2_GlobalDefWriter_WriteRegion(definitions(), entry->second, name, name, archive_.text(""), role,
                                       paradigm, OTF2_REGION_FLAG_NONE, archive_.text(frame.file), frame.line,
                                       frame.line);
    }
    return entry->second;
  }

  /// A region is a whole function, so only a calling context has the lines of a path.
  OTF2_CallingContextRef context_of(PathId path) {
    if (path == CallTree::root) return OTF2_UNDEFINED_CALLING_CONTEXT;
    if (const auto found = contexts_.find(path); found != contexts_.end()) return found->second;
    const OTF2_CallingContextRef caller = context_of(paths_.parent(path));
    const Frame& frame = paths_.frame(path);
    const auto [paradigm, role] = class_of(frame);
    const OTF2_RegionRef region = region_of(frame, paradigm, role);
    const auto [place, is_new] = places_.try_emplace({archive_.text(frame.file), frame.line}, places_.size());
    if (is_new)
      OTF2_GlobalDefWriter_WriteSourceCodeLocation(definitions(), place->second, place->first.first,
                                                   frame.line);
    const OTF2_CallingContextRef ref = contexts_.try_emplace(path, contexts_.size()).first->second;
    OTF2_GlobalDefWriter_WriteCallingContext(definitions(), ref, region, place->second, caller);
    return ref;
  }

  void add_empty_thread(OTF2_LocationGroupRef process) {
    const OTF2_LocationRef thread = location_count_++;
    archive_.write_events(thread, [](OTF2_EvtWriter* /*events*/) {});
    OTF2_GlobalDefWriter_WriteLocation(definitions(), thread, archive_.text("not traced"),
                                       OTF2_LOCATION_TYPE_CPU_THREAD, 0, process);
    world_.push_back(thread);
  }

  void add_row(RowId id, Links& links) {
    const Row& row = layout_.rows()[id];
    const OTF2_LocationRef location = location_count_++;
    if (world_.size() == row.rank) world_.push_back(location);
    const std::uint64_t count = archive_.write_events(
        location, [&](OTF2_EvtWriter* events) { write_events(id, location, links, events); });
    OTF2_GlobalDefWriter_WriteLocation(
        definitions(), location, archive_.text(row.name),
        row.thread ? OTF2_LOCATION_TYPE_CPU_THREAD : OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, count,
        group_of(row));

    const auto state = [&](const char* property, std::uint64_t value) {
      OTF2_GlobalDefWriter_WriteLocationProperty(definitions(), location, archive_.text(property),
                                                 OTF2_TYPE_UINT64, {.uint64 = value});
    };
    if (row.device) {
      state("HETSCOPE_DEVICE", row.device.index());
      return state("HETSCOPE_STREAM", row.stream);
    }
    const Thread& thread = run_.ranks[row.rank].shard->threads[row.thread];
    state("HETSCOPE_PROCESS", thread.process);
    state("HETSCOPE_THREAD", thread.os_id);
    if (thread.is_main) state("HETSCOPE_IS_MAIN", 1);
    if (thread.sample_period > Duration{}) state("HETSCOPE_IS_SAMPLED", 1);
    if (thread.creator) state("HETSCOPE_CREATOR", thread.creator.index());
  }

  /// The stream gets from the host, or puts to the host or to itself.
  void begin_copy(OTF2_EvtWriter* events, OTF2_TimeStamp now, const Rank& rank, TaskId id,
                  OTF2_LocationRef stream) const {
    const Task& copy = rank.shard->tasks[id];
    const auto record =
        copy.direction == Direction::to_device ? OTF2_EvtWriter_RmaGet : OTF2_EvtWriter_RmaPut;
    const OTF2_LocationRef remote = copy.direction == Direction::on_device ? stream : world_[rank.index];
    record(events, nullptr, now, device_window, remote, copy.bytes.value_or(0), id.index());
  }

  /// What need not nest with a thread's regions: a step, or a time in which the profiler holds the program
  /// up. To OTF2, it is then flushing its buffer.
  struct Mark {
    Interval time;
    bool is_step = false;
  };

  [[nodiscard]] std::vector<Mark> marks_of(const Row& row, OTF2_LocationRef location) const {
    const Rank& rank = run_.ranks[row.rank];
    std::vector<Mark> marks;
    for (const Interval flush : rank.profiler.parts_in(location == world_[row.rank] ? run_.window : never))
      marks.push_back({flush});
    for (const Step& step : rank.shard->steps) {
      if (row.thread && step.thread == row.thread) marks.push_back({step.time, true});
    }
    std::ranges::stable_sort(marks, {}, &Mark::time);
    return marks;
  }

  void write_mark(const Mark& mark, OTF2_EvtWriter* events) const {
    const OTF2_TimeStamp begin = layout_.stamp(mark.time.begin);
    const OTF2_TimeStamp end = layout_.stamp(mark.time.end);
    if (mark.is_step) {
      OTF2_EvtWriter_ParameterUnsignedInt(events, nullptr, begin, step_length, end - begin);
    } else {
      OTF2_EvtWriter_BufferFlush(events, nullptr, begin, end);
    }
  }

  void write_events(RowId id, OTF2_LocationRef location, Links& links, OTF2_EvtWriter* events) {
    const Row& row = layout_.rows()[id];
    const Rank& rank = run_.ranks[row.rank];
    Counters counters{changes_[id], layout_, events, row.thread ? thread_metric : stream_metric};
    const std::vector<Mark> marks = marks_of(row, location);
    auto mark = marks.begin();
    const auto mark_until = [&](Time time) {
      for (; mark != marks.end() && mark->time.begin <= time; ++mark) {
        counters.advance(mark->time.begin);
        write_mark(*mark, events);
      }
      return layout_.stamp(time);
    };
    const auto is_copy = [&](const Bar& bar) {
      return bar.task && rank.shard->tasks[bar.task].kind == TaskKind::copy &&
             rank.shard->tasks[bar.task].direction != Direction::none;
    };
    const auto enter = [&](const Bar& bar) {
      const OTF2_TimeStamp now = mark_until(bar.time.begin);
      counters.enter(bar.time.begin);
      if (bar.call) archive_.attach("HETSCOPE_CONTEXT", context_of(bar.path));
      if (bar.call) links.attach(bar.call, bar.time.begin);
      if (bar.task) links.attach(bar.task);
      OTF2_EvtWriter_Enter(events, archive_.attributes(), now, region_of(row, bar));
      if (bar.call) mpi_.write_posts(events, now, rank, bar.call);
      if (is_copy(bar)) begin_copy(events, now, rank, bar.task, location);
    };
    const auto leave = [&](const Bar& bar) {
      const OTF2_TimeStamp now = mark_until(bar.time.end);
      const Levels own = counters.leave(bar.time.end);
      if (bar.call) mpi_.write_completions(events, now, rank, bar.call);
      if (is_copy(bar))
        OTF2_EvtWriter_RmaOpCompleteBlocking(events, nullptr, now, device_window, bar.task.index());
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (own[i] > 0) archive_.attach(measures[i].attribute, own[i]);
      }
      OTF2_EvtWriter_Leave(events, archive_.attributes(), now, region_of(row, bar));
    };
    row.walk(enter, leave);
    mark_until(run_.window.end);
    counters.advance(Time::max());
  }

  const TraceIndex& run_;
  const CallTree& paths_;
  Layout layout_;
  Table<RowId, Changes> changes_;
  Otf2Mpi mpi_;
  Otf2Archive archive_;
  OTF2_LocationRef location_count_ = 0;
  OTF2_LocationGroupRef group_count_ = 0;
  // By process.
  std::vector<OTF2_LocationRef> world_;
  std::vector<OTF2_SystemTreeNodeRef> nodes_;
  std::map<std::pair<std::uint32_t, DeviceId>, OTF2_LocationGroupRef> device_groups_;
  std::map<std::tuple<Frame::Function, OTF2_Paradigm, OTF2_RegionRole>, OTF2_RegionRef> regions_;
  std::map<std::pair<OTF2_StringRef, std::uint32_t>, OTF2_SourceCodeLocationRef> places_;
  std::unordered_map<PathId, OTF2_CallingContextRef> contexts_;
};

}  // namespace

void write_otf2(const BlameTimeline& blame_timeline, const fs::path& folder) {
  guard_libotf2([&] { Otf2Writer{blame_timeline, folder}.write(); });
}

bool is_otf2_export(const fs::path& folder) {
  const fs::path parts = folder / Otf2Archive::name;
  const fs::path anchor = fs::path{parts} += ".otf2";
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator{folder}) {
    const fs::path& file = entry.path();
    const bool is_part = file.parent_path() == parts &&
                         (file.extension() == ".evt" || file.extension() == ".def") &&
                         file.stem().string().find_first_not_of("0123456789") == std::string::npos;
    const bool is_ours = is_part || file == anchor || file == (fs::path{parts} += ".def");
    if (entry.is_symlink() || !(is_ours ? entry.is_regular_file() : file == parts)) return false;
  }
  return start_of(anchor, 256).find(Otf2Archive::creator) != std::string::npos;
}

}  // namespace hetscope

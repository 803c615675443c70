#include "importers/otf2/exported.hpp"

#include <algorithm>
#include <map>

#include "importers/common/cuda_meanings.hpp"
#include "importers/otf2/contexts.hpp"
#include "importers/otf2/messages.hpp"

namespace hetscope::otf2 {
namespace {

/// In nanoseconds; far from where sums of times overflow.
constexpr std::uint64_t longest_call = std::uint64_t{1} << 52U;

Origin origin_of(const RegionDefinition& region) {
  switch (region.paradigm) {
    case OTF2_PARADIGM_CUDA:
    case OTF2_PARADIGM_HIP:
    case OTF2_PARADIGM_OPENCL: return Origin::device;
    case OTF2_PARADIGM_MPI: return Origin::mpi;
    case OTF2_PARADIGM_OPENMP: return Origin::openmp;
    case OTF2_PARADIGM_PTHREAD: return Origin::threads;
    default:
      if (region.role == OTF2_REGION_ROLE_ARTIFICIAL) return Origin::system;
      return region.role == OTF2_REGION_ROLE_WRAPPER ? Origin::library : Origin::program;
  }
}

std::uint64_t fact_of(const Location& location, Fact fact, std::uint64_t otherwise = 0) {
  const auto found = location.facts.find(fact);
  return found == location.facts.end() ? otherwise : found->second;
}

Direction direction_in(std::span<const Event> events) {
  for (const Event& event : events) {
    if (event.kind == EventKind::copy_in) return Direction::to_device;
    if (event.kind == EventKind::copy_out) return Direction::to_host;
    if (event.kind == EventKind::copy_between_devices) return Direction::on_device;
  }
  return Direction::none;
}

std::multimap<Fact, std::uint64_t> facts_in(std::span<const Event> events) {
  std::multimap<Fact, std::uint64_t> facts;
  for (const Event& event : events) {
    if (event.kind == EventKind::fact) facts.emplace(static_cast<Fact>(event.ref), event.id);
  }
  return facts;
}

class Reader {
 public:
  Reader(const Definitions& definitions, Trace& trace, Shard& shard)
      : definitions_(definitions),
        trace_(trace),
        shard_(shard),
        contexts_(definitions, trace.paths, [this](OTF2_RegionRef ref) { return frame_of(ref); }) {}

  void add_thread(const Track& track) {
    const Location& location = *track.location;
    const std::uint64_t creator = fact_of(location, Fact::creator, shard_.threads.size());
    const ThreadId id =
        shard_.threads.add({.process = static_cast<std::int64_t>(fact_of(location, Fact::process)),
                            .os_id = static_cast<std::int64_t>(fact_of(location, Fact::thread)),
                            .is_main = location.facts.contains(Fact::is_main),
                            .creator = creator < shard_.threads.size() ? ThreadId{creator} : ThreadId{}});
    for (const Event& event : track.events) take(id, event);
    trace_.health.count(Anomaly::crossing_span, open_.size());
    while (!open_.empty()) leave(id, track.events.back().time);
  }

  void add_stream(const Track& track) {
    const Location& location = *track.location;
    const DeviceId device = trace_.add_device(
        shard_, {location.group_name, shard_.source + '#' + std::to_string(fact_of(location, Fact::device))});
    const auto is_kind = [](EventKind kind) {
      return [kind](const Event& event) { return event.kind == kind; };
    };
    for (auto end = track.events.begin();;) {
      const auto begin = std::find_if(end, track.events.end(), is_kind(EventKind::enter));
      end = std::find_if(begin, track.events.end(), is_kind(EventKind::leave));
      if (end == track.events.end()) return;
      add_task({.time = {begin->time, end->time},
                .device = device,
                .stream = static_cast<std::uint32_t>(fact_of(location, Fact::stream))},
               {begin, end});
    }
  }

  /// A damaged archive may lack either end of any link.
  void link() {
    // Without stated steps, those count that have regions of their own.
    if (!steps_.empty()) shard_.steps.clear();
    for (const auto& [thread, time] : steps_) {
      if (const Interval lived = time.clip(shard_.threads[thread].life); !lived.empty())
        shard_.steps.push_back({thread, lived});
    }
    for (const auto& [call, number] : awaits_) shard_.awaits.add(call, tasks_[number]);
    const auto order = [&](std::uint64_t number) {
      return std::pair{shard_.tasks[tasks_[number]].time.begin, number};
    };
    for (const auto& [task, need] : needs_) {
      if (tasks_[need] && order(need) < order(task)) {
        shard_.needs.add(tasks_[task], tasks_[need]);
      } else {
        trace_.health.count(Anomaly::dropped_edge);
      }
    }
    for (auto& [number, calls] : barriers_) shard_.barriers.push_back(std::move(calls));
    for (Wakeup wakeup : wakeups_) {
      if (wakeup.by.index() >= shard_.threads.size() || shard_.threads[wakeup.by].spans.empty()) continue;
      wakeup.time = std::max(wakeup.time, shard_.threads[wakeup.by].life.begin);
      shard_.wakeups.push_back(wakeup);
    }

    std::ranges::stable_sort(shard_.collectives, {},
                             [&](const CollectivePart& part) { return shard_.tasks[part.kernel].time; });
    std::ranges::stable_sort(records_, {}, [](const auto& record) { return record.first->time; });
    Messages messages{definitions_, shard_.rank.value_or(0), trace_.health};
    for (const auto& [event, call] : records_) messages.add(*event, call, false);
    messages.finish(shard_);
  }

 private:
  struct Visit {
    std::size_t span = 0;
    CallId call;
  };

  FrameId frame_of(OTF2_RegionRef ref) {
    FrameId& frame = frames_[ref];
    if (frame) return frame;
    const auto found = definitions_.regions.find(ref);
    if (found == definitions_.regions.end()) {
      trace_.health.count(Anomaly::bad_record);
      return frame = trace_.paths.intern({"[unknown]"});
    }
    const RegionDefinition& region = found->second;
    return frame = trace_.paths.intern({.name = region.name,
                                        .file = region.file,
                                        .line = region.line,
                                        .origin = origin_of(region),
                                        .is_range = region.role == OTF2_REGION_ROLE_CODE});
  }

  void take(ThreadId thread, const Event& event) {
    std::vector<Span>& spans = shard_.threads[thread].spans;
    if (event.kind == EventKind::buffer_flush) {
      shard_.profiler.push_back({event.time, event.time + Duration{event.amount}});
    } else if (event.kind == EventKind::step && event.amount < longest_call) {
      steps_.push_back({thread, {event.time, event.time + Duration{event.amount}}});
    } else if (event.kind == EventKind::enter) {
      const PathId caller = open_.empty() ? CallTree::root : spans[open_.back().span].path;
      open_.push_back({spans.size()});
      spans.push_back({{event.time, event.time}, trace_.paths.child(caller, frame_of(event.ref))});
    } else if (open_.empty()) {
      trace_.health.count(Anomaly::bad_record);
    } else if (event.kind == EventKind::leave) {
      leave(thread, event.time);
    } else if (event.kind == EventKind::fact && static_cast<Fact>(event.ref) == Fact::context) {
      // It has the lines of the calls, which tell a function's launches of one kernel apart.
      const PathId path = contexts_.path_of(static_cast<OTF2_CallingContextRef>(event.id));
      if (path && !open_.back().call) spans[open_.back().span].path = path;
    } else if (CallId& call = open_.back().call; call) {
      describe(call, event);
    } else if (event.kind == EventKind::fact && static_cast<Fact>(event.ref) == Fact::call) {
      const Span& span = spans[open_.back().span];
      call = calls_[event.id] = shard_.calls.add({span.time, thread, span.path});
    }
  }

  void leave(ThreadId id, Time now) {
    Thread& thread = shard_.threads[id];
    const Visit visit = open_.back();
    open_.pop_back();
    Span& span = thread.spans[visit.span];
    span.time.end = now;
    thread.life = thread.life.hull(span.time);
    if (visit.call) shard_.calls[visit.call].time.end = now;
    if (trace_.paths.frame(span.path).name == step_frame) shard_.steps.push_back({id, span.time});
  }

  void describe(CallId id, const Event& event) {
    if (event.kind >= EventKind::send && event.kind <= EventKind::cancel) records_.emplace_back(&event, id);
    if (event.kind != EventKind::fact) return;
    Call& call = shard_.calls[id];
    switch (static_cast<Fact>(event.ref)) {
      case Fact::meaning: call.meaning = static_cast<Meaning>(event.id); break;
      case Fact::found_unfinished: call.found_unfinished = true; break;
      case Fact::subject: call.subject = SubjectId{event.id}; break;
      case Fact::awaits: awaits_.emplace_back(id, event.id); break;
      case Fact::barrier: barriers_[event.id].push_back(id); break;
      case Fact::woken_by: wakeups_.push_back({id, ThreadId{event.id}, call.time.begin}); break;
      case Fact::woken_after:
        if (!wakeups_.empty() && event.id < longest_call) wakeups_.back().time += Duration{event.id};
        break;
      default: break;
    }
  }

  /// `events` run from its enter to just before its leave.
  void add_task(Task task, std::span<const Event> events) {
    const auto region = definitions_.regions.find(events.front().ref);
    if (region != definitions_.regions.end() && region->second.role == OTF2_REGION_ROLE_DATA_TRANSFER)
      task.kind = TaskKind::copy;
    task.direction = direction_in(events);
    const std::multimap<Fact, std::uint64_t> facts = facts_in(events);
    const auto stated = [&](Fact fact) {
      return facts.contains(fact) ? std::optional{facts.find(fact)->second} : std::nullopt;
    };
    const std::optional<std::uint64_t> number = stated(Fact::task);
    if (!number || tasks_[*number]) return trace_.health.count(Anomaly::bad_record);
    if (const auto launch = stated(Fact::launch)) task.launch = calls_[*launch];
    if (facts.contains(Fact::is_memset)) task.kind = TaskKind::memset;
    task.blocks_launch = task.launch && facts.contains(Fact::blocks_launch);
    task.bytes = stated(Fact::bytes);
    task.path = trace_.paths.child(
        task.launch ? shard_.calls[task.launch].path : trace_.paths.child(CallTree::root, "[no launch]"),
        frame_of(events.front().ref));
    if (task.kind == TaskKind::kernel) task.purpose = purpose_of_kernel(trace_.paths.frame(task.path).name);
    if (!task.launch) trace_.health.count(Anomaly::task_without_launch);
    if (task.kind == TaskKind::copy && !task.bytes) trace_.health.count(Anomaly::copy_without_size);

    const TaskId id = tasks_[*number] = shard_.tasks.add(task);
    for (const auto& [fact, value] : facts) {
      if (fact == Fact::needs) needs_.emplace_back(*number, value);
    }
    if (const auto communicator = stated(Fact::communicator)) {
      shard_.collectives.push_back({.kernel = id,
                                    .communicator = *communicator,
                                    .flow = facts.contains(Fact::needs_all_ranks) ? Flow::all : Flow::some});
    }
  }

  const Definitions& definitions_;
  Trace& trace_;
  Shard& shard_;
  Contexts contexts_;
  std::vector<Visit> open_;
  std::vector<Step> steps_;
  std::unordered_map<OTF2_RegionRef, FrameId> frames_;
  // All numbers are the archive's.
  std::unordered_map<std::uint64_t, CallId> calls_;
  std::unordered_map<std::uint64_t, TaskId> tasks_;
  std::vector<std::pair<CallId, std::uint64_t>> awaits_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> needs_;
  std::map<std::uint64_t, Barrier> barriers_;
  std::vector<Wakeup> wakeups_;
  std::vector<std::pair<const Event*, CallId>> records_;  // MPI's
};

}  // namespace

std::optional<Fact> fact_named(std::string_view name) {
  using enum Fact;
  static const std::map<std::string_view, Fact> facts{{"HETSCOPE_PROCESS", process},
                                                      {"HETSCOPE_THREAD", thread},
                                                      {"HETSCOPE_IS_MAIN", is_main},
                                                      {"HETSCOPE_IS_SAMPLED", is_sampled},
                                                      {"HETSCOPE_CREATOR", creator},
                                                      {"HETSCOPE_DEVICE", device},
                                                      {"HETSCOPE_STREAM", stream},
                                                      {"HETSCOPE_CALL", call},
                                                      {"HETSCOPE_CONTEXT", context},
                                                      {"HETSCOPE_MEANING", meaning},
                                                      {"HETSCOPE_FOUND_UNFINISHED", found_unfinished},
                                                      {"HETSCOPE_SUBJECT", subject},
                                                      {"HETSCOPE_AWAITS", awaits},
                                                      {"HETSCOPE_BARRIER", barrier},
                                                      {"HETSCOPE_WOKEN_BY", woken_by},
                                                      {"HETSCOPE_WOKEN_AFTER_NS", woken_after},
                                                      {"HETSCOPE_TASK", task},
                                                      {"HETSCOPE_LAUNCH", launch},
                                                      {"HETSCOPE_BLOCKS_LAUNCH", blocks_launch},
                                                      {"HETSCOPE_IS_MEMSET", is_memset},
                                                      {"HETSCOPE_BYTES", bytes},
                                                      {"HETSCOPE_NEEDS", needs},
                                                      {"HETSCOPE_COMMUNICATOR", communicator},
                                                      {"HETSCOPE_NEEDS_ALL_RANKS", needs_all_ranks}};
  return facts.contains(name) ? std::optional{facts.at(name)} : std::nullopt;
}

Meaning meaning_named(std::string_view name) {
  using enum Meaning;
  static const std::map<std::string_view, Meaning> meanings{{"launch", launch},
                                                            {"wait", wait},
                                                            {"test", test},
                                                            {"allocate", allocate},
                                                            {"free", free},
                                                            {"build", build},
                                                            {"communicate", communicate},
                                                            {"synchronise", synchronise},
                                                            {"stand by", stand_by}};
  return meanings.contains(name) ? meanings.at(name) : other;
}

void import_exported(const Definitions& definitions, std::span<const Track> threads,
                     std::span<const Track> streams, Trace& trace, Shard& shard) {
  const auto is_empty = [](const Track& track) { return track.events.empty(); };
  if (std::ranges::all_of(threads, is_empty) && std::ranges::all_of(streams, is_empty)) return;
  if (std::ranges::any_of(threads,
                          [](const Track& own) { return own.location->facts.contains(Fact::is_sampled); })) {
    trace.health.explain(Anomaly::partial_source,
                         "An export does not tell which host time was sampled, asleep or preempted, so its "
                         "findings may differ from those of the original.");
  }
  Reader reader{definitions, trace, shard};
  for (const Track& track : threads) {
    // A process without threads has an empty location all the same, which stands for its rank.
    if (track.location->facts.contains(Fact::thread)) reader.add_thread(track);
  }
  for (const Track& track : streams) reader.add_stream(track);
  reader.link();
}

}  // namespace hetscope::otf2

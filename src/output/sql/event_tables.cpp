#include "output/sql/event_tables.hpp"

#include "analysis/steady/steady_state.hpp"

namespace hetscope::sql {
namespace {

template <class Tag>
std::optional<std::uint32_t> number_of(Id<Tag> id) {
  return known_if(bool{id}, id.index());
}

template <class Enum, std::size_t Count>
std::string_view word_for(Enum value, const std::array<const char*, Count>& words) {
  return words.at(static_cast<std::size_t>(value));
}

void fill_paths(Analysis& analysis, Statement& insert) {
  constexpr std::array origins{"program", "library", "system", "device", "mpi", "openmp", "threads"};
  const CallTree& paths = analysis.index().trace.paths;
  for (const PathId path : paths.ids()) {
    const Frame& frame = paths.frame(path);
    insert(path.index(), number_of(path == CallTree::root ? PathId{} : paths.parent(path)), frame.name,
           word_for(frame.origin, origins), known_if(!frame.file.empty(), frame.file),
           known_if(frame.line > 0, frame.line), PathNames{paths, path});
  }
}

void fill_threads(Analysis& analysis, Statement& insert) {
  const TraceIndex& run = analysis.index();
  for (const Rank& rank : run.ranks) {
    for (const ThreadId id : rank.shard->threads.ids()) {
      const Thread& thread = rank.shard->threads[id];
      insert(rank.number, id.index(), thread.process, thread.os_id, thread.is_main, rank.drives(id));
    }
  }
}

void fill_tasks(Analysis& analysis, Statement& insert) {
  constexpr std::array kinds{"kernel", "copy", "memset"};
  constexpr std::array directions{"", "to_device", "to_host", "on_device"};
  const TraceIndex& run = analysis.index();
  const std::span<const TimedStep> steps = analysis.steady_state().timed_steps;
  for (const Rank& rank : run.ranks) {
    const Shard& shard = *rank.shard;
    for (const Task& task : shard.tasks) {
      if (!task.is_work()) continue;
      const OperatorCallId call = shard.operator_call_of(task);
      const Operator* op = call ? &shard.operators[shard.operator_calls[call]] : nullptr;
      insert(rank.number, word_for(task.kind, kinds), run.trace.paths.frame(task.path).name,
             task.time.begin - run.window.begin, task.time.length(), step_at(steps, task.time.begin),
             task.device.index(), task.stream, task.bytes,
             known_if(task.direction != Direction::none, word_for(task.direction, directions)),
             task.is_communication(), op != nullptr ? std::optional{op->name} : std::nullopt,
             op != nullptr ? known_if(!op->shapes.empty(), op->shapes) : std::nullopt, number_of(task.launch),
             task.path.index());
    }
  }
}

void fill_calls(Analysis& analysis, Statement& insert) {
  constexpr std::array meanings{"launch", "wait",  "test",        "allocate",    "free",
                                "build",  "other", "communicate", "synchronise", "stand_by"};
  const TraceIndex& run = analysis.index();
  for (const Rank& rank : run.ranks) {
    for (const CallId id : rank.shard->calls.ids()) {
      const Call& call = rank.shard->calls[id];
      insert(rank.number, call.thread.index(), id.index(), word_for(call.meaning, meanings),
             run.trace.paths.frame(call.path).name, call.time.begin - run.window.begin, call.time.length(),
             call.path.index());
    }
  }
}

void fill_spans(Analysis& analysis, Statement& insert) {
  const TraceIndex& run = analysis.index();
  for (const Rank& rank : run.ranks) {
    for (const ThreadId id : rank.shard->threads.ids()) {
      for (const auto* spans : {&rank.shard->threads[id].ranges, &rank.shard->threads[id].spans}) {
        for (const Span& span : *spans)
          insert(rank.number, id.index(), run.trace.paths.frame(span.path).name,
                 span.time.begin - run.window.begin, span.time.length(), span.path.index());
      }
    }
  }
}

void fill_samples(Analysis& analysis, Statement& insert) {
  constexpr std::array states{"running", "blocked", "parked"};
  const TraceIndex& run = analysis.index();
  for (const Rank& rank : run.ranks) {
    for (const ThreadId id : rank.shard->threads.ids()) {
      for (const Sample& sample : rank.shard->threads[id].samples)
        insert(rank.number, id.index(), run.trace.paths.frame(sample.path).name,
               sample.time - run.window.begin, sample.weight, word_for(sample.state, states),
               sample.path.index());
    }
  }
}

void fill_waits(Analysis& analysis, Statement& insert) {
  constexpr std::array kinds{"late_sender", "late_receiver", "collective", "barrier",
                             "lock",        "hand_over",     "absent_rank"};
  const TraceIndex& run = analysis.index();
  for (const Rank& rank : run.ranks) {
    const auto add = [&](ThreadId thread, std::string_view kind, PathId path, Interval time, RankId last) {
      insert(rank.number, number_of(thread), kind,
             path ? std::optional{run.trace.paths.frame(path).name} : std::nullopt,
             time.begin - run.window.begin, time.length(),
             last ? std::optional{run.directory[last].number} : std::nullopt, number_of(path));
    };
    for (const HostWait& wait : rank.waits) {
      const Call& call = rank.shard->calls[wait.call];
      add(call.thread, "device", call.path, wait.time, {});
    }
    for (const PeerWait& wait : rank.peer_waits) {
      add(wait.thread, word_for(wait.kind, kinds), wait.path, wait.time,
          wait.kind == WaitKind::absent_rank ? RankId{} : run.sync_points.last_arrival(wait.sync_point).rank);
    }
  }
}

}  // namespace

std::span<const EventTable> event_tables() {
  constexpr EventColumn rank{"rank", "INTEGER", "its rank"};
  constexpr EventColumn thread{"thread", "INTEGER", "its thread, as `threads` numbers those of its rank"};
  constexpr EventColumn name{"name", "TEXT", "the last frame of its call path"};
  constexpr EventColumn begin{"begin_ns", "INTEGER", "when it began, from the start of the run"};
  constexpr EventColumn time{"time_ns", "INTEGER", "how long it took"};
  constexpr EventColumn path{"path_id", "INTEGER", "its call path, as the `id` of `paths`"};
  static const std::array<EventTable, 7> tables{{
      {"tasks",
       "A row for each kernel, copy and memset.",
       {rank,
        {"kind", "TEXT", "`kernel`, `copy` or `memset`"},
        name,
        begin,
        time,
        {"step", "INTEGER", "the step in which it began, as `steps` numbers them"},
        {"device", "INTEGER", "its row in `devices`, counted from 0"},
        {"stream", "INTEGER", "its stream or queue"},
        {"bytes", "INTEGER", "of a copy"},
        {"direction", "TEXT", "`to_device`, `to_host` or `on_device`"},
        {"communicates", "INTEGER", "1 for the kernel of a collective library"},
        {"operator", "TEXT", "the operator that it counts for"},
        {"shapes", "TEXT", "those of that operator, as JSON"},
        {"call_id", "INTEGER", "its launch, as the `id` of `calls` within its rank"},
        path},
       fill_tasks},
      {"calls",
       "A row for each call of a device's API, of MPI or of a thread library.",
       {rank,
        thread,
        {"id", "INTEGER", "its number within its rank"},
        {"meaning", "TEXT",
         "`launch`, `wait`, `test`, `allocate`, `free`, `build`, `other`, `communicate`, `synchronise` or "
         "`stand_by`"},
        name,
        begin,
        time,
        path},
       fill_calls},
      {"spans",
       "A row for each exactly timed visit of a function, an operator, a range or a call. Its time includes "
       "its callees'.",
       {rank, thread, name, begin, time, path},
       fill_spans},
      {"samples",
       "A row for each sample of a thread.",
       {rank,
        thread,
        name,
        {"at_ns", "INTEGER", "when it was taken, from the start of the run"},
        {"weight_ns", "INTEGER", "the time that it stands for"},
        {"state", "TEXT", "`running`; `blocked` in I/O or asleep; or `parked` on a lock or a condition"},
        path},
       fill_samples},
      {"waits",
       "A row for each wait for a device, a thread or a rank.",
       {rank,
        {"thread", "INTEGER", "its thread; null where a communication kernel waits"},
        {"kind", "TEXT",
         "`device`, `late_sender`, `late_receiver`, `collective`, `barrier`, `lock`, `hand_over` or "
         "`absent_rank`"},
        {"name", "TEXT", "the call or kernel that waits; null where the wait is inferred"},
        begin,
        time,
        {"last_rank", "INTEGER", "the rank that it waited for"},
        path},
       fill_waits},
      {"threads",
       "A row for each thread.",
       {rank,
        {"thread", "INTEGER", "its number within its rank"},
        {"pid", "INTEGER", "its process"},
        {"tid", "INTEGER", "the system's number for it"},
        {"is_main", "INTEGER", "1 for a main thread"},
        {"drives", "INTEGER", "1 if it launches tasks, or where none does, if it is a main thread"}},
       fill_threads},
      {"paths",
       "A row for each call path.",
       {{"id", "INTEGER PRIMARY KEY", "its number; 0 is the empty path"},
        {"parent_id", "INTEGER", "the path without its last frame"},
        {"name", "TEXT", "its last frame"},
        {"origin", "TEXT", "`program`, `library`, `system`, `device`, `mpi`, `openmp` or `threads`"},
        {"file", "TEXT", "the source of that frame"},
        {"line", "INTEGER", "its line there"},
        {"path", "TEXT", "all its frames, joined by `->`"}},
       fill_paths},
  }};
  return tables;
}

}  // namespace hetscope::sql

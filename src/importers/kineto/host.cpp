#include "importers/kineto/host.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/statistics.hpp"
#include "importers/kineto/frames.hpp"
#include "importers/nesting.hpp"

namespace hetscope::kineto {
namespace {

Frame frame_of(Category category, std::string_view name) {
  if (category == Category::api) return {.name = std::string{name}, .origin = Origin::device};
  if (category != Category::python) return operator_frame(name);
  Frame frame = python_frame(name);
  frame.is_first_line = true;
  return frame;
}

/// What the profiler took to make a thread's records, at the costs in docs/performance.md.
Duration profiler_cost(const std::vector<const Record*>& records) {
  constexpr Duration per_operator{1600};
  Duration per_python_call{2900};
  std::vector<Duration> spacings;
  for (std::size_t i = 1; i < records.size(); ++i) {
    if (records[i]->category == Category::python && records[i - 1]->category == Category::python)
      spacings.push_back(records[i]->time.begin - records[i - 1]->time.begin);
  }
  // On a faster host the calls come closer together than that, and cannot have cost more than the time
  // between them.
  if (!spacings.empty()) per_python_call = std::min(per_python_call, quartile(spacings, 1));
  const auto python_calls = std::ranges::count(records, Category::python, &Record::category);
  return (python_calls * per_python_call) + ((std::ssize(records) - python_calls) * per_operator);
}

class HostImporter {
 public:
  HostImporter(const Document& document, Trace& trace, Shard& shard)
      : document_(document), trace_(trace), shard_(shard), frames_(document.texts.size()) {}

  void add_thread(const std::vector<const Record*>& records) {
    const Record& first = *records.front();
    const ThreadId id = shard_.threads.add(
        {.process = first.pid, .os_id = first.tid, .is_main = first.pid > 0 && first.pid == first.tid});
    Thread& thread = shard_.threads[id];
    thread.profiler_cost = profiler_cost(records);

    std::vector<Interval> times;
    times.reserve(records.size());
    for (const Record* record : records) times.push_back(record->time);

    std::vector<Scope> open{{CallTree::root}};
    nest(times, trace_.health, [&](std::size_t index, Interval time, std::size_t depth) {
      const Record& record = *records[index];
      open.resize(depth + 1);
      open.push_back(enter(open.back(), record));
      thread.spans.push_back({time, open.back().path});
      thread.life = thread.life.hull(record.time);
      if (trace_.paths.frame(open.back().path).name == step_frame) shard_.steps.push_back({id, time});
      if (record.category == Category::api) add_call(record, id, open.back().path);
    });
  }

  Table<CallId, ApiCall> finish() && { return std::move(calls_); }

 private:
  struct Scope {
    PathId path;
    bool has_call_stack = false;
  };

  Scope enter(Scope scope, const Record& record) {
    const std::string_view name = document_.texts[record.name];
    // Nested operators repeat their caller's stack, and a user's range has that of the profiler's own code.
    if (record.call_stack && !scope.has_call_stack && name.find("::") != std::string_view::npos) {
      for (const FrameId frame : call_stack(record.call_stack))
        scope.path = trace_.paths.child(scope.path, frame);
      scope.has_call_stack = true;
    }
    FrameId& frame = frames_[record.name];
    if (!frame) frame = trace_.paths.intern(frame_of(record.category, name));
    scope.path = trace_.paths.child(scope.path, frame);
    return scope;
  }

  const std::vector<FrameId>& call_stack(TextId text) {
    const auto [entry, is_new] = call_stacks_.try_emplace(text);
    if (is_new) {
      for (const Frame& frame : call_stack_frames(document_.texts[text])) {
        entry->second.push_back(trace_.paths.intern(frame));
      }
    }
    return entry->second;
  }

  void add_call(const Record& record, ThreadId thread, PathId path) {
    const CudaCall kind = classify_cuda_call(document_.texts[record.name]);
    shard_.calls.add({record.time, thread, path, meaning_of(kind)});
    calls_.add({&record, kind});
  }

  const Document& document_;
  Trace& trace_;
  Shard& shard_;
  Table<TextId, FrameId> frames_;
  std::unordered_map<TextId, std::vector<FrameId>> call_stacks_;
  Table<CallId, ApiCall> calls_;
};

}  // namespace

Table<CallId, ApiCall> import_host(const Document& document, Trace& trace, Shard& shard) {
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<const Record*>> threads;
  for (const Record& record : document.records) {
    if (record.on_host()) threads[{record.pid, record.tid}].push_back(&record);
  }
  HostImporter importer{document, trace, shard};
  for (const auto& [key, records] : threads) importer.add_thread(records);
  return std::move(importer).finish();
}

}  // namespace hetscope::kineto

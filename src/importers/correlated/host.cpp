#include "importers/correlated/host.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/sort_runs.hpp"
#include "importers/common/device_calls.hpp"
#include "importers/common/nesting.hpp"
#include "importers/correlated/frames.hpp"
#include "importers/correlated/framework.hpp"
#include "importers/correlated/profiler_cost.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::correlated {
namespace {

Frame frame_of(Category category, std::string_view name) {
  switch (category) {
    case Category::api: return {.name = std::string{name}, .origin = Origin::device};
    case Category::mpi: return {.name = std::string{name}, .origin = Origin::mpi};
    case Category::system: return {.name = std::string{name}, .origin = Origin::system};
    case Category::python: {
      Frame frame = python_frame(name);
      frame.is_first_line = true;
      return frame;
    }
    default: return operator_frame(name);
  }
}

class HostImporter {
 public:
  HostImporter(const Document& document, Trace& trace, Shard& shard)
      : document_(document),
        trace_(trace),
        shard_(shard),
        names_(document.texts.size()),
        framework_(document, shard) {
    std::size_t calls = 0;
    for (const auto& [key, log] : document.threads)
      calls +=
          static_cast<std::size_t>(std::ranges::count(log.records, Category::api, &HostRecord::category));
    shard.calls.reserve(calls);
    calls_.records.reserve(calls);
    calls_.by_correlation.reserve(calls);
  }

  void add_thread(Document::ThreadKey key, const ThreadLog& log) {
    const auto [process, os_id] = key;
    const ThreadId id = shard_.threads.add({.process = process,
                                            .os_id = os_id,
                                            .is_main = process > 0 && process == os_id,
                                            .sample_period = log.sample_period});
    Thread& thread = shard_.threads[id];
    if (document_.has_costly_records) thread.profiler_cost = profiler_cost(log.records, document_.texts);

    std::vector<Interval> times;
    times.reserve(log.records.size());
    for (const HostRecord& record : log.records) times.push_back(record.time);
    thread.spans.reserve(times.size());

    std::vector<Scope> open{{.path = CallTree::root, .is_sampled = !log.samples.empty()}};
    nest(times, trace_.health, [&](std::size_t index, Interval time, std::size_t depth) {
      open.resize(depth + 1);
      open.push_back(add_span(id, open.back(), log.records[index], time));
    });
    add_samples(log.samples, thread);
  }

  Calls finish() && {
    std::move(framework_).finish();
    sort_runs(calls_.by_correlation);
    // Several threads take turns to run them.
    std::ranges::stable_sort(shard_.collectives, {}, [&](const CollectivePart& part) {
      return shard_.calls[part.posted].time.begin;
    });
    return std::move(calls_);
  }

 private:
  struct Scope {
    PathId path;
    CallId call;
    bool has_stack = false;
    bool is_sampled = false;
    FrameworkImporter::Scope framework;
  };

  /// What a record's name means, found once.
  struct Name {
    FrameId frame;
    Category category = Category::op;
    CudaCall call = CudaCall::other;
    bool is_step = false;
    bool is_collective = false;  ///< Gloo marks its own with ranges
  };

  Scope add_span(ThreadId id, Scope scope, const HostRecord& record, Interval time) {
    if (record.category == Category::system && scope.call) {
      correlate(record, scope.call);
      return scope;
    }
    const Name& name = name_of(record);
    add_stack(record, scope);
    scope.has_stack |= record.category == Category::python;
    scope.path = trace_.paths.child(scope.path, name.frame);
    scope.is_sampled &= record.category == Category::annotation;

    Thread& thread = shard_.threads[id];
    (scope.is_sampled ? thread.ranges : thread.spans).push_back({time, scope.path});
    thread.life = thread.life.hull(record.time);
    framework_.enter(record, id, {time, scope.path}, scope.framework);
    if (name.is_step) shard_.steps.push_back({id, time});
    if (record.category == Category::api || record.category == Category::mpi || name.is_collective) {
      const Meaning meaning = record.category == Category::api ? meaning_of(name.call) : Meaning::communicate;
      scope.call = shard_.calls.add({record.time, id, scope.path, meaning});
      calls_.records.add({&record, name.call});
      framework_.add_call(record, scope.framework);
      if (const CollectiveRecord known = framework_.collective_in(scope.framework);
          known.collective != Collective::other)
        calls_.collectives[scope.call] = known;
      correlate(record, scope.call);
    }
    if (name.is_collective) {
      CollectivePart& part =
          shard_.collectives.emplace_back(collective_named(document_.texts[record.name], ""));
      part.posted = part.completed = scope.call;
      part.bytes = static_cast<std::uint64_t>(
          std::max<std::int64_t>(framework_.collective_in(scope.framework).bytes, 0));
    }
    return scope;
  }

  void correlate(const HostRecord& record, CallId call) {
    if (record.correlation != absent) calls_.by_correlation.emplace_back(record.correlation, call);
  }

  const Name& name_of(const HostRecord& record) {
    Name& name = names_[record.name];
    if (name.frame && name.category == record.category) return name;
    const std::string_view text = document_.texts[record.name];
    Frame frame = frame_of(record.category, text);
    const bool is_collective = text.starts_with(frame_names::host_collective_prefix) && !document_.stacks;
    if (is_collective) frame.origin = Origin::mpi;
    frame.is_range = record.category == Category::annotation && document_.stacks;
    return name = {trace_.paths.intern(frame), record.category,
                   record.category == Category::api ? classify_device_call(text) : CudaCall::other,
                   frame.name == step_frame, is_collective};
  }

  /// Nested records repeat their caller's stack, and a user's range has that of PyTorch's profiler.
  void add_stack(const HostRecord& record, Scope& scope) {
    if (scope.has_stack) return;
    if (record.stack) {
      scope.path = below(scope.path, record.stack);
      scope.has_stack = true;
    } else if (record.python_stack && document_.texts[record.name].find("::") != std::string_view::npos) {
      for (const FrameId frame : python_stack(record.python_stack))
        scope.path = trace_.paths.child(scope.path, frame);
      scope.has_stack = true;
    }
  }

  const std::vector<FrameId>& python_stack(TextId text) {
    const auto [entry, is_new] = python_stacks_.try_emplace(text);
    if (is_new) {
      for (const Frame& frame : call_stack_frames(document_.texts[text]))
        entry->second.push_back(trace_.paths.intern(frame));
    }
    return entry->second;
  }

  /// A trace does not say in which function a range began, so ranges come first.
  PathId below(PathId range, PathId stack) {
    if (stack == CallTree::root) return range;
    PathId& path = stacks_[{range, stack}];
    if (path) return path;
    const PathId caller = below(range, document_.stacks->parent(stack));
    return path = trace_.paths.child(caller, trace_.paths.intern(document_.stacks->frame(stack)));
  }

  void add_samples(std::span<const Sample> samples, Thread& thread) {
    std::vector<Span> open{{{Time::min(), Time::max()}, CallTree::root}};
    auto next = thread.ranges.begin();
    for (Sample sample : samples) {
      for (; next != thread.ranges.end() && next->time.begin <= sample.time; ++next) open.push_back(*next);
      while (open.back().time.end <= sample.time) open.pop_back();
      sample.path = below(open.back().path, sample.path);
      thread.samples.push_back(sample);
      thread.life = thread.life.hull({sample.time, sample.time});
    }
  }

  const Document& document_;
  Trace& trace_;
  Shard& shard_;
  Table<TextId, Name> names_;
  FrameworkImporter framework_;
  std::unordered_map<TextId, std::vector<FrameId>> python_stacks_;
  std::map<std::pair<PathId, PathId>, PathId> stacks_;
  Calls calls_;
};

using Correlated = std::pair<std::int64_t, CallId>;

const Correlated* first_from(std::span<const Correlated> all, std::int64_t correlation) {
  const std::size_t at = count_leading(all, [&](const Correlated& own) { return own.first < correlation; });
  return at < all.size() ? &all[at] : nullptr;
}

}  // namespace

CallId Calls::with(std::int64_t correlation) const {
  const auto* const next = first_from(by_correlation, correlation);
  return next != nullptr && next->first == correlation ? next->second : CallId{};
}

CallId Calls::from(std::int64_t correlation) const {
  const auto* const next = first_from(by_correlation, correlation);
  return next != nullptr && correlation != absent ? next->second : CallId{};
}

Calls import_host(const Document& document, Trace& trace, Shard& shard) {
  HostImporter importer{document, trace, shard};
  for (const auto& [key, log] : document.threads) importer.add_thread(key, log);
  return std::move(importer).finish();
}

}  // namespace hetscope::correlated

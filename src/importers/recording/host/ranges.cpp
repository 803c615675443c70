#include "importers/recording/host/ranges.hpp"

#include <fmt/format.h>

#include "base/cpp_names.hpp"
#include "importers/common/nesting.hpp"
#include "importers/symbols/openmp_names.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::recording {
namespace {

using format::Sign;

/// A program that forgets to end its ranges must not get paths as deep as its run is long.
constexpr std::size_t deepest_range = 64;

/// Without a label, Kokkos gives the mangled type of the functor.
std::string readable_label(const std::string& label) {
  constexpr std::string_view preamble = "typeinfo name for ";
  const bool may_be_type =
      label.size() > 2 && std::string_view{"NZ123456789"}.find(label.front()) != std::string_view::npos;
  const std::string type = may_be_type ? demangle("_ZTS" + label.substr(0, label.find('/'))) : "";
  return type.starts_with(preamble) ? type.substr(preamble.size()) : label;
}

/// A label stands for its lambda and for the templates that run it. GCC outlines OpenACC's regions as
/// OpenMP's.
Frame as_seen_in(const Frame& range, Frame frame) {
  if (range.is_label && (frame.origin == Origin::library || frame.name.ends_with("operator()") ||
                         frame.name.starts_with("Kokkos::")))
    frame.origin = Origin::system;
  if (range.name.starts_with("acc ") && is_name_of_region(frame.name)) frame.name.replace(0, 3, "acc");
  return frame;
}

}  // namespace

Ranges::Ranges(const ProcessLog& log, Stacks& stacks, Trace& trace)
    : paths_(trace.paths), health_(trace.health) {
  for (auto& [thread, ranges] : pair_marks(log, stacks)) {
    std::erase_if(ranges, [&](const Range& range) { return is_in_compiler(range.scope); });
    nest_ranges(std::move(ranges), threads_[thread]);
  }
}

std::map<Field, std::vector<Ranges::Range>> Ranges::pair_marks(const ProcessLog& log, Stacks& stacks) {
  std::vector<std::pair<Field, const format::Mark*>> marks;  // with their threads
  for (const auto& [number, thread] : log.threads) {
    for (const format::Mark& mark : thread.marks) {
      if (mark.sign <= Sign::end_anywhere) marks.emplace_back(number, &mark);
    }
  }
  std::ranges::stable_sort(marks, {}, [](const auto& mark) { return mark.second->time; });

  std::map<Field, std::vector<Range>> ranges;
  std::map<std::pair<Field, Field>, std::vector<std::size_t>> open;  // by key and thread
  for (const auto& [thread, mark] : marks) {
    if (mark->sign < Sign::end) {
      open[{mark->key, thread}].push_back(ranges[thread].size());
      ranges[thread].push_back(begin(*mark, stacks, log.threads.at(thread).end.value_or(log.time.end)));
      continue;
    }
    const auto found =
        mark->sign == Sign::end ? open.find({mark->key, thread}) : open.lower_bound({mark->key, 0});
    if (found == open.end() || found->first.first != mark->key) {
      health_.count(Anomaly::unpaired_mark);
      continue;
    }
    Range& range = ranges[found->first.second][found->second.back()];
    range.time.end = to_time(mark->time);
    if (found->first.second == thread) settle_holder(range.scope, paths_.parent(stacks.use(mark->stack)));
    found->second.pop_back();
    if (found->second.empty()) open.erase(found);
  }
  if (log.limit.until != format::no_time) return ranges;  // their ends were not wanted
  for (const auto& [key, left] : open) {
    health_.count(Anomaly::unpaired_mark, left.size());
    for (const std::size_t index : left) cut_if_of_library(ranges[key.second][index]);
  }
  return ranges;
}

/// NCCL leaves some ranges open, and they would hold all the rest of the program.
void Ranges::cut_if_of_library(Range& unended) const {
  const Frame& holder = paths_.frame(unended.scope.holder);
  if (holder.origin == Origin::library && !holder.is_interpreted) unended.time.end = unended.time.begin;
}

/// XLA marks each pass of its compiler, which is shown as one frame.
bool Ranges::is_in_compiler(const Scope& scope) const {
  return paths_.frame(scope.holder).name == frame_names::compiler;
}

/// A range lies in the function that both begins and ends it. One in a Python package is not the program's
/// own.
void Ranges::settle_holder(Scope& scope, PathId end) {
  if (is_in_compiler(scope)) return;
  scope.holder = paths_.common_caller(scope.holder, end);
  const Frame& holder = paths_.frame(scope.holder);
  if (!holder.is_interpreted || holder.origin == Origin::program) return;
  Frame frame = paths_.frame(scope.frame);
  frame.origin = Origin::library;
  scope.frame = paths_.intern(frame);
}

Ranges::Range Ranges::begin(const format::Mark& mark, Stacks& stacks, Time end_of_thread) {
  const PathId named = stacks.use(mark.stack);
  const PathId holder = paths_.parent(named);
  Frame frame{.name = paths_.frame(named).name, .is_range = true, .is_label = mark.sign == Sign::begin_label};
  if (frame.is_label) frame.name = readable_label(frame.name);
  if (mark.sign == Sign::begin_construct) frame.name = with_place(frame.name, paths_, holder);
  return {{to_time(mark.time), std::max(to_time(mark.time), end_of_thread)},
          {{}, holder, paths_.intern(frame)}};
}

void Ranges::nest_ranges(std::vector<Range> ranges, OfThread& thread) {
  std::ranges::stable_sort(
      ranges, {}, [](const Range& range) { return std::pair{range.time.begin, -range.time.length()}; });
  std::vector<Interval> times;
  for (const Range& range : ranges) times.push_back(range.time);
  std::vector<ScopeId> open;
  nest(times, health_, [&](std::size_t index, Interval time, std::size_t depth) {
    if (depth >= deepest_range) return;
    open.resize(depth);
    Scope scope = ranges[index].scope;
    if (depth > 0) scope.outer = open.back();
    ScopeId& id = scope_ids_[scope];
    if (!id) id = scopes_.add(scope);
    open.push_back(id);
    thread.ranges.emplace_back(time, id);
    if (time.empty()) return;
    thread.changes[time.begin] = id;
    thread.changes.try_emplace(time.end, scope.outer);
  });
}

Ranges::ScopeId Ranges::scope_at(Field thread, Time time) const {
  const auto own = threads_.find(thread);
  if (own == threads_.end()) return {};
  const auto next = own->second.changes.upper_bound(time);
  return next == own->second.changes.begin() ? ScopeId{} : std::prev(next)->second;
}

PathId Ranges::insert(PathId path, Field thread, Time time) {
  return insert(path, scope_at(thread, time));
}

PathId Ranges::insert(PathId path, ScopeId scope) {
  if (!scope) return path;
  PathId& result = inserted_[{scope, path}];
  if (result) return result;

  // Both from the innermost outwards.
  std::vector<ScopeId> scopes;
  for (; scope; scope = scopes_[scope].outer) scopes.push_back(scope);
  std::vector<PathId> frames;
  for (PathId at = path; at != CallTree::root; at = paths_.parent(at)) frames.push_back(at);

  result = CallTree::root;
  Frame range;
  const auto copy_down_to = [&](std::uint32_t depth) {
    for (; !frames.empty() && paths_.depth(frames.back()) <= depth; frames.pop_back())
      result = paths_.child(result, paths_.intern(as_seen_in(range, paths_.frame(frames.back()))));
  };
  for (const ScopeId id : scopes | std::views::reverse) {
    copy_down_to(paths_.depth(paths_.common_caller(path, scopes_[id].holder)));
    result = paths_.child(result, scopes_[id].frame);
    range = paths_.frame(result);
  }
  copy_down_to(CallTree::max_depth);
  return result;
}

std::vector<Span> Ranges::spans_of(Field thread) {
  std::vector<Span> spans;
  for (const auto& [time, scope] : threads_[thread].ranges)
    spans.push_back({time, insert(scopes_[scope].holder, scope)});
  return spans;
}

PathId Ranges::innermost(Field thread, Time time) {
  const ScopeId scope = scope_at(thread, time);
  return scope ? insert(scopes_[scope].holder, scope) : PathId{};
}

std::string with_place(std::string_view name, const CallTree& paths, PathId path) {
  for (; path != CallTree::root; path = paths.parent(path)) {
    const Frame& frame = paths.frame(path);
    if (frame.is_range || !is_user_code(frame.origin)) continue;
    if (frame.line == 0) return fmt::format("{} in {}", name, frame.name);
    return fmt::format("{} at {}:{}", name, std::filesystem::path{frame.file}.filename().string(),
                       frame.line);
  }
  return std::string{name};
}

}  // namespace hetscope::recording

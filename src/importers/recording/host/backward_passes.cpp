#include "importers/recording/host/backward_passes.hpp"

#include "vendors/frame_names.hpp"

namespace hetscope::recording {
namespace {

/// None if the path has no backward pass. A checkpoint starts a second within the first.
PathId outermost_pass(const CallTree& paths, PathId path) {
  PathId pass;
  for (; path != CallTree::root; path = paths.parent(path)) {
    if (paths.frame(path).name == frame_names::backward_pass) pass = path;
  }
  return pass;
}

bool has_python_caller(const CallTree& paths, PathId path) {
  while (path != CallTree::root && !paths.frame(path).is_interpreted) path = paths.parent(path);
  return path != CallTree::root;
}

}  // namespace

std::map<Time, PathId> stretches_of_passes(std::span<const Span> waits) {
  std::vector<std::tuple<Time, int, PathId>> changes;
  for (const auto& [time, pass] : waits)
    changes.insert(changes.end(), {{time.begin, 1, pass}, {time.end, -1, pass}});
  std::ranges::sort(changes);
  std::map<Time, PathId> stretches;
  std::map<PathId, int> awaited;
  for (const auto& [time, change, pass] : changes) {
    if (!awaited.empty())
      stretches.try_emplace(time, awaited.size() == 1 ? awaited.begin()->first : PathId{});
    awaited[pass] += change;
    if (awaited[pass] == 0) awaited.erase(pass);
  }
  return stretches;
}

BackwardPasses::BackwardPasses(const ProcessLog& log, Stacks& stacks, Ranges& ranges, CallTree& paths)
    : paths_(paths) {
  std::vector<Span> waits;
  for (const auto& [number, thread] : log.threads) {
    for (const format::Wait& wait : thread.waits) {
      if (wait.reason != format::Reason::signalled || !stacks.calls_backward(wait.stack)) continue;
      const Interval time = to_interval(wait.begin, wait.duration);
      if (const PathId pass =
              outermost_pass(paths, ranges.insert(stacks.path_of(wait.stack), number, time.begin)))
        waits.push_back({time, pass});
    }
  }
  passes_ = stretches_of_passes(waits);
}

PathId BackwardPasses::continued(PathId own, Time time) {
  if (passes_.empty()) return own;
  // The pass may begin before its caller waits.
  const auto next = passes_.lower_bound(time);
  const PathId pass = (next != passes_.end() ? next : std::prev(next))->second;
  return pass ? graft(pass, own) : own;
}

PathId BackwardPasses::graft(PathId pass, PathId path) {
  if (path == CallTree::root) return path;
  PathId& grafted = grafts_[{pass, path}];
  if (grafted) return grafted;
  if (outermost_pass(paths_, path) == path) return grafted = has_python_caller(paths_, path) ? path : pass;
  const PathId parent = graft(pass, paths_.parent(path));
  return grafted = paths_.child(parent, paths_.intern(paths_.frame(path)));
}

}  // namespace hetscope::recording

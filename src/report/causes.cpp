#include "report/causes.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "report/python_spots.hpp"
#include "trace/trace.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

struct Group {
  Cost cost;
  std::map<PathId, Duration> by_path;
  std::map<std::string_view, Duration> by_system_function;
};

template <class Key>
const std::pair<const Key, Duration>& largest(const std::map<Key, Duration>& times) {
  return *std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
}

Cause summarise(const CallTree& paths, const Group& group) {
  const auto caller_of = [&](PathId path) -> std::string_view {
    return paths.frame(path == CallTree::root ? path : own_code(paths, paths.parent(path))).name;
  };
  std::map<std::string_view, Duration> by_caller;
  for (const auto& [path, time] : group.by_path) by_caller[caller_of(path)] += time;
  const auto& [caller, time_there] = largest(by_caller);

  std::map<PathId, Duration> from_caller;
  for (const auto& [path, time] : group.by_path) {
    if (caller_of(path) == caller) from_caller[path] = time;
  }
  const PathId path = largest(from_caller).first;
  const auto& [inside, time_inside] = largest(group.by_system_function);
  return {paths.frame(path).name, group.cost, path, time_there,
          2 * time_inside > group.cost.time ? inside : std::string_view{}};
}

}  // namespace

PathId own_code(const CallTree& paths, PathId path) {
  while (!is_user_code(paths.frame(path).origin)) path = paths.parent(path);
  return path;
}

PathId without_system(const CallTree& paths, PathId path) {
  while (paths.frame(path).origin == Origin::system && paths.depth(path) > 1) path = paths.parent(path);
  return path;
}

const Frame* source_of(const CallTree& paths, PathId path) {
  const Frame* in_library = nullptr;
  for (; path != CallTree::root; path = paths.parent(path)) {
    const Frame& frame = paths.frame(path);
    if (frame.file.empty()) continue;
    if (frame.origin == Origin::program) return &frame;
    if (frame.origin == Origin::library && in_library == nullptr) in_library = &frame;
  }
  return in_library;
}

PathId programs_caller(const CallTree& paths, PathId path) {
  const PathId own = paths.in_program(path);
  return own != CallTree::root ? own : own_code(paths, path);
}

PathId without_wrappers(const CallTree& paths, PathId path) {
  for (;; path = paths.parent(path)) {
    const Frame& frame = paths.frame(path);
    if (!frame.is_inlined || !frame.loops.empty()) return path;
    const Frame& caller = paths.frame(paths.parent(path));
    if (caller.origin != Origin::program || caller.file == frame.file) return path;
  }
}

PathId users_caller(const CallTree& paths, PathId path) {
  const PathId innermost = own_code(paths, paths.parent(path));
  if (is_in_python(paths, path)) return programs_caller(paths, paths.parent(path));
  const Frame* source = source_of(paths, path);
  if (source != nullptr && !source->is_first_line) return innermost;
  PathId module;
  for (PathId caller = innermost; caller != CallTree::root; caller = paths.parent(caller)) {
    const Frame& frame = paths.frame(caller);
    if (&frame == source && frame.origin == Origin::program) return module ? module : caller;
    if (!module && frame.name.starts_with(frame_names::module_prefix)) module = caller;
  }
  if (module) return module;
  // These say nothing of where the code is.
  if (const std::string& name = paths.frame(innermost).name; name == step_frame || name == "[no launch]")
    return CallTree::root;
  PathId caller = innermost;
  const auto is_operator = [&](PathId own) {
    return paths.frame(own).name.starts_with(frame_names::operator_prefix);
  };
  while (is_operator(caller) && is_operator(paths.parent(caller))) caller = paths.parent(caller);
  return caller;
}

PathId shared_caller(const CallTree& paths, PathId path, std::span<const PathId> others) {
  const Frame* source = source_of(paths, path);
  PathId caller = users_caller(paths, path);
  if (source == nullptr || !source->is_first_line) return caller;
  const auto lacks = [&](PathId other) {
    const std::string& name = paths.frame(caller).name;
    if (!name.starts_with(frame_names::module_prefix)) return false;
    while (other != CallTree::root && paths.frame(other).name != name) other = paths.parent(other);
    return other == CallTree::root;
  };
  for (const PathId other : others) {
    while (source_of(paths, other) == source && lacks(other)) caller = users_caller(paths, caller);
  }
  return caller;
}

std::vector<Cause> group_causes(const CallTree& paths, const CostByPath& path_costs) {
  std::map<Frame::Function, Group> groups;
  for (const auto& [leaf, cost] : path_costs) {
    PathId path = leaf;
    std::string_view system_function;
    for (; paths.frame(path).origin == Origin::system && paths.depth(path) > 1; path = paths.parent(path)) {
      if (paths.frame(path).is_named) system_function = paths.frame(path).name;
    }
    if (const PathId spot = python_spot_of(paths, leaf))
      std::tie(path, system_function) = std::pair{spot, python_callee_of(paths, leaf, spot).value_or("")};
    Group& group = groups[paths.frame(path).function()];
    group.cost += cost;
    group.by_path[path] += cost.time;
    group.by_system_function[system_function] += cost.time;
  }

  std::vector<Cause> causes;
  causes.reserve(groups.size());
  for (const auto& [key, group] : groups) causes.push_back(summarise(paths, group));
  std::ranges::stable_sort(causes, std::greater{}, [](const Cause& cause) { return cause.cost.time; });
  return causes;
}

}  // namespace hetscope

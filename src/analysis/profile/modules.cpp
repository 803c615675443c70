#include "analysis/profile/modules.hpp"

#include <map>

#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

/// For each path, the innermost module on it; the root if it has none.
Table<PathId, PathId> innermost_modules(const CallTree& paths) {
  Table<PathId, PathId> modules;
  for (const PathId path : paths.ids()) {
    const bool is_own =
        path == CallTree::root || paths.frame(path).name.starts_with(frame_names::module_prefix);
    modules.add(is_own ? path : modules[paths.parent(path)]);
  }
  return modules;
}

const BackwardNode* node_around(const Shard& shard, const Call& call) {
  const auto after = std::ranges::upper_bound(
      shard.backward, std::pair{call.thread, call.time.begin}, {},
      [](const BackwardNode& node) { return std::pair{node.thread, node.time.begin}; });
  if (after == shard.backward.begin()) return nullptr;
  const BackwardNode& node = *std::prev(after);
  return node.thread == call.thread && call.time.begin < node.time.end ? &node : nullptr;
}

/// Whether a checkpoint runs the module again, within a node of the backward pass.
bool is_recomputed(const CallTree& paths, PathId module) {
  for (; module != CallTree::root; module = paths.parent(module)) {
    if (paths.frame(module).name.starts_with(frame_names::backward_prefix)) return true;
  }
  return false;
}

using Names = std::vector<std::string>;

class Modules {
 public:
  explicit Modules(const CallTree& paths) : paths_(paths), innermost_(innermost_modules(paths)) {
    for (const PathId path : paths.ids()) {
      if (path != CallTree::root && innermost_[path] == path && !is_recomputed(paths, path))
        forward_.try_emplace(paths.frame(path).name, path);
    }
  }

  [[nodiscard]] bool empty() const { return forward_.empty(); }
  [[nodiscard]] PathId on(PathId path) const { return innermost_[path]; }
  /// Of what runs within a node.
  [[nodiscard]] PathId on(PathId path, const BackwardNode& node) const {
    return is_recomputed(paths_, on(path)) ? on(path) : on(node.forward);
  }

  /// From the outermost on. A recomputed module stands where it does in the forward pass.
  [[nodiscard]] Names names_of(PathId module) const {
    if (const auto first = forward_.find(paths_.frame(module).name);
        first != forward_.end() && is_recomputed(paths_, module))
      module = first->second;
    Names names;
    for (; module != CallTree::root; module = on(paths_.parent(module)))
      names.insert(names.begin(), paths_.frame(module).name.substr(frame_names::module_prefix.size()));
    return names;
  }

 private:
  const CallTree& paths_;
  Table<PathId, PathId> innermost_;
  std::map<std::string_view, PathId> forward_;
};

void add_rank(const Rank& rank, const Modules& modules, std::map<PathId, ModuleTimes>& by_path) {
  const Shard& shard = *rank.shard;
  for (const BackwardNode& node : shard.backward) {
    for (const Slice& slice : slices_in(rank.timelines[node.thread], node.time))
      by_path[modules.on(slice.path, node)].host_backward += slice.time.clip(node.time).length();
  }
  for (const Task& task : shard.tasks) {
    if (!task.is_work()) continue;
    if (const BackwardNode* node = task.launch ? node_around(shard, shard.calls[task.launch]) : nullptr) {
      by_path[modules.on(task.path, *node)].backward += task.time.length();
    } else {
      by_path[modules.on(task.path)].forward += task.time.length();
    }
  }
}

}  // namespace

void summarise_modules(const TraceIndex& run, Report& report) {
  const Modules modules{run.trace.paths};
  if (modules.empty()) return;
  std::map<PathId, ModuleTimes> by_path;
  for (const Rank& rank : run.ranks) {
    report.has_backward_pass |= !rank.shard->backward.empty();
    add_rank(rank, modules, by_path);
  }
  run.group.sum(by_path, report.has_backward_pass);
  for (const auto& [path, cost] : report.host_profile) {
    if (!report.has_backward_pass || !is_recomputed(run.trace.paths, modules.on(path)))
      by_path[modules.on(path)].host_forward += cost.time;
  }

  std::map<Names, ModuleSummary> by_names;
  for (const auto& [module, times] : by_path) {
    Names names = modules.names_of(module);
    if (!names.empty()) add_to(by_names[names].own, times);
    for (; !names.empty(); names.pop_back()) add_to(by_names[names].total, times);
  }
  for (auto& [names, module] : by_names) report.modules.push_back({names, module.own, module.total});
}

}  // namespace hetscope

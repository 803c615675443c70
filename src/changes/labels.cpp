#include "changes/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/cpp_names.hpp"
#include "report/causes.hpp"
#include "report/python_spots.hpp"
#include "trace/operator_paths.hpp"
#include "vendors/cuda_calls.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::changes {
namespace {

std::string name_at(const CallTree& paths, PathId path) {
  const std::string& name = paths.frame(path).name;
  return path == CallTree::root || name == step_frame || name == "[unexplained]" ? "[untraced code]"
                                                                                 : without_signature(name);
}

/// A data loader and an optimiser are changed as wholes, and their frames' names depend on their settings.
std::string unit_around(const CallTree& paths, PathId path) {
  for (; path != CallTree::root; path = paths.parent(path)) {
    const Frame& frame = paths.frame(path);
    if (!frame.file.empty()) continue;
    if (frame_names::has_any(frame.name, frame_names::data_loader)) return "data loader";
    if (frame.name.starts_with(frame_names::optimiser_step_prefix)) return "optimiser step";
  }
  return {};
}

Label label_host(const CallTree& paths, PathId path) {
  const std::string leaf = name_at(paths, without_system(paths, path));
  const auto named = [&](Kind kind, const std::string& name) { return Label{kind, name, name, leaf}; };
  if (std::ranges::count(unblamed_entries, leaf) > 0) return named(Kind::wait, leaf);
  if (const std::string unit = unit_around(paths, path); !unit.empty()) return named(Kind::host, unit);
  // Samples tell the way to an operator, which is its caller's to change, from its kernel.
  if (const PathId spot = python_spot_of(paths, path)) return named(Kind::host, name_at(paths, spot));
  if (const PathId op = operator_on(paths, path)) return named(Kind::host, paths.frame(op).name);
  const Origin origin = paths.frame(path).origin;
  if (origin == Origin::device) {
    const std::string_view shared = without_cuda_prefix(leaf);  // by CUDA and HIP
    return {Kind::host, shared.empty() ? leaf : std::string{shared}, leaf, leaf};
  }
  if (origin == Origin::mpi) return named(Kind::communication, leaf);
  return named(is_call(origin) ? Kind::wait : Kind::host,
               is_call(origin) ? leaf : name_at(paths, programs_caller(paths, path)));
}

}  // namespace

Labeller::Labeller(Runs runs, std::span<const modeling::Mapping> mappings)
    : base_(runs[0]), new_names_(mappings.begin(), mappings.end()) {
  for (const StepProfile* run : runs) {
    // A kernel whose launch is lost may have had an operator.
    for (const auto& [path, task] : run->task_paths) {
      if (task.op.empty() && run->paths.frame(run->paths.parent(path)).name != "[no launch]")
        without_operator_.insert(name_at(run->paths, path));
    }
  }
}

Label Labeller::label(const StepProfile& run, PathId path) const {
  Label label = own_label(run, path);
  if (const auto name = new_names_.find(label.name); &run == base_ && name != new_names_.end())
    label.key = label.name = name->second;
  return label;
}

std::string Labeller::callpath(const StepProfile& run, PathId path) const {
  std::vector<std::string> names;
  for (PathId own = path; own == path || own != CallTree::root; own = run.paths.parent(own)) {
    if (own != path && run.paths.frame(own).name == step_frame) continue;
    names.push_back(name_at(run.paths, own));
    if (const auto name = new_names_.find(names.back()); &run == base_ && name != new_names_.end())
      names.back() = name->second;
    if (own == CallTree::root) break;
  }
  return fmt::to_string(fmt::join(names.rbegin(), names.rend(), path_joint));
}

Label Labeller::own_label(const StepProfile& run, PathId path) const {
  const auto task = run.task_paths.find(path);
  if (task == run.task_paths.end()) return label_host(run.paths, path);
  const std::string name = name_at(run.paths, path);
  const auto& [cost, op, is_earlier] = task->second;
  if (is_earlier) return {Kind::wait, "[earlier work]", "[earlier work]", name};
  if (cost == CostClass::communication) return {Kind::communication, "collectives", "collectives", name};
  if (cost == CostClass::transfers) return {Kind::transfer, name, name, name};
  if (op.empty() || without_operator_.contains(name)) return {Kind::kernel, name, name, name};
  return {Kind::op, op, op, name};
}

}  // namespace hetscope::changes

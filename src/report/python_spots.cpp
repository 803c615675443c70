#include "report/python_spots.hpp"

#include "base/text.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {
namespace {

bool is_operator(const Frame& frame) {
  return frame.name.starts_with(frame_names::operator_prefix);
}

bool is_module(const Frame& frame) {
  return frame.name.starts_with(frame_names::module_prefix);
}

/// It is changed as a whole, whatever operators it runs.
bool is_unit(const Frame& frame) {
  return frame.file.empty() &&
         starts_with_any(frame.name, {"Optimizer.", "enumerate(DataLoader)", frame_names::loader_worker,
                                      frame_names::package_threads_prefix, frame_names::compiler,
                                      frame_names::import_prefix, frame_names::interpreter});
}

bool is_native_library(const Frame& frame) {
  return frame.origin == Origin::library && !frame.is_interpreted && !frame.is_range && !is_operator(frame) &&
         !is_module(frame) &&
         !starts_with_any(frame.name, {frame_names::backward_prefix, frame_names::backward_pass,
                                       frame_names::pool_worker}) &&
         !is_unit(frame);
}

bool launches_kernels(const Frame& frame) {
  std::string_view name = frame.name;
  if (constexpr std::string_view stripped = "[lib"; name.starts_with(stripped))
    name.remove_prefix(stripped.size());
  return starts_with_any(name, frame_names::gpu_library);
}

/// The outermost of the operators around the kernel in which the path ends; none if it ends in none.
PathId computing_operator(const CallTree& paths, PathId path) {
  PathId outermost;
  for (bool has_kernel = false; path != CallTree::root && !paths.frame(path).is_interpreted;
       path = paths.parent(path)) {
    has_kernel |= is_native_library(paths.frame(path)) && !launches_kernels(paths.frame(path));
    if (has_kernel && is_operator(paths.frame(path))) outermost = path;
  }
  return outermost;
}

}  // namespace

bool is_in_python(const CallTree& paths, PathId path) {
  for (; path != CallTree::root; path = paths.parent(path)) {
    const Frame& frame = paths.frame(path);
    if (frame.is_interpreted || frame.name == frame_names::backward_pass ||
        (frame.origin == Origin::library && frame.name.starts_with(frame_names::package_threads_prefix)))
      return true;
  }
  return false;
}

bool computes_in_operator(const CallTree& paths, PathId path) {
  return bool{computing_operator(paths, path)};
}

PathId python_spot_of(const CallTree& paths, PathId leaf) {
  if (is_call(paths.frame(leaf).origin) || !is_in_python(paths, leaf)) return {};
  PathId spot = computing_operator(paths, leaf);
  bool is_settled = bool{spot};
  for (PathId path = leaf; path != CallTree::root; path = paths.parent(path)) {
    const Frame& frame = paths.frame(path);
    if (is_unit(frame)) return path;
    if (frame.origin == Origin::program && !frame.is_range) {
      if (!frame.is_interpreted) return spot;  // the program's own extension
      return spot ? spot : path;
    }
    const bool is_backward_pass = frame.name == frame_names::backward_pass;
    if (!is_settled && (is_backward_pass || (frame.is_interpreted && frame.origin == Origin::library)))
      spot = path;
    is_settled |= spot && (is_backward_pass || is_module(frame));
  }
  return spot;
}

std::optional<std::string_view> python_callee_of(const CallTree& paths, PathId leaf, PathId spot) {
  if (!is_in_python(paths, spot)) return {};
  std::string_view outermost_operator;
  std::string_view native;
  std::string_view outermost;
  for (PathId path = leaf; path != spot; path = paths.parent(path)) {
    const Frame& frame = paths.frame(path);
    if (is_operator(frame)) outermost_operator = frame.name;
    if (native.empty() && is_native_library(frame) && !frame.is_inlined) native = frame.name;
    if (frame.is_named && !frame.is_inlined) outermost = frame.name;
  }
  if (is_operator(paths.frame(spot))) return "";  // its kernel's name tells a user nothing
  if (!outermost_operator.empty()) return outermost_operator;
  return !native.empty() || paths.frame(spot).file.empty() ? native : outermost;
}

}  // namespace hetscope

#pragma once

#include "trace/call_tree.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope {

/// The outermost of PyTorch's operators that call each other at the end of the path; none if it has none.
inline PathId operator_on(const CallTree& paths, PathId path) {
  PathId outermost;
  for (; path != CallTree::root; path = paths.parent(path)) {
    if (paths.frame(path).name.starts_with(frame_names::operator_prefix)) {
      outermost = path;
    } else if (outermost) {
      break;
    }
  }
  return outermost;
}

}  // namespace hetscope

#include "trace/call_tree.hpp"

namespace hetscope {

CallTree::CallTree() {
  nodes_.add({.frame = intern({})});
}

FrameId CallTree::intern(const Frame& frame) {
  const auto [entry, is_new] = frame_ids_.try_emplace(frame);
  if (is_new) entry->second = frames_.add(frame);
  return entry->second;
}

PathId CallTree::child(PathId parent, FrameId frame) {
  if (depth(parent) == max_depth) parent = nodes_[parent].parent;
  const auto [entry, is_new] = children_.try_emplace(std::uint64_t{parent.index()} << 32U | frame.index());
  if (is_new) entry->second = nodes_.add({parent, frame, depth(parent) + 1});
  return entry->second;
}

std::vector<std::string_view> CallTree::names(PathId path) const {
  std::vector<std::string_view> result(depth(path));
  for (; path != root; path = parent(path)) result[depth(path) - 1] = frame(path).name;
  return result;
}

PathId CallTree::common_caller(PathId a, PathId b) const {
  while (depth(a) > depth(b)) a = parent(a);
  while (depth(b) > depth(a)) b = parent(b);
  while (a != b && (parent(a) != parent(b) || frame(a).name != frame(b).name)) {
    a = parent(a);
    b = parent(b);
  }
  return a;
}

}  // namespace hetscope

#pragma once

#include <optional>

#include "trace/call_tree.hpp"

// The hot spots of a sampled Python program. Its author can change a loop or a function of their own, and
// what it asks of PyTorch, but not PyTorch's way of getting there.

namespace hetscope {

/// Whether a Python function, or what stands for one, lies on the path.
bool is_in_python(const CallTree& paths, PathId path);

/// Whether the path ends in the kernel of one of PyTorch's operators, and not on the way to it.
bool computes_in_operator(const CallTree& paths, PathId path);

/// The innermost of these on the path: a data loader, an optimiser, a compiler or a package's threads; an
/// operator that computes; the backward pass; a call of a package; a function of the program. None unless the
/// path ends in Python.
PathId python_spot_of(const CallTree& paths, PathId leaf);

/// The outermost operator below the spot, else the innermost native library's function, else the outermost
/// function that it calls. Nothing unless the path is in Python.
std::optional<std::string_view> python_callee_of(const CallTree& paths, PathId leaf, PathId spot);

}  // namespace hetscope

#pragma once

#include <string_view>
#include <vector>

#include "trace/call_tree.hpp"

namespace hetscope::correlated {

/// "model.py(12): forward" becomes the function forward in model.py, line 12.
Frame python_frame(std::string_view text);

/// An operator's or annotation's frame. All steps get one name, so that their paths merge.
Frame operator_frame(std::string_view name);

/// The frames of a 2021 "Call stack" argument, outermost first.
std::vector<Frame> call_stack_frames(std::string_view text);

}  // namespace hetscope::correlated

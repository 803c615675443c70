#pragma once

#include <cstdio>

namespace hetscope::probe {

/// For a stream that popen has returned, which may be null.
void follow_command_stream(FILE* stream);

}  // namespace hetscope::probe

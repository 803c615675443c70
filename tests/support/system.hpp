#pragma once

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>

namespace hetscope::test {

/// Binds the shell, and so all that it starts, to the first of its cores.
inline const std::string on_one_core =
    R"sh(taskset -cp "$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')" $$ >/dev/null; )sh";

/// Whether this process may count its own user time; containers and some distributions forbid it.
inline bool has_perf_events() {
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE,
                             .size = sizeof attributes,
                             .config = PERF_COUNT_SW_TASK_CLOCK,
                             .exclude_kernel = 1,
                             .exclude_hv = 1};
  const auto file = static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0));
  return file >= 0 && close(file) == 0;
}

}  // namespace hetscope::test

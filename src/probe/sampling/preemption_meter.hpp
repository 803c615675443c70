#pragma once

#include "probe/log/events_file.hpp"
#include "probe/log/thread_log.hpp"
#include "probe/sampling/core_load.hpp"

namespace hetscope::probe {

/// Records how long threads waited for a core, which the kernel adds up in /proc/PID/task/TID/schedstat, and
/// what may have kept them from it. Only the writer thread uses it.
class PreemptionMeter {
 public:
  PreemptionMeter(EventsFile& file, CoreLoadReader& load) : file_(file), load_(load) {}

  /// The thread ran for `ran` within `time`, which ends now.
  void read(ThreadLog& log, Interval time, Duration ran);
  /// Writes the load of the cores since the last time, if threads have waited long for them.
  void flush(Time time);

 private:
  void write_cores(ThreadLog& log);

  EventsFile& file_;
  CoreLoadReader& load_;
  CoreMask contended_{};
  Duration delay_{};  // since the load was read
  std::optional<Time> last_reading_;
};

}  // namespace hetscope::probe

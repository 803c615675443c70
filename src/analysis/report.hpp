#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/ledger.hpp"
#include "trace/trace.hpp"

namespace hetscope {

struct Totals {
  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t memsets = 0;
  std::uint64_t bytes_copied = 0;
  Duration kernel_time{};
  Duration copy_time{};
  Duration communication_time{};  ///< part of kernel_time
};

struct DeviceSummary {
  std::string name;
  std::vector<std::int64_t> ranks;
  Duration busy{};
  Duration compute_busy{};
  Duration communication_busy{};  ///< while only communication kernels ran; part of compute_busy
};

/// The window, once per rank, by what the threads that drive devices did. An earlier field wins an instant.
struct HostSummary {
  Duration waiting{};  ///< for a device
  Duration in_api{};
  Duration working{};
  Duration blocked{};
  Duration untraced{};
};

struct Pattern {
  std::string_view name;
  bool is_measured = true;  ///< false where no source gives what it needs
  Ledger instances;
};

/// Everything that hetscope has to say about one run; see docs/metrics.md.
struct Report {
  CallTree paths;
  Health health;
  std::vector<std::string> command;
  std::map<std::string, std::string> parameters;

  std::size_t ranks = 0;
  Duration window{};
  Duration sample_period{};  ///< the longest of any thread; zero if none was sampled
  Totals totals;
  HostSummary host;
  std::vector<DeviceSummary> devices;

  Ledger host_profile;  ///< exclusive time of host paths
  Ledger kernel_profile;
  Ledger transfer_profile;  ///< copies and memsets
  Ledger host_wait;         ///< by the task to blame
  Ledger device_idle;       ///< by the host code to blame
  std::vector<Pattern> patterns;

  /// One standard error of a cost's time, taking its samples as a Poisson count.
  [[nodiscard]] Duration sampling_error(const Cost& cost) const;
};

Report analyse(Trace trace);

}  // namespace hetscope

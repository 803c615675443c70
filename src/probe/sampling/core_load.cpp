#include "probe/sampling/core_load.hpp"

#include <algorithm>
#include <utility>

#include "format/job.hpp"
#include "probe/system/text.hpp"

namespace hetscope::probe {
namespace {

/// The tightest limit on a control group and its parents; see the kernel's sched-bwc.rst and cgroup-v2.rst.
struct Quota {
  std::int64_t millicores = 0;
  Duration throttled{};

  void add_with_parents(std::string_view root, std::string_view group) {
    for (;; group = group.substr(0, group.rfind('/'))) {
      add((PathBuffer{} << root << group).view());
      if (!group.starts_with('/')) return;
    }
  }

 private:
  void add(std::string_view folder) {
    std::array<char, 1024> buffer{};
    const auto content = [&](std::string_view name) {
      return format::read_into(buffer, (PathBuffer{} << folder << name).c_str());
    };
    std::string_view limit = content("/cpu.max");
    const bool is_version_2 = !limit.empty();
    const std::int64_t time = number_at(is_version_2 ? take_until(limit, ' ') : content("/cpu.cfs_quota_us"));
    const std::int64_t period = number_at(is_version_2 ? limit : content("/cpu.cfs_period_us"));
    if (time <= 0 || period <= 0 || (millicores != 0 && millicores < 1000 * time / period)) return;
    millicores = 1000 * time / period;
    for (std::string_view lines = content("/cpu.stat"); !lines.empty();) {
      std::string_view line = take_until(lines, '\n');
      const std::string_view key = take_until(line, ' ');
      if (key == "throttled_usec") throttled = std::chrono::microseconds{number_at(line)};
      if (key == "throttled_time") throttled = Duration{number_at(line)};
    }
  }
};

/// Each line is NUMBER:CONTROLLERS:PATH, and version 2 names no controllers; see cgroups(7).
Quota read_quota() {
  Quota quota;
  std::array<char, 4096> buffer{};
  for (std::string_view lines = format::read_into(buffer, "/proc/self/cgroup"); !lines.empty();) {
    std::string_view line = take_until(lines, '\n');
    take_until(line, ':');
    std::string_view controllers = take_until(line, ':');
    if (controllers.empty()) quota.add_with_parents("/sys/fs/cgroup", line);
    while (!controllers.empty()) {
      if (take_until(controllers, ',') == "cpu") quota.add_with_parents("/sys/fs/cgroup/cpu", line);
    }
  }
  return quota;
}

}  // namespace

format::CoreLoad CoreLoadReader::read(const CoreMask& cores) {
  const Quota quota = read_quota();
  return {.idle = field(read_idle(cores)),
          .throttled = field(std::max(quota.throttled - std::exchange(throttled_, quota.throttled), 0ns)),
          .quota = static_cast<Field>(quota.millicores)};
}

/// A core's line has its ticks as user, nice, system, idle and iowait; see proc_stat(5).
Duration CoreLoadReader::read_idle(const CoreMask& cores) {
  std::string_view lines = format::read_into(text_, "/proc/stat");
  take_until(lines, '\n');
  std::int64_t sum = 0;
  while (lines.starts_with("cpu")) {
    std::string_view line = take_until(lines, '\n').substr(3);
    const auto core = static_cast<std::size_t>(number_at(line));
    if (core >= most_cores) break;
    for (int field = 0; field < 4; ++field) take_until(line, ' ');
    const std::int64_t idle = number_at(take_until(line, ' '));
    const std::int64_t ticks = idle + number_at(line);
    const std::int64_t more = ticks - std::exchange(idle_ticks_[core], ticks);
    if ((cores[core / 8] >> core % 8 & 1) != 0) sum += std::max<std::int64_t>(more, 0);
  }
  return sum * (Duration{1s} / sysconf(_SC_CLK_TCK));
}

}  // namespace hetscope::probe

#include "importers/recording/losses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "importers/symbols/origin.hpp"

namespace hetscope::recording {
namespace {

std::string name_of(const ProcessOutline& log) {
  if (log.in_mpi && log.in_mpi->size > 1) return fmt::format("{} (rank {})", log.program(), log.in_mpi->rank);
  return log.process.pid == 0 ? log.file.filename().string()
                              : fmt::format("{} (process {})", log.program(), log.process.pid);
}

void explain_end(const ProcessOutline& log, Time start, Health& health) {
  const bool is_blank = log.time == never;
  const double seconds = is_blank ? 0 : std::chrono::duration<double>{log.time.end - start}.count();
  if (log.damage.write_error != 0) {
    health.explain(Anomaly::stopped_recording,
                   fmt::format("Recording of {} stopped at {:.2f} s: {}.", name_of(log), seconds,
                               describe_errno(log.damage.write_error)));
  } else if (is_blank) {
    health.explain(Anomaly::stopped_recording,
                   fmt::format("{} holds nothing: was the disk full?", name_of(log)));
  } else if (!log.ended_in_order) {
    const char* cause = log.damage.is_cut
                            ? "its file is cut short"
                            : "it was killed, crashed, left by a raw system call or is still running";
    health.explain(Anomaly::stopped_recording,
                   fmt::format("Recording of {} ends at {:.2f} s: {}.", name_of(log), seconds, cause));
  }
}

using Explanation = std::pair<Anomaly, std::string>;

Explanation explain(const ProcessOutline& log, const format::Notice& notice) {
  using format::Problem;
  const auto unsampled = [&](std::string_view what) {
    return Explanation{Anomaly::unsampled_process,
                       fmt::format("{}: {}.", what, describe_errno(static_cast<int>(notice.error)))};
  };
  const auto because = [&](std::string_view what, Anomaly anomaly = Anomaly::unrecorded_api) {
    return Explanation{anomaly, fmt::format("{}: {}.", what, log.text(notice.detail))};
  };
  switch (notice.problem) {
    case Problem::no_timer: return unsampled("Running threads were not sampled");
    case Problem::no_fast_timer:
      return unsampled("Sampled at the kernel's tick rate, since perf_event_open failed");
    case Problem::no_view_of_blocked_threads:
      return unsampled("Blocked threads were not sampled, since /proc could not be read");
    case Problem::unknown_mpi:
      return {Anomaly::unrecorded_api,
              "The program's MPI is neither Open MPI 3 to 5 nor of MPICH's family, so its calls were only "
              "sampled. hetscope-build-mpi adds it."};
    case Problem::cuda_unrecorded: return because("CUDA's calls and tasks were not recorded");
    case Problem::migrations_unrecorded: return because("Migrations of managed memory were not counted");
    case Problem::cuda_unstarted:
      return because(log.program() + " holds CUDA code, but there is no device data",
                     Anomaly::unstarted_device);
    case Problem::target_unrecorded: return because("OpenMP's target constructs were not recorded");
    case Problem::no_event: return unsampled("The event was not sampled");
    case Problem::event_for_timer:
      return {Anomaly::unsampled_process,
              "An event was sampled in place of the timer, so the host's code has no times; add --rate to "
              "have both."};
    case Problem::stayed_out: return because(log.program() + " ran unrecorded", Anomaly::unrecorded_program);
    case Problem::stopped_early:
      return because("Recording of " + log.program() + " stopped early", Anomaly::stopped_recording);
    case Problem::blocked_signal:
      return {Anomaly::unsampled_process,
              "A thread of " + log.program() + " blocked the sampler's signal, so its last work is missing."};
    case Problem::python_unread:
      return because("Python shows as its interpreter's native functions", Anomaly::partial_source);
    case Problem::statically_linked:
      return {Anomaly::unrecorded_api, log.program() +
                                           " is statically linked, so it was only sampled. Its device work, "
                                           "its messages and the causes of its "
                                           "waits are missing, and a wait that spins, as in MPI, counts as "
                                           "work. Link it dynamically to see those."};
    case Problem::runtime_unrecorded:
      return {Anomaly::unrecorded_api, fmt::format("{}.", log.text(notice.detail))};
    case Problem::kernels_counted:
      return {Anomaly::counted_run,
              "Kernels were counted as they ran, which makes each launch wait for its passes. Only the "
              "kernels' own "
              "times are as usual; for the rest, record without HETSCOPE_METRICS."};
  }
  return unsampled("Sampling was hindered");
}

void explain_untimed_directives(const ProcessOutline& log, std::set<Explanation>& explanations) {
  if (!log.has_untimed_directives) return;
  explanations.emplace(Anomaly::unrecorded_api,
                       "The directives' device is reached through neither CUDA nor OpenCL, so only the "
                       "host's side of its tasks was timed.");
}

/// Python and its packages run ldconfig, which is static and does none of the program's work.
bool lists_libraries(const std::filesystem::path& program) {
  return program.stem() == "ldconfig";
}

/// When each process last began a file.
class LastStarts {
 public:
  explicit LastStarts(std::span<const ProcessOutline> logs) {
    for (const ProcessOutline& log : logs)
      times_[{log.text(log.process.host), log.process.pid}] = log.process.time;
  }

  /// Of a process on the same host as `log`; zero if it has no file.
  [[nodiscard]] Field of(const ProcessOutline& log, Field pid) const {
    const auto found = times_.find({log.text(log.process.host), pid});
    return found != times_.end() ? found->second : 0;
  }

 private:
  std::map<std::pair<std::string_view, Field>, Field> times_;
};

void explain_unrecorded_programs(std::span<const ProcessOutline> logs, const LastStarts& starts,
                                 Health& health) {
  constexpr Field first_in_namespace = 1;  // its parent knows it by another id
  std::set<std::string_view> programs;
  for (const ProcessOutline& log : logs) {
    for (const format::Exec& exec : log.execs) {
      if (std::max(starts.of(log, exec.pid), starts.of(log, first_in_namespace)) < exec.time &&
          !lists_libraries(log.text(exec.program)))
        programs.insert(log.text(exec.program));
    }
  }
  for (const std::string_view program : programs) {
    health.explain(
        Anomaly::unrecorded_program,
        fmt::format("A process of {} ran unrecorded: it is setuid, or static and brief, had its environment "
                    "cleared, may not write to the recording, or was killed at once.",
                    program));
  }
}

}  // namespace

void count_damage(const format::Damage& damage, Health& health) {
  health.count(Anomaly::bad_bytes, damage.bad_chunks);
  health.count(Anomaly::unknown_record, damage.unknown_records);
  if (damage.is_cut) health.count(Anomaly::cut_file);
}

std::string_view why_stayed_out(const ProcessOutline& log) {
  const auto notice = std::ranges::find(log.notices, format::Problem::stayed_out, &format::Notice::problem);
  const bool is_empty = log.device_tasks == 0 && log.cpu_time == Duration{};
  return notice != log.notices.end() && is_empty ? log.text(notice->detail) : "";
}

void count_losses(std::span<const ProcessOutline> logs, Health& health) {
  const LastStarts last_starts{logs};
  std::set<Explanation> notices;
  std::map<std::string_view, Time> starts;  // each host has its own clock
  for (const ProcessOutline& log : logs) {
    count_damage(log.damage, health);
    health.count(Anomaly::bad_record, log.bad_records);
    health.count(Anomaly::lost_record, log.lost_records);
    const Time start = starts.try_emplace(log.text(log.process.host), log.time.begin).first->second;
    if (!is_launcher(log.program())) explain_end(log, start, health);
    const bool goes_on = last_starts.of(log, log.process.pid) > log.process.time;
    for (const format::Notice& notice : log.notices) {
      if (notice.problem == format::Problem::stopped_early && goes_on) continue;
      if (notice.problem == format::Problem::statically_linked && lists_libraries(log.program())) continue;
      notices.insert(explain(log, notice));
    }
    explain_untimed_directives(log, notices);
  }
  for (const auto& [anomaly, note] : notices) health.explain(anomaly, note);
  explain_unrecorded_programs(logs, last_starts, health);
}

}  // namespace hetscope::recording

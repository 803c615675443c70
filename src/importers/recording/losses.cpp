#include "importers/recording/losses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "importers/recording/origin.hpp"

namespace hetscope::recording {
namespace {

std::string name_of(const ProcessLog& log) {
  if (log.in_mpi && log.in_mpi->size > 1) return fmt::format("{} (rank {})", log.program(), log.in_mpi->rank);
  return log.process.pid == 0 ? log.file.filename().string()
                              : fmt::format("{} (process {})", log.program(), log.process.pid);
}

void explain_end(const ProcessLog& log, Time start, Health& health) {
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
    const char* cause =
        log.damage.is_cut ? "its file is cut short" : "it was killed, crashed or is still running";
    health.explain(Anomaly::stopped_recording,
                   fmt::format("Recording of {} ends at {:.2f} s: {}.", name_of(log), seconds, cause));
  }
}

std::string_view describe(format::Problem problem) {
  switch (problem) {
    case format::Problem::no_timer: return "Running threads were not sampled";
    case format::Problem::no_fast_timer:
      return "Sampled at the kernel's tick rate, since perf_event_open failed";
    case format::Problem::no_view_of_blocked_threads:
      return "Blocked threads were not sampled, since /proc could not be read";
    case format::Problem::unknown_mpi:
      return "The program's MPI is neither Open MPI 3 to 5 nor of MPICH's family, so its calls were only "
             "sampled";
  }
  return "Sampling was hindered";
}

void explain_unrecorded_programs(std::span<const ProcessLog> logs, Health& health) {
  std::map<std::pair<std::string_view, Field>, Field> last_starts;
  for (const ProcessLog& log : logs)
    last_starts[{log.text(log.process.host), log.process.pid}] = log.process.time;

  std::set<std::string_view> programs;
  for (const ProcessLog& log : logs) {
    for (const format::Exec& exec : log.execs) {
      if (last_starts[{log.text(log.process.host), exec.pid}] < exec.time)
        programs.insert(log.text(exec.program));
    }
  }
  for (const std::string_view program : programs) {
    health.explain(
        Anomaly::unrecorded_program,
        fmt::format("{} ran unrecorded: it is static or setuid, or its environment was cleared.", program));
  }
}

}  // namespace

void count_damage(const format::Damage& damage, Health& health) {
  health.count(Anomaly::bad_bytes, damage.bad_chunks);
  health.count(Anomaly::unknown_record, damage.unknown_records);
  if (damage.is_cut) health.count(Anomaly::cut_file);
}

void count_losses(std::span<const ProcessLog> logs, Health& health) {
  std::set<std::pair<Anomaly, std::string>> notices;
  std::map<std::string_view, Time> starts;  // each host has its own clock
  for (const ProcessLog& log : logs) {
    count_damage(log.damage, health);
    health.count(Anomaly::bad_record, log.bad_records);
    health.count(Anomaly::lost_record, log.lost_records);
    const Time start = starts.try_emplace(log.text(log.process.host), log.time.begin).first->second;
    if (!is_launcher(log.program())) explain_end(log, start, health);
    for (const format::Notice& notice : log.notices) {
      const bool is_about_mpi = notice.problem == format::Problem::unknown_mpi;
      const std::string cause = is_about_mpi ? "" : ": " + describe_errno(static_cast<int>(notice.error));
      notices.emplace(is_about_mpi ? Anomaly::unrecorded_api : Anomaly::unsampled_process,
                      fmt::format("{}{}.", describe(notice.problem), cause));
    }
  }
  for (const auto& [anomaly, note] : notices) health.explain(anomaly, note);
  explain_unrecorded_programs(logs, health);
}

}  // namespace hetscope::recording

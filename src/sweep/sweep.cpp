#include "sweep/sweep.hpp"

#include <fstream>
#include <utility>

#include "base/error.hpp"
#include "sweep/build.hpp"

namespace hetscope::sweep {

namespace fs = std::filesystem;

constexpr const char* result_name = "counters.json";

Sweep::Sweep(Folder folder, Recipe recipe, Recorder recorder)
    : folder_(std::move(folder)), recipe_(std::move(recipe)), recorder_(std::move(recorder)) {}

void Sweep::warm_up(const Setting& setting) {
  attempt(setting, {}, {});
}

std::string Sweep::run(const Trial& trial) {
  std::string cause = recipe_.metrics.empty() ? "" : count_once(trial.setting);
  const auto start = std::chrono::steady_clock::now();
  const fs::path counters = recipe_.metrics.empty() ? "" : folder_.counters(trial.setting) / result_name;
  if (cause.empty()) cause = attempt(trial.setting, folder_.profile(trial), counters);
  Pace& pace = paces_[trial.setting];
  pace = {pace.time + (std::chrono::steady_clock::now() - start), pace.runs + 1};

  // Slurm signals a job's processes one by one, and the program may be the first.
  const Deadline patience = Deadline::clock::now() + std::chrono::seconds{1};
  while (!cause.empty() && !folder_.job.empty() && !is_interrupted() && Deadline::clock::now() < patience)
    signals_.pause(patience);

  const fs::path failure = folder_.failure(trial);
  if (cause.empty()) {
    std::error_code holds_others;
    fs::remove(failure);
    if (folder_.job.empty()) fs::remove(failure.parent_path(), holds_others);
  } else if (is_interrupted()) {
    cause.clear();
  } else {
    std::ofstream{folder_.log(), std::ios::app} << "\nhetscope: " << cause << '\n';
    fs::create_directories(failure.parent_path());
    fs::rename(folder_.log(), failure);
  }
  return cause;
}

/// Counting slows a run down, so the timed ones do without it.
std::string Sweep::count_once(const Setting& setting) {
  const fs::path done = folder_.counters(setting);
  if (fs::exists(done)) return {};
  const fs::path draft = fs::path{done}.replace_filename(folder_.workshop().filename());
  fs::remove_all(draft);
  fs::create_directories(draft);
  const std::string cause = attempt(setting, {}, draft / result_name);
  std::error_code was_too_late;  // another job has counted there too
  if (cause.empty()) fs::rename(draft, done, was_too_late);
  fs::remove_all(draft);
  return cause.empty() ? cause : cause + ", while counting";
}

std::string Sweep::attempt(const Setting& setting, const fs::path& profile, const fs::path& counters) {
  const fs::path workshop = folder_.workshop();
  const RunFiles files{workshop, folder_.log(), profile.empty() ? profile : workshop / profile.filename(),
                       counters};
  check_build(folder_);
  fs::remove_all(workshop);  // of a sweep that was killed
  fs::remove(files.log);
  fs::create_directory(workshop);
  std::string cause = measure(recipe_, setting, recorder_, files, signals_);
  try {
    if (cause.empty())
      note_run(folder_, recipe_.filled(setting).command, workshop,
               !std::exchange(has_run_, true) && folder_.job.empty());
  } catch (const FileError&) {
    fs::remove_all(workshop);
    throw;
  }
  if (cause.empty() && !profile.empty()) fs::rename(files.profile, profile);
  fs::remove_all(workshop);
  return cause;
}

std::optional<Duration> Sweep::time_for(std::span<const Trial> trials) const {
  if (paces_.empty()) return std::nullopt;
  Duration typical{};
  for (const auto& [setting, pace] : paces_) typical += pace.time / pace.runs / std::ssize(paces_);
  Duration total{};
  for (const Trial& trial : trials) {
    const auto known = paces_.find(trial.setting);
    total += known == paces_.end() ? typical : known->second.time / known->second.runs;
  }
  return total;
}

}  // namespace hetscope::sweep

#include "experiment/formats/profiles.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "base/limits.hpp"
#include "base/system/input.hpp"
#include "experiment/files/fault.hpp"
#include "experiment/files/text.hpp"

namespace hetscope {
namespace {

namespace fs = std::filesystem;
using FilesByRun = std::map<fs::path, std::vector<fs::path>>;

constexpr std::string_view cube_ending = ".cubex";
constexpr std::string_view extra_prof_ending = ".extra-prof.msgpack";

/// In order, and without hidden ones.
std::set<fs::path> entries_of(const fs::path& folder) {
  std::set<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry{folder, error}; entry != fs::directory_iterator{};
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with('.')) entries.insert(entry->path());
  }
  if (error == std::errc::permission_denied) throw FileError(folder, error.message());
  return entries;
}

FilesByRun find_files(const fs::path& folder, std::string_view ending) {
  FilesByRun files;
  for (const fs::path& run : entries_of(folder)) {
    for (const fs::path& file : entries_of(run)) {
      if (file.string().ends_with(ending)) files[run].push_back(file);
    }
  }
  return files;
}

void leave_out_not_finite(MeasuredRun& run, RepeatedWarning& left_out) {
  for (auto& [path, metrics] : run.values) {
    for (const auto& [metric, value] : metrics) {
      if (std::isfinite(value)) continue;
      left_out.add("{} in {} is {}, and is left out", series_name(path, metric),
                   run.source.filename().string(), std::isnan(value) ? "NaN" : "infinite");
    }
    std::erase_if(metrics, [](const auto& entry) { return !std::isfinite(entry.second); });
  }
}

}  // namespace

bool has_profiles(const fs::path& folder) {
  return !find_files(folder, cube_ending).empty() || !find_files(folder, extra_prof_ending).empty();
}

Experiment read_profiles(const fs::path& folder, Scaling scaling, const Progress& progress) {
  FilesByRun files = find_files(folder, cube_ending);
  const bool are_cubes = !files.empty();
  if (!are_cubes) files = find_files(folder, extra_prof_ending);
  if (files.empty()) throw ForeignFile(folder, "none of its folders holds a profile of CUBE or Extra-Prof");

  Experiment experiment{.scaling = scaling};
  std::vector<MeasuredRun> runs;
  for (double done = 0; const auto& [run, run_files] : files) {
    progress("reading profiles", done++ / static_cast<double>(files.size()));
    std::vector<Profile> profiles;
    for (const fs::path& file : run_files) {
      const auto read = are_cubes ? read_cube : read_extra_prof;
      profiles.push_back(naming_file(
          file, [&] { return read(Input{file}.read_all(limits::profile_bytes), scaling, experiment); }));
    }
    // CUBE's files are repetitions, and Extra-Prof's are ranks.
    if (!are_cubes) profiles = {aggregate_ranks(profiles, scaling)};
    for (Profile& profile : profiles)
      runs.push_back({run, parameters_in_name(run.filename().string()), std::move(profile)});
  }

  RepeatedWarning left_out;
  for (MeasuredRun& run : runs) leave_out_not_finite(run, left_out);
  left_out.report(experiment.warnings);
  experiment = combine_runs(std::move(runs), are_cubes ? Absence::joins_caller : Absence::is_zero,
                            std::move(experiment));
  if (experiment.series.empty()) throw FileError(folder, "its profiles hold no measurement");
  return experiment;
}

Profile aggregate_ranks(const std::vector<Profile>& ranks, Scaling scaling) {
  std::map<std::pair<std::string, std::string>, std::vector<double>> by_rank;
  for (const Profile& rank : ranks) {
    for (const auto& [path, metrics] : rank) {
      for (const auto& [metric, value] : metrics) by_rank[{path, metric}].push_back(value);
    }
  }
  Profile profile;
  for (auto& [key, values] : by_rank) {
    values.resize(ranks.size());
    profile[key.first][key.second] = aggregate(values, scaling);
  }
  return profile;
}

double aggregate(std::span<const double> values, Scaling scaling) {
  const double sum = std::reduce(values.begin(), values.end());
  if (scaling == Scaling::strong) return sum;
  const auto idle = scaling == Scaling::weak_threaded ? std::ranges::count(values, 0.0) : 0;
  return sum / static_cast<double>(std::max<std::ptrdiff_t>(std::ssize(values) - idle, 1));
}

std::string callee_path(std::string_view caller, std::string name) {
  replace_all(name, path_joint, "- >");  // as Extra-P spells operator->
  return caller.empty() ? std::move(name) : fmt::format("{}{}{}", caller, path_joint, name);
}

}  // namespace hetscope

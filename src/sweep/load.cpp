#include "sweep/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <regex>

#include "api/analysis.hpp"
#include "experiment/formats/caliper_runs.hpp"
#include "experiment/formats/profiles.hpp"
#include "format/layout.hpp"
#include "format/manifest.hpp"
#include "importers/load.hpp"
#include "sweep/folder.hpp"
#include "sweep/storage.hpp"
#include "sweep/tabulate.hpp"

namespace hetscope {
namespace sweep {
namespace {

namespace fs = std::filesystem;

/// Whether it is a run that carries its parameters inside.
bool is_own_run(const fs::path& input) {
  return is_profile(input) || format::is_recording(input) || is_profile(input / format::profile_name);
}

NamedValues parameters_of_trace(const fs::path& input) {
  fs::path name = fs::absolute(input).lexically_normal();
  name = (name.has_filename() ? name : name.parent_path()).filename();
  const auto is_file_type = [](const std::string& extension) {
    return extension == ".otf2" || extension == ".sqlite3" ||
           (!extension.empty() && std::isalpha(static_cast<unsigned char>(extension.back())) != 0);
  };
  while (!fs::is_directory(input) && is_file_type(name.extension())) name.replace_extension();
  // PyTorch's handler adds the time in milliseconds or nanoseconds to its worker's name, by default HOST_PID.
  static const std::regex stamp{R"((^.*_\d+)?\.\d{13,19}$)"};
  return parameters_in_name(std::regex_replace(name.string(), stamp, ""));
}

class Collector {
 public:
  Collector(const Progress& progress, const RunOptions& options, bool needs_parameters)
      : progress_(progress), options_(options), needs_parameters_(needs_parameters) {}

  void add_sweep(const Folder& folder) {
    const Recipe recipe = read_recipe(folder.recipe());
    if (first_recipe_.command.empty()) first_recipe_ = recipe;
    if (recipe.command != first_recipe_.command || recipe.environment != first_recipe_.environment ||
        recipe.masked_check != first_recipe_.masked_check) {
      warnings_.push_back(
          fmt::format("{} has another command or other variables than the first sweep, "
                      "yet their runs are pooled",
                      folder.root.string()));
    }
    for (const auto& [name, code] : build_of(folder)) {
      if (const auto [known, is_new] = build_.try_emplace(name, code);
          !is_new && known->second.contradicts(code))
        throw FileError(folder.root,
                        fmt::format("it measured another build of {} than an earlier sweep; model "
                                    "the two apart, or `compare` them",
                                    name));
    }
    if (const std::vector<fs::path> logs = folder.failures(); !logs.empty()) {
      warnings_.push_back(fmt::format(
          "{} failed and {} left out; see {}",
          logs.size() == 1 ? "1 run" : fmt::format("{} runs", logs.size()), logs.size() == 1 ? "is" : "are",
          (logs.size() == 1 ? logs.front() : logs.front().parent_path()).string()));
    }
    const std::vector<fs::path> files = folder.profiles();
    if (files.empty()) throw FileError(folder.root, "no run of this sweep has succeeded yet");
    add_sound_ones(files, [&](const fs::path& file) { add_labelled(file, read_profile(file)); });
  }

  void add_run(const fs::path& input) {
    for (const fs::path& file : {input, input / format::profile_name}) {
      if (is_profile(file)) return add_labelled(input, read_profile(file));
    }
    if (format::is_recording(input)) return add_labelled(input, profile_of(input));
    NamedValues parameters = parameters_of_trace(input);
    if (parameters.empty()) {
      throw FileError(
          input,
          "among several inputs, each must be a sweep, a recording, or a trace with its parameters in "
          "its name, as in lulesh.p27.size25.r1");
    }
    if (std::ranges::count(std::views::keys(parameters), "rank") > 0)
      throw FileError(input, "it is one rank of a run; give each run a folder, named as in train.batch32.r1");
    try {
      runs_.push_back({input, std::move(parameters), profile_of(input)});
    } catch (const ForeignFile&) {
      throw FileError(input, "it is no recording or trace; a file of measurements must be the only input");
    }
  }

  void add_lone_trace(const fs::path& input) { runs_.push_back({input, {}, profile_of(input)}); }

  /// For what was found in a folder: one bad run does not spoil the others.
  template <class Add>
  void add_sound_ones(std::span<const fs::path> inputs, const Add& add) {
    std::vector<FileError> faults;
    for (const fs::path& input : inputs) {
      progress_("reading runs",
                static_cast<double>(&input - inputs.data()) / static_cast<double>(inputs.size()));
      try {
        add(input);
      } catch (const NewerFormat&) {
        throw;
      } catch (const FileError& fault) {
        faults.push_back(fault);
      }
    }
    if (faults.size() == inputs.size()) throw FileError{faults.front()};
    for (const FileError& fault : faults) warnings_.push_back(fmt::format("skipped {}", fault.what()));
  }

  Experiment finish(Scaling scaling) && {
    if (options_.steps != nullptr && runs_.size() > 1) options_.steps->reset();
    for (LabelledRun& run : runs_) {
      refuse_mixture(runs_.front(), run);
      if (options_.region && options_.region != run.profile.region)
        throw FileError(run.source,
                        fmt::format("it is no profile of {0}; sweep with --region {0}", *options_.region));
      std::ranges::stable_sort(run.parameters, {}, [&](const auto& parameter) {
        return std::ranges::find(first_recipe_.parameters, parameter.first);
      });
    }
    return tabulate(runs_, scaling, {.warnings = std::move(warnings_)}, options_.keeps_rare_paths);
  }

 private:
  [[nodiscard]] RunProfile profile_of(const fs::path& input) const {
    Analysis analysis = Analysis::open({{input}}, {options_.region});
    try {
      if (options_.steps != nullptr && runs_.empty()) *options_.steps = analysis.step_profile();
      return analysis.profile();
    } catch (const std::runtime_error& no_such_region) {
      throw FileError(input, no_such_region.what());
    }
  }

  void add_labelled(const fs::path& source, RunProfile profile) {
    NamedValues parameters;
    for (const auto& [name, text] : profile.parameters) {
      if (const std::optional<double> number = number_in(text)) parameters.emplace_back(name, *number);
    }
    if (parameters.empty() && needs_parameters_)
      throw FileError(source, "the run has no numeric parameter; record it as in `record --param n=1000`");
    runs_.push_back({source, std::move(parameters), std::move(profile)});
  }

  /// Runs that differ in what no formula can hold would pass for repetitions.
  static void refuse_mixture(const LabelledRun& first, const LabelledRun& run) {
    const auto labels = [](Setting all) {
      std::erase_if(all, [](const auto& label) { return number_in(label.second).has_value(); });
      return all;
    };
    const bool is_same_region = run.profile.region == first.profile.region;
    if (is_same_region && labels(run.profile.parameters) == labels(first.profile.parameters)) return;
    throw FileError(run.source,
                    fmt::format("it differs from {} in {}; model the two kinds apart", first.source.string(),
                                is_same_region ? "a parameter that is no number" : "its region"));
  }

  const Progress& progress_;
  const RunOptions& options_;
  bool needs_parameters_;
  std::vector<LabelledRun> runs_;
  Recipe first_recipe_;  // it gives the parameters their order
  Build build_;
  std::vector<std::string> warnings_;
};

std::vector<fs::path> entries_that(const fs::path& folder, bool (*is_wanted)(const fs::path&)) {
  std::vector<fs::path> entries = entries_of(folder);
  std::erase_if(entries, [&](const fs::path& entry) { return !is_wanted(entry); });
  return entries;
}

/// Beside folders of runs, files are mostly their logs.
std::vector<fs::path> named_traces_in(const fs::path& folder) {
  std::vector<fs::path> traces =
      entries_that(folder, [](const fs::path& entry) { return !parameters_of_trace(entry).empty(); });
  if (std::ranges::any_of(traces, [](const fs::path& trace) { return fs::is_directory(trace); }))
    std::erase_if(traces, [](const fs::path& trace) { return !fs::is_directory(trace); });
  return traces;
}

/// The search covers all inputs and all below them, so it is made once, and never in a recording. Programs
/// leave Caliper's files beside whatever else measured them, which then comes first.
std::vector<fs::path> caliper_files_at(const fs::path& input, std::span<const fs::path> inputs) {
  if (&input != inputs.data() || is_own_run(input)) return {};
  std::vector<fs::path> files = find_caliper_files(inputs);
  if (files.empty() || !fs::is_directory(input)) return files;
  const bool has_others =
      inputs.size() > 1 ? holds_trace(input)
                        : has_profiles(input) || std::ranges::any_of(named_traces_in(input), holds_trace);
  return has_others ? std::vector<fs::path>{} : files;
}

Experiment load(std::span<const fs::path> inputs, const ReadOptions& options, const Progress& progress,
                Collector collector) try {
  const auto add_run = [&](const fs::path& run) { collector.add_run(run); };
  for (const fs::path& input : inputs) {
    if (!fs::exists(input)) throw FileError(input, describe_errno(ENOENT));
    if (is_recipe(input))
      throw FileError(input, "it is only a part of a sweep; give the folder that holds it");
    progress("reading runs",
             static_cast<double>(&input - inputs.data()) / static_cast<double>(inputs.size()));
    if (const Folder folder{input}; folder.is_sweep()) {
      collector.add_sweep(folder);
    } else if (const std::vector<fs::path> runs = entries_that(input, is_own_run); !runs.empty()) {
      collector.add_sound_ones(runs, add_run);
    } else if (const auto files = caliper_files_at(input, inputs); !files.empty()) {
      return read_caliper_runs(files, options, progress);
    } else if (inputs.size() > 1 || is_own_run(input)) {
      add_run(input);
    } else {
      try {
        return read_experiment(input, options, progress);
      } catch (const ForeignFile&) {
        if (!fs::is_directory(input)) throw;
      }
      const std::vector<fs::path> traces = named_traces_in(input);
      if (traces.empty()) {
        throw ForeignFile(
            input,
            "the folder holds no sweep, no recordings, and no profiles or traces with their parameters "
            "in their names, as in lulesh.p27.size25.r1");
      }
      collector.add_sound_ones(traces, add_run);
    }
  }
  return std::move(collector).finish(options.scaling);
} catch (const fs::filesystem_error& error) {
  throw FileError(error.path1(), error.code().message());
}

/// None if the input is no trace either. Of a folder, the first fault says more.
std::optional<Experiment> load_lone_trace(const fs::path& input, Scaling scaling, Collector collector) try {
  collector.add_lone_trace(input);
  return std::move(collector).finish(scaling);
} catch (const ForeignFile&) {
  return {};
} catch (const FileError&) {
  if (std::error_code unreachable; !fs::is_regular_file(input, unreachable)) return {};
  throw;
}

void check_choices(const fs::path& input, const ReadOptions& read, const RunOptions& options,
                   const Experiment& experiment) {
  if (!read.where.empty() && !experiment.has_rows)
    throw FileError(input, "only a table has rows to choose from");
  if (options.region && experiment.runs.empty())
    throw FileError(input, "a file of measurements has no regions");
}

}  // namespace
}  // namespace sweep

Experiment load_experiment(std::span<const std::filesystem::path> inputs, const ReadOptions& options,
                           const Progress& progress, const RunOptions& run_options) {
  Experiment experiment = sweep::load(inputs, options, progress, {progress, run_options, true});
  sweep::check_choices(inputs.front(), options, run_options, experiment);
  return experiment;
}

Experiment load_runs(const std::filesystem::path& input, const ReadOptions& options,
                     const RunOptions& run_options, const Progress& progress) {
  Experiment experiment;
  try {
    experiment = sweep::load({&input, 1}, options, progress, {progress, run_options, false});
  } catch (const FileError&) {
    std::optional<Experiment> lone =
        sweep::load_lone_trace(input, options.scaling, {progress, run_options, false});
    if (!lone) throw;
    experiment = std::move(*lone);
  }
  sweep::check_choices(input, options, run_options, experiment);
  return experiment;
}

}  // namespace hetscope

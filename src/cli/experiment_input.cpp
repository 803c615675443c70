#include "cli/experiment_input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "output/display_text.hpp"
#include "sweep/load.hpp"

namespace hetscope::cli {
namespace {

constexpr std::size_t most_warnings = 20;

std::map<std::string, Scaling> scalings() {
  return {{"weak", Scaling::weak}, {"weak_threaded", Scaling::weak_threaded}, {"strong", Scaling::strong}};
}

}  // namespace

void ExperimentInput::add_to(CLI::App& command, const std::string& help) {
  command
      .add_option("--parameters", parameters,
                  help + "The parameter columns of a CSV file; its other numbers are metrics")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--scaling", scaling,
                  help + "Take the mean over ranks (weak, the default), or their sum (strong)")
      ->check(CLI::IsMember({"weak", "weak_threaded", "strong"}));
  command
      .add_option("--processors", processors,
                  help + "With --scaling strong and a file that knows no ranks: multiply by this parameter")
      ->type_name("NAME");
}

Experiment ExperimentInput::load(std::span<const std::string> files, ProgressBar& progress) const {
  const ReadOptions options{scalings().at(scaling.value_or("weak")), parameters};
  const bool is_strong = options.scaling == Scaling::strong;
  if (processors && !is_strong) throw CLI::ValidationError("--processors", "it needs --scaling strong");
  const std::vector<std::filesystem::path> paths{files.begin(), files.end()};
  Experiment experiment = load_experiment(paths, options, progress.callback());
  if (experiment.scaling && processors)
    throw CLI::ValidationError("--processors", "the input knows its ranks, so leave it out");
  if (experiment.scaling || !is_strong) return experiment;
  if (!processors && experiment.parameters.size() > 1)
    throw CLI::ValidationError("--scaling",
                               "the input knows no ranks; name their parameter with --processors");
  const std::size_t parameter = processors ? find_parameter(experiment, *processors, "--processors") : 0;
  multiply_by_processors(experiment, parameter);
  if (!processors) {
    experiment.warnings.push_back(
        fmt::format("the input knows no ranks, so {} is taken as their number, and multiplies each value",
                    experiment.parameters[0]));
  }
  return experiment;
}

std::size_t find_parameter(const Experiment& experiment, std::string_view name, const std::string& option) {
  const std::vector<std::string>& names = experiment.parameters;
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  throw CLI::ValidationError(option, printable(fmt::format("there is no parameter {}; the input has {}", name,
                                                           fmt::join(names, ", "))));
}

void print_warnings(std::span<const std::string> warnings) {
  for (const std::string& warning : warnings.first(std::min(warnings.size(), most_warnings))) say(warning);
  if (warnings.size() > most_warnings)
    say(fmt::format("and {} more warnings; model --json lists them all", warnings.size() - most_warnings));
}

}  // namespace hetscope::cli

#include <memory>

#include "base/error.hpp"
#include "cli/input/experiment_input.hpp"
#include "cli/input/machine_input.hpp"
#include "cli/input/run_input.hpp"
#include "cli/output/fail_conditions.hpp"
#include "cli/output/html_output.hpp"
#include "output/models/comparison.hpp"
#include "output/text/display_text.hpp"
#include "sweep/load.hpp"

namespace hetscope::cli {
namespace {

struct Version {
  std::filesystem::path input;
  std::optional<std::string> machine;
  RowFilter where;
  std::optional<StepProfile> steps;
};

struct CompareOptions {
  Version base;
  Version port;
  ReadOptions read;
  RunOptions runs{.keeps_rare_paths = true};
  std::vector<std::string> at;
  std::vector<std::string> mappings;
  modeling::CompareOptions how;
  TextOptions text;
  bool is_whole = false;
  bool json = false;
  std::vector<std::string> conditions;
  HtmlOutput html;
};

modeling::Mapping parse_mapping(const std::string& word) {
  // An operator's name may hold the sign too.
  std::size_t sign = word.find('=');
  while (sign != std::string::npos &&
         word.substr(0, word.find_last_not_of("=!<>+-*/|&^%", sign) + 1).ends_with("operator") &&
         word.find('=', sign + 1) != std::string::npos)
    sign = word.find('=', sign + 1);
  if (sign == 0 || sign == std::string::npos || sign + 1 == word.size())
    throw CLI::ValidationError("--map", printable(word) + " is not BASE=PORT, as in solve=solve_cuda");
  return {word.substr(0, sign), word.substr(sign + 1)};
}

struct Compared {
  modeling::Comparison comparison;
  std::optional<changes::Changes> changes;
};

Compared load_and_compare(CompareOptions options) {
  options.how.at = parse_values(options.at, "--at");
  for (const std::string& word : options.mappings) options.how.mappings.push_back(parse_mapping(word));
  options.how.makes_charts = static_cast<bool>(options.html);
  options.html.check({options.base.input, options.port.input, options.base.machine.value_or(""),
                      options.port.machine.value_or("")});
  ProgressBar progress;
  const auto load = [&](Version& version) {
    if (options.how.metric.value_or("time") == "time") options.runs.steps = &version.steps;
    ReadOptions read = options.read;
    for (const auto& [column, value] : version.where) read.where[column] = value;
    return load_runs(version.input, read, options.runs, progress.callback());
  };
  const Experiment base = load(options.base);
  const Experiment port = load(options.port);
  const auto has_failed = [](const Experiment& one) {
    return std::ranges::any_of(one.runs, &RunFacts::has_failed);
  };
  if (!options.conditions.empty() && has_failed(base) != has_failed(port))
    throw FileError(has_failed(base) ? options.base.input : options.port.input,
                    "its program failed and the other did not, so --fail-if cannot judge them");
  const auto base_machine = find_machine(options.base.machine, base.machine());
  const auto port_machine = find_machine(options.port.machine, port.machine());
  try {
    Compared result{modeling::compare({&base, base_machine ? &*base_machine : nullptr},
                                      {&port, port_machine ? &*port_machine : nullptr}, options.how,
                                      progress.callback())};
    if (options.base.steps && options.port.steps)
      result.changes = changes::explain({&*options.base.steps, &*options.port.steps}, !options.is_whole,
                                        options.how, result.comparison);
    return result;
  } catch (const std::invalid_argument& error) {
    throw CLI::ValidationError(printable(error.what()));
  }
}

ExitStatus compare(const CompareOptions& options) {
  const FailConditions fail_conditions{options.conditions};
  const auto [comparison, found] = load_and_compare(options);
  const changes::Changes* changes = found ? &*found : nullptr;
  print_warnings(comparison.warnings);
  const std::string json = to_json(comparison, changes);
  print_result(options.json ? json : to_text(comparison, for_terminal(options.text), changes));
  if (options.html)
    options.html.write(html::page_of(
        comparison, title_of(options.port.input) + " against " + title_of(options.base.input), changes));
  return fail_conditions.check_text(json);
}

}  // namespace

void add_compare(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<CompareOptions>();
  CLI::App* command = app.add_subcommand(
      "compare", "Tell what changed between two runs, or whether a port pays off and from what size");
  command
      ->add_option(
          "BASE", options->base.input,
          "The old version: a sweep, a file of measurements, one run, or a folder of its repetitions")
      ->required();
  command->add_option("PORT", options->port.input, "The new version, in the same form")->required();
  add_list(*command, "--at", options->at, "NAME=VALUE,...",
           "The point to compare at. Default: the largest values that both have")
      ->delimiter(',');
  add_list(*command, "--map", options->mappings, "BASE=PORT",
           "Pair two functions, call paths or parameters whose names differ");
  command->add_option("--metric", options->how.metric, "Compare this metric in place of the time")
      ->type_name("NAME");
  add_better_option(*command, options->how.is_rate);
  command->add_flag("--whole", options->is_whole, "Compare two single runs whole, and not step for step");
  add_region_option(*command, options->runs.region);
  add_parameters_option(*command, options->read.parameters);
  add_where_option(*command, "--where", options->read.where, "Read only these rows of both CSV files");
  add_where_option(*command, "--base-where", options->base.where, "Read only these rows of the base");
  add_where_option(*command, "--port-where", options->port.where, "Read only these rows of the port");
  add_machine_option(*command, "--base-machine", options->base.machine);
  add_machine_option(*command, "--port-machine", options->port.machine);
  add_precision_option(*command, options->how.precision);
  command->add_option("--top", options->text.top, "Show this many entries in each list")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000'000));
  command->add_flag("--json", options->json, "Print everything, as JSON");
  options->html.add_to(*command);
  FailConditions::add_option(*command, options->conditions);
  command->footer(
      "Examples:\n  hetscope compare cpu-runs gpu-runs --at n=1e6\n"
      "  hetscope compare before.json after.json --fail-if 'total.time.change > 5%'");
  command->callback([options, &exit_status] { exit_status = compare(*options); });
}

}  // namespace hetscope::cli

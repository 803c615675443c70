#include "analysis/report.hpp"

#include <fmt/format.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/run_input.hpp"
#include "output/condition.hpp"
#include "output/display_text.hpp"
#include "output/json.hpp"

namespace hetscope::cli {
namespace {

struct Options {
  RunInput input;
  double tree_percent = 1;
  TextOptions text;
  std::vector<std::string> conditions;
};

/// A fault in a condition is wrong usage.
template <class Action>
auto with_conditions(const Action& action) {
  try {
    return action();
  } catch (const std::invalid_argument& error) {
    throw CLI::ValidationError("--fail-if", printable(error.what()));
  }
}

ExitStatus report(Options options) {
  const auto conditions = with_conditions(
      [&] { return std::vector<Condition>(options.conditions.begin(), options.conditions.end()); });
  options.text.tree_threshold = options.tree_percent / 100;
  std::string json;
  std::string text;
  {
    ProgressBar progress;
    const Report report = analyse(options.input.load(progress), options.input.region);
    progress.update("writing the report", 0.8);
    if (options.input.json || !conditions.empty()) json = to_json(report);
    if (!options.input.json) text = to_text(report, for_terminal(options.text));
  }
  print_result(options.input.json ? json : text);
  if (conditions.empty()) return done;
  const std::vector<std::string> missed = with_conditions([&] { return Condition::check(conditions, json); });
  for (const std::string& sentence : missed)
    fmt::print(stderr, "hetscope: failed, since {}\n", printable(sentence));
  return missed.empty() ? done : expectation_missed;
}

}  // namespace

void add_report(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("report", "Explain one run: what to fix first, who waits, and for what");
  options->input.add_to(*command);
  command->add_option("--top", options->text.top, "Entries per list")->check(CLI::Range(1, 1'000'000));
  command->add_flag("--paths", options->text.paths,
                    "Show whole call paths, and every device, pattern and note");
  command->add_flag("--critical-path", options->text.critical_path,
                    "Rate paradigms and regions by the critical path");
  command->add_flag("--tree", options->text.tree, "Show the call tree");
  command
      ->add_option("--min-percent", options->tree_percent, "The least share of the run that the tree shows")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 100.0));
  command->add_option("--fail-if", options->conditions, "Exit with 3 if this holds for the figures of --json")
      ->type_name("CONDITION")
      ->allow_extra_args(false);
  command->footer(
      "Examples:\n  hetscope report run1 --tree\n"
      "  hetscope report run1 --fail-if 'blame.device_idle_ns / window_ns > 20%'");
  command->callback([options, &exit_status] { exit_status = report(*options); });
}

}  // namespace hetscope::cli

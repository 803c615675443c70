#include "analysis/report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <memory>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "importers/load.hpp"
#include "launch/recording_folder.hpp"
#include "output/display_text.hpp"
#include "output/json.hpp"
#include "output/text.hpp"

namespace hetscope::cli {
namespace {

struct Options {
  std::vector<std::string> inputs;
  bool json = false;
  double tree_percent = 1;
  TextOptions text;
};

std::vector<std::filesystem::path> inputs_of(const Options& options) {
  if (!options.inputs.empty()) return {options.inputs.begin(), options.inputs.end()};
  const std::optional<std::filesystem::path> newest = newest_recording(".");
  if (!newest) throw CLI::RequiredError("With no recording in this folder, INPUT");
  fmt::print(stderr, "hetscope: reading {}\n", printable(newest->string()));
  return {*newest};
}

std::string render(Options options) {
  const std::vector<std::filesystem::path> inputs = inputs_of(options);
  ProgressBar progress;
  Trace trace = load_trace(inputs, progress.callback());
  progress.update("analysing", 0);
  const Report report = analyse(std::move(trace));
  progress.update("writing the report", 0.8);
  if (options.json) return to_json(report);
  options.text.width = terminal_width(STDOUT_FILENO).value_or(options.text.width);
  options.text.colour = wants_colour();
  options.text.tree_threshold = options.tree_percent / 100;
  return to_text(report, options.text);
}

}  // namespace

void add_report(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand("report", "Explain one run: who waits, and for what");
  command->add_option("INPUT", options->inputs,
                      "A recording, or PyTorch profiler traces (files or a folder, one per rank).\n"
                      "Default: the newest recording in this folder");
  command->add_flag("--json", options->json, "Print everything, as JSON");
  command->add_option("--top", options->text.top, "Causes per list")
      ->capture_default_str()
      ->check(CLI::Range(1, 1'000'000));
  command->add_flag("--paths", options->text.paths,
                    "Show whole call paths, and every device, pattern and note");
  command->add_flag("--tree", options->text.tree, "Show the call tree");
  command
      ->add_option("--min-percent", options->tree_percent, "The least share of the run that the tree shows")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 100.0));
  command->footer("Example:\n  hetscope report run1 --tree");
  command->callback([options] { print_result(render(*options)); });
}

}  // namespace hetscope::cli

#include "cli/run_input.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "importers/load.hpp"
#include "launch/recording_folder.hpp"
#include "output/display_text.hpp"

namespace hetscope::cli {

void RunInput::add_to(CLI::App& command) {
  command.add_option(
      "INPUT", files,
      "A recording, or traces of PyTorch, Nsight Systems, ROCm or Score-P (files or a folder).\n"
      "Default: the newest recording in this folder");
  command.add_option("--region", region, "Take the time in this function or range as the steady state")
      ->type_name("NAME");
  command.add_flag("--json", json, "Print everything, as JSON");
}

Trace RunInput::load(ProgressBar& progress) const {
  std::vector<std::filesystem::path> paths{files.begin(), files.end()};
  if (paths.empty()) {
    const std::optional<std::filesystem::path> newest = newest_recording(".");
    if (!newest) throw CLI::RequiredError("With no recording in this folder, INPUT");
    fmt::print(stderr, "hetscope: reading {}\n", printable(newest->string()));
    paths.push_back(*newest);
  }
  Trace trace = load_trace(paths, progress.callback());
  progress.update("analysing", 0);
  return trace;
}

TextOptions for_terminal(TextOptions options) {
  options.width = terminal_width(STDOUT_FILENO).value_or(options.width);
  options.colour = wants_colour();
  return options;
}

}  // namespace hetscope::cli

#pragma once

#include <CLI/App.hpp>

namespace hetscope::cli {

enum ExitStatus : int { done = 0, failed = 1, wrong_usage = 2 };

/// Each adds a subcommand to `app`. It runs when the arguments are parsed, and throws if it fails.
void add_report(CLI::App& app);
void add_record(CLI::App& app, int& exit_status);

}  // namespace hetscope::cli

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string_view>

#include "base/system/memory.hpp"
#include "base/system/scratch_memory.hpp"
#include "cli/commands.hpp"
#include "cli/support/help.hpp"
#include "output/text/display_text.hpp"

namespace {

/// Names the command's inputs, and the way out.
std::string explain_lack_of_memory(const CLI::App& command) {
  std::vector<std::string> inputs;
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional()) std::ranges::copy(option->results(), std::back_inserter(inputs));
  }
  if (inputs.size() > 3) inputs = {fmt::format("{} and {} more", inputs.front(), inputs.size() - 1)};
  const bool reads_events =
      std::set<std::string>{"report", "whatif", "query", "export"}.contains(command.get_name());
  const std::string disk = hetscope::scratch_memory::fault();
  return fmt::format(
      "{}: {} for it. Use a machine, a job or a `ulimit` with more{}.{}",
      inputs.empty() ? command.get_name() : fmt::to_string(fmt::join(inputs, ", ")),
      hetscope::OutOfMemory::text,
      reads_events ? ", spread its ranks with `mpirun hetscope report --mpi`, or take a shorter trace, as "
                     "`record --duration` does"
                   : ", or give fewer runs or call paths",
      disk.empty() ? "" : " " + disk);
}

int run(int argc, char** argv) {
  using namespace hetscope::cli;
  using namespace std::string_view_literals;
  CLI::App app{"Shows what to fix first in a CPU+GPU program, and what that will save.", "hetscope"};
  app.formatter(plain_help());
  app.set_version_flag("--version", "hetscope " HETSCOPE_VERSION);
  app.require_subcommand(1);
  int exit_status = done;
  // CLI11 would go on to read options after "--", and the recorded program has its own.
  const std::span arguments{argv, static_cast<std::size_t>(argc)};
  const bool records =
      argc > 1 && (arguments[1] == "record"sv || arguments[1] == "sweep"sv || arguments[1] == "counters"sv);
  const auto dashes = records ? std::ranges::find(arguments, "--"sv) : arguments.end();
  add_record(app, {dashes, arguments.end()}, exit_status);
  add_report(app, exit_status);
  add_whatif(app);
  add_query(app);
  add_export(app);
  add_sweep(app, {dashes, arguments.end()}, exit_status);
  add_model(app);
  add_compare(app, exit_status);
  add_scaling(app, exit_status);
  add_machine(app, exit_status);
  add_counters(app, {dashes, arguments.end()}, exit_status);
  add_doctor(app, exit_status);
  app.footer(
      "Each command has its own --help. Example:\n  hetscope record -o run1 -- ./solver\n  hetscope report "
      "run1");
  try {
    app.parse(static_cast<int>(dashes - arguments.begin()), argv);
  } catch (const CLI::ParseError& error) {
    app.failure_message([](const CLI::App* command, const CLI::Error& own) {
      return "hetscope: " + CLI::FailureMessage::simple(command, own);
    });
    return app.exit(error) == 0 ? done : wrong_usage;
  } catch (const std::exception& error) {
    const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                              std::string_view{error.what()} == hetscope::OutOfMemory::text;
    if (!lacks_memory || app.get_subcommands().empty()) throw;
    throw std::runtime_error(explain_lack_of_memory(*app.get_subcommands().front()));
  }
  return exit_status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hetscope: %s\n", hetscope::printable(error.what()).c_str());
    return hetscope::cli::failed;
  }
}

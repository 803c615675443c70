#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdio>
#include <exception>

#include "cli/commands.hpp"
#include "output/display_text.hpp"

namespace {

int run(int argc, char** argv) {
  using namespace hetscope::cli;
  CLI::App app{"Shows who makes whom wait in a CPU+GPU program.", "hetscope"};
  app.set_version_flag("--version", "hetscope " HETSCOPE_VERSION);
  app.require_subcommand(1);
  int exit_status = done;
  add_record(app, exit_status);
  add_report(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : wrong_usage;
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

#include <fmt/format.h>
#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <memory>

#include "base/system/machine_name.hpp"
#include "cli/commands.hpp"
#include "cli/input/recording_options.hpp"
#include "cli/output/counter_results.hpp"
#include "cli/support/profile_folder.hpp"
#include "cli/support/terminal.hpp"
#include "counters/names.hpp"
#include "format/layout.hpp"
#include "format/manifest.hpp"
#include "format/packing.hpp"
#include "importers/recording/import.hpp"
#include "launch/event.hpp"
#include "launch/launch.hpp"
#include "launch/program.hpp"
#include "launch/recording_folder.hpp"
#include "launch/static/sampler.hpp"

namespace hetscope::cli {
namespace {

struct RecordOptions {
  std::string folder;
  std::vector<std::string> parameters;
  unsigned rate = format::default_rate;
  bool times_all = false;
  std::string event;
  std::optional<std::uint64_t> period;
  bool has_rate = false;
  bool keeps_only_profile = false;
  std::string launcher;  ///< of the processes that make the profile
  Limits limits;
  std::vector<std::string> command;
};

std::map<std::string, std::string> parse_parameters(const std::vector<std::string>& words) {
  std::map<std::string, std::string> parameters;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == word.size()) {
      throw CLI::ValidationError("--param", word + " is not NAME=VALUE");
    }
    if (!parameters.emplace(word.substr(0, equals), word.substr(equals + 1)).second) {
      throw CLI::ValidationError("--param", word.substr(0, equals) + " is given twice");
    }
  }
  return parameters;
}

/// Nothing that goes wrong here may hide the program's own exit status.
void finish_recording(const std::filesystem::path& folder, bool keeps_only_profile,
                      const std::string& launcher, const std::string& failure) {
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  tidy_up(folder);
  if (format::events_files(folder).empty()) return say("nothing was recorded");
  std::vector<std::filesystem::path> closed;
  try {
    if (const std::string why = recording::why_probe_stayed_out(folder); !why.empty())
      return say("nothing was recorded: " + why);
    ProgressBar progress;
    closed = recording::store_symbols(folder, progress.callback());
  } catch (const std::exception& error) {
    say(fmt::format("{}; the report will need this machine's binaries for its names", error.what()));
  }
  try {
    if (keeps_only_profile)
      launcher.empty() ? fold_recording(folder) : fold_recording_under(launcher, folder);
  } catch (const std::exception& error) {
    say(fmt::format("{}; so the recording is kept in place of a profile", error.what()));
  }
  std::ranges::for_each(closed, format::pack_file);  // those that a profile has not replaced
  say(fmt::format("recorded{}; next: hetscope report {}",
                  failure.empty() ? "" : ", but the program ended with status " + failure, folder.string()));
}

void note_failure(const std::filesystem::path& folder, format::Manifest& manifest, int status) try {
  if (!WIFEXITED(status) || WEXITSTATUS(status) == 0) return;
  std::signal(SIGXFSZ, SIG_IGN);
  manifest.exit_status = std::to_string(WEXITSTATUS(status));
  format::write_manifest(folder, manifest);
} catch (const std::exception& error) {
  say(error.what());
}

void commit(const CounterResults& counts) try {
  std::ignore = counts.commit();
} catch (const std::exception& error) {
  say(error.what());
}

int record(const RecordOptions& options) {
  format::Manifest manifest{options.command, parse_parameters(options.parameters)};
  const std::filesystem::path program = find_program(options.command.front());
  const std::filesystem::path probe = find_probe();
  manifest.unrecordable = why_unrecordable(program);
  if (manifest.unrecordable == statically_linked)
    manifest.unrecordable.clear();  // it is sampled from outside
  manifest.machine = machine_name();
  manifest.event = options.event;
  std::optional<format::SampledEvent> event;
  if (!options.event.empty())
    event.emplace(find_event(options.event, options.period)).keeps_timer = options.has_rate ? 1 : 0;
  std::optional<CounterResults> counts;
  if (counters::is_requested()) {
    const counters::Request request = counters::request_of_environment();
    counters::check_names(request);
    if (!request.keeps_files)
      counts.emplace(request.output, false, std::vector{request.metrics_file, program});
  }
  const Share share{options.folder, program};
  const std::filesystem::path& folder = share.folder();
  if (share.is_first()) format::write_manifest(folder, manifest);
  if (share.is_first() && !options.folder.empty() && folder != options.folder)
    say(fmt::format("{} is another job's, so this one is recorded in {}", options.folder, folder.string()));
  if (share.is_guessed())
    say(fmt::format("another `record` began {}, and this one is taken for a rank of the same job",
                    folder.string()));
  if (!manifest.unrecordable.empty()) {
    say(fmt::format("{} will run but cannot be recorded: {}", program.string(), manifest.unrecordable));
  }

  const Launch launch{options.command,    probe, folder,        options.rate,
                      !options.times_all, event, options.limits};
  StaticSampler sampler{launch};
  const int status = run_under_probe(launch, [&](pid_t child) { return sampler.look(child); });
  sampler.finish();
  note_failure(folder, manifest, status);
  if (counts) commit(*counts);
  if (share.leave())
    finish_recording(folder, options.keeps_only_profile && share.have_all_come(), options.launcher,
                     manifest.exit_status);
  return end_like(status);
}

void add_limit_options(CLI::App& command, Limits& limits) {
  const auto add_time = [&](const char* name, std::optional<Duration>& time, const char* help) {
    const auto set = [&time, name](double seconds) {
      if (std::isnan(seconds) || seconds <= 0 || seconds >= 1e8)
        throw CLI::ValidationError(name, "it must be a positive number of seconds");
      time = scaled(std::chrono::seconds{1}, seconds);
    };
    command.add_option_function<double>(name, set, help)->type_name("SECONDS");
  };
  add_time("--delay", limits.delay, "Start to record only after this time");
  add_time("--duration", limits.duration, "Record no longer than this");
  command
      .add_option("--within", limits.within,
                  "Record only the first range of this name that the program marks, after any delay")
      ->type_name("NAME");
  command.add_option("--max-size", limits.size, "Stop once a process has written this much, as in 500MB")
      ->transform(CLI::AsSizeValue{true}.description(""))
      ->type_name("SIZE");
}

}  // namespace

void add_record(CLI::App& app, std::span<char* const> tail, int& exit_status) {
  const auto options = std::make_shared<RecordOptions>();
  CLI::App* command = app.add_subcommand("record", "Run a program and record what its host and devices do");
  command
      ->add_option("-o,--output", options->folder,
                   "The folder for the recording, which must be new or empty. Default: hetscope-PROGRAM-N")
      ->type_name("DIR");
  command
      ->add_option("--param", options->parameters, "Label the run with a parameter for `model`, as in n=1000")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  add_rate_option(*command, options->rate);
  CLI::Option* event =
      command
          ->add_option("--event", options->event,
                       "Sample on a counter, such as cacheMisses or page-faults, in place of the timer. "
                       "If you also give --rate, both are sampled")
          ->type_name("NAME");
  command->add_option("--period", options->period, "Take a sample after this many events")
      ->type_name("N")
      ->needs(event)
      ->check(CLI::Range(std::uint64_t{2}, std::uint64_t{1} << 50U));
  command->add_flag(
      "--no-throttle", options->times_all,
      "In a program built with -finstrument-functions, time even short functions that run often");
  command->add_flag("--profile", options->keeps_only_profile,
                    "Keep no trace, only a small profile and the report");
  command
      ->add_option("--mpi", options->launcher,
                   "Analyse a large run for --profile with many processes, as in 'mpirun -np 16'")
      ->type_name("LAUNCHER")
      ->needs("--profile");
  add_limit_options(*command, options->limits);
  command->prefix_command();
  command->footer(
      "The command follows the options. Example:\n  hetscope record -o run1 -- ./solver --steps 100");
  command->callback([options, command, tail, &exit_status] {
    options->command = command_to_record(*command, tail);
    options->has_rate = command->count("--rate") > 0;
    exit_status = record(*options);
  });
}

}  // namespace hetscope::cli

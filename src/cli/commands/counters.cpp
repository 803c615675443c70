#include "output/counters.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/input/recording_options.hpp"
#include "cli/input/run_input.hpp"
#include "cli/output/counter_results.hpp"
#include "cli/output/html_output.hpp"
#include "cli/support/amd_counting.hpp"
#include "cli/support/offers.hpp"
#include "counters/names.hpp"
#include "format/job.hpp"
#include "launch/counting.hpp"
#include "launch/launch.hpp"
#include "launch/program.hpp"
#include "launch/rocm.hpp"

namespace hetscope::cli {
namespace {

namespace fs = std::filesystem;

/// The probe tells the runtime's threads and turns on the devices' clocks. Its samples are not wanted.
constexpr unsigned least_rate = 1;

struct CountersOptions {
  Counting counting{.output = counters::default_output};
  bool may_rerun = false;
  bool lists = false;
  bool lists_native = false;
  bool json = false;
  std::vector<std::string> shown;
  TextOptions text;
  HtmlOutput html;
};

/// Beside the result, since the ranks of other hosts must reach it too.
class PassingRecording {
 public:
  explicit PassingRecording(const fs::path& output)
      : folder_(fs::path{output}.replace_filename(".hetscope-XXXXXX")) {
    if (mkdtemp(folder_.data()) == nullptr) throw FileError(output, describe_errno(errno));
  }
  PassingRecording(const PassingRecording&) = delete;
  PassingRecording& operator=(const PassingRecording&) = delete;
  ~PassingRecording() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  [[nodiscard]] fs::path folder() const { return folder_; }

 private:
  std::string folder_;
};

std::vector<counters::Result> read_all(std::span<const fs::path> files) {
  std::vector<counters::Result> results;
  for (const fs::path& file : files) results.push_back(counters::read_result(file));
  return results;
}

void write_page(std::span<const fs::path> files, std::span<const counters::Result> results,
                const CountersOptions& options) {
  if (options.html)
    options.html.write(html::page_of(results, std::vector<std::string>{files.begin(), files.end()}));
}

/// Nothing that goes wrong here may hide the program's own exit status. Of several ranks, only the first
/// shows more than where its result is.
void sum_up(const CounterResults& output, const CountersOptions& options, bool is_first, int status) try {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const std::vector<fs::path> files = output.commit();
  if (files.empty() && status != 0 && !output.earlier().empty())
    return say(
        fmt::format("the program failed before a kernel was counted, so {} is still the earlier result",
                    output.earlier().front().string()));
  options.html.check(files);
  if (is_first) {
    const std::vector<counters::Result> results = read_all(files);
    TextOptions text = options.text;
    text.width = terminal_width(STDERR_FILENO).value_or(text.width);
    std::fputs(to_text(results, text).c_str(), stderr);
    write_page(files, results, options);
  }
  if (files.empty()) {
    output.commit_empty();
    return say(
        "no kernel was counted; it takes launches of OpenCL, CUDA, HIP or launch.hpp that the filters let "
        "through");
  }
  say(fmt::format("counted; the results are in {}{}", files.front().string(),
                  files.size() > 1 ? fmt::format(" to {}", files.back().string())
                                   : "; next: hetscope report RUN --counters " + files.front().string()));
} catch (const std::exception& error) {
  say(error.what());
}

/// The probe replays kernels within one run. Only an AMD GPU may need more; returns the last wait status.
int run_passes(const CountersOptions& options, const std::vector<std::string>& words,
               const CounterResults& output) {
  const std::optional<Rocm> rocm = find_rocm();
  std::optional<AmdCounting> amd;
  if (rocm) amd.emplace(rocm->target, counters::request_of_environment(), options.may_rerun);
  int status = 0;
  for (const counters::Events& events : amd ? amd->passes() : std::vector<counters::Events>{{}}) {
    const PassingRecording recording{output.name()};
    // The page may go to standard output.
    status = run_under_probe({.command = words,
                              .probe = find_probe(),
                              .folder = recording.folder(),
                              .rate = least_rate,
                              .amd_counters = events,
                              .keeps_files = options.html || (amd && amd->passes().size() > 1)});
    if (!amd || !result_files(output.draft()).empty()) return status;
    if (!amd->add_pass(rocm_folder_in(recording.folder())) || status != 0) break;
  }
  if (amd) amd->write(output.draft());
  return status;
}

int count(const CountersOptions& options, const std::vector<std::string>& words) {
  if (options.counting.metrics.empty()) throw CLI::RequiredError("--metrics");
  if (options.counting.output == "-" || !options.counting.output.has_filename())
    throw CLI::ValidationError("-o", "it must name a file");
  ask_for_counters(options.counting);
  try {
    counters::check_names(counters::request_of_environment());
  } catch (const std::invalid_argument& error) {
    throw CLI::ValidationError("--launches", error.what());
  }
  const fs::path program = find_program(words.front());
  if (const std::string why = why_unrecordable(program); !why.empty())
    say(fmt::format("{} will run but cannot be counted: {}", program.string(), why));

  const std::optional<format::PlaceInJob> place = format::place_in_job();
  std::vector<fs::path> inputs{options.counting.metrics, program};
  std::ranges::copy_if(words, std::back_inserter(inputs), [](const std::string& word) {
    std::error_code is_no_name;
    return fs::is_regular_file(word, is_no_name);
  });
  const CounterResults output{options.counting.output, options.html.is_forced(), inputs};
  inputs.insert(inputs.end(), {options.counting.output, output.name()});
  inputs.insert(inputs.end(), output.earlier().begin(), output.earlier().end());
  options.html.check(inputs);
  const int status = run_passes(options, words, output);
  sum_up(output, options, !place || place->rank == 0, status);
  return end_like(status);
}

}  // namespace

void add_counters(CLI::App& app, std::span<char* const> tail, int& exit_status) {
  const auto options = std::make_shared<CountersOptions>();
  Counting& counting = options->counting;
  CLI::App* command =
      app.add_subcommand("counters", "Count what each kernel of a program does on its device");
  CLI::Option* metrics =
      command
          ->add_option(
              "--metrics", counting.metrics,
              "What to count: a file with a metric's name on each line, or names with commas between them")
          ->type_name("FILE");
  command
      ->add_option("-o,--output", counting.output,
                   "The file for the result, as JSON. Under MPI, each rank writes FILE.rankN")
      ->type_name("FILE")
      ->default_str(counters::default_output);
  command->add_option("--passes", counting.passes, "Run each kernel at least this often, to see the spread")
      ->type_name("N")
      ->check(CLI::Range(1U, counters::most_passes));
  command->add_option("--kernel", counting.kernels, "Count only this kernel, as in 'gemm*'")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command
      ->add_option("--launches", counting.launches,
                   "Count only these launches of each kernel, as in 1,5-10,100-")
      ->type_name("NUMBERS");
  command
      ->add_option("--patience", counting.patience,
                   "If a kernel runs for longer than this, assume that it waits for the program")
      ->type_name("SECONDS")
      ->default_str(std::to_string(counters::default_patience))
      ->check(CLI::Range(1U, counters::most_patience));
  command->add_flag("--rerun", options->may_rerun, "On an AMD GPU, run the whole program once for each pass");
  add_simulate_flag(*command, counting.simulates);
  CLI::Option* list = command->add_flag("--list", options->lists, "List the metrics that this machine offers")
                          ->excludes(metrics);
  command->add_flag("--native", options->lists_native, "Also list the devices' own names for their counters")
      ->needs(list);
  command->add_flag("--json", options->json, "Print the list as JSON")->needs(list);
  command->add_option("--show", options->shown, "Summarise the results of earlier runs")
      ->type_name("FILE")
      ->excludes(metrics, list);
  command->add_option("--top", options->text.top, "Show this many kernels")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000));
  options->html.add_to(*command)->excludes(list);
  command->prefix_command();
  command->footer(
      "The command follows the options. Example:\n"
      "  hetscope counters --metrics metrics.txt -o counters.json -- ./solver --steps 10");
  command->callback([options, command, tail, &exit_status] {
    if (!options->lists && options->shown.empty()) {
      exit_status = count(*options, command_to_record(*command, tail));
    } else if (command->remaining_size() > 0) {
      throw CLI::ExtrasError(command->remaining());
    } else if (options->lists) {
      const std::vector<Offer> offers = find_offers();
      print_result(options->json ? to_json(offers)
                                 : to_text(offers, options->lists_native, for_terminal({})));
    } else {
      const std::vector<fs::path> files{options->shown.begin(), options->shown.end()};
      options->html.check(files);
      const std::vector<counters::Result> results = read_all(files);
      print_result(to_text(results, for_terminal(options->text)));
      write_page(files, results, *options);
    }
  });
}

}  // namespace hetscope::cli

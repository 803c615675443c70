#include "analysis/report.hpp"

#include <memory>

#include "base/error.hpp"
#include "cli/gate.hpp"
#include "cli/html_output.hpp"
#include "cli/machine_input.hpp"
#include "cli/mpi_job.hpp"
#include "cli/page_privacy.hpp"
#include "cli/profile_folder.hpp"
#include "cli/run_input.hpp"
#include "counters/result.hpp"
#include "importers/counts.hpp"
#include "launch/counting.hpp"
#include "output/json.hpp"

namespace hetscope::cli {
namespace {

struct Options {
  RunInput input;
  std::optional<std::string> machine;
  std::optional<machine::Figure> precision;
  std::optional<std::string> counters;
  double tree_percent = 1;
  TextOptions text;
  std::vector<std::string> conditions;
  HtmlOutput html;
  PagePrivacy privacy;
  bool mpi = false;
  bool is_plain = false;  ///< it asks for no more than a profile has stored
};

void join_counters(const std::filesystem::path& file, Trace& trace) {
  if (add_counts(file, trace) > 0) return;
  trace.crew.sum(trace.health);
  if (const std::vector<std::string> notes = trace.health.notes(Anomaly::unmatched_count); !notes.empty())
    throw FileError(file, "it is of another command than the run. " + notes.back());
  throw FileError(file, counters::read_result(file).empty()
                            ? "it holds no launch"
                            : "the run has ranks, and no FILE.rankN lies beside it");
}

struct Result {
  std::string json;
  std::string text;
  html::RunPage page;
};

/// Only the first member's is whole.
Result explain(Options options, const Crew& crew) {
  std::vector<std::string>& files = options.input.files;
  if (files.empty()) files = {options.input.paths().front()};
  if (options.is_plain && files.size() == 1 && is_profile_folder(files.front()))
    return {stored_json(files.front()), options.input.json ? "" : stored_text(files.front())};
  options.text.tree_threshold = options.tree_percent / 100;
  std::vector<std::filesystem::path> inputs = options.input.paths();
  if (options.machine) inputs.emplace_back(*options.machine);
  if (options.counters) std::ranges::copy(result_files(*options.counters), std::back_inserter(inputs));
  options.html.check(inputs);

  ProgressBar progress;
  Trace trace = options.input.load(progress, crew);
  if (options.counters) join_counters(*options.counters, trace);
  Hardware hardware{crew.is_first() ? find_machine(options.machine, trace.machine) : std::nullopt,
                    options.precision};
  crew.spread(Crew::first, hardware.machine);
  Result result;
  std::function<void(const Analysed&)> view;
  if (options.html)
    view = [&](const Analysed& analysed) {
      result.page = html::page_of(analysed, options.privacy.disclosure(options.input.paths()));
    };
  const Report report = analyse(std::move(trace), options.input.region, std::move(hardware), view);
  if (!crew.is_first()) return result;
  progress.update("writing the report", 0.8);
  if (options.input.json || !options.conditions.empty()) result.json = to_json(report);
  // Open MPI's mpirun poses as a terminal, wherever its output goes.
  if (!options.input.json)
    result.text = to_text(report, options.mpi ? options.text : for_terminal(options.text));
  return result;
}

ExitStatus report(const Options& options) {
  const Gate gate{options.conditions};
  Result result;
  const auto work = [&](const Crew& crew) { result = explain(options, crew); };
  if (!options.mpi) {
    work({});
  } else if (!run_as_mpi_job(work)) {
    return done;
  }
  print_result(options.input.json ? result.json : result.text);
  options.html.check({result.page.quoted_files.begin(), result.page.quoted_files.end()});
  if (options.html) options.html.write(result.page.text, describe_contents(result.page));
  return gate.check(result.json);
}

}  // namespace

void add_report(CLI::App& app, int& exit_status) {
  const auto options = std::make_shared<Options>();
  CLI::App* command =
      app.add_subcommand("report", "Explain one run: what to fix first, who waits, and for what");
  options->input.add_to(*command);
  add_machine_option(*command, "--machine", options->machine);
  add_precision_option(*command, options->precision);
  command
      ->add_option("--counters", options->counters,
                   "What `counters` found for the same command, for the rooflines")
      ->type_name("FILE");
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
  command
      ->add_flag("--mpi", options->mpi, "Under mpirun or srun: spread the ranks' events over its processes")
      ->needs("INPUT");
  options->html.add_to(*command);
  options->privacy.add_to(*command);
  Gate::add_option(*command, options->conditions);
  command->footer(
      "Examples:\n  hetscope report run1 --tree\n  mpirun -np 16 hetscope report --mpi run1\n"
      "  hetscope report run1 --fail-if 'blame.device_idle_ns / window_ns > 20%'");
  command->callback([options, command, &exit_status] {
    options->is_plain = std::ranges::all_of(command->parse_order(), [](const CLI::Option* given) {
      return std::set<std::string>{"INPUT", "--json", "--tree", "--fail-if", "--mpi"}.contains(
          given->get_name());
    });
    exit_status = report(*options);
  });
}

}  // namespace hetscope::cli

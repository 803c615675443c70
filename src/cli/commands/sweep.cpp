#include "sweep/sweep.hpp"
#include "base/system/installed.hpp"

#include <fmt/format.h>

#include <fstream>
#include <memory>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "cli/input/experiment_input.hpp"
#include "cli/input/recording_options.hpp"
#include "cli/support/further_points.hpp"
#include "cli/support/terminal.hpp"
#include "counters/names.hpp"
#include "format/layout.hpp"
#include "launch/launch.hpp"
#include "launch/program.hpp"
#include "report/units.hpp"
#include "sweep/build.hpp"
#include "sweep/slurm.hpp"

namespace hetscope::cli {
namespace {

using namespace std::chrono_literals;

struct SweepOptions {
  std::string folder;
  std::vector<std::string> axes;
  std::vector<std::string> points;
  bool is_sparse = false;
  unsigned repetitions = 5;
  unsigned warm_ups = 1;
  std::uint64_t seed = 1;
  std::vector<std::string> variables;
  std::optional<double> timeout;
  std::optional<double> budget;
  std::vector<std::string> target;
  unsigned rate = format::default_rate;
  std::optional<std::string> region;
  std::string metrics;
  bool simulates = false;
  bool uses_slurm = false;
  std::vector<std::string> sbatch_options;
  std::string slurm_task;
  bool asks_for_warm_up = false;
  std::vector<std::string> command;
};

struct Plan {
  sweep::Design design;
  sweep::Recipe recipe;
  std::vector<sweep::Trial> trials;
  Target target;
};

std::map<std::string, std::string> parse_variables(const std::vector<std::string>& words) {
  std::map<std::string, std::string> variables;
  for (const std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    if (name == word || !sweep::is_name(name))
      throw CLI::ValidationError("--env", word + " is not NAME=VALUE");
    if (!variables.emplace(name, word.substr(name.size() + 1)).second)
      throw CLI::ValidationError("--env", name + " is given twice");
  }
  return variables;
}

Plan make_plan(const SweepOptions& options) try {
  Plan plan{sweep::make_design(options.axes, options.is_sparse, options.points)};
  plan.recipe = {plan.design.parameters, options.command, parse_variables(options.variables), options.region};
  if (!options.metrics.empty()) {
    plan.recipe.metrics = counters::read_metrics(options.metrics);
    plan.recipe.simulates = options.simulates;
    counters::check_names({options.metrics, plan.recipe.metrics});
  }
  // A parameter may do no more than choose a job's resources.
  sweep::Recipe whole = plan.recipe;
  whole.command.insert(whole.command.end(), options.sbatch_options.begin(), options.sbatch_options.end());
  for (const std::string& word : whole.check()) say(word + " is no parameter, and is passed on as it is");
  plan.target = parse_values(options.target, "--predict");
  if (options.budget) check_for_further_points(plan.design, plan.target);
  plan.trials = sweep::shuffled_trials(plan.design, options.repetitions, options.seed);
  return plan;
} catch (const std::invalid_argument& error) {
  throw CLI::ValidationError(error.what());
}

sweep::Recorder make_recorder(const SweepOptions& options) {
  sweep::Recorder recorder{find_probe(), options.rate};
  if (!options.timeout) return recorder;
  const bool is_sound = *options.timeout > 0 && *options.timeout < 1e9;
  if (!is_sound) throw CLI::ValidationError("--timeout", "it must be a positive number of seconds");
  recorder.timeout = scaled(1s, *options.timeout);
  return recorder;
}

std::string describe_time_left(std::optional<Duration> time) {
  if (!time) return {};
  if (*time < 100s)
    return fmt::format(", about {} s left", std::chrono::ceil<std::chrono::seconds>(*time).count());
  const auto minutes = std::chrono::round<std::chrono::minutes>(*time).count();
  if (minutes < 100) return fmt::format(", about {} min left", minutes);
  return fmt::format(", about {} h {} min left", minutes / 60, minutes % 60);
}

void warm_up(sweep::Sweep& sweep, const Plan& plan, std::span<const sweep::Trial> pending, unsigned times) {
  const auto smallest =
      std::ranges::find_first_of(plan.design.settings, pending, {}, {}, &sweep::Trial::setting);
  for (; times > 0 && !pending.empty() && !sweep.is_interrupted(); --times) {
    say("warming up at " + sweep::name_of(*smallest));
    sweep.warm_up(*smallest);
  }
}

std::vector<sweep::Trial> missing(const sweep::Folder& folder, std::vector<sweep::Trial> trials) {
  std::erase_if(trials, [&](const sweep::Trial& trial) { return folder.has(trial); });
  return trials;
}

/// Returns the number of failures; none if it was interrupted.
std::optional<std::size_t> run_here(const sweep::Folder& folder, const Plan& plan,
                                    std::span<const sweep::Trial> pending, const SweepOptions& options) {
  sweep::Sweep sweep{folder, plan.recipe, make_recorder(options)};
  warm_up(sweep, plan, pending,
          options.slurm_task.empty() || options.asks_for_warm_up ? options.warm_ups : 0);
  const std::size_t all = plan.trials.size();
  std::size_t failures = 0;
  for (std::span left{pending}; !left.empty() && !sweep.is_interrupted(); left = left.subspan(1)) {
    const sweep::Trial& trial = left.front();
    say(fmt::format("run {} of {}: {}{}", all - left.size() + 1, all, sweep::name_of(trial.setting),
                    describe_time_left(sweep.time_for(left))));
    const std::string cause = sweep.run(trial);
    if (cause.empty()) continue;
    ++failures;
    say(fmt::format("it failed: {}; its output is in {}", cause, folder.failure(trial).string()));
  }
  if (!sweep.is_interrupted()) return failures;
  say("interrupted; the same command resumes the sweep");
  return {};
}

std::vector<std::string> own_command() {
  std::vector<std::string> words;
  std::ifstream file{"/proc/self/cmdline"};
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  words.front() = own_executable();
  return words;
}

/// Slurm itself requeues a job that was pre-empted, if the site lets it. Others that vanish are submitted
/// again.
std::size_t run_by_slurm(const sweep::Folder& folder, std::vector<sweep::Trial> pending,
                         const SweepOptions& options) {
  constexpr int attempts = 3;
  const sweep::SlurmJobs jobs{folder, own_command(), options.sbatch_options};
  const auto await = [&] {
    jobs.await(
        [](std::size_t left) { say(format_count(left, "job is", "jobs are") + " waiting or running"); });
  };
  await();
  std::vector<sweep::Trial> lost = missing(folder, pending);
  for (int attempt = 0; attempt < attempts && !lost.empty(); ++attempt) {
    jobs.submit(lost);
    say(fmt::format("submitted {}{}; they go on if this is interrupted",
                    format_count(lost.size(), "job", "jobs"),
                    attempt > 0 ? " again, for those that ended without a result" : ""));
    await();
    std::erase_if(lost, [&](const sweep::Trial& trial) {
      return folder.has(trial) || std::filesystem::exists(folder.failure(trial));
    });
  }
  for (const sweep::Trial& trial : lost) jobs.give_up(trial);
  pending = missing(folder, pending);
  for (const sweep::Trial& trial : pending)
    say(fmt::format("{} failed; see {}", trial.name(), folder.failure(trial).string()));
  return pending.size();
}

int run_as_job(Plan plan, const SweepOptions& options) {
  // The job may run in another folder than the sweep.
  const std::filesystem::path list = options.slurm_task;
  const sweep::Folder folder{list.parent_path().parent_path(), sweep::SlurmJobs::own_trial(list)};
  std::erase_if(plan.trials, [&](const sweep::Trial& trial) { return trial.name() != folder.job; });
  try {
    return run_here(folder, plan, missing(folder, plan.trials), options) == 0 ? done : failed;
  } catch (const FileError& error) {
    for (const sweep::Trial& trial : plan.trials) folder.note_failure(trial, error.what());
    throw;
  }
}

/// Earlier commands may have measured others than this one.
bool has_several_points(const sweep::Folder& folder) {
  const std::vector<std::filesystem::path> runs = folder.profiles();
  const auto point_of = [](const std::filesystem::path& run) { return run.stem().stem(); };  // POINT.r1.json
  return std::ranges::adjacent_find(runs, std::not_equal_to{}, point_of) != runs.end();
}

int run_sweep(const SweepOptions& options) {
  const Plan plan = make_plan(options);
  if (!options.slurm_task.empty()) return run_as_job(plan, options);
  make_recorder(options);  // for its errors, before a folder is made
  if (!plan.recipe.environment.contains("PATH"))
    find_program(plan.recipe.filled(plan.design.settings.front()).command.front());
  if (options.uses_slurm) find_program("sbatch");
  const sweep::Folder folder{options.folder};
  const sweep::Claim claim{folder, plan.recipe};

  const std::vector<sweep::Trial> pending = missing(folder, plan.trials);
  const std::size_t all = plan.trials.size();
  sweep::check_build(folder);
  // Jobs start later, and must find the build that is there now.
  if (options.uses_slurm) {
    for (const sweep::Setting& setting : plan.design.settings)
      sweep::note_build(folder, plan.recipe.filled(setting).command);
  }
  if (pending.size() < all)
    say(fmt::format("{} has {} of the {} runs already", options.folder, all - pending.size(), all));
  const std::optional<std::size_t> failures =
      options.uses_slurm ? run_by_slurm(folder, pending, options) : run_here(folder, plan, pending, options);
  if (!failures) return failed;
  if (*failures > 0)
    say(fmt::format("{} of {} runs failed; the same command tries them again", *failures, all));
  if (*failures == 0 && options.budget &&
      !run_further_points({folder, plan.recipe, make_recorder(options), options.repetitions}, plan.target,
                          scaled(1s, *options.budget)))
    return failed;
  if (*failures < all)
    say(fmt::format("{} {}; next: hetscope {} {}", pending.empty() && !options.budget ? "kept" : "measured",
                    format_count(options.budget ? folder.profiles().size() : all - *failures, "run", "runs"),
                    has_several_points(folder) ? "model" : "compare BASE", options.folder));
  return *failures > 0 ? failed : done;
}

}  // namespace

void add_sweep(CLI::App& app, std::span<char* const> tail, int& exit_status) {
  const auto options = std::make_shared<SweepOptions>();
  CLI::App* command = app.add_subcommand("sweep", "Record a program over a grid of parameters, to model it");
  const auto add_list = [&](const char* name, std::vector<std::string>& words, const char* form,
                            const char* help) {
    command->add_option(name, words, help)->type_name(form)->allow_extra_args(false);
  };
  command
      ->add_option("-o,--output", options->folder,
                   "The folder for the sweep. It must be new or empty, or hold a sweep to resume or extend")
      ->type_name("DIR")
      ->required();
  add_list("--param", options->axes, "NAME=VALUES",
           "A parameter and its values, as in n=1,2,4 or n=100..500+100 or n=1..64x2");
  command->add_flag("--sparse", options->is_sparse,
                    "In place of the whole grid, vary one parameter at a time from the smallest values, and "
                    "add a few other points");
  add_list("--point", options->points, "NAME=VALUE,...", "Also run this point, as in n=300,p=8");
  add_list("--env", options->variables, "NAME=VALUE",
           "Set an environment variable, as in OMP_NUM_THREADS={p}");
  command->add_option("--repeat", options->repetitions, "How often to run each point")
      ->type_name("N")
      ->capture_default_str()
      ->check(CLI::Range(1U, 10'000U));
  command->add_option("--warm-up", options->warm_ups, "How many runs to discard at the start")
      ->type_name("N")
      ->capture_default_str();
  command->add_option("--seed", options->seed, "The seed of the random order of the runs")
      ->type_name("N")
      ->capture_default_str();
  command->add_option("--timeout", options->timeout, "End a run that takes longer")->type_name("SECONDS");
  command->add_option("--region", options->region, "Keep only the time in this function or range")
      ->type_name("NAME");
  add_rate_option(*command, options->rate);
  CLI::Option* metrics =
      command
          ->add_option("--metrics", options->metrics,
                       "Count the metrics in this file for each kernel, in one more run at each point")
          ->type_name("FILE");
  add_simulate_flag(*command, options->simulates)->needs(metrics);
  CLI::Option* slurm = command->add_flag("--slurm", options->uses_slurm,
                                         "Submit the runs to Slurm as a job array, and wait for it");
  command
      ->add_option("--sbatch", options->sbatch_options, "An option for sbatch, as in --sbatch=--ntasks={p}")
      ->type_name("OPTION")
      ->allow_extra_args(false)
      ->check([](const std::string& option) {
        return option.starts_with("--cluster=") || option.starts_with("--clusters") ||
                       option.starts_with("-M")
                   ? "the jobs must run on the cluster that the sweep asks"
                   : "";
      })
      ->needs(slurm);
  CLI::Option* budget =
      command
          ->add_option(
              "--budget", options->budget,
              "After the grid, spend at most this time on further points that improve the prediction")
          ->type_name("SECONDS")
          ->check(CLI::Range(0.0, 1e9))
          ->excludes(slurm);
  budget->needs(
      command
          ->add_option("--predict", options->target,
                       "The point that the further points are to predict. None of them lies beyond it")
          ->type_name("NAME=VALUE,...")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->needs(budget));
  command->add_option("--slurm-task", options->slurm_task)->group("");
  command->prefix_command();
  command->footer(
      "The command follows the options, with {NAME} for each parameter. Example:\n"
      "  hetscope sweep -o runs --param n=1000..16000x2 --param p=1,2,4 -- mpirun -np {p} ./solver {n}");
  command->callback([options, command, tail, &exit_status] {
    options->command = command_to_record(*command, tail);
    options->asks_for_warm_up = command->count("--warm-up") > 0;
    exit_status = run_sweep(*options);
  });
}

}  // namespace hetscope::cli

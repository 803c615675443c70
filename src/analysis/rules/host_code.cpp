#include <set>

#include <fmt/format.h>

#include "analysis/index/named_paths.hpp"
#include "analysis/rules/rules.hpp"
#include "analysis/rules/support/functions.hpp"
#include "analysis/rules/support/python_code.hpp"
#include "analysis/rules/support/sampled_code.hpp"
#include "analysis/rules/support/untraced.hpp"
#include "analysis/thresholds.hpp"
#include "report/causes.hpp"
#include "report/python_spots.hpp"
#include "trace/waiting_paths.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {
namespace {

/// All allocations and frees of device memory go together.
Candidate allocations(const Evidence& evidence) {
  Candidate candidate;
  for (const PathId path : evidence.paths.ids()) {
    const Meaning meaning = evidence.meanings[path];
    if (meaning == Meaning::allocate || meaning == Meaning::free)
      candidate.change.cuts.push_back({path, Activity::host});
  }
  // The function that costs most over all its callers names them.
  CostByPath costs;
  for (const Change::Cut& cut : candidate.change.cuts)
    costs.book(cut.path, {.time = evidence.critical(cut.path, cut.activity)});
  if (!candidate.change.cuts.empty()) candidate.path = group_causes(evidence.paths, costs).front().path;
  return candidate;
}

/// Whether the trace shows that the host was there, but not in which code.
bool is_untraced(const Evidence& evidence, const Candidate& candidate) {
  const Frame& frame = evidence.paths.frame(candidate.path);
  const bool is_sampled = evidence.report.sample_period > Duration{};
  return candidate.path == evidence.named.unexplained || frame.name == step_frame ||
         frame.name == frame_names::unsampled ||
         (candidate.is_own_code && !is_sampled && frame.file.empty() && is_user_code(frame.origin) &&
          !passes(evidence.paths, candidate.path, frame_names::framework_operator) &&
          !passes(evidence.paths, candidate.path, frame_names::compilation) &&
          !passes(evidence.paths, candidate.path, frame_names::data_loader));
}

Candidates propose_host_code(const Evidence& evidence, const Exchanges& exchanges) {
  Candidates candidates;
  add_if_costly(evidence, allocations(evidence), candidates);
  for (Candidate& candidate : costly_functions(evidence, exchanges)) {
    if (is_untraced(evidence, candidate) &&
        evidence.paths.frame(candidate.path).name != frame_names::unsampled)
      candidate.remark = locate_untraced(evidence, exchanges, candidate.path);
    place_data_loader(evidence, candidate);
    if (candidate.path == evidence.named.unexplained) candidate.name = "[untraced host code]";
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

std::string main_part(const Facts& facts) {
  const CallTree& paths = facts.evidence.paths;
  CostByPath costs;
  for (const auto& [path, activity, share] : facts.candidate.change.cuts)
    costs.book(path, {.time = facts.evidence.all(path, activity)});
  const Cause cause = group_causes(paths, costs).front();
  const std::string_view name =
      cause.name == paths.frame(facts.candidate.path).name ? cause.inside : cause.name;
  if (name.empty() || name == frame_names::unsampled ||
      ratio(cause.cost.time, facts.total) < thresholds::majority)
    return "";
  return fmt::format("Most of it is in {}. ", short_name(name));
}

/// The share of the cost that lies in operators which take long for each call, and launch no task.
double share_of_computation(const Facts& facts) {
  const Evidence& evidence = facts.evidence;
  return facts.share_where([&](PathId path) {
    if (is_in_python(evidence.paths, path)) return computes_in_operator(evidence.paths, path);
    return !evidence.launches_tasks[path] &&
           evidence.paths.frame(path).name.starts_with(frame_names::operator_prefix) &&
           evidence.all(path, Activity::host) >
               thresholds::least_computation * static_cast<Duration::rep>(evidence.visits[path].count);
  });
}

constexpr frame_names::Parts<11> one_sided_calls{"MPI_Win_flush",
                                                 "MPI_Win_lock",
                                                 "MPI_Win_unlock",
                                                 "MPI_Put",
                                                 "MPI_Get",
                                                 "MPI_Rput",
                                                 "MPI_Rget",
                                                 "MPI_Accumulate",
                                                 "MPI_Raccumulate",
                                                 "MPI_Fetch_and_op",
                                                 "MPI_Compare_and_swap"};

/// For costs that lie in the calls of one API; else nothing.
std::string_view step_for_calls(const Facts& facts) {
  const auto mostly = [&](std::initializer_list<Meaning> meanings) {
    return facts.share_in_calls(meanings) > thresholds::telling_share;
  };
  if (mostly({Meaning::allocate, Meaning::free}))
    return "It allocates and frees device memory: hoist the allocation out of the work that repeats, or "
           "reuse a pool.";
  if (mostly({Meaning::build})) return "It builds device code in the steady state: do so once, before.";
  if (facts.share_below(std::array{std::string_view{"MPI_File_"}}) > thresholds::telling_share)
    return "This is file access, not waiting: read and write less or less often, or overlap it with work.";
  if (mostly({Meaning::communicate}) && facts.evidence.report.contention)
    return "Ranks spin here while their peers wait for a core, so judge it only once each has its own.";
  if (facts.share_below(one_sided_calls) > thresholds::telling_share)
    return "A one-sided call may wait until its target calls MPI, and the trace does not tell that from the "
           "transfer. Let the targets call MPI more often, or turn on the library's asynchronous progress.";
  if (mostly({Meaning::communicate}))
    return "This is transfer, not waiting: send fewer and larger messages, or overlap them with work.";
  if (mostly({Meaning::synchronise, Meaning::stand_by})) {
    return facts.total > thresholds::longest_thread_call *
                             static_cast<Duration::rep>(facts.visits(Activity::host).count)
               ? "It waits for a timer, or for something that the recording does not show, such as the "
                 "network."
               : "This is the threads' overhead: synchronise less often, over larger pieces of work.";
  }
  const Evidence& evidence = facts.evidence;
  std::set<PathId> pageable;
  for (const PathId path : evidence.paths.ids()) {
    if (frame_names::has_any(evidence.paths.frame(path).name, frame_names::pageable_copy))
      pageable.insert(evidence.paths.parent(path));
  }
  const auto is_slow_copy = [&](PathId path) {
    // Only for CUDA does a trace say which memory is pageable.
    const std::string& name = evidence.paths.frame(path).name;
    return evidence.meanings[path] == Meaning::launch && name.find("Memcpy") != std::string::npos &&
           (pageable.contains(path) || !name.starts_with("cu")) &&
           evidence.all(path, Activity::host) > 2 * evidence.fixed(path, Activity::host);
  };
  if (facts.share_where(is_slow_copy) > thresholds::telling_share)
    return "Beyond the copy itself, the call stages pageable memory or faults it in: copy from and to pinned "
           "memory.";
  return {};
}

/// For PyTorch's own code; else nothing.
std::string_view step_for_framework(const Facts& facts) {
  const auto mostly = [&](std::span<const std::string_view> frames) {
    return facts.share_below(frames) > thresholds::telling_share;
  };
  const bool has_device = !facts.evidence.devices.empty();
  if (mostly(frame_names::data_loader))
    return "The loop waits for its input: add loader workers (num_workers), so that batches are ready ahead "
           "of time.";
  if (mostly(frame_names::compilation))
    return "torch.compile is compiling here: run the code once before you measure. If it compiles again and "
           "again, TORCH_LOGS=recompiles says why.";
  if (share_of_computation(facts) > thresholds::telling_share) {
    if (!has_device && facts.evidence.report.sample_period > Duration{})
      return "This is real computation: only smaller shapes, a lower precision or a GPU make it shorter.";
    return has_device ? "These operators compute on the CPU: move their tensors to the device first, or "
                        "prepare them in loader workers."
                      : "This is real computation in PyTorch's own kernels: only smaller shapes, a lower "
                        "precision or a GPU make it shorter. If it runs on a GPU already, the trace lacks "
                        "those records.";
  }
  if (mostly(frame_names::optimiser_step) && facts.share_below(frame_names::fused_optimiser) == 0)
    return "Use a fused optimiser (fused=True), which updates all parameters in a few calls.";
  if (mostly(frame_names::gradient_reset) && facts.share_below(frame_names::fill) > 0)
    return "Set the gradients to None (set_to_none=True) instead of filling them.";
  if (mostly(frame_names::compiled_graph) && has_device)
    return "The code is compiled, but still launches its kernels one by one: compile it with "
           "mode=\"reduce-overhead\".";
  if (mostly(frame_names::framework_operator))
    return "The framework's time per operator sets the pace: use torch.compile, or larger batches.";
  return {};
}

/// The share of the cost that lies in the sleeps of functions which also poll a device.
double share_between_polls(const Facts& facts) {
  if (facts.evidence.polls.empty()) return 0;
  const CallTree& paths = facts.evidence.paths;
  const auto caller = [&](PathId path) { return paths.frame(programs_caller(paths, path)).function(); };
  std::set<Frame::Function> pollers;
  for (const PathId call : facts.evidence.polls) pollers.insert(caller(call));
  return facts.share_where([&](PathId path) {
    while (path != CallTree::root && !frame_names::has_any(paths.frame(path).name, frame_names::any_sleep))
      path = paths.parent(path);
    return path != CallTree::root && pollers.contains(caller(paths.parent(path)));
  });
}

std::string step_for_host_code(const Facts& facts) {
  const Evidence& evidence = facts.evidence;
  if (share_between_polls(facts) > thresholds::telling_share)
    return "It sleeps between its polls of the device, so it goes on some time after the work has ended: "
           "wait with a blocking call instead, or sleep for less time.";
  if (std::string step = step_for_python(facts); !step.empty()) return step;
  for (const std::string_view step : {step_for_calls(facts), step_for_framework(facts)}) {
    if (!step.empty()) return std::string{step};
  }
  if (facts.share_where([&](PathId path) { return is_spinning(evidence.paths, path); }) >
      thresholds::telling_share)
    return "It spins, which is waiting and not work: shorten what it waits for, and if that is a lock, take "
           "it less often. With a blocking call in its place, the report shows what it waits for.";
  if (ratio(facts.blocked, facts.total) + facts.share_below(frame_names::sleep) > thresholds::majority)
    return "It is blocked in I/O, a sleep or a lock: do that ahead of time, or on another thread.";
  const auto is_plain_launch = [&](PathId path) {
    return evidence.meanings[path] == Meaning::launch &&
           evidence.all(path, Activity::host) <= 2 * evidence.fixed(path, Activity::host);
  };
  if (facts.share_where(is_plain_launch) > thresholds::telling_share) {
    return facts.visits(Activity::host).count >= thresholds::fewest_short_tasks
               ? "Most of it is the fixed cost of each call: make the kernels and copies fewer and larger, "
                 "or replay them as a graph."
               : "That is the driver's own cost for so few calls, which only more work for each makes up "
                 "for.";
  }
  if (facts.share_in_calls({Meaning::launch}) > thresholds::telling_share)
    return fmt::format(
        "These calls take far longer than a launch does, so the driver waits or works in them. {}",
        evidence.report.sample_period > Duration{}
            ? "It may be moving memory to the device, or waiting for earlier work."
            : "The trace does not say for what: sample the host to see it.");
  if (is_call(evidence.paths.frame(facts.candidate.path).origin))
    return "Call it less often, or once before the work that repeats.";
  if (evidence.paths.frame(facts.candidate.path).name.starts_with("[lib") &&
      evidence.paths.frame(facts.candidate.path).is_named)
    return "The samples end in this library, so they do not say which of your code calls it: sample whole "
           "call stacks.";
  if (facts.candidate.spot)
    return python_spot_of(evidence.paths, facts.candidate.spot->leaves.front())
               ? step_for_python_spot(facts)
               : step_for_hot_spot(facts, *facts.candidate.spot);
  const std::string part = main_part(facts);
  if (evidence.launches_tasks[facts.candidate.path])
    return part +
           "The device runs dry while it prepares launches: give each launch more work, prepare them once, "
           "or replay them as a graph.";
  return part +
         (evidence.devices.empty()
              ? "The run waits for it: spread it over more threads, or keep results that it computes again."
              : "The device waits for it: do it while the device works on the launches before, or move it to "
                "the device.");
}

std::string advise_on_host_code(const Facts& facts) {
  const Evidence& evidence = facts.evidence;
  const Candidate& candidate = facts.candidate;
  if (is_untraced(evidence, candidate)) {
    const std::string& how = evidence.trace.stack_advice;
    return fmt::format("The run waits {} for host code that the trace does not show.{} To see which, {}.",
                       format_time(time_cut(candidate.change, evidence.critical)), candidate.remark,
                       how.empty() ? "mark or sample that code" : how);
  }
  if (candidate.spot)
    return fmt::format("{} {}{}", describe_hot_spot(facts, *candidate.spot), step_for_host_code(facts),
                       facts.imbalance());
  std::uint64_t calls = 0;
  for (const PathId path : evidence.paths.ids()) {
    if (evidence.paths.frame(path).function() == evidence.paths.frame(candidate.path).function())
      calls += evidence.visits[path].count;
  }
  // Allocations and frees go together, whatever their names.
  if (const Meaning meaning = evidence.meanings[candidate.path];
      meaning == Meaning::allocate || meaning == Meaning::free)
    calls = facts.visits(Activity::host).count;
  return fmt::format("It takes {} of the host's time{}{}. {}{}", format_time(facts.total),
                     calls > 0 ? " in " + format_count(calls, "call", "calls") : "", facts.on_ranks(),
                     step_for_host_code(facts), facts.imbalance());
}

}  // namespace

constexpr Rule host_code{.info = {"host_code"},
                         .propose = propose_host_code,
                         .advise = advise_on_host_code,
                         .locate = locate_calls};

}  // namespace hetscope::rules

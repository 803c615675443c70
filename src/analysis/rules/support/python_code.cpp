#include "analysis/rules/support/python_code.hpp"

#include <fmt/format.h>

#include <cmath>

#include "analysis/index/named_paths.hpp"
#include "analysis/thresholds.hpp"
#include "base/text.hpp"
#include "report/causes.hpp"
#include "report/python_spots.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {
namespace {

template <std::size_t Count>
bool is_mostly_below(const Facts& facts, const frame_names::Parts<Count>& frames) {
  return facts.share_below(frames) > thresholds::majority;
}

Duration time_holding_gil(const Facts& facts) {
  Duration time{};
  for (const Cut& cut : facts.candidate.change.cuts) time += facts.evidence.holding_gil[cut.path];
  return time;
}

/// Workers share the work among them, while the cores last, until the rest of the run sets the pace.
std::string price_workers(const Facts& facts, std::string_view setting) {
  const Evidence& evidence = facts.evidence;
  const auto ranks = static_cast<Duration::rep>(evidence.report.ranks);
  const Duration steady = evidence.report.verdict.undisturbed();
  const Duration rest = std::max(steady - facts.saving, steady / thresholds::least_rest_part);
  const Duration work = std::max(facts.busiest.time, facts.total / ranks);
  const auto cores = std::max<Duration::rep>(static_cast<Duration::rep>(evidence.cores) / ranks, 1);
  const Duration least =
      std::max(rest, (scaled(work, 1 - ratio(facts.blocked, facts.total)) + steady - facts.saving) / cores);
  const auto workers = std::lround(evidence.workers / static_cast<double>(ranks));
  const auto wanted =
      std::min(static_cast<long>(std::ceil(ratio(work, least))), thresholds::most_advised_workers);
  const Duration saving = steady - std::max(least, work / std::max(wanted, 1L));
  if (wanted <= workers || evidence.is_negligible(saving)) {
    return fmt::format("More than {} would gain nothing on {}: make it faster, or keep its results.",
                       format_count(workers, "worker", "workers"), format_count(cores, "core", "cores"));
  }
  return fmt::format(
      "With {}={} in place of {}, the saving would be {}{}.", setting, wanted, workers,
      format_share(saving, steady),
      least > rest ? fmt::format(", which is all that {} allow", format_count(cores, "core", "cores")) : "");
}

}  // namespace

void place_data_loader(const Evidence& evidence, Candidate& candidate) {
  const CallTree& paths = evidence.paths;
  const Frame& frame = paths.frame(candidate.path);
  if (!frame.file.empty() || !frame_names::has_any(frame.name, frame_names::data_loader)) return;
  CostByPath by_line;
  for (const Cut& cut : candidate.change.cuts)
    by_line.book(programs_caller(paths, cut.path), {.time = evidence.all(cut.path, cut.activity)});
  const Cause most = group_causes(paths, by_line).front();
  if (paths.frame(most.path).is_interpreted && passes(paths, most.path, frame_names::data_loader) &&
      ratio(most.cost.time, by_line.total().time) > thresholds::majority)
    candidate.path = most.path;
}

std::string step_for_python(const Facts& facts) {
  using frame_names::Parts;
  if (facts.evidence.report.sample_period == Duration{}) return {};
  if (const Duration held = time_holding_gil(facts);
      ratio(held, facts.saving) > thresholds::majority &&
      !is_mostly_below(facts, Parts<1>{frame_names::loader_worker})) {
    return fmt::format(
        "It holds the GIL, and other threads wait {} for that. Move it to a process of its own, or run it "
        "less often.",
        format_time(held));
  }
  if (is_mostly_below(facts, Parts<2>{"DataLoaderIter.__init__", "DataLoaderIter._shutdown_workers"}))
    return "The data loader starts new workers for each epoch: keep them, with persistent_workers=True.";
  if (is_mostly_below(facts, frame_names::data_loader))
    return "The loop waits for its input. " + price_workers(facts, "num_workers");
  if (is_mostly_below(facts, Parts<1>{frame_names::pool_worker}))
    return "The program waits for its pool. " + price_workers(facts, "processes");
  if (is_mostly_below(facts, Parts<1>{frame_names::compiler}))
    return "It compiles again and again, as it does for each new shape of its inputs: keep their shapes the "
           "same.";
  const Frame& frame = facts.evidence.paths.frame(facts.candidate.path);
  if (frame.name.starts_with(frame_names::package_threads_prefix))
    return "That is the computation which the program asks of this package: only less of it, a lower "
           "precision or a GPU make it shorter.";
  if (frame.name == frame_names::gil)
    return "Threads pass the GIL back and forth: use fewer of them, or processes.";
  if (frame.origin == Origin::library &&
      starts_with_any(frame.name, {frame_names::import_prefix, frame_names::interpreter}))
    return "Each Python process pays that once: start fewer, or import less in them.";
  const bool is_loop = facts.candidate.spot && facts.candidate.spot->loop;
  if (is_loop && facts.share_below(frame_names::element_access) > thresholds::element_access_share)
    return "It takes a tensor's elements one by one, and pays for an operator each time: use operations on "
           "the whole tensor.";
  return {};
}

std::string step_for_python_spot(const Facts& facts) {
  const CallTree& paths = facts.evidence.paths;
  const Frame& frame = paths.frame(facts.candidate.path);
  if (frame.origin == Origin::library && frame.is_interpreted)
    return "That is a package's code: call it less often or on less data.";
  const double in_libraries = facts.share_where([&](PathId path) {
    const Frame& own = paths.frame(without_system(paths, path));
    return own.origin == Origin::library && !own.is_interpreted;
  });
  if (in_libraries > thresholds::majority)
    return "That is a library's native code: give it less data or smaller types, and avoid temporary arrays.";
  if (facts.share_where([&](PathId path) { return paths.frame(path).origin == Origin::system; }) >
      thresholds::majority)
    return "That time is in the functions that it calls: call them less often, or on more data at once.";
  return "That time is the interpreter's and its built-in functions': use operations on whole arrays, or "
         "compile it, as with Numba or Cython.";
}

}  // namespace hetscope::rules

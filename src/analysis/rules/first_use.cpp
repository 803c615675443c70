#include <fmt/format.h>
#include "analysis/rules/rules.hpp"
#include "analysis/thresholds.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {
namespace {

/// All go together, since one call ahead of time removes them all.
Candidates propose_warming_up(const Evidence& evidence, const Exchanges& /*exchanges*/) {
  Candidate candidate{.is_one_off = true};
  for (const PathId path : evidence.paths.ids()) {
    if (evidence.all(path, Activity::first_use) > Duration{} &&
        !evidence.named.is_profiler(evidence.paths, path))
      candidate.change.cuts.push_back({path, Activity::first_use});
  }
  Candidates candidates;
  add_if_costly(evidence, std::move(candidate), candidates);
  return candidates;
}

std::string advise_on_first_uses(const Facts& facts) {
  const bool starts_cuda = facts.share_below(std::array{frame_names::starting_cuda}) > thresholds::majority;
  return fmt::format(
      "{} {}{} to {} first used, and a longer run pays that only once. To time the rest, run the same work "
      "once before you measure.",
      starts_cuda ? "CUDA takes" : "Kernels and libraries take", format_time(facts.total), facts.on_ranks(),
      starts_cuda ? "start when it is" : "load or compile when they are");
}

}  // namespace

constexpr Rule first_use{.info = {.key = "first_use", .label = "first use"},
                         .propose = propose_warming_up,
                         .advise = advise_on_first_uses,
                         .locate = locate_costs};

}  // namespace hetscope::rules

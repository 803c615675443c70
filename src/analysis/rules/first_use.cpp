#include <fmt/format.h>
#include "analysis/rules/rules.hpp"

namespace hetscope::rules {
namespace {

/// All go together, since one call ahead of time removes them all.
Candidates propose_warming_up(const Evidence& evidence, const Exchanges& /*exchanges*/) {
  Candidate candidate{.is_one_off = true};
  for (const PathId path : evidence.paths.ids()) {
    if (evidence.all(path, Activity::first_use) > Duration{})
      candidate.change.cuts.push_back({path, Activity::first_use});
  }
  Candidates candidates;
  add_if_costly(evidence, std::move(candidate), candidates);
  return candidates;
}

std::string advise_on_first_uses(const Facts& facts) {
  return fmt::format(
      "Kernels and libraries take {}{} to load or compile when they are first used, and a longer run pays "
      "that "
      "only once. To time the rest, run the same work once before you measure.",
      format_time(facts.total), facts.on_ranks());
}

}  // namespace

constexpr Rule first_use{.info = {.key = "first_use", .label = "first use"},
                         .propose = propose_warming_up,
                         .advise = advise_on_first_uses,
                         .locate = locate_costs};

}  // namespace hetscope::rules

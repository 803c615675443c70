#include <fmt/format.h>
#include "analysis/rules/rules.hpp"

namespace hetscope::rules {
namespace {

/// A migration has no time of its own: it lies in the kernel or the host code that touched the page.
Candidates propose_prefetching(const Evidence& evidence, const Exchanges& /*exchanges*/) {
  Candidate candidate{.name = "managed memory", .is_hidden = true};
  Cost all;
  for (const auto& [kernel, cost] : evidence.migrating) {
    all += cost;
    if (kernel == CallTree::root) continue;
    candidate.change.cuts.push_back(
        {kernel, Activity::kernel, std::min(ratio(cost.time, evidence.all(kernel, Activity::kernel)), 1.0)});
  }
  if (const auto outside = evidence.migrating.find(CallTree::root); outside != evidence.migrating.end()) {
    Duration host{};
    for (const PathId path : evidence.paths.ids()) host += evidence.all(path, Activity::host);
    for (const PathId path : evidence.paths.ids()) {
      if (evidence.all(path, Activity::host) > Duration{})
        candidate.change.cuts.push_back(
            {path, Activity::host, std::min(ratio(outside->second.time, host), 1.0)});
    }
  }
  candidate.remark =
      fmt::format("{} move {} in {}, while the kernel or host code that touched the page waits.",
                  format_count(all.count, "page migration", "page migrations"), format_bytes(all.bytes),
                  format_time(all.time));
  Candidates candidates;
  add_if_costly(evidence, std::move(candidate), candidates);
  return candidates;
}

std::string advise_prefetching(const Facts& facts) {
  return facts.candidate.remark +
         " Handling the faults costs more, which the trace does not show. Prefetch the data with "
         "cudaMemPrefetchAsync, or keep it on one side.";
}

}  // namespace

constexpr Rule page_migration{.info = {.key = "page_migration", .label = "page migrations"},
                              .propose = propose_prefetching,
                              .advise = advise_prefetching,
                              .locate = locate_costs};

}  // namespace hetscope::rules

#include <fmt/format.h>

#include "analysis/rules/rules.hpp"
#include "analysis/thresholds.hpp"
#include "report/causes.hpp"

namespace hetscope::rules {
namespace {

/// The kernel's time in the calls that hand memory back to it.
CostByPath releases(const Evidence& evidence) {
  constexpr auto calls = std::to_array<std::string_view>({"munmap", "brk", "madvise"});
  CostByPath costs;
  for (const PathId path : evidence.paths.ids()) {
    const Frame& frame = evidence.paths.frame(path);
    if (evidence.in_system[path] > Duration{} && frame.origin == Origin::system &&
        std::ranges::count(calls, frame.name) > 0)
      costs.book(path, {.time = evidence.in_system[path]});
  }
  return costs;
}

/// Each loop or function that touches the memory is one place.
Places locate_faults(const Evidence& evidence, const Exchanges& /*exchanges*/, const Candidate& candidate) {
  CostByPath faults;
  for (const Cut& cut : candidate.change.cuts) {
    if (cut.activity == Activity::page_fault)
      faults.book(cut.path, {.time = evidence.all(cut.path, cut.activity)});
  }
  Places places;
  for (const HotSpot& spot : find_hot_spots(evidence.paths, faults)) {
    if (places.empty() || !evidence.is_negligible(spot.cost.time))
      places.push_back({spot.path, spot.leaves, spot.cost.time, cutting(spot.leaves, Activity::page_fault)});
  }
  return places;
}

Candidates propose_fewer_faults(const Evidence& evidence, const Exchanges& exchanges) {
  const CostByPath freed = releases(evidence);
  Candidate again;
  Candidate first;
  for (const PathId path : evidence.paths.ids()) {
    const Duration time = evidence.all(path, Activity::page_fault);
    if (time == Duration{}) continue;
    // Faults also repeat when the kernel moves pages, so only a release proves that memory was freed.
    const bool is_repeated =
        freed.total().time > Duration{} && ratio(evidence.repeated_faults[path], time) > thresholds::majority;
    (is_repeated ? again : first).change.cuts.push_back({path, Activity::page_fault});
  }
  Candidates candidates;
  for (Candidate* candidate : {&again, &first}) {
    if (candidate->change.cuts.empty()) continue;
    candidate->path = locate_faults(evidence, exchanges, *candidate).front().path;
    for (const auto& [path, cost] : freed) {
      if (candidate == &again) candidate->change.cuts.push_back({path, Activity::host});
    }
    add_if_costly(evidence, std::move(*candidate), candidates);
  }
  return candidates;
}

/// As in "solve (cg.c:12) and step (main.c:40)".
std::string functions_with_most(const CallTree& paths, const CostByPath& costs) {
  CostByPath by_caller;
  for (const auto& [path, cost] : costs) {
    // The loader frees memory too, before any code of the program runs.
    const PathId caller = programs_caller(paths, path);
    by_caller.book(caller == CallTree::root ? path : without_wrappers(paths, caller), cost);
  }
  std::vector<std::string> names;
  for (const Cause& cause : group_causes(paths, by_caller)) {
    const Frame& frame = paths.frame(cause.path);
    const std::string line = lines_of(frame, {frame.line, frame.line});
    names.push_back(short_name(frame.name) + (line.empty() ? "" : " (" + line + ")"));
  }
  const std::size_t others = names.size() - std::min(names.size(), thresholds::most_named_places);
  names.resize(names.size() - others);
  if (others > 0) names.push_back(format_count(others, "other function", "other functions"));
  return in_a_row(names);
}

std::string advise_on_faults(const Facts& facts) {
  const Evidence& evidence = facts.evidence;
  if (std::ranges::count(facts.candidate.change.cuts, Activity::host, &Cut::activity) == 0) {
    return fmt::format(
        "The operating system takes {}{} to provide the pages of memory that is touched for the first time. "
        "Use less "
        "memory, reuse it, or ask for huge pages, as with GLIBC_TUNABLES=glibc.malloc.hugetlb=1.{}",
        format_time(facts.total), facts.on_ranks(),
        evidence.report.totals.migrations.count > 0
            ? " Managed memory also faults whenever it comes back from the device: prefetch it."
            : "");
  }
  return fmt::format(
      "Memory is freed and then faulted in again, which takes the operating system {}{}. It is freed in {}. "
      "Allocate "
      "it once and reuse it, or have malloc keep it, with MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1.",
      format_time(facts.total), facts.on_ranks(), functions_with_most(evidence.paths, releases(evidence)));
}

}  // namespace

constexpr Rule page_faults{.info = {.key = "page_faults", .label = "page faults"},
                           .propose = propose_fewer_faults,
                           .advise = advise_on_faults,
                           .locate = locate_faults};

}  // namespace hetscope::rules

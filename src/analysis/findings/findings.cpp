#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "analysis/findings/findings.hpp"
#include "analysis/findings/gatherer.hpp"
#include "analysis/findings/hints.hpp"
#include "analysis/graph/replay.hpp"
#include "analysis/rules/rules.hpp"
#include "analysis/thresholds.hpp"
#include "report/causes.hpp"

namespace hetscope {
namespace {

using rules::Evidence;
using thresholds::most_of;

struct Proposal {
  const rules::Rule* rule = nullptr;
  rules::Candidate candidate;
  Finding finding;
};

/// The class that takes most of the new critical path, and its main cause if it has one.
void find_next(const Evidence& evidence, const TimeByCost& critical, Finding& finding) {
  std::array<CostByPath, cost_classes.size()> by_class;
  for (const auto& [cost, time] : critical) {
    const Piece piece{.path = cost.first, .activity = cost.second};
    const auto index = static_cast<std::size_t>(piece.activity);
    // Delays are the host's to hide.
    if (time > Duration{})
      by_class.at(index < by_class.size() ? index : 0).book(entry_of(piece, evidence.named), {.time = time});
  }
  const auto* const most =
      std::ranges::max_element(by_class, {}, [](const CostByPath& l) { return l.total().time; });
  finding.next_bound = static_cast<CostClass>(most - by_class.begin());
  const std::vector<Cause> causes = group_causes(evidence.paths, *most);
  // What a wait takes beyond its tasks is its wake-up, which nobody can speed up.
  if (causes.empty() || evidence.meanings[causes.front().path] == Meaning::wait) return;
  if (ratio(causes.front().cost.time, most->total().time) > thresholds::next_cause_share)
    finding.next_cause = causes.front().path;
}

/// Drops those that lie within a higher one. A diagnosis takes the place of a function that is hardly more.
std::vector<Proposal> without_repeats(const Evidence& evidence, std::vector<Proposal> priced) {
  const auto lies_in = [&](const Proposal& part, const Proposal& whole) {
    return !part.candidate.is_hidden &&
           rules::share_within(evidence, part.candidate.change, whole.candidate.change) > most_of;
  };
  std::vector<Proposal> kept;
  for (auto next = priced.begin(); next != priced.end(); ++next) {
    const bool is_explained =
        !next->candidate.is_diagnosis && std::any_of(next + 1, priced.end(), [&](const Proposal& p) {
          return p.candidate.is_diagnosis && lies_in(*next, p) &&
                 ratio(p.finding.saving, next->finding.saving) > most_of;
        });
    if (!is_explained &&
        std::ranges::none_of(kept, [&](const Proposal& higher) { return lies_in(*next, higher); }))
      kept.push_back(std::move(*next));
  }
  return kept;
}

/// Orders them. A line that has all but a negligible part of the saving is the finding's only one.
void settle_places(const Evidence& evidence, Finding& finding) {
  if (finding.places.empty()) return;
  std::ranges::stable_sort(finding.places, std::greater{}, &Finding::Place::saving);
  const auto [path, saving] = finding.places.front();
  if (!saving || !evidence.is_negligible(finding.saving - *saving) ||
      ratio(*saving, finding.saving) < thresholds::nearly_all)
    return;
  finding.path = path;
  finding.saving = std::min(finding.saving, *saving);
  finding.places.clear();
}

/// Has the rules propose changes, and replays the steady state with them. Each step makes one pass for all of
/// its changes, and the next chooses its own by the savings.
class Pricer {
 public:
  Pricer(const TraceIndex& run, const Graph& graph, const Evidence& evidence, const Change& unprofiled)
      : group_(run.group),
        graph_(graph),
        evidence_(evidence),
        unprofiled_(unprofiled),
        exchanges_(run, graph, evidence.steady) {}

  void price_patterns(std::span<Pattern> patterns) const {
    std::vector<Change> changes;
    std::vector<Pattern*> priced;
    for (const rules::Rule* rule : rules::all) {
      const auto pattern = std::ranges::find(patterns, &rule->info, &Pattern::rule);
      if (pattern == patterns.end()) continue;
      if (pattern->instances.total().count == 0) {
        pattern->saving = Duration{};
      } else if (std::optional<Change> remedy = remedy_of(*rule, pattern->instances)) {
        changes.push_back(std::move(*remedy));
        priced.push_back(&*pattern);
      }
    }
    for (auto pattern = priced.begin(); const Replayed& own : price(std::move(changes)))
      (*pattern++)->saving = own.saving;
  }

  /// Those that save enough, the largest saving first.
  [[nodiscard]] std::vector<Proposal> price_proposals() const {
    static_assert(thresholds::most_priced <= most_critical_paths);
    std::vector<Proposal> proposals = most_promising();
    std::vector<Change> changes;
    for (const Proposal& own : proposals) changes.push_back(own.candidate.change);
    for (auto proposal = proposals.begin(); const Replayed& own : price(std::move(changes), proposals.size()))
      add_finding(own, *proposal++);
    std::erase_if(proposals,
                  [&](const Proposal& own) { return evidence_.is_negligible(own.finding.saving); });
    std::ranges::stable_sort(proposals, std::greater{},
                             [](const Proposal& own) { return own.finding.saving; });
    return proposals;
  }

  /// Gives each line of a finding that has several its own saving.
  void price_places(std::vector<Proposal>& proposals) const {
    std::vector<rules::Places> located(proposals.size());
    group_.in_parallel(proposals.size(), [&](std::size_t index) {
      const Proposal& own = proposals[index];
      if (own.rule->locate != nullptr)
        located[index] = own.rule->locate(evidence_, exchanges_, own.candidate);
    });
    std::vector<std::pair<const rules::Place*, Finding::Place*>> all;
    for (std::size_t index = 0; index < proposals.size(); ++index) {
      if (located[index].size() < 2) continue;
      std::vector<Finding::Place>& places = proposals[index].finding.places;
      places.reserve(located[index].size());
      for (const rules::Place& place : located[index])
        all.emplace_back(&place, &places.emplace_back(place.path));
    }
    std::ranges::stable_sort(all, std::greater{}, [](const auto& own) { return own.first->cost; });
    all.resize(std::min(all.size(), thresholds::most_priced_places));
    std::vector<Change> changes;
    for (const auto& [located_place, place] : all) changes.push_back(located_place->change);
    for (auto place = all.begin(); const Replayed& own : price(std::move(changes)))
      (place++)->second->saving = own.saving;
    for (Proposal& proposal : proposals) settle_places(evidence_, proposal.finding);
    std::ranges::stable_sort(proposals, std::greater{},
                             [](const Proposal& own) { return own.finding.saving; });
  }

  /// A finding may go beyond its pattern's remedy, as one that drops a blocking copy does. One name must not
  /// have a smaller figure as a pattern.
  void cover_findings(std::span<Pattern> patterns, std::span<const Proposal> proposals) const {
    std::vector<Change> changes;
    std::vector<Pattern*> priced;
    for (Pattern& pattern : patterns) {
      Change together;
      std::size_t with_cuts = 0;
      for (const Proposal& own : proposals) {
        if (&own.rule->info != pattern.rule) continue;
        pattern.saving = std::max(pattern.saving, std::optional{own.finding.saving});
        if (own.candidate.change.cuts.empty()) continue;
        rules::add_change(own.candidate.change, together);
        ++with_cuts;
      }
      if (with_cuts < 2) continue;
      rules::tidy(changes.emplace_back(std::move(together)));
      priced.push_back(&pattern);
    }
    for (auto pattern = priced.begin(); const Replayed& own : price(std::move(changes))) {
      (*pattern)->saving = std::max((*pattern)->saving, std::optional{own.saving});
      ++pattern;
    }
  }

  /// A wait that is dropped is all or nothing, so such a change has no curve.
  void add_curves(std::span<Proposal> proposals) const {
    constexpr std::array speedups{1.1, 1.25, 1.5, 2.0, 3.0, 4.0, 8.0, 16.0};
    std::vector<Change> parts;
    std::vector<std::pair<Finding*, double>> points;
    for (Proposal& own : proposals) {
      if (!own.candidate.change.dropped_waits.empty()) continue;
      for (const double speedup : speedups) {
        Change& part = parts.emplace_back(own.candidate.change);
        for (Change::Cut& cut : part.cuts) cut.share *= 1 - 1 / speedup;
        for (Delays& delays : part.delays) delays.share *= 1 - 1 / speedup;
        points.emplace_back(&own.finding, speedup);
      }
    }
    for (auto point = points.begin(); const Replayed& own : replay_all(parts, 0)) {
      point->first->curve.emplace_back(point->second, own.saving);
      ++point;
    }
  }

  /// States the savings that differ under the assumption of this pricer's graph.
  void add_other_savings(Assumption assumption, std::span<Proposal> proposals) const {
    std::vector<Change> changes;
    std::vector<Finding*> priced;
    for (Proposal& own : proposals) {
      // Delays belong to the nodes of one graph.
      if (!own.candidate.change.delays.empty()) continue;
      changes.push_back(own.candidate.change);
      priced.push_back(&own.finding);
    }
    for (auto next = priced.begin(); const Replayed& own : price(std::move(changes))) {
      Finding& finding = **next++;
      if (!differ_notably(own.saving, finding.saving, evidence_.steady.time.length())) continue;
      finding.advice +=
          fmt::format(" {}, this saves {}.", info_of(assumption).condition,
                      evidence_.is_negligible(own.saving) ? "nothing" : "up to " + format_time(own.saving));
    }
  }

  [[nodiscard]] bool rests_on_profiler(const Change& change) const {
    const Verdict& verdict = evidence_.report.verdict;
    // Where a driver's timing of tasks sets the pace, any faster host code would seem to help.
    const bool sets_pace =
        evidence_.trace.own_cost > Duration{} &&
        ratio(verdict.profiler_overhead, verdict.steady) > thresholds::pacing_profiler_share;
    return sets_pace || rules::share_within(evidence_, change, unprofiled_) > thresholds::majority;
  }

 private:
  [[nodiscard]] std::vector<Replayed> replay_all(std::span<const Change> changes,
                                                 std::size_t critical_paths) const {
    std::vector<Replayed> all =
        replay(graph_, evidence_.paths, changes, ReplayScope::steady_state, critical_paths);
    for (Replayed& own : all) own.saving = std::min(own.saving, evidence_.steady.time.length());
    return all;
  }

  [[nodiscard]] std::optional<Change> remedy_of(const rules::Rule& rule, const CostByPath& instances) const {
    if (rule.remedy == nullptr) return {};
    std::vector<PathId> paths;
    for (const auto& [path, cost] : instances) paths.push_back(path);
    Change change = rule.remedy(evidence_, exchanges_, paths);
    rules::tidy(change);
    // Who came late says little if threads had to wait for a core.
    if (evidence_.report.contention && change.cuts.empty() && change.dropped_waits.empty()) return {};
    return change;
  }

  /// No cut saves more than its time on the critical path, unless it reorders waits. No balance saves more
  /// than the work that it moves. Dropped waits have no such bound, and come first.
  [[nodiscard]] std::vector<Proposal> most_promising() const {
    std::array<rules::Candidates, rules::all.size()> by_rule;
    group_.in_parallel(by_rule.size(), [&](std::size_t index) {
      if (const auto propose = rules::all.at(index)->propose)
        by_rule.at(index) = propose(evidence_, exchanges_);
    });
    std::vector<Proposal> proposals;
    for (std::size_t index = 0; index < by_rule.size(); ++index) {
      for (rules::Candidate& candidate : by_rule.at(index))
        proposals.push_back({rules::all.at(index), std::move(candidate)});
    }
    std::ranges::stable_sort(proposals, std::greater{}, [&](const Proposal& own) {
      const Change& change = own.candidate.change;
      return std::pair{!change.dropped_waits.empty(),
                       own.candidate.waited + rules::time_cut(change, evidence_.critical)};
    });
    proposals.resize(std::min(proposals.size(), thresholds::most_priced));
    return proposals;
  }

  void add_finding(const Replayed& changed, Proposal& proposal) const {
    const rules::Candidate& candidate = proposal.candidate;
    proposal.finding = {.rule = &proposal.rule->info,
                        .path = candidate.path,
                        .family = candidate.name,
                        .is_own_code = candidate.is_own_code,
                        .saving = changed.saving};
    if (!evidence_.is_negligible(changed.saving)) find_next(evidence_, changed.critical, proposal.finding);
  }

  /// The one way in which a pattern, a finding and a place get their savings. One that rests mainly on the
  /// profiler's own cost gives way to that in a run without the profiler.
  [[nodiscard]] std::vector<Replayed> price(std::vector<Change> changes,
                                            std::size_t critical_paths = 0) const {
    const std::size_t count = changes.size();
    std::map<std::size_t, std::size_t> without_profiler;
    for (std::size_t index = 0; index < count; ++index) {
      if (!rests_on_profiler(changes[index])) continue;
      without_profiler[index] = changes.size();
      changes.push_back(changes[index]);
      rules::add_change(unprofiled_, changes.back());
    }
    std::vector<Replayed> all = replay_all(changes, critical_paths);
    for (std::size_t index = 0; index < count; ++index) {
      Duration& saving = all[index].saving;
      // Without the wait, a replay lets kernels overlap at no cost, which a busy device cannot.
      if (!changes[index].dropped_waits.empty()) saving = std::min(saving, evidence_.without_kernels);
      if (!evidence_.is_negligible(saving) && without_profiler.contains(index))
        saving = all[without_profiler[index]].saving - evidence_.report.verdict.profiler_overhead;
      saving = std::max(saving, Duration{});
    }
    all.resize(count);
    return all;
  }

  AnalysisGroup group_;
  const Graph& graph_;
  const Evidence& evidence_;
  const Change& unprofiled_;
  rules::Exchanges exchanges_;
};

/// A call in a header is mostly a wrapper's, and the line to change is that of the wrapper's caller.
std::string note_on_wrapper(const CallTree& paths, const Finding& finding) {
  const auto is_in_header = [&](PathId path) {
    const std::filesystem::path extension = std::filesystem::path{paths.frame(path).file}.extension();
    return extension == ".h" || extension == ".hh" || extension == ".hpp" || extension == ".cuh";
  };
  const auto caller_of = [&](PathId path) {
    for (path = paths.in_program(path); is_in_header(path);) path = paths.in_program(paths.parent(path));
    return &paths.frame(path);
  };
  const Frame* caller = caller_of(finding.path);
  if (!is_call(paths.frame(finding.path).origin) || !is_in_header(paths.in_program(finding.path)) ||
      caller->line == 0 ||
      std::ranges::any_of(finding.paths, [&](PathId path) { return caller_of(path) != caller; }))
    return "";
  return fmt::format(" The call comes from {}, {}:{}.", rules::short_name(caller->name),
                     std::filesystem::path{caller->file}.filename().string(), caller->line);
}

}  // namespace

void price_findings(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                    const Change& unprofiled, std::span<const Alternative> alternatives, bool with_curves,
                    Report& report) {
  const Gatherer gatherer{run, graph, steady, report};
  const Evidence& evidence = gatherer.evidence();
  const Pricer pricer{run, graph, evidence, unprofiled};
  pricer.price_patterns(report.patterns);
  std::vector<Proposal> proposals = without_repeats(evidence, pricer.price_proposals());
  pricer.price_places(proposals);
  pricer.cover_findings(report.patterns, proposals);
  if (with_curves)
    pricer.add_curves(
        std::span{proposals}.first(std::min(proposals.size(), thresholds::findings_with_curves)));
  for (auto& [rule, candidate, finding] : proposals) {
    rules::Facts facts = gatherer.facts_of(candidate);
    facts.saving = finding.saving;
    finding.advice = rule->advise(facts);
    if (pricer.rests_on_profiler(candidate.change))
      finding.advice += " The saving leaves out the profiler's own cost.";
    finding.is_hot_spot = candidate.spot.has_value();
    if (candidate.spot) finding.loop = candidate.spot->loop;
    finding.is_one_off = candidate.is_one_off || ratio(facts.stalled, facts.total) > most_of;
    finding.paths = candidate.change.dropped_waits;
    for (const Change::Cut& cut : candidate.change.cuts) finding.paths.push_back(cut.path);
    finding.advice += note_on_wrapper(run.trace.paths, finding);
  }
  for (const Alternative& own : alternatives) {
    // Few programs spin, so that is worth a sentence only where it bears on the verdict.
    if (own.assumption != Assumption::host_spins || !report.verdict.under(own.assumption)->differing.empty())
      Pricer{run, own.graph, evidence, unprofiled}.add_other_savings(own.assumption, proposals);
  }
  for (Proposal& own : proposals) report.findings.push_back(std::move(own.finding));
  report.hints = recording_hints(evidence);
}

}  // namespace hetscope

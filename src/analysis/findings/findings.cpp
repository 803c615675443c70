#include <algorithm>

#include "analysis/findings/findings.hpp"
#include "analysis/findings/gatherer.hpp"
#include "analysis/findings/hints.hpp"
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
void find_next(const Evidence& evidence, const Replay& replay, Finding& finding) {
  std::array<CostByPath, cost_classes.size()> by_class;
  const ByCost<Duration> critical = replay.critical_path();
  for (const PathId path : evidence.paths.ids()) {
    for (std::size_t i = 0; i < activity_count; ++i) {
      const Piece piece{.path = path, .activity = static_cast<Activity>(i)};
      const Duration time = critical(path, piece.activity);
      // Delays are the host's to hide.
      if (time > Duration{})
        by_class.at(i < by_class.size() ? i : 0).book(entry_of(piece, evidence.named), {.time = time});
    }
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

/// Has the rules propose changes, and replays the steady state with each.
class Pricer {
 public:
  Pricer(const TraceIndex& run, const Graph& graph, const Evidence& evidence, const Change& unprofiled)
      : group_(run.group),
        graph_(graph),
        evidence_(evidence),
        unprofiled_(unprofiled),
        exchanges_(run, graph, evidence.steady) {}

  void price_patterns(std::span<Pattern> patterns) const {
    group_.in_parallel(rules::all.size(), [&](std::size_t index) {
      const rules::Rule& rule = *rules::all.at(index);
      const auto pattern = std::ranges::find(patterns, &rule.info, &Pattern::rule);
      if (pattern != patterns.end()) pattern->saving = saving_without(rule, pattern->instances);
    });
  }

  /// Those that save enough, the largest saving first.
  [[nodiscard]] std::vector<Proposal> price_proposals() const {
    std::vector<Proposal> proposals = most_promising();
    group_.in_parallel(proposals.size(), [&](std::size_t index) { price(proposals[index]); });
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
    group_.in_parallel(std::min(all.size(), thresholds::most_priced_places), [&](std::size_t index) {
      all[index].second->saving = price_of(all[index].first->change);
    });
    for (Proposal& proposal : proposals) settle_places(evidence_, proposal.finding);
    std::ranges::stable_sort(proposals, std::greater{},
                             [](const Proposal& own) { return own.finding.saving; });
  }

  /// A finding may go beyond its pattern's remedy, as one that drops a blocking copy does. One name must not
  /// have a smaller figure as a pattern.
  void cover_findings(std::span<Pattern> patterns, std::span<const Proposal> proposals) const {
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
      rules::tidy(together);
      if (with_cuts > 1) pattern.saving = std::max(pattern.saving, std::optional{price_of(together)});
    }
  }

  /// A wait that is dropped is all or nothing, so such a change has no curve.
  [[nodiscard]] std::vector<std::pair<double, Duration>> curve_of(const Change& whole) const {
    constexpr std::array speedups{1.1, 1.25, 1.5, 2.0, 3.0, 4.0, 8.0, 16.0};
    std::vector<std::pair<double, Duration>> curve(whole.dropped_waits.empty() ? speedups.size() : 0);
    group_.in_parallel(curve.size(), [&](std::size_t index) {
      const double gone = 1 - 1 / speedups.at(index);
      Change part = whole;
      for (Change::Cut& cut : part.cuts) cut.share *= gone;
      for (auto* delays : {&part.delays, &part.rank_delays}) {
        for (auto& [node, delay] : *delays) delay = scaled(delay, gone);
      }
      curve[index] = {speedups.at(index), saving_of(replay(part))};
    });
    return curve;
  }

  [[nodiscard]] bool rests_on_profiler(const Change& change) const {
    return rules::share_within(evidence_, change, unprofiled_) > thresholds::majority;
  }

 private:
  [[nodiscard]] Replay replay(const Change& change) const {
    return {graph_, evidence_.paths, change, Replay::Scope::steady_state};
  }

  [[nodiscard]] Duration saving_of(const Replay& changed) const {
    return std::min(changed.saving(), evidence_.steady.time.length());
  }

  [[nodiscard]] std::optional<Duration> saving_without(const rules::Rule& rule,
                                                       const CostByPath& instances) const {
    if (instances.total().count == 0) return Duration{};
    if (rule.remedy == nullptr) return {};
    std::vector<PathId> paths;
    for (const auto& [path, cost] : instances) paths.push_back(path);
    Change change = rule.remedy(evidence_, exchanges_, paths);
    rules::tidy(change);
    // Who came late says little if threads had to wait for a core.
    if (evidence_.report.contention && change.cuts.empty() && change.dropped_waits.empty()) return {};
    return price_of(change);
  }

  /// No cut saves more than its time on the critical path. No balance saves more than the work that it moves.
  /// Dropped waits have no such bound, and come first.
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

  void price(Proposal& proposal) const {
    const rules::Candidate& candidate = proposal.candidate;
    const Replay changed = replay(candidate.change);
    proposal.finding = {.rule = &proposal.rule->info,
                        .path = candidate.path,
                        .family = candidate.name,
                        .is_own_code = candidate.is_own_code,
                        .saving = price_of(candidate.change, changed)};
    if (!evidence_.is_negligible(proposal.finding.saving)) find_next(evidence_, changed, proposal.finding);
  }

  /// The one way in which a pattern, a finding and a place get their savings.
  [[nodiscard]] Duration price_of(const Change& change, const Replay& changed) const {
    Duration saving = saving_of(changed);
    // Without the wait, a replay lets kernels overlap at no cost, which a busy device cannot.
    if (!change.dropped_waits.empty()) saving = std::min(saving, evidence_.without_kernels);
    // A saving that rests mainly on the profiler's own cost gives way to that in a run without the profiler.
    if (!evidence_.is_negligible(saving) && rests_on_profiler(change)) {
      Change both = change;
      rules::add_change(unprofiled_, both);
      saving = saving_of(replay(both)) - evidence_.report.verdict.profiler_overhead;
    }
    return std::max(saving, Duration{});
  }

  [[nodiscard]] Duration price_of(const Change& change) const { return price_of(change, replay(change)); }

  AnalysisGroup group_;
  const Graph& graph_;
  const Evidence& evidence_;
  const Change& unprofiled_;
  rules::Exchanges exchanges_;
};

}  // namespace

void price_findings(const TraceIndex& run, const Graph& graph, const SteadyState& steady,
                    const Change& unprofiled, bool with_curves, Report& report) {
  const Gatherer gatherer{run, graph, steady, report};
  const Evidence& evidence = gatherer.evidence();
  const Pricer pricer{run, graph, evidence, unprofiled};
  pricer.price_patterns(report.patterns);
  std::vector<Proposal> proposals = without_repeats(evidence, pricer.price_proposals());
  pricer.price_places(proposals);
  pricer.cover_findings(report.patterns, proposals);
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
    if (with_curves && report.findings.size() < thresholds::findings_with_curves)
      finding.curve = pricer.curve_of(candidate.change);
    report.findings.push_back(std::move(finding));
  }
  report.hints = recording_hints(evidence);
}

}  // namespace hetscope

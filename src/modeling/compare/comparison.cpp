#include "modeling/compare/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "experiment/sums.hpp"
#include "modeling/compare/adjustment.hpp"
#include "modeling/compare/charts.hpp"
#include "modeling/compare/metrics.hpp"
#include "modeling/compare/verdicts.hpp"
#include "parallel/loops.hpp"

namespace hetscope::modeling {
namespace {

constexpr std::size_t cases_per_update = 64;

using Metrics = Both<std::vector<std::string>>;

/// What one Difference is made from.
struct Case {
  const UnifiedPath* path = nullptr;
  Expectation expectation = Expectation::time;
  Both<Series> series;
  Series least_time;  ///< of the base, for the efficiency
  WorkSources sources;
  Both<Parts> parts;
};

std::size_t index_of(Expectation expectation) {
  return static_cast<std::size_t>(expectation);
}

class Comparer {
 public:
  Comparer(Both<Version> versions, const CompareOptions& options)
      : versions_(versions),
        experiments_{versions[0].experiment, versions[1].experiment},
        options_(options),
        time_(time_metrics(experiments_, options)),
        alignment_(align(experiments_, options, result_.warnings)),
        paths_(unify(experiments_, alignment_.mappings)) {
    result_.is_rate = time_.is_rate;
    if (time_.is_rate || std::ranges::any_of(experiments_, [](const Experiment* one) {
          return !one->variant_columns.empty();
        }))
      keep_apart();
    for (const UnifiedPath& path : paths_) whole_.absorb(path);
  }

  Comparison compare(const Progress& progress) && {
    result_.parameters = alignment_.parameters;
    result_.at = alignment_.at;
    result_.metrics = {time_.name, "energy", "adjusted_time"};
    result_.units = {unit_of(time_.name), "", unit_of(time_.name)};
    add_cases(Expectation::time, {{{time_.of_paths[0]}, {time_.of_paths[1]}}},
              {{{time_.of_run[0]}, {time_.of_run[1]}}});
    add_efficiency();
    add_energy();
    warn();
    std::vector<Difference> all(cases_.size());
    for (std::size_t first = 0; first < all.size(); first += cases_per_update) {
      progress("comparing", static_cast<double>(first) / static_cast<double>(all.size()));
      in_parallel(std::min(cases_per_update, all.size() - first), [&](std::size_t i) {
        all[first + i] = settle(cases_[first + i]);
        all[first + i].kernels = cases_[first + i].path->kernels;
      });
    }
    if (result_.adds_up)
      result_.amdahl = amdahl_limit(all);
    else
      all.front() = {.callpath = whole_.callpath};
    for (std::size_t i = 0; i < all.size(); ++i)
      (cases_[i].path == &whole_ ? result_.totals : result_.paths).push_back(std::move(all[i]));
    std::ranges::stable_sort(result_.paths, {}, [&](const Difference& one) {
      return std::pair{one.expectation,
                       (is_rate(one.expectation) ? -1 : 1) * one.difference.value_or(Estimate{}).value};
    });
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_rate(Expectation expectation) const {
    return time_.is_rate && expectation == Expectation::time;
  }

  /// Neither rates nor the variants in a table add up, so each path needs its own partner.
  void keep_apart() {
    std::erase_if(paths_, [&](UnifiedPath& path) {
      Both<std::vector<const Series*>> timed = path.series;
      for (std::size_t side = 0; side < timed.size(); ++side)
        std::erase_if(timed.at(side),
                      [&](const Series* one) { return one->metric != time_.of_paths.at(side); });
      if (timed[0].size() == 1 && timed[1].size() == 1 && path.callpath != "[other]") return false;
      for (std::size_t side = 0; side < timed.size(); ++side) {
        for (const Series* one : timed.at(side)) {
          result_.warnings.push_back(fmt::format("{} in the {} has no partner of its own, and is left out",
                                                 one->callpath, side_names.at(side)));
        }
      }
      return true;
    });
    if (paths_.empty()) {
      throw std::invalid_argument(
          "the series do not add up, and none has a partner; pair them with --map, or choose rows with "
          "--base-where and --port-where");
    }
    result_.adds_up = paths_.size() == 1;
  }

  [[nodiscard]] std::string unit_of(const std::string& metric) const {
    const auto& units = experiments_[base_side]->units;
    return units.contains(metric) ? units.at(metric) : "";
  }

  /// The run's own figure, which holds what no path has, such as idle energy; or else the sum of its paths.
  [[nodiscard]] Series total(std::size_t side, const Metrics& of_paths, const Metrics& of_run) const {
    std::vector<const Series*> parts;
    for (const std::string& metric : of_run.at(side)) {
      if (const Series* series = find_series(*experiments_.at(side), whole_run, metric))
        parts.push_back(series);
    }
    return parts.empty() ? whole_.sum(side, of_paths.at(side)) : sum_of(parts);
  }

  void add_cases(Expectation expectation, const Metrics& of_paths, const Metrics& of_run) {
    add_case({&whole_, expectation, {total(0, of_paths, of_run), total(1, of_paths, of_run)}}, of_paths);
    for (const UnifiedPath& path : paths_) {
      Case one{&path, expectation, {path.sum(0, of_paths[0]), path.sum(1, of_paths[1])}};
      if (!one.series[0].measurements.empty() || !one.series[1].measurements.empty())
        add_case(std::move(one), of_paths);
    }
  }

  void add_case(Case one, const Metrics& of_paths) {
    for (std::size_t side = 0; side < one.series.size(); ++side) {
      const Series& sum = one.series.at(side);
      one.parts.at(side) = sum.callpath == whole_run && one.expectation == Expectation::time
                               ? parts_of_run(*experiments_.at(side), sum, time_.of_paths.at(side))
                               : Parts{summands_of(sum, one.path->terms(side, of_paths.at(side)))};
    }
    cases_.push_back(std::move(one));
  }

  void add_energy() {
    const EnergyMetrics energy = energy_metrics(experiments_);
    result_.not_measured.at(index_of(Expectation::energy)) = energy.fault;
    if (!energy.fault.empty()) return;
    result_.units.at(index_of(Expectation::energy)) = unit_of(energy.parts[base_side].front());
    add_cases(Expectation::energy, energy.parts, energy.parts);
  }

  /// Follows the cases of time. Its total is that of the paths with known work.
  void add_efficiency() {
    std::string& fault = result_.not_measured.at(index_of(Expectation::efficiency));
    if (time_.is_rate || options_.metric.value_or("time") != "time") {
      fault = "it is defined for the time only";
      return;
    }
    const Adjustment adjustment{versions_, alignment_, options_.precision};
    std::vector<Case> found;
    try {
      for (const Case& timed : cases_ | std::views::drop(1)) {
        if (std::optional<Adjusted> adjusted = adjustment.of(*timed.path, timed.series[base_side]))
          found.push_back({timed.path,
                           Expectation::efficiency,
                           {std::move(adjusted->time), timed.series[port_side]},
                           std::move(adjusted->least_time),
                           adjusted->sources});
      }
    } catch (const Adjustment::NoRoof& error) {
      fault = error.what();
      return;
    }
    if (found.empty()) {
      fault = "no call path has declared FLOPs, nor counted ones";
      return;
    }
    const auto sum = [&](const auto& part_of) {
      std::vector<const Series*> parts;
      for (const Case& one : found) parts.push_back(&part_of(one));
      return sum_of(parts);
    };
    const auto common = [&](std::string_view WorkSources::* figure) {
      const auto is_alike = [&](const Case& one) {
        return one.sources.*figure == found.front().sources.*figure;
      };
      return std::ranges::all_of(found, is_alike) ? found.front().sources.*figure : "mixed";
    };
    cases_.push_back({&whole_,
                      Expectation::efficiency,
                      {sum([](const Case& one) -> const Series& { return one.series[0]; }),
                       sum([](const Case& one) -> const Series& { return one.series[1]; })},
                      sum([](const Case& one) -> const Series& { return one.least_time; }),
                      {common(&WorkSources::flops), common(&WorkSources::bytes)}});
    Case& whole = cases_.back();
    for (std::size_t side = 0; side < whole.series.size(); ++side) {
      std::vector<Series> terms;
      for (const Case& one : found) terms.push_back(one.series.at(side));
      whole.parts.at(side) = {summands_of(whole.series.at(side), std::move(terms))};
    }
    std::ranges::move(found, std::back_inserter(cases_));
  }

  void warn() {
    for (std::size_t side = 0; side < experiments_.size(); ++side) {
      const Experiment& experiment = *experiments_.at(side);
      std::ranges::copy(experiment.warnings, std::back_inserter(result_.warnings));
      const auto is_repeated = [](const Measurement& one) { return one.statistics().count > 1; };
      if (experiment.points.size() >= fewest_levels ||
          std::ranges::any_of(cases_.front().series.at(side).measurements, is_repeated))
        continue;
      result_.warnings.push_back(
          fmt::format("the {} was run only once, so {}", side_names.at(side),
                      experiment.runs.empty()
                          ? "each of its values is taken to be off by 5%"
                          : "its noise from run to run is unknown; a folder of several runs shows it"));
    }
    if (paths_.size() == 1 && paths_.front().callpath == "[other]")
      result_.warnings.emplace_back("the call trees have no common root; pair them with --map BASE=PORT");
  }

  [[nodiscard]] Quantity quantity(const Case& one, std::size_t side) const {
    const bool is_timed = one.expectation != Expectation::time || time_.of_paths.at(side) == elapsed_metric;
    return {alignment_.sides[side], one.series.at(side), one.parts.at(side),
            is_timed ? lone_errors(*experiments_.at(side), one.path->series.at(side))
                     : std::map<PointId, double>{}};
  }

  [[nodiscard]] std::optional<double> value_of(std::size_t side, Series series,
                                               const Parts& parts = {}) const {
    const Quantity values{alignment_.sides[side], std::move(series), parts};
    if (const std::optional<Reading> reading = values.reading(alignment_.at)) return reading->value;
    const std::optional<Estimate> estimate = values.predict(alignment_.at, likely);
    return estimate ? std::optional{estimate->value} : std::nullopt;
  }

  [[nodiscard]] std::optional<double> port_time(const UnifiedPath& path) const {
    const std::span metric{&time_.of_paths[port_side], 1};
    const Series sum = path.sum(port_side, metric);
    return value_of(port_side, sum, {summands_of(sum, path.terms(port_side, metric))});
  }

  [[nodiscard]] double last_port_time(const UnifiedPath& path) const {
    const Series sum = path.sum(port_side, {&time_.of_paths[port_side], 1});
    return sum.measurements.empty() ? 0 : sum.measurements.back().statistics().mean;
  }

  /// A machine's speed changes between two sweeps, which no repetition within one shows. Counts stay the
  /// same.
  [[nodiscard]] double drift_of(const Case& one) const {
    constexpr double least_drift = 0.007;
    const auto drifts = [&](auto side) {
      const Experiment& own = *experiments_[side];
      const auto unit = own.units.find(time_.of_paths[side]);
      return !own.runs.empty() &&
             (one.expectation != Expectation::time || (unit != own.units.end() && unit->second == "s"));
    };
    return drifts(base_side) || drifts(port_side) ? least_drift : 0;
  }

  [[nodiscard]] Difference settle(const Case& one) const {
    const Both<Quantity> sides{quantity(one, base_side), quantity(one, port_side)};
    Difference result =
        judge(sides[base_side], sides[port_side], alignment_.at, alignment_.ranges, drift_of(one));
    if (is_rate(one.expectation)) prefer_more(result);
    if (options_.makes_charts) result.charts = make_charts(alignment_, sides, result.crossings);
    result.callpath = one.path->callpath;
    result.expectation = one.expectation;
    if (one.expectation != Expectation::efficiency || !result.base || !result.port) return result;
    result.sources = one.sources;
    const Case& timed = *std::ranges::find(cases_, one.path, &Case::path);
    const std::optional<double> least = value_of(base_side, one.least_time);
    const std::optional<double> time =
        value_of(base_side, one.path == &whole_ ? declared_time() : timed.series[base_side]);
    if (least && time && *time > 0 && result.port->value > 0)
      result.efficiencies = {*least / *time, *least / *time * result.base->value / result.port->value};
    return result;
  }

  /// The base's, in the paths with known work.
  [[nodiscard]] Series declared_time() const {
    UnifiedPath declared;
    for (const Case& one : cases_) {
      if (one.expectation == Expectation::efficiency && one.path != &whole_) declared.absorb(*one.path);
    }
    return declared.sum(base_side, {&time_.of_paths[base_side], 1});
  }

  /// In a recording, that is the host's own code. A file shows only which paths have changed.
  [[nodiscard]] UnifiedPath unported_part(UnifiedPath path, const Difference& time) const {
    const Experiment& port = *experiments_[port_side];
    const bool is_all_ported =
        port.kernels.empty() && (path.has_new_callees || time.verdict == Judgement::faster);
    std::erase_if(path.series[port_side], [&](const Series* series) {
      return is_all_ported || port.kernels.contains(series->callpath) ||
             port.device_calls.contains(series->callpath) || port.start_up.contains(series->callpath);
    });
    return path;
  }

  [[nodiscard]] std::optional<AmdahlLimit> amdahl_limit(std::span<const Difference> all) const {
    const std::optional<Estimate>& base = all.front().base;
    const std::optional<Estimate>& port = all.front().port;
    if (!base || !port || time_.is_rate || options_.metric.value_or("time") != "time") return {};
    const bool has_kernels = !experiments_[port_side]->kernels.empty();
    if (!has_kernels && !experiments_[port_side]->runs.empty()) return {};
    AmdahlLimit amdahl;
    UnifiedPath unported;
    std::vector<std::pair<std::string, double>> unpredicted;
    bool is_any_ported = false;
    for (std::size_t i = 1; i < all.size() && cases_[i].expectation == Expectation::time; ++i) {
      const UnifiedPath part = unported_part(*cases_[i].path, all[i]);
      const bool is_whole = part.series[port_side].size() == cases_[i].path->series[port_side].size();
      // In a file, a new callee may be no more than a chance sample.
      const bool has_changed = all[i].verdict == Judgement::faster || all[i].verdict == Judgement::slower;
      is_any_ported |= !is_whole && (has_kernels || has_changed);
      unported.absorb(part);
      const std::optional<double> time =
          is_whole && all[i].port ? all[i].port.value_or(Estimate{}).value : port_time(part);
      if (!time) unpredicted.emplace_back(all[i].callpath, last_port_time(part));
      if (time > 0) amdahl.paths.emplace_back(all[i].callpath, time.value_or(0));
    }
    // As one sum, since some of its paths may have no prediction.
    const std::optional<double> time = port_time(unported);
    if (!is_any_ported || !time) return {};
    amdahl.unported = std::min(*time, port.value_or(Estimate{}).value);
    for (const auto& [callpath, last] : unpredicted) {  // each keeps its share
      if (last > 0) amdahl.paths.emplace_back(callpath, amdahl.unported * last / last_port_time(unported));
    }
    UnifiedPath start_up = whole_;
    std::erase_if(start_up.series[port_side], [&](const Series* one) {
      return !experiments_[port_side]->start_up.contains(one->callpath);
    });
    amdahl.start_up = port_time(start_up).value_or(0);
    if (amdahl.unported > 0 && !amdahl.paths.empty()) amdahl.limit = base->value / amdahl.unported;
    std::ranges::stable_sort(amdahl.paths, std::greater{}, &std::pair<std::string, double>::second);
    return amdahl;
  }

  Both<Version> versions_;
  Both<const Experiment*> experiments_;
  const CompareOptions& options_;
  Comparison result_;
  TimeMetrics time_;
  Alignment alignment_;
  std::vector<UnifiedPath> paths_;
  UnifiedPath whole_{std::string{whole_run}};
  std::vector<Case> cases_;  // the total time first, and then the paths' times
};

}  // namespace

const Difference* Comparison::total(Expectation expectation) const {
  const auto found = std::ranges::find(totals, expectation, &Difference::expectation);
  return found == totals.end() ? nullptr : &*found;
}

std::vector<const Difference*> Comparison::ranked(Expectation expectation, Judgement verdict) const {
  std::vector<const Difference*> found;
  for (const Difference& one : paths) {
    if (one.expectation == expectation && one.verdict == verdict) found.push_back(&one);
  }
  std::ranges::stable_sort(found, std::greater{}, [&](const Difference* one) {
    return std::abs((verdict == Judgement::equal ? one->port : one->difference).value_or(Estimate{}).value);
  });
  return found;
}

std::optional<double> Comparison::speedup() const {
  const Difference& time = totals.front();
  if (!time.base || !time.port || time.port->value <= 0 || (is_rate && time.base->value <= 0)) return {};
  return is_rate ? time.port->value / time.base->value : time.base->value / time.port->value;
}

Comparison compare(Version base, Version port, const CompareOptions& options, const Progress& progress) {
  return Comparer{{base, port}, options}.compare(progress);
}

}  // namespace hetscope::modeling

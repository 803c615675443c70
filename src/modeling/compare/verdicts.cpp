#include "modeling/compare/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "modeling/noise/errors.hpp"

namespace hetscope::modeling {
namespace {

/// Where the asymptotic verdict looks, in doublings beyond the largest measured value.
constexpr std::array outposts{0, 1, 2, 4, 8, 16, 32};
// Where break-even sizes are sought, in doublings from the measured range.
constexpr double reach_below = 5;
constexpr double reach_above = 10;
constexpr double steps_per_doubling = 2;
constexpr int bisections = 12;

/// By Zou and Donner's method of variance estimates recovery, which suits lopsided intervals.
Estimate subtract_estimates(const Estimate& port, const Estimate& base) {
  const double value = port.value - base.value;
  const double rounding = precision * std::max(std::abs(port.value), std::abs(base.value));
  return {value, value - std::hypot(port.value - port.low, base.high - base.value, rounding),
          value + std::hypot(port.high - port.value, base.value - base.low, rounding)};
}

Judgement verdict_of(const Estimate& difference) {
  if (difference.high < 0) return Judgement::faster;
  return difference.low > 0 ? Judgement::slower : Judgement::equal;
}

/// Tells `equal` from `undecided` where no difference is significant, by Schuirmann's two one-sided tests.
void test_equivalence(Difference& one, bool is_repeated) {
  if (one.verdict != Judgement::equal || !one.difference || !one.base) return;
  const auto [difference, low, high] = *one.difference;
  const double margin = least_difference * std::abs(one.base->value);
  if (std::max(-low, high) <= margin || (difference == 0 && !is_repeated)) return;
  one.verdict = Judgement::undecided;
  one.needs = "five runs of each at this point";
  if (!is_repeated) return;
  // The interval narrows with the root of the repetitions, until it fits the margin or excludes zero.
  const double decisive =
      std::max(margin - std::abs(difference), std::abs(difference) * likely.z / significant.z);
  one.needs = fmt::format("about {:.0f} times as many repetitions",
                          std::max(2.0, std::ceil(std::pow((high - low) / 2 / decisive, 2))));
}

class Judge {
 public:
  Judge(const Quantity& base, const Quantity& port, const Point& at, double drift)
      : base_(base), port_(port), at_(at), drift_(drift) {}

  void at_the_point(Difference& result) const {
    const std::optional<Reading> base = base_.reading(at_);
    const std::optional<Reading> port = port_.reading(at_);
    result.verdict = verdict_at(at_);
    if (!result.verdict) return;
    result.is_measured = base && port;
    result.base = base && port ? base->estimate(likely) : base_.predict(at_, likely);
    result.port = base && port ? port->estimate(likely) : port_.predict(at_, likely);
    result.difference = base && port ? by_readings(*port, *base, likely) : by_models(at_, likely);
    const auto is_estimated = [](const std::optional<Reading>& one) { return one && one->is_repeated; };
    test_equivalence(result, is_estimated(base) && is_estimated(port));
    if (result.verdict != Judgement::undecided) return;
    if (const Judgement joint = over_all_points(); joint != Judgement::equal) {
      result.verdict = joint;
      result.needs.clear();
    }
  }

  [[nodiscard]] std::optional<Judgement> at_largest(std::size_t parameter, Range range) const {
    return verdict_at(moved(parameter, range.beyond(1)));
  }

  /// The farthest significant difference decides, unless the reverse is likely beyond it. Beyond the
  /// measurements it must also be large, since a small error in a part that grows would pass for one.
  [[nodiscard]] std::optional<Judgement> without_bound(std::size_t parameter, Range range) const {
    if (!by_models(moved(parameter, range.beyond(2)), likely)) return {};
    Judgement verdict = Judgement::equal;
    for (const int doublings : outposts) {
      const Point point = moved(parameter, range.beyond(std::exp2(doublings)));
      const Judgement probable = verdict_of(by_models(point, likely).value_or(Estimate{}));
      if (probable != Judgement::equal && probable != verdict) verdict = Judgement::equal;
      const Judgement here = verdict_at(point).value_or(Judgement::equal);
      if (here != Judgement::equal && (doublings == 0 || is_large_at(point))) verdict = here;
    }
    return verdict;
  }

  /// A crossing counts if the difference is significant on one side of it. On the other, it must be
  /// so too, or else likely and large enough to matter.
  [[nodiscard]] std::vector<Crossing> crossings(std::size_t parameter, Range range) const {
    if (range.low <= 0) return {};
    const std::vector<Stretch> stretches = scan(parameter, range);
    std::vector<Crossing> found;
    for (std::size_t i = 1; i < stretches.size(); ++i) {
      const Stretch& below = stretches[i - 1];
      const Stretch& above = stretches[i];
      if (!below.is_significant && !above.is_significant) continue;
      if (!below.matters() || !above.matters()) continue;
      const bool wins_above = above.verdict == Judgement::faster;
      const auto root = [&](double Estimate::* figure) {
        return bisect(parameter, {below.range.high, above.range.low}, figure, wins_above);
      };
      const double value = root(&Estimate::value);
      found.push_back({parameter,
                       {value, std::min(value, root(wins_above ? &Estimate::low : &Estimate::high)),
                        std::max(value, root(wins_above ? &Estimate::high : &Estimate::low))},
                       wins_above});
    }
    std::ranges::stable_sort(found, {}, [&](const Crossing& crossing) {
      const double value = crossing.place.value;
      return std::pair{std::abs(std::log(value / std::clamp(value, range.low, range.high))), -value};
    });
    return found;
  }

 private:
  /// From the first to the last value at which one verdict is likely, with no other between.
  struct Stretch {
    Range range;
    Judgement verdict;
    bool is_significant = false;
    bool is_large = false;

    [[nodiscard]] bool matters() const { return is_significant || is_large; }
  };

  [[nodiscard]] Point moved(std::size_t parameter, double value) const {
    Point point = at_;
    point[parameter] = value;
    return point;
  }

  [[nodiscard]] std::optional<Estimate> by_models(const Point& point, Confidence confidence) const {
    const std::optional<Estimate> base = base_.predict(point, confidence);
    const std::optional<Estimate> port = port_.predict(point, confidence);
    if (!base || !port) return {};
    return with_drift(subtract_estimates(*port, *base), std::hypot(port->value, base->value), confidence);
  }

  [[nodiscard]] Estimate by_readings(const Reading& port, const Reading& base, Confidence confidence) const {
    return with_drift(subtract(port, base, confidence), std::hypot(port.value, base.value), confidence);
  }

  /// `size` is the hypotenuse of the two sides' values, since each drifts by itself.
  [[nodiscard]] Estimate with_drift(const Estimate& difference, double size, Confidence confidence) const {
    const double reach = confidence.z * drift_ * size;
    return reach > 0 ? subtract_estimates(difference, {0, -reach, reach}) : difference;
  }

  [[nodiscard]] bool is_large_at(const Point& point) const {
    return std::abs(by_models(point, likely).value_or(Estimate{}).value) >
           least_difference * base_.predict(point, likely).value_or(Estimate{}).value;
  }

  /// Measurements at the point come first. The models know the other points too, and so may still see more.
  [[nodiscard]] std::optional<Judgement> verdict_at(const Point& point) const {
    const std::optional<Estimate> modelled = by_models(point, significant);
    const std::optional<Reading> base = base_.reading(point);
    const std::optional<Reading> port = port_.reading(point);
    if (!base || !port) return modelled ? std::optional{verdict_of(*modelled)} : std::nullopt;
    const Judgement measured = verdict_of(by_readings(*port, *base, significant));
    if (measured != Judgement::equal || !modelled) return measured;
    return verdict_of(*modelled) == verdict_of(by_readings(*port, *base, likely)) ? verdict_of(*modelled)
                                                                                  : Judgement::equal;
  }

  /// By the paired t-test on the logarithms, if the point was measured and all that both have lean one way.
  [[nodiscard]] Judgement over_all_points() const {
    constexpr std::size_t fewest_points = 3;
    if (!base_.observed(at_) || !port_.observed(at_)) return Judgement::equal;
    std::vector<double> ratios;
    for (const Point& point : base_.measured_points(at_)) {
      const std::optional<double> base = base_.observed(point);
      const std::optional<double> port = port_.observed(point);
      if (base && port && *base > 0 && *port > 0) ratios.push_back(std::log(*port / *base));
    }
    if (ratios.size() < fewest_points || std::ranges::min(ratios) * std::ranges::max(ratios) <= 0)
      return Judgement::equal;
    const Statistics all = Measurement{{}, ratios}.statistics();
    const auto freedom = static_cast<double>(all.count - 1);
    const Reading ratio{all.mean, all.deviation / std::sqrt(freedom), freedom};
    return verdict_of(with_drift(ratio.estimate(significant), std::numbers::sqrt2, significant));
  }

  [[nodiscard]] std::vector<Stretch> scan(std::size_t parameter, Range range) const {
    const double first = std::max(range.low / std::exp2(reach_below), std::min(range.low, 1.0));
    const auto steps = static_cast<int>((std::log2(range.high / first) + reach_above) * steps_per_doubling);
    std::vector<Stretch> stretches;
    for (int step = 0; step <= steps; ++step) {
      const double value = first * std::exp2(step / steps_per_doubling);
      const Point point = moved(parameter, value);
      const Judgement verdict = verdict_of(by_models(point, likely).value_or(Estimate{}));
      if (verdict == Judgement::equal) continue;
      if (stretches.empty() || stretches.back().verdict != verdict)
        stretches.push_back({{value, value}, verdict});
      Stretch& stretch = stretches.back();
      stretch.range.high = value;
      stretch.is_large = stretch.is_large || is_large_at(point);
      stretch.is_significant = stretch.is_significant || verdict_at(point) == verdict;
    }
    for (Stretch& stretch : stretches) {
      for (const double edge : {range.low, range.high}) {
        const bool is_near = edge > stretch.range.low / 2 && edge < stretch.range.high * 2;
        stretch.is_significant =
            stretch.is_significant || (is_near && verdict_at(moved(parameter, edge)) == stretch.verdict);
      }
    }
    return stretches;
  }

  [[nodiscard]] double bisect(std::size_t parameter, Range range, double Estimate::* figure,
                              bool falls) const {
    for (int round = 0; round < bisections; ++round) {
      const double middle = std::sqrt(range.low * range.high);
      const double difference = by_models(moved(parameter, middle), likely).value_or(Estimate{}).*figure;
      ((difference > 0) == falls ? range.low : range.high) = middle;
    }
    return std::sqrt(range.low * range.high);
  }

  const Quantity& base_;
  const Quantity& port_;
  const Point& at_;
  double drift_;
};

std::optional<Judgement> over_all(std::span<const std::optional<Judgement>> verdicts) {
  std::optional<Judgement> all;
  for (const std::optional<Judgement>& one : verdicts) {
    if (!one || (all && one == Judgement::equal)) continue;
    all = !all || all == Judgement::equal || all == one ? one : Judgement::mixed;
  }
  return all;
}

}  // namespace

Estimate subtract(const Reading& port, const Reading& base, Confidence confidence) {
  const double error = std::hypot(port.error, base.error);
  const auto doubt = [&](const Reading& one) {
    return error > 0 ? std::pow(one.error / error, 4) / one.freedom : 1;
  };
  const Estimate spread = Reading{port.value, error, 1 / (doubt(port) + doubt(base))}.estimate(confidence);
  return subtract_estimates(spread, {base.value, base.value, base.value});
}

void judge_readings(const Reading& base, const Reading& port, Difference& result) {
  result.base = base.estimate(likely);
  result.port = port.estimate(likely);
  result.difference = subtract(port, base, likely);
  result.verdict = verdict_of(subtract(port, base, significant));
  result.is_measured = true;
  result.base_formula = {base.value};
  result.port_formula = {port.value};
  result.needs.clear();
  test_equivalence(result, base.is_repeated && port.is_repeated);
}

void prefer_more(Difference& one) {
  const auto reverse = [](std::optional<Judgement>& verdict) {
    if (verdict == Judgement::faster || verdict == Judgement::slower)
      verdict = verdict == Judgement::faster ? Judgement::slower : Judgement::faster;
  };
  reverse(one.verdict);
  reverse(one.asymptotic);
  std::ranges::for_each(one.at_largest, reverse);
  std::ranges::for_each(one.by_parameter, reverse);
  for (Crossing& crossing : one.crossings) crossing.port_wins_above = !crossing.port_wins_above;
}

Difference judge(const Quantity& base, const Quantity& port, const Point& at,
                 std::span<const std::optional<Range>> ranges, double drift) {
  Difference result{.base_formula = base.formula(),
                    .port_formula = port.formula(),
                    .has_segments = base.has_segments() || port.has_segments()};
  const Judge judge{base, port, at, drift};
  judge.at_the_point(result);
  for (std::size_t parameter = 0; parameter < ranges.size(); ++parameter) {
    const std::optional<Range> range = ranges[parameter];
    result.at_largest.push_back(range ? judge.at_largest(parameter, *range) : std::nullopt);
    result.by_parameter.push_back(range ? judge.without_bound(parameter, *range) : std::nullopt);
    if (!range) continue;
    // A lead that is gone again at the largest size was noise in the smaller ones, which have few samples.
    const bool ends_equal =
        result.at_largest.back() == Judgement::equal && result.by_parameter.back() == Judgement::equal;
    std::ranges::copy_if(
        judge.crossings(parameter, *range), std::back_inserter(result.crossings),
        [&](const Crossing& own) { return !ends_equal || own.place.high > range->high / 2; });
  }
  result.asymptotic = over_all(result.by_parameter);
  return result;
}

}  // namespace hetscope::modeling

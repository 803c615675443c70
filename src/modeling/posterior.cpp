#include "modeling/posterior.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <unordered_map>

#include "modeling/search.hpp"

namespace hetscope::modeling {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double z95 = 1.6448536;
constexpr double fits_kept = 50;
constexpr double negligible_misfit = 1e-3;
constexpr double gross_misfit = 0.1;
/// Outside the measured range, the misfit goes on as a random walk. Each doubling adds so many times its
/// variance.
constexpr double drift_per_doubling = 6;

/// How much wider Student's 90% interval is than the normal one, by the Cornish-Fisher expansion.
double widening(double freedom) {
  constexpr double z2 = z95 * z95;
  const double inverse = 1 / std::max(freedom, 0.5);
  return 1 + inverse * ((z2 + 1) / 4 + inverse * (5 * z2 * z2 + 16 * z2 + 3) / 96);
}

struct Component {
  double probability = 0;
  Posterior::Normal normal;
};

struct Below {
  double share = 0;
  double density = 0;
};

Below share_below(std::span<const Component> mixture, double x) {
  Below sum;
  for (const auto& [probability, normal] : mixture) {
    const double z = (x - normal.mean) / normal.deviation / std::numbers::sqrt2;
    if (z > 3) sum.share += probability;
    if (!(std::abs(z) <= 3)) continue;
    sum.share += probability * std::erfc(-z) / 2;
    sum.density += probability * std::exp(-z * z) / normal.deviation / std::sqrt(2 * std::numbers::pi);
  }
  return sum;
}

/// By Newton's method within a bracket.
double quantile(std::span<const Component> mixture, double share, double start) {
  double low = infinity;
  double high = -infinity;
  for (const auto& [probability, normal] : mixture) {
    low = std::min(low, normal.mean - 3 * normal.deviation);
    high = std::max(high, normal.mean + 3 * normal.deviation);
  }
  double x = start;
  for (int round = 0; round < 100; ++round) {
    const auto [below, density] = share_below(mixture, x);
    const double excess = below - share;
    if (std::abs(excess) < 1e-4) break;
    (excess < 0 ? low : high) = x;
    const double next = x - excess / density;
    x = next > low && next < high ? next : (low + high) / 2;
  }
  return x;
}

/// Each shape at one point, worked out when it is first needed.
class ShapesAt {
 public:
  ShapesAt(const Design& design, const Point& point) : design_(design), point_(point) {}

  double product(Product product) {
    double result = 1;
    for (std::size_t i = 0; i < point_.size(); ++i) {
      double& value = values_[i][product[i]];
      if (value == 0)
        value = design_.shapes[product[i]].factor.at(point_[i]) / design_.axes[i].scales[product[i]];
      result *= value;
    }
    return result;
  }

 private:
  const Design& design_;
  const Point& point_;
  std::array<PerShape, most_parameters> values_{};
};

Posterior::Normal predict_by(const Fit& fit, ShapesAt& shapes, double unit, double drift) {
  PerProduct products{};
  double mean = 0;
  double variance = 0;
  for (std::size_t i = 0; i < fit.hypothesis.size(); ++i) {
    products[i] = shapes.product(fit.hypothesis.products()[i]);
    mean += fit.expected[i] * products[i];
    for (std::size_t j = 0; j <= i; ++j)
      variance += (i == j ? 1 : 2) * products[i] * products[j] * fit.covariance[i][j];
  }
  variance = std::max(variance, 0.0) + drift * (fit.misfit * mean) * (fit.misfit * mean);
  return {mean * unit, std::sqrt(variance) * widening(fit.freedom) * unit};
}

/// Runs the searches, each from the best of those before.
class Weighing {
 public:
  Weighing(const Design& design, const Observations& seen) : design_(design), seen_(seen) {
    seeds_.front().add({});
    seeds_.back() = seeds_.front();
  }

  /// Returns whether this account has the best fit so far.
  bool consider(const Errors& errors) {
    Regression regression{design_, seen_, errors};
    const double before = sample.best();
    const Fit top = search(regression, design_, seen_, seeds_, sample);
    if (top.log_evidence <= before) return false;
    seeds_.back() = top.hypothesis;
    best_errors = errors;
    best_misfit = top.misfit;
    residuals_ = regression.residuals(top);
    return true;
  }

  /// For an account under which the best formula so far is no good start.
  void consider_afresh(const Errors& errors) {
    Regression regression{design_, seen_, errors};
    Sample own{1};
    seeds_.back() = search(regression, design_, seen_, seeds_, own).hypothesis;
    consider(errors);
  }

  /// The largest point is never one: it may be the first sign of what is to come.
  bool consider_outlier(std::span<const Errors> accounts) {
    if (5 * (best_errors.outliers.size() + 1) > residuals_.size()) return false;
    const auto worst =
        std::ranges::max_element(residuals_.begin(), residuals_.end() - 1, {}, &Regression::Residual::score);
    double squares = best_errors.freedom;
    for (const Regression::Residual& residual : residuals_) squares += residual.score * residual.score;
    if (worst->score < 3 ||
        worst->score * worst->score < 2 * squares / static_cast<double>(residuals_.size()))
      return false;
    const auto point = static_cast<std::size_t>(worst - residuals_.begin());
    if (std::ranges::find(best_errors.outliers, point) != best_errors.outliers.end()) return false;
    dropped_.emplace_back(point, std::max(worst->value, seen_.points[point].size / 2));
    bool is_better = false;
    for (Errors errors : accounts) {
      for (const auto& [index, residual] : dropped_) errors = with_outlier(errors, index, residual);
      is_better |= consider(errors);
    }
    return is_better;
  }

  Sample sample{fits_kept};
  Errors best_errors;
  double best_misfit = 0;

 private:
  const Design& design_;
  const Observations& seen_;
  std::array<Hypothesis, 2> seeds_;
  std::vector<Regression::Residual> residuals_;
  std::vector<std::pair<std::size_t, double>> dropped_;
};

}  // namespace

Posterior::Posterior(const Design& design, Observations seen) : design_(&design), seen_(std::move(seen)) {
  for (std::size_t i = 0; i < design.axes.size(); ++i) {
    const auto [first, last] =
        std::ranges::minmax(seen_.points, {}, [&](const Observation& o) { return o.cell[i]; });
    ranges_[i] = {design.axes[i].levels[first.cell[i]], design.axes[i].levels[last.cell[i]]};
  }
  if (std::ranges::all_of(seen_.points, [](const Observation& point) { return point.value == 0; })) {
    fits_.push_back({.probability = 1});
    fits_.back().hypothesis.add({});
    chance_of_no_misfit_ = 1;
    for (const Observation& point : seen_.points) log_evidence_ -= std::log(precision * point.size);
    return;
  }
  const std::vector<Errors> accounts = accounts_of_errors(seen_, design);
  Weighing weighing{design, seen_};
  for (const Errors& errors : accounts) weighing.consider(errors);
  while (weighing.consider_outlier(accounts)) {
  }
  if (weighing.best_misfit > gross_misfit) weighing.consider_afresh(even_misfit(seen_));
  outliers_ = weighing.best_errors.outliers;
  Sample::Result result = std::move(weighing.sample).finish();
  fits_ = std::move(result.fits);
  log_evidence_ = result.log_evidence;
  for (const Fit& fit : fits_) chance_of_no_misfit_ += fit.misfit < negligible_misfit ? fit.probability : 0;
}

std::vector<Posterior::Group> Posterior::groups(Hypothesis (Hypothesis::*key)() const) const {
  std::vector<Group> groups;
  std::unordered_map<Hypothesis, std::size_t, Hypothesis::Hash> places;
  for (const Fit& fit : fits_) {
    const auto [place, is_new] = places.try_emplace((fit.hypothesis.*key)(), groups.size());
    Group& group = is_new ? groups.emplace_back(&fit) : groups[place->second];
    group.probability += fit.probability;
    if (fit.log_evidence > group.fit->log_evidence) group.fit = &fit;
  }
  std::ranges::stable_sort(groups, std::greater{}, &Group::probability);
  return groups;
}

std::optional<double> Posterior::doublings_to(const Point& point) const {
  double doublings = 0;
  for (std::size_t i = 0; i < point.size(); ++i) {
    const auto [low, high] = ranges_[i];
    if (point[i] == low || point[i] == high) continue;
    if (seen_.levels(i).size() < fewest_levels) return {};
    const double nearest = std::clamp(point[i], low, high);
    if (point[i] * nearest > 0) doublings += std::abs(std::log2(point[i] / nearest));
  }
  return doublings;
}

Formula Posterior::formula(const Fit& fit) const {
  Formula formula;
  for (std::size_t k = 0; k < fit.hypothesis.size(); ++k) {
    const Product product = fit.hypothesis.products()[k];
    Term term{fit.least_squares[k] * seen_.unit};
    for (std::size_t i = 0; i < design_->axes.size(); ++i) {
      term.factors[i] = design_->shapes[product[i]].factor;
      term.coefficient /= design_->axes[i].scales[product[i]];
    }
    if (product == Product{}) {
      formula.constant = term.coefficient;
    } else {
      formula.terms.push_back(term);
    }
  }
  return formula;
}

Posterior::Normal Posterior::predict(const Fit& fit, const Point& point) const {
  ShapesAt shapes{*design_, point};
  return predict_by(fit, shapes, seen_.unit, 1);
}

std::optional<Estimate> Posterior::predict(const Point& point) const {
  const std::optional<double> doublings = doublings_to(point);
  if (!doublings) return {};
  ShapesAt shapes{*design_, point};
  const double farness = 1 + drift_per_doubling * *doublings;
  std::vector<Component> mixture;
  double defined = 0;
  for (const Fit& fit : fits_) {
    const Normal normal = predict_by(fit, shapes, seen_.unit, farness);
    if (!std::isfinite(normal.mean + normal.deviation)) continue;
    defined += mixture.emplace_back(fit.probability, normal).probability;
  }
  if (defined < 0.9) return {};
  const auto [mean, deviation] = std::ranges::max(mixture, {}, &Component::probability).normal;
  if (deviation == 0) return Estimate{mean, mean, mean};
  const bool is_never_negative =
      std::ranges::all_of(seen_.points, [](const Observation& o) { return o.value >= 0; });
  // A cost stays positive, and that rules out the formulas that turn down on the way.
  const double ruled_out = is_never_negative ? share_below(mixture, 0).share : 0;
  if (ruled_out > 0.99 * defined) return {};
  const auto at = [&](double share, double z) {
    return std::max(quantile(mixture, std::lerp(ruled_out, defined, share), mean + z * deviation),
                    is_never_negative ? 0 : -infinity);
  };
  return Estimate{at(0.5, 0), at(0.05, -z95), at(0.95, z95)};
}

}  // namespace hetscope::modeling

#pragma once

#include <array>
#include <optional>
#include <vector>

#include "modeling/errors.hpp"
#include "modeling/fit.hpp"

namespace hetscope::modeling {

/// A shape worth fitting, and the most evidence that it could have.
struct Prospect {
  ShapeId shape = 0;
  double log_evidence = 0;
};

/// Bayesian linear regression of one series under one account of its errors.
class Regression {
 public:
  Regression(const Design& design, const Observations& seen, const Errors& errors);

  /// None if the points cannot tell the products apart.
  std::optional<Fit> fit(const Hypothesis& hypothesis);

  /// Tries all shapes at once in the open places of `family`, which belong to `parameter`. Returns those
  /// whose evidence may be above `best`, or with their luck above `bar`.
  std::span<const Prospect> scan(const Hypothesis& family, std::size_t parameter, double best, double bar);

  /// By how much each observation would be missed, were it left out of this fit; and that in standard errors.
  struct Residual {
    double value = 0;
    double score = 0;
  };
  std::vector<Residual> residuals(const Fit& fit);

 private:
  [[nodiscard]] std::span<double> column(std::size_t index) {
    return std::span{columns_}.subspan(index * rows_, rows_);
  }
  void fill_columns(const Hypothesis& hypothesis);
  void fill_gram(const Hypothesis& family, std::size_t parameter);
  [[nodiscard]] double log_likelihood(std::size_t products, double squares) const;

  const Design& design_;
  const Observations& seen_;
  const Errors& errors_;
  std::size_t rows_;
  std::vector<double> weights_;
  double norm_ = 0;  ///< of the weighted observations
  std::array<double, most_products + 1> log_constants_{};
  /// The weighted products at each point, and after them the weighted observations.
  std::vector<double> columns_;
  std::vector<double> level_sums_;
  std::vector<PerShape> gram_;  ///< a lower triangle, row by row
  std::vector<Prospect> prospects_;
};

}  // namespace hetscope::modeling

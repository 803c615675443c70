#pragma once

#include <vector>

#include "modeling/posterior.hpp"

namespace hetscope::modeling {

/// A series cut where its behaviour changes, as when the data outgrow a cache. Most have one segment.
class Piecewise {
 public:
  Piecewise(const Design& design, Observations seen, bool may_cut);

  /// Along which it is cut.
  [[nodiscard]] std::size_t parameter() const { return parameter_; }
  /// In ascending order of that parameter.
  [[nodiscard]] const std::vector<Posterior>& segments() const { return segments_; }

  /// Between two segments, the interval covers both.
  [[nodiscard]] std::optional<Estimate> predict(const Point& point) const;

 private:
  std::size_t parameter_ = 0;
  std::vector<Posterior> segments_;
};

}  // namespace hetscope::modeling

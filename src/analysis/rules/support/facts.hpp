#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "analysis/rules/support/candidate.hpp"
#include "report/units.hpp"

namespace hetscope::rules {

/// What a priced candidate's cost consists of, over all ranks.
struct Facts {
  /// The rank that has the most of something.
  struct Peak {
    std::int64_t rank = 0;
    Duration time{};
  };

  /// Of the cost, on the paths that pass the test.
  [[nodiscard]] double share_where(const std::function<bool(PathId)>& test) const;
  [[nodiscard]] double share_in_calls(std::initializer_list<Meaning> meanings) const;
  /// Below a frame with one of these in its name.
  [[nodiscard]] double share_below(std::span<const std::string_view> parts) const;
  /// The spans or tasks of the paths whose `activity` it cuts.
  [[nodiscard]] Cost visits(Activity activity) const;
  /// Of those tasks, as in "12 launches take 3.50 ms each".
  [[nodiscard]] std::string times(Activity activity, std::string_view one, std::string_view many) const;
  /// As in " on 8 ranks"; or nothing.
  [[nodiscard]] std::string on_ranks() const;
  /// A sentence to add if one rank has far more of the cost than the others; else nothing.
  [[nodiscard]] std::string imbalance() const;

  const Evidence& evidence;
  const Candidate& candidate;
  Duration saving{};
  Duration total{};
  Duration blocked{};
  Duration stalled{};
  Peak busiest;
  bool stays_on_device = false;  ///< its path is a memset, or a copy within a device

  // For the waits that it evens out.
  CostByPath blame;
  Peak latest;
  CostByPath excess;  ///< the host work of which that rank has far more than the others
};

/// As in "a, b and c".
std::string in_a_row(std::span<const std::string> words);

/// Without its signature and its template arguments.
std::string short_name(std::string_view name);

}  // namespace hetscope::rules

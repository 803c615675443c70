#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hetscope::sweep {

/// Each parameter's value, as it was typed.
using Setting = std::map<std::string, std::string>;

/// The finite number that all of `text` spells.
std::optional<double> number_in(std::string_view text);
/// Whether it can name a parameter or an environment variable.
bool is_name(std::string_view text);
/// "n=1000,p=2"; the same however the numbers were typed.
std::string name_of(const Setting& setting);

/// Where a sweep measures.
struct Design {
  std::vector<std::string> parameters;
  std::vector<Setting> settings;  ///< a grid's smallest first
};

/// `axes` are as "n=1,2,4..64x2", and `points` as "n=3,p=5". Throws std::invalid_argument.
Design make_design(std::span<const std::string> axes, bool is_sparse, std::span<const std::string> points);

struct Trial {
  Setting setting;
  unsigned repetition = 1;

  /// "n=1000,p=2.r1".
  [[nodiscard]] std::string name() const;
};

/// In rounds, each with every setting once and in an order of its own. So a drift of the machine looks like
/// noise and not like growth, and an interrupted sweep covers the whole design.
std::vector<Trial> shuffled_trials(const Design& design, unsigned repetitions, std::uint64_t seed);

}  // namespace hetscope::sweep

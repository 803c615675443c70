#include "sweep/design.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <random>
#include <ranges>
#include <set>
#include <stdexcept>

#include "experiment/experiment.hpp"

namespace hetscope::sweep {
namespace {

constexpr std::size_t most_values = 1000;
constexpr std::size_t most_trials = 100'000;

struct Axis {
  std::string name;
  std::vector<std::string> values;  ///< ascending
};

[[noreturn]] void reject(std::string_view word, std::string_view cause) {
  throw std::invalid_argument(fmt::format("{}: {}", word, cause));
}

std::vector<std::string_view> split_at_commas(std::string_view text) {
  std::vector<std::string_view> parts;
  for (std::size_t at = 0; at <= text.size(); at += parts.back().size() + 1)
    parts.push_back(text.substr(at, text.find(',', at) - at));
  return parts;
}

std::pair<std::string, std::string_view> split_assignment(std::string_view word) {
  const std::size_t equals = word.find('=');
  if (equals == std::string_view::npos || !is_name(word.substr(0, equals)))
    reject(word, "expected a name of letters, digits and _, then = and its value");
  return {std::string{word.substr(0, equals)}, word.substr(equals + 1)};
}

double number_of(std::string_view text, std::string_view word) {
  const std::optional<double> number = number_in(text);
  if (!number) reject(word, fmt::format("\"{}\" is no number", text));
  return *number;
}

/// FIRST..LAST, then nothing, +STEP or xFACTOR.
std::vector<std::string> values_of_range(std::string_view range, std::string_view word) {
  const std::string_view rest = range.substr(range.find("..") + 2);
  const std::optional<double> first = number_in(range.substr(0, range.find("..")));
  double last = NAN;
  const std::string_view rule{std::from_chars(rest.data(), rest.data() + rest.size(), last).ptr,
                              rest.data() + rest.size()};
  const bool multiplies = rule.starts_with('x');
  const std::optional<double> step = rule.empty() ? 1 : number_in(rule.substr(1));
  if (!first || !std::isfinite(last) || rest.starts_with('.') || !step ||
      !(rule.empty() || multiplies || rule.starts_with('+')))
    reject(word, "a range is written 1..5, 100..500+100 or 1..64x2");
  if (last < *first || (multiplies ? *step <= 1 || *first <= 0 : *step <= 0))
    reject(word, "the range does not rise to its end");

  std::vector<std::string> values;
  for (double value = *first; value <= last + std::abs(last) * 1e-13;) {
    if (values.size() == most_values) reject(word, "the range has too many values; give it a step");
    values.push_back(fmt::format("{:.14g}", value));
    const auto steps = static_cast<double>(values.size());
    value = multiplies ? *first * std::pow(*step, steps) : *first + *step * steps;
    if (!multiplies && std::abs(value) < *step * 1e-13) value = 0;
  }
  return values;
}

Axis parse_axis(std::string_view word) {
  const auto [name, list] = split_assignment(word);
  std::map<double, std::string> by_number;
  for (const std::string_view item : split_at_commas(list)) {
    if (item.size() == 3 && item.starts_with('0') && item.find('.') == std::string_view::npos)
      reject(word, "a comma separates values, so write 1000 and not 1,000");
    const bool is_range = item.find("..") != std::string_view::npos;
    for (const std::string& value : is_range ? values_of_range(item, word) : std::vector{std::string{item}})
      by_number.emplace(number_of(value, word), value);
  }
  Axis axis{name};
  for (const auto& [number, value] : by_number) axis.values.push_back(value);
  return axis;
}

std::vector<Setting> full_grid(std::span<const Axis> axes) {
  std::vector<Setting> grid(1);
  for (const Axis& axis : axes) {
    if (grid.size() * axis.values.size() > most_trials) reject("--param", "the grid has too many points");
    std::vector<Setting> longer;
    for (const Setting& setting : grid) {
      for (const std::string& value : axis.values) longer.emplace_back(setting)[axis.name] = value;
    }
    grid = std::move(longer);
  }
  return grid;
}

/// The lines give each parameter's shape. The points off them tell sums from products.
std::vector<Setting> cross(std::span<const Axis> axes) {
  std::vector<Setting> settings;
  const auto add = [&](std::size_t place, const auto& is_raised) {
    Setting& setting = settings.emplace_back();
    for (const Axis& axis : axes)
      setting[axis.name] = axis.values[is_raised(axis) ? std::min(place, axis.values.size() - 1) : 0];
  };
  for (const Axis& one : axes) {
    for (std::size_t place = 0; place < one.values.size(); ++place)
      add(place, [&](const Axis& axis) { return &axis == &one; });
    for (const Axis& other : axes) add(2, [&](const Axis& axis) { return &axis == &one || &axis == &other; });
  }
  for (const std::size_t place : {1U, 2U, 3U}) add(place, [](const Axis&) { return true; });
  return settings;
}

/// The first point names the parameters, if no axis has.
void add_point(std::string_view word, Design& design) {
  const bool is_first = design.parameters.empty();
  const std::vector<std::string_view> items = split_at_commas(word);
  Setting& setting = design.settings.emplace_back();
  for (const std::string_view item : items) {
    const auto [name, value] = split_assignment(item);
    number_of(value, word);
    if (!setting.emplace(name, value).second) reject(word, name + " is given twice");
    if (is_first) design.parameters.push_back(name);
  }
  if (!std::ranges::is_permutation(design.parameters, std::views::keys(setting)))
    reject(word, fmt::format("a point needs a value for just these: {}", fmt::join(design.parameters, ", ")));
}

}  // namespace

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_sound = error == std::errc{} && end == text.data() + text.size() && std::isfinite(number);
  return is_sound ? std::optional{number} : std::nullopt;
}

bool is_name(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

std::string name_of(const Setting& setting) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : setting)
    parts.push_back(fmt::format("{}={}", name, number_of(value, name)));
  return fmt::to_string(fmt::join(parts, ","));
}

Design make_design(std::span<const std::string> axes, bool is_sparse, std::span<const std::string> points) {
  Design design;
  std::vector<Axis> parsed;
  for (const std::string& word : axes) {
    const std::string& name = parsed.emplace_back(parse_axis(word)).name;
    if (std::ranges::count(design.parameters, name) > 0) reject(word, name + " is given twice");
    design.parameters.push_back(name);
  }
  if (!axes.empty()) design.settings = is_sparse ? cross(parsed) : full_grid(parsed);
  for (const std::string& word : points) add_point(word, design);
  if (design.parameters.empty())
    throw std::invalid_argument("give the values to sweep, as in --param n=1,2,4");
  if (design.parameters.size() > most_parameters)
    throw std::invalid_argument(fmt::format("a model has at most {} parameters", most_parameters));

  std::set<std::string> seen;
  std::erase_if(design.settings,
                [&](const Setting& setting) { return !seen.insert(name_of(setting)).second; });
  return design;
}

std::string Trial::name() const {
  return fmt::format("{}.r{}", name_of(setting), repetition);
}

std::vector<Trial> shuffled_trials(const Design& design, unsigned repetitions, std::uint64_t seed) {
  if (design.settings.size() * repetitions > most_trials)
    throw std::invalid_argument(fmt::format("a sweep has at most {} runs", most_trials));
  std::mt19937_64 random{seed};
  std::vector<Setting> round = design.settings;
  std::vector<Trial> trials;
  for (unsigned repetition = 1; repetition <= repetitions; ++repetition) {
    std::ranges::shuffle(round, random);
    for (const Setting& setting : round) trials.push_back({setting, repetition});
  }
  return trials;
}

}  // namespace hetscope::sweep

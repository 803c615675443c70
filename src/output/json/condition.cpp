#include "output/json/condition.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "analysis/findings/patterns.hpp"
#include "modeling/compare/comparison.hpp"
#include "report/report.hpp"

namespace hetscope {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

constexpr auto units = std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                                           {"%", 0.01},
                                                                           {"ns", 1},
                                                                           {"us", 1e3},
                                                                           {"µs", 1e3},
                                                                           {"ms", 1e6},
                                                                           {"s", 1e9},
                                                                           {"kB", 1e3},
                                                                           {"MB", 1e6},
                                                                           {"GB", 1e9}});

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::invalid_argument(fmt::format(format, std::forward<Arguments>(arguments)...));
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// Names in brackets may hold any of the grammar's signs.
std::size_t find_outside_brackets(std::string_view text, std::string_view signs) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ']') --depth;
    if (depth == 0 && signs.find(text[i]) != nowhere) return i;
    if (text[i] == '[') ++depth;
  }
  return nowhere;
}

bool goes_by(const Json& entry, const std::string& name) {
  if (!entry.is_object()) return false;
  if (entry.contains("callpath"))
    return entry["callpath"] == name && entry.value("expectation", "time") == "time";
  const Json path = entry.value("path", Json::array());
  return entry.value("name", "") == name || entry.value("kind", "") == name ||
         std::ranges::count(path, Json(name)) > 0;
}

class Answer {
 public:
  explicit Answer(const Json& root) : root_(root) {}

  [[nodiscard]] Json figure(std::string_view keys) const { return find(root_, keys); }

 private:
  [[nodiscard]] Json find(const Json& node, std::string_view keys) const {
    if (keys.starts_with('.')) keys.remove_prefix(1);
    if (node.is_null()) return node;
    if (keys.empty()) return node.is_array() ? Json(node.size()) : node;
    if (keys.starts_with('[') && node.is_array()) {
      const std::size_t end = find_outside_brackets(keys, "]");
      if (end == nowhere) reject("a ] is missing");
      return select(node, std::string{keys.substr(1, end - 1)}, keys.substr(end + 1));
    }
    const std::string key{keys.substr(0, keys.find_first_of(".[", 1))};
    if (node.is_array()) reject("write [INDEX] or [NAME] before {}", key);
    if (node.contains(key)) return find(node[key], keys.substr(key.size()));
    std::vector<std::string> known;
    for (const auto& item : node.items()) known.push_back(item.key());
    std::ranges::sort(known);
    reject("there is no key {}{}{}", key, node.is_object() ? ", only " : "", fmt::join(known, ", "));
  }

  /// Lists leave out what costs nothing, so a known name that is not in this one counts as zero.
  [[nodiscard]] Json select(const Json& list, const std::string& name, std::string_view keys) const {
    if (!name.empty() && name.size() < 10 && name.find_first_not_of("0123456789") == nowhere) {
      const std::size_t index = std::stoul(name);
      if (index < list.size()) return find(list[index], keys);
      if (!root_.contains("findings") || &list != &root_.at("findings") ||
          (keys != ".saving_ns" && keys != ".kind"))
        reject("the list has no entry {}", name);
      return keys == ".saving_ns" ? Json(0) : Json("none");
    }
    double sum = 0;
    bool is_found = false;
    for (const Json& entry : list) {
      const bool is_named = goes_by(entry, name);
      if (!is_named && entry.contains("callpath")) continue;
      const Json value = keys.empty() ? Json(1) : find(entry, keys);
      if (!is_named) continue;
      if (entry.contains("callpath")) return value;
      if (!value.is_number()) reject("{} of {} is no number", keys.substr(1), name);
      sum += value.get<double>();
      is_found = true;
    }
    if (!is_found && !is_known(name)) reject("nothing is named {}", name);
    return sum;
  }

  [[nodiscard]] bool is_known(const std::string& name) const {
    if (!root_.contains("patterns")) return false;
    return std::ranges::count(list_rules(), name, &RuleInfo::key) > 0 ||
           std::ranges::count(unblamed_entries, name) > 0 ||
           std::ranges::any_of(root_.at("callpaths"),
                               [&](const Json& entry) { return goes_by(entry, name); });
  }

  const Json& root_;
};

double number_in(const Json& value, std::string_view figure) {
  if (value.is_null()) reject("{} was not measured", figure);
  if (value.is_object())
    reject("{} is no figure: add one of its keys, such as {}", figure,
           value.empty() ? "" : value.begin().key());
  if (!value.is_number())
    reject("{} is no number, but {}", figure, value.dump(-1, ' ', false, Json::error_handler_t::replace));
  return value.get<double>();
}

/// A mistyped word would never hold.
void check_word(std::string_view figure, std::string_view word) {
  const auto check = [&](std::string_view key, std::span<const std::string_view> known) {
    if (figure.ends_with(key) && std::ranges::count(known, word) == 0)
      reject("a {} is one of {}", key, fmt::join(known, ", "));
  };
  std::span<const std::string_view> bounds = cost_classes;
  if (figure.starts_with("rooflines")) bounds = roofline_bounds;
  if (figure.starts_with("operators")) bounds = OperatorSummary::bounds;
  check("bound", bounds);
  check("verdict", std::span{modeling::verdict_names}.first(4));
  check("asymptotic", std::to_array<std::string_view>({"faster", "slower", "equal", "mixed"}));
}

/// Four digits, but whole numbers in full.
std::string in_unit(double number, std::pair<std::string_view, double> unit) {
  const double scaled = number / unit.second;
  return (std::abs(scaled) < 1000 ? fmt::format("{:.4g}", scaled) : fmt::format("{:.0f}", scaled))
      .append(unit.first);
}

bool holds(std::partial_ordering order, std::string_view signs) {
  if (order == 0) return signs.ends_with('=') && signs != "!=";
  return signs == "!=" || signs[0] == (order < 0 ? '<' : '>');
}

}  // namespace

Condition::Condition(std::string text) : text_(std::move(text)) {
  const std::string_view all = text_;
  const std::size_t sign = find_outside_brackets(all, "<>=!");
  const std::size_t value = std::min(all.find_first_not_of("<>=!", sign), all.size());
  comparison_ = all.substr(std::min(sign, value), value - std::min(sign, value));
  const std::string_view left = all.substr(0, sign);
  const std::size_t slash = find_outside_brackets(left, "/");
  figure_ = trimmed(left.substr(0, slash));
  if (slash != nowhere) divisor_ = trimmed(left.substr(slash + 1));
  word_ = trimmed(all.substr(value));
  if (comparison_ == "=") comparison_ = "==";
  if (figure_.empty() || word_.empty() || (slash != nowhere && divisor_.empty()) ||
      std::ranges::count(std::array{"<", "<=", ">", ">=", "==", "!="}, comparison_) == 0)
    reject("{}: write a figure, a comparison and a value, in quotes: 'window_ns > 2s'", text_);

  double number = 0;
  const auto [rest, error] = std::from_chars(word_.data(), word_.data() + word_.size(), number);
  if (error != std::errc{} || !std::isfinite(number)) {
    if (comparison_ != "==" && comparison_ != "!=") reject("{}: {} is no number", text_, word_);
    return;
  }
  const std::string_view name = trimmed(rest);
  const auto* const unit = std::ranges::find(units, name, [](const auto& entry) { return entry.first; });
  if (unit == units.end()) reject("{}: {} is no unit; use %, ns, us, ms, s, kB, MB or GB", text_, name);
  const bool is_time = divisor_.empty() && figure_.ends_with("_ns");
  if (is_time && name == "%")
    reject("{}: a time is no share; divide it by another, such as window_ns", text_);
  if (!name.empty() && name.ends_with('s') != is_time)
    reject("{}: {} is not this figure's unit", text_, name);
  if (name.empty() && divisor_.empty() && figure_.ends_with("change") && std::abs(number) >= 1)
    reject("{}: a change is a share, so write {}% or {}%, whichever you mean", text_, number, 100 * number);
  unit_ = *unit;
  number_ = number * unit->second;
}

Condition::Outcome Condition::check(std::span<const Condition> conditions, const Json& json) {
  const Answer answer{json};
  Outcome outcome;
  for (const Condition& condition : conditions) {
    try {
      const Json value = answer.figure(condition.figure_);
      std::string shown = value.is_string() ? value.get<std::string>()
                                            : value.dump(-1, ' ', false, Json::error_handler_t::replace);
      std::partial_ordering order = shown <=> condition.word_;
      if (condition.number_) {
        double number = number_in(value, condition.figure_);
        if (!condition.divisor_.empty()) {
          const double divisor = number_in(answer.figure(condition.divisor_), condition.divisor_);
          if (number != 0) number /= divisor;
        }
        order = number <=> *condition.number_;
        shown = in_unit(number, condition.unit_);
      } else if (value.is_null()) {
        reject("{} was not measured", condition.figure_);
      } else if (!value.is_string() && !value.is_boolean()) {
        reject("{} is no word, but {}", condition.figure_, value.type_name());
      } else {
        check_word(condition.figure_, condition.word_);
      }
      if (holds(order, condition.comparison_))
        outcome.held.push_back(fmt::format("{}: it is {}", condition.text_, shown));
      if (shown == name_of(modeling::Judgement::undecided) &&
          std::ranges::count(outcome.undecided, condition.figure_) == 0)
        outcome.undecided.push_back(condition.figure_);
    } catch (const std::invalid_argument& error) {
      reject("{}: {}", condition.text_, error.what());
    }
  }
  return outcome;
}

}  // namespace hetscope

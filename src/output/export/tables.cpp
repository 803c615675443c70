#include "output/export/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <stdexcept>

#include "output/display_text.hpp"
#include "output/json.hpp"
#include "output/json_value.hpp"

namespace hetscope {
namespace {

constexpr auto npos = std::string_view::npos;

const std::map<std::string_view, std::vector<Ledger Report::*>> ledgers_by_weight{
    {"time", {&Report::host_profile, &Report::kernel_profile, &Report::transfer_profile}},
    {"host_time", {&Report::host_profile}},
    {"device_time", {&Report::kernel_profile, &Report::transfer_profile}},
    {"host_wait", {&Report::host_wait}},
    {"device_idle", {&Report::device_idle}},
    {"peer_wait", {&Report::peer_wait}},
    {"critical_path", {&Report::critical_path}}};

/// The format has no escapes. A number as the last word would be read as the first of two counts.
std::string folded_name(std::string_view name) {
  std::string result = printable(name);
  std::ranges::replace(result, ';', ':');
  const std::size_t before_number = result.find_last_not_of("0123456789.");
  if (before_number != npos && result[before_number] == ' ') result[before_number] = '_';
  return result.empty() ? "[unnamed]" : result;
}

/// As "SEPT2" and "mar-1" do.
bool looks_like_date(std::string_view lower) {
  const std::string_view word = lower.substr(0, lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  const std::string_view rest = lower.substr(word.size());
  constexpr auto months =
      std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july",
                                       "august", "september", "october", "november", "december"});
  return word.size() >= 3 && !rest.empty() && rest.find_first_not_of("0123456789 ,./:-") == npos &&
         std::ranges::any_of(months, [&](std::string_view month) { return month.starts_with(word); });
}

/// Whether a spreadsheet may take it for a formula, a number, a date, a truth value or an error.
bool needs_mark(std::string_view text) {
  if (text.empty() || text.starts_with('[')) return false;
  std::string lower{text};
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const std::size_t digit = lower.find_first_of("0123456789");
  const bool has_digit_before_letters = digit < lower.find_first_of("abcdefghijklmnopqrstuvwxyz");
  const bool is_error =
      lower.starts_with('#') && (lower == "#n/a" || lower.ends_with('!') || lower.ends_with('?'));
  return std::string_view{"=+-@\t\r\n '"}.find(lower.front()) != npos || has_digit_before_letters ||
         is_error || lower == "true" || lower == "false" || looks_like_date(lower);
}

std::string text_cell(std::string_view text) {
  std::string cell = needs_mark(text) ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string cell_of(const std::string& column, const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return text_cell(value.get_ref<const std::string&>());
  if (!value.is_array()) return value.dump();
  const bool is_path = column == "path" || column.ends_with(".path");
  return text_cell(is_path ? fmt::format("{}", fmt::join(value.get<std::vector<std::string>>(), "->"))
                           : value.dump());
}

/// Rows of cells, under the columns that any of them has.
class Sheet {
 public:
  explicit Sheet(const Json& table) {
    const auto is_object = [](const Json& value) { return value.is_object(); };
    if (table.is_array()) {
      for (const Json& item : table) add_row(item.is_object() ? item : Json{{"value", item}}, true);
    } else if (std::ranges::all_of(table, is_object)) {
      for (const auto& [name, item] : table.items()) {
        Json named{{"name", name}};
        named.update(item);
        add_row(named, false);
      }
    } else {
      add_row(table, false);
    }
  }

  [[nodiscard]] std::string text() const {
    // Where an object is null in one row, the other rows have its members instead.
    std::vector<std::string> columns;
    std::ranges::copy_if(columns_, std::back_inserter(columns), [&](const std::string& column) {
      return !std::ranges::any_of(
                 columns_, [&](const std::string& other) { return other.starts_with(column + '.'); }) ||
             std::ranges::any_of(
                 rows_, [&](const Cells& row) { return row.contains(column) && !row.at(column).empty(); });
    });
    std::string text;
    const auto add_line = [&](const auto& cell) {
      for (const std::string& column : columns)
        text += cell(column) + (&column == &columns.back() ? '\n' : ',');
    };
    add_line(text_cell);
    for (const Cells& row : rows_)
      add_line([&](const std::string& column) { return row.contains(column) ? row.at(column) : ""; });
    return text;
  }

 private:
  using Cells = std::map<std::string, std::string>;

  /// Outside a list, the lists in it are tables of their own.
  void add_row(const Json& item, bool is_in_list) {
    rows_.emplace_back();
    add_cells("", item, is_in_list);
  }

  void add_cells(const std::string& prefix, const Json& object, bool is_in_list) {
    for (const auto& [key, value] : object.items()) {
      const std::string column = prefix + key;
      if (value.is_object()) {
        add_cells(column + '.', value, is_in_list);
      } else if (value.is_array() && key == "sources") {
        if (!value.empty()) add_cells("source.", value.front(), is_in_list);
      } else if (is_in_list || !value.is_array()) {
        if (std::ranges::find(columns_, column) == columns_.end()) columns_.push_back(column);
        rows_.back()[column] = cell_of(column, value);
      }
    }
  }

  std::vector<std::string> columns_;
  std::vector<Cells> rows_;
};

/// The report's objects, and its lists at any depth.
void find_tables(const std::string& prefix, const Json& object, std::map<std::string, const Json*>& tables) {
  const auto is_list = [](const Json& value) { return value.is_array(); };
  for (const auto& [key, value] : object.items()) {
    if (value.is_object()) find_tables(prefix + key + '.', value, tables);
    const bool has_figures = value.is_object() && (value.empty() || !std::ranges::all_of(value, is_list));
    if (value.is_array() || (prefix.empty() && has_figures)) tables[prefix + key] = &value;
  }
}

}  // namespace

std::vector<std::string> stack_weights() {
  const auto names = std::views::keys(ledgers_by_weight);
  return {names.begin(), names.end()};
}

std::string to_folded(const Report& report, std::string_view weight) {
  std::map<std::string, Duration> stacks;
  for (const auto ledger : ledgers_by_weight.at(weight)) {
    for (const auto& [path, cost] : report.*ledger) {
      if (cost.time <= Duration{}) continue;
      std::string stack;
      for (const std::string_view name : report.paths.names(path))
        stack += (stack.empty() ? "" : ";") + folded_name(name);
      stacks[stack.empty() ? folded_name("") : stack] += cost.time;
    }
  }
  std::string text;
  for (const auto& [stack, time] : stacks) text += fmt::format("{} {}\n", stack, time.count());
  return text;
}

std::string to_csv(const Report& report, const std::string& table) {
  const Json whole = Json::parse(to_json(report));
  Json run;
  for (const auto& [key, value] : whole.items()) {
    if (value.is_primitive()) run[key] = value;
  }
  std::map<std::string, const Json*> tables{{"run", &run}};
  find_tables("", whole, tables);
  if (!tables.contains(table)) {
    throw std::invalid_argument(fmt::format("there is no table {}, only these:\n  {}", printable(table),
                                            fmt::join(std::views::keys(tables), "\n  ")));
  }
  return Sheet{*tables.at(table)}.text();
}

}  // namespace hetscope

#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/time.hpp"
#include "trace/call_tree.hpp"

namespace hetscope {

struct ResultColumn;

/// The names of a call path's frames, outermost first. They point into the report.
class PathNames {
 public:
  /// It looks them up only when asked, since those of all paths grow with the square of their depth.
  PathNames(const CallTree& paths, PathId path) : paths_(&paths), path_(path) {}
  explicit PathNames(std::vector<std::string_view> names) : names_(std::move(names)) {}

  [[nodiscard]] std::vector<std::string_view> all() const {
    return paths_ != nullptr ? paths_->names(path_) : names_;
  }

 private:
  const CallTree* paths_ = nullptr;
  PathId path_;
  std::vector<std::string_view> names_;
};

/// Results in typed columns. A cell may hold a table in turn, so a whole answer is one table of one row, from
/// which the JSON, CSV, the page and --fail-if are all made.
class ResultTable {
 public:
  /// How the rows appear in JSON.
  enum class Layout : std::uint8_t {
    record,  ///< its one row is an object
    list,    ///< a list of objects
    keyed,   ///< an object, with each row under the text of its first column
    values,  ///< a list of the cells of its one column
  };

  // These are defined where ResultColumn is complete.
  explicit ResultTable(Layout layout = Layout::record, std::size_t rows = 1);
  ResultTable(const ResultTable& other);
  ResultTable(ResultTable&& other) noexcept;
  ResultTable& operator=(const ResultTable& other);
  ResultTable& operator=(ResultTable&& other) noexcept;
  ~ResultTable();

  [[nodiscard]] Layout layout() const { return layout_; }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] const std::vector<ResultColumn>& columns() const { return columns_; }
  /// Whether its rows have no names, and so stand in a list.
  [[nodiscard]] bool is_list() const { return layout_ == Layout::list || layout_ == Layout::values; }

  void add(ResultColumn column);
  /// Adds a column to a record.
  template <class Value>
  ResultTable&& add(std::string_view key, Value value) &&;
  template <class Value>
  ResultTable& add(std::string_view key, Value value) &;

  /// The tables within a record by their places, such as "blame.host_wait": its records, and its lists at any
  /// depth.
  [[nodiscard]] std::map<std::string, const ResultTable*> parts() const;

 private:
  Layout layout_;
  std::size_t rows_;
  std::vector<ResultColumn> columns_;
};

/// The row has no such key, unlike a null, which stands for a figure that is unknown.
struct Absent {};

/// Valid JSON from an input, which stands in the answer as it is.
struct JsonText {
  std::string text;
};

struct ResultCell {
  std::variant<Absent, std::nullptr_t, bool, std::int64_t, std::uint64_t, double, std::string, PathNames,
               JsonText, ResultTable>
      value;

  [[nodiscard]] bool is_absent() const { return std::holds_alternative<Absent>(value); }
  /// Null if it holds something else.
  [[nodiscard]] const ResultTable* table() const { return std::get_if<ResultTable>(&value); }
};

struct ResultColumn {
  enum class Type : std::uint8_t { flag, integer, nanoseconds, real, text, path, json, table };

  std::string key;
  Type type;
  std::vector<ResultCell> cells;
};

namespace detail {

template <class Value>
concept Optional = std::same_as<Value, std::optional<typename Value::value_type>>;

template <class Value>
constexpr ResultColumn::Type column_type() {
  using enum ResultColumn::Type;
  if constexpr (Optional<Value>) return column_type<typename Value::value_type>();
  if constexpr (std::same_as<Value, bool>) return flag;
  if constexpr (std::integral<Value>) return integer;
  if constexpr (std::same_as<Value, Duration>) return nanoseconds;
  if constexpr (std::floating_point<Value>) return real;
  if constexpr (std::same_as<Value, PathNames>) return path;
  if constexpr (std::same_as<Value, JsonText>) return json;
  return std::convertible_to<Value, ResultTable> ? table : text;
}

template <class Value>
ResultCell to_cell(Value value) {
  if constexpr (Optional<Value>) {
    return value ? to_cell(std::move(*value)) : ResultCell{nullptr};
  } else if constexpr (std::same_as<Value, Duration>) {
    return {value.count()};
  } else if constexpr (std::floating_point<Value>) {
    return std::isfinite(value) ? ResultCell{value} : ResultCell{nullptr};
  } else if constexpr (std::integral<Value> && !std::same_as<Value, bool>) {
    return {std::conditional_t<std::signed_integral<Value>, std::int64_t, std::uint64_t>{value}};
  } else if constexpr (column_type<Value>() == ResultColumn::Type::text) {
    return {std::string{std::move(value)}};
  } else {
    return {std::move(value)};
  }
}

}  // namespace detail

template <class Value>
ResultTable& ResultTable::add(std::string_view key, Value value) & {
  ResultColumn column{std::string{key}, detail::column_type<Value>()};
  column.cells.push_back(detail::to_cell(std::move(value)));
  add(std::move(column));
  return *this;
}

template <class Value>
ResultTable&& ResultTable::add(std::string_view key, Value value) && {
  return std::move(add(key, std::move(value)));
}

/// Makes a table of some rows, column by column. A column's type is that of what its `get` returns, so it is
/// known even if there are no rows.
template <class Row>
class TableOf {
 public:
  /// The rows must outlive it.
  explicit TableOf(std::span<const Row> rows, ResultTable::Layout layout = ResultTable::Layout::list)
      : rows_(rows), table_(layout, rows.size()) {}

  template <class Get>
  TableOf& add(std::string_view key, const Get& get) {
    return add_where(key, [](const Row&) { return true; }, get);
  }

  /// The other rows lack the key.
  template <class Has, class Get>
  TableOf& add_where(std::string_view key, const Has& has, const Get& get) {
    using Value = std::decay_t<std::invoke_result_t<Get, const Row&>>;
    ResultColumn column{std::string{key}, detail::column_type<Value>(),
                        std::vector<ResultCell>(rows_.size())};
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (std::invoke(has, rows_[i])) column.cells[i] = detail::to_cell<Value>(std::invoke(get, rows_[i]));
    }
    table_.add(std::move(column));
    return *this;
  }

  ResultTable finish() { return std::move(table_); }

 private:
  std::span<const Row> rows_;
  ResultTable table_;
};

template <class Row>
TableOf(const std::vector<Row>&, ResultTable::Layout = {}) -> TableOf<Row>;

template <std::ranges::range Values>
ResultTable list_of_values(const Values& values) {
  const std::vector<std::ranges::range_value_t<Values>> rows{values.begin(), values.end()};
  return TableOf{rows, ResultTable::Layout::values}.add("value", std::identity{}).finish();
}

/// Null unless it is known.
template <class Value>
std::optional<Value> known_if(bool is_known, Value value) {
  return is_known ? std::optional{std::move(value)} : std::nullopt;
}

}  // namespace hetscope

#include "output/export/flat_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "output/json/table.hpp"

namespace hetscope {

FlatTable::FlatTable(const ResultTable& table) : is_list_(table.is_list()) {
  if (table.columns().empty()) return;
  for (; rows < table.rows(); ++rows) add_cells("", table.columns(), rows);
  for (const ResultColumn& column : table.columns()) {
    if (rows == 0 && column.type != ResultColumn::Type::table) columns.push_back({column.key, column.type});
  }
  // Where an object is null in one row, the other rows have its members instead.
  const std::vector<Column> all = std::exchange(columns, {});
  for (Column column : all) {
    const auto is_member = [&](const Column& other) { return other.name.starts_with(column.name + '.'); };
    const auto is_empty = [](const ResultCell* cell) {
      return cell == nullptr || std::holds_alternative<std::nullptr_t>(cell->value);
    };
    if (std::ranges::any_of(all, is_member) && std::ranges::all_of(column.cells, is_empty)) continue;
    column.cells.resize(rows);
    columns.push_back(std::move(column));
  }
}

void FlatTable::add_cells(const std::string& prefix, std::span<const ResultColumn> own, std::size_t row) {
  for (const ResultColumn& column : own) {
    const ResultCell& cell = column.cells[row];
    const std::string name = prefix + column.key;
    const ResultTable* inner = cell.table();
    if (inner != nullptr && !inner->is_list()) {
      add_members(name + '.', *inner);
    } else if (inner != nullptr && column.key == "sources") {
      if (inner->rows() > 0) add_cells("source.", inner->columns(), 0);
    } else if (!cell.is_absent() && (inner == nullptr || is_list_)) {
      auto place = std::ranges::find(columns, name, &Column::name);
      if (place == columns.end()) place = columns.insert(place, {name, column.type});
      place->cells.resize(rows + 1);
      place->cells.back() = &cell;
    }
  }
}

void FlatTable::add_members(const std::string& prefix, const ResultTable& table) {
  const std::span own{table.columns()};
  if (table.layout() == ResultTable::Layout::record) return add_cells(prefix, own, 0);
  for (std::size_t row = 0; row < table.rows(); ++row)
    add_cells(prefix + std::get<std::string>(own.front().cells[row].value) + '.', own.subspan(1), row);
}

std::map<std::string, FlatTable> flat_tables(const ResultTable& answer) {
  std::map<std::string, FlatTable> tables;
  for (const auto& [place, table] : answer.parts()) tables.emplace(place, *table);
  FlatTable& run = tables.emplace("run", ResultTable{}).first->second;
  run.rows = 1;
  for (const ResultColumn& column : answer.columns()) {
    if (column.type != ResultColumn::Type::table)
      run.columns.push_back({column.key, column.type, {column.cells.data()}});
  }
  return tables;
}

std::optional<std::string> text_in(const ResultCell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell.value)) return *text;
  if (const auto* json = std::get_if<JsonText>(&cell.value)) return json->text;
  if (const auto* path = std::get_if<PathNames>(&cell.value))
    return fmt::to_string(fmt::join(path->all(), "->"));
  if (cell.table() == nullptr) return {};
  return json_of(cell).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hetscope

#include "output/json/table.hpp"

namespace hetscope {
namespace {

Json object_of(std::span<const ResultColumn> columns, std::size_t row) {
  Json::object_t object;
  object.reserve(columns.size());
  for (const ResultColumn& column : columns) {
    if (!column.cells[row].is_absent()) object.emplace_back(column.key, json_of(column.cells[row]));
  }
  return object;
}

class Writer {
 public:
  explicit Writer(const TextSink& sink) : sink_(sink) {}

  void write(const ResultTable& table) {
    const std::span columns{table.columns()};
    const char* separator = "";
    if (table.layout() == ResultTable::Layout::list) {
      text_ += '[';
      for (std::size_t row = 0; row < table.rows(); ++row) {
        text_ += std::exchange(separator, ",");
        write(object_of(columns, row));
      }
      text_ += ']';
    } else if (table.layout() == ResultTable::Layout::record) {
      text_ += '{';
      for (const ResultColumn& column : columns) {
        const ResultCell& cell = column.cells.front();
        if (cell.is_absent()) continue;
        text_ += std::exchange(separator, ",");
        write(Json(column.key));
        text_ += ':';
        cell.table() != nullptr ? write(*cell.table()) : write(json_of(cell));
      }
      text_ += '}';
    } else {
      write(json_of(table));
    }
  }

  void finish() { sink_(text_ += '\n'); }

 private:
  void write(const Json& value) {
    constexpr std::size_t piece_size = 1U << 15U;
    text_ += dump(value);
    text_.pop_back();
    if (text_.size() < piece_size) return;
    sink_(text_);
    text_.clear();
  }

  const TextSink& sink_;
  std::string text_;
};

}  // namespace

void dump(const ResultTable& table, const TextSink& sink) {
  Writer writer{sink};
  writer.write(table);
  writer.finish();
}

std::string dump(const ResultTable& table) {
  std::string text;
  dump(table, [&](std::string_view piece) { text += piece; });
  return text;
}

Json json_of(const ResultTable& table) {
  using enum ResultTable::Layout;
  const std::span columns{table.columns()};
  if (table.layout() == record) return object_of(columns, 0);
  Json rows = table.is_list() ? Json::array() : Json::object();
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const ResultCell& first = columns.front().cells[row];
    if (table.layout() == keyed) {
      rows[std::get<std::string>(first.value)] = object_of(columns.subspan(1), row);
    } else {
      rows.push_back(table.layout() == values ? json_of(first) : object_of(columns, row));
    }
  }
  return rows;
}

Json json_of(const ResultCell& cell) {
  return std::visit(
      []<class Value>(const Value& value) -> Json {
        if constexpr (std::same_as<Value, Absent>) {
          return {};
        } else if constexpr (std::same_as<Value, ResultTable>) {
          return json_of(value);
        } else if constexpr (std::same_as<Value, JsonText>) {
          return Json::parse(value.text);
        } else if constexpr (std::same_as<Value, PathNames>) {
          return value.all();
        } else {
          return value;
        }
      },
      cell.value);
}

}  // namespace hetscope

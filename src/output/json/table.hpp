#pragma once

#include "output/json/value.hpp"
#include "report/result_table.hpp"

namespace hetscope {

Json json_of(const ResultTable& table);
/// The same as text, a row at a time, since a whole tree of values takes ten times the memory.
std::string dump(const ResultTable& table);
using TextSink = std::function<void(std::string_view piece)>;
void dump(const ResultTable& table, const TextSink& sink);
/// An absent cell is null too.
Json json_of(const ResultCell& cell);

}  // namespace hetscope

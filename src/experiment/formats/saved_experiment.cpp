// An .extra-p file: a ZIP of experiment.json and, if it keeps the values, of NumPy arrays with an index.

#include <cmath>
#include <numeric>

#include "experiment/files/archives.hpp"
#include "experiment/files/bytes.hpp"
#include "experiment/files/numbers.hpp"
#include "experiment/files/text.hpp"
#include "experiment/formats/formats.hpp"
#include "experiment/formats/json_forms.hpp"

namespace hetscope {
namespace {

using Members = std::map<std::string, std::string>;

constexpr auto numpy_types =
    std::to_array({number_type<double>("<f8"), number_type<float>("<f4"), number_type<std::int64_t>("<i8"),
                   number_type<std::int32_t>("<i4"), number_type<std::uint64_t>("<u8")});

/// What stands between two marks.
std::string_view between(std::string_view text, std::string_view opening, char closing) {
  const std::size_t begin = text.find(opening);
  if (begin == std::string_view::npos) return {};
  text.remove_prefix(begin + opening.size());
  return text.substr(0, text.find(closing));
}

std::size_t count_of(double number, std::size_t most) {
  if (number >= 0 && number <= static_cast<double>(most)) return static_cast<std::size_t>(number);
  throw Fault("the count or index {} is out of range", number);
}

/// A row is a repetition, and further axes are its ranks. Empty for arrays of other kinds.
std::vector<double> row_means(Bytes array) {
  if (!array.take_mark({"\x93NUMPY\x01\0", 8})) return {};
  const std::string_view header = array.take(array.take_number<std::uint16_t>());
  const auto* const type =
      std::ranges::find(numpy_types, between(header, "'descr': '", '\''), &NumberType::name);
  if (type == numpy_types.end() || between(header, "'fortran_order': ", ',') != "False") return {};
  std::vector<double> shape;
  for (const std::string_view axis : words_of(between(header, "'shape': (", ')'), ", "))
    shape.push_back(plain_number(axis).value_or(0));
  if (shape.empty()) return {};

  const std::size_t most = array.rest().size() / type->size;
  std::vector<double> means(count_of(shape.front(), most));
  const std::size_t width =
      count_of(std::reduce(shape.begin() + 1, shape.end(), 1.0, std::multiplies{}), most);
  for (double& mean : means) {
    for (std::size_t i = 0; i < width; ++i) mean += type->take(array) / static_cast<double>(width);
  }
  return means;
}

/// `place` is the number of a chunk, and of an array in it.
std::vector<double> kept_values(const Members& members, const std::vector<double>& place) {
  constexpr std::size_t index_head = 24;
  if (place.size() != 2) return {};
  const auto index = members.find(fmt::format("values/{}.indx", place[0]));
  const auto arrays = members.find(fmt::format("values/{}.vals", place[0]));
  if (index == members.end() || arrays == members.end()) return {};
  Bytes offsets{index->second, index->first};
  offsets.take(index_head + sizeof(std::uint64_t) * count_of(place[1], index->second.size()));
  Bytes array{arrays->second, arrays->first};
  array.take(offsets.take_number<std::uint64_t>());
  return row_means(array);
}

Statistics summary_in(json::Element entry) {
  const auto number = [&](std::string_view key) { return json::number_of(json::member(entry, key)); };
  const double count = json::has(entry, "repetitions") ? number("repetitions") : 1;
  return {number("mean"),    number("median"), number("minimum"),
          number("maximum"), number("std"),    count >= 1 ? count_of(count, 1U << 31U) : 1};
}

/// Extra-P saves the values without the mask that hides some, and changes only the summary when it merges.
bool agree(const std::vector<double>& values, const Statistics& summary) {
  if (values.empty()) return false;
  const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  return !std::isfinite(summary.mean) || std::abs(mean - summary.mean) <= 1e-9 * std::abs(summary.mean);
}

std::optional<Scaling> scaling_in(json::Element root) {
  if (!root["scaling"].is_string()) return {};
  const std::string_view name = json::text_of(json::member(root, "scaling"));
  if (name == "strong") return Scaling::strong;
  return name == "weak_threaded" ? Scaling::weak_threaded : Scaling::weak;
}

}  // namespace

void read_saved_experiment(std::string_view zip, Collector& collector) {
  const Members members = zip_members(zip);
  if (members.contains("xl/workbook.xml") || members.contains("content.xml"))
    throw Fault("it is a spreadsheet; save it as CSV");
  const auto text = members.find("experiment.json");
  if (text == members.end()) throw Fault("it is a ZIP archive without Extra-P's experiment.json; unpack it");

  json::Parser parser;
  const json::Element root = parser.parse(text->second);
  collector.experiment.scaling = scaling_in(root);
  Point point;
  std::vector<double> place;
  visit_json_tree(root, collector,
                  [&](std::string_view callpath, std::string_view metric, json::Element entry) {
                    json::read_numbers(json::member(entry, "coordinate"), point);
                    place.clear();
                    if (entry["values"].is_array()) json::read_numbers(json::member(entry, "values"), place);
                    const std::vector<double> values = kept_values(members, place);
                    const Statistics summary = summary_in(entry);
                    if (agree(values, summary))
                      collector.add(callpath, metric, point, values);
                    else
                      collector.add(callpath, metric, point, summary);
                  });
}

}  // namespace hetscope

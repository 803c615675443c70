// Extra-P's older JSON form: tables whose rows refer to each other by id.

#include <map>

#include "experiment/formats/json_forms.hpp"

namespace hetscope {
namespace {

using json::Element;
using json::member;

/// The rows of one table by their ids, which may be in any order.
template <class Row>
class ById {
 public:
  ById(Element root, std::string_view table, const auto& read_row) : table_(table) {
    for (const Element row : json::array_of(member(root, table))) {
      if (!rows_.try_emplace(id_in(row, "id"), read_row(row)).second)
        throw Fault("two {} have the id {}", table, id_in(row, "id"));
    }
  }

  [[nodiscard]] const Row& named_by(Element referrer, std::string_view key) const {
    const auto found = rows_.find(id_in(referrer, key));
    if (found == rows_.end()) throw Fault("none of the {} has the id {}", table_, id_in(referrer, key));
    return found->second;
  }

 private:
  static std::string id_in(Element row, std::string_view key) {
    return fmt::to_string(json::number_of(member(row, key)));
  }

  std::string_view table_;
  std::map<std::string, Row> rows_;
};

std::string_view name_in(Element row) {
  return json::text_of(member(row, "name"));
}

}  // namespace

void read_json_with_ids(Element root, Collector& collector) {
  std::vector<std::string> names;
  const ById<std::size_t> parameters{root, "parameters", [&](Element row) {
                                       names.emplace_back(name_in(row));
                                       return names.size() - 1;
                                     }};
  collector.set_parameters(names);
  const auto point_in = [&](Element row) {
    std::map<std::size_t, double> values;
    for (const Element pair : json::array_of(member(row, "parameter_value_pairs")))
      values[parameters.named_by(pair, "parameter_id")] = json::number_of(member(pair, "parameter_value"));
    Point point;
    for (const auto& [place, value] : values) point.push_back(value);
    return point;
  };
  const ById<Point> points{root, "coordinates", point_in};
  const ById<std::string_view> callpaths{root, "callpaths", name_in};
  const ById<std::string_view> metrics{root, "metrics", name_in};

  std::vector<double> values;
  for (const Element row : json::array_of(member(root, "measurements"))) {
    json::read_numbers(member(row, "value"), values);
    collector.add(callpaths.named_by(row, "callpath_id"), metrics.named_by(row, "metric_id"),
                  points.named_by(row, "coordinate_id"), values);
  }
}

}  // namespace hetscope

#include "counters/result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "counters/metrics.hpp"

namespace hetscope::counters {
namespace {

using Json = nlohmann::ordered_json;

/// Ours nest five deep, and the library copies by recursion.
constexpr int deepest_nesting = 32;

std::string compact(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

double value_of(const std::string& metric, const Json& given) {
  const std::string text = given.is_string() ? given.get<std::string>() : given.dump();
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string_view unit{end, text.data() + text.size()};
  if (error != std::errc{} || !std::isfinite(value) || unit != (metric == duration_metric ? "ns" : ""))
    throw std::invalid_argument(fmt::format("{:.40} is no value of {:.80}", text, metric));
  return value;
}

Entry decode(const Json& object, std::uint64_t place) {
  Entry entry{.launch = object.value("Launch", place),
              .device = object.value("Device", ""),
              .items = object.value("Items", Extent{}),
              .group = object.value("Group", Extent{}),
              .passes = object.value("Passes", std::uint64_t{1}),
              .note = object.value("Note", "")};
  const auto simulated = object.value("Simulated", std::vector<std::string>{});
  const Json refusals = object.value("Unavailable", Json::object());
  const Json spreads = object.value("Spread", Json::object());
  for (const auto& [metric, value] : object.at("Metrics").get_ref<const Json::object_t&>()) {
    Reading& reading = entry.readings.emplace_back(Reading{metric, {}, value_of(metric, value)});
    reading.is_simulated = std::ranges::count(simulated, metric) > 0;
    if (spreads.contains(metric))
      reading.spread = {value_of(metric, spreads[metric].at("Min")),
                        value_of(metric, spreads[metric].at("Max"))};
  }
  for (const auto& [metric, reason] : refusals.get_ref<const Json::object_t&>())
    entry.readings.push_back(
        {metric, reason.get<std::string>().empty() ? "no reason is given" : reason.get<std::string>()});
  return entry;
}

}  // namespace

std::string format_value(std::string_view metric, double value) {
  if (metric == duration_metric) return fmt::format("{:.0f}ns", value);
  return value == std::round(value) || std::abs(value) >= 1e5 ? fmt::format("{:.0f}", value)
                                                              : fmt::format("{:.6g}", value);
}

std::string to_json(const Entry& entry) {
  Json object{{"Metrics", Json::object()}, {"Passes", entry.passes}};
  for (const auto& [metric, refusal, value, spread, is_simulated] : entry.readings) {
    if (!refusal.empty()) {
      object["Unavailable"][metric] = refusal;
      continue;
    }
    object["Metrics"][metric] = format_value(metric, value);
    if (is_simulated) object["Simulated"].push_back(metric);
    if (spread)
      object["Spread"][metric] = {{"Min", format_value(metric, spread->front())},
                                  {"Max", format_value(metric, spread->back())}};
  }
  if (!entry.note.empty()) object["Note"] = entry.note;
  object["Launch"] = entry.launch;
  object["Device"] = entry.device;
  object["Items"] = entry.items;
  if (entry.group != Extent{}) object["Group"] = entry.group;
  return compact(object);
}

std::string to_json_string(std::string_view text) {
  return compact(text);
}

Result read_result(const std::filesystem::path& file) try {
  std::ifstream stream{file, std::ios::binary};
  if (!stream) throw FileError(file, describe_errno(errno));
  // Each entry is taken out as it ends, so that a long run's file never lies in memory as a whole.
  Result result;
  std::string kernel;
  const Json rest = Json::parse(stream, [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > deepest_nesting)
      throw std::invalid_argument(fmt::format("it nests over {} levels deep", deepest_nesting));
    if (depth == 1 && event == Json::parse_event_t::key) kernel = value;
    if (depth != 2 || event != Json::parse_event_t::object_end) return true;
    std::vector<Entry>& entries = result[kernel];
    entries.push_back(decode(value, entries.size() + 1));
    return false;
  });
  if (!rest.is_object() || rest.size() != result.size() ||
      !std::ranges::all_of(rest, [](const Json& list) { return list == Json::array(); }))
    throw std::invalid_argument("it has no list of launches for each kernel");
  for (auto& [name, entries] : result) std::ranges::stable_sort(entries, {}, &Entry::launch);
  return result;
} catch (const Json::exception& error) {
  const std::string_view text = error.what();
  throw FileError(
      file, fmt::format("it is no result of `hetscope counters`:{:.200}", text.substr(text.find(']') + 1)));
} catch (const std::invalid_argument& error) {
  throw FileError(file, fmt::format("it is no result of `hetscope counters`: {}", error.what()));
} catch (const std::ios::failure& error) {
  throw FileError(file, error.code().message());
}

bool is_result(const std::filesystem::path& file) try {
  read_result(file);
  return true;
} catch (const FileError&) {
  return false;
}

std::filesystem::path file_of_rank(std::filesystem::path file, std::int64_t rank) {
  return file += fmt::format(".rank{}", rank);
}

std::filesystem::path file_of_process(std::filesystem::path file, unsigned number) {
  return number < 2 ? file : file += fmt::format(".process{}", number);
}

}  // namespace hetscope::counters

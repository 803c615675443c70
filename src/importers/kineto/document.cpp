#include "importers/kineto/document.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "base/sort_runs.hpp"
#include "importers/file_bytes.hpp"
#include "importers/kineto/microseconds.hpp"

namespace hetscope::kineto {
namespace {

namespace json = simdjson::ondemand;

constexpr auto categories = std::to_array<std::pair<std::string_view, Category>>({
    {"cpu_op", Category::op},
    {"python_function", Category::python},
    {"cuda_runtime", Category::api},
    {"kernel", Category::kernel},
    {"cuda_driver", Category::api},
    {"user_annotation", Category::annotation},
    {"gpu_memcpy", Category::copy},
    {"gpu_memset", Category::memset},
    {"cuda_sync", Category::sync},
    {"overhead", Category::overhead},
    {"Operator", Category::op},  // this and the rest: 2021's spellings
    {"Runtime", Category::api},
    {"Kernel", Category::kernel},
    {"Memcpy", Category::copy},
    {"Memset", Category::memset},
});

constexpr auto integer_arguments = std::to_array<std::pair<std::string_view, std::int64_t Record::*>>({
    {"External id", &Record::sequence},
    {"Python id", &Record::sequence},
    {"correlation", &Record::correlation},
    {"device", &Record::device},
    {"stream", &Record::stream},
    {"Group size", &Record::group_size},
    {"bytes", &Record::bytes},
    {"wait_on_stream", &Record::event_stream},
    {"wait_on_cuda_event_record_corr_id", &Record::event_correlation},
});

constexpr Duration longest_span = std::chrono::days{365};

/// A string's content or a number's digits: the profiler has written both for most keys.
std::string_view text_of(json::value value) {
  if (value.type() == json::json_type::string) return value.get_string().value();
  if (value.type() != json::json_type::number) return {};
  const std::string_view token = value.raw_json_token();
  return token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
}

std::int64_t integer_of(std::string_view text) {
  std::int64_t number = absent;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return end == text.end() || *end == '.' ? number : absent;
}

/// A row's id may be a label, as in "stream 7".
std::int64_t row_of(json::value value) {
  const std::string_view text = text_of(value);
  const std::int64_t number = integer_of(text.substr(text.rfind(' ') + 1));
  return number != absent || text == "-1" ? number
                                          : static_cast<std::int64_t>(std::hash<std::string_view>{}(text));
}

/// Calls `visit(key, value)` for each field, if `value` is an object.
template <class Visit>
void for_each_field(json::value value, const Visit& visit) {
  if (value.type() != json::json_type::object) return;
  for (json::field field : value.get_object()) {
    const std::string_view key = field.unescaped_key();
    visit(key, field.value());
  }
}

class Reader {
 public:
  void read_top_level(json::value top, const std::function<void()>& tick) {
    if (top.type() == json::json_type::array) return read_events(top, tick);
    for_each_field(top, [&](std::string_view key, json::value value) {
      if (key == "traceEvents") read_events(value, tick);
      if (key == "baseTimeNanoseconds")
        base_ = Duration{std::max<std::int64_t>(integer_of(text_of(value)), 0)};
      if (key == "deviceProperties" || key == "computeProperties") read_devices(value);
      if (key == "distributedInfo") read_rank(value);
    });
  }

  [[nodiscard]] bool saw_events() const { return saw_events_; }

  Document finish() && {
    const Time latest = Time::max() - base_ - longest_span;
    document_.bad_records +=
        std::erase_if(document_.records, [&](const Record& r) { return r.time.end > latest; });
    for (Record& record : document_.records)
      record.time = {record.time.begin + base_, record.time.end + base_};

    const auto tie_break = [&](const Record& r) {
      return std::tuple{r.category, r.sequence, r.correlation, document_.texts[r.name],
                        r.pid,      r.tid,      r.stream};
    };
    sort_runs(document_.records, [&](const Record& a, const Record& b) {
      if (a.time != b.time) return std::tie(a.time.begin, b.time.end) < std::tie(b.time.begin, a.time.end);
      return tie_break(a) < tie_break(b);
    });
    return std::move(document_);
  }

 private:
  void read_events(json::value events, const std::function<void()>& tick) {
    if (events.type() != json::json_type::array) return;
    saw_events_ = true;
    std::size_t count = 0;
    for (const json::value event : events.get_array()) {
      read_event(event);
      if (++count % 4096 == 0) tick();
    }
  }

  void read_event(json::value event) {
    Record record;
    std::string_view phase;
    std::string_view category;
    std::string_view name;
    std::optional<Duration> begin;
    std::optional<Duration> length;
    for_each_field(event, [&](std::string_view key, json::value value) {
      if (key == "ph") phase = text_of(value);
      if (key == "cat") category = text_of(value);
      if (key == "name") name = text_of(value);
      if (key == "pid") record.pid = row_of(value);
      if (key == "tid") record.tid = row_of(value);
      if (key == "ts") begin = parse_microseconds(text_of(value));
      if (key == "dur") length = parse_microseconds(text_of(value));
      if (key == "args") read_arguments(value, record);
    });

    const auto* known =
        std::ranges::find(categories, category, [](const auto& entry) { return entry.first; });
    if (phase != "X" || known == categories.end()) return;
    record.category = known->second;
    record.name = document_.texts.intern(name.empty() ? "[unnamed]" : name);
    add(record, begin, length);
  }

  void add(Record record, std::optional<Duration> begin, std::optional<Duration> length) {
    if (!begin || !length || *begin < -longest_span || *length < Duration{} || *length > longest_span) {
      ++document_.bad_records;
      return;
    }
    record.time = {Time{*begin}, Time{*begin + *length}};
    record.has_time = *begin != Duration{} || *length != Duration{};
    if (record.is_task() && record.device == absent) record.device = record.pid;
    if (record.is_task() && record.stream == absent) record.stream = record.tid;
    document_.records.push_back(record);
  }

  void read_arguments(json::value arguments, Record& record) {
    for_each_field(arguments, [&](std::string_view key, json::value value) {
      if (key == "Call stack") record.call_stack = document_.texts.intern(text_of(value));
      if (key == "Process Group Name") record.process_group = document_.texts.intern(text_of(value));
      if (key == "Collective name") record.collective = document_.texts.intern(text_of(value));
      for (const auto& [name, member] : integer_arguments) {
        if (key == name) record.*member = integer_of(text_of(value));
      }
    });
  }

  void read_devices(json::value devices) {
    if (devices.type() != json::json_type::array) return;
    for (const json::value device : devices.get_array()) {
      std::int64_t id = absent;
      std::string_view name;
      for_each_field(device, [&](std::string_view key, json::value value) {
        if (key == "id") id = integer_of(text_of(value));
        if (key == "name") name = text_of(value);
      });
      document_.device_names[id] = name;
    }
  }

  void read_rank(json::value info) {
    for_each_field(info, [&](std::string_view key, json::value value) {
      const std::int64_t number = integer_of(text_of(value));
      if (key == "rank" && number >= 0) document_.rank = number;
      if (key == "world_size") document_.world_size = number;
    });
  }

  Document document_;
  Duration base_{};
  bool saw_events_ = false;
};

}  // namespace

Document read_document(const std::filesystem::path& file, const Progress& progress) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  constexpr std::string_view foreign = "neither a hetscope recording nor a PyTorch profiler trace";
  std::string bytes = read_file(file, progress);
  if (bytes.starts_with(byte_order_mark))
    bytes.replace(0, byte_order_mark.size(), byte_order_mark.size(), ' ');
  const std::size_t start = bytes.find_first_not_of(" \t\r\n");
  if (start == std::string::npos) throw ForeignFile(file, "the file is empty");
  if (bytes[start] != '{' && bytes[start] != '[') {
    throw ForeignFile(file, fmt::format("{} (which is JSON in UTF-8)", foreign));
  }

  bytes.reserve(bytes.size() + simdjson::SIMDJSON_PADDING);
  const std::string stage = "parsing " + file.filename().string();
  Reader reader;
  try {
    json::parser parser;
    json::document text = parser.iterate(bytes.data(), bytes.size(), bytes.capacity());
    reader.read_top_level(text.get_value(), [&] {
      const char* at = nullptr;
      if (text.current_location().get(at) != simdjson::SUCCESS) return;
      progress(stage, static_cast<double>(at - bytes.data()) / static_cast<double>(bytes.size()));
    });
    if (text.current_location().error() == simdjson::SUCCESS) throw FileError(file, "text follows the JSON");
  } catch (const simdjson::simdjson_error& error) {
    if (bytes.find("\"ph\"") == std::string::npos) throw ForeignFile(file, std::string{foreign});
    throw FileError(file, fmt::format("the JSON is damaged or cut short ({})", error.what()));
  }

  const bool saw_events = reader.saw_events();
  Document document = std::move(reader).finish();
  if (!saw_events) throw ForeignFile(file, fmt::format("{} (it has no traceEvents)", foreign));
  if (std::ranges::none_of(document.records, [](const Record& r) { return r.on_host() || r.is_task(); })) {
    throw ForeignFile(file, "it has no usable PyTorch operator, API call or device task");
  }
  return document;
}

}  // namespace hetscope::kineto

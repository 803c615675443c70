#include "sweep/storage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>

#include "format/file.hpp"

namespace hetscope::sweep {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// Raised only for a change that older readers would misread. New keys and kinds need none.
constexpr std::uint64_t version = 1;
constexpr std::string_view profile_format = "hetscope profile";
constexpr std::string_view recipe_format = "hetscope sweep";
constexpr std::string_view build_format = "hetscope build";
/// Ours nest five deep, and the library copies by recursion.
constexpr int deepest_nesting = 32;

/// In the order of PathKind.
constexpr auto kind_names =
    std::to_array<std::string_view>({"code", "threads", "mpi", "call", "wait", "transfer", "kernel"});

template <class Summary>
using TimeKey = std::pair<const char*, Duration Summary::*>;

constexpr auto run_keys =
    std::to_array<TimeKey<RunProfile>>({{"window_ns", &RunProfile::window},
                                        {"steady_ns", &RunProfile::steady},
                                        {"preemption_ns", &RunProfile::preemption},
                                        {"sample_period_ns", &RunProfile::sample_period}});
constexpr auto rank_keys =
    std::to_array<TimeKey<HostSummary>>({{"waiting_ns", &HostSummary::waiting},
                                         {"in_api_ns", &HostSummary::in_api},
                                         {"working_ns", &HostSummary::working},
                                         {"in_mpi_ns", &HostSummary::in_mpi},
                                         {"peer_waiting_ns", &HostSummary::peer_waiting},
                                         {"blocked_ns", &HostSummary::blocked},
                                         {"untraced_ns", &HostSummary::untraced}});
constexpr auto device_keys =
    std::to_array<TimeKey<DeviceSummary>>({{"busy_ns", &DeviceSummary::busy},
                                           {"compute_busy_ns", &DeviceSummary::compute_busy},
                                           {"communication_busy_ns", &DeviceSummary::communication_busy}});

constexpr auto process_keys =
    std::to_array<TimeKey<ProcessCycles>>({{"for_ranks_ns", &ProcessCycles::for_ranks},
                                           {"in_device_api_ns", &ProcessCycles::in_device_api},
                                           {"caused_ns", &ProcessCycles::caused}});
constexpr auto used_device_keys = std::to_array<TimeKey<DeviceCycles>>(
    {{"kernels_ns", &DeviceCycles::kernels}, {"busy_ns", &DeviceCycles::busy}});

void put(Json& object, const char* key, std::uint64_t count) {
  if (count != 0) object[key] = count;
}

void put(Json& object, const char* key, Duration time) {
  put(object, key, static_cast<std::uint64_t>(std::max(time, Duration{}).count()));
}

void get(const Json& object, const char* key, std::uint64_t& count) {
  if (!object.contains(key)) return;
  if (!object[key].is_number_unsigned()) throw std::invalid_argument(fmt::format("{} is no count", key));
  count = object[key];
}

void get(const Json& object, const char* key, Duration& time) {
  std::uint64_t count = 0;
  get(object, key, count);
  if (count > std::uint64_t{Duration::max().count()})
    throw std::invalid_argument(fmt::format("{} is too large", key));
  time = Duration{count};
}

void put(Json& object, const ByUse<Duration>& times) {
  for (std::size_t use = 0; use < times.size(); ++use)
    put(object, fmt::format("{}_ns", use_keys.at(use)).c_str(), times.at(use));
}

void get(const Json& object, ByUse<Duration>& times) {
  for (std::size_t use = 0; use < times.size(); ++use)
    get(object, fmt::format("{}_ns", use_keys.at(use)).c_str(), times.at(use));
}

/// Calls `visit(key, figure)` for the figures of a process that are in no table.
void for_each_count(auto& process, const auto& visit) {
  visit("processors", process.processors);
  visit("caused_waits", process.caused_waits);
  visit("near_messages", process.near.count);
  visit("near_bytes", process.near.bytes);
  visit("near_ns", process.near.time);
  visit("far_messages", process.far.count);
  visit("far_bytes", process.far.bytes);
  visit("far_ns", process.far.time);
}

Json with_times(Json object, const auto& summary, const auto& keys) {
  for (const auto& [key, member] : keys) put(object, key, summary.*member);
  return object;
}

template <class Summary>
Summary with_times_of(const Json& object, Summary summary, const auto& keys) {
  for (const auto& [key, member] : keys) get(object, key, summary.*member);
  return summary;
}

std::string compact(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// With a line for each key and for each object in a list.
void save(const fs::path& file, std::string_view format, const Json& content) {
  std::string text = fmt::format(R"({{"format":"{}","version":{})", format, version);
  for (const auto& [key, value] : content.items()) {
    text += fmt::format(",\n\"{}\":", key);
    if (!value.is_array() || value.empty() || !value.front().is_object()) {
      text += compact(value);
      continue;
    }
    for (const Json& row : value) text += (&row == &value.front() ? "[\n" : ",\n") + compact(row);
    text += ']';
  }
  format::write_whole(file, text + "}\n");
}

Json parse(const fs::path& file, std::string_view format) {
  std::ifstream stream{file, std::ios::binary};
  if (!stream) throw FileError(file, describe_errno(errno));
  // The check of the version cannot wait for the end, which a newer format may write otherwise.
  bool is_version_next = false;
  Json content = Json::parse(stream, [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > deepest_nesting)
      throw std::invalid_argument(fmt::format("it nests over {} levels deep", deepest_nesting));
    if (std::exchange(is_version_next,
                      depth == 1 && event == Json::parse_event_t::key && value == "version") &&
        value.is_number() && value > version) {
      throw NewerFormat(file,
                        fmt::format("it is of format {}, and this hetscope reads up to {}; use a newer one",
                                    compact(value), version));
    }
    return true;
  });
  if (content.at("format").get<std::string>() != format || content.at("version") != version)
    throw FileError(file, fmt::format("it is no {}", format));
  return content;
}

bool begins_as(const fs::path& file, std::string_view format) {
  if (!fs::is_regular_file(file)) return false;
  std::string head(64, '\0');
  std::ifstream{file, std::ios::binary}.read(head.data(), std::ssize(head));
  return head.find(fmt::format("\"{}\"", format)) != std::string::npos;
}

template <class Decode>
auto read(const fs::path& file, std::string_view format, const Decode& decode) try {
  return decode(parse(file, format));
} catch (const Json::exception& error) {
  const std::string_view text = error.what();
  throw FileError(file, fmt::format("it is damaged:{:.200}", text.substr(text.find(']') + 1)));
} catch (const std::invalid_argument& error) {
  throw FileError(file, fmt::format("it is damaged: {}", error.what()));
} catch (const std::ios::failure& error) {
  throw FileError(file, error.code().message());
}

template <class Value>
std::optional<Value> optional_at(const Json& object, const char* key) {
  return object.contains(key) ? std::optional{object[key].get<Value>()} : std::nullopt;
}

Json encode_path(const ProfiledPath& path) {
  Json object{{"name", path.name}};
  if (path.caller) object["caller"] = path.caller.index();
  if (path.kind != PathKind::code) object["kind"] = kind_names.at(static_cast<std::size_t>(path.kind));
  for_each_field([&](const auto& field) { put(object, field.key, field.of(path.costs)); });
  put(object, path.costs.cycles);
  for (const auto& [name, total] : path.costs.counted) object["counters"][name] = {total.sum, total.launches};
  return object;
}

ProfiledPath decode_path(const Json& object, std::size_t place) {
  ProfiledPath path{.name = object.at("name")};
  if (object.contains("caller")) {
    std::uint64_t caller = 0;
    get(object, "caller", caller);
    if (caller >= place) throw std::invalid_argument(fmt::format("path {} comes before its caller", place));
    path.caller = PathId{caller};
  }
  const auto* kind = std::ranges::find(kind_names, object.value("kind", ""));
  if (kind != kind_names.end()) path.kind = static_cast<PathKind>(kind - kind_names.begin());
  for_each_field([&](const auto& field) { get(object, field.key, field.of(path.costs)); });
  get(object, path.costs.cycles);
  const Json counters = object.value("counters", Json::object());
  for (const auto& [name, total] : counters.get_ref<const Json::object_t&>())
    path.costs.counted[name] = {total.at(0), total.at(1)};
  return path;
}

Json encode_process(const ProcessCycles& process) {
  Json object = with_times({{"rank", process.rank}}, process, process_keys);
  put(object, process.times);
  for_each_count(process, [&](const char* key, const auto& figure) { put(object, key, figure); });
  return object;
}

ProcessCycles decode_process(const Json& object) {
  ProcessCycles process = with_times_of(object, ProcessCycles{object.at("rank")}, process_keys);
  get(object, process.times);
  for_each_count(process, [&](const char* key, auto& figure) { get(object, key, figure); });
  if (process.processors == 0) throw std::invalid_argument("a process has no processor");
  return process;
}

void encode_cycles(const RunProfile& profile, Json& content) {
  content["machine"] = profile.machine;
  content["hosts"] = profile.hosts;
  for (const ProcessCycles& process : profile.cycles.processes)
    content["processes"].push_back(encode_process(process));
  content["used_devices"] = Json::array();
  for (const DeviceCycles& device : profile.cycles.devices)
    content["used_devices"].push_back(
        with_times({{"name", device.name}, {"is_cpu", device.is_cpu}}, device, used_device_keys));
}

void decode_cycles(const Json& content, RunProfile& profile) {
  profile.machine = content.at("machine");
  get(content, "hosts", profile.hosts);
  for (const Json& process : content.at("processes"))
    profile.cycles.processes.push_back(decode_process(process));
  if (profile.cycles.processes.empty()) throw std::invalid_argument("it has no process");
  for (const Json& device : content.at("used_devices"))
    profile.cycles.devices.push_back(
        with_times_of(device, DeviceCycles{device.at("name"), device.at("is_cpu")}, used_device_keys));
}

RunProfile decode_profile(const Json& content) {
  RunProfile profile = with_times_of(content,
                                     RunProfile{.command = content.at("command"),
                                                .parameters = content.at("parameters"),
                                                .region = optional_at<std::string>(content, "region"),
                                                .cpu_energy = optional_at<Microjoules>(content, "cpu_uj"),
                                                .gpu_energy = optional_at<Microjoules>(content, "gpu_uj"),
                                                .health = content.at("health"),
                                                .contention = content.value("contention", "")},
                                     run_keys);
  for (const Json& rank : content.at("ranks"))
    profile.ranks.push_back(with_times_of(rank, HostSummary{}, rank_keys));
  if (profile.ranks.empty()) throw std::invalid_argument("it has no rank");
  for (const Json& device : content.at("devices"))
    profile.devices.push_back(
        with_times_of(device, DeviceSummary{device.at("name"), device.at("ranks")}, device_keys));
  for (const Json& path : content.at("paths")) profile.paths.add(decode_path(path, profile.paths.size()));
  profile.cycles.time = profile.wall_time();
  decode_cycles(content, profile);
  return profile;
}

}  // namespace

void save_profile(const fs::path& file, const RunProfile& profile) {
  Json content =
      with_times({{"command", profile.command}, {"parameters", profile.parameters}}, profile, run_keys);
  if (profile.region) content["region"] = *profile.region;
  if (profile.cpu_energy) content["cpu_uj"] = *profile.cpu_energy;
  if (profile.gpu_energy) content["gpu_uj"] = *profile.gpu_energy;
  if (!profile.contention.empty()) content["contention"] = profile.contention;
  content["health"] = profile.health;
  encode_cycles(profile, content);
  for (const char* list : {"ranks", "devices", "paths"}) content[list] = Json::array();
  for (const HostSummary& rank : profile.ranks)
    content["ranks"].push_back(with_times(Json::object(), rank, rank_keys));
  for (const DeviceSummary& device : profile.devices)
    content["devices"].push_back(
        with_times({{"name", device.name}, {"ranks", device.ranks}}, device, device_keys));
  for (const ProfiledPath& path : profile.paths) content["paths"].push_back(encode_path(path));
  save(file, profile_format, content);
}

RunProfile read_profile(const fs::path& file) {
  return read(file, profile_format, decode_profile);
}

bool is_profile(const fs::path& file) {
  return begins_as(file, profile_format);
}

void save_recipe(const fs::path& file, const Recipe& recipe) {
  Json content{
      {"parameters", recipe.parameters}, {"command", recipe.command}, {"environment", recipe.environment}};
  if (recipe.region) content["region"] = *recipe.region;
  if (!recipe.metrics.empty()) content.update({{"metrics", recipe.metrics}, {"simulates", recipe.simulates}});
  if (recipe.masked_check != 0) content["masked_check"] = recipe.masked_check;
  save(file, recipe_format, content);
}

Recipe read_recipe(const fs::path& file) {
  return read(file, recipe_format, [](const Json& content) {
    return Recipe{content.at("parameters"),
                  content.at("command"),
                  content.at("environment"),
                  optional_at<std::string>(content, "region"),
                  content.value("metrics", std::vector<std::string>{}),
                  content.value("simulates", false),
                  content.value("masked_check", 0U)}
        .masked();
  });
}

bool is_recipe(const fs::path& file) {
  return begins_as(file, recipe_format);
}

void save_build(const fs::path& file, const Build& build) {
  Json files = Json::object();
  for (const auto& [name, code] : build) {
    files[name] = {{"size", code.size},
                   {"written_ns", code.written_ns},
                   {"crc32", code.checksum},
                   {"host", code.host},
                   {"made_by_runs", code.is_made_by_runs}};
  }
  save(file, build_format, {{"files", std::move(files)}});
}

Build read_build(const fs::path& file) {
  return read(file, build_format, [](const Json& content) {
    Build build;
    for (const auto& [name, code] : content.at("files").items()) {
      build[name] = {code.at("size"), code.at("written_ns"), code.at("crc32"), code.at("host"),
                     code.at("made_by_runs")};
    }
    return build;
  });
}

}  // namespace hetscope::sweep

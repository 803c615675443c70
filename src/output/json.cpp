#include "output/json.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "output/causes.hpp"
#include "output/function_tree.hpp"

namespace hetscope {
namespace {

using Json = nlohmann::ordered_json;

/// The costs of one sequence of names, and how they spread over source lines.
struct Entry {
  Cost cost;
  std::map<std::tuple<std::string_view, std::uint32_t, std::string_view>, Duration> sources;
};

class Writer {
 public:
  explicit Writer(const Report& report) : report_(report), tree_(report) {}

  [[nodiscard]] Json callpaths() const {
    std::map<PathId, Entry> entries;
    for (const Ledger* profile :
         {&report_.host_profile, &report_.kernel_profile, &report_.transfer_profile}) {
      fold(*profile, entries);
    }
    Json list = Json::array();
    for (const PathId path : tree_.depth_first()) {
      const FunctionTree::Node& node = tree_[path];
      Json item = describe(path, entries[path]);
      item["visits"] = node.own.count > 0 ? Json(node.own.count) : Json();
      item["kind"] = node.kind;
      item["bytes"] = node.own.bytes;
      item["overlap_ns"] = node.own.overlapped.count();
      item["standby_ns"] = node.own.standby.count();
      item["host_total_ns"] = node.host_total.count();
      item["device_total_ns"] = node.device_total.count();
      list.push_back(std::move(item));
    }
    return list;
  }

  [[nodiscard]] Json blame() const {
    return {{"host_wait_ns", report_.host_wait.total().time.count()},
            {"host_wait", list(report_.host_wait, [](const Cost&, Json&) {})},
            {"device_idle_ns", report_.device_idle.total().time.count()},
            {"device_idle", list(report_.device_idle, [](const Cost& cost, Json& item) {
               item["startup_ns"] = cost.startup.count();
               item["shutdown_ns"] = cost.shutdown.count();
             })}};
  }

  [[nodiscard]] Json patterns() const {
    Json result = Json::object();
    for (const Pattern& pattern : report_.patterns) {
      const auto add_counts = [&](const Cost& cost, Json& item) {
        item["count"] = cost.count;
        if (pattern.name == "late_transfer") item["exposed_ns"] = (cost.time - cost.overlapped).count();
      };
      Json item{{"time_ns", pattern.instances.total().time.count()}};
      add_counts(pattern.instances.total(), item);
      item["measured"] = pattern.is_measured;
      item["entries"] = list(pattern.instances, add_counts);
      result[std::string{pattern.name}] = std::move(item);
    }
    return result;
  }

 private:
  void fold(const Ledger& ledger, std::map<PathId, Entry>& entries) const {
    for (const auto& [path, cost] : ledger) {
      Entry& entry = entries[tree_.fold(path)];
      entry.cost += cost;
      if (const Frame* source = source_of(report_.paths, path)) {
        entry.sources[{source->file, source->line, source->name}] += cost.time;
      }
    }
  }

  [[nodiscard]] Json describe(PathId path, const Entry& entry) const {
    std::multimap<Duration, Json, std::greater<>> by_time;
    for (const auto& [source, time] : entry.sources) {
      const auto& [file, line, function] = source;
      by_time.emplace(
          time, Json{{"function", function}, {"file", file}, {"line", line}, {"time_ns", time.count()}});
    }
    Json sources = Json::array();
    for (auto& [time, source] : by_time) sources.push_back(std::move(source));
    return {{"path", tree_.paths().names(path)},
            {"time_ns", entry.cost.time.count()},
            {"error_ns", report_.sampling_error(entry.cost).count()},
            {"sources", std::move(sources)}};
  }

  [[nodiscard]] Json list(const Ledger& ledger,
                          const std::function<void(const Cost&, Json&)>& add_more) const {
    std::map<PathId, Entry> entries;
    fold(ledger, entries);
    std::map<std::pair<Duration, std::vector<std::string_view>>, PathId> largest_first;
    for (const auto& [path, entry] : entries)
      largest_first[{-entry.cost.time, tree_.paths().names(path)}] = path;

    Json result = Json::array();
    for (const auto& [order, path] : largest_first) {
      result.push_back(describe(path, entries[path]));
      add_more(entries[path].cost, result.back());
    }
    return result;
  }

  const Report& report_;
  FunctionTree tree_;
};

Json health(const Health& counts) {
  Json result = Json::object();
  for (const AnomalyInfo& info : anomalies) result[std::string{info.key}] = counts[info.anomaly];
  return result;
}

Json totals(const Totals& sums) {
  return {{"kernels", sums.kernels},
          {"copies", sums.copies},
          {"memsets", sums.memsets},
          {"kernel_ns", sums.kernel_time.count()},
          {"communication_kernel_ns", sums.communication_time.count()},
          {"copy_ns", sums.copy_time.count()},
          {"bytes_copied", sums.bytes_copied},
          {"p2p_messages", 0}};
}

Json host(const HostSummary& summary) {
  return {{"working_ns", summary.working.count()},
          {"api_ns", summary.in_api.count()},
          {"blocked_ns", summary.blocked.count()},
          {"waiting_ns", summary.waiting.count()},
          {"untraced_ns", summary.untraced.count()}};
}

Json devices(const std::vector<DeviceSummary>& summaries) {
  Json result = Json::array();
  for (const DeviceSummary& device : summaries) {
    result.push_back({{"name", device.name},
                      {"ranks", device.ranks},
                      {"busy_ns", device.busy.count()},
                      {"compute_busy_ns", device.compute_busy.count()},
                      {"communication_busy_ns", device.communication_busy.count()}});
  }
  return result;
}

}  // namespace

std::string to_json(const Report& report) {
  const Writer writer{report};
  Json result{{"schema", 1}};
  result["command"] = report.command;
  result["parameters"] = report.parameters;
  result["window_ns"] = report.window.count();
  result["ranks"] = report.ranks;
  result["sample_period_ns"] =
      report.sample_period > Duration{} ? Json(report.sample_period.count()) : Json();
  result["health"] = health(report.health);
  result["notes"] = report.health.notes();
  result["totals"] = totals(report.totals);
  result["host"] = host(report.host);
  result["devices"] = devices(report.devices);
  result["energy"] = {{"cpu_uj", nullptr}, {"gpu_uj", nullptr}};
  result["blame"] = writer.blame();
  result["patterns"] = writer.patterns();
  result["callpaths"] = writer.callpaths();
  return result.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace hetscope

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <set>
#include <sstream>

#include "analysis/causes.hpp"
#include "analysis/run.hpp"
#include "output/html/page.hpp"
#include "output/html/shell.hpp"
#include "output/html/timeline.hpp"
#include "output/json_summary.hpp"
#include "output/text_sections.hpp"

namespace hetscope::html {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t lines_around = 4;
constexpr std::size_t longest_line = 200;
constexpr std::size_t most_causes = 4;

/// The text report's own words.
Json sentences(const std::function<void(Page&)>& write) {
  Page page = Page::unwrapped();
  write(page);
  std::istringstream text{std::move(page).text()};
  Json lines = Json::array();
  for (std::string line; std::getline(text >> std::ws, line);) lines.push_back(line);
  return lines;
}

Json excerpt(const Frame& source, const Disclosure& disclosure, RunPage& page) {
  Json lines = Json::array();
  const fs::path path = disclosure.find_source(source.file);
  std::ifstream file{path};
  std::string line;
  for (std::uint32_t number = 1; number <= source.line + lines_around && std::getline(file, line); ++number) {
    if (number + lines_around >= source.line)
      lines.push_back({number, line.substr(0, std::min(line.find('\r'), longest_line))});
  }
  if (lines.empty() || lines.back()[0] < source.line) return Json::array();
  page.quoted_files.insert(path);
  return lines;
}

Json findings(const Report& report, const FunctionTree& tree, const Disclosure& disclosure, RunPage& page) {
  Json list = Json::array();
  for (const Finding& finding : report.findings) {
    std::set<std::size_t> nodes{tree.fold(finding.path).index()};
    for (const PathId path : finding.paths) nodes.insert(tree.fold(path).index());
    Json curve = Json::array();
    for (const auto& [speedup, saving] : finding.curve)
      curve.push_back({speedup, (report.verdict.steady - saving).count()});
    const Frame* source = source_of(report.paths, finding.path);
    list.push_back({{"kind", finding.kind},
                    {"name", finding.family.empty() ? report.paths.frame(finding.path).name : finding.family},
                    {"own_code", finding.is_own_code},
                    {"one_off", finding.is_one_off},
                    {"node", tree.fold(finding.path).index()},
                    {"nodes", nodes},
                    {"saving_ns", finding.saving.count()},
                    {"advice", finding.advice},
                    {"next_bound", finding.next_bound},
                    {"curve", std::move(curve)},
                    {"source", source == nullptr ? Json()
                                                 : Json{{"function", source->name},
                                                        {"file", source->file},
                                                        {"line", source->line},
                                                        {"lines", excerpt(*source, disclosure, page)}}}});
  }
  return list;
}

std::array<std::pair<const char*, const Ledger*>, 4> blames_of(const Report& report) {
  return {{{"host_wait", &report.host_wait},
           {"device_idle", &report.device_idle},
           {"peer_wait", &report.peer_wait},
           {"critical", &report.critical_path}}};
}

/// In columns, with a row for each node, parents first. Costs are a node's own.
Json columns_of(const Report& report, const FunctionTree& tree) {
  constexpr std::array origins{"program", "library", "system", "api", "mpi", "threads", "threads"};
  const CallTree& nodes = tree.paths();
  std::map<std::string, std::size_t> text_numbers;
  std::vector<std::string> texts;
  const auto intern = [&](const std::string& text) {
    const auto [place, is_new] = text_numbers.try_emplace(text, texts.size());
    if (is_new) texts.push_back(text);
    return place->second;
  };
  std::vector<std::size_t> places(nodes.size(), intern(""));
  std::vector<std::size_t> kinds(nodes.size());
  std::vector<Duration> placed(nodes.size(), Duration::min());
  for (const PathId path : report.paths.ids()) {
    const std::size_t node = tree.fold(path).index();
    const std::string_view kind = tree[tree.fold(path)].kind;
    kinds[node] =
        intern(kind == "host" ? origins.at(static_cast<std::size_t>(report.paths.frame(path).origin))
                              : std::string{kind});
    const Frame* source = source_of(report.paths, path);
    const Duration time = report.host_profile[path].time + report.kernel_profile[path].time;
    if (source == nullptr || time <= placed[node]) continue;
    placed[node] = time;
    places[node] =
        intern(source->line == 0 ? source->file : fmt::format("{}:{}", source->file, source->line));
  }

  Json columns{{"kind", kinds}, {"place", places}};
  Json costs;
  for (const PathId id : nodes.ids()) {
    const FunctionTree::Node& node = tree[id];
    columns["parent"].push_back(id == CallTree::root ? 0 : nodes.parent(id).index());
    columns["name"].push_back(intern(nodes.frame(id).name));
    const Duration active = node.own.time - node.own.standby;
    costs["host"].push_back(node.kind == "host" ? active.count() : 0);
    costs["device"].push_back(node.kind == "host" ? 0 : active.count());
    costs["visits"].push_back(node.own.count);
    costs["overlap"].push_back(std::min(node.own.overlapped, active).count());
    costs["energy"].push_back(node.details.cpu_energy + node.details.gpu_energy);
    costs["events"].push_back(node.details.events);
  }
  for (const auto& [key, ledger] : blames_of(report)) {
    std::vector<Duration::rep> times(nodes.size());
    for (const auto& [path, cost] : *ledger) times[tree.fold(path).index()] += cost.time.count();
    costs[key] = times;
  }
  columns.update({{"costs", std::move(costs)}, {"texts", texts}});
  return columns;
}

Json causes(const Report& report, const FunctionTree& tree) {
  Json lists;
  for (const auto& [key, ledger] : blames_of(report)) {
    lists[key] = Json::array();
    const std::vector<Cause> all = group_causes(report.paths, *ledger);
    for (const Cause& cause : all | std::views::take(most_causes))
      lists[key].push_back({{"node", tree.fold(cause.path).index()}, {"time_ns", cause.cost.time.count()}});
  }
  return lists;
}

Json patterns(const Report& report) {
  Json list = Json::array();
  for (const Pattern& pattern : report.patterns) {
    const Cost& total = pattern.instances.total();
    if (total.count == 0) continue;
    list.push_back({{"name", pattern.name},
                    {"count", total.count},
                    {"time_ns", total.time.count()},
                    {"saving_ns", pattern.saving ? Json(pattern.saving->count()) : Json()}});
  }
  return list;
}

std::string title_of(const Analysed& analysed, bool shows_command) {
  if (shows_command) return fmt::to_string(fmt::join(analysed.report.command, " "));
  const std::vector<Shard>& shards = analysed.run.trace.shards;
  const fs::path source = shards.empty() ? "" : shards.front().source;
  const fs::path named = source.filename().empty() || source.filename() == "traces.otf2" ||
                                 (analysed.report.ranks > 1 && fs::is_regular_file(source))
                             ? source.parent_path()
                             : source;
  return (named.filename().empty() ? source : named).filename();
}

}  // namespace

RunPage page_of(const Analysed& analysed, const Disclosure& disclosure) {
  const Report& report = analysed.report;
  const FunctionTree tree{report};
  Timeline timeline = make_timeline(analysed, tree);
  RunPage result{.has_command = disclosure.shows_command && !report.command.empty()};
  Json content = summary_to_json(report);
  if (!result.has_command) content.update({{"command", Json::array()}, {"parameters", Json::object()}});
  content.update({{"headline", sentences([&](Page& page) { sections::verdict(report, page); })},
                  {"trust", sentences([&](Page& page) { sections::trust(report, {.paths = true}, page); })},
                  {"remarks", sentences([&](Page& page) { sections::remarks(report, page); })},
                  {"rank_groups", sentences([&](Page& page) { sections::ranks(report, page); })},
                  {"findings", findings(report, tree, disclosure, result)},
                  {"causes", causes(report, tree)},
                  {"patterns", patterns(report)},
                  {"tree", columns_of(report, tree)},
                  {"timeline", std::move(timeline.outline)}});
  result.text = wrap("run", title_of(analysed, result.has_command), std::move(content), timeline.tracks);
  return result;
}

}  // namespace hetscope::html

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/sum.hpp"
#include "output/text/columns.hpp"
#include "output/text/sections.hpp"
#include "output/text/wording.hpp"
#include "report/causes.hpp"
#include "report/units.hpp"
#include "trace/operator_paths.hpp"
#include "vendors/frame_names.hpp"

// The tables that `report --show` chooses.
namespace hetscope::sections {
namespace {

using enum Columns::Kind;

constexpr std::size_t usual_rows = 12;

template <class Value, class Format>
std::string if_known(const std::optional<Value>& value, const Format& format) {
  return value ? format(*value) : "";
}

std::string time_or_blank(Duration time) {
  return time > Duration{} ? format_time(time) : "";
}

std::string share_if_known(const std::optional<double>& share) {
  return share ? format_share(*share) : "";
}

std::string rate_if_known(const std::optional<double>& rate, std::string_view unit) {
  return rate > 0.0 ? format_rate(rate.value_or(0), unit) : "";
}

void finish(const Columns& table, std::size_t all, std::size_t top, Page& page) {
  table.write(page);
  if (all > top)
    page.paragraph(fmt::format("… and {} more; see --top.", format_count(all - top)), Style::dim, 2);
}

/// Of many steps, the stalls and the first ones.
void write_steps(const Report& report, std::size_t top, Page& page) {
  const Phases& phases = report.phases;
  page.heading("Steps, and what their critical path goes through:");
  Columns table{{{"step"},
                 {"time"},
                 {"host"},
                 {"kernels"},
                 {"transfers"},
                 {"communication"},
                 {"delays"},
                 {"bound", words},
                 {"", words}}};
  std::size_t shown = 0;
  for (std::size_t i = 0; i < phases.all_steps.size(); ++i) {
    if (i >= top && !phases.is_stall(i)) continue;
    const auto& [classes, delays, bound] = phases.splits[i];
    const std::string mark = phases.is_stall(i) ? "stall" : "";
    table.add({format_count(i + 1), format_time(phases.all_steps[i].time.length()), time_or_blank(classes[0]),
               time_or_blank(classes[1]), time_or_blank(classes[2]), time_or_blank(classes[3]),
               time_or_blank(delays), std::string{key_of(bound)},
               phases.all_steps[i].is_warm_up ? "warm-up" : mark});
    ++shown;
  }
  finish(table, phases.all_steps.size(), shown, page);
}

/// As in "[32,512] [512,64] BFloat16", without what is no tensor.
std::string describe_arguments(const OperatorSummary& op) {
  std::string text;
  for (std::size_t at = 1; (at = op.shapes.find('[', at)) != std::string::npos; ++at) {
    const std::size_t end = op.shapes.find_first_of("[]", at + 1);
    if (end > at + 1 && end != std::string::npos && op.shapes[end] == ']')
      text += op.shapes.substr(at, end + 1 - at) + ' ';
  }
  const std::size_t quote = op.types.find('"');
  if (text.empty() || quote == std::string::npos) return text;
  const std::string type = op.types.substr(quote + 1, op.types.find('"', quote + 1) - quote - 1);
  return text + (type.starts_with("c10::") ? type.substr(5) : type);
}

std::string describe_roof(const OperatorSummary::Roof& roof) {
  if (roof.bound == OperatorSummary::Bound::compute) return std::string{info_of(roof.peak).label};
  return roof.share ? "memory" : "cache";
}

void write_operators(const Report& report, std::size_t top, Page& page) {
  std::vector<OperatorSummary> rows = report.operators;
  std::erase_if(rows, [](const OperatorSummary& op) { return op.steady_time == Duration{}; });
  if (rows.empty()) return page.heading("No operator of PyTorch launches a task in the steady state.");
  std::ranges::stable_sort(rows, std::greater{}, &OperatorSummary::steady_time);
  page.heading("Operators by their device time in the steady state, and the share of their roof:");
  Columns table{
      {{"operator", names}, {"calls"}, {"time"}, {"compute"}, {"memory"}, {"share"}, {"of", words}}};
  bool is_beyond = false;
  for (const OperatorSummary& op : rows | std::views::take(top)) {
    is_beyond |= op.roof && op.roof->share > 1.0;
    table.add({op.name, if_known(op.steady_calls, [](std::uint64_t calls) { return format_count(calls); }),
               format_time(op.steady_time), rate_if_known(op.per_second(&Work::flops), "FLOP/s"),
               rate_if_known(op.per_second(&Work::bytes), "B/s"),
               op.roof ? share_if_known(op.roof->share) : "", if_known(op.roof, describe_roof)},
              describe_arguments(op));
  }
  finish(table, rows.size(), top, page);
  if (std::ranges::all_of(report.operators, &std::string::empty, &OperatorSummary::shapes))
    return page.paragraph("For their shapes and rates, use PyTorch's profiler with record_shapes=True.",
                          Style::dim, 2);
  if (is_beyond)
    page.paragraph(
        "An operator beyond its roof does less than its shapes suggest, or runs at a higher clock.",
        Style::dim, 2);
  for (const auto& [device, peaks] : report.peaks)
    page.paragraph(fmt::format("Source of the peaks of {}: {}.", device, peaks.source), Style::dim, 2);
  if (report.peaks.empty())
    page.paragraph("The device's peaks are unknown; `hetscope machine` measures some of them.", Style::dim,
                   2);
}

/// PyTorch's profiler numbers the modules of a class, as in "Linear_3".
std::string class_of(const std::string& module) {
  const std::size_t last = module.find_last_not_of("0123456789");
  return last != std::string::npos && last + 1 < module.size() && module[last] == '_' ? module.substr(0, last)
                                                                                      : module;
}

void write_modules(const Report& report, std::size_t top, Page& page) {
  page.heading("Modules by class, without the modules in them:");
  std::map<std::string, std::pair<std::uint64_t, ModuleTimes>> by_class;
  for (const ModuleSummary& module : report.modules)
    add_to(by_class[class_of(module.path.back())], {1, module.own});
  std::vector<std::pair<std::string, std::pair<std::uint64_t, ModuleTimes>>> rows{by_class.begin(),
                                                                                  by_class.end()};
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) {
    return std::pair{row.second.second.on_devices(), row.second.second.on_host()};
  });
  Columns table{{{"class", names},
                 {"modules"},
                 {"device, forward"},
                 {"device, backward"},
                 {"host, forward"},
                 {"host, backward"}}};
  for (const auto& [name, own] : rows | std::views::take(top)) {
    const auto& [count, times] = own;
    table.add({name, report.sample_period > Duration{} ? "" : format_count(count),
               time_or_blank(times.forward), time_or_blank(times.backward), time_or_blank(times.host_forward),
               time_or_blank(times.host_backward)});
  }
  finish(table, rows.size(), top, page);
}

void write_launches(const Report& report, std::size_t top, Page& page) {
  page.heading("Kernels by the shape of their launches:");
  Columns table{{{"kernel", names},
                 {"time"},
                 {"blocks"},
                 {"threads"},
                 {"occupancy"},
                 {"limit", words},
                 {"waves"},
                 {"tail"},
                 {"latency", words}}};
  constexpr std::array limits{"threads", "registers", "shared", "blocks"};
  for (const LaunchSummary& row : report.launches | std::views::take(top)) {
    table.add({row.kernel, format_time(row.time), format_count(row.shape.blocks()),
               format_count(row.shape.threads_per_block()),
               if_known(row.occupancy, [](const Occupancy& own) { return format_share(own.share); }),
               if_known(row.occupancy,
                        [&](const Occupancy& own) { return limits.at(static_cast<std::size_t>(own.limit)); }),
               if_known(row.waves(), [](double waves) { return format_number(waves, 2); }),
               share_if_known(row.tail()),
               if_known(row.hides_latency(), [](bool hides) { return hides ? "hidden" : "exposed"; })});
  }
  finish(table, report.launches.size(), top, page);
  page.paragraph(
      "The tail is the share of the places for blocks that stay empty. The memory's latency is exposed if "
      "one load "
      "by each running thread cannot fill its bandwidth; tuned kernels keep more in flight.",
      Style::dim, 2);
}

void write_collectives(const Report& report, std::size_t top, Page& page) {
  page.heading("Collectives, per rank:");
  Columns table{{{"collective", names},
                 {"ranks"},
                 {"size"},
                 {"calls"},
                 {"time"},
                 {"wait"},
                 {"exposed"},
                 {"algorithm"},
                 {"bus"},
                 {"last rank"}}};
  bool lacks_waits = false;
  for (const CollectiveSummary& row : report.collectives | std::views::take(top)) {
    const auto of_time = [&](Duration part) { return format_share(part, row.time); };
    lacks_waits |= !row.wait && row.bytes > 0;
    table.add({row.group.empty() ? row.name : fmt::format("{} in {}", row.name, row.group),
               row.group_size > 0 ? format_count(row.group_size) : "",
               row.bytes > 0 ? format_bytes(row.bytes) : "", format_count(row.count), format_time(row.time),
               if_known(row.wait, of_time), if_known(row.exposed, of_time),
               rate_if_known(row.algorithm_bandwidth(), "B/s"), rate_if_known(row.bus_bandwidth(), "B/s"),
               if_known(row.last_rank, [](std::int64_t rank) { return std::to_string(rank); })});
  }
  finish(table, report.collectives.size(), top, page);
  if (lacks_waits)
    page.paragraph(
        "Without the other ranks' traces, the times include waits for them, so the bandwidths are lower "
        "bounds.",
        Style::dim, 2);
}

/// The operator that allocated, and the module or function that it ran for.
std::string describe_holder(const CallTree& paths, PathId path) {
  if (path == CallTree::root) return "outside any operator";
  const PathId op = operator_on(paths, path);
  const std::string& name = paths.frame(op ? op : path).name;
  for (PathId caller = paths.parent(op ? op : path); caller != CallTree::root;
       caller = paths.parent(caller)) {
    const std::string& own = paths.frame(caller).name;
    if (own.starts_with(frame_names::module_prefix))
      return name + " in " + class_of(own.substr(frame_names::module_prefix.size()));
    if (own.starts_with(frame_names::backward_prefix)) return name + " in the backward pass";
    if (own.starts_with(frame_names::optimiser_step_prefix)) return name + " in the optimiser";
  }
  return name;
}

void write_memory(const Report& report, std::size_t top, Page& page) {
  const auto on_device =
      std::ranges::find_if(report.memory, [](const RankMemory& own) { return own.device != "host"; });
  const RankMemory& peak = on_device != report.memory.end() ? *on_device : report.memory.front();
  const std::optional<std::size_t> step = step_at(report.phases.all_steps, peak.time);
  page.heading(fmt::format(
      "Memory peaks at {} on {}{}, after {}{}{}. It is held by:", format_bytes(peak.bytes),
      peak.device == "host" ? "the host, for the tensors made during the trace" : peak.device,
      report.ranks > 1 ? fmt::format(" of rank {}", peak.rank) : "",
      format_time(std::max(peak.time - report.begin, Duration{})),
      step ? fmt::format(" in step {}", *step) : "",
      peak.reserved_bytes > 0 ? fmt::format(", with up to {} reserved", format_bytes(peak.reserved_bytes))
                              : ""));
  std::map<std::string, std::uint64_t> by_holder;
  if (peak.earlier_bytes() > 0) by_holder["what was allocated before the trace"] = peak.earlier_bytes();
  for (const auto& [path, bytes] : peak.holders) by_holder[describe_holder(report.paths, path)] += bytes;
  std::vector<std::pair<std::string, std::uint64_t>> rows{by_holder.begin(), by_holder.end()};
  std::ranges::stable_sort(rows, std::greater{}, &std::pair<std::string, std::uint64_t>::second);
  Columns table{{{"share"}, {"size"}, {"allocated by", names}}};
  for (const auto& [holder, bytes] : rows | std::views::take(top))
    table.add({format_share(bytes, peak.bytes), format_bytes(bytes), holder});
  finish(table, rows.size(), top, page);
}

struct Detail {
  bool is_there;
  void (*write)(const Report& report, std::size_t top, Page& page);
  std::string_view lack;
};

}  // namespace

void details(const Report& report, const TextOptions& options, Page& page) {
  const std::array<Detail, detail_tables.size()> all{{
      {!report.phases.all_steps.empty(), write_steps, "The run has no steps, and nothing in it repeats."},
      {!report.operators.empty(), write_operators,
       "This table is of PyTorch's operators that run on a GPU, and the input has none."},
      {!report.modules.empty(), write_modules,
       "The input has no modules; PyTorch's profiler writes them with with_stack=True."},
      {!report.launches.empty(), write_launches, "The input has no shapes of launches."},
      {!report.collectives.empty(), write_collectives, "The run has no collectives."},
      {!report.memory.empty(), write_memory,
       "The input has no allocations with their totals; PyTorch's profiler writes them with "
       "profile_memory=True."},
  }};
  std::vector<std::string_view> others;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool is_named = std::ranges::count(options.tables, detail_tables.at(i)) > 0;
    const Detail& detail = all.at(i);
    if (!detail.is_there) {
      if (is_named) page.heading(detail.lack);
    } else if (is_named || std::ranges::count(options.tables, "all") > 0) {
      detail.write(report, options.top.value_or(usual_rows), page);
    } else {
      others.push_back(detail_tables.at(i));
    }
  }
  if (options.tables.empty() && !others.empty())
    page.paragraph(fmt::format("For more tables, add --show {}.", fmt::join(others, ",")), Style::dim);
}

}  // namespace hetscope::sections

#include "machine/messages.hpp"
#include "report/tables/tables.hpp"

// The tables that say how well a run used its processors and devices.
namespace hetscope {
namespace {

std::optional<ResultTable> roof_table(const KernelRoofline& kernel) {
  if (!kernel.roof) return {};
  return ResultTable{}
      .add("peak", info_of(kernel.roof->precision).key)
      .add("flops", kernel.roof->peak)
      .add("bandwidth", kernel.roof->bandwidth);
}

ResultTable flaw_table(const KernelRoofline& kernel) {
  using Flaw = std::pair<const AntiPattern*, double>;
  return TableOf{kernel.causes}
      .add("kind", [](const Flaw& flaw) { return flaw.first->key; })
      .add("metric", [](const Flaw& flaw) { return flaw.first->metric; })
      .add("percent", &Flaw::second)
      .finish();
}

ResultTable process_table(const Report& report) {
  TableOf table{report.cycles.processes};
  table.add("rank", &ProcessCycles::rank).add("processors", &ProcessCycles::processors);
  for (std::size_t use = 0; use < use_keys.size(); ++use)
    table.add(std::string{use_keys.at(use)} + "_ns",
              [&](const ProcessCycles& process) { return process.times.at(use); });
  const auto message_cost = [&](Duration machine::MessageCosts::* part) {
    return [&, part](const ProcessCycles& process) {
      const std::optional<machine::MessageCosts> costs =
          machine::message_costs(process, report.hardware.profile());
      return costs ? std::optional{(*costs).*part} : std::nullopt;
    };
  };
  return table.add("latency_ns", message_cost(&machine::MessageCosts::latency))
      .add("bandwidth_ns", message_cost(&machine::MessageCosts::bandwidth))
      .finish();
}

ResultTable rank_summary_table(const RankSummary& summary) {
  ResultTable spreads;
  for (std::size_t use = 0; use < use_keys.size(); ++use) {
    const RankSummary::Spread& spread = summary.spreads.at(use);
    spreads.add(use_keys.at(use), ResultTable{}
                                      .add("least", spread.least)
                                      .add("median", spread.median)
                                      .add("most", spread.most)
                                      .add("least_rank", spread.least_rank)
                                      .add("most_rank", spread.most_rank));
  }
  const auto shares_of = [](const RankSummary::Group& group) {
    ResultTable shares;
    for (std::size_t use = 0; use < use_keys.size(); ++use)
      shares.add(use_keys.at(use), group.shares.at(use));
    return shares;
  };
  return ResultTable{}
      .add("spread", std::move(spreads))
      .add("groups",
           TableOf{summary.groups}
               .add("ranks", [](const RankSummary::Group& group) { return list_of_values(group.ranks); })
               .add("outliers", &RankSummary::Group::are_outliers)
               .add("shares", shares_of)
               .finish());
}

}  // namespace

ResultTable tabulate_rooflines(const Report& report) {
  using Row = KernelRoofline;
  const auto under_roof = [](auto get) {
    return [get](const Row& row) { return known_if(row.roof.has_value(), std::invoke(get, row)); };
  };
  return TableOf{report.rooflines}
      .add("name", [&](const Row& row) { return report.paths.frame(row.path).name; })
      .add("path", [&](const Row& row) { return PathNames{report.paths, row.path}; })
      .add("device", &Row::device)
      .add("launches", &Row::launches)
      .add("inferred_launches", &Row::inferred_launches)
      .add("time_ns", &Row::time)
      .add("flops", [](const Row& row) { return row.work.flops; })
      .add("flops_source", [](const Row& row) { return name_of(row.flops_source); })
      .add("bytes", [](const Row& row) { return row.work.bytes; })
      .add("bytes_source", [](const Row& row) { return name_of(row.bytes_source); })
      .add("intensity", &Row::intensity)
      .add("roof", roof_table)
      .add("bound", under_roof(&Row::bound))
      .add("compute_ns", under_roof(&Row::compute_time))
      .add("memory_ns", under_roof(&Row::memory_time))
      .add("least_ns", under_roof(&Row::least_time))
      .add("remainder_ns", [](const Row& row) { return known_if(row.is_under_roof(), row.remainder()); })
      .add("non_overlap_ns", [](const Row& row) { return known_if(row.is_split(), row.non_overlap()); })
      .add("rest_ns",
           [](const Row& row) { return known_if(row.is_split(), row.remainder() - row.non_overlap()); })
      .add("saving_ns", &Row::saving)
      .add("causes", flaw_table)
      .finish();
}

ResultTable tabulate_ledger(const Report& report) {
  const RunCycles& cycles = report.cycles;
  return ResultTable{}
      .add("time_ns", cycles.time)
      .add("summary",
           report.rank_summary ? std::optional{rank_summary_table(*report.rank_summary)} : std::nullopt)
      .add("processors", cycles.processors())
      .add("processes", process_table(report))
      .add("granularity", cycles.granularity())
      .add("bottleneck", cycles.bottleneck())
      .add("efficiencies", tabulate(cycles.efficiencies()));
}

ResultTable tabulate(const Efficiencies& efficiencies) {
  const auto& [host, devices] = efficiencies;
  std::optional<ResultTable> device;
  if (devices) {
    device = ResultTable{}
                 .add("parallel", devices->parallel)
                 .add("load_balance", devices->load_balance)
                 .add("communication", devices->communication)
                 .add("orchestration", devices->orchestration);
  }
  return ResultTable{}
      .add("host", ResultTable{}
                       .add("parallel", host.parallel)
                       .add("load_balance", host.load_balance)
                       .add("communication", host.communication)
                       .add("threads", host.threads)
                       .add("offload", host.offload))
      .add("device", std::move(device));
}

}  // namespace hetscope

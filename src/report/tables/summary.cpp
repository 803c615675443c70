#include "report/tables/tables.hpp"

namespace hetscope {
namespace {

ResultTable health_table(const Health& health) {
  ResultTable table;
  for (const AnomalyInfo& info : anomalies) table.add(info.key, health[info.anomaly]);
  return table;
}

ResultTable alternatives_table(const std::vector<OtherSavings>& alternatives) {
  TableOf table{alternatives};
  table.add("assumption", [](const OtherSavings& own) { return info_of(own.assumption).key; });
  for (std::size_t i = 0; i < cost_classes.size(); ++i)
    table.add(std::string{cost_classes.at(i)} + "_ns",
              [i](const OtherSavings& own) { return own.savings.at(i); });
  return table.finish();
}

ResultTable verdict_table(const Verdict& verdict) {
  ResultTable savings;
  for (std::size_t i = 0; i < cost_classes.size(); ++i)
    savings.add(std::string{cost_classes.at(i)} + "_ns", verdict.savings.at(i));
  return ResultTable{}
      .add("bound", key_of(verdict.bound))
      .add("steady_ns", verdict.steady)
      .add("preemption_ns", verdict.preemption)
      .add("basis", key_of(verdict.basis))
      .add("savings", std::move(savings))
      .add("alternatives", alternatives_table(verdict.alternatives))
      .add("profiler_overhead_ns", verdict.profiler_overhead)
      .add("bound_without_profiler", key_of(verdict.bound_without_profiler))
      .add("first_uses_ns", verdict.first_uses)
      .add("host_spare_ns", verdict.host_spare)
      .add("device_spare_ns", verdict.device_spare);
}

ResultTable totals_table(const Totals& totals) {
  return ResultTable{}
      .add("kernels", totals.kernels)
      .add("copies", totals.copies)
      .add("memsets", totals.memsets)
      .add("kernel_ns", totals.kernel_time)
      .add("communication_kernel_ns", totals.communication_time)
      .add("communication_wait_ns", totals.communication_wait)
      .add("copy_ns", totals.copy_time)
      .add("bytes_copied", totals.bytes_copied)
      .add("p2p_messages", totals.messages)
      .add("migrations", totals.migrations.count)
      .add("migration_ns", totals.migrations.time)
      .add("bytes_migrated", totals.migrations.bytes);
}

std::optional<ResultTable> contention_table(const std::optional<Contention>& contention) {
  if (!contention) return {};
  return ResultTable{}
      .add("cause", Contention::keys.at(static_cast<std::size_t>(contention->cause)))
      .add("advice", contention->advice);
}

ResultTable device_table(const std::vector<DeviceSummary>& devices) {
  return TableOf{devices}
      .add("name", &DeviceSummary::name)
      .add("ranks", [](const DeviceSummary& device) { return list_of_values(device.ranks); })
      .add("busy_ns", &DeviceSummary::busy)
      .add("compute_busy_ns", &DeviceSummary::compute_busy)
      .add("communication_busy_ns", &DeviceSummary::communication_busy)
      .finish();
}

ResultTable energy_table(const Report& report) {
  struct Row : MeterSummary {
    std::string side;
  };
  ResultTable table;
  std::vector<Row> meters;
  for (const auto& [side, energy] :
       {std::pair<std::string, const Energy&>{"cpu", report.cpu_energy}, {"gpu", report.gpu_energy}}) {
    table.add(side + "_uj", energy.total)
        .add(side + "_idle_uj", known_if(energy.total.has_value(), energy.idle))
        .add(side + "_not_measured", known_if(!energy.total, energy.fault));
    for (const MeterSummary& meter : energy.meters) meters.push_back({meter, side});
  }
  return std::move(table).add("meters", TableOf{meters}
                                            .add("name", &Row::name)
                                            .add("kind", &Row::side)
                                            .add("energy_uj", &Row::energy)
                                            .add("time_ns", &Row::time)
                                            .finish());
}

}  // namespace

ResultTable tabulate(const HostSummary& host) {
  return ResultTable{}
      .add("working_ns", host.working)
      .add("api_ns", host.in_api)
      .add("blocked_ns", host.blocked)
      .add("waiting_ns", host.waiting)
      .add("mpi_ns", host.in_mpi)
      .add("peer_waiting_ns", host.peer_waiting)
      .add("untraced_ns", host.untraced)
      .add("system_ns", known_if(host.parts.has_system_time, host.parts.system))
      .add("preempted_ns", known_if(host.parts.has_preemption, host.parts.preempted));
}

ResultTable tabulate_summary(const Report& report) {
  ResultTable parameters;
  for (const auto& [name, value] : report.parameters) parameters.add(name, value);
  const machine::Profile* profile = report.hardware.profile();
  return ResultTable{}
      .add("schema", 1)
      .add("command", list_of_values(report.command))
      .add("parameters", std::move(parameters))
      .add("window_ns", report.window)
      .add("ranks", report.ranks)
      .add("sample_period_ns", known_if(report.sample_period > Duration{}, report.sample_period))
      .add("measurement_cost_ns", known_if(report.own_cost > Duration{}, report.own_cost))
      .add("event", known_if(!report.event.empty(), report.event))
      .add("health", health_table(report.health))
      .add("notes", list_of_values(report.health.notes()))
      .add("hints", list_of_values(report.hints))
      .add("contention", contention_table(report.contention))
      .add("verdict", verdict_table(report.verdict))
      .add("totals", totals_table(report.totals))
      .add("host", tabulate(report.host))
      .add("devices", device_table(report.devices))
      .add("energy", energy_table(report))
      .add("machine", profile != nullptr ? std::optional{profile->name} : std::nullopt)
      .add("rooflines", tabulate_rooflines(report))
      .add("ledger", tabulate_ledger(report));
}

ResultTable tabulate(const Prediction& prediction) {
  return ResultTable{}
      .add("schema", 1)
      .add("baseline_ns", prediction.baseline)
      .add("predicted_ns", prediction.predicted)
      .add("steady_baseline_ns", prediction.steady_baseline)
      .add("steady_predicted_ns", prediction.steady_predicted)
      .add("alternatives",
           TableOf{prediction.alternatives}
               .add("assumption", [](const OtherPrediction& own) { return info_of(own.assumption).key; })
               .add("predicted_ns", &OtherPrediction::predicted)
               .add("steady_predicted_ns", &OtherPrediction::steady_predicted)
               .finish())
      .add("speedups", TableOf{prediction.speedups}
                           .add("name", &Speedup::name)
                           .add("factor", &Speedup::factor)
                           .add("time_ns", &Speedup::time)
                           .add("on_path_ns", &Speedup::on_path)
                           .finish())
      .add("health", health_table(prediction.health))
      .add("notes", list_of_values(prediction.health.notes()));
}

}  // namespace hetscope

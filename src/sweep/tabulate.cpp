#include "sweep/tabulate.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/units.hpp"
#include "vendors/start_up_calls.hpp"

namespace hetscope::sweep {
namespace {

/// A sampled path gets series of its own if it has both of these at some point, over all its repetitions.
constexpr double least_share = 0.01;
constexpr double fewest_samples = 25;  // an error of 20%
/// A comparison can be sure of a difference of this share, so a run that lost as much misleads it.
constexpr double disturbing_share = 0.03;

struct Node {
  PathKind kind = PathKind::code;
  std::map<const LabelledRun*, Costs> costs;

  [[nodiscard]] Costs total() const {
    Costs sum;
    for (const auto& [run, own] : costs) sum += own;
    return sum;
  }
};

/// The call paths of all runs.
struct Tree {
  CallTree paths;
  Table<PathId, Node> nodes;
};

/// Whoever splits a call path at its joints must get its frames back.
std::string frame_name(std::string name) {
  for (std::size_t at = 0; (at = name.find(path_joint, at)) != std::string::npos;)
    name.replace(at, path_joint.size(), "→");
  return name == whole_run ? "[process run]" : name;
}

Tree merge_runs(std::span<const LabelledRun> runs) {
  Tree tree;
  tree.nodes.add({});
  for (const LabelledRun& run : runs) {
    Table<PathId, PathId> merged;
    for (const ProfiledPath& path : run.profile.paths) {
      const PathId id =
          tree.paths.child(path.caller ? merged[path.caller] : CallTree::root, frame_name(path.name));
      merged.add(id);
      if (id.index() == tree.nodes.size()) tree.nodes.add({});
      Node& node = tree.nodes[id];
      node.kind = std::max(node.kind, path.kind);
      node.costs[&run] += path.costs;
    }
  }
  return tree;
}

bool is_exact(const Costs& costs) {
  return costs.time > costs.sampled || costs.visits > 0 || costs.flops > 0 || costs.declared_bytes > 0;
}

/// `efforts` holds the wall time of all ranks and runs at each point.
bool is_worth_modelling(const Node& node, const std::map<NamedValues, Duration>& efforts) {
  std::map<NamedValues, Duration> times;
  for (const auto& [run, costs] : node.costs) {
    const Duration time = times[run->parameters] += costs.time;
    if (is_exact(costs) || (ratio(time, efforts.at(run->parameters)) >= least_share &&
                            ratio(time, run->profile.sample_period) >= fewest_samples))
      return true;
  }
  return false;
}

/// From the leaves up, so that a caller can earn its series by what its callees hand to it.
void fold_tail(std::span<const LabelledRun> runs, Tree& tree) {
  std::map<NamedValues, Duration> efforts;
  for (const LabelledRun& run : runs)
    efforts[run.parameters] += run.profile.wall_time() * std::ssize(run.profile.ranks);
  for (const PathId id : tree.nodes.ids() | std::views::drop(1) | std::views::reverse) {
    Node& node = tree.nodes[id];
    if (std::ranges::count(unblamed_entries, tree.paths.frame(id).name) > 0 ||
        is_worth_modelling(node, efforts))
      continue;
    for (const auto& [run, own] : node.costs) tree.nodes[tree.paths.parent(id)].costs[run] += own;
    node.costs.clear();
  }
}

std::string callpath_of(const CallTree& paths, PathId path) {
  return path == CallTree::root ? "[other]" : fmt::to_string(fmt::join(paths.names(path), path_joint));
}

bool is_wait(const Node& node) {
  if (node.kind == PathKind::code || node.kind > PathKind::wait) return false;
  const Costs all = node.total();
  return node.kind == PathKind::wait || ratio(all.device_wait + all.peer_wait, all.time) > 0.5;
}

double as_number(Duration time) {
  return static_cast<double>(time.count());
}

double as_number(std::uint64_t count) {
  return static_cast<double>(count);
}

/// Turns costs into the values of metrics.
class Converter {
 public:
  Converter(std::span<const LabelledRun> runs, Experiment& experiment)
      : runs_(runs),
        experiment_(experiment),
        has_cpu_energy_(all_have(&RunProfile::cpu_energy, "cpu_energy")),
        has_gpu_energy_(all_have(&RunProfile::gpu_energy, "gpu_energy")) {
    for (const LabelledRun& run : runs) measured_.push_back({run.source, run.parameters});
  }

  /// A path gets a series for each metric that it has in some run, with zeros for the other runs.
  void add(const std::string& callpath, const Node& node, bool is_per_rank) {
    Costs total = node.total();
    if (!has_cpu_energy_) total.metrics.cpu_energy = 0;
    if (!has_gpu_energy_) total.metrics.gpu_energy = 0;
    for_each_field([&](const auto& field) {
      if (field.metric.empty() || as_number(field.of(total)) == 0) return;
      if (!field.unit.empty()) experiment_.units.emplace(field.metric, field.unit);
      for (auto measured = measured_.begin(); const LabelledRun& run : runs_) {
        const auto costs = node.costs.find(&run);
        const double sum = costs == node.costs.end() ? 0 : as_number(field.of(costs->second));
        const double ranks = is_per_rank ? as_number(run.profile.ranks.size()) : 1;
        (measured++)->values[callpath][std::string{field.metric}] += sum / ranks / field.per_unit;
      }
    });
    for (const auto& [metric, counted] : total.counted) {
      if (counted.launches == total.visits) {
        add_counted(callpath, node, metric, is_per_rank);
      } else {
        experiment_.warnings.push_back(
            fmt::format("{} of {} is left out, since only {} of {} launches have it", metric, callpath,
                        counted.launches, total.visits));
      }
    }
  }

  std::vector<MeasuredRun> finish() && { return std::move(measured_); }

 private:
  void add_counted(const std::string& callpath, const Node& node, const std::string& metric,
                   bool is_per_rank) {
    if (metric.ends_with("Bytes")) experiment_.units.emplace(metric, "B");
    for (const auto& [run, costs] : node.costs) {
      if (!costs.counted.contains(metric)) continue;
      const double ranks = is_per_rank ? as_number(run->profile.ranks.size()) : 1;
      measured_[static_cast<std::size_t>(run - runs_.data())].values[callpath][metric] +=
          as_number(costs.counted.at(metric).sum) / ranks;
    }
  }

  /// A run without a reading must not pass for one that used nothing.
  bool all_have(std::optional<Microjoules> RunProfile::* energy, std::string_view metric) {
    const auto lacks = [&](const LabelledRun& run) { return !(run.profile.*energy); };
    const auto first = std::ranges::find_if(runs_, lacks);
    if (first != runs_.end() && !std::ranges::all_of(runs_, lacks)) {
      experiment_.warnings.push_back(
          fmt::format("{} is left out, since it was not measured in {}", metric, first->source.string()));
    }
    return first == runs_.end();
  }

  std::span<const LabelledRun> runs_;
  Experiment& experiment_;
  bool has_cpu_energy_;
  bool has_gpu_energy_;
  std::vector<MeasuredRun> measured_;
};

Node whole_of(std::span<const LabelledRun> runs) {
  Node whole;
  for (const LabelledRun& run : runs) {
    const RunProfile& profile = run.profile;
    Costs& costs = whole.costs[&run] = {.time = profile.wall_time()};
    if (!profile.region)
      costs.metrics = {.cpu_energy = profile.cpu_energy.value_or(0),
                       .gpu_energy = profile.gpu_energy.value_or(0)};
  }
  return whole;
}

RunFacts facts_of(const RunProfile& profile) {
  return {.machine = profile.machine,
          .ranks = profile.ranks.size(),
          .hosts = profile.hosts,
          .sample_period = profile.sample_period,
          .cycles = profile.cycles,
          .has_failed = profile.health.contains("failed_program")};
}

void warn_of_losses(std::span<const LabelledRun> runs, Experiment& experiment) {
  for (const AnomalyInfo& info : anomalies) {
    // Paths without their names match no others, and a sum needs all ranks.
    if (info.severity != Severity::loss && info.anomaly != Anomaly::missing_symbols &&
        info.anomaly != Anomaly::absent_rank && info.anomaly != Anomaly::failed_program)
      continue;
    const auto has_it = [&](const LabelledRun& run) {
      return run.profile.health.contains(std::string{info.key});
    };
    const auto first = std::ranges::find_if(runs, has_it);
    if (first == runs.end()) continue;
    experiment.warnings.push_back(fmt::format("{} of {} runs had {}, first {}",
                                              std::ranges::count_if(runs, has_it), runs.size(), info.label,
                                              first->source.string()));
  }
}

void warn_of_contention(std::span<const LabelledRun> runs, Experiment& experiment) {
  const auto lost_share = [](const LabelledRun& run) {
    return ratio(run.profile.preemption, run.profile.steady);
  };
  const auto disturbed =
      std::ranges::count_if(runs, [](double share) { return share >= disturbing_share; }, lost_share);
  if (disturbed == 0) return;
  const LabelledRun& worst = *std::ranges::max_element(runs, {}, lost_share);
  experiment.warnings.push_back(fmt::format(
      "{}the run `{}` lost {} of its steady state in waiting for a core. {}",
      disturbed > 1 ? fmt::format("{} of {} runs were disturbed; at worst, ", disturbed, runs.size()) : "",
      worst.source.string(), format_share(lost_share(worst)), worst.profile.contention));
}

}  // namespace

Experiment tabulate(std::span<const LabelledRun> runs, Scaling scaling, Experiment experiment,
                    bool keeps_rare_paths) {
  if (scaling == Scaling::weak_threaded)
    experiment.warnings.emplace_back("a profile adds up each rank's threads, so the scaling is weak");
  experiment.scaling = scaling == Scaling::strong ? Scaling::strong : Scaling::weak;
  warn_of_losses(runs, experiment);
  warn_of_contention(runs, experiment);

  Converter converter{runs, experiment};
  converter.add(std::string{whole_run}, whole_of(runs), false);
  Tree tree = merge_runs(runs);
  if (!keeps_rare_paths) fold_tail(runs, tree);
  for (const LabelledRun& run : runs) experiment.runs.push_back(facts_of(run.profile));
  for (const PathId id : tree.nodes.ids()) {
    const Node& node = tree.nodes[id];
    if (node.costs.empty()) continue;
    const std::string callpath = callpath_of(tree.paths, id);
    if (is_wait(node)) experiment.roles[callpath] = Role::wait;
    if (std::ranges::any_of(tree.paths.names(id), starts_device_up)) experiment.start_up.insert(callpath);
    if (node.kind >= PathKind::call)
      (node.kind == PathKind::kernel ? experiment.kernels : experiment.device_calls).insert(callpath);
    converter.add(callpath, node, scaling != Scaling::strong);
    for (const auto& [run, costs] : node.costs) {
      if (costs.cycles != ByUse<Duration>{})
        experiment.runs[static_cast<std::size_t>(run - runs.data())].paths[callpath] = costs.cycles;
    }
  }
  experiment = combine_runs(std::move(converter).finish(), Absence::is_zero, std::move(experiment), true);
  for (std::size_t i = 0; i < runs.size(); ++i)
    experiment.runs[i].point = point_of(runs[i].parameters, experiment.parameters);
  return experiment;
}

}  // namespace hetscope::sweep

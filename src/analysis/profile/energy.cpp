#include "analysis/profile/energy.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include "analysis/thresholds.hpp"
#include "base/statistics.hpp"

namespace hetscope {
namespace {

/// One counter, as all the processes that read it saw it.
struct Counter {
  std::string name;
  std::string fault;
  std::vector<Consumption> readings;
};

void merge(Counter& counter, const Meter& meter) {
  if (counter.fault.empty()) counter.fault = meter.fault;
  counter.readings.insert(counter.readings.end(), meter.readings.begin(), meter.readings.end());
}

/// Where several processes read a counter at a time, one of them counts, for as long as it reads.
std::vector<Consumption> without_overlaps(std::vector<Consumption> readings) {
  std::ranges::stable_sort(readings, {}, [](const Consumption& reading) { return reading.time.begin; });
  std::vector<Consumption> kept;
  for (auto reading = readings.begin(); reading != readings.end(); ++reading) {
    const Time reach = kept.empty() ? reading->time.begin : kept.back().time.end;
    if (reading->time.begin >= reach) {
      kept.push_back(*reading);
      continue;
    }
    const auto next = std::ranges::lower_bound(reading, readings.end(), reach, {},
                                               [](const Consumption& own) { return own.time.begin; });
    if (reading->time.end <= reach || (next != readings.end() && next->time.begin == reach)) continue;
    const Interval rest{reach, reading->time.end};
    kept.push_back({rest, static_cast<Microjoules>(static_cast<double>(reading->energy) *
                                                   ratio(rest.length(), reading->time.length()))});
  }
  return kept;
}

/// What draws on one or more counters.
class Load {
 public:
  explicit Load(std::vector<Span> work) : work_(std::move(work)) {
    std::vector<Interval> times;
    for (const Span& span : work_) {
      if (span.time.empty()) continue;
      times.push_back(span.time);
      changes_.insert(changes_.end(), {{span.time.begin, &span}, {span.time.end, &span}});
    }
    std::ranges::sort(changes_);
    busy_ = IntervalSet{std::move(times)};
  }

  [[nodiscard]] bool is_covered_by(std::span<const Consumption> readings) const {
    Duration covered{};
    for (const Consumption& reading : readings) covered += busy_.overlap(reading.time);
    return !readings.empty() && covered >= scaled(busy_.length(), thresholds::least_coverage);
  }

  /// Work that runs at once shares the power evenly.
  [[nodiscard]] std::map<PathId, double> share(std::span<const Consumption> readings) const {
    const double idle_power = find_idle_power(readings);
    std::vector<double> powers;
    for (const Consumption& reading : readings) {
      const Duration busy = busy_.overlap(reading.time);
      const double idle = std::min(idle_power, power_of(reading)) * count(reading.time.length() - busy);
      powers.push_back(busy > Duration{} ? (static_cast<double>(reading.energy) - idle) / count(busy) : 0);
    }

    std::map<PathId, double> by_path;
    double for_each = 0;  // what a piece of work would have got, had it run from the start
    int running = 0;
    Time now = Time::min();
    for (const auto& [time, span] : changes_) {
      for (const Consumption& reading :
           overlapping(readings, running > 0 ? Interval{now, time} : never, &Consumption::time))
        for_each += powers[static_cast<std::size_t>(&reading - readings.data())] *
                    count(reading.time.clip({now, time}).length()) / running;
      now = time;
      const int step = time == span->time.begin ? +1 : -1;
      running += step;
      by_path[span->path] -= step * for_each;
    }
    return by_path;
  }

 private:
  static double count(Duration time) { return static_cast<double>(time.count()); }
  static double power_of(const Consumption& reading) {
    return static_cast<double>(reading.energy) / std::max(count(reading.time.length()), 1.0);
  }

  /// The median over the readings without work, if there are some.
  [[nodiscard]] double find_idle_power(std::span<const Consumption> readings) const {
    std::vector<double> powers;
    for (const Consumption& reading : readings) {
      if (busy_.overlap(reading.time) == Duration{}) powers.push_back(power_of(reading));
    }
    if (powers.size() < thresholds::fewest_idle_readings) return fit_idle_power(readings);
    return median<Middle::upper>(std::move(powers));
  }

  /// The line of power over the busy share, at zero. If that share hardly varies, idle time draws like any
  /// other.
  [[nodiscard]] double fit_idle_power(std::span<const Consumption> readings) const {
    const auto share_of = [&](const Consumption& reading) {
      return ratio(busy_.overlap(reading.time), reading.time.length());
    };
    const auto size = static_cast<double>(readings.size());
    double mean_share = 0;
    double mean_power = 0;
    for (const Consumption& reading : readings) {
      mean_share += share_of(reading) / size;
      mean_power += power_of(reading) / size;
    }
    double variance = 0;
    double covariance = 0;
    for (const Consumption& reading : readings) {
      variance += std::pow(share_of(reading) - mean_share, 2) / size;
      covariance += (share_of(reading) - mean_share) * (power_of(reading) - mean_power) / size;
    }
    if (std::sqrt(variance) < thresholds::least_spread || covariance <= 0) return INFINITY;
    return std::max(mean_power - (mean_share * covariance / variance), 0.0);
  }

  std::vector<Span> work_;
  std::vector<std::pair<Time, const Span*>> changes_;
  IntervalSet busy_;
};

/// The sum over the processors, or over the GPUs. A part of them would pass for the whole, so any fault voids
/// it. A place is the number of a host or a device, which one member counts.
class Account {
 public:
  void add(std::size_t place, const Counter& counter, const Load& load) {
    const std::vector<Consumption> readings = without_overlaps(counter.readings);
    MeterSummary summary{counter.name};
    for (const Consumption& reading : readings) {
      summary.energy += reading.energy;
      summary.time += reading.time.length();
    }
    if (!counter.fault.empty()) return fail(place, counter.fault);
    if (!load.is_covered_by(readings))
      return fail(place, fmt::format("the readings of {} miss part of the run, which may be too short",
                                     counter.name));
    if (summary.energy == 0) return fail(place, fmt::format("the counter of {} did not move", counter.name));
    double exact = 0;
    Microjoules given = 0;
    for (const auto& [path, energy] : load.share(readings)) {
      exact += std::max(energy, 0.0);
      const Microjoules so_far = std::min(static_cast<Microjoules>(std::round(exact)), summary.energy);
      by_path_[path] += so_far - std::exchange(given, so_far);
    }
    meters_.emplace(place, std::move(summary));
  }

  [[nodiscard]] bool has_failed() const { return !faults_.empty(); }
  /// An empty fault is none.
  void fail(std::size_t place, std::string fault) {
    if (!fault.empty()) faults_.emplace(place, std::move(fault));
  }

  Energy close(const AnalysisGroup& group, Microjoules PathMetrics::* share, Report& report) && {
    group.unite(faults_);
    if (has_failed()) return {.fault = faults_.begin()->second};
    group.unite(meters_);
    group.sum(by_path_);
    Microjoules total = 0;
    std::vector<MeterSummary> meters;
    for (auto& [place, meter] : meters_) total += meters.emplace_back(std::move(meter)).energy;
    Microjoules given = 0;
    for (const auto& [path, energy] : by_path_) given += report.details[path].metrics.*share = energy;
    report.measured.push_back(share);
    return {total, total - given, {}, std::move(meters)};
  }

 private:
  std::map<std::size_t, std::string> faults_;
  std::multimap<std::size_t, MeterSummary> meters_;
  std::map<PathId, Microjoules> by_path_;
};

void add_tasks(const DeviceLoad& device, std::vector<Span>& work) {
  for (const TaskRef& task : device.tasks) work.push_back({task->time, task->path});
}

/// A thread that waits does no work, even if it spins.
void add_running_code(const TraceIndex& run, const Rank& rank, std::vector<Span>& work) {
  for (const ThreadId thread : rank.shard->threads.ids()) {
    for (const Slice& slice : slices_in(rank.timelines[thread], run.window)) {
      if (slice.state != ThreadState::running || rank.standby_calls.contains(slice.path)) continue;
      for (const Interval part : rank.waiting[thread].gaps(slice.time.clip(run.window)))
        work.push_back({part, slice.path});
    }
  }
}

std::vector<Span> work_on_host(const TraceIndex& run, const Rank& rank) {
  std::vector<Span> work;
  add_running_code(run, rank, work);
  for (const DeviceId id : rank.shard->devices) {
    if (run.trace.devices[id].is_cpu && run.devices[id].ranks.front() == &rank)
      add_tasks(run.devices[id], work);
  }
  return work;
}

/// Has the owner of each host's first rank get the rows of all its ranks, in their order.
template <class Row, class RowsOf>
std::map<std::string_view, std::vector<Row>> gather_by_host(const TraceIndex& run,
                                                            const std::map<std::string_view, RankId>& hosts,
                                                            const RowsOf& rows_of) {
  using Rows = std::pair<RankId, std::vector<Row>>;
  PerMember<Rows> outgoing = run.group.per_member<Rows>();
  for (const Rank& rank : run.ranks)
    outgoing[run.directory[hosts.at(rank.shard->host)].owner].emplace_back(rank.id, rows_of(rank));
  std::vector<Rows> all = run.group.all_to_all_flat(std::move(outgoing));
  std::ranges::sort(all, {}, &Rows::first);
  std::map<std::string_view, std::vector<Row>> by_host;
  for (auto& [rank, rows] : all)
    std::ranges::move(std::exchange(rows, {}), std::back_inserter(by_host[run.directory[rank].host]));
  return by_host;
}

Account count_processors(const TraceIndex& run) {
  std::map<std::string_view, RankId> hosts;
  for (const RankId id : run.directory.ids()) hosts.emplace(run.directory[id].host, id);
  const auto meters_of = [](const Rank& rank) { return rank.shard->meters; };
  Account account;
  std::map<std::string_view, std::map<std::string, Counter>> packages;
  for (const auto& [host, meters] : gather_by_host<Meter>(run, hosts, meters_of)) {
    for (const Meter& meter : meters) {
      if (!meter.device) merge(packages[host][meter.name], meter);
    }
    if (packages[host].empty()) account.fail(hosts.at(host).index(), "the input holds no readings");
    for (const auto& [name, package] : packages[host]) account.fail(hosts.at(host).index(), package.fault);
  }
  if (run.group.any(account.has_failed())) return account;
  for (auto& [host, work] :
       gather_by_host<Span>(run, hosts, [&](const Rank& rank) { return work_on_host(run, rank); })) {
    const Load load{std::move(work)};
    for (auto& [name, package] : packages[host]) {
      package.name = hosts.size() > 1 ? fmt::format("{} of {}", name, host) : name;
      account.add(hosts.at(host).index(), package, load);
    }
  }
  return account;
}

Account count_gpus(const TraceIndex& run) {
  std::map<DeviceId, Counter> counters;
  bool has_meters = false;
  for (const Shard& shard : run.trace.shards) {
    has_meters |= !shard.meters.empty();
    for (const Meter& meter : shard.meters) {
      if (meter.device) merge(counters[meter.device], meter);
    }
  }
  Account account;
  if (!run.group.any(has_meters)) {
    account.fail(0, "the input holds no readings");
    return account;
  }
  bool has_gpu = false;
  for (const DeviceId id : run.own_devices) {
    const Device& device = run.trace.devices[id];
    if (device.is_cpu || run.devices[id].tasks.empty()) continue;
    has_gpu = true;
    if (!counters.contains(id)) {
      account.fail(id.index(), fmt::format("{} gave no readings; only NVML's are read", device.name));
      continue;
    }
    std::vector<Span> work;
    add_tasks(run.devices[id], work);
    counters[id].name = device.name;
    account.add(id.index(), counters[id], Load{std::move(work)});
  }
  if (!run.group.any(has_gpu)) account.fail(0, "no task ran on a GPU");
  return account;
}

}  // namespace

void attribute_energy(const TraceIndex& run, Report& report) {
  report.cpu_energy = count_processors(run).close(run.group, &PathMetrics::cpu_energy, report);
  report.gpu_energy = count_gpus(run).close(run.group, &PathMetrics::gpu_energy, report);
}

}  // namespace hetscope

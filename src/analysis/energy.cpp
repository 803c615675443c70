#include "analysis/energy.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace hetscope {
namespace {

/// Readings that cover less of the work than this would understate it.
constexpr double least_coverage = 0.9;
constexpr std::size_t fewest_idle_readings = 3;
constexpr double least_spread = 0.05;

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
    return !readings.empty() && covered >= scaled(busy_.length(), least_coverage);
  }

  /// Work that runs at once shares the power evenly.
  void share(std::span<const Consumption> readings, std::map<PathId, double>& by_path) const {
    const double idle_power = find_idle_power(readings);
    std::vector<double> powers;
    for (const Consumption& reading : readings) {
      const Duration busy = busy_.overlap(reading.time);
      const double idle = std::min(idle_power, power_of(reading)) * count(reading.time.length() - busy);
      powers.push_back(busy > Duration{} ? (static_cast<double>(reading.energy) - idle) / count(busy) : 0);
    }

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
    if (powers.size() < fewest_idle_readings) return fit_idle_power(readings);
    const auto middle = powers.begin() + (std::ssize(powers) / 2);
    std::ranges::nth_element(powers, middle);
    return *middle;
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
    if (std::sqrt(variance) < least_spread || covariance <= 0) return INFINITY;
    return std::max(mean_power - (mean_share * covariance / variance), 0.0);
  }

  std::vector<Span> work_;
  std::vector<std::pair<Time, const Span*>> changes_;
  IntervalSet busy_;
};

/// The sum over the processors, or over the GPUs. A part of them would pass for the whole, so any fault voids
/// it.
class Account {
 public:
  void add(const Counter& counter, const Load& load) {
    const std::vector<Consumption> readings = without_overlaps(counter.readings);
    MeterSummary summary{counter.name};
    for (const Consumption& reading : readings) {
      summary.energy += reading.energy;
      summary.time += reading.time.length();
    }
    if (!counter.fault.empty()) return fail(counter.fault);
    if (!load.is_covered_by(readings))
      return fail(fmt::format("the readings of {} miss part of the run", counter.name));
    if (summary.energy == 0) return fail(fmt::format("the counter of {} did not move", counter.name));
    load.share(readings, by_path_);
    meters_.push_back(std::move(summary));
  }

  [[nodiscard]] bool has_failed() const { return !fault_.empty(); }
  /// An empty fault is none.
  void fail(std::string fault) {
    if (fault_.empty()) fault_ = std::move(fault);
  }

  Energy close(Microjoules Details::* share, Report& report) && {
    if (!fault_.empty()) return {.fault = std::move(fault_)};
    Microjoules total = 0;
    for (const MeterSummary& meter : meters_) total += meter.energy;
    double exact = 0;
    Microjoules given = 0;
    for (const auto& [path, energy] : by_path_) {
      exact += std::max(energy, 0.0);
      const Microjoules so_far = std::min(static_cast<Microjoules>(std::round(exact)), total);
      report.details[path].*share = so_far - std::exchange(given, so_far);
    }
    return {total, total - given, {}, std::move(meters_)};
  }

 private:
  std::string fault_;
  std::vector<MeterSummary> meters_;
  std::map<PathId, double> by_path_;
};

void add_tasks(const DeviceLoad& device, std::vector<Span>& work) {
  for (const TaskRef& task : device.tasks) work.push_back({task->time, task->path});
}

/// A thread that waits does no work, even if it spins.
void add_running_code(const Run& run, const Rank& rank, std::vector<Span>& work) {
  for (const ThreadId thread : rank.shard->threads.ids()) {
    for (const Slice& slice : slices_in(rank.timelines[thread], run.window)) {
      if (slice.state != ThreadState::running || rank.standby_calls.contains(slice.path)) continue;
      for (const Interval part : rank.waiting[thread].gaps(slice.time.clip(run.window)))
        work.push_back({part, slice.path});
    }
  }
}

std::vector<Span> work_on_host(const Run& run, std::span<const Rank* const> ranks) {
  std::vector<Span> work;
  std::set<DeviceId> devices;
  for (const Rank* rank : ranks) {
    add_running_code(run, *rank, work);
    devices.insert(rank->shard->devices.begin(), rank->shard->devices.end());
  }
  for (const DeviceId device : devices) {
    if (run.trace.devices[device].is_cpu) add_tasks(run.devices[device], work);
  }
  return work;
}

Account count_processors(const Run& run) {
  struct Host {
    std::vector<const Rank*> ranks;
    std::map<std::string_view, Counter> packages;
  };
  std::map<std::string_view, Host> hosts;
  for (const Rank& rank : run.ranks) {
    Host& host = hosts[rank.shard->host];
    host.ranks.push_back(&rank);
    for (const Meter& meter : rank.shard->meters) {
      if (!meter.device) merge(host.packages[meter.name], meter);
    }
  }
  Account account;
  for (auto& [host_name, host] : hosts) {
    if (host.packages.empty()) account.fail("the input holds no readings");
    for (const auto& [name, package] : host.packages) account.fail(package.fault);
    if (account.has_failed()) break;
    const Load load{work_on_host(run, host.ranks)};
    for (auto& [name, package] : host.packages) {
      package.name = hosts.size() > 1 ? fmt::format("{} of {}", name, host_name) : std::string{name};
      account.add(package, load);
    }
  }
  return account;
}

Account count_gpus(const Run& run) {
  std::map<DeviceId, Counter> counters;
  bool has_meters = false;
  for (const Shard& shard : run.trace.shards) {
    has_meters |= !shard.meters.empty();
    for (const Meter& meter : shard.meters) {
      if (meter.device) merge(counters[meter.device], meter);
    }
  }
  Account account;
  if (!has_meters) account.fail("the input holds no readings");
  bool has_gpu = false;
  for (const DeviceId id : run.devices.ids()) {
    const Device& device = run.trace.devices[id];
    if (device.is_cpu || run.devices[id].tasks.empty()) continue;
    has_gpu = true;
    if (!counters.contains(id)) {
      account.fail(fmt::format("{} gave no readings; only NVML's are read", device.name));
      continue;
    }
    std::vector<Span> work;
    add_tasks(run.devices[id], work);
    counters[id].name = device.name;
    account.add(counters[id], Load{std::move(work)});
  }
  if (!has_gpu) account.fail("no task ran on a GPU");
  return account;
}

}  // namespace

void attribute_energy(const Run& run, Report& report) {
  report.cpu_energy = count_processors(run).close(&Details::cpu_energy, report);
  report.gpu_energy = count_gpus(run).close(&Details::gpu_energy, report);
}

}  // namespace hetscope

#include "output/html/steps.hpp"

#include <map>
#include <set>

#include "analysis/index/trace_index.hpp"
#include "analysis/steady/warm_up.hpp"
#include "base/statistics.hpp"

namespace hetscope::html {
namespace {

using Column = std::span<const TimedStep>;

/// None has both warm-up and later steps. A last step that is not whole would show as a fast one.
std::vector<Column> columns_of(const Report& report, std::size_t most) {
  Column steps = report.phases.all_steps;
  const auto warm_up = static_cast<std::size_t>(std::ranges::count_if(steps, &TimedStep::is_warm_up));
  steps = steps.first(warm_up + whole_steps(steps.subspan(warm_up), report.verdict.basis).size());
  const std::size_t size = (steps.size() + most - 1) / most;
  std::vector<Column> columns;
  while (!steps.empty()) {
    const Column next = steps.first(std::min(size, steps.size()));
    columns.emplace_back(next.begin(),
                         std::ranges::find(next, !next.front().is_warm_up, &TimedStep::is_warm_up));
    steps = steps.subspan(columns.back().size());
  }
  return columns;
}

/// For each column, the mean of its steps.
struct RankTimes {
  std::vector<Duration> own;      ///< while the rank lives and waits for no other
  std::vector<Duration> waiting;  ///< for other ranks
  std::vector<Duration> kernels;  ///< while one of its kernels computes

  HETSCOPE_FIELDS(RankTimes, own, waiting, kernels)
};

IntervalSet waits_for_ranks(const Rank& rank) {
  using enum WaitKind;
  std::vector<Interval> times;
  for (const PeerWait& wait : rank.peer_waits) {
    const bool is_for_rank =
        std::ranges::count(std::array{late_sender, late_receiver, collective, absent_rank}, wait.kind) > 0;
    if (is_for_rank && !(wait.thread && rank.is_bystander(wait.thread))) times.push_back(wait.time);
  }
  return IntervalSet{std::move(times)};
}

RankTimes times_of(const Rank& rank, std::span<const Column> columns) {
  Interval life = never;
  for (const Thread& thread : rank.shard->threads) life = life.hull(thread.life);
  std::vector<Interval> computing;
  for (const Task& task : rank.shard->tasks) {
    if (task.is_work()) life = life.hull(task.time);
    if (task.computes()) computing.push_back(task.time);
  }
  const IntervalSet kernels{std::move(computing)};
  const IntervalSet waits = waits_for_ranks(rank);

  RankTimes times;
  for (const Column column : columns) {
    Duration alive{};
    Duration waiting{};
    Duration busy{};
    for (const TimedStep& step : column) {
      const Interval time = step.time.clip(life);
      if (time.empty()) continue;
      alive += time.length();
      waiting += waits.overlap(time);
      busy += kernels.overlap(time);
    }
    times.own.push_back((alive - waiting) / std::ssize(column));
    times.waiting.push_back(waiting / std::ssize(column));
    times.kernels.push_back(busy / std::ssize(column));
  }
  return times;
}

using ByRank = std::map<RankId, RankTimes>;

std::vector<Duration> median_own(const ByRank& ranks) {
  std::vector<Duration> result;
  for (std::size_t column = 0; column < ranks.begin()->second.own.size(); ++column) {
    std::vector<Duration::rep> values;
    for (const auto& [id, times] : ranks) values.push_back(times.own[column].count());
    result.emplace_back(median<Middle::mean>(std::move(values)));
  }
  return result;
}

/// Half are those that work longest beyond the median, and the others are evenly spaced among the rest.
std::set<RankId> telling_ranks(const ByRank& ranks, std::span<const Duration> usual, std::size_t most) {
  std::vector<std::pair<Duration, RankId>> order;
  for (const auto& [id, times] : ranks) {
    Duration excess{};
    for (std::size_t i = 0; i < usual.size(); ++i) excess += std::max(times.own[i] - usual[i], Duration{});
    order.emplace_back(-excess, id);
  }
  std::ranges::sort(order);
  const std::size_t count = std::min(most, order.size());
  const std::size_t slow = count / 2;
  std::set<RankId> ids;
  for (std::size_t i = 0; i < count; ++i)
    ids.insert(order[i < slow ? i : slow + (i - slow) * (order.size() - slow) / (count - slow)].second);
  return ids;
}

Json nanoseconds(std::span<const Duration> times) {
  Json list = Json::array();
  for (const Duration time : times) list.push_back(time.count());
  return list;
}

}  // namespace

Json step_strip(const Report& report, StepLimits limits) {
  const Phases& phases = report.phases;
  const auto index_of = [&](const TimedStep& step) {
    return static_cast<std::size_t>(&step - phases.all_steps.data());
  };
  Json strip = Json::array();
  for (const Column column : columns_of(report, limits.columns)) {
    const auto mean = [&](const auto& time_of) {
      Duration sum{};
      for (const TimedStep& step : column) sum += time_of(step, phases.splits[index_of(step)]);
      return (sum / std::ssize(column)).count();
    };
    const TimedStep& longest =
        *std::ranges::max_element(column, {}, [](const TimedStep& step) { return step.time.length(); });
    Json own{{"step", index_of(column.front()) + 1},
             {"steps", column.size()},
             {"warm_up", column.front().is_warm_up},
             {"stall", phases.is_stall(index_of(longest))},
             {"time_ns", mean([](const TimedStep& step, const StepSplit&) { return step.time.length(); })},
             {"delays_ns", mean([](const TimedStep&, const StepSplit& split) { return split.delays; })},
             {"longest",
              {{"step", index_of(longest) + 1},
               {"begin_ns", (longest.time.begin - report.begin).count()},
               {"time_ns", longest.time.length().count()}}}};
    for (std::size_t i = 0; i < cost_classes.size(); ++i)
      own[std::string{cost_classes.at(i)} + "_ns"] =
          mean([&](const TimedStep&, const StepSplit& split) { return split.classes.at(i); });
    strip.push_back(std::move(own));
  }
  return strip;
}

Json rank_steps(Analysis& analysis, StepLimits limits) {
  const TraceIndex& run = analysis.index();
  const std::vector<Column> columns = columns_of(analysis.report(), limits.columns);
  if (columns.empty() || run.directory.size() < 2) return {};
  ByRank ranks;
  for (const Rank& rank : run.ranks) ranks[rank.id] = times_of(rank, columns);
  run.group.unite(ranks);

  const std::vector<Duration> usual = median_own(ranks);
  Json rows = Json::array();
  for (const RankId id : telling_ranks(ranks, usual, limits.ranks)) {
    const RankTimes& times = ranks.at(id);
    rows.push_back({{"rank", run.directory[id].number},
                    {"own", nanoseconds(times.own)},
                    {"waiting", nanoseconds(times.waiting)},
                    {"kernels", nanoseconds(times.kernels)}});
  }
  return {{"median_own", nanoseconds(usual)}, {"rows", std::move(rows)}};
}

}  // namespace hetscope::html

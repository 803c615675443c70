#include "analysis/profile/collectives.hpp"

#include <map>

#include "base/sorted_map.hpp"

namespace hetscope {
namespace {

/// Its name, kind, group, the group's size, and its bytes.
using CollectiveKey = std::tuple<std::string, Collective, std::string, std::uint32_t, std::uint64_t>;

struct CollectiveTimes {
  std::uint64_t ranks = 0;
  std::uint64_t parts = 0;
  Duration time{};
  Duration exposed{};
  bool has_helper_thread = false;
  bool is_nonblocking = false;
  std::map<RankId, Duration> waits;  ///< by the rank that came last

  HETSCOPE_FIELDS(CollectiveTimes, ranks, parts, time, exposed, has_helper_thread, is_nonblocking, waits)
};

/// MPI's calls keep their names. Some count only one rank's block of the larger buffer.
CollectiveKey key_of(const CollectivePart& part, const std::string& name, const std::string& group) {
  if (part.collective != Collective::other)
    return {std::string{key_of(part.collective)}, part.collective, group, part.size, part.bytes};
  struct Form {
    std::string_view name;
    Collective collective;
    bool counts_block;
  };
  constexpr auto forms = std::to_array<Form>({{"llreduce", Collective::all_reduce, false},
                                              {"llgather", Collective::all_gather, true},
                                              {"lltoall", Collective::all_to_all, true},
                                              {"educe_scatter", Collective::reduce_scatter, true},
                                              {"cast", Collective::broadcast, false},
                                              {"educe", Collective::reduce, false},
                                              {"ather", Collective::gather, true},
                                              {"catter", Collective::scatter, true}});
  const auto* form =
      std::ranges::find_if(forms, [&](const Form& own) { return name.find(own.name) != std::string::npos; });
  if (form == forms.end() || part.flow == Flow::some)
    return {name, Collective::other, group, part.size, part.bytes};
  return {name, form->collective, group, part.size, part.bytes * (form->counts_block ? part.size : 1)};
}

class RankCollectives {
 public:
  RankCollectives(const TraceIndex& run, const Rank& rank)
      : run_(run), rank_(rank), shard_(*rank.shard), is_counted_(shard_.calls.size()) {
    std::vector<Waits::Entry> waits;
    for (const PeerWait& wait : rank.peer_waits) {
      if (wait.kind == WaitKind::collective)
        waits.push_back({{wait.kernel, wait.thread, wait.kernel ? Time{} : wait.time.end}, &wait});
    }
    waits_ = Waits{std::move(waits)};
    for (const DeviceId device : shard_.devices)
      computing_ = computing_.unite(run.devices[device].computing());
    for (const CollectivePart& part : shard_.collectives) add(part);
  }

  std::map<CollectiveKey, CollectiveTimes> times;

 private:
  using Waits = SortedMap<std::tuple<TaskId, ThreadId, Time>, const PeerWait*>;  // a thread's by their ends

  void add(const CollectivePart& part) {
    const PathId path = part.kernel ? shard_.tasks[part.kernel].path : shard_.calls[part.posted].path;
    const auto group = shard_.group_names.find(part.communicator);
    CollectiveTimes& own = times[key_of(part, run_.trace.paths.frame(path).name,
                                        group != shard_.group_names.end() ? group->second : "")];
    own.ranks = 1;
    ++own.parts;
    if (part.kernel) return add(shard_.tasks[part.kernel].time, part.kernel, {}, own);
    own.is_nonblocking |= part.completed != part.posted;
    for (const CallId id : {part.posted, part.completed != part.posted ? part.completed : CallId{}}) {
      // One call may complete several.
      if (!id || is_counted_[id]) continue;
      is_counted_[id] = true;
      own.has_helper_thread |= !rank_.leads(shard_.calls[id].thread);
      add(shard_.calls[id].time, {}, shard_.calls[id].thread, own);
    }
  }

  void add(Interval time, TaskId kernel, ThreadId thread, CollectiveTimes& own) const {
    own.time += time.length();
    own.exposed += time.length() - computing_.overlap(time);
    const auto* const found = waits_.first_after({kernel, thread, kernel ? Time::min() : time.begin});
    if (found == nullptr || (*found)->kernel != kernel || (*found)->thread != thread) return;
    const PeerWait& wait = **found;
    const RankId last = run_.sync_points.last_arrival(wait.sync_point).rank;
    if (const Interval waited = wait.time.clip(time); last && !waited.empty())
      own.waits[last] += waited.length();
  }

  const TraceIndex& run_;
  const Rank& rank_;
  const Shard& shard_;
  Waits waits_;
  IntervalSet computing_;
  Table<CallId, bool> is_counted_;
};

}  // namespace

std::vector<CollectiveSummary> summarise_collectives(const TraceIndex& run) {
  std::map<CollectiveKey, CollectiveTimes> all;
  for (const Rank& rank : run.ranks) {
    if (!rank.shard->collectives.empty()) add_to(all, RankCollectives{run, rank}.times);
  }
  run.group.sum(all);
  std::vector<CollectiveSummary> rows;
  for (const auto& [key, times] : all) {
    const auto& [name, collective, group, size, bytes] = key;
    const auto ranks = static_cast<Duration::rep>(times.ranks);
    CollectiveSummary row{name,
                          collective,
                          group,
                          size,
                          bytes,
                          times.ranks,
                          (times.parts + times.ranks / 2) / times.ranks,
                          times.time / ranks};
    row.is_nonblocking = times.is_nonblocking;
    if (!times.has_helper_thread) row.exposed = times.exposed / ranks;
    Duration wait{};
    for (const auto& [rank, own] : times.waits) wait += own;
    if (size > 0 ? times.ranks >= size : times.ranks > 1 && !run.directory.lacks_ranks)
      row.wait = wait / ranks;
    if (row.wait && !times.waits.empty()) {
      const auto& [last, most] =
          *std::ranges::max_element(times.waits, {}, [](const auto& own) { return own.second; });
      row.last_rank = run.directory[last].number;
      row.last_rank_share = ratio(most, wait);
    }
    rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows, std::greater{}, &CollectiveSummary::time);
  return rows;
}

}  // namespace hetscope

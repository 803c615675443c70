#include "analysis/blame/blame_timeline.hpp"

#include <algorithm>
#include <tuple>

namespace hetscope {
namespace {

std::string_view name_of(WaitKind kind) {
  switch (kind) {
    case WaitKind::late_sender: return "late sender";
    case WaitKind::late_receiver: return "late receiver";
    case WaitKind::collective: return "wait in a collective";
    case WaitKind::barrier: return "wait in a barrier";
    case WaitKind::absent_rank: return "wait for an absent rank";
    default: return "wait for a thread";
  }
}

std::vector<Wait> list_waits(const BlameTimeline& timeline) {
  const TraceIndex& run = timeline.run;
  std::vector<Wait> waits;
  for (const Rank& rank : run.ranks) {
    for (const HostWait& wait : rank.host_waits) {
      if (timeline.covers(wait.time))
        waits.push_back({wait.time, {rank.index, rank.shard->calls[wait.call].thread}, "wait for a device"});
    }
    for (const PeerWait& wait : rank.peer_waits) {
      const Interval time = wait.time.clip(run.window);
      if (wait.is_loss() && !time.empty() && timeline.covers(time))
        waits.push_back({time, {rank.index, wait.thread, wait.kernel}, name_of(wait.kind)});
    }
  }
  std::ranges::stable_sort(waits, {}, &Wait::time);
  return waits;
}

/// Joins what only a node of the graph had cut apart.
std::vector<BlameInterval> in_time_order(std::vector<BlameInterval> parts) {
  const auto what = [](const BlameInterval& own) {
    return std::tuple{own.waiter, own.idle_device, own.site, own.path};
  };
  std::ranges::sort(parts, {}, [&](const BlameInterval& own) { return std::pair{what(own), own.time}; });
  std::vector<BlameInterval> whole;
  for (const BlameInterval& part : parts) {
    if (!whole.empty() && what(whole.back()) == what(part) && whole.back().time.end == part.time.begin) {
      whole.back().time.end = part.time.end;
    } else if (!part.time.empty()) {
      whole.push_back(part);
    }
  }
  std::ranges::stable_sort(whole, {}, &BlameInterval::time);
  return whole;
}

}  // namespace

BlameTimeline::BlameTimeline(const TraceIndex& source, const Graph& graph, IntervalSet wanted)
    : run(source), scope(std::move(wanted)), waits(list_waits(*this)) {
  graph.trace_back(graph.end(), run.window, [&](const Piece& piece, const Node& node) {
    if (covers(piece.time))
      critical_path.push_back({piece.time, entry_of(piece, run.named), graph.site_of(node)});
  });
  critical_path = in_time_order(std::move(critical_path));

  const BlameSink sink = [&](const BlameRecord& record) {
    if (!covers(record.time)) return;
    const Site site = record.culprit == nullptr ? Site{} : graph.site_of(*record.culprit);
    blame.push_back({record.time, record.path, site, record.waiter, record.idle_device});
  };
  blame_host_waits(run, graph, sink);
  blame_idle_devices(run, graph, sink);
  blame_peer_waits(run, graph, &PeerWait::is_loss, sink);
  blame = in_time_order(std::move(blame));
}

}  // namespace hetscope

#include "analysis/graph/graph.hpp"

#include "analysis/graph/ordering.hpp"
#include "analysis/graph/thread_plan.hpp"
#include "base/sort_runs.hpp"
#include "base/statistics.hpp"

namespace hetscope {
namespace {

using namespace std::chrono_literals;

constexpr NodeId origin{0};
constexpr Duration longest_typical_latency = 5us;
constexpr Duration longest_typical_gap = 1us;
/// A shorter delay needs no explanation by a dependency that the trace lacks.
constexpr Duration least_unexplained_delay = 10us;

Activity activity_of(const Task& task) {
  if (task.is_communication) return Activity::communication;
  return task.kind == TaskKind::kernel ? Activity::kernel : Activity::transfer;
}

Activity delay_of(const Link& link) {
  return link.kind == Link::Kind::launch ? Activity::latency : Activity::gap;
}

}  // namespace

class GraphBuilder {
 public:
  GraphBuilder(Graph& graph, const Run& run, const SteadyState& steady, Health& health)
      : graph_(graph), run_(run), steady_(steady), health_(health), plans_(plan_threads(run, steady)) {}

  void build() {
    reserve();
    add_node(run_.window.begin, {});
    for (const Rank& rank : run_.ranks) {
      graph_.ranks_.emplace_back();
      for (const ThreadId thread : rank.shard->threads.ids()) add_thread(rank, thread);
      add_tasks(rank);
    }
    add_gates();
    for (const Rank& rank : run_.ranks) {
      link_threads(rank);
      link_tasks(rank);
    }
    for (const DeviceLoad& device : run_.devices) infer_queue_links(device);
    add_ends();

    graph_.order_ = order_nodes(graph_.nodes_, links_, health_);
    choose_holders();
    for (NodeId node = graph_.end_; node; node = graph_.nodes_[node].holder)
      graph_.nodes_[node].is_critical = true;
  }

 private:
  using Kind = Link::Kind;
  using Phase = Graph::Phase;

  /// Whose time it is that leads up to a node.
  struct Owner {
    std::uint32_t rank = Node::no_rank;
    ThreadId thread;
    TaskId task;
  };

  /// Generously: room that stays untouched takes no memory, while a table that grows is there twice.
  void reserve() {
    std::size_t nodes = run_.gates.ids().size() + 4;
    std::size_t slices = 0;
    for (const Rank& rank : run_.ranks) {
      nodes += 3 * rank.shard->tasks.size();
      for (const RankPlan::OfThread& plan : plans_[rank.index].threads)
        nodes += plan.moments.size() + 2 * plan.stops.size();
      for (const Timeline& timeline : rank.timelines) slices += timeline.size();
    }
    graph_.nodes_.reserve(nodes);
    owners_.reserve(nodes);
    links_.reserve(2 * nodes);
    graph_.pieces_.reserve(2 * (slices + nodes));
  }

  NodeId add_node(Time time, Owner owner) {
    owners_.add(owner);
    return graph_.nodes_.add(
        {.time = time, .rank = owner.rank, .is_steady = !steady_.time.parts_in({time - 1ns, time}).empty()});
  }

  void link(NodeId from, NodeId to, Kind kind = Kind::other) {
    if (from && to && from != to) links_.push_back({from, to, kind});
  }

  void continue_to(NodeId node, Kind kind) {
    link(NodeId{node.index() - 1}, node, kind);
    graph_.nodes_[node].is_continuation = true;
  }

  [[nodiscard]] Time time_of(NodeId node) const { return graph_.nodes_[node].time; }

  static Graph::Point end_of(const Stop& stop) {
    return {stop.time.end, stop.time.empty() ? Phase::after_no_wait : Phase::after_wait};
  }

  /// No node lies inside a wait.
  void add_thread(const Rank& rank, ThreadId id) {
    const RankPlan::OfThread& plan = plans_[rank.index].threads[id];
    std::vector<Graph::Point> points;
    std::vector<Interval> waits;
    for (const Time moment : plan.moments) points.emplace_back(moment, Phase::plain);
    for (const Stop& stop : plan.stops) {
      points.insert(points.end(), {{stop.time.begin, Phase::plain}, end_of(stop)});
      if (!stop.time.empty()) waits.push_back(stop.time);
    }
    sort_runs(points);
    sort_runs(waits);

    Graph::ThreadNodes nodes{.first = NodeId{graph_.nodes_.size()}};
    auto next_wait = waits.begin();
    Time waits_until = Time::min();
    for (const Graph::Point& point : points) {
      for (; next_wait != waits.end() && next_wait->begin < point.first; ++next_wait)
        waits_until = std::max(waits_until, next_wait->end);
      if (point.first < waits_until || (!nodes.points.empty() && nodes.points.back() == point)) continue;
      const NodeId node = add_node(point.first, {rank.index, id});
      if (node != nodes.first) continue_to(node, point.second == Phase::plain ? Kind::work : Kind::other);
      nodes.points.push_back(point);
    }
    graph_.ranks_.back().threads.add(std::move(nodes));
  }

  /// A kernel that waits for its peers has a third node, at which they have all come.
  void add_tasks(const Rank& rank) {
    Table<TaskId, GateId> gates(rank.shard->tasks.size());
    for (const auto& [party, gate] : rank.passages) {
      if (party.kernel) gates[party.kernel] = gate;
    }
    for (const TaskId id : rank.shard->tasks.ids()) {
      const Task& task = rank.shard->tasks[id];
      const Owner owner{rank.index, {}, id};
      const NodeId begin = add_node(task.is_work() ? task.time.begin : plans_[rank.index].ended[id], owner);
      graph_.nodes_[begin].task = task.path;
      NodeId last = begin;
      if (gates[id]) {
        last = add_node(std::clamp(run_.gates[gates[id]].opens, task.time.begin, task.time.end), owner);
        continue_to(last, Kind::other);
      }
      const NodeId end = task.is_work() ? add_node(task.time.end, owner) : begin;
      link(last, end, Kind::work);
      graph_.ranks_.back().tasks.add({begin, end});
    }
  }

  void add_gates() {
    for (const GateId gate : run_.gates.ids()) {
      const std::span<const Party> arrivals = run_.gates.arrivals(gate);
      if (arrivals.size() <= 1) {
        graph_.gates_.add(arrivals.empty() ? NodeId{} : graph_.arrival_of(arrivals.front()));
        continue;
      }
      const bool is_local = run_.gates[gate].kind == WaitKind::barrier;
      const NodeId opening =
          add_node(run_.gates[gate].opens, is_local ? Owner{arrivals.front().rank} : Owner{});
      for (const Party& party : arrivals) link(graph_.arrival_of(party), opening);
      graph_.gates_.add(opening);
    }
  }

  void link_threads(const Rank& rank) {
    const Graph::RankNodes& nodes = graph_.ranks_[rank.index];
    for (const ThreadId id : rank.shard->threads.ids()) {
      const Graph::ThreadNodes& thread = nodes.threads[id];
      if (thread.points.empty()) continue;
      if (const ThreadId creator = rank.shard->threads[id].creator)
        link(nodes.threads[creator].at_or_before(thread.points.front().first), thread.first);
      for (const Stop& stop : plans_[rank.index].threads[id].stops) {
        const NodeId node = thread.at_or_after(end_of(stop));
        link(stop.task ? nodes.tasks[stop.task].end : graph_.gates_[stop.gate], node);
        if (stop.task) graph_.nodes_[node].wait = stop.path;
      }
    }
  }

  void link_tasks(const Rank& rank) {
    const Shard& shard = *rank.shard;
    const Graph::RankNodes& nodes = graph_.ranks_[rank.index];
    for (const TaskId id : shard.tasks.ids()) {
      const Task& task = shard.tasks[id];
      if (task.launch) {
        const Graph::ThreadNodes& thread = nodes.threads[shard.calls[task.launch].thread];
        link(thread.at_or_before(plans_[rank.index].submitted[id]), nodes.tasks[id].begin, Kind::launch);
      }
      for (const TaskId need : shard.needs[id])
        link(nodes.tasks[need].end, nodes.tasks[id].begin, task.is_work() ? Kind::queue : Kind::other);
    }
    for (const auto& [party, gate] : rank.passages) {
      if (party.kernel) link(graph_.gates_[gate], NodeId{nodes.tasks[party.kernel].begin.index() + 1});
    }
  }

  /// Most traces lack the events between streams, and all lack a graph's edges and the competition for a
  /// device. A task that starts late, just after another one ends, is taken to have waited for that one.
  void infer_queue_links(const DeviceLoad& device) {
    const auto ends = [](const TaskRef& task) { return task->time.end; };
    std::vector<TaskRef> by_end = device.tasks;
    std::erase_if(by_end, [](const TaskRef& task) { return task->time.empty(); });
    sort_runs(by_end, {}, ends);
    for (const TaskRef& task : device.tasks) {
      const RankPlan& plan = plans_[task.rank->index];
      Time ready = task->launch ? plan.submitted[task.id] : run_.window.begin;
      for (const TaskId need : task.rank->shard->needs[task.id]) ready = std::max(ready, plan.ended[need]);
      const Duration delay = task->time.begin - ready;
      const auto after = std::ranges::upper_bound(by_end, task->time.begin, {}, ends);
      if (delay < least_unexplained_delay || after == by_end.begin()) continue;
      const TaskRef before = *std::prev(after);
      if (task->time.begin - before->time.end > delay / 4) continue;
      link(graph_.end_of(before.rank->index, before.id), graph_.ranks_[task.rank->index].tasks[task.id].begin,
           Kind::queue);
      health_.count(Anomaly::inferred_edge);
    }
  }

  NodeId add_join(const std::vector<NodeId>& nodes) {
    const NodeId join = add_node(run_.window.begin, {});
    for (const NodeId node : nodes) {
      if (!node) continue;
      link(node, join);
      graph_.nodes_[join].time = std::max(time_of(join), time_of(node));
    }
    return join;
  }

  void add_ends() {
    std::vector<NodeId> all;
    std::vector<NodeId> steady;
    for (const Rank& rank : run_.ranks) {
      const Graph::RankNodes& nodes = graph_.ranks_[rank.index];
      for (const ThreadId id : rank.shard->threads.ids()) {
        const Thread& thread = rank.shard->threads[id];
        if (thread.is_main || rank.drives(id)) all.push_back(graph_.at_or_after(rank.index, id, Time::max()));
      }
      for (const Graph::TaskNodes& task : nodes.tasks) all.push_back(task.end);
      for (const Step& step : steady_.steps[rank.index])
        steady.push_back(nodes.threads[step.thread].at_or_before(step.time.end));
    }
    for (const TaskRef& task : steady_.tasks) steady.push_back(graph_.end_of(task.rank->index, task.id));
    graph_.end_ = add_join(all);
    graph_.steady_end_ = steady_.basis == "window" ? graph_.end_ : add_join(steady);
  }

  /// The median lag of the links of this kind that are the last into their node.
  [[nodiscard]] Duration typical_lag(Kind kind, Duration most) const {
    std::vector<Duration> lags;
    for (auto first = links_.begin(), end = first; first != links_.end(); first = end) {
      while (end != links_.end() && end->to == first->to) ++end;
      const Link& last =
          *std::ranges::max_element(first, end, {}, [&](const Link& l) { return time_of(l.from); });
      const Duration lag = time_of(last.to) - time_of(last.from);
      if (last.kind == kind && lag > Duration{}) lags.push_back(lag);
    }
    if (lags.empty()) return most;
    const Duration typical = median(std::move(lags));
    return std::min(most, typical);
  }

  /// Only the link that held a node keeps its observed lag. The others keep the trace's typical one.
  void choose_holders() {
    std::erase_if(links_, [](const Link& link) { return link.kind == Kind::dropped; });
    sort_runs(links_, {}, &Link::to);
    const Duration latency = typical_lag(Kind::launch, longest_typical_latency);
    const Duration gap = typical_lag(Kind::queue, longest_typical_gap);
    const auto lag_of = [&](const Link& link) {
      if (link.kind == Kind::launch) return latency;
      return link.kind == Kind::queue ? gap : Duration{};
    };

    auto next = links_.begin();
    for (const NodeId id : graph_.nodes_.ids()) {
      const auto first = next;
      while (next != links_.end() && next->to == id) ++next;
      graph_.nodes_[id].first_piece = static_cast<std::uint32_t>(graph_.pieces_.size());
      graph_.nodes_[id].first_slack = static_cast<std::uint32_t>(graph_.slack_.size());
      if (id == origin) continue;
      const auto holder = std::ranges::max_element(
          first, next, {}, [&](const Link& l) { return time_of(l.from) + lag_of(l); });
      for (auto link = first; link != next; ++link) {
        const Duration observed = time_of(id) - time_of(link->from);
        // Kernels of one stream can really overlap, and are counted as such.
        if (observed < Duration{} && link->kind != Kind::queue) health_.count(Anomaly::effect_before_cause);
        if (link != holder)
          graph_.slack_.push_back({std::min(lag_of(*link), observed), link->from, delay_of(*link)});
      }
      hold(holder == next ? Link{origin, id} : *holder);
    }
    graph_.nodes_.add({.first_piece = static_cast<std::uint32_t>(graph_.pieces_.size()),
                       .first_slack = static_cast<std::uint32_t>(graph_.slack_.size())});
  }

  void hold(const Link& link) {
    graph_.nodes_[link.to].holder = link.from;
    const Owner owner = owners_[link.to];
    Piece piece{{time_of(link.from), time_of(link.to)},
                run_.named.unexplained,
                owner.rank == Node::no_rank ? 0 : owner.rank};
    if (link.kind == Kind::work && owner.thread) return add_thread_work(owner, piece);
    if (link.kind != Kind::other) {
      const Task& task = run_.ranks[owner.rank].shard->tasks[owner.task];
      piece.path = task.path;
      piece.activity = link.kind == Kind::work ? activity_of(task) : delay_of(link);
    }
    add_piece(piece);
  }

  void add_thread_work(Owner owner, Piece untraced) {
    const Time end = untraced.time.end;
    const std::vector<Overlay>& overlays = plans_[owner.rank].threads[owner.thread].overlays;
    auto overlay = std::ranges::upper_bound(overlays, untraced.time.begin, {},
                                            [](const Overlay& o) { return o.time.begin; });
    if (overlay != overlays.begin()) --overlay;
    for (; overlay != overlays.end() && overlay->time.begin < end; ++overlay) {
      const Interval time = overlay->time.clip({untraced.time.begin, end});
      if (time.empty()) continue;
      untraced.time.end = time.begin;
      add_slices(owner, untraced);
      add_piece({time, overlay->path, owner.rank, overlay->activity});
      untraced.time = {time.end, end};
    }
    add_slices(owner, untraced);
  }

  void add_slices(Owner owner, Piece untraced) {
    const Interval range = untraced.time;
    for (const Slice& slice : slices_in(run_.ranks[owner.rank].timelines[owner.thread], range)) {
      const Interval time = slice.time.clip(range);
      untraced.time.end = time.begin;
      add_piece(untraced);
      const bool is_mpi = run_.trace.paths.frame(slice.path).origin == Origin::mpi;
      add_piece({time, slice.path, owner.rank, is_mpi ? Activity::communication : Activity::host, false,
                 slice.is_sampled, slice.state != ThreadState::running});
      untraced.time = {time.end, range.end};
    }
    add_piece(untraced);
  }

  /// Cuts it where the steady state begins or ends.
  void add_piece(Piece piece) {
    const auto add = [&](Interval time, bool is_steady) {
      if (time.empty()) return;
      graph_.pieces_.push_back(piece);
      graph_.pieces_.back().time = time;
      graph_.pieces_.back().is_steady = is_steady;
    };
    Time reach = piece.time.begin;
    for (const Interval part : steady_.time.parts_in(piece.time)) {
      add({reach, part.begin}, false);
      add(part.clip(piece.time), true);
      reach = part.end;
    }
    add({reach, piece.time.end}, false);
  }

  Graph& graph_;
  const Run& run_;
  const SteadyState& steady_;
  Health& health_;
  std::vector<RankPlan> plans_;
  Table<NodeId, Owner> owners_;
  std::vector<Link> links_;
};

Graph::Graph(const Run& run, const SteadyState& steady, Health& health) {
  GraphBuilder{*this, run, steady, health}.build();
  costs_ = CostIndex{*this, run.trace.paths.size()};
}

NodeId Graph::ThreadNodes::at_or_before(Time time) const {
  const auto after = std::ranges::upper_bound(points, Point{time, Phase::plain}) - points.begin();
  return after == 0 ? NodeId{} : NodeId{first.index() + static_cast<std::size_t>(after) - 1};
}

NodeId Graph::ThreadNodes::at_or_after(Point point) const {
  if (points.empty()) return {};
  const auto index = static_cast<std::size_t>(std::ranges::lower_bound(points, point) - points.begin());
  return NodeId{first.index() + std::min(index, points.size() - 1)};
}

NodeId Graph::at_or_after(std::uint32_t rank, ThreadId thread, Time time) const {
  return ranks_[rank].threads[thread].at_or_after({time, Phase::after_wait});
}

NodeId Graph::arrival_of(const Party& party) const {
  const RankNodes& rank = ranks_[party.rank];
  return party.kernel ? rank.tasks[party.kernel].begin
                      : rank.threads[party.thread].at_or_before(party.time.begin);
}

}  // namespace hetscope

#include <numeric>

#include "analysis/graph/graph.hpp"
#include "analysis/graph/ordering.hpp"
#include "analysis/graph/pieces.hpp"
#include "analysis/thresholds.hpp"
#include "base/sort_runs.hpp"

// Builds the graph that graph.hpp explains, in four steps:
// 1. Add the nodes of each thread, task and sync point.
// 2. List the links of waits and sync points, and infer those between streams that the trace lacks. The rest
//    follow from the trace; see links.hpp.
// 3. Going forward in windows of time, order the nodes with causes first. Drop links that close a circle.
// 4. Choose each node's binding link, and cut the time since then into pieces.
namespace hetscope {
namespace {

/// Of lags up to a limit, which stands for all longer ones.
class MedianLag {
 public:
  explicit MedianLag(Duration most) : most_(most), counts_(static_cast<std::size_t>(most.count()) + 1) {}

  void add(Duration lag) {
    if (lag > Duration{}) ++counts_[static_cast<std::size_t>(std::min(lag, most_).count())];
  }

  Duration over(const AnalysisGroup& group) && {
    group.sum(counts_);
    std::partial_sum(counts_.begin(), counts_.end(), counts_.begin());
    if (counts_.back() == 0) return most_;
    return Duration{std::ranges::upper_bound(counts_, (counts_.back() - 1) / 2) - counts_.begin()};
  }

 private:
  Duration most_;
  std::vector<std::uint64_t> counts_;  // by nanoseconds
};

}  // namespace

class GraphBuilder {
 public:
  GraphBuilder(Graph& graph, const TraceIndex& run, const SteadyState& steady, Health& health,
               std::span<const Polling> assumed)
      : graph_(graph),
        run_(run),
        steady_(steady),
        health_(health),
        plans_(plan_threads(run, steady, assumed)) {}

  void build() {
    graph_.boundary_.group = run_.group;
    for (const Rank& rank : run_.ranks) {
      graph_.ranks_.push_back({rank.id});
      for (RankPlan::OfThread& plan : plans_[rank.index].threads)
        graph_.ranks_.back().threads.add(find_points(plan));
    }
    reserve();
    add_node(run_.window.begin);
    for (const Rank& rank : run_.ranks) {
      for (const ThreadId thread : rank.shard->threads.ids()) add_thread(rank, thread);
      add_tasks(rank);
    }
    add_sync_points();
    for (const Rank& rank : run_.ranks) {
      link_waits(rank);
      mark_waits_in_turn(rank);
    }
    for (const DeviceLoad& device : run_.devices) infer_queue_links(device);
    add_ends();
    for (RankPlan& plan : plans_) plan.free_linked();

    Links links{graph_.nodes_, graph_.ranks_, run_, plans_, std::move(links_)};
    graph_.order_ = order_nodes(graph_.nodes_, links, run_, graph_.boundary_, health_);
    find_typical_lags(links);
    choose_binding_predecessors(links);
    graph_.segments_ = find_segments(graph_.end_);
    graph_.steady_segments_ = find_segments(graph_.steady_end_);
  }

 private:
  using Kind = Link::Kind;
  using Phase = ThreadNodes::Phase;

  /// A table that grows is there twice for a while.
  void reserve() {
    std::size_t nodes = 2 * run_.directory.size() + 4;
    std::size_t links = nodes;
    for (const SyncPointId sync_point : run_.sync_points.ids()) {
      const std::size_t arrivals = run_.sync_points.arrivals(sync_point).size();
      const bool has_node = run_.sync_points[sync_point].has_many_arrivals;
      nodes += (has_node ? 1 : 0) + (run_.group.is_alone() ? 0 : arrivals);
      links += has_node ? arrivals : 0;
    }
    for (const Rank& rank : run_.ranks) {
      nodes += 2 * rank.shard->tasks.size();
      nodes += static_cast<std::size_t>(std::ranges::count_if(
          rank.shard->collectives, [](const CollectivePart& part) { return bool{part.kernel}; }));
      links += rank.shard->threads.size() + rank.shard->tasks.size();
      for (const ThreadNodes& thread : graph_.ranks_[rank.index].threads) nodes += thread.times.size();
      for (const RankPlan::OfThread& plan : plans_[rank.index].threads) links += plan.stops.size();
    }
    graph_.nodes_.reserve(nodes);
    links_.reserve(links);
  }

  NodeId add_node(Time time, std::uint32_t rank = Node::no_rank, bool is_continuation = false) {
    return graph_.nodes_.add({.time = time,
                              .rank = rank,
                              .is_steady = !steady_.time.parts_in({time - Duration{1}, time}).empty(),
                              .is_continuation = is_continuation});
  }

  /// What a member says of one of its nodes.
  struct Original {
    NodeId node;
    Time time;
  };

  [[nodiscard]] Original describe(NodeId node) const { return {node, node ? time_of(node) : Time{}}; }

  /// The node itself if it is ours or none, and else a ghost node.
  NodeId adopt(MemberId member, Original original) {
    if (member == run_.group.self() || !original.node) return original.node;
    const NodeId node = add_node(original.time);
    graph_.nodes_[node].is_ghost = true;
    graph_.boundary_.ghosts.push_back({node, {member, original.node}});
    return node;
  }

  /// Has each member find the nodes that it is asked for.
  template <class Question, class Find>
  std::vector<NodeId> fetch(const std::vector<std::pair<MemberId, Question>>& questions, const Find& find) {
    std::vector<NodeId> nodes;
    for (const Original original :
         run_.group.ask(questions, [&](const Question& question) { return describe(find(question)); }))
      nodes.push_back(adopt(questions[nodes.size()].first, original));
    return nodes;
  }

  void link(NodeId from, NodeId to, Kind kind = Kind::other) {
    if (from && to && from != to) links_.push_back({from, to, kind});
  }

  [[nodiscard]] Time time_of(NodeId node) const { return graph_.nodes_[node].time; }

  [[nodiscard]] bool is_of_poll_loop(const TaskRef& task) const {
    return plans_[task.rank->index].polling->lies_in_loop(task->launch);
  }

  static ThreadNodes::Point end_of(const Stop& stop) {
    return {stop.time.end, stop.time.empty() ? Phase::after_no_wait : Phase::after_wait};
  }

  /// Where a thread has nodes. None lies inside a wait. It uses up the plan's moments.
  static ThreadNodes find_points(RankPlan::OfThread& plan) {
    std::vector<ThreadNodes::Point> points;
    std::vector<Interval> waits;
    points.reserve(plan.moments.size() + 2 * plan.stops.size());
    for (const Time moment : std::exchange(plan.moments, {})) points.emplace_back(moment, Phase::plain);
    for (const Stop& stop : plan.stops) {
      points.insert(points.end(), {{stop.time.begin, Phase::plain}, end_of(stop)});
      if (!stop.time.empty()) waits.push_back(stop.time);
    }
    sort_runs(points);
    points.erase(std::ranges::unique(points).begin(), points.end());
    sort_runs(waits);

    ThreadNodes nodes;
    nodes.times.reserve(points.size());
    auto next_wait = waits.begin();
    Time waits_until = Time::min();
    for (const ThreadNodes::Point& point : points) {
      for (; next_wait != waits.end() && next_wait->begin < point.first; ++next_wait)
        waits_until = std::max(waits_until, next_wait->end);
      if (point.first < waits_until) continue;
      nodes.times.push_back(point.first);
      nodes.phases.push_back(point.second);
    }
    return nodes;
  }

  void add_thread(const Rank& rank, ThreadId id) {
    ThreadNodes& nodes = graph_.ranks_[rank.index].threads[id];
    nodes.first = NodeId{graph_.nodes_.size()};
    for (std::size_t i = 0; i < nodes.times.size(); ++i) add_node(nodes.times[i], rank.index, i > 0);
  }

  void add_tasks(const Rank& rank) {
    Table<TaskId, SyncPointId> sync_points(rank.shard->tasks.size());
    for (const auto& [participant, sync_point, keeps_order] : rank.dependencies) {
      if (participant.kernel) sync_points[participant.kernel] = sync_point;
    }
    graph_.ranks_[rank.index].tasks.reserve(rank.shard->tasks.size());
    for (const TaskId id : rank.shard->tasks.ids()) {
      const Task& task = rank.shard->tasks[id];
      const NodeId begin =
          add_node(task.is_work() ? task.time.begin : plans_[rank.index].ended[id], rank.index);
      graph_.nodes_[begin].path = task.path;
      if (sync_points[id]) {
        const Time completes = run_.sync_points[sync_points[id]].completes;
        add_node(std::clamp(completes, task.time.begin, task.time.end), rank.index, true);
      }
      const NodeId end = task.is_work() ? add_node(task.time.end, rank.index) : begin;
      graph_.ranks_[rank.index].tasks.add({begin, end});
    }
  }

  [[nodiscard]] bool is_passed_here(SyncPointId sync_point) const {
    return std::ranges::any_of(run_.sync_points.waiters(sync_point), [&](const Participant& participant) {
      return run_.directory.owns(participant.rank);
    });
  }

  /// A sync point with many arrivals has a node at its owner. Any other uses the node of its one arrival.
  void add_sync_points() {
    graph_.sync_points_ = Table<SyncPointId, NodeId>(run_.sync_points.ids().size());
    for (const SyncPointId id : run_.sync_points.ids()) {
      const SyncPoint& sync_point = run_.sync_points[id];
      if (!sync_point.has_many_arrivals || sync_point.owner != run_.group.self()) continue;
      const bool is_local = sync_point.kind == WaitKind::barrier;
      graph_.sync_points_[id] =
          add_node(sync_point.completes,
                   is_local ? run_.directory[run_.sync_points.last_arrival(id).rank].index : Node::no_rank);
    }
    for (std::size_t done = 0; run_.group.any(done < graph_.sync_points_.size());)
      done = link_sync_points(done);
  }

  /// Takes a batch of them from `next` on, and returns where it ends.
  std::size_t link_sync_points(std::size_t next) {
    constexpr std::size_t questions_at_once = 1024;
    std::vector<std::pair<MemberId, Participant>> arrivals;
    std::vector<SyncPointId> arrived_at;
    std::vector<std::pair<MemberId, SyncPointId>> foreign;
    std::vector<SyncPointId> copies;
    while (next < graph_.sync_points_.size() && arrivals.size() + foreign.size() < questions_at_once) {
      const SyncPointId id{next++};
      const SyncPoint& sync_point = run_.sync_points[id];
      if (!graph_.sync_points_[id] && !is_passed_here(id)) continue;
      if (!graph_.sync_points_[id] && sync_point.has_many_arrivals) {
        foreign.emplace_back(sync_point.owner, sync_point.original);
        copies.push_back(id);
        continue;
      }
      for (const Participant& participant : run_.sync_points.arrivals(id)) {
        arrivals.emplace_back(run_.directory[participant.rank].owner, participant);
        arrived_at.push_back(id);
      }
    }
    const auto node_of = [&](const Participant& participant) {
      return graph_.arrival_of(run_.directory[participant.rank].index, participant);
    };
    for (std::size_t i = 0; const NodeId node : fetch(arrivals, node_of)) {
      const SyncPointId sync_point = arrived_at[i++];
      if (!run_.sync_points[sync_point].has_many_arrivals) graph_.sync_points_[sync_point] = node;
      link(node, graph_.sync_points_[sync_point]);
    }
    for (std::size_t i = 0; const NodeId node : fetch(foreign, [&](SyncPointId sync_point) {
                              return graph_.sync_points_[sync_point];
                            }))
      graph_.sync_points_[copies[i++]] = node;
    return next;
  }

  void link_waits(const Rank& rank) {
    const RankNodes& nodes = graph_.ranks_[rank.index];
    for (const ThreadId id : rank.shard->threads.ids()) {
      const ThreadNodes& thread = nodes.threads[id];
      if (thread.times.empty()) continue;
      if (const ThreadId creator = rank.shard->threads[id].creator)
        link(nodes.threads[creator].at_or_before(thread.times.front()), thread.first);
      for (const Stop& stop : plans_[rank.index].threads[id].stops) {
        const NodeId node = thread.at_or_after(end_of(stop));
        link(stop.task ? nodes.tasks[stop.task].end : graph_.sync_points_[stop.sync_point], node);
        if (!stop.task) continue;
        graph_.nodes_[node].path = stop.path;
        graph_.nodes_[node].ends_wait = true;
      }
    }
    for (const auto& [participant, sync_point, keeps_order] : rank.dependencies) {
      if (participant.kernel)
        link(graph_.sync_points_[sync_point], NodeId{nodes.tasks[participant.kernel].begin.index() + 1});
    }
  }

  void mark_waits_in_turn(const Rank& rank) {
    const Polling& polling = *plans_[rank.index].polling;
    for (const std::vector<CallId>& loop : polling.in_turn) {
      const ThreadNodes& thread = graph_.ranks_[rank.index].threads[rank.shard->calls[loop.front()].thread];
      std::vector<NodeId> waits;
      for (const CallId call : loop) {
        const Interval limits{polling.wait_begins[call], rank.shard->calls[call].time.end};
        waits.push_back(
            thread.at_or_after(end_of({plans_[rank.index].wait_for(rank.shard->awaits[call], limits)})));
      }
      for (const NodeId wait : waits) {
        graph_.nodes_[wait].is_in_turn = true;
        graph_.last_waits_in_turn_[wait] = waits.back();
      }
    }
  }

  /// Most traces lack the events between streams, and all lack a graph's edges and the competition for a
  /// device. A task that starts late, just after another one ends, is taken to have waited for that one.
  void infer_queue_links(const DeviceLoad& device) {
    const auto ends = [](const TaskRef& task) { return task->time.end; };
    std::vector<TaskRef> by_end = device.tasks;
    std::erase_if(by_end, [&](const TaskRef& task) {
      return task->time.empty() || task->is_migration() || is_of_poll_loop(task);
    });
    sort_runs(by_end, {}, ends);
    for (const TaskRef& task : device.tasks) {
      if (task->is_migration()) continue;
      const RankPlan& plan = plans_[task.rank->index];
      Time ready = task->launch ? plan.submitted[task.id] : run_.window.begin;
      for (const TaskId need : task.rank->shard->needs[task.id]) ready = std::max(ready, plan.ended[need]);
      const Duration delay = task->time.begin - ready;
      const auto after = std::ranges::upper_bound(by_end, task->time.begin, {}, ends);
      if (delay < thresholds::least_unexplained_delay || after == by_end.begin()) continue;
      const TaskRef before = *std::prev(after);
      if (task->time.begin - before->time.end > delay / thresholds::inferred_edge_part) continue;
      link(graph_.end_of(before.rank->index, before.id), graph_.ranks_[task.rank->index].tasks[task.id].begin,
           Kind::queue);
      health_.count(Anomaly::inferred_edge);
    }
  }

  NodeId add_join(const std::vector<NodeId>& nodes) {
    NodeId last;
    for (const NodeId node : nodes) {
      if (node && (!last || time_of(node) > time_of(last))) last = node;
    }
    const NodeId join = add_node(last ? std::max(run_.window.begin, time_of(last)) : run_.window.begin);
    link(last, join);
    return join;
  }

  /// Joins the nodes of each rank at its owner, and those joins at the first member.
  NodeId add_end(const std::vector<std::vector<NodeId>>& by_rank) {
    std::vector<NodeId> own;
    for (const std::vector<NodeId>& nodes : by_rank)
      own.push_back(nodes.empty() ? NodeId{} : add_join(nodes));
    std::vector<std::pair<MemberId, RankId>> ranks;
    for (const RankId id : run_.directory.ids()) {
      if (run_.group.is_first()) ranks.emplace_back(run_.directory[id].owner, id);
    }
    const std::vector<NodeId> all = fetch(ranks, [&](RankId id) { return own[run_.directory[id].index]; });
    Original end = describe(run_.group.is_first() ? add_join(all) : NodeId{});
    run_.group.broadcast(AnalysisGroup::first, end);
    return adopt(AnalysisGroup::first, end);
  }

  void mark_holders(const std::vector<std::vector<NodeId>>& of_end,
                    const std::vector<std::vector<NodeId>>& of_steady_end) {
    for (const NodeId node : of_end | std::views::join) {
      if (node) graph_.nodes_[node].holds_end = true;
    }
    for (const NodeId node : of_steady_end | std::views::join) {
      if (node) graph_.nodes_[node].holds_steady_end = true;
    }
  }

  void add_ends() {
    std::vector<std::vector<NodeId>> all(run_.ranks.size());
    std::vector<std::vector<NodeId>> steady(run_.ranks.size());
    for (const Rank& rank : run_.ranks) {
      const RankNodes& nodes = graph_.ranks_[rank.index];
      for (const ThreadId id : rank.shard->threads.ids()) {
        if (rank.leads(id)) all[rank.index].push_back(graph_.at_or_after(rank.index, id, Time::max()));
      }
      // Nothing waits for a migration, which follows from an access, or for a poll's task; but the window may
      // end with one.
      for (const TaskId id : rank.shard->tasks.ids()) {
        const Task& task = rank.shard->tasks[id];
        if ((!task.is_migration() && !is_of_poll_loop({&rank, id})) || task.time.end == run_.window.end)
          all[rank.index].push_back(nodes.tasks[id].end);
      }
      for (const Step& step : steady_.steps[rank.index]) {
        if (step.thread) steady[rank.index].push_back(nodes.threads[step.thread].at_or_before(step.time.end));
      }
    }
    for (const TaskRef& task : steady_.tasks) {
      if (!is_of_poll_loop(task))
        steady[task.rank->index].push_back(graph_.end_of(task.rank->index, task.id));
    }
    mark_holders(all, steady_.basis == Basis::window ? all : steady);
    graph_.end_ = add_end(all);
    graph_.steady_end_ = steady_.basis == Basis::window ? graph_.end_ : add_end(steady);
  }

  /// The median lag of the launches, and of the tasks, that are the last link into a task.
  void find_typical_lags(Links& links) {
    MedianLag latency{thresholds::longest_typical_latency};
    MedianLag gap{thresholds::longest_typical_gap};
    std::size_t slack = links.listed_count();
    for (const Rank& rank : run_.ranks) {
      for (const TaskId task : rank.shard->tasks.ids()) {
        const NodeId begin = graph_.ranks_[rank.index].tasks[task].begin;
        const std::span<const Link> own = links.into(begin, {rank.index, {}, task});
        if (own.empty()) continue;
        const Link& last = *std::ranges::max_element(own, {}, [&](const Link& l) { return time_of(l.from); });
        if (last.kind != Kind::other)
          (last.kind == Kind::launch ? latency : gap).add(time_of(begin) - time_of(last.from));
        slack += own.size() - 1;
      }
      slack += rank.earlier_work.held.size();
    }
    graph_.typical_latency_ = std::move(latency).over(run_.group);
    graph_.typical_gap_ = std::move(gap).over(run_.group);
    graph_.slack_.reserve(slack);
  }

  [[nodiscard]] Duration lag_of(const Link& link) const {
    if (link.kind == Kind::launch) return graph_.typical_latency_;
    return link.kind == Kind::queue ? graph_.typical_gap_ : Duration{};
  }

  void choose_binding_predecessors(Links& links) {
    PieceCutter cutter{run_, steady_, plans_, graph_.nodes_.size(), graph_.pieces_};
    const auto begin_lists = [&](Node& node) {
      node.first_piece = static_cast<std::uint32_t>(graph_.pieces_.size());
      node.first_slack = static_cast<std::uint32_t>(graph_.slack_.size());
    };
    for (const NodeId id : graph_.nodes_.ids()) {
      begin_lists(graph_.nodes_[id]);
      if (id == origin || graph_.nodes_[id].is_ghost) continue;
      const Site owner = owner_of(id, graph_.nodes_[id], graph_.ranks_);
      bind(id, owner, links.into(id, owner), cutter);
    }
    begin_lists(graph_.nodes_[graph_.nodes_.add({})]);
  }

  /// Only the link that held a node keeps its observed lag. The others keep the trace's typical one.
  void bind(NodeId id, Site owner, std::span<const Link> links, PieceCutter& cutter) {
    Node& node = graph_.nodes_[id];
    const bool follows_earlier_work =
        node.begins_task() &&
        std::ranges::binary_search(run_.ranks[owner.rank].earlier_work.held, owner.task);
    const auto last =
        std::ranges::max_element(links, {}, [&](const Link& l) { return time_of(l.from) + lag_of(l); });
    const auto binding = follows_earlier_work ? links.end() : last;
    for (auto link = links.begin(); link != links.end(); ++link) {
      // Kernels of one stream can really overlap, and are counted as such.
      if (node.time < time_of(link->from) && link->kind != Kind::queue)
        health_.count(Anomaly::effect_before_cause);
      if (link != binding) graph_.slack_.push_back({link->from, delay_of(*link), lag_of(*link) > Duration{}});
    }
    const Link link = binding == links.end() ? Link{origin, id} : *binding;
    node.binding_predecessor = link.from;
    const Interval time{time_of(link.from), node.time};
    follows_earlier_work ? cutter.add_earlier_work(time) : cutter.cut(link, time, owner);
  }

  [[nodiscard]] Graph::Segments find_segments(NodeId end) const {
    Graph::Segments segments;
    graph_.boundary_.follow(end, Interval{Time::min(), Time::max()}, [&](NodeId id, Interval& range) {
      segments.emplace_back(id, range.end);
      if (graph_.boundary_.ghosts.empty()) return NodeId{};
      for (; graph_[id].binding_predecessor; id = graph_[id].binding_predecessor)
        graph_.take_pieces(id, range, [](const Piece&, const Node&) {});
      return id == origin ? NodeId{} : id;
    });
    return segments;
  }

  Graph& graph_;
  const TraceIndex& run_;
  const SteadyState& steady_;
  Health& health_;
  std::vector<RankPlan> plans_;
  std::vector<Link> links_;
};

Graph::Graph(const TraceIndex& run, const SteadyState& steady, Health& health,
             std::span<const Polling> assumed) {
  GraphBuilder{*this, run, steady, health, assumed}.build();
  find_pools(run);
  finish_nodes();
}

}  // namespace hetscope

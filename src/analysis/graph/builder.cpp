#include <numeric>

#include "analysis/graph/graph.hpp"
#include "analysis/graph/ordering.hpp"
#include "analysis/graph/thread_plan.hpp"
#include "analysis/thresholds.hpp"
#include "base/sort_runs.hpp"

// Builds the graph that graph.hpp explains, in four steps:
// 1. Add the nodes of each thread, task and sync point.
// 2. Link them by program order, launches, stream order, waits and sync points, and infer the links between
//    streams that the trace lacks.
// 3. Sort them with causes first, dropping links that close a circle.
// 4. Choose each node's binding link, and cut the time since then into pieces.
namespace hetscope {
namespace {

using namespace std::chrono_literals;

Activity activity_of(const Task& task) {
  if (task.is_communication()) return Activity::communication;
  return task.computes() ? Activity::kernel : Activity::transfer;
}

Activity activity_of(const Slice& slice, const CallTree& paths) {
  if (paths.frame(slice.path).origin == Origin::mpi) return Activity::communication;
  return is_page_fault(slice.use) ? Activity::page_fault : Activity::host;
}

Activity delay_of(const Link& link) {
  return link.kind == Link::Kind::launch ? Activity::latency : Activity::gap;
}

}  // namespace

class GraphBuilder {
 public:
  GraphBuilder(Graph& graph, const TraceIndex& run, const SteadyState& steady, Health& health)
      : graph_(graph), run_(run), steady_(steady), health_(health), plans_(plan_threads(run, steady)) {}

  void build() {
    graph_.boundary_.group = run_.group;
    for (const Rank& rank : run_.ranks) {
      graph_.ranks_.push_back({rank.id});
      for (RankPlan::OfThread& plan : plans_[rank.index].threads)
        graph_.ranks_.back().threads.add(find_points(plan));
    }
    reserve();
    add_node(run_.window.begin, {});
    for (const Rank& rank : run_.ranks) {
      for (const ThreadId thread : rank.shard->threads.ids()) add_thread(rank, thread);
      add_tasks(rank);
    }
    add_sync_points();
    for (const Rank& rank : run_.ranks) {
      link_threads(rank);
      link_tasks(rank);
    }
    for (const DeviceLoad& device : run_.devices) infer_queue_links(device);
    add_ends();
    for (RankPlan& plan : plans_) plan.keep_only_overlays();

    graph_.order_ = order_nodes(graph_.nodes_, links_, run_, graph_.boundary_, health_);
    choose_binding_predecessors();
    graph_.segments_ = find_segments(graph_.end_);
    graph_.steady_segments_ = find_segments(graph_.steady_end_);
    mark_critical_path();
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

  [[nodiscard]] Owner owner_of(NodeId id) const {
    return {graph_.nodes_[id].rank, owners_[id].first, owners_[id].second};
  }

  /// A table that grows is there twice for a while.
  void reserve() {
    std::size_t nodes = 2 * run_.directory.size() + 4;
    std::size_t more_links = 0;
    for (const SyncPointId sync_point : run_.sync_points.ids()) {
      const std::size_t arrivals = run_.sync_points.arrivals(sync_point).size();
      const bool has_node = run_.sync_points[sync_point].has_many_arrivals;
      nodes += (has_node ? 1 : 0) + (run_.group.is_alone() ? 0 : arrivals);
      more_links += has_node ? arrivals : 0;
    }
    for (const Rank& rank : run_.ranks) {
      nodes += 2 * rank.shard->tasks.size();
      nodes += static_cast<std::size_t>(std::ranges::count_if(
          rank.shard->collectives, [](const CollectivePart& part) { return bool{part.kernel}; }));
      more_links += 2 * rank.shard->tasks.size();
      for (const Graph::ThreadNodes& thread : graph_.ranks_[rank.index].threads) nodes += thread.times.size();
      for (const RankPlan::OfThread& plan : plans_[rank.index].threads) more_links += plan.stops.size();
    }
    graph_.nodes_.reserve(nodes);
    owners_.reserve(nodes);
    links_.reserve(nodes + more_links);
  }

  /// Each node cuts one piece in two, and so does each stretch that is not traced.
  void reserve_pieces() {
    std::size_t pieces = graph_.nodes_.size();
    for (const Rank& rank : run_.ranks) {
      for (const Timeline& timeline : rank.timelines) {
        for (Time reach; const Slice& slice : timeline)
          pieces += std::exchange(reach, slice.time.end) == slice.time.begin ? 1 : 2;
      }
    }
    graph_.pieces_.reserve(pieces + pieces / 8);
    std::size_t slack = 0;
    for (NodeId last; const Link& link : links_) slack += std::exchange(last, link.to) == link.to ? 1 : 0;
    graph_.slack_.reserve(slack + slack / 8);
  }

  NodeId add_node(Time time, Owner owner) {
    owners_.add({owner.thread, owner.task});
    return graph_.nodes_.add(
        {.time = time, .rank = owner.rank, .is_steady = !steady_.time.parts_in({time - 1ns, time}).empty()});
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
    const NodeId node = add_node(original.time, {});
    graph_.nodes_[node].is_ghost = true;
    graph_.boundary_.ghosts.push_back({node, {member, original.node}});
    return node;
  }

  /// Has each member find the nodes that it is asked for.
  template <class Question, class Find>
  std::vector<NodeId> fetch(const std::vector<std::pair<MemberId, Question>>& questions, const Find& find) {
    constexpr std::size_t questions_at_once = 1U << 14U;
    std::vector<NodeId> nodes;
    nodes.reserve(questions.size());
    while (run_.group.any(nodes.size() < questions.size())) {
      const auto first = questions.begin() + std::ssize(nodes);
      const std::vector<std::pair<MemberId, Question>> some{
          first, std::ranges::next(first, questions_at_once, questions.end())};
      for (const Original original :
           run_.group.ask(some, [&](const Question& question) { return describe(find(question)); }))
        nodes.push_back(adopt(questions[nodes.size()].first, original));
    }
    return nodes;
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

  /// Where a thread has nodes. None lies inside a wait. It uses up the plan's moments.
  static Graph::ThreadNodes find_points(RankPlan::OfThread& plan) {
    std::vector<Graph::Point> points;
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

    Graph::ThreadNodes nodes;
    nodes.times.reserve(points.size());
    auto next_wait = waits.begin();
    Time waits_until = Time::min();
    for (const Graph::Point& point : points) {
      for (; next_wait != waits.end() && next_wait->begin < point.first; ++next_wait)
        waits_until = std::max(waits_until, next_wait->end);
      if (point.first < waits_until) continue;
      nodes.times.push_back(point.first);
      nodes.phases.push_back(point.second);
    }
    return nodes;
  }

  void add_thread(const Rank& rank, ThreadId id) {
    Graph::ThreadNodes& nodes = graph_.ranks_[rank.index].threads[id];
    nodes.first = NodeId{graph_.nodes_.size()};
    for (std::size_t i = 0; i < nodes.times.size(); ++i) {
      const NodeId node = add_node(nodes.times[i], {rank.index, id});
      if (i > 0) continue_to(node, nodes.phases[i] == Phase::plain ? Kind::work : Kind::other);
    }
  }

  /// A kernel that waits for its peers has a third node, at which they have all come.
  void add_tasks(const Rank& rank) {
    Table<TaskId, SyncPointId> sync_points(rank.shard->tasks.size());
    for (const auto& [participant, sync_point, keeps_order] : rank.dependencies) {
      if (participant.kernel) sync_points[participant.kernel] = sync_point;
    }
    graph_.ranks_[rank.index].tasks.reserve(rank.shard->tasks.size());
    for (const TaskId id : rank.shard->tasks.ids()) {
      const Task& task = rank.shard->tasks[id];
      const Owner owner{rank.index, {}, id};
      const NodeId begin = add_node(task.is_work() ? task.time.begin : plans_[rank.index].ended[id], owner);
      graph_.nodes_[begin].path = task.path;
      NodeId last = begin;
      if (sync_points[id]) {
        last = add_node(
            std::clamp(run_.sync_points[sync_points[id]].completes, task.time.begin, task.time.end), owner);
        continue_to(last, Kind::other);
      }
      const NodeId end = task.is_work() ? add_node(task.time.end, owner) : begin;
      link(last, end, Kind::work);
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
    std::vector<std::pair<MemberId, Participant>> arrivals;
    std::vector<SyncPointId> arrived_at;
    std::vector<std::pair<MemberId, SyncPointId>> foreign;
    std::vector<SyncPointId> copies;
    for (const SyncPointId id : run_.sync_points.ids()) {
      const SyncPoint& sync_point = run_.sync_points[id];
      if (sync_point.has_many_arrivals && sync_point.owner == run_.group.self()) {
        const bool is_local = sync_point.kind == WaitKind::barrier;
        graph_.sync_points_[id] = add_node(
            sync_point.completes,
            is_local ? Owner{run_.directory[run_.sync_points.last_arrival(id).rank].index} : Owner{});
      } else if (!is_passed_here(id)) {
        continue;
      } else if (sync_point.has_many_arrivals) {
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
  }

  void link_threads(const Rank& rank) {
    const Graph::RankNodes& nodes = graph_.ranks_[rank.index];
    for (const ThreadId id : rank.shard->threads.ids()) {
      const Graph::ThreadNodes& thread = nodes.threads[id];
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
  }

  void link_tasks(const Rank& rank) {
    const Shard& shard = *rank.shard;
    const Graph::RankNodes& nodes = graph_.ranks_[rank.index];
    for (const TaskId id : shard.tasks.ids()) {
      const Task& task = shard.tasks[id];
      if (task.is_migration()) {
        if (!rank.drivers.empty())
          link(nodes.threads[rank.drivers.front()].at_or_before(task.time.begin), nodes.tasks[id].begin,
               Kind::queue);
        continue;
      }
      if (task.launch) {
        const Graph::ThreadNodes& thread = nodes.threads[shard.calls[task.launch].thread];
        link(thread.at_or_before(plans_[rank.index].submitted[id]), nodes.tasks[id].begin, Kind::launch);
      }
      for (const TaskId need : shard.needs[id])
        link(nodes.tasks[need].end, nodes.tasks[id].begin, task.is_work() ? Kind::queue : Kind::other);
    }
    for (const auto& [participant, sync_point, keeps_order] : rank.dependencies) {
      if (participant.kernel)
        link(graph_.sync_points_[sync_point], NodeId{nodes.tasks[participant.kernel].begin.index() + 1});
    }
  }

  /// Most traces lack the events between streams, and all lack a graph's edges and the competition for a
  /// device. A task that starts late, just after another one ends, is taken to have waited for that one.
  void infer_queue_links(const DeviceLoad& device) {
    const auto ends = [](const TaskRef& task) { return task->time.end; };
    std::vector<TaskRef> by_end = device.tasks;
    std::erase_if(by_end, [](const TaskRef& task) { return task->time.empty() || task->is_migration(); });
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
    const NodeId join = add_node(last ? std::max(run_.window.begin, time_of(last)) : run_.window.begin, {});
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
      const Graph::RankNodes& nodes = graph_.ranks_[rank.index];
      for (const ThreadId id : rank.shard->threads.ids()) {
        if (rank.leads(id)) all[rank.index].push_back(graph_.at_or_after(rank.index, id, Time::max()));
      }
      // A migration follows from an access, so nothing waits for it; but the window may end with one.
      for (const TaskId id : rank.shard->tasks.ids()) {
        const Task& task = rank.shard->tasks[id];
        if (!task.is_migration() || task.time.end == run_.window.end)
          all[rank.index].push_back(nodes.tasks[id].end);
      }
      for (const Step& step : steady_.steps[rank.index]) {
        if (step.thread) steady[rank.index].push_back(nodes.threads[step.thread].at_or_before(step.time.end));
      }
    }
    for (const TaskRef& task : steady_.tasks)
      steady[task.rank->index].push_back(graph_.end_of(task.rank->index, task.id));
    mark_holders(all, steady_.basis == Basis::window ? all : steady);
    graph_.end_ = add_end(all);
    graph_.steady_end_ = steady_.basis == Basis::window ? graph_.end_ : add_end(steady);
  }

  /// The median lag of the links of this kind that are the last into their node.
  [[nodiscard]] Duration typical_lag(Kind kind, Duration most) const {
    std::vector<std::uint64_t> counts(static_cast<std::size_t>(most.count()) + 1);  // by nanoseconds
    for (auto first = links_.begin(), end = first; first != links_.end(); first = end) {
      while (end != links_.end() && end->to == first->to) ++end;
      const Link& last =
          *std::ranges::max_element(first, end, {}, [&](const Link& l) { return time_of(l.from); });
      const Duration lag = time_of(last.to) - time_of(last.from);
      if (last.kind == kind && lag > Duration{})
        ++counts[static_cast<std::size_t>(std::min(lag, most).count())];
    }
    run_.group.sum(counts);
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    if (counts.back() == 0) return most;
    return Duration{std::ranges::upper_bound(counts, (counts.back() - 1) / 2) - counts.begin()};
  }

  [[nodiscard]] bool follows_earlier_work(NodeId id) const {
    const Owner owner = owner_of(id);
    return graph_.nodes_[id].begins_task() &&
           std::ranges::binary_search(run_.ranks[owner.rank].earlier_work.held, owner.task);
  }

  /// Only the link that held a node keeps its observed lag. The others keep the trace's typical one.
  void choose_binding_predecessors() {
    std::erase_if(links_, [](const Link& link) { return link.kind == Kind::dropped; });
    sort_runs(links_, {}, &Link::to);
    reserve_pieces();
    graph_.typical_latency_ = typical_lag(Kind::launch, thresholds::longest_typical_latency);
    graph_.typical_gap_ = typical_lag(Kind::queue, thresholds::longest_typical_gap);
    const auto lag_of = [&](const Link& link) {
      if (link.kind == Kind::launch) return graph_.typical_latency_;
      return link.kind == Kind::queue ? graph_.typical_gap_ : Duration{};
    };

    auto next = links_.begin();
    for (const NodeId id : graph_.nodes_.ids()) {
      const auto first = next;
      while (next != links_.end() && next->to == id) ++next;
      graph_.nodes_[id].first_piece = static_cast<std::uint32_t>(graph_.pieces_.size());
      graph_.nodes_[id].first_slack = static_cast<std::uint32_t>(graph_.slack_.size());
      if (id == origin || graph_.nodes_[id].is_ghost) continue;
      const auto last = std::ranges::max_element(first, next, {},
                                                 [&](const Link& l) { return time_of(l.from) + lag_of(l); });
      const auto binding = follows_earlier_work(id) ? next : last;
      for (auto link = first; link != next; ++link) {
        const Duration observed = time_of(id) - time_of(link->from);
        // Kernels of one stream can really overlap, and are counted as such.
        if (observed < Duration{} && link->kind != Kind::queue) health_.count(Anomaly::effect_before_cause);
        if (link != binding)
          graph_.slack_.push_back({link->from, delay_of(*link), lag_of(*link) > Duration{}});
      }
      bind(binding == next ? Link{origin, id} : *binding);
    }
    graph_.nodes_.add({.first_piece = static_cast<std::uint32_t>(graph_.pieces_.size()),
                       .first_slack = static_cast<std::uint32_t>(graph_.slack_.size())});
  }

  [[nodiscard]] Graph::Segments find_segments(NodeId end) const {
    Graph::Segments segments;
    graph_.boundary_.follow(end, Interval{Time::min(), Time::max()}, [&](NodeId id, Interval& range) {
      segments.emplace_back(id, range.end);
      for (; graph_[id].binding_predecessor; id = graph_[id].binding_predecessor)
        graph_.take_pieces(id, range, [](const Piece&, const Node&) {});
      return id == origin ? NodeId{} : id;
    });
    return segments;
  }

  void mark_critical_path() {
    for (auto [id, until] : graph_.segments_) {
      for (; id; id = graph_[id].binding_predecessor) graph_.nodes_[id].is_critical = true;
    }
  }

  void bind(const Link& link) {
    graph_.nodes_[link.to].binding_predecessor = link.from;
    const Owner owner = owner_of(link.to);
    Piece piece{{time_of(link.from), time_of(link.to)}, run_.named.unexplained, owner.rank};
    if (follows_earlier_work(link.to))
      std::tie(piece.path, piece.activity) = std::pair{run_.named.earlier_work, Activity::gap};
    if (link.kind == Kind::work && owner.thread) return add_thread_work(owner, piece);
    if (link.kind != Kind::other) {
      const Task& task = run_.ranks[owner.rank].shard->tasks[owner.task];
      // A task whose launch the trace lacks, and that starts late, was launched late.
      if (link.kind == Kind::queue && !task.launch &&
          piece.time.length() >= thresholds::least_unexplained_delay)
        return add_piece(piece);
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
      const Piece piece{.time = time,
                        .path = overlay->lender ? untraced.path : overlay->path,
                        .rank = owner.rank,
                        .activity = overlay->activity,
                        .is_borrowed = overlay->is_borrowed};
      overlay->lender ? add_slices({owner.rank, overlay->lender}, piece) : add_piece(piece);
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
      // A parked thread's time is no work of its own, so it counts for the borrower.
      add_thread_piece(owner, {time, slice.path, owner.rank, activity_of(slice, run_.trace.paths), false,
                               slice.is_sampled, slice.state != ThreadState::running, false, slice.use,
                               slice.pool, untraced.is_borrowed && slice.state != ThreadState::parked});
      untraced.time = {time.end, range.end};
    }
    add_piece(untraced);
  }

  /// Cuts it where a first use begins or ends.
  void add_thread_piece(Owner owner, Piece piece) {
    for (const Interval use : run_.ranks[owner.rank].first_uses[owner.thread].parts_in(piece.time)) {
      Piece part = piece;
      part.time.end = use.begin;
      add_piece(part);
      part.time = use.clip(piece.time);
      part.activity = Activity::first_use;
      add_piece(part);
      piece.time.begin = part.time.end;
    }
    add_piece(piece);
  }

  /// Cuts it where the steady state begins or ends.
  void add_piece(const Piece& piece) {
    if (piece.time.empty()) return;
    const auto add = [&](Interval time, bool is_steady) {
      if (time.empty()) return;
      graph_.pieces_.push_back(packed(piece));
      graph_.pieces_.back().end = time.end;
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
  const TraceIndex& run_;
  const SteadyState& steady_;
  Health& health_;
  std::vector<RankPlan> plans_;
  Table<NodeId, std::pair<ThreadId, TaskId>> owners_;
  std::vector<Link> links_;
};

Graph::Graph(const TraceIndex& run, const SteadyState& steady, Health& health) {
  GraphBuilder{*this, run, steady, health}.build();
  find_pools(run);
  assign_slots();
}

}  // namespace hetscope

#include "analysis/graph/replay.hpp"

#include "analysis/graph/delay_cursor.hpp"
#include "analysis/graph/replayed_paths.hpp"
#include "analysis/graph/turn_order.hpp"

namespace hetscope {
namespace {

static_assert(most_critical_paths == std::numeric_limits<ChangeSet>::digits);

Shares dropped_waits_of(std::span<const Change> changes, std::size_t paths) {
  std::vector<Shares::Row> rows;
  for (ChangeIndex change = 0; change < changes.size(); ++change) {
    for (const PathId path : changes[change].dropped_waits) rows.push_back({path.index(), change});
  }
  return {rows, paths};
}

/// It works with *shifts*: by how much later a node comes than it did, in each change. A binding edge then
/// passes its shifts on as they are.
class Replayer {
 public:
  Replayer(const Graph& graph, std::size_t paths, std::span<const Change> changes, ReplayScope scope,
           std::size_t critical_paths)
      : graph_(graph),
        scope_(scope),
        changes_(changes.size()),
        traced_(critical_paths),
        gains_(graph, paths, changes,
               scope == ReplayScope::steady_state ? graph.baseline.cuts : std::span<const Cut>{},
               scope == ReplayScope::run),
        dropped_(dropped_waits_of(changes, paths)),
        delays_(graph, changes),
        turns_(graph),
        width_(delays_.holds_ranks() ? 2 * changes_ : changes_),
        slots_(graph.slot_count() * width_),
        shifts_(changes_),
        ready_(changes_),
        ends_(changes_, {graph[origin].time, Time::min()}) {}

  std::vector<Replayed> run() && {
    graph_.sweep([&](NodeId id) { visit(id); }, [&](const Boundary::Crossing& own) { cross(own); });
    graph_.boundary().group.all_reduce(ends_, [](std::vector<End>& own, const std::vector<End>& other) {
      std::ranges::transform(own, other, own.begin(), [](End a, End b) { return a.is_after(b) ? a : b; });
    });
    const Time goal = graph_[scope_ == ReplayScope::run ? graph_.end() : graph_.steady_end()].time;
    const Duration saved_anyway = scope_ == ReplayScope::steady_state ? graph_.baseline.saving : Duration{};
    std::vector<Replayed> outcomes;
    for (const End& end : ends_) outcomes.push_back({goal - end.time - saved_anyway});
    if (traced_ > 0) add_critical_paths(outcomes);
    return outcomes;
  }

 private:
  /// A node that holds the scope's end.
  struct End {
    Time time;
    Time recorded;
    RankId rank;
    Address address;

    [[nodiscard]] bool is_after(const End& other) const {
      return std::tie(time, recorded, other.rank, other.address.node) >
             std::tie(other.time, other.recorded, rank, address.node);
    }
  };

  /// Its shifts, and after them the sums of its rank's delays if any change has such.
  std::span<Duration> slot_of(const Node& node) { return {&slots_[node.slot.index() * width_], width_}; }

  [[nodiscard]] bool is_in_scope(const Node& node) const {
    return node.is_steady || scope_ == ReplayScope::run;
  }

  void visit(NodeId id) {
    const Node& node = graph_[id];
    if (!node.binding_predecessor) return;
    rank_delays_ = node.rank == Node::no_rank ? std::span<const Duration>{} : delays_.move_to(node);
    follow(graph_[node.binding_predecessor], node, shifts_);
    gains_.subtract(id, shifts_);
    for (const Slack& slack : graph_.slack(id)) add_slack(slack, node);
    if (node.is_in_turn) add_turn(id);
    if (node.ends_wait && is_in_scope(node) && !dropped_[node.path.index()].empty()) drop_wait(id);
    if (node.rank != Node::no_rank) delays_.add_own(id, shifts_);

    const auto sums = std::ranges::copy(shifts_, slot_of(node).begin()).out;
    if (delays_.holds_ranks()) std::ranges::copy(rank_delays_, sums);
    if (scope_ == ReplayScope::run ? node.holds_end : node.holds_steady_end) hold_end(id);
  }

  /// Gives the shifts that an edge passes on.
  void follow(const Node& from, const Node& to, std::span<Duration> shifts) {
    const std::span<const Duration> slot = slot_of(from);
    std::ranges::copy(slot.first(changes_), shifts.begin());
    if (!delays_.holds_ranks() || from.rank != to.rank) return;
    for (std::size_t i = 0; i < rank_delays_.size(); ++i) shifts[i] += rank_delays_[i] - slot[changes_ + i];
  }

  void add_slack(const Slack& slack, const Node& node) {
    const Node& from = graph_[slack.from];
    const Duration lag = graph_.lag_of(slack, node);
    follow(from, node, ready_);
    if (node.begins_task() && lag > Duration{} && is_in_scope(node)) {
      for (const Shares::Row& row : gains_.of(node.path, slack.activity))
        ready_[row.change] -= share_of(lag, row.share);
    }
    const Duration spare = node.time - from.time - lag;
    if (traced_ > 0) {
      ChangeSet overtaken = 0;
      for (std::size_t i = traced_; i-- > 0;)
        overtaken = overtaken << 1U | ChangeSet{ready_[i] - spare > shifts_[i]};
      bindings_.overtaken.push_back(overtaken);
    }
    const std::span<Duration> shifts = shifts_;
    for (std::size_t i = 0; const Duration ready : ready_) {
      shifts[i] = std::max(shifts[i], ready - spare);
      ++i;
    }
  }

  void add_turn(NodeId id) {
    const Node& node = graph_[id];
    const Time start = graph_[origin].time;
    TurnOrder::Times recorded{start, start, node.time};
    std::vector<TurnOrder::Times> changed;
    for (const Duration shift : shifts_) changed.push_back({start, start, node.time + shift});
    const auto add = [&](NodeId from) {
      const auto moment =
          from.index() + 1 == id.index() ? &TurnOrder::Times::begin : &TurnOrder::Times::task_end;
      recorded.*moment = std::max(recorded.*moment, graph_[from].time);
      follow(graph_[from], node, ready_);
      for (std::size_t i = 0; i < changes_; ++i)
        changed[i].*moment = std::max(changed[i].*moment, graph_[from].time + ready_[i]);
    };
    add(node.binding_predecessor);
    for (const Slack& slack : graph_.slack(id)) add(slack.from);
    turns_.add(id, recorded, changed, shifts_);
  }

  /// The wait ends as it begins, at the node before.
  void drop_wait(NodeId id) {
    const Node& node = graph_[id];
    const NodeId before{id.index() - 1};
    const std::span<const Slack> slack = graph_.slack(id);
    if (node.binding_predecessor != before && std::ranges::count(slack, before, &Slack::from) == 0) return;
    ChangeSet dropping = 0;
    for (const Shares::Row& row : dropped_[node.path.index()]) {
      shifts_[row.change] = slot_of(graph_[before])[row.change] - (node.time - graph_[before].time);
      if (row.change < traced_) dropping |= ChangeSet{1} << row.change;
    }
    if (dropping == 0) return;
    for (auto overtaken = bindings_.overtaken.end() - std::ssize(slack); const Slack& edge : slack) {
      *overtaken = edge.from == before ? *overtaken | dropping : *overtaken & ~dropping;
      ++overtaken;
    }
  }

  void hold_end(NodeId id) {
    const Node& node = graph_[id];
    End own{{}, node.time, graph_.id_of_rank(node.rank), {graph_.boundary().group.self(), id}};
    for (std::size_t i = 0; i < changes_; ++i) {
      own.time = node.time + shifts_[i];
      if (own.time > ends_[i].time || (own.time == ends_[i].time && own.is_after(ends_[i]))) ends_[i] = own;
    }
  }

  /// Sends our nodes' shifts, or receives those of the ghost nodes.
  void cross(const Boundary::Crossing& crossing) {
    const Boundary& boundary = graph_.boundary();
    std::vector<Duration> all;
    if (crossing.is_outward) {
      for (const NodeId id : boundary.nodes_of(crossing))
        all.insert(all.end(), slot_of(graph_[id]).begin(), slot_of(graph_[id]).first(changes_).end());
      return boundary.group.send(crossing.peer, all);
    }
    all = boundary.group.receive<std::vector<Duration>>(crossing.peer);
    for (std::span<const Duration> rest = all; const NodeId id : boundary.nodes_of(crossing))
      std::ranges::copy(std::exchange(rest, rest.subspan(changes_)).first(changes_),
                        slot_of(graph_[id]).begin());
  }

  void add_critical_paths(std::span<Replayed> outcomes) {
    for (const End& end : std::span{ends_}.first(traced_)) bindings_.ends.push_back(end.address);
    std::vector<TimeByCost> paths =
        trace_replayed_paths(graph_, gains_, std::move(bindings_), scope_ == ReplayScope::run);
    for (ChangeIndex change = 0; change < traced_; ++change) {
      for (auto& [cost, time] : paths[change]) {
        for (const Shares::Row& row : gains_.of(cost.first, cost.second)) {
          if (row.change == change) time -= share_of(time, row.share);
        }
      }
      outcomes[change].critical = std::move(paths[change]);
    }
  }

  const Graph& graph_;
  ReplayScope scope_;
  std::size_t changes_;
  std::size_t traced_;
  Gains gains_;
  Shares dropped_;  // by path
  DelayCursor delays_;
  TurnOrder turns_;
  std::size_t width_;  // of a slot
  std::vector<Duration> slots_;
  // Of the node at hand.
  std::span<const Duration> rank_delays_;
  std::vector<Duration> shifts_;
  std::vector<Duration> ready_;  // by one of its slack edges

  std::vector<End> ends_;  // the latest so far
  Bindings bindings_;
};

}  // namespace

std::vector<Replayed> replay(const Graph& graph, const CallTree& paths, std::span<const Change> changes,
                             ReplayScope scope, std::size_t critical_paths) {
  if (changes.empty()) return {};
  return Replayer{graph, paths.size(), changes, scope, critical_paths}.run();
}

}  // namespace hetscope

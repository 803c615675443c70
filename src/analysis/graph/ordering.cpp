#include "analysis/graph/ordering.hpp"

#include <queue>

namespace hetscope {
namespace {

/// Of one rank, on average. A pass over the graph stays with a rank for so long, and no thread gets further
/// ahead of the others.
constexpr std::size_t nodes_per_window = 4096;

Duration window_length(const TraceIndex& run, std::size_t nodes) {
  run.group.sum(nodes);
  const std::size_t windows = 1 + nodes / (nodes_per_window * std::max<std::size_t>(run.directory.size(), 1));
  return run.window.length() / static_cast<Duration::rep>(windows);
}

/// The members go as far as they can within a window, and then tell each other how far they came.
class Sorter {
 public:
  Sorter(const Table<NodeId, Node>& nodes, std::span<Link> links, const TraceIndex& run, Boundary& boundary,
         Health& health)
      : nodes_(nodes),
        links_(links),
        directory_(run.directory),
        boundary_(boundary),
        health_(health),
        window_(window_length(run, nodes.size())),
        unresolved_(nodes.size()) {
    order_.reserve(nodes.size());
    outgoing_.reserve(nodes.size(), links.size());
    for (std::size_t i = 0; i < links.size(); ++i) {
      outgoing_.add(links[i].from, LinkId{i});
      ++unresolved_[links[i].to];
    }
    PerMember<std::pair<NodeId, Address>> outgoing = boundary.group.per_member<std::pair<NodeId, Address>>();
    for (const auto& [id, original] : boundary.ghosts) {
      outgoing[original.member].emplace_back(original.node, Address{boundary.group.self(), id});
      unresolved_[id] = 1;
    }
    for (const auto& [node, ghost] : boundary.group.all_to_all_flat(std::move(outgoing)))
      ghosts_of_.add(node, ghosts_.add(ghost));
    for (const NodeId node : nodes.ids()) {
      if (unresolved_[node] == 0) release(node);
    }
  }

  std::vector<NodeId> sort() && {
    do {
      take_ready();
    } while (tell_others() || open_window() || break_circle());
    return std::move(order_);
  }

 private:
  using LinkId = Id<struct LinkTag>;
  using GhostId = Id<struct GhostTag>;

  /// Within the window, each rank goes as far as it can. Sync points between them come first.
  struct Ready {
    std::int32_t rank = -1;
    NodeId node;
    Time time;

    bool operator>(const Ready& other) const {
      return rank != other.rank ? rank > other.rank : time > other.time;
    }
  };
  template <class Row>
  using Queue = std::priority_queue<Row, std::vector<Row>, std::greater<>>;

  /// It stops to tell of a sync point that others wait for. They would otherwise only begin their next step
  /// when this member has ended its own, in every pass over the graph.
  void take_ready() {
    for (bool is_awaited = false; !ready_.empty() && (!is_awaited || ready_.top().rank < 0);) {
      order_.push_back(ready_.top().node);
      is_awaited |= ready_.top().rank < 0 && !ghosts_of_[order_.back()].empty();
      ready_.pop();
      for (const LinkId id : outgoing_[order_.back()]) {
        Link& link = links_[id.index()];
        if (unresolved_[link.to] == 0) {
          link.kind = Link::Kind::dropped;
          health_.count(Anomaly::dropped_edge);
        } else if (--unresolved_[link.to] == 0) {
          release(link.to);
        }
      }
    }
  }

  void release(NodeId id) {
    unresolved_[id] = 0;
    const Node& node = nodes_[id];
    if (node.time > horizon_) return later_.emplace(node.time, id);
    ready_.push({node.rank == Node::no_rank ? -1 : static_cast<std::int32_t>(node.rank), id, node.time});
  }

  /// Returns whether any member can go on.
  bool tell_others() {
    const AnalysisGroup& group = boundary_.group;
    if (group.is_alone()) return false;
    PerMember<NodeId> ours = group.per_member<NodeId>();
    Table<MemberId, std::pair<bool, std::vector<NodeId>>> theirs(group.size());
    bool has_news = false;
    for (; told_ < order_.size(); ++told_) {
      for (const GhostId id : ghosts_of_[order_[told_]]) {
        ours[ghosts_[id].member].push_back(order_[told_]);
        theirs[ghosts_[id].member].second.push_back(ghosts_[id].node);
        has_news = true;
      }
    }
    for (const MemberId peer : group.others()) {
      theirs[peer].first = has_news;
      group.send(peer, theirs[peer]);
      boundary_.add_crossing(told_, peer, true, ours[peer]);
    }
    for (const MemberId peer : group.others()) {
      const auto [has_any, news] = group.receive<std::pair<bool, std::vector<NodeId>>>(peer);
      has_news |= has_any;
      boundary_.add_crossing(told_, peer, false, news);
      for (const NodeId node : news) release(node);
    }
    return has_news;
  }

  /// Returns false if no node awaits a later one.
  bool open_window() {
    const Time next = boundary_.group.least(later_.empty() ? Time::max() : later_.top().first);
    if (next == Time::max()) return false;
    horizon_ = next + window_;
    for (; !later_.empty() && later_.top().first <= horizon_; later_.pop()) release(later_.top().second);
    return true;
  }

  /// Returns false if no node is left.
  bool break_circle() {
    const auto key_of = [&](NodeId id) {
      const std::uint32_t rank = nodes_[id].rank;
      return std::tuple{nodes_[id].time, rank == Node::no_rank ? RankId{} : directory_.id_of(rank), id};
    };
    if (!std::exchange(has_met_circle_, true)) {
      std::ranges::copy_if(nodes_.ids(), std::back_inserter(latest_first_),
                           [&](NodeId id) { return unresolved_[id] > 0 && !nodes_[id].is_ghost; });
      std::ranges::sort(latest_first_, std::greater{}, key_of);
    }
    while (!latest_first_.empty() && unresolved_[latest_first_.back()] == 0) latest_first_.pop_back();
    const auto own =
        latest_first_.empty() ? std::tuple{Time::max(), RankId{}, NodeId{}} : key_of(latest_first_.back());
    const auto [earliest, member] = boundary_.group.least(std::pair{own, boundary_.group.self()});
    const NodeId node = std::get<NodeId>(earliest);
    if (node && member == boundary_.group.self()) release(node);
    return bool{node};
  }

  const Table<NodeId, Node>& nodes_;
  std::span<Link> links_;
  const RankDirectory& directory_;
  Boundary& boundary_;
  Health& health_;
  Duration window_;
  Time horizon_ = Time::min();  // the window's end
  Edges<NodeId, LinkId> outgoing_;
  Table<NodeId, std::uint32_t> unresolved_;
  Table<GhostId, Address> ghosts_;  // that others have for our nodes
  Edges<NodeId, GhostId> ghosts_of_;
  Queue<Ready> ready_;
  Queue<std::pair<Time, NodeId>> later_;  // ready too, but past the horizon
  std::vector<NodeId> order_;
  std::size_t told_ = 0;
  bool has_met_circle_ = false;
  std::vector<NodeId> latest_first_;  // of the nodes that were left at the first circle
};

}  // namespace

std::vector<NodeId> order_nodes(const Table<NodeId, Node>& nodes, std::span<Link> links,
                                const TraceIndex& run, Boundary& boundary, Health& health) {
  return Sorter{nodes, links, run, boundary, health}.sort();
}

}  // namespace hetscope

#include "analysis/graph/ordering.hpp"

#include <numeric>
#include <queue>

#include "analysis/graph/open_nodes.hpp"

namespace hetscope {
namespace {

/// Of one rank, on average. A pass over the graph stays with a rank for so long, and no thread gets further
/// ahead of the others.
constexpr std::size_t nodes_per_window = 4096;

/// Fills `ids` with all nodes, window by window, and returns where each window ends. All members have the
/// same windows.
std::vector<std::size_t> sort_into_windows(const Table<NodeId, Node>& nodes, const TraceIndex& run,
                                           std::vector<NodeId>& ids) {
  std::size_t all = nodes.size();
  run.group.sum(all);
  std::vector<std::size_t> ends(1 +
                                all / (nodes_per_window * std::max<std::size_t>(run.directory.size(), 1)));
  const Duration length = run.window.length() / std::ssize(ends) + Duration{1};
  const auto window_of = [&](const Node& node) {
    return static_cast<std::size_t>(
        (std::clamp(node.time, run.window.begin, run.window.end) - run.window.begin) / length);
  };
  for (const Node& node : nodes) ++ends[window_of(node)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
  ids.resize(nodes.size());
  for (const NodeId id : nodes.ids()) ids[ends[window_of(nodes[id])]++] = id;
  return ends;
}

/// The members go as far as they can within a window, and then tell each other how far they came.
class Sorter {
 public:
  Sorter(const Table<NodeId, Node>& nodes, Links& links, const TraceIndex& run, Boundary& boundary,
         Health& health)
      : nodes_(nodes), links_(links), run_(run), boundary_(boundary), health_(health), open_(nodes.size()) {
    PerMember<std::pair<NodeId, Address>> outgoing = boundary.group.per_member<std::pair<NodeId, Address>>();
    for (const auto& [id, original] : boundary.ghosts)
      outgoing[original.member].emplace_back(original.node, Address{boundary.group.self(), id});
    for (const auto& [node, ghost] : boundary.group.all_to_all_flat(std::move(outgoing)))
      ghosts_of_.add(node, ghosts_.add(ghost));
  }

  std::vector<NodeId> sort() && {
    for (std::size_t opened = 0; const std::size_t end : sort_into_windows(nodes_, run_, order_)) {
      while (opened < end) open(order_[opened++]);
      stuck_.clear();
      do {
        take_ready();
      } while (tell_others() || break_circle());
    }
    return std::move(order_);
  }

 private:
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

  /// A ghost node waits for news of its original.
  void open(NodeId id) {
    open_.open(id);
    if (nodes_[id].is_ghost) return;
    for (const Link& link : links_.into(id)) open_.add_dependency(link.from, id);
    if (--open_.unresolved(id) == 0) release(id);
  }

  /// It stops to tell of a sync point that others wait for. They would otherwise only begin their next step
  /// when this member has ended its own, in every pass over the graph.
  void take_ready() {
    for (bool is_awaited = false; !ready_.empty() && (!is_awaited || ready_.top().rank < 0);) {
      const NodeId id = order_[ordered_++] = ready_.top().node;
      is_awaited |= ready_.top().rank < 0 && !ghosts_of_[id].empty();
      ready_.pop();
      open_.close(id, [&](NodeId waiter) {
        if (!open_.is_held(waiter)) {
          links_.drop(id, waiter);
          health_.count(Anomaly::dropped_edge);
        } else if (--open_.unresolved(waiter) == 0) {
          release(waiter);
        }
      });
    }
  }

  void release(NodeId id) {
    open_.unresolved(id) = 0;
    const Node& node = nodes_[id];
    ready_.push({node.rank == Node::no_rank ? -1 : static_cast<std::int32_t>(node.rank), id, node.time});
  }

  /// Returns whether any member can go on.
  bool tell_others() {
    const AnalysisGroup& group = boundary_.group;
    if (group.is_alone()) return false;
    PerMember<NodeId> ours = group.per_member<NodeId>();
    Table<MemberId, std::pair<bool, std::vector<NodeId>>> theirs(group.size());
    bool has_news = false;
    for (; told_ < ordered_; ++told_) {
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

  /// Returns false if no node is stuck, or if a later window may yet free them.
  bool break_circle() {
    if (boundary_.group.any(open_.await_later_window())) return false;
    const auto key_of = [&](NodeId id) {
      const std::uint32_t rank = nodes_[id].rank;
      return std::tuple{nodes_[id].time, rank == Node::no_rank ? RankId{} : run_.directory.id_of(rank), id};
    };
    if (stuck_.empty()) {
      stuck_ = open_.all();
      std::erase_if(stuck_, [&](NodeId id) { return nodes_[id].is_ghost; });
      std::ranges::sort(stuck_, std::greater{}, key_of);
    }
    while (!stuck_.empty() && !open_.is_held(stuck_.back())) stuck_.pop_back();
    const auto own = stuck_.empty() ? std::tuple{Time::max(), RankId{}, NodeId{}} : key_of(stuck_.back());
    const auto [earliest, member] = boundary_.group.least(std::pair{own, boundary_.group.self()});
    const NodeId node = std::get<NodeId>(earliest);
    if (node && member == boundary_.group.self()) release(node);
    return bool{node};
  }

  const Table<NodeId, Node>& nodes_;
  Links& links_;
  const TraceIndex& run_;
  Boundary& boundary_;
  Health& health_;
  OpenNodes open_;
  Table<GhostId, Address> ghosts_;  // that others have for our nodes
  Edges<NodeId, GhostId> ghosts_of_;
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready_;
  std::vector<NodeId> order_;  // the ordered nodes, then room for the open ones, then those of later windows
  std::size_t ordered_ = 0;
  std::size_t told_ = 0;
  std::vector<NodeId> stuck_;  // at the window's first circle, the latest first
};

}  // namespace

std::vector<NodeId> order_nodes(const Table<NodeId, Node>& nodes, Links& links, const TraceIndex& run,
                                Boundary& boundary, Health& health) {
  return Sorter{nodes, links, run, boundary, health}.sort();
}

}  // namespace hetscope

#include "analysis/graph/ordering.hpp"

namespace hetscope {

std::vector<NodeId> order_nodes(const Table<NodeId, Node>& nodes, std::span<Link> links, Health& health) {
  using LinkId = Id<struct LinkTag>;
  Edges<NodeId, LinkId> outgoing;
  Table<NodeId, std::uint32_t> unresolved(nodes.size());
  for (std::size_t i = 0; i < links.size(); ++i) {
    outgoing.add(links[i].from, LinkId{i});
    ++unresolved[links[i].to];
  }
  std::vector<NodeId> ready;
  for (const NodeId node : nodes.ids()) {
    if (unresolved[node] == 0) ready.push_back(node);
  }

  std::vector<NodeId> order;
  std::vector<NodeId> latest_first;  // of the nodes that were left when the first circle was met
  while (order.size() < nodes.size()) {
    if (ready.empty() && latest_first.empty()) {
      std::ranges::copy_if(nodes.ids(), std::back_inserter(latest_first),
                           [&](NodeId n) { return unresolved[n] > 0; });
      std::ranges::sort(latest_first, std::greater{}, [&](NodeId n) { return std::pair{nodes[n].time, n}; });
    }
    for (; ready.empty(); latest_first.pop_back()) {
      if (std::exchange(unresolved[latest_first.back()], 0) > 0) ready.push_back(latest_first.back());
    }
    order.push_back(ready.back());
    ready.pop_back();
    for (const LinkId id : outgoing[order.back()]) {
      Link& link = links[id.index()];
      if (unresolved[link.to] == 0) {
        link.kind = Link::Kind::dropped;
        health.count(Anomaly::dropped_edge);
      } else if (--unresolved[link.to] == 0) {
        ready.push_back(link.to);
      }
    }
  }
  return order;
}

}  // namespace hetscope

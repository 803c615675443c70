#include "analysis/graph/running.hpp"

namespace hetscope {
namespace {

/// Of all members together. All may lead to one late rank, whose owner must find room for the
/// answers.
constexpr std::size_t approaches_at_once = 1U << 15U;

/// The rest of an approach.
struct Trail {
  Approach rest;
  MemberId asker;
  std::size_t number = 0;
};

template <class Visit>
void follow(const Graph& graph, const Trail& trail, PerMember<Trail>& onward, const Visit& visit) {
  for (std::vector<Approach> open{trail.rest}; !open.empty();) {
    auto [id, range] = open.back();
    open.pop_back();
    for (; id && !range.empty(); id = graph[id].binding_predecessor) {
      const Node& node = graph[id];
      if (node.is_ghost) {
        const Address original = graph.boundary().address_of(id);
        onward[original.member].push_back({{original.node, range}, trail.asker, trail.number});
      }
      const NodeId before{id.index() - 1};
      if (node.is_continuation && node.binding_predecessor != before && graph[before].time > range.begin) {
        open.push_back({before, range.clip({range.begin, graph[before].time})});
        range.begin = graph[before].time;
      }
      graph.take_pieces(id, range, visit);
    }
  }
}

}  // namespace

void trace_running(const Graph& graph, std::span<const Approach> approaches, const PieceVisitor& visit) {
  const AnalysisGroup& group = graph.boundary().group;
  std::vector<Trail> trails;
  for (std::size_t next = 0; group.any(next < approaches.size() || !trails.empty());) {
    for (; next < approaches.size() && trails.size() * group.size() < approaches_at_once; ++next)
      trails.push_back({approaches[next], group.self(), next});
    PerMember<Trail> onward = group.per_member<Trail>();
    PerMember<std::pair<std::size_t, Piece>> answers = group.per_member<std::pair<std::size_t, Piece>>();
    for (const Trail& trail : trails) {
      follow(graph, trail, onward, [&](const Piece& piece, const Node& node) {
        if (trail.asker == group.self()) return visit(trail.number, piece, &node);
        answers[trail.asker].emplace_back(trail.number, piece);
      });
    }
    for (const auto& [number, piece] : group.all_to_all_flat(std::move(answers)))
      visit(number, piece, nullptr);
    trails = group.all_to_all_flat(std::move(onward));
  }
}

}  // namespace hetscope

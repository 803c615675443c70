#pragma once

#include "analysis/graph/links.hpp"

namespace hetscope {

/// Cuts the time along a binding link into pieces.
class PieceCutter {
 public:
  /// It appends to `pieces`.
  PieceCutter(const TraceIndex& run, const SteadyState& steady, std::span<const RankPlan> plans,
              std::size_t nodes, std::vector<PackedPiece>& pieces);

  void cut(const Link& link, Interval time, Site owner);
  /// Of a task's start that is held by work from before the trace.
  void add_earlier_work(Interval time);

 private:
  void add_thread_work(Site owner, Piece untraced);
  void add_slices(Site owner, Piece untraced);
  void add_thread_piece(Site owner, Piece piece);
  void add_piece(const Piece& piece);

  const TraceIndex& run_;
  const SteadyState& steady_;
  std::span<const RankPlan> plans_;
  std::vector<PackedPiece>& pieces_;
};

inline Activity delay_of(const Link& link) {
  return link.kind == Link::Kind::launch ? Activity::latency : Activity::gap;
}

}  // namespace hetscope

#include "analysis/graph/pieces.hpp"

#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

Activity activity_of(const Task& task) {
  if (task.is_communication()) return Activity::communication;
  return task.computes() ? Activity::kernel : Activity::transfer;
}

Activity activity_of(const Slice& slice, const CallTree& paths) {
  if (paths.frame(slice.path).origin == Origin::mpi) return Activity::communication;
  return is_page_fault(slice.use) ? Activity::page_fault : Activity::host;
}

}  // namespace

PieceCutter::PieceCutter(const TraceIndex& run, const SteadyState& steady, std::span<const RankPlan> plans,
                         std::size_t nodes, std::vector<PackedPiece>& pieces)
    : run_(run), steady_(steady), plans_(plans), pieces_(pieces) {
  // Each node cuts one piece in two, and so does each stretch that is not traced.
  std::size_t count = nodes;
  for (const Rank& rank : run.ranks) {
    for (const Timeline& timeline : rank.timelines) {
      for (Time reach; const Slice& slice : timeline)
        count += std::exchange(reach, slice.time.end) == slice.time.begin ? 1 : 2;
    }
  }
  pieces.reserve(count + count / 8);
}

void PieceCutter::cut(const Link& link, Interval time, Site owner) {
  Piece piece{time, run_.named.unexplained, owner.rank};
  if (link.kind == Link::Kind::work && owner.thread) return add_thread_work(owner, piece);
  if (link.kind != Link::Kind::other) {
    const Task& task = run_.ranks[owner.rank].shard->tasks[owner.task];
    // A task whose launch the trace lacks, and that starts late, was launched late.
    if (link.kind == Link::Kind::queue && !task.launch &&
        time.length() >= thresholds::least_unexplained_delay)
      return add_piece(piece);
    piece.path = task.path;
    piece.activity = link.kind == Link::Kind::work ? activity_of(task) : delay_of(link);
  }
  add_piece(piece);
}

void PieceCutter::add_earlier_work(Interval time) {
  add_piece({.time = time, .path = run_.named.earlier_work, .activity = Activity::gap});
}

void PieceCutter::add_thread_work(Site owner, Piece untraced) {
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

void PieceCutter::add_slices(Site owner, Piece untraced) {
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
void PieceCutter::add_thread_piece(Site owner, Piece piece) {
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
void PieceCutter::add_piece(const Piece& piece) {
  if (piece.time.empty()) return;
  const auto add = [&](Interval time, bool is_steady) {
    if (time.empty()) return;
    pieces_.push_back(packed(piece));
    pieces_.back().end = time.end;
    pieces_.back().is_steady = is_steady;
  };
  Time reach = piece.time.begin;
  for (const Interval part : steady_.time.parts_in(piece.time)) {
    add({reach, part.begin}, false);
    add(part.clip(piece.time), true);
    reach = part.end;
  }
  add({reach, piece.time.end}, false);
}

}  // namespace hetscope

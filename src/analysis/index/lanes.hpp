#pragma once

#include <algorithm>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "base/interval_set.hpp"
#include "base/sort_runs.hpp"

// For rows with a member `time`, which say what a thread or a stream did when.

namespace hetscope {

/// One lane, made of layers: an instant keeps the first row that it gets.
template <class Row>
class Lane {
 public:
  /// It appends to `rows`, in no particular order.
  explicit Lane(std::vector<Row>& rows) : rows_(rows) {}

  void add_layer(std::vector<Row> layer) {
    if (layer.empty()) return;
    sort_runs(layer, {}, &Row::time);
    std::vector<Interval> times;
    times.reserve(layer.size());
    for (Row row : layer) {
      if (!times.empty()) row.time.begin = std::max(row.time.begin, times.back().end);
      if (row.time.empty()) continue;
      times.push_back(row.time);
      add_beneath(row);
    }
    taken_ = taken_.unite(IntervalSet{std::move(times)});
  }

  /// For the last layer, whose rows do not overlap each other.
  void add_beneath(Row row) {
    taken_.visit_gaps(row.time, [&](Interval part) {
      row.time = part;
      rows_.push_back(row);
    });
  }

 private:
  std::vector<Row>& rows_;
  IntervalSet taken_;
};

/// Cuts `range` wherever a row begins or ends. Before each `visit(part)`, it calls `change(row, is_open)` for
/// the rows that have begun or ended. `rows` are sorted by their begin.
template <class Row, class Change, class Visit>
void visit_changes(const std::vector<Row>& rows, Interval range, const Change& change, const Visit& visit) {
  const auto ends_later = [](const Row* one, const Row* other) { return one->time.end > other->time.end; };
  std::priority_queue<const Row*, std::vector<const Row*>, decltype(ends_later)> open;
  for (auto next = rows.begin(); !range.empty();) {
    for (; next != rows.end() && next->time.begin <= range.begin; ++next) {
      open.push(&*next);
      change(*next, true);
    }
    for (; !open.empty() && open.top()->time.end <= range.begin; open.pop()) change(*open.top(), false);
    Time until = next == rows.end() ? range.end : std::min(range.end, next->time.begin);
    if (!open.empty()) until = std::min(until, open.top()->time.end);
    visit(Interval{std::exchange(range.begin, until), until});
  }
  for (; !open.empty(); open.pop()) change(*open.top(), false);
}

/// The same cuts, with `visit(part, rows)` and pointers to all rows that cover the part, which it may
/// reorder.
template <class Row, class Visit>
void visit_side_by_side(const std::vector<Row>& rows, Interval range, const Visit& visit) {
  std::vector<const Row*> open;
  const auto change = [&](const Row& row, bool is_open) {
    if (is_open)
      open.push_back(&row);
    else
      std::erase(open, &row);
  };
  visit_changes(rows, range, change, [&](Interval part) { visit(part, std::span{open}); });
}

/// Calls `book(row, share)` for the rows of the least `rank`, with equal shares that add up to `time`.
template <class Row, class Rank, class Book>
void share_among_first(std::span<const Row*> rows, Duration time, Rank rank, const Book& book) {
  if (rows.empty()) return;
  const auto least = std::invoke(rank, *std::ranges::min_element(rows, {}, rank));
  auto takers = std::ranges::count(rows, least, rank);
  for (const Row* row : rows) {
    if (std::invoke(rank, row) != least) continue;
    const Duration share = time / takers--;
    book(*row, share);
    time -= share;
  }
}

}  // namespace hetscope

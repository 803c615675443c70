#pragma once

#include <algorithm>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "base/equal_shares.hpp"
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

/// Gives each instant of `range` in equal shares to the rows of the least `rank` that cover it, and calls
/// `book(row, time)` once for each row. Ranks are small numbers. Returns the time that no row covers.
template <class Row, class Rank, class Book>
Duration share_among_first(const std::vector<Row>& rows, Interval range, Rank rank, const Book& book) {
  std::vector<EqualShares> by_rank;
  Duration uncovered{};
  const auto change = [&](const Row& row, bool is_open) {
    const auto own = static_cast<std::size_t>(std::invoke(rank, row));
    const auto number = static_cast<std::size_t>(&row - rows.data());
    by_rank.resize(std::max(by_rank.size(), own + 1));
    is_open ? by_rank[own].add(number) : book(row, by_rank[own].remove(number));
  };
  visit_changes(rows, range, change, [&](Interval part) {
    const auto first = std::ranges::find_if(by_rank, &EqualShares::size);
    first == by_rank.end() ? void(uncovered += part.length()) : first->divide(part.length());
  });
  return uncovered;
}

}  // namespace hetscope

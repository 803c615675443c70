#pragma once

#include <limits>
#include <vector>

#include "analysis/graph/node.hpp"

namespace hetscope {

/// The nodes with open dependencies, while the graph is being ordered. Each has an entry here from when it is
/// first met until it is closed, so the entries hold about one window of time however long the run is.
class OpenNodes {
 public:
  explicit OpenNodes(std::size_t nodes) : slots_(nodes) {}

  /// Its window has come. It has one unresolved dependency, until the caller has added the real ones.
  void open(NodeId id) {
    enter(id);
    --awaited_;
  }

  void add_dependency(NodeId from, NodeId to) {
    if (slots_[from] == closed) return;
    ++unresolved(to);
    WaiterId& first = enter(from).first_waiter;
    first = waiters_.add({to, first});
  }

  std::uint32_t& unresolved(NodeId id) { return entries_[slots_[id]].unresolved; }
  [[nodiscard]] bool is_held(NodeId id) const {
    return slots_[id] != closed && entries_[slots_[id]].unresolved > 0;
  }

  /// Calls `visit(node)` for those that wait for it.
  template <class Visit>
  void close(NodeId id, const Visit& visit) {
    for (WaiterId next = entries_.take(std::exchange(slots_[id], closed)).first_waiter; next;) {
      const Waiter waiter = waiters_.take(next);
      visit(waiter.node);
      next = waiter.next;
    }
  }

  /// Whether a node waits for one whose window has not come, as it does if their clocks disagree.
  [[nodiscard]] bool await_later_window() const { return awaited_ > 0; }

  [[nodiscard]] std::vector<NodeId> all() const {
    std::vector<NodeId> ids;
    if (entries_.empty()) return ids;
    for (const Entry& entry : entries_.rows()) {
      if (entry.node) ids.push_back(entry.node);
    }
    return ids;
  }

 private:
  static constexpr SlotId closed{std::numeric_limits<std::int32_t>::max()};

  using WaiterId = Id<struct WaiterTag>;
  struct Waiter {
    NodeId node;
    WaiterId next;
  };
  struct Entry {
    NodeId node;
    std::uint32_t unresolved = 1;
    WaiterId first_waiter;
  };

  /// A table that uses the places of taken rows again.
  template <class Key, class Row>
  class Slots {
   public:
    Key add(const Row& row) {
      if (free_.empty()) return rows_.add(row);
      const Key key = free_.back();
      free_.pop_back();
      rows_[key] = row;
      return key;
    }
    Row take(Key key) { return std::exchange(rows_[free_.emplace_back(key)], {}); }
    Row& operator[](Key key) { return rows_[key]; }
    const Row& operator[](Key key) const { return rows_[key]; }
    [[nodiscard]] bool empty() const { return free_.size() == rows_.size(); }
    [[nodiscard]] const Table<Key, Row>& rows() const { return rows_; }

   private:
    Table<Key, Row> rows_;
    std::vector<Key> free_;
  };

  Entry& enter(NodeId id) {
    SlotId& slot = slots_[id];
    if (!slot) {
      slot = entries_.add({id});
      ++awaited_;
    }
    return entries_[slot];
  }

  Table<NodeId, SlotId> slots_;
  Slots<SlotId, Entry> entries_;
  Slots<WaiterId, Waiter> waiters_;
  std::size_t awaited_ = 0;  // that are entered but not yet open
};

}  // namespace hetscope

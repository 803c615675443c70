#pragma once

#include <ranges>
#include <utility>
#include <vector>

#include "base/search.hpp"
#include "base/sort_runs.hpp"

namespace hetscope {

/// A map with an entry for each of a run's events, whose keys come nearly in order. It is one block, and so
/// can lie on disk.
template <class Key, class Value>
class SortedMap {
 public:
  using Entry = std::pair<Key, Value>;

  SortedMap() = default;
  /// Of entries with the same key, the last counts.
  explicit SortedMap(std::vector<Entry> entries) : entries_(std::move(entries)) {
    sort_runs(entries_, {}, &Entry::first);
    const auto repeated = std::ranges::unique(entries_ | std::views::reverse, {}, &Entry::first);
    entries_.erase(entries_.begin(), repeated.begin().base());
  }

  /// Null if there is none.
  [[nodiscard]] const Value* find(const Key& key) const {
    const std::size_t at =
        count_leading(std::span{entries_}, [&](const Entry& own) { return own.first < key; });
    return at < entries_.size() && entries_[at].first == key ? &entries_[at].second : nullptr;
  }
  /// Of the least key that is greater; null if there is none.
  [[nodiscard]] const Value* first_after(const Key& key) const {
    const std::size_t at =
        count_leading(std::span{entries_}, [&](const Entry& own) { return own.first <= key; });
    return at < entries_.size() ? &entries_[at].second : nullptr;
  }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  void erase(std::vector<Key> keys) {
    std::ranges::sort(keys);
    std::erase_if(entries_, [&](const Entry& own) { return std::ranges::binary_search(keys, own.first); });
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace hetscope

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/fields.hpp"

namespace hetscope {

/// A one-to-many relation between rows of two tables, as linked lists inside one array.
template <class From, class To>
class Edges {
  static constexpr std::uint32_t last = std::numeric_limits<std::uint32_t>::max();
  struct Link {
    To to;
    std::uint32_t next;
  };

 public:
  class Targets {
   public:
    Targets(const Edges& edges, std::uint32_t at) : edges_(&edges), at_(at) {}
    [[nodiscard]] Targets begin() const { return *this; }
    [[nodiscard]] Targets end() const { return {*edges_, last}; }
    [[nodiscard]] bool empty() const { return at_ == last; }
    To operator*() const { return edges_->links_[at_].to; }
    void operator++() { at_ = edges_->links_[at_].next; }
    bool operator==(const Targets&) const = default;

   private:
    const Edges* edges_;
    std::uint32_t at_;
  };

  void reserve(std::size_t sources, std::size_t edges) {
    first_.resize(std::max(first_.size(), sources), last);
    links_.reserve(edges);
  }

  /// An edge to "none" is no edge.
  void add(From from, To to) {
    if (!to) return;
    if (first_.size() <= from.index()) first_.resize(std::size_t{from.index()} + 1, last);
    links_.push_back({to, first_[from.index()]});
    first_[from.index()] = static_cast<std::uint32_t>(links_.size() - 1);
  }

  Targets operator[](From from) const {
    return {*this, from.index() < first_.size() ? first_[from.index()] : last};
  }

 private:
  std::vector<std::uint32_t> first_;
  std::vector<Link> links_;

  HETSCOPE_FIELDS(Edges, first_, links_)
};

}  // namespace hetscope

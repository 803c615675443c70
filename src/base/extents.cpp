#include "base/extents.hpp"

namespace hetscope {

Extents::Extent Extents::take(std::size_t size) {
  const auto gap = gaps_.lower_bound({size, 0});
  const std::size_t begin = gap == gaps_.end() ? end() : gap->second;
  taken_.emplace(begin, begin + size);
  if (gap == gaps_.end()) return {begin, begin + size};
  auto rest = gaps_.extract(gap);
  rest.value() = {rest.value().first - size, begin + size};
  if (rest.value().first > 0) gaps_.insert(std::move(rest));
  return {begin, begin + size};
}

std::size_t Extents::give_back(std::size_t begin) {
  const auto own = taken_.find(begin);
  const std::size_t end = own->second;
  const std::size_t from = own == taken_.begin() ? 0 : std::prev(own)->second;
  const auto next = taken_.erase(own);
  gaps_.erase({begin - from, from});
  if (next != taken_.end()) {
    gaps_.erase({next->first - end, end});
    gaps_.emplace(next->first - from, from);
  }
  return end - begin;
}

}  // namespace hetscope

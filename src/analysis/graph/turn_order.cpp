#include "analysis/graph/turn_order.hpp"

namespace hetscope {
namespace {

Time end_of_last(std::span<const TurnOrder::Times> waits) {
  std::vector<Time> task_ends;
  for (const TurnOrder::Times& wait : waits) task_ends.push_back(wait.task_end);
  std::ranges::sort(task_ends);
  Time end = std::max(waits.front().begin, task_ends.front());
  for (std::size_t i = 1; i < waits.size(); ++i)
    end = std::max(end + (waits[i].begin - waits[i - 1].end), task_ends[i]);
  return end;
}

}  // namespace

void TurnOrder::add(NodeId wait, Times recorded, std::span<const Times> changed, std::span<Duration> shifts) {
  const NodeId last = graph_.last_wait_in_turn(wait);
  std::vector<std::vector<Times>>& loop = open_[last];
  loop.resize(changed.size() + 1);
  for (std::size_t change = 0; change < changed.size(); ++change) loop[change].push_back(changed[change]);
  loop.back().push_back(recorded);
  if (wait != last) return;
  const Time before = end_of_last(loop.back());
  for (std::size_t change = 0; change < changed.size(); ++change)
    shifts[change] = std::min(shifts[change], end_of_last(loop[change]) - before);
  open_.erase(last);
}

}  // namespace hetscope

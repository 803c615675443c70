#include "analysis/graph/links.hpp"

#include "base/search.hpp"
#include "base/sort_runs.hpp"

namespace hetscope {

Links::Links(const Table<NodeId, Node>& nodes, std::span<const RankNodes> ranks, const TraceIndex& run,
             std::span<const RankPlan> plans, std::vector<Link> listed)
    : nodes_(nodes), ranks_(ranks), run_(run), plans_(plans), listed_(std::move(listed)) {
  sort_runs(listed_, {}, &Link::to);
}

std::span<const Link> Links::into(NodeId id, Site owner) {
  found_.clear();
  if (owner.thread) {
    const ThreadNodes& thread = ranks_[owner.rank].threads[owner.thread];
    const bool works = thread.phases[id.index() - thread.first.index()] == ThreadNodes::Phase::plain;
    if (id != thread.first) add(NodeId{id.index() - 1}, id, works ? Link::Kind::work : Link::Kind::other);
  } else if (owner.task) {
    add_of_task(id, owner);
  }
  const std::span<const Link> all = listed_;
  for (const Link& link : all.subspan(count_leading(all, [&](const Link& own) { return own.to < id; }))) {
    if (link.to != id) break;
    add(link.from, id, link.kind);
  }
  return found_;
}

void Links::add(NodeId from, NodeId to, Link::Kind kind) {
  if (from && from != to && !dropped_.contains({from, to})) found_.push_back({from, to, kind});
}

void Links::add_of_task(NodeId id, Site owner) {
  const Rank& rank = run_.ranks[owner.rank];
  const RankNodes& nodes = ranks_[owner.rank];
  const Task& task = rank.shard->tasks[owner.task];
  if (const auto [begin, end] = nodes.tasks[owner.task]; id != begin)
    return add(NodeId{id.index() - 1}, id, id == end ? Link::Kind::work : Link::Kind::other);
  if (task.is_migration()) {
    if (!rank.drivers.empty())
      add(nodes.threads[rank.drivers.front()].at_or_before(task.time.begin), id, Link::Kind::queue);
    return;
  }
  if (task.launch) {
    const ThreadNodes& thread = nodes.threads[rank.shard->calls[task.launch].thread];
    add(thread.at_or_before(plans_[owner.rank].submitted[owner.task]), id, Link::Kind::launch);
  }
  const Link::Kind kind = task.is_work() ? Link::Kind::queue : Link::Kind::other;
  for (const TaskId need : rank.shard->needs[owner.task])
    plans_[owner.rank].polling->visit_holders(need,
                                              [&](TaskId holder) { add(nodes.tasks[holder].end, id, kind); });
}

}  // namespace hetscope

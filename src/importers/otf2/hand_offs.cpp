#include "importers/otf2/hand_offs.hpp"

#include <algorithm>

namespace hetscope::otf2 {

void HandOffs::add(const Event& event, ThreadId thread, CallId call) {
  using enum EventKind;
  const auto key = [&](EventKind kind, std::uint64_t id) { return Key{kind, event.ref, event.peer, id}; };
  if (event.kind == release || event.kind == thread_end || event.kind == task_create) {
    offers_[key(event.kind, event.id)] = {thread, event.time};
  } else if (event.kind == acquire && call) {
    claims_.emplace_back(call, key(release, event.id - 1));
  } else if (event.kind == thread_join && call) {
    claims_.emplace_back(call, key(thread_end, event.id));
  } else if (const auto made = offers_.find(key(task_create, event.id)); made != offers_.end()) {
    // A team's tasks are numbered anew in each parallel region, so they are looked up at once.
    const auto [maker, time] = made->second;
    if (event.kind == task_switch && call) wakeups_.push_back({call, maker, time});
    if (event.kind != task_complete) return;
    if (task_waits_.contains(maker)) wakeups_.push_back({task_waits_[maker], thread, event.time});
    offers_.erase(made);
  }
}

void HandOffs::finish(Shard& shard, Health& health) {
  for (const auto& [call, key] : claims_) {
    const auto offer = offers_.find(key);
    if (offer != offers_.end()) wakeups_.push_back({call, offer->second.thread, offer->second.time});
  }
  for (Wakeup wakeup : wakeups_) {
    const Call& call = shard.calls[wakeup.call];
    if (call.thread == wakeup.by) continue;
    // Score-P may take the time of a release only after the next thread has the lock.
    wakeup.time = std::max(std::min(wakeup.time, call.time.end), shard.threads[wakeup.by].life.begin);
    shard.wakeups.push_back(wakeup);
  }
  for (auto& [key, members] : barriers_) {
    Time full = Time::min();
    for (const CallId call : members) full = std::max(full, shard.calls[call].time.begin);
    // Some runtimes let a worker leave a region's last barrier at once.
    health.count(Anomaly::effect_before_cause,
                 std::erase_if(members, [&](CallId call) { return shard.calls[call].time.end < full; }));
    if (members.size() > 1) shard.barriers.push_back(std::move(members));
  }
}

}  // namespace hetscope::otf2

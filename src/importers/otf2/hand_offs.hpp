#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "importers/otf2/records.hpp"
#include "trace/trace.hpp"

namespace hetscope::otf2 {

/// Joins what the threads of a process record apart: a lock's release and the next acquisition, a thread's
/// end and its join, the making and the running of an OpenMP task, and the calls of one barrier.
class HandOffs {
 public:
  using Team = std::pair<std::uint32_t, std::uint64_t>;

  /// `call` is the one that the event lies in, if any.
  void add(const Event& event, ThreadId thread, CallId call);
  void begin_task_wait(ThreadId thread, CallId call) { task_waits_[thread] = call; }
  void end_task_wait(ThreadId thread) { task_waits_.erase(thread); }
  /// The call is the thread's part in the team's barrier of that number.
  void add_to_barrier(Team team, std::size_t number, CallId call) {
    barriers_[{team, number}].push_back(call);
  }

  void finish(Shard& shard, Health& health);

 private:
  struct Moment {
    ThreadId thread;
    Time time;
  };
  /// The kind of the event that offers it, and that event's ref, peer and id.
  using Key = std::tuple<EventKind, std::uint32_t, std::uint32_t, std::uint64_t>;

  std::map<Key, Moment> offers_;
  std::vector<std::pair<CallId, Key>> claims_;
  std::vector<Wakeup> wakeups_;
  std::map<ThreadId, CallId> task_waits_;
  std::map<std::pair<Team, std::size_t>, Barrier> barriers_;
};

}  // namespace hetscope::otf2

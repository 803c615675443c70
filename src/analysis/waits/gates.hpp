#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "trace/trace.hpp"

namespace hetscope {

using GateId = Id<struct GateTag>;

enum class WaitKind : std::uint8_t {
  late_sender,
  late_receiver,
  collective,
  barrier,
  lock,       ///< also a join, or a condition that a driving thread waits on
  hand_over,  ///< for work, or for the thread or process that it was handed to
  absent_rank,
};

/// A stretch of a thread, or a communication kernel. It arrives at its begin and waits at most to its end.
struct Party {
  Interval time;
  std::uint32_t rank = 0;  ///< the index of its shard
  ThreadId thread;
  CallId call;  ///< none for a kernel, and where the stretch is no call
  TaskId kernel;
};

/// Every dependency between threads and between ranks: at each gate, all waiters need all arrivals.
class Gates {
 public:
  struct Gate {
    WaitKind kind;
    bool is_certain;  ///< by the API's rules, whatever the clocks say
    Time opens;       ///< with the last arrival
    std::uint32_t first_arrival;
    std::uint32_t first_waiter;
    std::uint32_t end;
  };

  void add(WaitKind kind, bool is_certain, std::span<const Party> arrivals, std::span<const Party> waiters) {
    const auto size = [&] { return static_cast<std::uint32_t>(parties_.size()); };
    Gate gate{kind, is_certain, Time::min(), size()};
    for (const Party& arrival : arrivals) gate.opens = std::max(gate.opens, arrival.time.begin);
    parties_.insert(parties_.end(), arrivals.begin(), arrivals.end());
    gate.first_waiter = size();
    parties_.insert(parties_.end(), waiters.begin(), waiters.end());
    gate.end = size();
    gates_.add(gate);
  }
  void add(WaitKind kind, bool is_certain, const Party& arrival, const Party& waiter) {
    add(kind, is_certain, {&arrival, 1}, {&waiter, 1});
  }

  const Gate& operator[](GateId id) const { return gates_[id]; }
  [[nodiscard]] auto ids() const { return gates_.ids(); }
  [[nodiscard]] std::span<const Party> arrivals(GateId id) const {
    return {parties_.begin() + gates_[id].first_arrival, parties_.begin() + gates_[id].first_waiter};
  }
  [[nodiscard]] std::span<const Party> waiters(GateId id) const {
    return {parties_.begin() + gates_[id].first_waiter, parties_.begin() + gates_[id].end};
  }

 private:
  Table<GateId, Gate> gates_;
  std::vector<Party> parties_;
};

}  // namespace hetscope

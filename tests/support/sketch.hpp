#pragma once

#include <string>

#include "support/facts.hpp"
#include "trace/trace.hpp"

namespace hetscope::test {

/// Draws a run of several threads and ranks. Times are whole microseconds.
class Sketch {
 public:
  /// One thread, which is written from its start to its end. Each method goes on to the time `until`.
  class Lane {
   public:
    Lane(Trace& trace, std::size_t rank, int clock_offset);

    void work(const std::string& name, int until);
    CallId call(const std::string& name, int until, Meaning meaning = Meaning::communicate);
    void send(int until, int peer, std::uint64_t bytes = 8);
    void receive(int until, int peer);
    void collective(const std::string& name, int until, Flow flow, bool is_root = false);
    /// Launches it in one microsecond, and waits until it ends.
    TaskId run_kernel(const std::string& name, int until);

    [[nodiscard]] Shard& shard() const { return trace_.shards[rank_]; }
    [[nodiscard]] Time at(int time) const;
    [[nodiscard]] ThreadId id() const { return id_; }

   private:
    Span add_span(const Frame& frame, int until);

    Trace& trace_;
    std::size_t rank_;
    int clock_offset_;
    ThreadId id_;
    int now_ = 0;
  };

  /// Ranks are numbered in the order of their first threads.
  Lane thread(std::size_t rank, int clock_offset = 0);
  [[nodiscard]] Facts report() const;
  /// The window in microseconds, were that function or kernel free.
  [[nodiscard]] std::int64_t without(const std::string& name) const;

  Trace trace;
};

}  // namespace hetscope::test

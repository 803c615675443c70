#include "analysis/index/loop_work.hpp"

#include <gtest/gtest.h>

namespace hetscope {
namespace {

using namespace std::chrono_literals;

/// A sampled loop of queries.
class LoopWorkTest : public testing::Test {
 protected:
  PathId callee(const std::string& name, Origin origin = Origin::program) {
    return paths.child(CallTree::root, paths.intern({.name = name, .origin = origin}));
  }

  void add_rounds(int count, PathId between, Duration length, CpuUse use = CpuUse::user) {
    for (int round = 0; round < count; ++round) {
      timeline.push_back(Slice{{now, now + length}, between, true, use});
      timeline.push_back(Slice{{now + length, now + length + 1us}, query});
      now += length + 1us;
    }
  }

  LoopWork measure() { return measure_work(timeline, paths, {Time{}, now}, query); }

  CallTree paths;
  PathId query = callee("cudaEventQuery", Origin::device);
  Timeline timeline;
  Time now{};
};

TEST_F(LoopWorkTest, SleepingYieldingAndGoingRoundAreNoWorkEvenOnACore) {
  add_rounds(100, callee("clock_nanosleep", Origin::system), 50us);
  add_rounds(100, callee("sched_yield", Origin::system), 50us);
  add_rounds(100, callee("poll_all"), 2us);
  EXPECT_EQ(measure().time, 0us);
  EXPECT_TRUE(measure().body.empty());
}

TEST_F(LoopWorkTest, TimeThatSaysNothingOfTheProgramIsNeitherWorkNorRest) {
  add_rounds(10, callee("progress"), 50us);
  add_rounds(10, callee("[unsampled]"), 100us);
  add_rounds(10, callee("[profiler]"), 100us);
  add_rounds(1, callee("progress"), 8ms, CpuUse::preempted);
  add_rounds(10, callee("progress"), 50us);
  EXPECT_EQ(measure().time, 1ms);
  EXPECT_EQ(measure().unknown, 10ms);
  EXPECT_EQ(measure().end, now - 1us);
}

TEST_F(LoopWorkTest, RoundsOfOneLengthDoTheSameHoweverTheirSamplesFall) {
  add_rounds(10, callee("housekeeping"), 300us);
  add_rounds(10, callee("clock_nanosleep", Origin::system), 300us);
  EXPECT_EQ(measure().end, now);
}

TEST_F(LoopWorkTest, AnInterruptDoesNotProlongItsWork) {
  add_rounds(10, callee("task"), 500us);
  const Time end = now - 1us;
  add_rounds(1000, callee("poll_all"), 1us);
  add_rounds(1, callee("poll_all"), 30us);
  EXPECT_EQ(measure().end, end);
}

}  // namespace
}  // namespace hetscope

#include "analysis/index/sampled_time.hpp"

#include <gtest/gtest.h>

#include <array>

namespace hetscope {
namespace {

using namespace std::chrono_literals;

class SampledTime : public testing::Test {
 protected:
  PathId path(std::string_view name) { return paths.child(paths.child(CallTree::root, "main"), name); }
  void sample(Duration at, std::string_view name, ThreadState state = ThreadState::running) {
    thread.samples.push_back({Time{at}, 4ms, path(name), state});
  }
  void call(Duration at, std::string_view name) {
    thread.spans.push_back({{Time{at}, Time{at + 1ms}}, path(name)});
  }

  Duration time_of(std::string_view name, Interval range = {Time{0s}, Time{1h}}) {
    Timeline timeline = exact_timeline(thread.spans);
    PoolKinds pools;
    add_sampled_time(thread, {std::array<const IntervalSet*, 1>{&busy}, wakeups}, paths, pools, timeline);
    Duration total{};
    for (const Slice& slice : timeline) {
      if (slice.path == path(name)) total += slice.time.clip(range).length();
    }
    return total;
  }

  CallTree paths;
  IntervalSet busy;
  std::vector<Time> wakeups;
  Thread thread{.life = {Time{0ms}, Time{100ms}}, .sample_period = 4ms};
};

TEST_F(SampledTime, KeepsTheCodeBeforeAWakeUpApartFromThatAfterIt) {
  for (Duration at = 0ms; at < 100ms; at += 10ms) {
    call(at, "lock");
    wakeups.emplace_back(at + 7ms);
  }
  for (const auto at : {12ms, 24ms, 46ms, 63ms}) sample(at, "under_lock");
  sample(78ms, "outside");
  EXPECT_EQ(time_of("under_lock", {Time{51ms}, Time{57ms}}), 6ms);
  EXPECT_EQ(time_of("outside", {Time{17ms}, Time{20ms}}), 3ms);
}

TEST_F(SampledTime, DividesALongStretchAmongItsSamples) {
  for (const auto at : {10ms, 20ms, 30ms}) sample(at, "a");
  sample(90ms, "b");
  EXPECT_EQ(time_of("a"), 75ms);
  EXPECT_EQ(time_of("b"), 25ms);
}

TEST_F(SampledTime, PoolsShortStretchesByTheCallsAroundThem) {
  for (auto at = 0ms; at < 100ms; at += 5ms) {
    call(at, "upload");
    call(at + 2ms, "launch");
  }
  sample(11500us, "between");
  sample(54ms, "after");
  EXPECT_EQ(time_of("between"), 20ms);
  EXPECT_EQ(time_of("after"), 38ms);  // the last stretch has no call after it
}

TEST_F(SampledTime, AdmitsWhatItDidNotSee) {
  call(0ms, "upload");
  call(99ms, "launch");
  EXPECT_EQ(time_of("[unsampled]"), 98ms);
}

TEST_F(SampledTime, KeepsSamplesOfABusyDeviceOutOfItsIdleTime) {
  busy = IntervalSet{{{Time{0ms}, Time{70ms}}}};
  for (const auto at : {10ms, 20ms, 30ms}) sample(at, "hidden");
  sample(80ms, "exposed");
  EXPECT_EQ(time_of("exposed", {Time{70ms}, Time{100ms}}), 30ms);
}

TEST_F(SampledTime, GivesTimeWithoutACoreToTheRunningCode) {
  sample(10ms, "sleep", ThreadState::blocked);
  sample(50ms, "compute");
  EXPECT_EQ(time_of("sleep"), 4ms);
  EXPECT_EQ(time_of("compute"), 96ms);
}

}  // namespace
}  // namespace hetscope

#include <gmock/gmock.h>

#include "support/sketch.hpp"

namespace hetscope::test {
namespace {

/// Readings every 100 µs from the start.
Meter meter_of(const Sketch::Lane& lane, DeviceId device, std::initializer_list<Microjoules> energies) {
  Meter meter{"meter", device};
  for (const Microjoules energy : energies) {
    const int begin = 100 * static_cast<int>(meter.readings.size());
    meter.readings.push_back({{lane.at(begin), lane.at(begin + 100)}, energy});
  }
  return meter;
}

TEST(EnergyShares, ConcurrentThreadsShareEachInstant) {
  Sketch sketch;
  Sketch::Lane main = sketch.thread(0);
  main.work("long", 200);
  sketch.thread(0).work("short", 50);
  main.shard().meters = {meter_of(main, {}, {1000, 400})};
  const Facts facts = sketch.report();
  EXPECT_EQ(facts.sum("/callpaths", {"short"}, "cpu_uj"), 250);
  EXPECT_EQ(facts.sum("/callpaths", {"long"}, "cpu_uj"), 1150);
  EXPECT_EQ(facts["/energy/cpu_idle_uj"], 0);
}

TEST(EnergyShares, IdlePowerIsFittedWhereNoReadingIsAllIdle) {
  Sketch sketch;
  Sketch::Lane main = sketch.thread(0);
  main.work("prepare", 19);
  const Task task = main.shard().tasks[main.run_kernel("solve", 140)];
  main.work("write", 200);
  // 1 W, and 4 W more in the kernel.
  const auto in_kernel = [&](int from) {
    return static_cast<Microjoules>(task.time.clip({main.at(from), main.at(from + 100)}).length().count() /
                                    1000);
  };
  main.shard().meters = {meter_of(main, task.device, {100 + (4 * in_kernel(0)), 100 + (4 * in_kernel(100))})};
  const Facts facts = sketch.report();
  EXPECT_EQ(facts.sum("/callpaths", {"solve"}, "gpu_uj"), 5 * (in_kernel(0) + in_kernel(100)));
  EXPECT_EQ(facts["/energy/gpu_idle_uj"], 200 - in_kernel(0) - in_kernel(100));
}

TEST(EnergyShares, HostsAddUpButRanksOfOneDoNotAndAMissingHostVoidsTheSum) {
  Sketch sketch;
  for (const char* host : {"a", "a", "b"}) {
    Sketch::Lane lane = sketch.thread(sketch.trace.shards.size());
    lane.work("work", 100);
    lane.shard().host = host;
    lane.shard().meters = {meter_of(lane, {}, {700})};
  }
  EXPECT_EQ(sketch.report()["/energy/cpu_uj"], 1400);
  sketch.trace.shards.back().meters.clear();
  EXPECT_EQ(sketch.report().text("/energy/cpu_uj"), "null");
}

}  // namespace
}  // namespace hetscope::test

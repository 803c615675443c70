#include <gmock/gmock.h>

#include "api/analysis.hpp"
#include "support/kineto_file.hpp"
#include "support/scratch.hpp"
#include "support/sketch.hpp"
#include "sweep/storage.hpp"

namespace hetscope::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// Two sampled threads, which meet at a barrier after each round.
class SampledTeam : public testing::Test {
 protected:
  static constexpr int rounds = 400;
  static Time at(int time) { return Time{std::chrono::microseconds{time}}; }

  SampledTeam() {
    for (const bool is_main : {true, false})
      shard.threads.add({.is_main = is_main, .sample_period = 4ms, .has_system_time = true, .cores = {0, 1}});
  }

  PathId path(const std::string& name, Origin origin = Origin::program) {
    CallTree& paths = run.trace.paths;
    return paths.child(paths.child(CallTree::root, "main"), paths.intern({.name = name, .origin = origin}));
  }

  /// Each works for 1 ms, and the second for `delay` microseconds more.
  void add_round(int delay = 0) {
    Barrier& barrier = shard.barriers.emplace_back();
    const int end = now + 1000 + delay + 1;
    for (const ThreadId id : shard.threads.ids()) {
      const Span span{{at(now + 1000 + (id.index() == 1 ? delay : 0)), at(end)},
                      path("omp barrier", Origin::openmp)};
      shard.threads[id].spans.push_back(span);
      shard.threads[id].life = {at(0), at(end)};
      barrier.push_back(shard.calls.add({span.time, id, span.path, Meaning::synchronise}));
    }
    now = end;
  }

  void sample(std::size_t thread, const std::string& name, CpuUse use = CpuUse::user) {
    shard.threads[ThreadId{thread}].samples.push_back(
        {at(now + 500), 4ms, path(name), ThreadState::running, use});
  }

  /// In every fourth round, the second thread waits 4 ms for its core.
  Facts with_preemptions(CoreLoad load) {
    for (int round = 0; round < rounds; ++round) {
      const bool is_preempted = round % 4 == 3;
      if (round % 4 == 1) {
        sample(0, "work");
        sample(1, "work");
      }
      add_round(is_preempted ? 4000 : 0);
      if (is_preempted) shard.threads[ThreadId{1}].preemptions.push_back({{at(now - 8004), at(now)}, 4ms});
    }
    shard.core_load = load;
    return run.report();
  }

  Sketch run;
  Shard& shard = run.trace.shards.emplace_back();
  int now = 0;
};

TEST_F(SampledTeam, SavesItsShareThoughItsSamplesFellAtOtherTimesOnEachThread) {
  for (int round = 0; round < rounds; ++round) {
    if (round % 4 == 1) {
      sample(0, "work", round % 8 == 1 ? CpuUse::page_faults : CpuUse::user);
      sample(1, "work", round % 8 == 1 ? CpuUse::user : CpuUse::page_faults);
    }
    add_round();
  }
  const Facts facts = run.report();
  ASSERT_EQ(facts.size("/findings"), 2);
  for (const std::string finding : {"/findings/0", "/findings/1"})
    EXPECT_NEAR(static_cast<double>(facts[finding + "/saving_ns"]), 200e6, 5e6);
  EXPECT_EQ(facts.text("/contention"), "null");
}

/// Ranks that work for 1 ms before each of 160 collectives. Each has so many samples in `f`, and then in `g`.
std::int64_t saving_of_f(const std::vector<std::pair<int, int>>& samples) {
  Sketch run;
  for (std::size_t rank = 0; const auto& [in_f, in_g] : samples) {
    Sketch::Lane lane = run.thread(rank++);
    for (int round = 1; round <= 160; ++round) {
      lane.work("unseen", round * 1001 - 1);
      lane.shard().threads[lane.id()].spans.pop_back();
      lane.collective("MPI_Barrier", round * 1001, Flow::all);
    }
    Thread& thread = lane.shard().threads[lane.id()];
    thread.sample_period = 4ms;
    for (int i = 0; i < in_f + in_g; ++i) {
      thread.samples.push_back({lane.at((4 * i + 1) * 1001 + 500), 4ms,
                                run.trace.paths.child(CallTree::root, i < in_f ? "f" : "g")});
    }
  }
  return (160'160 - run.without("f") + 500) / 1000;
}

TEST(SampledRanks, SaveTheirCommonShareThoughEachHasOtherSamples) {
  EXPECT_NEAR(saving_of_f({{14, 26}, {20, 20}, {26, 14}, {20, 20}}), 80, 1);
}

TEST(SampledRanks, OneWithoutSamplesRunsWhatTheOthersDo) {
  EXPECT_NEAR(saving_of_f({{40, 0}, {0, 0}, {40, 0}}), 159, 1);
}

TEST(SampledRanks, ThatRunDifferentCodeStillWaitForEachOther) {
  EXPECT_EQ(saving_of_f({{40, 0}, {0, 40}, {40, 0}}), 0);
}

TEST_F(SampledTeam, MemoryThatOnlyTheSystemsCodeFreesIsNamedByThat) {
  CallTree& paths = run.trace.paths;
  PathId release = CallTree::root;
  for (const char* name : {"_dl_start", "munmap"})
    release = paths.child(release, paths.intern({.name = name, .origin = Origin::system}));
  for (int round = 0; round < rounds; ++round) {
    if (round % 4 == 1) {
      for (const std::size_t thread : {0U, 1U}) sample(thread, "work", CpuUse::repeated_faults);
      if (round == 1)
        shard.threads[ThreadId{0}].samples.back() = {at(now + 500), 4ms, release, ThreadState::running,
                                                     CpuUse::system};
    }
    add_round();
  }
  EXPECT_THAT(run.report().text("/findings/0/advice"), HasSubstr("It is freed in _dl_start."));
}

TEST_F(SampledTeam, APreemptedThreadIsNeitherWorkingNorUnbalanced) {
  const Facts facts = with_preemptions({.time = 800ms});
  EXPECT_EQ(facts.text("/contention/cause"), "rival");
  EXPECT_NEAR(static_cast<double>(facts["/verdict/preemption_ns"]), 400e6, 5e6);
  EXPECT_EQ(facts.sum("/callpaths", {"work"}, "preempted_ns"), 400'000 * us);
  ASSERT_EQ(facts.size("/findings"), 1);
  EXPECT_NEAR(static_cast<double>(facts["/findings/0/saving_ns"]), 400e6, 5e6);
  EXPECT_EQ(facts.text("/patterns/omp_barrier_wait/saving_ns"), "null");
}

TEST_F(SampledTeam, APreemptionAtTheStartOfARangeLiesInIt) {
  Thread& thread = shard.threads[ThreadId{0}];
  thread.life = {at(0), at(20'000)};
  CallTree& paths = run.trace.paths;
  const PathId range = paths.child(path("solve"), paths.intern({.name = "halo", .is_range = true}));
  thread.ranges = {{{at(10'000), at(20'000)}, range}};
  thread.samples = {{at(1000), 4ms, path("prepare")}, {at(19'000), 4ms, range}};
  thread.preemptions = {{{at(8000), at(12'000)}, 4ms}};
  EXPECT_EQ(run.without("halo"), 10'000);
}

TEST_F(SampledTeam, NamesAQuota) {
  EXPECT_THAT(with_preemptions({.time = 800ms, .idle = 800ms, .throttled = 400ms, .quota = 1500})
                  .text("/contention/advice"),
              HasSubstr("A CPU quota of 1.5 cores"));
}

TEST_F(SampledTeam, BlamesNoRivalWhileCoresIdle) {
  EXPECT_EQ(with_preemptions({.time = 800ms, .idle = 800ms}).text("/contention/cause"), "scheduler");
}

TEST_F(SampledTeam, NamesThreadsThatShareACore) {
  for (Thread& thread : shard.threads) thread.cores = {3};
  EXPECT_THAT(with_preemptions({.time = 800ms}).text("/contention/advice"),
              HasSubstr("2 threads share 1 core."));
}

TEST_F(SampledTeam, AComparisonNamesTheRunThatARivalDisturbed) {
  with_preemptions({.time = 800ms});
  Scratch scratch;
  sweep::save_profile(scratch / "busy.json", Analysis{run.trace}.profile());
  shard.threads[ThreadId{1}].preemptions.clear();
  sweep::save_profile(scratch / "quiet.json", Analysis{run.trace}.profile());
  const std::string said = scratch.run("hetscope compare quiet.json busy.json").err;
  EXPECT_THAT(said,
              HasSubstr("busy.json` lost 50% of its steady state in waiting for a core. Other processes"));
  EXPECT_THAT(said, testing::Not(HasSubstr("quiet.json")));
}

/// In each step of 100 ms, a loader reads a batch. Meanwhile the main thread learns the last one in 40 ms,
/// and waits for a core for `delay`.
Facts behind_a_loader(int delay) {
  Sketch run;
  Sketch::Lane main = run.thread(0);
  Sketch::Lane loader = run.thread(0);
  Shard& shard = main.shard();
  for (int begin = 0; begin < 2'000'000; begin += 100'000) {
    const int end = begin + 100'000;
    loader.work("read", end);
    main.work("learn", begin + 40'000 + delay);
    shard.threads[main.id()].preemptions.push_back(
        {{main.at(begin), main.at(begin + 40'000 + delay)}, std::chrono::microseconds{delay}});
    shard.wakeups.push_back(
        {main.call("pthread_cond_wait", end, Meaning::synchronise), loader.id(), loader.at(end)});
    shard.steps.push_back({main.id(), {main.at(begin), main.at(end)}});
  }
  shard.threads[main.id()].sample_period = 4ms;
  shard.threads[main.id()].cores = {0, 1};
  shard.core_load = {.time = 2s};
  return run.report();
}

TEST(Preemption, OffTheCriticalPathDoesNotLowerWhatAChangeSaves) {
  const Facts facts = behind_a_loader(30'000);
  EXPECT_EQ(facts.text("/contention/cause"), "rival");
  EXPECT_EQ(facts["/verdict/preemption_ns"], 0);
  EXPECT_EQ(facts.path("/findings/0").back(), "read");
  EXPECT_NEAR(static_cast<double>(facts["/findings/0/saving_ns"]), 20 * 60e6, 1e6);
}

TEST(Preemption, ALittleOffTheCriticalPathIsNotWorthAWarning) {
  EXPECT_EQ(behind_a_loader(5'000).text("/contention"), "null");
}

TEST(MainLoop, MayMakeEachOfItsCallsTwiceInARow) {
  Sketch run;
  Sketch::Lane lane = run.thread(0);
  for (int end = 1000; end <= 20'000; end += 1000) {
    lane.work("relax", end - 40);
    for (int left = 30; const char* name : {"MPI_Send", "MPI_Send", "MPI_Bcast", "MPI_Bcast"})
      lane.call(name, end - std::exchange(left, left - 10));
  }
  EXPECT_EQ(run.report().size("/steps"), 20);
}

TEST(CpuDevice, AKernelThatTakesTheCoreOfItsLaunchIsNoRival) {
  Sketch run;
  Sketch::Lane lane = run.thread(0);
  for (int end = 2000; end <= 40'000; end += 2000) {
    Shard& shard = lane.shard();
    const Task& task = shard.tasks[lane.run_kernel("stencil", end)];
    // The launch returns only when the kernel has nearly ended, and the wait is short.
    Thread& thread = shard.threads[lane.id()];
    const Time returns = lane.at(end - 10);
    shard.calls[task.launch].time.end = thread.spans.rbegin()[1].time.end = returns;
    shard.calls[CallId{task.launch.index() + 1}].time.begin = thread.spans.back().time.begin = returns;
    thread.preemptions.push_back({{task.time.begin, returns}, returns - task.time.begin});
    thread.sample_period = 4ms;
    thread.cores = {0};
  }
  run.trace.devices[DeviceId{0}].is_cpu = true;
  const Facts facts = run.report();
  EXPECT_EQ(facts.text("/contention"), "null");
  EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
  EXPECT_GT(facts["/verdict/savings/kernels_ns"], facts["/verdict/steady_ns"] * 9 / 10);
}

TEST(HostBar, ShowsTheMainThreadWhileNoThreadThatLaunchesLives) {
  KinetoFile file;
  file.kernel("solve", {4000, 4010}, {4010, 5000});
  file.events.front().replace(file.events.front().find(R"("tid":77)"), 8, R"("tid":78)");
  file.op("prepare", {0, 4000});
  const Facts facts = file.report();
  EXPECT_EQ(facts["/host/working_ns"], 4'000'000);
  EXPECT_EQ(facts["/host/untraced_ns"], 990'000);
}

}  // namespace
}  // namespace hetscope::test

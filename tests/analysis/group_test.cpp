#include <fmt/format.h>
#include <gmock/gmock.h>

#include "analysis/graph/replay.hpp"
#include "analysis/sync/clock_repair.hpp"
#include "importers/load.hpp"
#include "output/json/report.hpp"
#include "support/analysed.hpp"
#include "support/kineto_file.hpp"
#include "support/property.hpp"
#include "support/scratch.hpp"
#include "support/sketch.hpp"
#include "support/thread_group.hpp"
#include "sweep/storage.hpp"

namespace hetscope::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Draws ranks that go through the same kinds of step, at times that need not agree with what they wait for.
class RandomRun {
 public:
  explicit RandomRun(int ranks)
      : ranks_(ranks), jitter_(pick(0, 1) == 0 ? 3 : 90), grain_(pick(0, 1) == 0 ? 1 : 10) {
    const int steps = pick(1, 5);
    std::vector<std::pair<int, int>> body(static_cast<std::size_t>(pick(1, 6)));
    for (auto& [kind, argument] : body) std::tie(kind, argument) = std::pair{pick(0, 8), pick(0, 11)};
    for (int rank = 0; rank < ranks; ++rank) {
      Sketch::Lane lane = sketch.thread(rank, pick(0, 3) == 0 ? pick(-200, 200) : 0);
      for (int now = 0; now < steps * std::ssize(body) * 100; now += 100) {
        const auto [kind, argument] = body[static_cast<std::size_t>(now / 100) % body.size()];
        if (pick(0, 30) > 0) add_step(lane, rank, now, kind, argument);
      }
      lane.work("finish", (steps * static_cast<int>(body.size()) * 100) + between(10, 90));
      add_samples_and_meter(lane, rank);
    }
    if (pick(0, 3) == 0) sketch.trace.health.count(Anomaly::absent_rank);
  }

  Sketch sketch;

 private:
  [[nodiscard]] int between(int low, int high) const { return pick(low, high) / grain_ * grain_; }

  void add_step(Sketch::Lane& lane, int rank, int now, int kind, int argument) const {
    const int middle = now + between(0, 80);
    const int end = std::max(middle + 2, now + 98 - between(0, jitter_));
    lane.work(fmt::format("work {}", pick(0, 1) == 0 ? argument : rank % 2), middle);
    if (kind <= 1) {
      lane.collective("MPI_Reduce", end, static_cast<Flow>(argument % 4), rank == argument % ranks_);
      lane.shard().collectives.back().communicator = kind == 0 ? 0 : 1 + (rank % 2);
      lane.shard().collectives.back().size = 4;
    } else if (kind <= 3) {
      lane.send(kind == 2 ? end - 1 : middle + 1, (rank + argument) % (ranks_ + kind - 2),
                argument % 2 == 0 ? 8 : 1 << 20);
      lane.receive(end, (rank + (12 * ranks_) - argument) % ranks_);
    } else if (kind == 4) {
      lane.receive(end - 1, (rank + 1) % ranks_);  // a circle, where the clocks allow
      lane.send(end, (rank + ranks_ - 1) % ranks_);
    } else if (kind == 8) {
      lane.shard().remote_accesses.push_back(
          {lane.call("MPI_Win", end), 1, pick(0, 3) == 0 ? RemoteAccess::all_ranks : argument % (ranks_ + 1),
           static_cast<RemoteAccess::Stage>(pick(0, 2)), pick(0, 1) == 0});
    } else {
      const TaskId task = lane.run_kernel(fmt::format("kernel {}", kind), end);
      Task& own = lane.shard().tasks[task];
      if (kind == 5) lane.shard().task_work.push_back({task, {1000, 100}});
      if (kind == 6)
        std::tie(own.kind, own.direction, own.bytes) = std::tuple{TaskKind::copy, Direction::to_host, 64};
      if (kind == 7) own.purpose = Purpose::communication;
      if (kind == 7) lane.shard().collectives.push_back({.kernel = task, .communicator = 9});
    }
  }

  static void add_samples_and_meter(Sketch::Lane& lane, int rank) {
    Shard& shard = lane.shard();
    shard.host = fmt::format("host {}", rank % 2);
    Thread& thread = shard.threads[lane.id()];
    const Interval around{lane.at(-500), lane.at(5000)};
    shard.meters.push_back(
        {.name = "package", .readings = {{around, static_cast<Microjoules>(pick(1, 9999))}}});
    for (const DeviceId device : shard.devices)
      shard.meters.push_back({.device = device, .readings = {{around, 777}}});
    if (pick(0, 1) == 0) return;
    thread.sample_period = 20us;
    std::erase_if(thread.spans, [&](const Span& span) {
      const bool is_call = std::ranges::count(shard.calls, span.path, &Call::path) > 0;
      if (!is_call && span.time.length() > 40us) thread.samples.push_back({span.time.begin, 20us, span.path});
      return !is_call;
    });
  }

  int ranks_;
  int jitter_;
  int grain_;  // coarse times make ties
};

/// The report on its first line, and then a prediction and the profile.
std::string report_of(Trace trace, const AnalysisGroup& group = {}) {
  trace.machine.clear();
  Analysis analysis{std::move(trace), {}, group};
  std::string answers = to_json(analysis.report());
  if (const Report& report = analysis.report(); !report.findings.empty())
    answers += to_json(analysis.predict({{report.paths.frame(report.findings.front().path).name, 3}}));
  const Scratch scratch;
  sweep::save_profile(scratch / "profile.json", analysis.profile());
  return answers + content_of(scratch / "profile.json");
}

TEST(GroupAnalysis, GivesTheSameJsonHoweverTheRanksAreSpread) {
  std::set<std::string> seen;
  for_all([&] {
    const Trace whole = RandomRun{pick(1, 7)}.sketch.trace;
    const int size = pick(2, 5);
    std::vector<MemberId> owners(whole.shards.size());
    for (MemberId& owner : owners) owner = MemberId{static_cast<std::size_t>(pick(0, size - 1))};
    const std::string expected = report_of(whole);
    const auto results = on_group(size, [&](const AnalysisGroup& group) {
      Trace part = whole;
      if (!group.is_first()) part.health = {};
      for (std::size_t i = 0; i < owners.size(); ++i) part.shards[i].place = RankId{i};
      std::erase_if(part.shards,
                    [&](const Shard& shard) { return owners[shard.place.index()] != group.self(); });
      return report_of(std::move(part), group);
    });
    for (const std::string& result : results) RC_ASSERT(result == expected);
    const Facts facts{expected.substr(0, expected.find('\n'))};
    for (const std::string& anomaly : facts.anomalies()) seen.insert(anomaly);
    for (std::size_t i = 0; i < facts.size("/findings"); ++i)
      seen.insert(facts.text(fmt::format("/findings/{}/kind", i)));
  });
  EXPECT_THAT(seen, testing::IsSupersetOf({"dropped_edge", "shifted_rank", "effect_before_cause",
                                           "unmatched_message", "late_sender", "late_receiver",
                                           "collective_wait", "kernel", "host_code"}));
}

TEST(Replay, GivesEachChangeWhatItGetsAlone) {
  for_all([&] {
    Trace trace = RandomRun{pick(1, 4)}.sketch.trace;
    const RankDirectory directory{trace, {}};
    const TraceIndex run{trace, directory, repair_clocks(trace, directory)};
    const Graph graph{run, find_steady_state(run, {}), trace.health};
    const auto any_path = [&] {
      return PathId{static_cast<std::size_t>(pick(0, static_cast<int>(trace.paths.size()) - 1))};
    };
    std::vector<std::pair<NodeId, Duration>> delays;
    for (int left = pick(0, 5); left > 0; --left)
      delays.emplace_back(graph.at_or_after(0, ThreadId{0}, run.window.begin + pick(0, 900) * 1us),
                          pick(-20, 20) * 1us);
    std::vector<Change> changes(static_cast<std::size_t>(pick(1, most_critical_paths)));
    for (Change& change : changes) {
      change = {.cuts = {{any_path(), static_cast<Activity>(pick(0, 5)), pick(0, 4) / 4.0}},
                .dropped_waits = {any_path()}};
      if (pick(0, 1) == 0) change.delays.push_back({delays, pick(0, 1) == 0, pick(1, 2) / 2.0});
    }
    const std::vector<Replayed> together =
        replay(graph, trace.paths, changes, ReplayScope::run, changes.size());
    for (std::size_t i = 0; i < changes.size(); ++i) {
      const Replayed alone = replay(graph, trace.paths, {&changes[i], 1}, ReplayScope::run, 1).front();
      RC_ASSERT(together[i].saving.count() == alone.saving.count());
      RC_ASSERT_FALSE(bool{together[i].critical != alone.critical});
    }
  });
}

TEST(Replay, KeepsNoMoreTimesForALongerRun) {
  const auto slots_for = [](int steps) {
    Sketch sketch;
    for (int rank = 0; rank < 3; ++rank) {
      Sketch::Lane lane = sketch.thread(rank);
      for (int now = 0; now < 100 * steps; now += 100) {
        lane.run_kernel("solve", now + 50 + rank);
        lane.collective("MPI_Allreduce", now + 99, Flow::all);
      }
    }
    const RankDirectory directory{sketch.trace, {}};
    const TraceIndex run{sketch.trace, directory, repair_clocks(sketch.trace, directory)};
    return Graph{run, find_steady_state(run, {}), sketch.trace.health}.slot_count();
  };
  EXPECT_LT(slots_for(20'000), slots_for(20) + 10);
}

TEST(GroupAnalysis, BreaksEachCircleOnceThoughItSpansManyWindows) {
  Sketch sketch;
  for (const int rank : {0, 1}) {
    Sketch::Lane lane = sketch.thread(rank);
    for (int now = 0; now < 300'000;) {
      lane.receive(now += 10, 1 - rank);
      for (int launch = 0; launch < 5000; ++launch) lane.run_kernel("solve", now += 20);
      lane.send(now += 10, 1 - rank);
    }
  }
  const Facts facts = sketch.report();
  EXPECT_EQ(facts["/health/dropped_edge"], 3);
  EXPECT_EQ(facts.sum("/critical_path/entries"), facts["/window_ns"]);
  const auto results = on_group(2, [&](const AnalysisGroup& group) {
    Trace part = sketch.trace;
    part.shards = {part.shards[group.self().index()]};
    part.shards.front().place = RankId{group.self().index()};
    return report_of(std::move(part), group);
  });
  EXPECT_TRUE(results.front() == report_of(sketch.trace));
}

std::string report_of(const std::vector<fs::path>& inputs, const AnalysisGroup& group) {
  return report_of(load_trace(inputs, no_progress, group), group);
}

void expect_the_same(const std::vector<fs::path>& inputs, std::initializer_list<std::uint32_t> sizes) {
  const std::string expected = report_of(inputs, {});
  for (const std::uint32_t size : sizes) {
    for (const std::string& result :
         on_group(size, [&](const AnalysisGroup& group) { return report_of(inputs, group); }))
      EXPECT_TRUE(result == expected) << inputs.front() << " on " << size << ": " << result.substr(0, 200);
  }
}

TEST(GroupAnalysis, GivesTheSameJsonForOurFixtures) {
  const fs::path fixtures = SOURCE_FOLDER "/tests/fixtures";
  for (const char* input :
       {"hybrid-v1", "heat-v1", "sources-v1", "limited-v1", "vendors/rocprofv3-csv", "vendors/pytorch.json"})
    expect_the_same({fixtures / input}, {2, 3});
  expect_the_same({fixtures / "vendors/rocprofv3-csv", fixtures / "vendors/rocprofv3-csv"}, {2});
}

TEST(GroupAnalysis, GivesTheSameJsonForTheCorpus) {
  const fs::path corpus = SOURCE_FOLDER "/../shared/corpus/traces";
  if (!fs::exists(corpus)) GTEST_SKIP() << "no corpus";
  for (const char* input :
       {"kineto/two_ranks", "nsys/saxpy_mpi_cuda.sqlite.gz", "nsys/h100_2gpu_1s.sqlite.gz"})
    expect_the_same({corpus / input}, {2});
  for (const fs::path& input : fs::directory_iterator{corpus / "otf2"}) expect_the_same({input}, {3});
}

/// The files' names are not in the order of their ranks, and each has paths of its own.
void write_ranks(Scratch& scratch, int ranks) {
  for (int rank = 0; rank < ranks; ++rank) {
    KinetoFile file;
    file.op(fmt::format("load {}", rank % 5), {0, 10});
    file.kernel("step", {10, 12}, {15, 50});
    file.kernel("ncclKernel_AllReduce", {12, 14}, {50 + rank, 90});
    file.wait_for_stream({14, 92}, 1);
    scratch.write(
        fmt::format("run/{}.json", rank),
        file.json(fmt::format(R"("distributedInfo": {{"rank": {}, "world_size": {}}},)", rank, ranks)));
  }
}

TEST(GroupAnalysis, EachMemberHoldsItsShareOfNeighbouringRanks) {
  Scratch scratch;
  write_ranks(scratch, 12);
  scratch.write("run/notes.txt", "not a trace");
  const auto held = on_group(3, [&](const AnalysisGroup& group) {
    std::string ranks;
    for (const Shard& shard : load_trace(std::array{scratch / "run"}, no_progress, group).shards)
      ranks += fmt::format("{} ", shard.rank.value_or(-1));
    return ranks;
  });
  EXPECT_THAT(held, testing::ElementsAre("0 1 2 3 ", "4 5 6 7 ", "8 9 10 11 "));
  expect_the_same({scratch / "run"}, {2, 5, 13});
}

TEST(GroupAnalysis, AllMembersNameTheFileThatOneCannotRead) {
  Scratch scratch;
  write_ranks(scratch, 3);
  const std::vector inputs{scratch / "run/0.json", scratch.write("run/1.json", ""), scratch / "run/2.json"};
  EXPECT_THAT(on_group(3, [&](const AnalysisGroup& group) { return report_of(inputs, group); }),
              testing::Each(testing::EndsWith("1.json: the file is empty")));
}

}  // namespace
}  // namespace hetscope::test

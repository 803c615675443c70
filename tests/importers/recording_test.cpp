#include <gmock/gmock.h>

#include <random>

#include "base/error.hpp"
#include "format/core_records.hpp"
#include "format/energy_records.hpp"
#include "format/file.hpp"
#include "format/manifest.hpp"
#include "format/stream_records.hpp"
#include "importers/recording/device/device_clock.hpp"
#include "support/facts.hpp"
#include "support/property.hpp"
#include "support/scratch.hpp"

namespace hetscope::test {
namespace {

using namespace std::chrono_literals;
using format::Field;
using format::Operation;

/// An events file with one thread, device and queue. Its times begin at `start`.
struct Events {
  explicit Events(Field flags = 0, Field start_time = 1'000'000) : start(start_time) {
    file.add(format::Process{.time = start, .pid = 7, .sample_period = 4'000'000});
    file.add(format::Thread{1});
    file.add(format::ThreadStart{start, 7, format::Role::main});
    file.add(format::Device{1});
    file.add(format::Queue{start, 1, 1, flags});
  }

  Field name(std::string_view text) {
    file.add(format::Text{++last_id}, text);
    return last_id;
  }
  void call(Operation operation, Field begin, Field end) {
    const Field text = name("call");
    file.add(format::Frame{.id = ++last_id, .name = text});
    file.add(format::Call{start + begin, end - begin, last_id, operation, 1});
  }
  /// The device's clock is a day ahead. The call takes 10 ns and stamps the command at once.
  void kernel(std::string_view text, Field launch, Field begin, Field end) {
    const Field id = name(text);
    file.add(format::Command{id, id});
    call(Operation::kernel, launch, launch + 10);
    file.add(format::Task{id, 86'400'000'000'000 + launch, begin - launch, end - begin});
  }
  Facts report(Field end) {
    file.add(format::Alive{start + end, 1});
    const Scratch scratch;
    file.save(scratch / "a.events");
    return Facts::of(scratch / ".");
  }

  Field start;
  Field last_id = 0;
  format::FileBuilder file;
};

TEST(Recording, TellsOfTimeWithoutACoreThatNoPreemptionExplains) {
  const auto anomalies = [](Field spacing, Field preempted) {
    Events events;
    const Field text = events.name("compute");
    const Field stack = ++events.last_id;
    events.file.add(format::Frame{.id = stack, .name = text});
    for (Field i = 1; i <= 200; ++i)
      events.file.add(
          format::Sample{.time = events.start + (i * spacing), .stack = stack, .weight = 4'000'000});
    if (preempted > 0) events.file.add(format::Preemption{events.start, 200 * spacing, preempted});
    return events.report(200 * spacing).anomalies();
  };
  EXPECT_THAT(anomalies(4'100'000, 0), testing::IsEmpty());
  EXPECT_THAT(anomalies(8'000'000, 0), testing::ElementsAre("partial_source"));
  EXPECT_THAT(anomalies(8'000'000, 800'000'000), testing::IsEmpty());
}

TEST(Recording, AnEventHandleMeansItsLatestCommand) {
  for (const Field start : {Field{0}, Field{1} << 55U}) {
    Events events{format::queue_out_of_order, start};
    events.file.add(format::Event{0xABC});
    events.kernel("old", 0, 20, 900);
    events.file.add(format::Event{0xABC});
    events.kernel("new", 30, 50, 500);
    events.file.add(format::WaitList{0xABC});
    events.call(Operation::wait_events, 100, 510);
    const Facts facts = events.report(1000);
    EXPECT_EQ(facts.sum("/blame/host_wait", {"new"}), 400);
    EXPECT_EQ(facts["/blame/host_wait_ns"], 400);
    EXPECT_THAT(facts.anomalies(), testing::IsEmpty());
  }
}

TEST(Recording, OnNvidiasOpenClPartOfEachLaunchIsTheCostOfTimingIt) {
  const auto overhead = [](Field launch, bool has_meter) {
    constexpr Field launches = 100;
    Events events;
    if (has_meter) events.file.add(format::Meter{.id = 1, .device = 1});
    const Field text = events.name("k");
    const Field stack = ++events.last_id;
    events.file.add(format::Frame{.id = stack, .name = events.name("clEnqueueNDRangeKernel")});
    for (Field i = 0; i < launches; ++i) {
      events.file.add(format::Command{i + 1, text});
      events.file.add(format::Call{events.start + (i * launch), launch, stack, Operation::kernel, 1});
      events.file.add(format::Task{i + 1, i * launch + 1, launch, 100});
    }
    return static_cast<double>(events.report(launches * launch + 200)["/verdict/profiler_overhead_ns"]) /
           launches;
  };
  EXPECT_NEAR(overhead(20'000, true) - overhead(20'000, false), 12'000, 500);
  EXPECT_NEAR(overhead(100'000, true) - overhead(100'000, false), 15'000, 500);
}

TEST(Recording, ABarrierOrdersAnOutOfOrderQueue) {
  Events events{format::queue_out_of_order};
  events.kernel("a", 0, 10, 300);
  events.kernel("b", 10, 20, 200);
  events.file.add(format::Command{99});
  events.call(Operation::barrier, 20, 30);
  events.file.add(format::Event{1});
  events.kernel("c", 30, 300, 400);
  events.file.add(format::WaitList{1});
  events.call(Operation::wait_events, 100, 410);
  const Facts facts = events.report(500);
  EXPECT_EQ(facts.sum("/blame/host_wait", {"a"}), 150);
  EXPECT_EQ(facts.sum("/blame/host_wait", {"b"}), 50);
  EXPECT_EQ(facts.sum("/blame/host_wait", {"c"}), 100);
}

TEST(Recording, NonsenseInIntactChunksGivesAnErrorOrConservedBlame) {
  for_all([] {
    Events events{0, 0};
    events.kernel("k", 0, 5, 20);
    for (int left = pick(1, 80); left > 0; --left) {
      format::Record record{static_cast<format::Kind>(pick(1, static_cast<int>(format::Kind::reading)))};
      for (Field& field : record.fields) field = pick(0, 30) == 0 ? ~Field{0} >> pick(0, 20) : pick(0, 12);
      events.file.add(record, "text");
    }
    const Facts facts = events.report(30);
    RC_ASSERT(facts.sum("/blame/host_wait") == facts["/blame/host_wait_ns"]);
    RC_ASSERT(facts.sum("/blame/device_idle") == facts["/blame/device_idle_ns"]);
  });
}

TEST(DeviceClock, FollowsAnInjectedOffsetAndDrift) {
  for_all([] {
    const Duration offset = std::chrono::seconds{pick(0, 1'000'000)};
    const double drift = pick(-200, 200) * 1e-6;
    const auto device_time = [&](Time time) { return offset + scaled(time.time_since_epoch(), 1 + drift); };

    std::vector<recording::Bracket> brackets;
    std::vector<Time> stamps;
    for (Time now{1s}; now < Time{2s}; now += std::chrono::microseconds{pick(100, 5000)}) {
      stamps.push_back(now + Duration{pick(0, 3000)});
      brackets.push_back({device_time(stamps.back()), {now, stamps.back() + Duration{pick(0, 10'000)}}});
      if (stamps.size() % 50 == 0) brackets.back().host_time.begin -= 4ms;  // the thread lost its core
    }
    const recording::DeviceClock clock{brackets};
    for (const Time stamp : stamps)
      RC_ASSERT(std::chrono::abs(clock.to_host(device_time(stamp)) - stamp).count() < 15'000);
  });
}

// Recordings of every released version must open, whole. Never replace a fixture; add one.
TEST(Recording, OfVersion1Opens) {
  const Facts facts = Facts::of(SOURCE_FOLDER "/tests/fixtures/heat-v1");
  EXPECT_THAT(facts.anomalies(), testing::IsEmpty());
  EXPECT_EQ(facts.text("/parameters/side"), "1024");
  EXPECT_EQ(facts["/totals/kernels"], 160);
  EXPECT_EQ(facts["/totals/bytes_copied"], 80 * 1024 * 1024 * 4);
  EXPECT_EQ(facts["/totals/kernel_ns"], 432'765'807);
  const std::string top = facts.largest("/blame/device_idle");
  EXPECT_EQ(facts.path(top).at(1), "residual");
  EXPECT_EQ(facts.text(top + "/sources/0/file"), "examples/heat.cpp");
}

// Three ranks, of which one ran an OpenMP program first and one had another clock.
TEST(Recording, OfVersion1WithRanksAndThreadsOpens) {
  const Facts facts = Facts::of(SOURCE_FOLDER "/tests/fixtures/hybrid-v1");
  for (const char* kind : {"bad_record", "unknown_record", "unmatched_message", "missing_symbols"})
    EXPECT_THAT(facts.anomalies(), testing::Not(testing::Contains(kind)));
  EXPECT_EQ(facts["/ranks"], 3);
  EXPECT_EQ(facts["/totals/p2p_messages"], 16);
  EXPECT_EQ(facts["/patterns/omp_barrier_wait/count"], 11);
  EXPECT_NEAR(facts["/window_ns"], 1.704e9, 1e7);
  EXPECT_NEAR(facts.sum("/critical_path/entries", {"holding_lock"}), 1e8, 2e7);
}

// A simulated GPU's graphs, copies and energy, then target constructs, ranges, instrumented functions and
// powercap.
TEST(Recording, OfVersion1WithDevicesRegionsAndEnergyOpens) {
  const Facts facts = Facts::of(SOURCE_FOLDER "/tests/fixtures/sources-v1");
  for (const char* kind : {"bad_record", "unknown_record", "launch_without_task", "missing_symbols"})
    EXPECT_THAT(facts.anomalies(), testing::Not(testing::Contains(kind)));
  EXPECT_EQ(facts.sum("/callpaths", {"cudaGraphLaunch", "second"}, "visits"), 10);
  EXPECT_EQ(facts["/totals/bytes_migrated"], 8192);
  EXPECT_EQ(facts.sum("/callpaths", {"omp target nowait", "copy to device"}, "bytes"), 160);
  EXPECT_EQ(facts.sum("/callpaths", {"tiny"}, "visits"), 1'000'000);
  EXPECT_EQ(facts.sum("/callpaths", {"solve", "halo"}, "visits"), 100);
  EXPECT_EQ(facts["/energy/cpu_uj"], 142'920'622);
}

// Two ranks, recorded with --within and --duration while one kept the other waiting.
TEST(Recording, OfVersion1WithLimitsOpens) {
  const Facts facts = Facts::of(SOURCE_FOLDER "/tests/fixtures/limited-v1");
  EXPECT_THAT(facts.anomalies(), testing::ElementsAre("limited_recording"));
  EXPECT_EQ(facts["/window_ns"], 200'000'000);
  EXPECT_EQ(facts.sum("/blame/peer_wait", {"asleep", "usleep"}), 200'000'000);
}

TEST(Recording, OfVersion1WithOnlyAProfileOpens) {
  Scratch scratch;
  const std::string folder = " " SOURCE_FOLDER "/tests/fixtures/profile-v1";
  EXPECT_EQ(Facts{scratch.run("hetscope report --json" + folder).out}["/window_ns"], 679'848'139);
  EXPECT_THAT(scratch.run("hetscope report" + folder).out, testing::StartsWith("ranks late: 680 ms"));
  EXPECT_THAT(scratch.run("hetscope compare --json" + folder + folder).out, testing::HasSubstr("dawdle"));
}

TEST(Recording, WithWrongFieldsAmongItsSourcesStillGivesAReport) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    const Scratch scratch;
    std::filesystem::copy(SOURCE_FOLDER "/tests/fixtures/sources-v1", scratch / "run");
    std::mt19937_64 random{seed};
    for (const std::filesystem::path& file : format::events_files(scratch / "run")) {
      format::FileBuilder changed;
      format::read_records(file, [&](format::Record record, std::string_view bytes) {
        Field& field = record.fields.at(random() % record.fields.size());
        if (record.kind >= format::Kind::mark && random() % 10 == 0)
          field = std::array{Field{0}, field + 1, field - (random() % 10'000'000), random() % 8, random()}.at(
              random() % 5);
        changed.add(record, bytes);
      });
      changed.save(file);
    }
    const Facts facts = Facts::of(scratch / "run");
    EXPECT_EQ(facts.sum("/critical_path/entries"), facts["/window_ns"]) << seed;
  }
}

TEST(Recording, KeepsACudaTaskWhoseLaunchWasNotSeen) {
  constexpr Field stream = format::stream_id(1, 7);
  Events events;
  events.file.add(
      format::Activity{events.start + 100, 500, 42, Operation::kernel, stream, events.name("_Z5strayv")});
  events.file.add(
      format::Call{events.start + 200, 500, 0, Operation::wait_queue, stream, format::call_uses_streams});
  const Facts facts = events.report(1000);
  EXPECT_EQ(facts["/health/task_without_launch"], 1);
  EXPECT_EQ(facts.sum("/blame/host_wait", {"[no launch]", "stray"}), 400);
}

TEST(Recording, GivesAHelpersCudaTasksToTheConstructThatDeferredThem) {
  constexpr Field stream = format::stream_id(1, 7);
  Events events;
  const auto call = [&](const char* name, Operation operation, Field begin, Field end, Field flags,
                        Field errand) {
    const Field text = events.name(name);
    events.file.add(format::Frame{.id = ++events.last_id, .name = text});
    if (errand != 0) events.file.add(format::Errand{errand});
    events.file.add(
        format::Call{events.start + begin, end - begin, events.last_id, operation, stream, flags});
  };
  call("omp target nowait", Operation::defer, 10, 20, 0, 5);
  call("omp taskwait", Operation::wait_deferred, 200, 700, 0, 0);
  events.file.add(format::Thread{2});
  events.file.add(format::ThreadStart{events.start, 8, format::Role::device_runtime});
  events.file.add(format::Correlation{42});
  call("cuLaunchKernel", Operation::kernel, 60, 70, format::call_uses_streams, 5);
  events.file.add(format::Command{1});
  call("omp submit", Operation::kernel, 50, 80, format::call_is_directive, 5);
  call("cuStreamSynchronize", Operation::wait_queue, 90, 650, format::call_uses_streams, 5);
  events.file.add(
      format::Activity{events.start + 100, 500, 42, Operation::kernel, stream, events.name("offloaded")});
  const Facts facts = events.report(1000);
  EXPECT_EQ(facts["/totals/kernels"], 1);
  EXPECT_EQ(facts["/health/untimed_task"], 0);
  EXPECT_EQ(facts["/blame/host_wait_ns"], 400);
  EXPECT_THAT(facts.path("/blame/host_wait/0"), testing::ElementsAre("omp target nowait", "offloaded"));
}

TEST(Recording, WithDamagedOrCutFilesIsReadAndSaysSo) {
  Scratch scratch;
  std::filesystem::copy(SOURCE_FOLDER "/tests/fixtures/heat-v1", scratch / "run");
  const std::string file = "run/" + scratch.run("cd run; printf %s *.events").out;
  std::string bytes = content_of(scratch / file);
  bytes.at(bytes.size() / 2) ^= 1;
  bytes.resize(bytes.size() - 5);
  scratch.write(file, bytes);
  const Facts facts = Facts::of(scratch / "run");
  EXPECT_EQ(facts["/health/bad_bytes"], 1);
  EXPECT_EQ(facts["/health/cut_file"], 1);
  EXPECT_THAT(facts["/totals/kernels"], testing::AllOf(testing::Gt(80), testing::Lt(160)));

  scratch.write(file, "");
  EXPECT_THROW(Facts::of(scratch / "run"), FileError);
}

}  // namespace
}  // namespace hetscope::test

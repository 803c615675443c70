#include "machine/files.hpp"
#include "output/json/report.hpp"
#include "output/text/report.hpp"
#include "support/analysed.hpp"
#include "support/answers.hpp"
#include "support/sketch.hpp"

namespace hetscope::test {
namespace {

using Microseconds = std::map<std::string, std::int64_t>;
using testing::HasSubstr;

/// Those of a process's uses that are not zero.
Microseconds uses_of(const Sketch& sketch, std::size_t process) {
  const Facts facts = sketch.report();
  Microseconds uses;
  for (const std::string_view key : use_keys) {
    if (const std::int64_t time = facts[fmt::format("/ledger/processes/{}/{}_ns", process, key)])
      uses[std::string{key}] = time / 1000;
  }
  return uses;
}

TEST(Cycles, TellsASerialPartFromImbalance) {
  Sketch sketch;
  auto first = sketch.thread(0);
  auto second = sketch.thread(1);
  first.call("MPI_Init", 10);
  first.work("read", 110);
  first.collective("MPI_Bcast", 115, Flow::from_root, true);
  first.work("solve", 215);
  first.collective("MPI_Finalize", 420, Flow::all);
  second.call("MPI_Init", 10);
  second.collective("MPI_Bcast", 115, Flow::from_root);
  second.work("solve", 415);
  second.collective("MPI_Finalize", 420, Flow::all);
  EXPECT_EQ(uses_of(sketch, 0),
            (Microseconds{{"work", 200}, {"control", 15}, {"communication", 5}, {"imbalance", 200}}));
  EXPECT_EQ(uses_of(sketch, 1),
            (Microseconds{{"work", 300}, {"control", 15}, {"communication", 5}, {"serial", 100}}));

  const Efficiencies::Host host = analyse(sketch.trace).cycles.efficiencies().host;
  EXPECT_DOUBLE_EQ(host.parallel, 250.0 / 420);
  EXPECT_DOUBLE_EQ(host.load_balance, 250.0 / 300);
  EXPECT_DOUBLE_EQ(host.communication, 300.0 / 420);
  EXPECT_THAT(unwrapped(to_text(analyse(sketch.trace), {})), HasSubstr("1 1 71% 4% 1% 24% 0% all 2 2 60%"));
}

TEST(Cycles, FollowsAFunctionThroughOtherCallersButNotAHelperOfTwoParts) {
  Sketch sketch;
  auto master = sketch.thread(0);
  auto worker = sketch.thread(1);
  const auto work_under = [&](Sketch::Lane& lane, const char* caller, const char* part, int until) {
    lane.work("spin", until);
    CallTree& paths = sketch.trace.paths;
    lane.shard().threads[lane.id()].spans.back().path =
        paths.child(paths.child(paths.child(CallTree::root, caller), part), "spin");
  };
  work_under(master, "master", "solve", 300);
  work_under(master, "master", "write", 350);
  master.collective("MPI_Barrier", 351, Flow::all);
  work_under(worker, "worker", "solve", 100);
  worker.collective("MPI_Barrier", 351, Flow::all);
  EXPECT_EQ(uses_of(sketch, 1),
            (Microseconds{{"work", 100}, {"communication", 1}, {"imbalance", 200}, {"serial", 50}}));
}

TEST(Cycles, SplitsTheWaitForAMessageByTheMachine) {
  Sketch sketch;
  auto sender = sketch.thread(0);
  auto receiver = sketch.thread(1);
  sender.work("pack", 50);
  sender.send(100, 1, 30'000);
  receiver.receive(100, 0);
  receiver.shard().messages.back().bytes = 30'000;
  EXPECT_EQ(uses_of(sketch, 0), (Microseconds{{"work", 50}, {"communication", 50}}));
  EXPECT_EQ(uses_of(sketch, 1), (Microseconds{{"serial", 50}, {"messages", 50}}));
  EXPECT_EQ(sketch.report().text("/ledger/processes/1/latency_ns"), "null");

  const Hardware hardware{machine::read_profile(SOURCE_FOLDER "/tests/fixtures/machines/node.json")};
  const Facts facts{to_json(analyse(sketch.trace, {}, hardware))};
  EXPECT_NEAR(facts["/ledger/processes/1/latency_ns"], 2000, 1);
  EXPECT_NEAR(facts["/ledger/processes/1/bandwidth_ns"], 30'000, 1);
  receiver.shard().host = "elsewhere";
  EXPECT_EQ(Facts{to_json(analyse(sketch.trace, {}, hardware))}.text("/ledger/processes/1/latency_ns"),
            "null");
}

TEST(Cycles, AThreadThatHasNoWorkYetIdlesForASerialPart) {
  Sketch sketch;
  auto main = sketch.thread(0);
  auto worker = sketch.thread(0);
  main.work("setup", 100);
  main.work("loop", 200);
  const CallId early = main.call("barrier", 302, Meaning::synchronise);
  main.shard().wakeups.push_back({worker.call("idle", 100, Meaning::stand_by), main.id(), main.at(100)});
  worker.work("loop", 300);
  main.shard().barriers.push_back({early, worker.call("barrier", 302, Meaning::synchronise)});
  EXPECT_EQ(sketch.report()["/ledger/processors"], 2);
  EXPECT_EQ(uses_of(sketch, 0),
            (Microseconds{{"work", 400}, {"control", 4}, {"serial", 100}, {"imbalance", 100}}));
  EXPECT_DOUBLE_EQ(analyse(sketch.trace).cycles.efficiencies().host.threads, 400.0 / 604);
}

TEST(Cycles, RatesTheDevicesAndTheHostsWaitForThem) {
  Sketch sketch;
  auto first = sketch.thread(0);
  auto second = sketch.thread(1);
  first.work("prepare", 199);
  first.run_kernel("kernel", 1000);
  second.work("prepare", 599);
  second.run_kernel("kernel", 1000);
  EXPECT_EQ(uses_of(sketch, 0), (Microseconds{{"work", 199}, {"offloaded", 800}, {"control", 1}}));
  const Efficiencies all = analyse(sketch.trace).cycles.efficiencies();
  const Efficiencies::Devices devices = all.devices.value_or(Efficiencies::Devices{});
  EXPECT_DOUBLE_EQ(all.host.offload, 0.399);
  EXPECT_DOUBLE_EQ(devices.parallel, 0.6);
  EXPECT_DOUBLE_EQ(devices.load_balance, 0.75);
  EXPECT_DOUBLE_EQ(devices.orchestration, 0.8);
}

TEST(Cycles, AWaitForACommunicationKernelIsNoUsefulWork) {
  Sketch sketch;
  for (const int late : {0, 300}) {
    auto lane = sketch.thread(late > 0 ? 1 : 0);
    lane.work("step", 99 + late);
    const TaskId kernel = lane.run_kernel("ncclAllReduce", 500);
    lane.shard().tasks[kernel].purpose = Purpose::communication;
    lane.shard().collectives.push_back({.kernel = kernel});
  }
  EXPECT_EQ(uses_of(sketch, 0),
            (Microseconds{{"work", 99}, {"control", 1}, {"communication", 100}, {"imbalance", 300}}));
}

}  // namespace
}  // namespace hetscope::test

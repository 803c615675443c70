// Programs compiled by nvcc run on the simulated GPU, whose activity buffers go through the real CUPTI's
// iterator.

#include "support/stored.hpp"

namespace hetscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(BUILD_FOLDER "/simulated/cuda_cases")) GTEST_SKIP() << "no CUDA 13 toolkit";
  }
};

template <class Run = Recorded>
Run simulated(const std::string& command, const std::string& variables = "") {
  return Run{command,
             "PATH=$BUILD/simulated:$PATH LD_LIBRARY_PATH=$BUILD/simulated HETSCOPE_CUPTI=libcuda.so.1 " +
                 variables};
}

double blame(const Recorded& run, const std::string& kernel) {
  return static_cast<double>(run.facts.sum("/blame/host_wait", {kernel})) / 1e6;
}

/// The host may come late to its wait, but is never blamed for more.
auto milliseconds(double whole) {
  return testing::AllOf(testing::Gt(whole / 2), testing::Lt(whole + 0.1));
}

// The loader hands out the library that it has, to whoever asks for that name later.
TEST_F(Cuda, TheCuptiOfAPythonPackageComesFirstThoughItIsNotLoadedYet) {
  for (const char* wheel : {"cu13/lib/libcupti.so.13", "cuda_cupti/lib/libcupti.so.12"}) {
    Scratch scratch;
    scratch.write("cupti.c",
                  "#include <stdio.h>\n__attribute__((constructor)) void f(void) { puts(\"the wheel's\"); }");
    scratch.write("start.c", R"(#include <dlfcn.h>
      void plugin_main(void) { ((int (*)(void))dlsym(0, "InitializeInjection"))(); })");
    const Outcome outcome = scratch.run(std::string{"wheel=site-packages/nvidia/"} + wheel + R"(
      mkdir -p ${wheel%/*}; cc -shared -fPIC cupti.c -o $wheel; cc -shared -fPIC start.c -o start.so; cp start.so site-packages
      hetscope record -- load_plugin $PWD/site-packages/start.so
      PYTHONPATH=/absent:$PWD/site-packages hetscope record -- load_plugin ./start.so)");
    EXPECT_EQ(outcome.out, "the wheel's\nthe wheel's\n") << outcome.err;
  }
}

TEST_F(Cuda, TheCuptiFitsTheDriverAndMayLieInAToolkitsExtras) {
  Scratch scratch;
  scratch.write(
      "cupti.c",
      "#include <stdio.h>\n__attribute__((constructor)) void f(void) { printf(\"%d\\n\", RELEASE); }");
  scratch.write("driver.c", R"(#include <dlfcn.h>
    #include <stdlib.h>
    int cuDriverGetVersion(int* version) { *version = atoi(getenv("DRIVER")); return 0; }
    void plugin_main(void) { ((int (*)(void))dlsym(0, "InitializeInjection"))(); })");
  const Outcome outcome =
      scratch.run(R"(extras=toolkit/extras/CUPTI/lib64; mkdir -p $extras wheels/nvidia/cu13/lib
    cc -shared -fPIC -DRELEASE=12 cupti.c -o $extras/libcupti.so.12
    cc -shared -fPIC -DRELEASE=13 cupti.c -o wheels/nvidia/cu13/lib/libcupti.so.13
    cc -shared -fPIC driver.c -Wl,-soname,libcuda.so.1 -o driver.so
    for driver in 12040 13000; do
      DRIVER=$driver PYTHONPATH=$PWD/wheels CUDA_HOME=$PWD/toolkit hetscope record -- load_plugin ./driver.so
    done)");
  EXPECT_EQ(outcome.out, "12\n13\n") << outcome.err;
}

TEST_F(Cuda, TheFirstFindingNamesTheFlaw) {
  for (const auto& [example, kind, frame] :
       {std::tuple{"cuda_early_wait", "early_blocking_wait", "cudaDeviceSynchronize"},
        {"cuda_hidden_kernel", "kernel", "short_and_exposed"},
        {"cuda_late_transfer", "late_transfer", "copy to device (pinned)"},
        {"cuda_reallocation", "host_code", "cudaMalloc"},
        {"cuda_small_copies", "consecutive_transfers", "cudaMemcpy"}}) {
    const auto run = simulated<Stored>(example);
    EXPECT_EQ(run.facts.text("/findings/0/kind"), kind) << example;
    EXPECT_THAT(run.facts.path("/findings/0"), testing::Contains(frame));
    EXPECT_EQ(run.facts["/totals/kernels"], run.printed("kernels")) << example;
  }
}

TEST_F(Cuda, AKernelHasItsLaunchingPathAndItsShape) {
  const Recorded run = simulated("cuda_cases shapes");
  // The kernel's stub on the host has its name too, and may catch a sample.
  const std::string kernel = run.facts.node({"main", "shapes", "cudaLaunchKernel", "solver::smooth<float>"});
  EXPECT_EQ(
      run.facts.text(kernel + "/launches"),
      R"([{"block":[32,2,1],"count":1,"grid":[8,4,2],"local_bytes":0,"registers":16,"shared_bytes":1024}])");
  EXPECT_EQ(run.facts["/totals/kernel_ns"], 1'001'500);
  EXPECT_EQ(run.facts.sum("/callpaths", {"cuLaunchKernel"}, "visits"), 0);
  EXPECT_EQ(run.facts.text("/devices/0/name"), "Simulated GPU");
  EXPECT_THAT(run.facts.anomalies(), IsEmpty());
}

TEST_F(Cuda, RecordsEveryKindOfTransfer) {
  const Recorded run = simulated("cuda_cases copies");
  for (const auto& [call, task, bytes] : {std::tuple{"cudaMemcpy", "copy to device (pageable)", 1000},
                                          {"cudaMemcpyAsync", "copy to host (pinned)", 2000},
                                          {"cudaMemcpy", "copy on device", 3000},
                                          {"cudaMemcpyAsync", "copy to host (pageable)", 4000},
                                          {"cudaMemsetAsync", "fill", 5000},
                                          {"cudaMemcpyAsync", "copy on device (managed)", 6000},
                                          {"cuMemsetD8Async", "fill", 7000}}) {
    EXPECT_EQ(run.facts.sum("/callpaths", {"copies", call, task}, "bytes"), bytes) << task;
  }
  EXPECT_EQ(run.facts.sum("/patterns/host_synchronous_offload/entries", {}, "count"),
            2);  // the pageable ones
  EXPECT_EQ(run.facts["/totals/bytes_migrated"], 8192);
}

TEST_F(Cuda, FollowsAReusedEventFromStreamToStream) {
  const auto run = simulated<Stored>("cuda_cases events");
  EXPECT_THAT(blame(run, "first"), milliseconds(60));
  EXPECT_THAT(blame(run, "second"), milliseconds(40));
  EXPECT_EQ(blame(run, "bystander"), 0);
}

TEST_F(Cuda, TheLegacyStreamTakesTurnsWithBlockingOnes) {
  const auto run = simulated<Stored>("cuda_cases legacy_stream");
  for (const char* kernel : {"first", "second", "third"})
    EXPECT_THAT(blame(run, kernel), milliseconds(40)) << kernel;
  EXPECT_EQ(blame(run, "bystander"), 0);
}

TEST_F(Cuda, EachThreadHasItsOwnDefaultStream) {
  const auto run = simulated<Stored>("cuda_cases per_thread_streams");
  EXPECT_THAT(blame(run, "first"), milliseconds(100));
  EXPECT_EQ(blame(run, "bystander"), 0);
}

TEST_F(Cuda, CountsQueriesThatFindWorkUnfinished) {
  const Recorded run = simulated("cuda_cases polling");
  EXPECT_GT(run.printed("unfinished"), 0);
  EXPECT_EQ(run.facts["/patterns/early_test/count"], run.printed("unfinished"));
}

TEST_F(Cuda, ALoopThatQueriesTwoStreamsInTurnWaitsForBoth) {
  const auto run = simulated<Stored>("cuda_cases polling_in_turn");
  EXPECT_THAT(blame(run, "second"), within_15_percent_of(20 * 7));
  EXPECT_EQ(run.facts.path("/findings/0").back(), "first");
  EXPECT_THAT(run.facts["/findings/0/saving_ns"] / 1e6, within_15_percent_of(20 * (16 - 7)));
  EXPECT_THAT(run.facts.text("/findings"), HasSubstr("sleeps between its polls"));
}

TEST_F(Cuda, AThreadThatPollsUntilItsKernelEndsHoldsUpItsJoin) {
  const auto run = simulated<Stored>("cuda_cases polling_thread");
  EXPECT_THAT(run.facts["/verdict/savings/kernels_ns"] / 1e6, within_15_percent_of(10 * (100 + 1.5 - 80)));
  EXPECT_THAT(run.facts.text("/notes"), Not(HasSubstr("told to stop")));
}

TEST_F(Cuda, APollingThreadHoldsUpTheHostOnlyOnceThatHasDoneItsWork) {
  const auto run = simulated<Stored>("cuda_cases polling_thread");
  EXPECT_THAT(run.facts["/host/working_ns"] / 1e6, within_15_percent_of(10 * 80));
  EXPECT_THAT(run.facts["/host/waiting_ns"] / 1e6, within_15_percent_of(10 * (100 - 80)));
  EXPECT_THAT(blame(run, "first"), within_15_percent_of(10 * (100 - 80)));
}

TEST_F(Cuda, AFasterKernelIsHandledEarlierByALoopThatQueriesInTurn) {
  const auto run = simulated<Stored>("cuda_cases handling_in_turn");
  EXPECT_EQ(run.facts.path("/findings/0").back(), "first");
  EXPECT_THAT(run.facts["/findings/0/saving_ns"] / 1e6, within_15_percent_of(10 * (40 - 24)));
}

TEST_F(Cuda, WorkThatOnlyQueriesInPassingDoesNotWait) {
  const auto run = simulated<Stored>("cuda_cases querying_in_passing");
  EXPECT_LT(run.facts["/verdict/savings/kernels_ns"] / 1e6, 1);
  EXPECT_EQ(run.facts["/blame/host_wait_ns"], 0);
  EXPECT_EQ(run.facts.text("/verdict/bound"), "host");
}

TEST_F(Cuda, AGraphsKernelsBelongToItsLaunchAndCapturedOnesAreNotMissed) {
  const auto run = simulated<Stored>("cuda_cases graph");
  EXPECT_EQ(run.facts.sum("/callpaths", {"graph", "cudaGraphLaunch", "second"}, "visits"), 10);
  EXPECT_EQ(run.facts["/totals/kernels"], 20);
  EXPECT_THAT(blame(run, "second"), milliseconds(100));
  EXPECT_EQ(run.facts["/health/launch_without_task"], 0);
}

TEST_F(Cuda, AGraphsEdgesLimitWhatAFasterNodeSaves) {
  for (const char* variables : {"", "SIMULATED_FAULT=reversed_edges"}) {
    const Recorded run = simulated("cuda_cases graph_edges", variables);
    EXPECT_THAT(run.facts.sum("/findings", {"cudaGraphLaunch", "first"}, "saving_ns"), testing::Lt(3'000'000))
        << variables;
    EXPECT_THAT(blame(run, "first"), milliseconds(40));
  }
}

TEST_F(Cuda, AHandleThatIsUsedAgainIsAnotherStream) {
  EXPECT_THAT(blame(simulated("cuda_cases green_stream"), "first"), milliseconds(60));
}

TEST_F(Cuda, AContextsEventFollowsAllItsStreams) {
  const Recorded run = simulated("cuda_cases context_event");
  EXPECT_THAT(blame(run, "first"), milliseconds(60));
  EXPECT_EQ(blame(run, "bystander"), 0);
}

TEST_F(Cuda, TheDriversOverheadIsNoSlowLaunch) {
  const Facts facts = simulated("cuda_cases lazy_loading").facts;
  EXPECT_THAT(facts.sum("/callpaths", {"lazy_loading", "cudaLaunchKernel", "[loading kernels]"}) / 1e6,
              milliseconds(30));
  EXPECT_THAT(blame(simulated("cuda_cases full_buffer"), "crowded"), milliseconds(60));
}

TEST_F(Cuda, MigrationsHaveTheirTimesThoughNothingWasAllocated) {
  const Facts facts = simulated("cuda_cases managed_variable").facts;
  EXPECT_EQ(facts["/totals/bytes_migrated"], 1 << 20);
  EXPECT_EQ(facts.sum("/callpaths", {"migration to device"}), 20'000'750);
  EXPECT_THAT(facts.text("/findings"), HasSubstr("page_migration"));
}

TEST_F(Cuda, WaitsForAStreamOfAnotherGpu) {
  const auto run = simulated<Stored>("cuda_cases two_gpus");
  ASSERT_EQ(run.facts.size("/devices"), 2);
  EXPECT_THAT(blame(run, "first"), milliseconds(60));
  EXPECT_EQ(blame(run, "bystander"), 0);
  EXPECT_EQ(run.facts.sum("/callpaths", {"cudaMemcpyPeerAsync", "copy to peer"}, "bytes"), 9000);
}

TEST_F(Cuda, AFreeWaitsForTheDevice) {
  EXPECT_THAT(blame(simulated<Stored>("cuda_cases freeing"), "first"), milliseconds(60));
}

TEST_F(Cuda, ARangeIsAFrameAboveItsKernels) {
  const Recorded run = simulated("cuda_cases ranges");
  EXPECT_THAT(run.facts.path(run.facts.largest("/callpaths", {"cudaLaunchKernel", "first"})),
              ElementsAre("main", "ranges", "solve", "cudaLaunchKernel", "first"));
}

TEST_F(Cuda, RanksShareAGpuAndTheirCollective) {
  const Recorded run = simulated("mpirun.mpich -np 2 cuda_cases collective");
  ASSERT_EQ(run.facts["/ranks"], 2);
  ASSERT_EQ(run.facts.size("/devices"), 1);
  EXPECT_EQ(run.facts.text("/devices/0/ranks"), "[0,1]");
  EXPECT_EQ(run.facts["/totals/communication_kernel_ns"], 2 * 20'001'500);
  EXPECT_EQ(run.facts["/health/unmatched_message"], 0);
}

TEST_F(Cuda, NcclsPlugInTellsCommunicatorsApart) {
  for (const std::string version : {"v4", "v5"}) {
    const Recorded run =
        simulated("mpirun.mpich -np 4 cuda_cases two_communicators", "NCCL_INTERFACE=" + version);
    EXPECT_EQ(run.facts["/totals/kernels"], 8) << run.outcome.err;
    EXPECT_EQ(run.facts["/health/unmatched_message"], 0) << version;
  }
}

TEST_F(Cuda, KeepsWhatHadEndedWhenTheProgramDid) {
  const Recorded left = simulated("cuda_cases sudden_exit");
  EXPECT_EQ(left.facts["/totals/kernel_ns"], 20'001'500);
  EXPECT_EQ(left.facts["/health/untimed_task"], 1);
  EXPECT_EQ(simulated("cuda_cases killed").facts["/health/launch_without_task"], 1);
  EXPECT_EQ(simulated("cuda_cases main_leaves").facts["/totals/kernel_ns"], 20'001'500);
  EXPECT_EQ(simulated("cuda_cases collective", "SIMULATED_FAULT=stalled_nvml").facts["/totals/kernel_ns"],
            20'001'500);
}

TEST_F(Cuda, NeverFlushesWhileTheProgramRuns) {
  const Recorded run = simulated("cuda_cases long_run", "SIMULATED_FAULT=fatal_flush");
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_EQ(run.facts["/totals/kernels"], 8);
}

TEST_F(Cuda, CountsDroppedRecords) {
  const Recorded run = simulated("cuda_cases shapes", "SIMULATED_FAULT=dropped_records");
  EXPECT_EQ(run.facts["/health/lost_record"], 1);
  EXPECT_EQ(run.facts["/health/launch_without_task"], 1);
}

TEST_F(Cuda, RunsOnAndSaysWhyDeviceDataIsMissing) {
  for (const auto& [variables, cause] : {std::pair{"SIMULATED_FAULT=other_client", "another CUPTI client"},
                                         {"SIMULATED_FAULT=stolen_buffers", "another of its clients"},
                                         {"HETSCOPE_CUPTI=/nowhere/libcupti.so", "/nowhere/libcupti.so"},
                                         {"HETSCOPE_CUPTI=libm.so.6", "lacks cuptiGetVersion"},
                                         {"CUDA_INJECTION64_PATH=/nowhere/tool.so", "names another tool"}}) {
    const Recorded run = simulated("cuda_cases shapes", variables);
    EXPECT_EQ(run.outcome.status, 0) << variables;
    EXPECT_EQ(run.facts["/health/unrecorded_api"] + run.facts["/health/launch_without_task"], 1) << variables;
    EXPECT_THAT(run.facts.text("/notes"), HasSubstr(cause));
  }
}

TEST_F(Cuda, ReportsTheRealCuptisRefusalOfAForeignDriver) {
  const Recorded run{"$BUILD/simulated/cuda_cases shapes", "LD_LIBRARY_PATH=$BUILD/simulated"};
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_THAT(run.facts.text("/notes"), HasSubstr("were not recorded: CUPTI_ERROR_"));
}

TEST_F(Cuda, SaysThatTheRealRuntimeFoundNoDriver) {
  if (std::filesystem::exists("/dev/nvidiactl")) GTEST_SKIP() << "this machine has a driver";
  const Recorded run{"$BUILD/cuda/cuda_early_wait"};
  EXPECT_THAT(run.outcome.err, HasSubstr("CUDA driver version is insufficient"));
  EXPECT_THAT(run.facts.text("/notes"),
              HasSubstr("cuda_early_wait holds CUDA code, but there is no device data"));
}

TEST_F(Cuda, TheCheckForRealGpusPassesItsRehearsalAndCanFail) {
  Scratch scratch;
  const std::string rehearse = "GPU_CHECK_BUILD=$BUILD '" SOURCE_FOLDER "/scripts/gpu-check' --rehearse ";
  const Outcome passed = scratch.run(rehearse + "passed");
  EXPECT_EQ(passed.status, 0) << passed.out << passed.err;
  EXPECT_THAT(scratch.run("tar xf passed/recordings.tar.gz && hetscope report cuda_early_wait").out,
              HasSubstr("60 kernels"));
  const Outcome failed =
      scratch.run("GPU_CHECK_ONLY='start overhead' SIMULATED_FAULT=other_client " + rehearse + "failed");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.out, HasSubstr("another CUPTI client"));
  EXPECT_THAT(failed.out, HasSubstr("| overhead |"));
  EXPECT_EQ(scratch.run("tar xf failed/recordings.tar.gz ./start.errors ./machine.txt").status, 0);
}

TEST_F(Cuda, GivesEachKernelItsEnergy) {
  const Facts facts = simulated<Stored>("cuda_cases long_run").facts;
  const auto joules = [&](const char* kernel) {
    return static_cast<double>(facts.sum("/callpaths", {kernel}, "gpu_uj")) / 1e6;
  };
  EXPECT_THAT(joules("first"), within_15_percent_of(300 * 0.8));
  EXPECT_THAT(joules("second"), within_15_percent_of(300 * 0.4));
  EXPECT_EQ(facts.sum("/callpaths", {}, "gpu_uj") + facts["/energy/gpu_idle_uj"], facts["/energy/gpu_uj"]);
}

TEST_F(Cuda, SaysWhyAGpusEnergyIsNotMeasured) {
  const Facts facts = simulated("cuda_cases events", "SIMULATED_FAULT=no_energy").facts;
  EXPECT_EQ(facts.text("/energy/gpu_uj"), "null");
  EXPECT_EQ(facts.text("/energy/gpu_not_measured"), "NVML: Not Supported");
}

}  // namespace
}  // namespace hetscope::test

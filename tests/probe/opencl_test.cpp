#include "format/manifest.hpp"
#include "importers/load.hpp"
#include "importers/recording/process_log.hpp"
#include "support/stored.hpp"

namespace hetscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

double seconds(std::int64_t nanoseconds) {
  return static_cast<double>(nanoseconds) / 1e9;
}

/// On a cold cache, compiling a kernel at its first launch looks like an idle device.
template <class Run = Recorded>
Run warmed_up(const std::string& command, const std::string& variables = "") {
  return Run{command, variables + " " + command + " >/dev/null; " + variables};
}

TEST(PlantedCauses, HostCodeAndASleepStarveTheDevice) {
  const auto run = warmed_up<Stored>("heat");
  for (const char* cause : {"residual", "read_heater"}) {
    EXPECT_THAT(seconds(run.facts.sum("/blame/device_idle", {"main", cause})),
                within_15_percent_of(run.printed(cause)))
        << cause;
  }
  EXPECT_THAT(run.facts.path(run.facts.largest("/callpaths", {"diffuse"})),
              ElementsAre("main", "advance", "example::launch", "clEnqueueNDRangeKernel", "diffuse"));
}

TEST(PlantedCauses, TheLongestKernelIsHidden) {
  auto run = warmed_up<Stored>("hidden_kernel");
  const double waiting = run.printed("waiting");
  EXPECT_GT(run.facts.seconds_in({"long_and_hidden"}), run.facts.seconds_in({"short_and_exposed"}));
  EXPECT_THAT(seconds(run.facts.sum("/blame/host_wait", {"short_and_exposed"})),
              within_15_percent_of(waiting));
  EXPECT_LT(seconds(run.facts.sum("/blame/host_wait", {"long_and_hidden"})), 0.15 * waiting);
  EXPECT_THAT(run.scratch.run("hetscope report run").out, HasSubstr("The longest kernel, long_and_hidden"));
}

TEST(PlantedCauses, AllocatingAndFreeingInEachStepStarvesTheDevice) {
  const auto run = warmed_up<Stored>("reallocation");
  EXPECT_THAT(seconds(run.facts.sum("/blame/device_idle", {"main", "clCreateBuffer"}) +
                      run.facts.sum("/blame/device_idle", {"main", "clReleaseMemObject"})),
              within_15_percent_of(run.printed("allocating_and_freeing")));
}

TEST(PlantedCauses, TheFirstFindingNamesTheFlaw) {
  for (const auto& [example, kind] :
       {std::pair{"early_wait", "early_blocking_wait"}, std::pair{"small_copies", "consecutive_transfers"}}) {
    EXPECT_EQ(warmed_up<Stored>(example).facts.text("/findings/0/kind"), kind) << example;
  }
}

TEST(OpenCl, CountsEachBufferOfAKernelOnceAndNoneBesideAPointer) {
  const Recorded run{"opencl_cases buffer_arguments"};
  const Trace trace = load_trace(std::array{run.scratch / "run"});
  std::vector<std::uint64_t> sizes;
  for (const auto& [task, bytes] : trace.shards.front().task_buffers) sizes.push_back(bytes);
  EXPECT_EQ(run.facts["/totals/kernels"], 4);
  EXPECT_THAT(sizes, ElementsAre(71'020, 70'300, 70'000));
}

TEST(OpenCl, AKernelIsInDoublePrecisionIfItsSourceHasNoOther) {
  const Recorded run{"opencl_cases precisions"};
  const Trace trace = load_trace(std::array{run.scratch / "run"});
  std::vector<bool> doubles;
  for (const Task& task : trace.shards.front().tasks) {
    if (task.computes()) doubles.push_back(task.has_only_doubles);
  }
  EXPECT_THAT(doubles, ElementsAre(true, false, false));
}

TEST(OpenCl, RecordsEveryKindOfTransferWithItsBytes) {
  const Recorded run{"opencl_cases transfers"};
  EXPECT_EQ(run.outcome.out, "-30\n");  // the failed call's status
  for (const auto& [call, bytes] :
       std::initializer_list<std::pair<const char*, int>>{{"clEnqueueWriteBuffer", 1000},
                                                          {"clEnqueueCopyBuffer", 2000},
                                                          {"clEnqueueFillBuffer", 3000},
                                                          {"clEnqueueReadBuffer", 4000},
                                                          {"clEnqueueReadBufferRect", 32},
                                                          {"clEnqueueMapBuffer", 5000},
                                                          {"clEnqueueUnmapMemObject", 5000},
                                                          {"clEnqueueWriteImage", 32 * 16},
                                                          {"clEnqueueSVMMemcpy", 6000}}) {
    EXPECT_EQ(run.facts.sum("/callpaths", {"main", call}, "bytes"), bytes) << call;
  }
  EXPECT_EQ(run.facts["/totals/copies"], 8);
  EXPECT_EQ(run.facts["/totals/memsets"], 1);
  EXPECT_EQ(run.facts["/patterns/host_synchronous_offload/count"], 5);
  EXPECT_EQ(run.facts["/health/untimed_task"], 0);
  for (const char* call :
       {"clBuildProgram", "clCreateImage", "clSVMAlloc", "clSVMFree", "clReleaseMemObject"}) {
    EXPECT_EQ(run.facts.sum("/callpaths", {call}, "visits"), 1) << call;
  }
}

TEST(OpenCl, MappingSharedMemoryIsAWaitAndNoCopy) {
  const Recorded run{"opencl_cases zero_copy"};
  EXPECT_EQ(run.facts["/totals/copies"], 0);
  EXPECT_EQ(run.facts["/health/untimed_task"], 0);
  EXPECT_GT(run.facts.sum("/blame/host_wait", {"first"}), 0);
}

TEST(OpenCl, SpinningOrPollingUntilAKernelEndsIsAWaitForIt) {
  for (const std::string scenario : {"spinning", "sleeping", "working"}) {
    // Whether the wait is inferred depends on the times, so the fresh run need not be as the stored one.
    Recorded run = warmed_up("opencl_cases " + scenario);
    use_stored(run.scratch / "run", "opencl_cases/" + scenario);
    run.facts = Facts{run.scratch.run("hetscope report run --json").out};
    EXPECT_EQ(run.facts.path("/findings/0").back(), "first") << scenario;
    const Facts answer{run.scratch.run("hetscope whatif run --json --speedup first=2").out};
    EXPECT_THAT(seconds(answer["/baseline_ns"] - answer["/predicted_ns"]),
                within_15_percent_of(seconds(run.facts.sum("/callpaths", {"first"})) / 2))
        << scenario;
  }
}

TEST(OpenCl, AThreadsSleepsAreTimedOnceItHasLaunchedWork) {
  const Recorded run{"opencl_cases sleeps"};
  std::ptrdiff_t sleeps = 0;
  for (const auto& file : format::events_files(run.scratch / "run")) {
    for (const auto& [number, thread] : recording::read_process_log(file).threads)
      sleeps += std::ranges::count(thread.waits, format::Reason::slept, &format::Wait::reason);
  }
  EXPECT_EQ(sleeps, 7);
}

TEST(OpenCl, HidesThatItTurnedProfilingOn) {
  Recorded run{"opencl_cases queue_properties"};
  EXPECT_EQ(run.outcome.out, run.scratch.run("opencl_cases queue_properties").out);
  EXPECT_EQ(run.facts["/totals/kernels"], 4);
}

TEST(OpenCl, BlamesOnlyWhatAWaitNeedsInAnOutOfOrderQueue) {
  const Recorded run = warmed_up("opencl_cases out_of_order");
  EXPECT_GT(run.facts.sum("/blame/host_wait", {"second"}), 0);
  EXPECT_EQ(run.facts.sum("/blame/host_wait", {"first"}), 0);
}

TEST(OpenCl, FollowsAnEventFromOneDeviceToAnother) {
  const auto run = warmed_up<Stored>("opencl_cases two_devices", "POCL_DEVICES='pthread pthread'");
  ASSERT_EQ(run.facts.size("/devices"), 2);
  for (const char* kernel : {"first", "second"}) {
    EXPECT_THAT(seconds(run.facts.sum("/blame/host_wait", {kernel})),
                within_15_percent_of(run.facts.seconds_in({kernel})));
  }
  EXPECT_GT(run.facts.sum("/blame/device_idle", {"[dependency]"}), run.facts["/devices/0/busy_ns"] / 2);
}

TEST(OpenCl, CountsQueriesThatFindWorkUnfinished) {
  Recorded run{"opencl_cases polling"};
  EXPECT_THAT(run.scratch.run("hetscope report run").out, testing::Not(HasSubstr("hidden")));
  EXPECT_EQ(run.facts["/patterns/early_test/count"], run.printed("unfinished"));
}

TEST(OpenCl, AWaitForAUserEventIsADependency) {
  const auto run = warmed_up<Stored>("opencl_cases user_event");
  EXPECT_GT(seconds(run.facts.sum("/blame/host_wait", {"[dependency]"})), 0.25);
  EXPECT_GT(seconds(run.facts.sum("/blame/device_idle", {"[dependency]"})), 0.25);
}

TEST(OpenCl, RecordsALaunchFromACallback) {
  EXPECT_EQ(Recorded{"opencl_cases callback"}.facts["/totals/kernels"], 2);
}

TEST(OpenCl, AWaitThatACallbackEndsIsBlamedOnTheKernel) {
  const auto run = warmed_up<Stored>("opencl_cases relayed");
  const auto in_kernels = static_cast<double>(run.facts["/totals/kernel_ns"]);
  EXPECT_THAT(static_cast<double>(run.facts.sum("/blame/peer_wait", {"first"})),
              within_15_percent_of(in_kernels));
  EXPECT_THAT(static_cast<double>(run.facts.sum("/findings", {"first"}, "saving_ns")),
              within_15_percent_of(in_kernels));
}

TEST(OpenCl, NvidiasEventsArePolledAndGetNoCallbacks) {
  const std::string as_nvidia = R"(echo '#include <CL/cl_layer.h>
    #include <stdlib.h>
    #include <string.h>
    static cl_icd_dispatch own, below;
    static cl_int describe(cl_device_id device, cl_device_info name, size_t room, void* value, size_t* size) {
      const cl_int status = below.clGetDeviceInfo(device, name, room, value, size);
      if (name == CL_DEVICE_VENDOR_ID) *(cl_uint*)value = 0x10DE;
      return status;
    }
    cl_int clGetLayerInfo(cl_layer_info name, size_t room, void* value, size_t* size) {
      *(cl_layer_api_version*)value = CL_LAYER_API_VERSION_100;
      return CL_SUCCESS;
    }
    cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* own_count, const cl_icd_dispatch** table) {
      memcpy(&below, target, count * sizeof(void*));
      own.clGetDeviceInfo = describe;
      own.clSetEventCallback = (void*)abort;
      *own_count = count;
      *table = &own;
      return CL_SUCCESS;
    }' | cc -xc - -shared -fPIC -DCL_TARGET_OPENCL_VERSION=300 -o layer.so; OPENCL_LAYERS=$PWD/layer.so)";
  const Recorded run{"opencl_cases transfers", as_nvidia};
  EXPECT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_EQ(run.facts["/totals/copies"], 8);
  EXPECT_EQ(run.facts["/health/untimed_task"], 0);
  EXPECT_NE(Recorded("opencl_cases callback", as_nvidia).outcome.status, 0);
}

TEST(OpenCl, ACpuDevicesWorkersAreNoHostThreads) {
  const Recorded run = warmed_up("opencl_cases launch_and_finish");
  EXPECT_EQ(run.facts.sum("/callpaths") - run.facts["/totals/kernel_ns"], run.facts["/window_ns"]);
}

TEST(OpenCl, ALaunchThatRunsItsKernelIsAWait) {
  const Recorded run = warmed_up("opencl_cases launch_and_finish", "POCL_DEVICES=basic");
  EXPECT_GT(run.facts["/totals/kernel_ns"], 0);
  EXPECT_EQ(run.facts.sum("/blame/host_wait", {"first"}), run.facts["/totals/kernel_ns"]);
  EXPECT_EQ(run.facts.sum("/callpaths", {"first"}, "overlap_ns"), 0);
}

TEST(OpenCl, LosesNoneOfManyLaunchesAndStaysUnder16BytesEach) {
  Recorded run{"opencl_cases many_launches"};
  EXPECT_EQ(run.facts["/totals/kernels"], 50'000);
  EXPECT_EQ(run.facts["/health/lost_record"], 0);
  EXPECT_LE(std::stoll(run.scratch.run("cat run/* | wc -c").out),
            16 * run.facts.sum("/callpaths", {}, "visits"));
}

TEST(OpenCl, ShowsTheWaitInWhichAProgramWasKilled) {
  const Recorded run{"opencl_cases killed_in_wait"};
  EXPECT_EQ(run.facts["/totals/kernels"], 1);
  EXPECT_EQ(run.facts["/health/untimed_task"], 1);
  EXPECT_GT(run.facts.seconds_in({"main", "clFinish"}), 1.0);
}

TEST(OpenCl, TheLayerSeesAPluginAndDlsymOnce) {
  EXPECT_EQ(Recorded{"load_plugin $PROGRAMS/libopencl_plugin.so"}.facts["/totals/kernels"], 4);
}

TEST(OpenCl, TheWrappersStandInForTheLayer) {
  EXPECT_EQ(Recorded{"env -u OPENCL_LAYERS opencl_cases transfers"}.facts["/totals/copies"], 8);
  EXPECT_EQ(
      Recorded{"env -u OPENCL_LAYERS load_plugin $PROGRAMS/libopencl_plugin.so"}.facts["/totals/kernels"], 3);
}

TEST(OpenCl, TheLayerWorksWithoutThePreload) {
  EXPECT_EQ(Recorded{"env -u LD_PRELOAD opencl_cases transfers"}.facts["/totals/copies"], 8);
}

TEST(OpenCl, ANestedRecordCountsEachCallOnce) {
  Scratch scratch;
  const Outcome outcome = scratch.run(
      "hetscope record -o outer -- hetscope record -o inner -- opencl_cases transfers >&2 && hetscope report "
      "inner --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(Facts{outcome.out}["/totals/copies"], 8);
}

}  // namespace
}  // namespace hetscope::test

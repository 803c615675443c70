// Recordings that scripts/gpu-check made on an NVIDIA H100, with CUDA 13.0, PyTorch 2.11 and JAX 0.11. That
// of JAX lacks the compiler's child processes.

#include "support/recorded.hpp"

namespace hetscope::test {
namespace {

using testing::Contains;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Facts on_h100(const std::string& name) {
  return Facts::of(SOURCE_FOLDER "/tests/fixtures/h100/" + name);
}

double milliseconds(std::int64_t nanoseconds) {
  return static_cast<double>(nanoseconds) / 1e6;
}

TEST(RealGpu, AWaitIsBlamedOnTheKernelsThatItNeeds) {
  const Facts events = on_h100("events");
  EXPECT_THAT(milliseconds(events.sum("/blame/host_wait", {"first"})), DoubleNear(60, 0.5));
  EXPECT_THAT(milliseconds(events.sum("/blame/host_wait", {"second"})), DoubleNear(40, 0.5));
  EXPECT_EQ(events.sum("/blame/host_wait", {"bystander"}), 0);
  EXPECT_THAT(events.anomalies(), IsEmpty());
  EXPECT_THAT(milliseconds(on_h100("green_stream").sum("/blame/host_wait", {"first"})), DoubleNear(60, 0.5));
}

TEST(RealGpu, AGraphHasItsEdgesAndItsConditionalNodes) {
  EXPECT_THAT(milliseconds(on_h100("graph_edges").sum("/findings", {"first"}, "saving_ns")),
              DoubleNear(2, 0.1));
  const Facts loop = on_h100("conditional");
  EXPECT_EQ(loop.sum("/callpaths", {"main", "cudaGraphLaunch", "count_down"}, "visits"), 15);
  EXPECT_THAT(milliseconds(loop.sum("/blame/host_wait", {"count_down"})), DoubleNear(30, 1));
}

TEST(RealGpu, StartingCudaAndLoadingKernelsHaveTheirOwnNames) {
  const Facts facts = on_h100("lazy_loading");
  EXPECT_GT(facts.sum("/callpaths", {"main", "[starting CUDA]"}), facts["/phases/startup_ns"] * 9 / 10);
  EXPECT_GT(facts.sum("/callpaths", {"[loading kernels]"}), 0);
  EXPECT_THAT(facts.text("/callpaths"), Not(HasSubstr("cuLibraryLoadData")));
}

TEST(RealGpu, MigrationsHaveTheirTimes) {
  const Facts facts = on_h100("managed_variable");
  EXPECT_GE(facts["/totals/bytes_migrated"], 1 << 20);
  EXPECT_GT(facts.sum("/callpaths", {"migration to device"}), 0);
}

TEST(RealGpu, TheFirstFindingNamesTheFlaw) {
  EXPECT_EQ(on_h100("cuda_early_wait").text("/findings/0/kind"), "early_blocking_wait");
  EXPECT_EQ(on_h100("cuda_late_transfer").text("/findings/0/kind"), "late_transfer");
}

TEST(RealGpu, PyTorchsBackwardThreadContinuesThePathOfItsCaller) {
  const Facts facts = on_h100("pytorch_ddp");
  const std::int64_t in_backward_pass = facts.sum("/callpaths", {"backward pass"}, "visits");
  EXPECT_GT(in_backward_pass, 600);
  EXPECT_EQ(facts.sum("/callpaths", {"train.<locals>.step", "backward pass"}, "visits"), in_backward_pass);
  EXPECT_EQ(facts.sum("/patterns/lock_wait/entries", {"backward pass", "pthread_cond_wait"}), 0);
  EXPECT_THAT(facts.text("/findings"), Not(HasSubstr("compute on the CPU")));
}

TEST(RealGpu, NeitherTorchrunNorNcclsOpenRangesHoldTheProgram) {
  const Facts facts = on_h100("pytorch_ddp");
  EXPECT_EQ(facts.size("/steps"), 59);
  EXPECT_GT(facts.size("/modules"), 0);
  EXPECT_EQ(facts.sum("/callpaths", {"launch_agent"}), 0);
  EXPECT_LT(facts["/host/untraced_ns"], facts["/window_ns"] / 100) << "`env` started torchrun";
  EXPECT_EQ(facts.sum("/callpaths", {"ncclCommInitRankConfig", "train.<locals>.step"}), 0);
}

TEST(RealGpu, ALaunchCostsTheProfilerSomeMicroseconds) {
  const Facts facts = on_h100("pytorch_ddp");
  EXPECT_GT(facts["/verdict/profiler_overhead_ns"], facts["/totals/kernels"] * us);
}

// The program sleeps for 5 ms in each of 60 steps. Its results come back through callbacks and two threads.
TEST(RealGpu, JaxsLoopIsFoundBehindItsCompilersTrialsAndGetsItsSaving) {
  const Facts facts = on_h100("jax");
  EXPECT_NEAR(facts.size("/steps"), 60, 2);
  EXPECT_LT(facts.size("/callpaths"), 4000);
  EXPECT_THAT(facts.path("/findings/0"), Contains("with_jax.<locals>.read_input"));
  EXPECT_THAT(milliseconds(facts["/findings/0/saving_ns"]), within_15_percent_of(300));
}

// An OpenACC loop, compiled by GCC, that copies two arrays in and one out in each of 40 steps.
TEST(RealGpu, AConstructThatCopiesInEachStepIsToldToKeepItsData) {
  EXPECT_THAT(on_h100("openacc").text("/findings/0/advice"), HasSubstr("a data region around the loop"));
}

}  // namespace
}  // namespace hetscope::test

// Input past a limit, and past the memory: each under a cap on memory and on time.

#include <fmt/format.h>

#include "support/answers.hpp"

namespace hetscope::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class WithinCaps : public testing::Test {
 protected:
  void SetUp() override {
    if (scratch.run("ulimit -v 1500000; hetscope --version").status != 0)
      GTEST_SKIP() << "a sanitizer needs more";
  }

  /// The last line that it says. `input` is a line of the shell that makes the input first.
  std::string refusal(const std::string& arguments, const std::string& input = "true",
                      int kilobytes = 1'500'000) {
    const Outcome outcome = scratch.run(fmt::format(
        "{}\nulimit -v {} -t 60; timeout 120 hetscope {} >/dev/null", input, kilobytes, arguments));
    EXPECT_EQ(outcome.status, 1) << arguments << ": " << outcome.err;
    return outcome.err;
  }

  Scratch scratch;
};

const std::string large_trace =
    "source " SOURCE_FOLDER "/benchmarks/training.sh; training_rank 0 20000 >large.json";

TEST_F(WithinCaps, AnEndlessFileMeetsALimit) {
  for (const std::string command : {"model /dev/zero", "scaling /dev/zero --processors p",
                                    "machine import /dev/zero", "model <(yes 1,2)"})
    EXPECT_THAT(refusal(command), AllOf(HasSubstr("/dev/"), HasSubstr("more than 256 MB")));
  EXPECT_THAT(refusal("report /dev/zero"), HasSubstr("/dev/zero: neither"));
  EXPECT_THAT(refusal("counters --show /dev/zero"), HasSubstr("/dev/zero: it is no result"));
  EXPECT_THAT(refusal("counters --metrics huge -- true", "truncate -s 20G huge"),
              HasSubstr("huge: it holds more than 1 MB"));
}

TEST_F(WithinCaps, TenGigabytesInASmallArchiveMeetALimit) {
  const std::string bomb = R"(
    yes '{"ph":"X","cat":"cpu_op","name":"aten::add","pid":1,"tid":1,"ts":1,"dur":1},' | head -n 130000 | gzip >part.gz
    { echo '{"traceEvents":[' | gzip; for i in {1..1000}; do echo part.gz; done | xargs cat; } >bomb.json.gz)";
  EXPECT_THAT(refusal("report bomb.json.gz", bomb),
              HasSubstr("bomb.json.gz: it unpacks to over 200 times its size"));
}

TEST_F(WithinCaps, DeepNestingMeetsALimit) {
  const std::string brackets = "head -c 3000000 /dev/zero | tr '\\0' '['";
  EXPECT_THAT(refusal("model deep", "{ echo '{\"parameters\":'; " + brackets + "; } >deep"),
              HasSubstr("1024 levels"));
  EXPECT_THAT(refusal("machine import deep"), HasSubstr("32 levels"));
  EXPECT_THAT(refusal("counters --show deep"), HasSubstr("32 levels"));
  EXPECT_THAT(
      refusal("model deep.csv",
              "path=$(yes 'f->' | head -n 200000 | tr -d '\\n'); "
              "{ echo callpath,n,time; for n in 1 2 3 4 5; do echo ${path}f,$n,$n; done; } >deep.csv"),
      AllOf(HasSubstr("deep.csv"), HasSubstr("2000 calls")));
}

TEST_F(WithinCaps, LackOfMemoryNamesTheInputAndTheWayOut) {
  scratch.run(large_trace);
  for (const int kilobytes : {90'000, 120'000, 150'000})
    EXPECT_THAT(refusal("report large.json", "true", kilobytes),
                AllOf(HasSubstr("large.json: there is not enough memory"), HasSubstr("--mpi")));
}

TEST(Memory, OfAControlGroupIsKnownBeforeTheKernelKills) {
  Scratch scratch;
  // It reads the limit from a file, so a file system of the test's own stands in for the kernel's.
  const std::string as_job =
      "unshare --mount --map-root-user sh -ec 'mount -t tmpfs none /sys/fs/cgroup; cd /sys/fs/cgroup; ";
  if (scratch.run(as_job + "grep -q ^0:: /proc/self/cgroup'").status != 0)
    GTEST_SKIP() << "no namespaces here";
  const Outcome outcome = scratch.run(large_trace + "; " + as_job +
                                      "echo 2000000000 >memory.max; echo anon 1990000000 >memory.stat; "
                                      "hetscope report $SCRATCH/large.json'");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("large.json: there is not enough memory"));
}

}  // namespace
}  // namespace hetscope::test

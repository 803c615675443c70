#include "support/counted.hpp"
#include "support/recorded.hpp"

namespace hetscope::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Lambdas, VisitEachItemOnceWithAndWithoutReplay) {
  EXPECT_EQ(Scratch{}.run("for n in 1 2 7; do HETSCOPE_THREADS=$n lambda_cases grid || exit; done").status,
            0);
  const Counted run{"lambda_cases grid"};
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_EQ(run.result.size(), 1);
  EXPECT_EQ(run.first("number")["Passes"], 4);
  EXPECT_EQ(run.first("number")["Items"], (json{5, 7, 3}));
}

TEST(Lambdas, ThatMayWriteElsewhereRunOnce) {
  const Counted run{"lambda_cases unmanaged"};
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_EQ(run.outcome.out, "once\n");
  for (const auto& [kernel, note] : {std::pair{"by_reference", "captures a pointer"},
                                     {"by_pointer", "captures a pointer"},
                                     {"forbidden", "forbids"}})
    EXPECT_THAT(run.first(kernel).value("Note", ""), HasSubstr(note));
}

TEST(Lambdas, HaveTheirSideEffectsOnce) {
  const Counted run{"lambda_cases side_effects"};
  EXPECT_EQ(run.outcome.out, "once\n1 1 1 -1\n");
  EXPECT_EQ(run.first("global")["Passes"], 4);
  EXPECT_EQ(run.first("printing")["Passes"], 4);
  EXPECT_EQ(run.first("making")["Passes"], 1);
  EXPECT_THAT(run.first("shared").value("Note", ""), HasSubstr("cannot write to shared memory"));
}

TEST(Lambdas, UndoNoWriteOfAnotherThreadAndMayWaitForOne) {
  const Counted run{"lambda_cases neighbour", "--passes 4 --patience 2"};
  EXPECT_EQ(run.outcome.out, "20 0 1\n");
  EXPECT_THAT(run.all("add", "Passes"), testing::Contains(4));
  EXPECT_THAT(run.first("ask").value("Note", ""), HasSubstr("did not end in time"));
}

TEST(Lambdas, AForkedChildHasItsOwnWorkersAndItsOwnFile) {
  const Counted run{"lambda_cases forking"};
  EXPECT_EQ(run.outcome.status, 0);
  EXPECT_THAT(run.all("number", "Launch"), ElementsAre(1, 2));
  EXPECT_EQ(json::parse(content_of(run.scratch / "out.json.process2"))["number"].size(), 1);
}

TEST(Lambdas, AProgramThatClosesOurFilesKeepsItsOwn) {
  const Counted run{"lambda_cases closing", "", "kernelDuration perf::TASK-CLOCK"};
  EXPECT_EQ(run.outcome.status, 0) << run.outcome.err;
  EXPECT_THAT(run.all("number", "Launch"), ElementsAre(1, 2, 3));
  for (const json& metrics : run.all("number", "Metrics"))
    EXPECT_NE(metrics.value("perf::TASK-CLOCK", ""), "0");
}

TEST(Lambdas, AreRecordedAsKernels) {
  const Recorded run{"lambda_cases grid"};
  EXPECT_THAT(run.facts.path(run.facts.largest("/callpaths", {"number"})),
              ElementsAre("main", "grid", "hetscope::launch", "number"));
  EXPECT_EQ(run.facts.text("/devices/0/name"), "CPU threads");
  EXPECT_EQ(run.facts["/patterns/host_synchronous_offload/count"], 1);
  EXPECT_THAT(run.facts.anomalies(), testing::IsEmpty());
}

TEST(Lambdas, AreCountedByVariablesAlone) {
  Scratch scratch;
  const std::string variables =
      "echo kernelDuration >m; export HETSCOPE_METRICS=m HETSCOPE_METRICS_OUT=out.json "
      "HETSCOPE_METRICS_PASSES=4;";
  EXPECT_EQ(scratch.run(variables + "flip >/dev/null; flip; jq -c '.flip | map(.Passes)' out.json; ls").out,
            "42 42 42 42 42 42 42 42\n[4]\nm\nout.json\n");
  const Outcome lost = scratch.run(variables + "PATH=/absent $BUILD/examples/flip; echo branchs >m; flip");
  EXPECT_EQ(lost.out, "42 42 42 42 42 42 42 42\n42 42 42 42 42 42 42 42\n");
  EXPECT_THAT(lost.err, HasSubstr("needs hetscope on the PATH"));
  EXPECT_THAT(lost.err, HasSubstr("the nearest is branches"));
}

TEST(Lambdas, TheBuildOfNvccChoosesItsTargetAtRunTime) {
  if (!is_built("cuda/cuda_flip")) GTEST_SKIP() << "no nvcc";
  Counted run{"$BUILD/cuda/cuda_flip", "--passes 4", "kernelDuration", "HETSCOPE_TARGET=cpu"};
  EXPECT_EQ(run.outcome.out, "42 42 42 42 42 42 42 42\n");
  EXPECT_EQ(run.first("flip")["Passes"], 4);
  EXPECT_THAT(run.scratch.run("HETSCOPE_TARGET=cuda flip").err, HasSubstr("nvcc did not compile this"));
}

}  // namespace
}  // namespace hetscope::test

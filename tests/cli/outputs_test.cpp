// What an output may replace, for every command that writes one.

#include <fmt/format.h>

#include "support/answers.hpp"

namespace hetscope::test {
namespace {

using testing::HasSubstr;

const std::string inputs = "cp " SOURCE_FOLDER R"(/tests/fixtures/vendors/pytorch.json trace.json
  printf 'p,time\n1,8\n2,4.1\n4,2.2\n8,1.2\n16,0.7\n' >times.csv
  echo kernelDuration >metrics; echo '{"k": [{"Metrics": {"kernelDuration": "5ns"}}]}' >counts.json
  echo '{"schema": 1, "name": "m", "parts": [{"kind": "host", "figures": {"fp64_flops": 1e9, "memory_bandwidth": 1e9}}]}' >m.json
)";

/// A command that ends in the option for its output, and an input of it.
class Output : public testing::TestWithParam<std::pair<std::string, std::string>> {
 protected:
  void SetUp() override { scratch.run(inputs); }

  Outcome write_to(const std::string& name, const std::string& before = "") {
    const bool runs_program = GetParam().first.starts_with("counters --metrics");
    return scratch.run(
        fmt::format("{} hetscope {} {} {}", before, GetParam().first, name, runs_program ? "-- flip" : ""));
  }

  Scratch scratch;
};

using Case = Output::ParamType;
INSTANTIATE_TEST_SUITE_P(
    EachCommand, Output,
    testing::Values(Case{"report trace.json --html", "trace.json"},
                    Case{"report trace.json --machine m.json --html", "m.json"},
                    Case{"model times.csv --html", "times.csv"},
                    Case{"compare times.csv times.csv --port-machine m.json --html", "m.json"},
                    Case{"scaling times.csv --processors p --machine m.json --html", "m.json"},
                    Case{"machine show m.json --html", "m.json"}, Case{"machine export m.json -o", "m.json"},
                    Case{"machine export m.json --to ert -o", "m.json"},
                    Case{"counters --show counts.json --html", "counts.json"},
                    Case{"counters --metrics metrics -o", "metrics"},
                    Case{"counters --metrics metrics --html", "metrics"},
                    Case{"export trace.json --to perfetto -o", "trace.json"},
                    Case{"export trace.json --to folded -o", "trace.json"},
                    Case{"export trace.json --to csv -o", "trace.json"},
                    Case{"export times.csv --to extrap -o", "times.csv"}),
    [](const auto& test) { return std::to_string(test.index); });

TEST_P(Output, ReplacesAStrangeFileOnlyByForce) {
  scratch.write("out", "my thesis\n");
  const Outcome refused = write_to("out");
  EXPECT_EQ(refused.status, 1);
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, testing::AllOf(HasSubstr("out: it exists already"), HasSubstr("--force")));
  EXPECT_EQ(content_of(scratch / "out"), "my thesis\n");
  EXPECT_EQ(write_to("out --force").status, 0);
  EXPECT_NE(content_of(scratch / "out"), "my thesis\n");
}

TEST_P(Output, ReplacesItsOwnThroughALinkAndKeepsTheMode) {
  ASSERT_EQ(write_to("out").status, 0);
  const std::string first = scratch.run("chmod 600 out; ln -s out link; ln out old; stat -c %i out").out;
  const Outcome again = write_to("link");
  EXPECT_EQ(again.status, 0) << again.err;
  EXPECT_NE(scratch.run("stat -c %i out").out, first);
  EXPECT_EQ(scratch.run("stat -c %a out; readlink link; ls -A | grep -e new -e '^.hetscope'").out,
            "600\nout\n");
}

TEST_P(Output, NeverReplacesAnInput) {
  const std::string& input = GetParam().second;
  const std::string content = content_of(scratch / input);
  scratch.run("ln -s " + input + " link; ln " + input + " twin");
  for (const std::string& name : {"./" + input, std::string{"link"}, std::string{"twin"}}) {
    EXPECT_THAT(write_to(name + " --force").err, HasSubstr("would destroy " + input));
    EXPECT_EQ(content_of(scratch / name), content);
  }
}

TEST(Outputs, AGlobAfterHtmlCostsNoTrace) {
  Scratch scratch;
  const Outcome outcome = scratch.run(inputs +
                                      "mkdir t; cp trace.json t/0.json; cp trace.json t/1.json; "
                                      "hetscope report --html t/*.json; echo $?; cmp t/0.json trace.json");
  EXPECT_EQ(outcome.out, "1\n");
}

TEST(Outputs, OneOfAnotherKindOrAnEditedOneIsTheUsers) {
  Scratch scratch;
  const Outcome outcome = scratch.run(inputs + R"(
    hetscope export trace.json --to csv -o out; hetscope export trace.json --to folded -o out; echo $?
    echo 'my remark' >>out; hetscope export trace.json --to csv -o out; echo $?; tail -n 1 out)");
  EXPECT_EQ(outcome.out, "1\n1\nmy remark\n");
}

TEST(Outputs, TheOldFileStaysIfTheNewOneCannotBeWritten) {
  Scratch scratch;
  const Outcome outcome = scratch.run(inputs + R"(hetscope model times.csv --html page >/dev/null; cp page old
    (ulimit -f 8; hetscope report trace.json --html page >/dev/null; echo $?); cmp page old)");
  EXPECT_EQ(outcome.out, "1\n");
  EXPECT_THAT(outcome.err, HasSubstr("page: File too large"));
}

TEST(Outputs, PipesAndOpenDescriptorsAreWrittenInPlace) {
  Scratch scratch;
  const Outcome outcome = scratch.run(inputs + R"(set -e; write="hetscope export trace.json --to folded -o"
    $write - >expected; test -s expected
    $write /dev/stdout | cmp - expected
    mkfifo pipe; $write pipe & cmp pipe expected
    echo first >log; $write /dev/stdout >>log; $write /dev/fd/3 3>>log
    cmp log <(echo first; cat expected expected); $write /dev/null)");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST(Outputs, APageMayLieInTheFolderThatItIsAbout) {
  const Outcome outcome = Scratch{}.run(
      "hetscope record -o run -- true; for name in page page manifest; do hetscope report run --html "
      "run/$name --force "
      ">/dev/null; echo $?; done");
  EXPECT_EQ(outcome.out, "0\n0\n1\n");
}

TEST(Outputs, EarlierCountsStayUntilThereAreNewOnes) {
  Scratch scratch;
  const Outcome outcome = scratch.run(inputs + R"(count="hetscope counters --metrics metrics -o counts.json"
    cp counts.json old; cp old counts.json.rank7
    $count -- sh -c 'cmp counts.json old; exit 3'; echo $?; cmp counts.json old
    HETSCOPE_METRICS=metrics HETSCOPE_METRICS_OUT=counts.json hetscope record -- false; cmp counts.json old
    $count -- sh -c 'flip >/dev/null; cmp counts.json old'; jq -c keys counts.json; ls counts*)");
  EXPECT_EQ(outcome.out, "3\n[\"flip\"]\ncounts.json\n");
  EXPECT_THAT(outcome.err, HasSubstr("counts.json is still the earlier result"));
}

TEST(Outputs, CountsAndTheirPageNeedTwoNames) {
  const Outcome outcome =
      Scratch{}.run(inputs + "hetscope counters --metrics metrics -o x --html ./x -- flip");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
}

TEST(Outputs, CountingByVariablesAloneSparesAStrangeFile) {
  Scratch scratch;
  const Outcome outcome =
      scratch.run(inputs + "HETSCOPE_METRICS=metrics HETSCOPE_METRICS_OUT=times.csv flip; wc -l <times.csv");
  EXPECT_EQ(outcome.out, "42 42 42 42 42 42 42 42\n6\n");
  EXPECT_THAT(outcome.err, HasSubstr("times.csv: it exists already"));
}

}  // namespace
}  // namespace hetscope::test

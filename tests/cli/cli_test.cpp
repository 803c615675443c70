#include <algorithm>

#include "support/recorded.hpp"

namespace hetscope::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Record, NeverOverwrites) {
  Recorded run{"true"};
  const std::string before = run.scratch.run("md5sum run/*").out;
  const Outcome again = run.scratch.run("hetscope record -o run -- echo ran");
  EXPECT_EQ(again.status, 1);
  EXPECT_EQ(again.out, "");
  EXPECT_THAT(again.err, HasSubstr("run: it exists already"));
  EXPECT_EQ(run.scratch.run("md5sum run/*").out, before);
}

TEST(Record, NumbersItsFoldersAndReportReadsTheNewest) {
  Scratch scratch;
  const Outcome outcome =
      scratch.run("hetscope record true 1; sleep 0.1; hetscope record true 2; hetscope report --json");
  EXPECT_THAT(outcome.err, HasSubstr("reading hetscope-true-2"));
  EXPECT_EQ(Facts{outcome.out}.text("/command"), R"(["true","2"])");
}

TEST(Record, PassesArgumentsAndInputOnUntouched) {
  const Recorded run{R"(printf '<%s>' -o '' '[a,b]' -- --help 'x y')", "", "--param n=1000 --param mesh=a=b"};
  EXPECT_EQ(run.outcome.out, "<-o><><[a,b]><--><--help><x y>");
  EXPECT_EQ(run.facts.text("/parameters"), R"({"mesh":"a=b","n":"1000"})");
  EXPECT_EQ(Recorded("cat", "echo text |").outcome.out, "text\n");
  EXPECT_EQ(Scratch{}.run("hetscope record echo a -- b").out, "a -- b\n");
}

TEST(Record, PassesOnASignal) {
  const Recorded run{
      R"(bash -c 'trap "exit 5" TERM; (kill -TERM $PPID); for i in {1..100}; do sleep 0.1; done')"};
  EXPECT_EQ(run.outcome.status, 5);
}

TEST(Record, WorksFromAndIntoFoldersWithSpaces) {
  Scratch scratch;
  const Outcome outcome = scratch.run(R"(mkdir 'my tools' && cp -r $BUILD/bin $BUILD/lib 'my tools' &&
      'my tools/bin/hetscope' record -o 'my run' -- bash -c 'cd /; opencl_cases transfers' >&2 && hetscope report 'my run' --json)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(Facts{outcome.out}["/totals/copies"], 8);
}

TEST(Record, SaysWhyASetgidProgramCannotBeRecorded) {
  Scratch scratch;
  if (scratch.run("cp $PROGRAMS/stacks own && chgrp 1 own && chmod g+s own").status != 0)
    GTEST_SKIP() << "needs root";
  EXPECT_THAT(scratch.run("hetscope record -- ./own").err, HasSubstr("setuid or setgid"));
}

TEST(Record, LeavesNoFolderForAMissingProgram) {
  Scratch scratch;
  const Outcome outcome = scratch.run("hetscope record -o run -- no-such-program");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("no-such-program: command not found"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "run"));
}

TEST(Usage, MistakesGiveStatus2) {
  Scratch scratch;
  for (const std::string arguments :
       {"", "dance", "record", "record --", "record --rate 0 -- true", "record --fast -- true",
        "record --param n -- true", "report", "report --top many x"}) {
    const Outcome outcome = scratch.run("hetscope " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_NE(outcome.err, "") << arguments;
  }
}

TEST(Report, NamesABadInputAndTheCause) {
  Scratch scratch;
  scratch.write("empty.json", "");
  scratch.write("notes.txt", "Dear diary");
  scratch.write("other.json", R"({"a": 1})");
  scratch.write("cut.json.gz", std::string{"\x1f\x8b\x08\x00\x00\x00", 6});
  scratch.write("newer/manifest", std::string{"HETSCOPE\x03\0\0\0\0\0\0\0", 16});
  std::filesystem::create_directory(scratch / "folder");
  for (const auto& [input, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"missing", "No such file"},
           {"empty.json", "empty"},
           {"notes.txt", "neither a hetscope recording"},
           {"other.json", "traceEvents"},
           {"cut.json.gz", "cut short"},
           {"newer", "use a newer hetscope"},
           {"newer/manifest", "give the folder"},
           {"folder", "holds no files"}}) {
    const Outcome outcome = scratch.run("hetscope report " + input);
    EXPECT_EQ(outcome.status, 1) << input;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(input), HasSubstr(cause)));
  }
}

TEST(Report, FitsOneScreenAndHasNoColourInAPipe) {
  Scratch scratch;
  const Outcome outcome = scratch.run("hetscope report '" SOURCE_FOLDER "/tests/fixtures/heat-v1'");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("is bound by host work"), HasSubstr("heat.cpp:"),
                                 testing::Not(HasSubstr("\x1b"))));
  EXPECT_LE(std::ranges::count(outcome.out, '\n'), 50);
  EXPECT_EQ(outcome.err, "");
}

TEST(Report, FailsIfItsOutputCannotBeWritten) {
  Recorded run{"true"};
  EXPECT_EQ(run.scratch.run("hetscope report run >/dev/full").status, 1);
}

}  // namespace
}  // namespace hetscope::test

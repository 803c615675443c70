// The faults that public bug reports of other trace readers describe, and the limits on input.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/kineto_file.hpp"
#include "support/property.hpp"
#include "support/vendor_files.hpp"

namespace hetscope::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  const std::size_t at = text.find(old);
  if (at == std::string::npos) throw std::logic_error("the fixture lacks " + std::string{old});
  return text.replace(at, old.size(), with);
}

Facts report_of(const std::string& text) {
  return Facts::of(Scratch{}.write("trace", text));
}

Facts pytorch_with(std::string_view old, std::string_view with) {
  return report_of(replaced(content_of(vendor_fixture("pytorch.json")), old, with));
}

/// Of many pieces, which are parsed side by side.
std::string long_trace(int kernels) {
  KinetoFile file;
  for (std::int64_t i = 0; i < kernels; ++i)
    file.kernel("k" + std::to_string(i % 7), {20 * i, 20 * i + 5}, {20 * i + 8, 20 * i + 18});
  return file.json();
}

TEST(Damage, ABadStringIsMendedAndLosesNothing) {
  for (const auto& [written, meant] : std::initializer_list<std::pair<std::string, std::string>>{
           {R"(C:\Users\new\a.py)", R"(C:\Users\new\a.py)"},
           {R"(C:\Users\)", R"(C:\Users\)"},
           {"f(\"x\", \"y\")\n", "f(\"x\", \"y\")\n"},
           {R"({"a"})", R"({"a"})"},
           {"r\xE9lu \xC3\xA9\xFF", "r\uFFFDlu \u00E9\uFFFD"},
           {"a\x01z", "a\x01z"},
           {R"(\ud800)", R"(\ud800)"}}) {
    const Facts facts = pytorch_with("step", written);
    EXPECT_EQ(facts.sum("/blame/host_wait", {meant, "solve"}), 590'000) << written;
    EXPECT_THAT(facts.anomalies(), ElementsAre("bad_bytes")) << written;
    EXPECT_EQ(facts["/health/bad_bytes"], 1) << written;
  }
}

TEST(Damage, ValidButOddJsonChangesNothing) {
  const std::string clean = content_of(vendor_fixture("pytorch.json"));
  const std::string expected = report_of(clean).text("");
  Scratch scratch;
  scratch.write("clean", clean);
  for (const std::string filter :
       {"-c .", "-S .", "--tab '.traceEvents |= reverse'",
        R"(-c '.traceEvents[].args.more = [{"a": "},{\"b\": \\"}, {"b": [[{"c": null}]]}]')"}) {
    EXPECT_EQ(report_of(scratch.run("jq " + filter + " clean").out).text(""), expected) << filter;
  }
  EXPECT_EQ(pytorch_with("4096", "4096, \"GB/s\": inf,").text(""), expected);
  const Facts bare = report_of(scratch.run("jq .traceEvents clean").out);
  EXPECT_EQ(bare.text("/blame"), report_of(clean).text("/blame"));
  EXPECT_THAT(bare.anomalies(), IsEmpty());
}

TEST(Damage, BrokenStructureLosesOnlyItsRecord) {
  for (const auto& [old, with] : std::initializer_list<std::pair<std::string, std::string>>{
           {R"("solve", "pid")", R"("solve, "pid")"},
           {R"("stream": 1, "correlation": 2}})", R"("stream": 1, "correlation": 2})"},
           {R"("dur": 400,)", R"("dur" 400,)"},
           {R"(5000030.000)", "50\0\0\0"s}}) {
    const Facts facts = pytorch_with(old, with);
    EXPECT_EQ(facts["/totals/kernel_ns"], 200'000) << with;
    EXPECT_EQ(facts["/totals/copies"], 1) << with;
    EXPECT_EQ(facts["/health/bad_record"], 1) << with;
    EXPECT_EQ(facts["/health/cut_file"], 0) << with;
  }
  EXPECT_EQ(pytorch_with(R"("Test GPU"}],)", "#").sum("/blame/host_wait", {"step", "solve"}), 590'000);
}

TEST(Damage, ALongFileLosesOnlyWhatTheDamageTouches) {
  constexpr int kernels = 300;
  const std::string clean = long_trace(kernels);
  const auto kernels_in = [&](std::size_t begin, std::size_t end) {
    int count = 0;
    for (std::size_t at = begin; (at = clean.find("\"kernel\"", at)) < end; ++at) ++count;
    return count;
  };
  Scratch scratch;
  for_all([&] {
    const auto at = static_cast<std::size_t>(pick(2000, static_cast<int>(clean.size()) - 2000));
    const auto length = static_cast<std::size_t>(pick(1, 1000));
    const bool is_cut = pick(0, 1) == 1;
    const std::string text =
        is_cut ? clean.substr(0, at) : std::string{clean}.replace(at, length, length, '\0');
    const Facts facts = Facts::of(scratch.write("trace", text));
    const std::int64_t missed =
        kernels - kernels_in(at, is_cut ? clean.size() : at + length) - facts["/totals/kernels"];
    RC_ASSERT(missed >= 0 && missed <= (is_cut ? 1 : 2));  // those at its edges
    RC_ASSERT(facts["/totals/kernel_ns"] == 10'000 * facts["/totals/kernels"]);
    RC_ASSERT(facts[is_cut ? "/health/cut_file" : "/health/bad_bytes"] >= 1);
  });
}

TEST(Damage, TheParallelParserCountsWhatTheScannerWould) {
  const std::string clean = long_trace(300);
  for (const std::string flow : {R"({"ph": "f", "id": 1, "cat": "ac2g"#### "ts": 5})",
                                 R"({"ph": "f", "id": 1#2})", R"({"ph": "f", "args": {"a": "b": [1 2]}})"}) {
    const Facts facts =
        report_of(std::string{clean}.insert(clean.find("{\"ph\"", clean.size() / 2), flow + ","));
    EXPECT_EQ(facts["/totals/kernels"], 300) << flow;
    EXPECT_THAT(facts.anomalies(), ElementsAre("bad_bytes", "bad_record")) << flow;
  }
}

TEST(Damage, ACutRankTakesTheOthersBaseTime) {
  Scratch scratch;
  const std::string clean =
      replaced(content_of(vendor_fixture("pytorch.json")), R"("world_size": 1)", R"("world_size": 2)");
  scratch.write("run/0.json", clean);
  scratch.write("run/1.json", replaced(clean, R"("rank": 0)", R"("rank": 1)").substr(0, clean.size() - 12));
  const Facts facts = Facts::of(scratch / "run");
  EXPECT_EQ(facts["/window_ns"], 1'000'000);
  EXPECT_THAT(facts.anomalies(), ElementsAre("cut_file"));
}

TEST(Damage, ARowOfZerosIsNoProcess) {
  Scratch scratch;
  const Facts facts = Facts::of(make_database(
      scratch, "nsight.sql", "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (0, 0, 0, 0, 0, 0, 0);"));
  EXPECT_EQ(facts["/ranks"], 1);
  EXPECT_THAT(facts.anomalies(), ElementsAre("bad_record"));
}

TEST(Damage, CutAndDamagedPackingIsCounted) {
  Scratch scratch;
  scratch.write("clean", long_trace(3000));
  for (const std::string pack : {"gzip", "zstd"}) {
    const Facts cut = report_of(scratch.run(pack + " <clean | head -c -3000").out);
    EXPECT_THAT(cut["/totals/kernels"], AllOf(testing::Gt(1000), testing::Lt(3000))) << pack;
    EXPECT_EQ(cut["/health/cut_file"], 1) << pack;
    std::string bytes = scratch.run(pack + " <clean").out;
    bytes.back() ^= 1;
    EXPECT_THAT(report_of(bytes).text("/notes"), HasSubstr(pack + " data is damaged"));
    const std::string halves = fmt::format("head -c 9999 clean | {0}; tail -c +10000 clean | {0}", pack);
    EXPECT_EQ(report_of(scratch.run(halves).out)["/totals/kernels"], 3000) << pack;
  }
}

TEST(Damage, ADatabaseLosesOnlyItsDamagedPages) {
  Scratch scratch;
  const std::string clean = content_of(make_database(scratch, "nsight.sql", R"(
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
      SELECT 5002000000 + 1000 * value, 5002000500 + 1000 * value, 0, 7, NULL, 117440512, 4, 8, 64 FROM generate_series(1, 498);)"));
  constexpr std::size_t page = 512;
  const Facts holed = report_of(std::string{clean}.replace(clean.size() - 10 * page, page, page, '\0'));
  EXPECT_THAT(holed["/health/bad_record"], AllOf(testing::Gt(0), testing::Lt(20)));
  EXPECT_EQ(holed["/totals/kernels"] + holed["/health/bad_record"], 500);
  const Facts cut = report_of(clean.substr(0, clean.size() - 10 * page));
  EXPECT_THAT(cut["/totals/kernels"], AllOf(testing::Gt(300), testing::Lt(500)));
  EXPECT_EQ(cut["/health/cut_file"], 1);
}

TEST(Damage, CutFilesOfAmdKeepTheirWholeRecords) {
  for (const std::string name : {"rocprofv3.json", "rocprof-v1.json", "rocprofv3-csv/7_kernel_trace.csv"}) {
    const std::string clean = content_of(vendor_fixture(name));
    const Facts facts = report_of(clean.substr(0, clean.find("5000920000") + 4));
    EXPECT_EQ(facts["/totals/kernel_ns"], 400'000) << name;
    EXPECT_EQ(facts["/health/cut_file"], 1) << name;
  }
}

TEST(Damage, ARowWithoutItsStartIsLost) {
  const Facts facts =
      report_of(replaced(content_of(vendor_fixture("rocprofv3-csv/7_kernel_trace.csv")), "5000030000", ""));
  EXPECT_EQ(facts["/totals/kernel_ns"], 200'000);
  EXPECT_EQ(facts["/health/bad_record"], 1);
}

TEST(Damage, NeitherARankNorAnyCallIsNeeded) {
  EXPECT_THAT(pytorch_with(R"("rank": 0, )", "").anomalies(), IsEmpty());
  KinetoFile file;
  file.op("aten::add", {0, 10});
  EXPECT_EQ(file.report().sum("/critical_path/entries", {"aten::add"}), 10'000);
}

TEST(Damage, NcclIsCommunicationUnderEachOfItsNames) {
  for (const std::string name : {"ncclKernel_AllReduce_RING_LL_Sum_float", "ncclDevKernel_Generic",
                                 "void ncclAllReduceRingLLKernel<1>()"})
    EXPECT_EQ(pytorch_with("solve", name)["/totals/communication_kernel_ns"], 400'000) << name;
}

TEST(Damage, ShortKernelsOnTheEpochKeepTheirNanoseconds) {
  std::string text = replaced(content_of(vendor_fixture("pytorch.json")), R"(5000030.000, "dur": 400)",
                              R"("5000030.001", "dur": 0.027)");
  text = replaced(text, "1700000000000000000", "0");
  for (std::size_t at = 0; (at = text.find("5000", at)) != std::string::npos; at += 16)
    text.insert(at, "171286740");
  const Facts facts = report_of(text);
  EXPECT_EQ(facts["/totals/kernel_ns"], 200'027);
  EXPECT_EQ(facts.sum("/patterns/kernel_startup/entries"), 10'001 + 10'000);
}

TEST(Damage, AGraphsKernelsAreOnTheCriticalPath) {
  KinetoFile file;
  file.kernel("first", {0, 10}, {20, 120});
  file.events.push_back(replaced(replaced(file.events.back(), "first", "second"), "1020", "1121"));
  file.events.front() = replaced(file.events.front(), "cudaLaunchKernel", "cudaGraphLaunch");
  file.call("cudaDeviceSynchronize", {12, 225});
  const Facts facts = file.report();
  EXPECT_EQ(facts.sum("/critical_path/entries", {"cudaGraphLaunch", "first"}), 100'000);
  EXPECT_EQ(facts.sum("/critical_path/entries", {"cudaGraphLaunch", "second"}), 100'000);
}

TEST(Damage, MisorderedSpansNestByTime) {
  KinetoFile file;
  file.op("crossing", {45, 90});
  file.op("inner", {0, 20});
  file.op("outer", {0, 50});
  const Facts facts = file.report();
  EXPECT_EQ(facts.sum("/callpaths", {"outer", "inner"}), 20'000);
  EXPECT_EQ(facts.sum("/critical_path/entries"), 90'000);
  EXPECT_THAT(facts.anomalies(), ElementsAre("crossing_span"));
}

TEST(Damage, AKernelAtTimeZeroDoesNotStretchTheRun) {
  for (const std::string times : {R"(0, "dur": 0)", R"(9000000000000, "dur": 400)"}) {
    const Facts facts = pytorch_with(R"(5000030.000, "dur": 400)", times);
    EXPECT_EQ(facts["/window_ns"], 1'000'000);
    EXPECT_EQ(facts["/totals/kernels"], 2);
    EXPECT_EQ(facts["/health/untimed_task"], 1);
  }
}

TEST(Damage, AKernelBeforeItsLaunchKeepsItsLaunch) {
  const Facts facts = pytorch_with("5000030.000", "5000005");
  EXPECT_EQ(facts.sum("/callpaths", {"cudaLaunchKernel", "solve"}), 600'000);
  EXPECT_THAT(facts.anomalies(), ElementsAre("repaired_clock", "task_before_launch"));
}

TEST(Damage, OverlappingTasksAreBusyOnceAndLeaveNoGap) {
  const Facts facts = pytorch_with(R"("dur": 400)", R"("dur": 420)");
  EXPECT_EQ(facts["/totals/kernel_ns"], 620'000);
  EXPECT_EQ(facts["/devices/0/busy_ns"], 640'000);
  EXPECT_EQ(facts["/health/overlapping_tasks"], 1);
}

TEST(Damage, AVersionedTableIsFoundAndAKernelNeedsNoCall) {
  Scratch scratch;
  const Facts facts =
      Facts::of(make_database(scratch, "nsight.sql", R"(ALTER TABLE NVTX_EVENTS RENAME TO NVTX_EVENTS_V2;
    DELETE FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE correlationId = 20;)"));
  EXPECT_EQ(facts.sum("/callpaths", {"step", "solve"}), 200'000);
  EXPECT_EQ(facts.sum("/callpaths", {"[no launch]", "solve"}), 400'000);
}

TEST(Limits, WhatIsPastThemIsRefusedWithinCapsOnMemoryAndTime) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "ASan cannot run under a cap on memory";
#endif
  Scratch scratch;
  const std::string start = R"(printf '{"traceEvents": [{"a": ';)";
  for (const auto& [source, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"truncate -s 300G in", "more than 256 GB"},
           {"(" + start + "yes [ | head -n 100000) >in", "nests over 1000 deep"},
           {"(" + start + "head -c 200M /dev/zero) | zstd >in", "200 times its size"},
           {"(printf 'SQLite format 3'; head -c 200M /dev/zero) | zstd >in", "200 times its size"},
           {"(" + start + ") >in; truncate -s 100G in", "a record of over 128 MB"},
           {"echo Kernel_Name,Start_Timestamp >in; truncate -s 100G in", "a line of over 128 MB"}}) {
    const Outcome outcome =
        scratch.run("rm -f in; " + source + "; ulimit -d 1000000 -t 20; hetscope report in");
    EXPECT_EQ(outcome.status, 1) << source;
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("in: "), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace hetscope::test

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/answers.hpp"
#include "support/vendor_files.hpp"

namespace hetscope::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

void expect_the_run(const Facts& facts) {
  EXPECT_EQ(facts["/window_ns"], 1'000'000);
  EXPECT_EQ(facts["/totals/kernel_ns"], 600'000);
  EXPECT_EQ(facts["/totals/copy_ns"], 30'000);
  EXPECT_EQ(facts.sum("/blame/host_wait", {"step", "solve"}), 590'000);
  EXPECT_EQ(facts.sum("/blame/device_idle", {"step"}), 340'000);
  EXPECT_EQ(facts["/patterns/host_synchronous_offload/count"], 1);
  EXPECT_EQ(facts.text("/verdict/bound"), "kernels");
}

Facts nsight(const std::string& more) {
  Scratch scratch;
  return Facts::of(make_database(scratch, "nsight.sql", more));
}

TEST(Vendors, EachLayoutGivesTheSameAnswerPlainOrPacked) {
  for (const std::string name :
       {"pytorch.json", "nsight.sql", "rocpd.sql", "rpd.sql", "rocprofv3.json", "rocprof-v1.json"}) {
    SCOPED_TRACE(name);
    Scratch scratch;
    const auto file = name.ends_with(".sql") ? make_database(scratch, name) : vendor_fixture(name);
    const std::string bytes = content_of(file);
    const auto plain = scratch.write("in/odd name?#%", bytes);
    ASSERT_EQ(scratch.run("cat in/* | gzip >a && cat in/* | zstd >b").status, 0);
    const Facts facts = Facts::of(plain);
    expect_the_run(facts);
    EXPECT_THAT(facts.text(""), Not(HasSubstr("hunter2")));
    EXPECT_EQ(Facts::of(scratch / "a").text(""), facts.text(""));
    EXPECT_EQ(Facts::of(scratch / "b").text(""), facts.text(""));
    EXPECT_EQ(Facts{scratch.run("cat in/* | hetscope report /dev/stdin --json").out}.text(""),
              facts.text(""));
    EXPECT_EQ(content_of(plain), bytes);
    EXPECT_EQ(scratch.run("ls -A in").out, "odd name?#%\n");
  }
}

TEST(Vendors, AMigrationThatTheProgramAsksForBelongsToItsCall) {
  const Facts facts = nsight(R"(
    INSERT INTO StringIds VALUES (90, 'cudaMemPrefetchAsync_v8000');
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (5000500000, 5000690000, 117440519, 35, 90, 0, NULL);
    ALTER TABLE CUPTI_ACTIVITY_KIND_MEMCPY ADD migrationCause;
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (5000100000, 5000110000, 0, 0, 0, 117440512, 4096, 11, 4, 4, 2),
      (5000510000, 5000590000, 0, 0, 0, 117440512, 8192, 12, 4, 4, 1),
      (5000591000, 5000671000, 0, 0, 0, 117440512, 8192, 12, 4, 4, 1);)");
  EXPECT_EQ(facts["/totals/migrations"], 1);
  EXPECT_EQ(facts.sum("/critical_path/entries", {"cudaMemPrefetchAsync", "prefetch to host"}), 160'000);
}

TEST(Vendors, RocprofsLanesAreNoProcesses) {
  Scratch scratch;
  scratch.write("early.json", content_of(vendor_fixture("rocprof-v1.json")));
  const char* const name_lanes =
      R"(jq '.traceEvents |= map(if .ph == "X" then .args.pid = .pid else . end)')";
  ASSERT_EQ(scratch.run(std::string{name_lanes} + " early.json >late.json").status, 0);
  expect_the_run(Facts::of(scratch / "late.json"));
}

TEST(Vendors, JoinsTheCsvFilesOfEachProcess) {
  Scratch scratch;
  std::filesystem::copy(vendor_fixture("rocprofv3-csv"), scratch / "run");
  const Facts facts = Facts::of(scratch / "run");
  expect_the_run(facts);
  EXPECT_EQ(facts.text("/devices/0/name"), "Test GPU");
  EXPECT_EQ(facts[facts.node({"step", "hipLaunchKernel", "solve"}) + "/launches/0/grid/0"], 8);
  ASSERT_EQ(
      scratch.run("cd run; for f in 7_*; do tr , ';' <$f | sed 's/$/\\r/' | gzip >8${f#7}.gz; done").status,
      0);
  const Facts both = Facts::of(scratch / "run");
  EXPECT_EQ(both["/ranks"], 2);
  EXPECT_EQ(both.sum("/blame/host_wait", {"solve"}), 2 * 590'000);
}

TEST(Vendors, RefusesTimesThatASpreadsheetRounded) {
  Scratch scratch;
  scratch.write(
      "k.csv",
      "Kind,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,1,k,3.4E+14,3.4E+14\n");
  EXPECT_THAT(scratch.run("hetscope report k.csv").err, AllOf(HasSubstr("k.csv"), HasSubstr("rounded")));
}

TEST(Vendors, ARunInTwoFormatsCountsOnce) {
  const Scratch scratch;
  std::filesystem::copy(vendor_fixture("rocprofv3-csv"), scratch / "run");
  std::filesystem::copy(vendor_fixture("rocprofv3.json"), scratch / "run");
  const Facts facts = Facts::of(scratch / "run");
  expect_the_run(facts);
  EXPECT_EQ(facts["/health/skipped_file"], 5);
}

TEST(Vendors, OtherFilesInAFolderDisplaceNoTrace) {
  Scratch scratch;
  scratch.write("run/results.json", content_of(vendor_fixture("rocprof-v1.json")));
  scratch.write("run/metrics.jsonl", "{\"loss\": 2}\n{\"loss\": 1}\n");
  ASSERT_EQ(scratch.run("cd run; gzip -k results.json; sqlite3 results.db 'CREATE TABLE HIP (a)'").status, 0);
  const Facts facts = Facts::of(scratch / "run");
  expect_the_run(facts);
  EXPECT_EQ(facts["/health/skipped_file"], 3);
}

TEST(Vendors, ConvertedCsvFilesHoldSeveralProcesses) {
  Scratch scratch;
  std::filesystem::copy(vendor_fixture("rocprofv3-csv"), scratch / "run");
  const Outcome made = scratch.run(R"(cd run; mv 7_hip_api_trace.csv 7_regions_trace.csv
    for f in *; do sed -i '1s/^/Guid,/; 2,$s/.*/a,&\nb,&/' $f; done)");
  ASSERT_EQ(made.status, 0);
  const Facts facts = Facts::of(scratch / "run");
  EXPECT_EQ(facts["/ranks"], 2);
  EXPECT_EQ(facts.sum("/blame/host_wait", {"step", "solve"}), 2 * 590'000);
}

TEST(Vendors, ADatabasesLogIsReadAndLeftAlone) {
  Scratch scratch;
  make_database(scratch, "nsight.sql");
  ASSERT_EQ(
      scratch
          .run(
              R"(mkdir in; sqlite3 trace.db 'PRAGMA journal_mode = WAL' "UPDATE TARGET_INFO_GPU SET name = 'Later'" \
    '.shell cp trace.db trace.db-wal in')")
          .status,
      0);
  EXPECT_EQ(Facts::of(scratch / "in/trace.db").text("/devices/0/name"), "Later");
  EXPECT_EQ(scratch.run("ls in").out, "trace.db\ntrace.db-wal\n");
}

TEST(Vendors, SaysWhatASourceLacks) {
  const Facts kernels = Facts::of(vendor_fixture("rocprofv3-csv/7_kernel_trace.csv"));
  EXPECT_THAT(kernels.text("/notes"), AllOf(HasSubstr("no API calls"), HasSubstr("--hip-trace")));
  EXPECT_EQ(kernels.text("/patterns/early_blocking_wait/measured"), "false");
  EXPECT_THAT(Facts::of(vendor_fixture("rocprofv3-csv/7_hip_api_trace.csv")).text("/notes"),
              HasSubstr("--kernel-trace"));
  const Facts no_copies = nsight("DROP TABLE CUPTI_ACTIVITY_KIND_MEMCPY;");
  EXPECT_THAT(no_copies.text("/notes"), HasSubstr("no copies"));
  EXPECT_EQ(no_copies.sum("/blame/host_wait", {"solve"}), 590'000);
}

TEST(Nsight, AnyTableMayBeMissing) {
  Scratch scratch;
  const std::string stacks = content_of(vendor_fixture("nsight-stacks.sql"));
  make_database(scratch, "nsight.sql", stacks);
  std::istringstream tables{scratch.run("sqlite3 trace.db .tables").out};
  int count = 0;
  for (std::string table; tables >> table; ++count) {
    const Facts facts = nsight((stacks + "DROP TABLE ").append(table) + ";");
    EXPECT_EQ(facts["/totals/kernels"], table.ends_with("KERNEL") ? 0 : 2) << table;
    EXPECT_EQ(facts.sum("/critical_path/entries"), facts["/window_ns"]) << table;
  }
  EXPECT_EQ(count, 15);
}

TEST(Nsight, NamesCallersFromChainsSamplesAndSystemCalls) {
  const Facts facts = nsight(content_of(vendor_fixture("nsight-stacks.sql")));
  expect_the_run(facts);
  EXPECT_EQ(facts[facts.node({"step", "main", "advance", "cudaLaunchKernel"}) + "/visits"], 1);
  EXPECT_EQ(facts.sum("/blame/device_idle", {"step", "main", "check"}), 80'000);
  EXPECT_EQ(facts.sum("/blame/device_idle", {"step", "[off the CPU]"}), 40'000);
  EXPECT_EQ(facts.sum("/blame/device_idle", {"step", "main", "read"}), 100'000);
  EXPECT_THAT(facts.text("/callpaths"), AllOf(Not(HasSubstr("ioctl")), Not(HasSubstr("poll"))));
}

/// A kernel runs for 400 ms, while the host has a sample in each millisecond and makes no call for a second.
std::string sampled_silence(int samples_in_first_function) {
  return content_of(vendor_fixture("nsight-stacks.sql")) + fmt::format(R"(
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (5001000000, 5001010000, 117440519, 60, 1, 0, NULL),
      (6001000000, 6001010000, 117440519, 70, 3, 0, NULL);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (5001020000, 5401020000, 0, 7, 60, 117440512, 4, 8, 64);
    WITH RECURSIVE ms(n) AS (SELECT 0 UNION SELECT n + 1 FROM ms WHERE n < 998)
      INSERT INTO COMPOSITE_EVENTS SELECT IIF(n < {}, 1, 9), 5001500000 + n * 1000000, 117440519, 1 FROM ms;
    INSERT INTO SAMPLING_CALLCHAINS VALUES (9, 0, 15, 10), (9, 1, 14, 10);)",
                                                                       samples_in_first_function);
}

TEST(Nsight, SamplesTellASpinFromTheWorkThatFollowsIt) {
  const auto spinning = [](int samples) {
    return nsight(sampled_silence(samples)).sum("/callpaths", {"check", "spin wait"});
  };
  EXPECT_NEAR(spinning(400), 400e6, 1e6);
  EXPECT_EQ(spinning(380), 0);
  EXPECT_EQ(spinning(420), 0);
}

TEST(Nsight, ASpinMayShareItsFunctionWithTheWorkThatFollowsIt) {
  const auto output = [](const std::string& command, int samples) {
    Scratch scratch;
    const std::string database = make_database(scratch, "nsight.sql", sampled_silence(samples));
    return unwrapped(scratch.run("hetscope " + command + " " + database).out);
  };
  const Facts answer{output("whatif --speedup solve=2 --json", 900)};
  EXPECT_NEAR(answer["/predicted_ns"], 1000e6, 2e6);
  EXPECT_NEAR(answer["/alternatives/0/predicted_ns"], 800e6, 2e6);
  EXPECT_THAT(output("report", 900), HasSubstr("if that code spins until it ends"));
  // The function in which the kernel ends has only just begun.
  EXPECT_THAT(output("report", 390), HasSubstr("hidden behind host work"));
}

TEST(Nsight, TheSleepOfAHelperThreadIsNoHotSpot) {
  const auto hot_sleep = [](const std::string& more) {
    return nsight(content_of(vendor_fixture("nsight-stacks.sql")) + R"(
    INSERT INTO COMPOSITE_EVENTS VALUES (1, 5000010000, 117440521, 1), (1, 5000910000, 117440521, 1);
    INSERT INTO SCHED_EVENTS VALUES (5000020000, 0, 117440521), (5000900000, 1, 117440521);)" +
                  more)
        .sum("/hot_spots", {"[off the CPU]"});
  };
  EXPECT_LE(hot_sleep(""), 40'000) << "the main thread's";
  EXPECT_GT(hot_sleep("INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (5000005000, 5000006000, 117440521, "
                      "99, 18, 0, NULL);"),
            400'000)
      << "one that calls CUDA is no helper";
}

TEST(Nsight, AnEventInTheLegacyStreamWaitsForTheOthers) {
  // The second kernel moves to stream 13, and the host waits for an event that it records twice in stream 7.
  const Facts facts = nsight(R"(
    INSERT INTO StringIds VALUES (6, 'cudaEventRecord_v3020'), (7, 'cudaEventSynchronize_v3020'), (8, 'cudaEventQuery_v3020');
    UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET streamId = 13 WHERE correlationId = 40;
    UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET nameId = 7 WHERE correlationId = 50;
    UPDATE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION SET eventId = 1;
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (5000021000, 5000022000, 117440519, 21, 6, 0, NULL),
      (5000711000, 5000712000, 117440519, 41, 6, 0, NULL), (5000713000, 5000714000, 117440519, 42, 8, 600, NULL);
    CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (streamId, correlationId, globalPid, eventId);
    INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (7, 21, 117440512, 1), (7, 41, 117440512, 1);
    CREATE TABLE TARGET_INFO_CUDA_STREAM (streamId, processId, contextId, flag);
    INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (7, 7, 1, 3), (13, 7, 1, 1);)");
  EXPECT_EQ(facts.sum("/blame/host_wait", {"solve"}), 590'000);
  EXPECT_EQ(facts["/patterns/early_test/count"], 1);
  EXPECT_THAT(facts.anomalies(), IsEmpty());
}

TEST(Nsight, ProcessesAreRanksAndShareAGpuOnlyOnProof) {
  const std::string second = R"(
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (5000500000, 5000510000, 134217736, 20, 1, 0, NULL);
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (5000520000, 5000600000, 0, 7, 20, 134217728, 4, 8, 64);
    INSERT INTO TARGET_INFO_GPU VALUES (1, 'Test GPU', 'b2');)";
  const Facts unknown = nsight(second);
  EXPECT_EQ(unknown["/ranks"], 2);
  EXPECT_EQ(unknown.size("/devices"), 2);
  EXPECT_THAT(unknown.anomalies(), IsEmpty());
  const Facts shared = nsight(second + R"(CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid);
    INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 7), (1, 0, 8);)");
  EXPECT_EQ(shared.size("/devices"), 1);
  EXPECT_EQ(shared["/devices/0/busy_ns"], 710'000);
}

TEST(Nsight, AGraphTracedAsAWholeIsOneKernel) {
  const Facts facts = nsight(R"(
    INSERT INTO StringIds VALUES (6, 'cudaGraphLaunch_v10000'), (7, 'cudaStreamBeginCapture_v10000'), (8, 'cudaStreamEndCapture_v10000');
    UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET nameId = 6 WHERE correlationId = 40;
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (5000500000, 5000501000, 117440519, 31, 7, 0, NULL),
      (5000502000, 5000503000, 117440519, 32, 1, 0, NULL), (5000504000, 5000505000, 117440519, 33, 8, 0, NULL);
    CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT *, 3 AS graphId FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE correlationId = 40;
    DELETE FROM CUPTI_ACTIVITY_KIND_KERNEL WHERE correlationId = 40;)");
  EXPECT_EQ(facts.sum("/blame/host_wait", {"cudaGraphLaunch", "CUDA graph 3"}), 200'000);
  EXPECT_THAT(facts.anomalies(), ElementsAre("partial_source"));
}

TEST(Nsight, FindsWhoIsLateInMpi) {
  Scratch scratch;
  const Facts facts = Facts::of(make_database(scratch, "nsight-mpi.sql"));
  EXPECT_EQ(facts["/totals/p2p_messages"], 2);
  EXPECT_EQ(facts.sum("/patterns/late_sender/entries", {"MPI_Recv"}), 300'000);
  EXPECT_EQ(facts.sum("/patterns/late_sender/entries", {"MPI_Waitall"}), 200'000);
  EXPECT_EQ(facts[facts.node({"MPI_Waitall"}) + "/visits"], 1);
  EXPECT_EQ(facts["/patterns/collective_wait/time_ns"], 100'000);
  EXPECT_THAT(facts.anomalies(), IsEmpty());
}

TEST(Nsight, NoReceiveIsMatchedAfterAWildcard) {
  Scratch scratch;
  const Facts facts = Facts::of(make_database(scratch, "nsight-mpi.sql", R"(
    INSERT INTO MPI_P2P_EVENTS VALUES (5000, 6000, 117440519, 1, 1, 0, 1, 8, NULL), (5000, 7000, 134217736, 2, 1, 0, -1, 8, NULL);)"));
  EXPECT_THAT(facts.text("/notes"), HasSubstr("wildcard"));
  EXPECT_EQ(facts["/patterns/late_sender/time_ns"], 200'000);
}

TEST(Nsight, AReportIsExportedByNsysOrElseTheCommandIsGiven) {
  Scratch scratch;
  make_database(scratch, "nsight.sql");
  scratch.write("my run.nsys-rep", "NVIDIA Tegra Profiler Report 2025");
  const Outcome without = scratch.run("PATH=$BUILD/bin hetscope report 'my run.nsys-rep'");
  EXPECT_EQ(without.status, 1);
  EXPECT_THAT(without.err, HasSubstr("nsys export --type sqlite 'my run.nsys-rep'"));

  scratch.write("bin/nsys", R"(#!/bin/sh
    echo Processing && [ "$1 $2 $3 $4" = "export --type sqlite --output" ] && [ -f "$6" ] && cp trace.db "$5")");
  const Outcome with =
      scratch.run("chmod +x bin/nsys; mkdir tmp; TMPDIR=tmp PATH=bin:$PATH hetscope report *-rep --json");
  expect_the_run(Facts{with.out});
  EXPECT_TRUE(std::filesystem::is_empty(scratch / "tmp"));
}

}  // namespace
}  // namespace hetscope::test

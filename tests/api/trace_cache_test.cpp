#include <fmt/format.h>
#include <gmock/gmock.h>

#include <thread>

#include "api/analysis.hpp"
#include "output/json/report.hpp"
#include "support/scratch.hpp"

namespace hetscope::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class KeptTraces : public testing::Test {
 protected:
  /// Files that have only just changed are never kept.
  void change(const std::string& line) {
    const Outcome outcome = scratch.run("fixtures=" SOURCE_FOLDER "/tests/fixtures; " + line);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    std::this_thread::sleep_for(50ms);
  }

  /// Whether the input had to be read. The answer must be the same as without a cache.
  bool is_read(const std::string& name) {
    bool has_read = false;
    const Progress progress = [&](std::string_view stage, double) { has_read |= stage != "analysing"; };
    EXPECT_EQ(
        to_json(Analysis::open({.files = {scratch / name}, .progress = progress, .cache = cache}).report()),
        to_json(Analysis::open({{scratch / name}}).report()));
    return has_read;
  }

  [[nodiscard]] std::vector<fs::path> entries() const { return {fs::directory_iterator{cache.folder}, {}}; }

  Scratch scratch;
  TraceCache cache{.folder = scratch / "cache", .least_events = 0};
};

TEST_F(KeptTraces, ServeTheNextCommand) {
  change("cp -r $fixtures/{hybrid-v1,sources-v1,vendors/pytorch.json,vendors/rocprofv3-csv} .");
  for (const char* input : {"hybrid-v1", "sources-v1", "pytorch.json", "rocprofv3-csv"}) {
    EXPECT_TRUE(is_read(input)) << input;
    EXPECT_FALSE(is_read(input)) << input;
  }
  EXPECT_EQ(fs::status(cache.folder).permissions(), fs::perms::owner_all);
}

TEST_F(KeptTraces, AreNotFooledByTheSameSizeAndDate) {
  change("cp $fixtures/vendors/pytorch.json .");
  is_read("pytorch.json");
  change(
      "sed s/aten::/ATEN::/ pytorch.json >new; touch -r pytorch.json new; cat new >pytorch.json; touch -r "
      "new pytorch.json");
  EXPECT_TRUE(is_read("pytorch.json"));
}

TEST_F(KeptTraces, FollowTheFilesOfAFolder) {
  change("cp -r $fixtures/hybrid-v1 run");
  is_read("run");
  change("mv run/vm-2056-0.events .");
  EXPECT_TRUE(is_read("run"));
  change("truncate -s 2000 run/vm-2052-0.events");
  EXPECT_TRUE(is_read("run"));
}

TEST_F(KeptTraces, FollowTheFilesBesideAnAnchor) {
  change("hetscope export $fixtures/heat-v1 --to otf2 -o out");
  is_read("out/traces.otf2");
  EXPECT_FALSE(is_read("out/traces.otf2"));
  change("truncate -s -50 out/traces/0.evt");
  EXPECT_TRUE(is_read("out/traces.otf2"));
}

TEST_F(KeptTraces, FollowTheBinariesThatGaveTheirNames) {
  change("cp $(command -v sleep) nap; hetscope record -o run -- ./nap 0.1; rm run/symbols");
  is_read("run");
  EXPECT_FALSE(is_read("run"));
  change("rm nap");
  EXPECT_TRUE(is_read("run"));
}

TEST_F(KeptTraces, ADamagedEntryIsReplaced) {
  change("cp -r $fixtures/hybrid-v1 run");
  is_read("run");
  for (const char* damage :
       {"truncate -s -1 cache/*", "printf xxxx | dd of=$(echo cache/*) bs=1 seek=900 conv=notrunc",
        ": >$(echo cache/*)"}) {
    change(damage);
    EXPECT_TRUE(is_read("run")) << damage;
    EXPECT_FALSE(is_read("run")) << damage;
  }
}

TEST_F(KeptTraces, StayWithinTheirSizeAndAge) {
  change("for run in a b c d; do cp -r $fixtures/hybrid-v1 $run; done");
  is_read("a");
  cache.most_bytes = fs::file_size(entries().front()) * 5 / 2;
  is_read("b");
  change("touch -d '1 hour ago' cache/*");
  is_read("a");
  is_read("c");
  EXPECT_EQ(entries().size(), 2);
  EXPECT_FALSE(is_read("a")) << "it was used later than b";
  change("touch -d '8 days ago' cache/*");
  is_read("d");
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(KeptTraces, AreOnlyLargeOnesAndNeedNoRoom) {
  change("cp -r $fixtures/hybrid-v1 run; touch file");
  cache = {.folder = cache.folder, .least_time = 1h};
  is_read("run");
  EXPECT_FALSE(fs::exists(cache.folder));
  cache = {.folder = scratch / "file/cache", .least_events = 0};
  is_read("run");
  EXPECT_TRUE(is_read("run"));
}

}  // namespace
}  // namespace hetscope::test

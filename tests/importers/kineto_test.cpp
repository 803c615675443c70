#include <gmock/gmock.h>

#include "base/error.hpp"
#include "importers/kineto/microseconds.hpp"
#include "support/kineto_file.hpp"
#include "support/property.hpp"
#include "support/scratch.hpp"

namespace hetscope::test {
namespace {

KinetoFile small_trace() {
  KinetoFile file;
  file.op("step", {0, 100});
  file.kernel("k", {10, 20}, {25, 60});
  file.copy("cudaMemcpy", "Memcpy DtoH (Device -> Pageable)", {30, 80}, {60, 70}, 512);
  return file;
}

std::string replaced(std::string text,
                     std::initializer_list<std::pair<std::string_view, std::string_view>> changes) {
  for (const auto& [from, to] : changes) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
      text.replace(at, from.size(), to);
  }
  return text;
}

TEST(Kineto, ReadsMicrosecondsExactly) {
  using kineto::parse_microseconds;
  EXPECT_EQ(parse_microseconds("1712867402348628.123"), Duration{1'712'867'402'348'628'123});
  EXPECT_EQ(parse_microseconds("1.5e3"), Duration{1'500'000});
  EXPECT_EQ(parse_microseconds("-0.0006"), Duration{-1});
  for (const char* text : {"", "abc", "1e99", "1.2.3"}) EXPECT_FALSE(parse_microseconds(text)) << text;
}

TEST(Kineto, GivesTheSameForAFileAsUsersSaveIt) {
  const std::string clean = small_trace().json();
  const std::string expected = small_trace().report().text("");
  Scratch scratch;
  scratch.write("zipped", clean);
  ASSERT_EQ(scratch.run("gzip zipped && mv zipped.gz no-extension").status, 0);
  EXPECT_EQ(Facts::of(scratch / "no-extension").text(""), expected);
  EXPECT_EQ(
      Facts::of(scratch.write("windows.json", "\xEF\xBB\xBF" + replaced(clean, {{"\n", "\r\n"}}))).text(""),
      expected);
  const std::string old = replaced(clean, {{"cpu_op", "Operator"},
                                           {"cuda_runtime", "Runtime"},
                                           {"\"kernel\"", "\"Kernel\""},
                                           {"gpu_memcpy", "Memcpy"}});
  EXPECT_EQ(Facts::of(scratch.write("2021.json", old)).text(""), expected);
}

TEST(Kineto, ReadsAmdsNames) {
  const Facts facts = Facts::of(
      Scratch{}.write("amd.json", replaced(small_trace().json(), {{"cudaL", "hipL"}, {"cudaM", "hipM"}})));
  EXPECT_EQ(facts.sum("/blame/host_wait", {"step", "hipLaunchKernel", "k"}), 30'000);
}

TEST(Kineto, ReadsAFolderAsRanks) {
  Scratch scratch;
  scratch.write("job/a.json", small_trace().json(R"("distributedInfo":{"rank":1,"world_size":3},)"));
  scratch.write("job/b.json", small_trace().json(R"("distributedInfo":{"rank":0,"world_size":3},)"));
  scratch.write("job/README", "two of three ranks");
  const Facts facts = Facts::of(scratch / "job");
  EXPECT_EQ(facts["/ranks"], 2);
  EXPECT_EQ(facts.size("/devices"), 2);
  EXPECT_THAT(facts.anomalies(), testing::ElementsAre("absent_rank", "skipped_file"));

  scratch.write("job/c.json", content_of(scratch / "job/a.json"));
  EXPECT_THROW(Facts::of(scratch / "job"), FileError);
}

TEST(Kineto, CountsWhatTheProfilerLost) {
  KinetoFile file = small_trace();
  file.events.erase(file.events.begin() + 1);  // the kernel's launch
  file.call("cudaLaunchKernel", {90, 95});
  const Facts facts = file.report();
  EXPECT_EQ(facts["/totals/kernels"], 1);
  EXPECT_THAT(facts.anomalies(), testing::ElementsAre("launch_without_task", "task_without_launch"));
}

TEST(Kineto, DamageGivesAnErrorOrConservedBlame) {
  Scratch scratch;
  for_all([&] {
    std::string text = small_trace().json();
    for (int left = pick(1, 3); left > 0; --left) {
      text.at(pick(0, static_cast<int>(text.size()) - 1)) =
          std::string_view{"0123456789-e.\"{]\xFF"}.at(pick(0, 16));
    }
    try {
      const Facts facts = Facts::of(scratch.write("damaged.json", text));
      RC_ASSERT(facts.sum("/blame/device_idle") == facts["/blame/device_idle_ns"]);
    } catch (const FileError& error) {
      RC_ASSERT(std::string_view{error.what()}.find("damaged.json: ") != std::string::npos);
    }
  });
}

TEST(Kineto, AgreesWithTheCorpus) {
  const std::filesystem::path corpus = SOURCE_FOLDER "/../shared/corpus/traces";
  if (!std::filesystem::exists(corpus)) GTEST_SKIP() << "no corpus at " << corpus;
  const Facts expected{content_of(corpus / "expected.json")};
  int checked = 0;
  for (const auto& entry : std::filesystem::directory_iterator{corpus / "kineto"}) {
    if (entry.is_directory()) continue;
    const std::string name = entry.path().filename();
    const Facts facts = Facts::of(entry.path());
    for (const std::string key : {"kernels", "copies", "kernel_ns", "bytes_copied"}) {
      EXPECT_EQ(facts["/totals/" + key], expected[("/kineto~1" + name).append("/facts/").append(key)])
          << name << ' ' << key;
    }
    EXPECT_EQ(facts.sum("/blame/host_wait"), facts["/blame/host_wait_ns"]) << name;
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

}  // namespace
}  // namespace hetscope::test

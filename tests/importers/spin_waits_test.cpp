#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>
#include <utility>

#include "support/kineto_file.hpp"
#include "support/scratch.hpp"

namespace hetscope::test {
namespace {

constexpr int spin_rounds = 20;

/// Between 800 and 1200 us, and 1000 on average.
std::int64_t varying_length(int round) {
  return 800 + (100 * (round * 3 % 5));
}

/// Each round takes 200 us to prepare and 10 to launch a kernel. `silence` tells from the kernel's length how
/// long the thread then shows nothing.
KinetoFile launch_and_fall_silent(const std::function<std::int64_t(int)>& kernel,
                                  const std::function<std::int64_t(std::int64_t)>& silence,
                                  int rounds = spin_rounds) {
  KinetoFile file;
  std::int64_t now = 0;
  for (int round = 0; round < rounds; ++round) {
    file.op("prepare", {now, now + 200});
    now += 210;
    file.kernel("solve", {now - 10, now}, {now, now + kernel(round)});
    now += silence(kernel(round));
  }
  file.op("finish", {now, now + 10});
  return file;
}

std::int64_t spin_waits_in(const KinetoFile& file) {
  return file.report()["/health/inferred_wait"];
}

TEST(SpinWaits, SilencesThatEndWithTheirKernelsWaitForThem) {
  // A kernel sets the flag before it ends, so the thread may even come first.
  for (const int lag : {3, 30, -2}) {
    const Facts facts =
        launch_and_fall_silent(varying_length, [&](auto kernel) { return kernel + lag; }).report();
    EXPECT_EQ(facts["/health/inferred_wait"], spin_rounds) << lag;
    EXPECT_EQ(facts.text("/verdict/bound"), "kernels") << lag;
    EXPECT_EQ(facts.path("/findings/0").back(), "solve") << lag;
    EXPECT_NEAR(static_cast<double>(facts["/findings/0/saving_ns"]), spin_rounds * 1e6, 0.1e6) << lag;
  }
}

TEST(SpinWaits, AKernelsOwnJitterIsEvidenceEnough) {
  const auto jittering = [](int round) { return 1000 + (3 * (round * 3 % 5)); };
  EXPECT_EQ(spin_waits_in(launch_and_fall_silent(jittering, [](auto kernel) { return kernel + 3; })),
            spin_rounds);
  EXPECT_EQ(spin_waits_in(launch_and_fall_silent(jittering, [](auto) { return 1015; })), 0);
}

TEST(SpinWaits, TheNextKernelMayBeQueuedAlready) {
  KinetoFile file;
  std::int64_t end = 10 + varying_length(0);
  file.kernel("solve", {0, 10}, {10, end});
  std::int64_t now = 10;
  for (int round = 1; round <= spin_rounds; ++round) {
    file.kernel("solve", {now, now + 10}, {end, end + varying_length(round)});
    file.op("poll", {now + 10, end + 3});
    now = std::exchange(end, end + varying_length(round)) + 3;
  }
  const Facts facts = file.report();
  EXPECT_EQ(facts["/health/inferred_wait"], spin_rounds);
  EXPECT_GT(facts.sum("/callpaths", {"poll", "spin wait"}), spin_rounds * 950'000);
}

TEST(SpinWaits, WorkBesideAKernelIsNone) {
  EXPECT_EQ(spin_waits_in(launch_and_fall_silent(varying_length, [](auto) { return 1203; })), 0);
  // It matches the kernel by chance, or grows with it.
  EXPECT_EQ(spin_waits_in(launch_and_fall_silent([](int) { return 1000; }, [](auto) { return 1010; })), 0);
  EXPECT_EQ(
      spin_waits_in(launch_and_fall_silent(varying_length, [](auto kernel) { return kernel * 6 / 5 - 155; })),
      0);
}

TEST(SpinWaits, ShortKernelsAreWaitedForToo) {
  const auto short_length = [](int round) { return 8 + (2 * (round * 3 % 5)); };
  EXPECT_EQ(spin_waits_in(launch_and_fall_silent(short_length, [](auto kernel) { return kernel + 2; })),
            spin_rounds);
  EXPECT_EQ(spin_waits_in(launch_and_fall_silent(short_length, [](auto) { return 18; })), 0);
}

TEST(SpinWaits, WorkAfterTheSpinStaysWork) {
  const Facts facts =
      launch_and_fall_silent(varying_length, [](auto kernel) { return kernel + 300; }).report();
  EXPECT_EQ(facts.sum("/callpaths", {"spin wait"}), spin_rounds * 1'000'000);
  EXPECT_EQ(facts["/verdict/savings/kernels_ns"], spin_rounds * 1'000'000);
}

TEST(SpinWaits, OneSilenceIsEnoughOnlyIfItEndsTooPromptlyForChance) {
  const auto once = [](std::int64_t length) {
    return spin_waits_in(
        launch_and_fall_silent([=](int) { return length; }, [](auto kernel) { return kernel + 10; }, 1));
  };
  EXPECT_EQ(once(50'000), 1);
  EXPECT_EQ(once(500), 0);
}

TEST(SpinWaits, AThreadThatSpinsAtOnePlaceNeedsLessEvidenceAtOthers) {
  KinetoFile file;
  std::int64_t now = 0;
  for (const auto& [length, lag] : {std::pair{50'000, 3}, {500, 10}, {10, 3}, {40, 30}}) {
    file.kernel(fmt::format("k{}", length), {now, now + 10}, {now + 10, now + 10 + length});
    now += 10 + length + lag;
  }
  file.op("finish", {now, now + 10});
  EXPECT_EQ(file.report().sum("/callpaths", {"spin wait"}), 50'510'000);
}

/// Each round launches kernels of 10 ms in all, and then sleeps so many times.
Facts with_sleeps(int sleeps, std::int64_t each, int kernels = 1) {
  KinetoFile file;
  std::int64_t now = 0;
  for (int round = 0; round < 3; ++round) {
    for (int kernel = 0; kernel < kernels; ++kernel) {
      const std::int64_t begin = now + 10 + (kernel * 10'000 / kernels);
      file.kernel("solve", {now + kernel, now + kernel + 1}, {begin, begin + (10'000 / kernels)});
    }
    const std::int64_t end = now + 10'010;
    now += 10;
    for (int sleep = 0; sleep < sleeps; ++sleep, now += each + 3) {
      file.op("back_off", {now, now + each + 1});
      file.op("<built-in function sleep>", {now + 1, now + each + 1});
      file.op("is_ready", {now + each + 1, now + each + 2});
    }
    const std::int64_t next = now < end ? end + 2000 : now + 10;
    file.op("finish", {std::exchange(now, next), next});
  }
  return file.report();
}

TEST(SpinWaits, SleepsThatStopOnceTheKernelEndsPollForIt) {
  for (const auto& [sleeps, each] : {std::pair{34, 300}, {4, 3000}, {2, 7000}}) {
    const Facts polling = with_sleeps(sleeps, each);
    EXPECT_EQ(polling["/health/inferred_wait"], 3) << each;
    EXPECT_EQ(polling.path("/findings/0").back(), "solve");
    EXPECT_NEAR(polling["/verdict/savings/kernels_ns"], 30'000'000, 3000);
    EXPECT_NEAR(polling.sum("/callpaths", {"<built-in function sleep>"}),
                3000.0 * ((sleeps * (each + 3)) - 10'000), 3000.0 * 6);
  }
  EXPECT_EQ(with_sleeps(4, 3000, 10)["/health/inferred_wait"], 3);
}

TEST(SpinWaits, TheRestOfTheLastSleepIsBlamedOnPolling) {
  const Facts polling = with_sleeps(2, 7000);
  std::string advice;
  for (std::size_t index = 0; index < polling.size("/findings"); ++index)
    advice += polling.text(fmt::format("/findings/{}/advice", index));
  EXPECT_THAT(advice, testing::HasSubstr("sleeps between its polls"));
  EXPECT_THAT(with_sleeps(5, 7000).text("/findings/0/advice"), testing::HasSubstr("It is blocked in"));
}

TEST(SpinWaits, OtherSleepsAreNoWait) {
  EXPECT_EQ(with_sleeps(50, 300)["/health/inferred_wait"], 0);
  EXPECT_EQ(with_sleeps(5, 3000)["/health/inferred_wait"], 0);
  EXPECT_EQ(with_sleeps(1, 10'200)["/health/inferred_wait"], 0);
  // The loop stops just after the fifth kernel of ten, but so would any.
  EXPECT_EQ(with_sleeps(6, 900, 10).sum("/callpaths", {"spin wait"}), 0);
}

TEST(SpinWaits, AKernelBesideUntracedCodeIsNotCalledHidden) {
  Scratch scratch;
  scratch.write("trace.json", launch_and_fall_silent(varying_length, [](auto) { return 5000; }).json());
  const std::string text = scratch.run("COLUMNS=400 hetscope report trace.json").out;
  EXPECT_THAT(text, testing::HasSubstr("20% instead of 1%."));
  EXPECT_THAT(text, testing::Not(testing::HasSubstr("hidden behind")));
}

TEST(SpinWaits, NorIsOneThatHasTheNextQueuedBehindIt) {
  KinetoFile file;
  for (std::int64_t round = 0; round < spin_rounds; ++round)
    file.kernel("solve", {1000 * round, (1000 * round) + 10}, {(1000 * round) + 500, (1000 * round) + 1400});
  file.op("finish", {21'000, 21'010});
  Scratch scratch;
  scratch.write("trace.json", file.json());
  EXPECT_THAT(scratch.run("COLUMNS=400 hetscope report trace.json").out,
              testing::HasSubstr("runs beside host code that the trace does not"));
}

TEST(SpinWaits, ASingleSilenceThatOutlastsItsKernelGetsBothSavings) {
  const auto report = [](const std::string& around, std::int64_t call) {
    KinetoFile file;
    file.kernel("solve", {0, 10}, {10, 6000});
    file.op(around, {10, 10'000});
    if (call != 0) file.call("cudaGetDevice", {call, call + 1});
    file.kernel("reduce", {10'000, 10'010}, {10'010, 10'020});
    return file.report();
  };
  const Facts facts = report("step", 0);
  EXPECT_LT(facts["/verdict/savings/kernels_ns"], 20e3);
  EXPECT_EQ(facts.text("/verdict/alternatives/0/assumption"), "host_spins");
  EXPECT_NEAR(facts["/verdict/alternatives/0/kernels_ns"], 6e6, 20e3);
  EXPECT_NEAR(report("step", 4000)["/verdict/alternatives/0/kernels_ns"], 2e6, 20e3);
  EXPECT_EQ(report("aten::mm", 0).size("/verdict/alternatives"), 0);
}

TEST(SpinWaits, OnADeviceFullOfShortKernelsOneAlwaysEndsJustThen) {
  KinetoFile file;
  std::int64_t now = 0;
  for (int round = 0; round < spin_rounds; ++round, now += 2000) {
    for (std::int64_t i = 0; i < 80; ++i)
      file.kernel("short", {now + i, now + i + 1}, {now + 10 + (20 * i), now + 30 + (20 * i)});
    file.op("log", {now + 13 + varying_length(round), now + 2000});
  }
  EXPECT_EQ(spin_waits_in(file), 0);
}

TEST(SpinWaits, AnotherThreadsWaitExplainsTheSilenceBetter) {
  KinetoFile file = launch_and_fall_silent(varying_length, [](auto kernel) { return kernel + 20; });
  std::int64_t now = 0;
  for (int round = 0; round < spin_rounds; ++round) {
    file.wait_for_stream({now + 220, now + 215 + varying_length(round)}, 1);
    std::string& call = file.events.rbegin()[1];
    call.replace(call.find(R"("tid":77)"), 8, R"("tid":78)");
    now += 230 + varying_length(round);
  }
  EXPECT_EQ(spin_waits_in(file), 0);
}

}  // namespace
}  // namespace hetscope::test

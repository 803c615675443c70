#include "support/answers.hpp"
#include "support/torch_writer.hpp"

namespace hetscope::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Changes : public testing::Test {
 protected:
  void write(
      const std::string& name, int steps, bool are_marked, const std::function<void(TorchWriter&)>& body,
      const std::function<void(TorchWriter&)>& before = [](TorchWriter&) {}) {
    TorchWriter run;
    before(run);
    run.steps(steps, are_marked, [&](int step) {
      run.work("prepare", 200 + (7 * (step % 3)));
      body(run);
      run.wait();
    });
    scratch.write(name, run.json());
  }
  void write_kernel(const std::string& name, int steps, std::int64_t time,
                    const std::string& kernel = "solve") {
    write(name, steps, true, [&](TorchWriter& run) { run.launch(kernel, time); });
  }
  json compared(const std::string& options = "") {
    return answer_to(scratch, "hetscope compare base port" + options);
  }
  int gate(const std::string& condition) {
    return scratch.run("hetscope compare base port --fail-if '" + condition + "'").status;
  }

  Scratch scratch;
};

TEST_F(Changes, ASlowerStepFailsTheGateWhateverTheNumbersOfSteps) {
  write_kernel("base", 30, 10'000);
  for (const int steps : {1, 2, 5}) {
    write_kernel("port", steps, 26'000);
    EXPECT_EQ(gate("total.time.verdict == slower"), 3) << steps;
    EXPECT_EQ(gate("counts.time.slower > 0"), 3) << steps;
  }
  EXPECT_EQ(compared(" --whole")["total"]["time"]["verdict"], "faster");
  write_kernel("port", 90, 10'400);
  EXPECT_EQ(gate("total.time.change > 5%"), 0);
  EXPECT_EQ(gate("total.time.change > 3%"), 3);
  EXPECT_EQ(gate("total.time.least_change > 3.5%"), 0);
  write_kernel("port", 90, 10'000);
  EXPECT_EQ(compared()["total"]["time"]["verdict"], "equal");
  EXPECT_EQ(gate("counts.time.slower > 0"), 0);
}

TEST_F(Changes, TheListAddsUpAndSaysWhatCameAndWent) {
  write("base", 6, true, [](TorchWriter& run) {
    run.scope("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", "",
              [&] { run.work("aten::stack", 5000); });
    run.launch("old", 700);
  });
  write("port", 12, true, [](TorchWriter& run) {
    run.work("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", 102);
    run.launch("young", 2000);
  });
  const json answer = compared();
  const json& changes = answer["changes"];
  EXPECT_EQ(changes[0]["name"], "data loader");
  EXPECT_EQ(changes[0]["difference_ns"], -4900 * us);
  EXPECT_EQ(changes[1]["appeared"], true);
  EXPECT_EQ(changes[2]["vanished"], true);
  double sum = 0;
  for (const json& change : changes) sum += change["difference_ns"].get<double>();
  EXPECT_NEAR(sum, answer["total"]["time"]["difference"].get<double>() * 1e9, 10);
  EXPECT_EQ(entry_with(compared(" --map old=young")["changes"], "name", "young")["difference_ns"], 1300 * us);
  EXPECT_THAT(unwrapped(scratch.run("hetscope compare base port").out),
              HasSubstr("A step of the port is 2.55 times as fast"));
}

TEST_F(Changes, KernelsOfTwoVendorsMeetInTheirOperator) {
  write("base", 4, true, [](TorchWriter& run) { run.op("aten::cudnn_batch_norm", "", "cudnn::bn_fw", 900); });
  write("port", 4, true,
        [](TorchWriter& run) { run.op("aten::miopen_batch_norm", "", "MIOpenBatchNormFwd", 1500); });
  const json change = compared()["changes"].at(0);
  EXPECT_EQ(change["name"], "aten::batch_norm");
  EXPECT_EQ(change["difference_ns"], 600 * us);
  EXPECT_EQ(change["parts"][0]["name"], "MIOpenBatchNormFwd");
}

TEST_F(Changes, AHiddenKernelChangesTheDeviceTimeButNotTheStep) {
  for (const auto& [name, time] : {std::pair{"base", 500}, {"port", 900}}) {
    write(name, 4, true, [length = time](TorchWriter& run) {
      run.launch("hidden", length);
      run.work("log", 2000);
    });
  }
  const json answer = compared();
  EXPECT_EQ(answer["changes"][0]["difference_ns"], 0);
  EXPECT_EQ(answer["device_changes"][0]["difference_ns"], 400 * us);
}

TEST_F(Changes, FoundLoopsAreComparedUnlessTheyAreUnlikeOrTheChangeLiesAroundThem) {
  const auto solve = [](TorchWriter& run) { run.launch("solve", 1000); };
  write("base", 40, false, solve);
  write("port", 20, false, solve);
  EXPECT_EQ(compared()["per_step"], true);
  write("port", 20, false, [](TorchWriter& run) { run.launch("other", 1000); });
  EXPECT_EQ(compared()["per_step"], false);
  write("port", 40, false, solve, [](TorchWriter& run) { run.upload(30'000); });
  const json answer = compared();
  EXPECT_EQ(answer["per_step"], false);
  EXPECT_EQ(answer["changes"][0]["kind"], "transfer");
  write("base", 40, false, solve, [](TorchWriter& run) { run.upload(31'000); });
  EXPECT_EQ(compared()["per_step"], true);
}

TEST_F(Changes, WarmUpInOneOfTwoShortRunsBlamesNoUnchangedCode) {
  for (const auto& [name, extra] : {std::pair{"base", 0}, {"port", 100'000}}) {
    write(name, 3, true, [first = extra, step = 0](TorchWriter& run) mutable {
      run.work("compile", 10 + (step < 2 ? first : 0));
      run.work("load", step++ == 2 ? 9000 : 1000);
      run.launch("solve", 1000);
    });
  }
  EXPECT_EQ(compared()["changes"][0]["difference_ns"], 0);
  EXPECT_THAT(unwrapped(scratch.run("hetscope compare base port").out),
              HasSubstr("the port has 1 step after 2 of warm-up"));
}

TEST_F(Changes, TwoRunsOnADeviceHaveNoUnportedPart) {
  write_kernel("base", 4, 1000);
  write_kernel("port", 4, 3000);
  EXPECT_TRUE(compared(" --whole")["amdahl"].is_null());
  EXPECT_THAT(scratch.run("hetscope compare base port --whole").out, HasSubstr("times as slow"));
}

TEST_F(Changes, RanksWithPyTorchsOwnFileNamesAreOneRun) {
  for (const std::string folder : {"base", "port"}) {
    std::filesystem::create_directory(scratch / folder);
    for (const int rank : {0, 1}) {
      TorchWriter run;
      run.header = fmt::format(R"("distributedInfo": {{"rank": {}, "world_size": 2}},)", rank);
      run.steps(4, true, [&](int) { run.launch("solve", 1000); });
      scratch.write(fmt::format("{0}/node7_1444{1}.176445704931074386{1}.pt.trace.json", folder, rank),
                    run.json());
    }
  }
  EXPECT_EQ(compared()["per_step"], true);
}

TEST_F(Changes, EachCallOfAnyApiIsARowAndHipsMeetCudas) {
  const auto calls = [](const std::map<std::string, int>& lengths) {
    return [=](TorchWriter& run) {
      for (const auto& [name, length] : lengths) {
        run.beside(77, "cuda_runtime", name, {run.now, run.now + length});
        run.now += length;
      }
      run.launch("solve", 100);
    };
  };
  write("base", 6, true, calls({{"zeMemAllocHost", 100}, {"zeModuleCreate", 500}, {"cudaMalloc", 300}}));
  write("port", 6, true, calls({{"zeMemAllocHost", 900}, {"zeModuleCreate", 100}, {"hipMalloc", 500}}));
  const json changes = compared()["changes"];
  for (std::size_t row = 0;
       const auto& [name, difference] :
       {std::pair{"zeMemAllocHost", 800}, {"zeModuleCreate", -400}, {"hipMalloc", 200}}) {
    EXPECT_EQ(changes[row]["name"], name);
    EXPECT_EQ(changes[row++]["difference_ns"], difference * us);
  }
}

TEST_F(Changes, WorkFromBeforeTheTraceIsOneRow) {
  const auto solve = [](TorchWriter& run) { run.op("aten::mm", "", "gemm", 1000); };
  write("base", 1, true, solve);
  write("port", 1, true, solve, [](TorchWriter& run) {
    run.file.events.emplace_back(
        R"({"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "tid": 7, "ts": 0, "dur": 150, )"
        R"("args": {"device": 0, "stream": 7, "correlation": 999}})");
  });
  const json change = compared(" --whole")["device_changes"].at(0);
  EXPECT_EQ(change["name"], "[earlier work]");
  EXPECT_EQ(change["difference_ns"], 150 * us);
}

TEST_F(Changes, AChangeWithoutItsPercentSignIsRefused) {
  write_kernel("base", 5, 10'000);
  write_kernel("port", 5, 26'000);
  EXPECT_EQ(gate("total.time.change > 0.2"), 3);
  const Outcome bare = scratch.run("hetscope compare base port --fail-if 'total.time.least_change > 20'");
  EXPECT_EQ(bare.status, 2);
  EXPECT_THAT(bare.err, testing::AllOf(testing::StartsWith("hetscope: "), HasSubstr("write 20% or 2000%")));
}

TEST_F(Changes, AsManyRepetitionsAreComparedThoughEachDoesSomethingLessOften) {
  for (const auto& [name, pieces] : {std::pair{"base", 8}, {"port", 1}}) {
    write(name, 12, false, [&, count = pieces](TorchWriter& run) {
      run.launch("solve", 3000);
      for (int piece = 0; piece < count; ++piece) run.launch("fill", 100);
      run.launch("finish", 100);
      for (int piece = 0; piece < count; ++piece) run.launch("pack", 100);
    });
  }
  EXPECT_THAT(scratch.run("hetscope compare base port").out, HasSubstr("A step of the port"));
}

TEST_F(Changes, AProgramThatFailedPassesNoGate) {
  scratch.run("hetscope record -o base -- sleep 0.1");
  const Outcome recorded = scratch.run("hetscope record -o port -- sh -c 'sleep 0.02; exit 4'");
  EXPECT_EQ(recorded.status, 4);
  EXPECT_THAT(recorded.err, HasSubstr("ended with status 4"));
  EXPECT_THAT(unwrapped(scratch.run("hetscope report port").out), HasSubstr("ended with status 4"));
  EXPECT_EQ(answer_to(scratch, "hetscope report base")["health"]["failed_program"], 0);
  EXPECT_THAT(scratch.run("hetscope compare base port").err, HasSubstr("programs that failed"));
  EXPECT_EQ(gate("total.time.change > 5%"), 1);
}

TEST_F(Changes, AReportOnASweepNamesTheCommandsForIt) {
  scratch.run("hetscope sweep -o runs --param n=1 --repeat 1 -- sleep 0.0{n}");
  EXPECT_THAT(scratch.run("hetscope report runs").err, HasSubstr("it is a sweep"));
}

}  // namespace
}  // namespace hetscope::test

#include <cmath>

#include "modeling/compare/comparison.hpp"
#include "modeling/ranking.hpp"
#include "output/models/comparison.hpp"
#include "support/answers.hpp"
#include "support/kineto_file.hpp"

namespace hetscope::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

Law line(double constant, double slope = 0) {
  return [=](const Point& x) { return constant + slope * x[0]; };
}

std::vector<std::string> callpaths_of(const json& answer) {
  std::vector<std::string> all;
  for (const json& row : answer["callpaths"]) all.push_back(row["callpath"]);
  return all;
}

class Compare : public testing::Test {
 protected:
  Compare() { port.planted.random.discard(1000); }

  Outcome run(const std::string& options) {
    scratch.write("base", base.text);
    scratch.write("port", port.text);
    return scratch.run("hetscope compare base port " + options);
  }
  json answer(const std::string& options = "") { return json::parse(run(options + " --json").out); }
  json row(const std::string& callpath, const std::string& options = "") {
    return entry_with(answer(options)["callpaths"], "callpath", callpath);
  }

  Scratch scratch;
  LawFile base;
  LawFile port;
};

TEST_F(Compare, MapsByPrefixAndIgnoresSignaturesAndTheSuffix) {
  base.add("cpu_app->main", line(1))
      .add("cpu_app->main->void step(int)", line(0, 0.02))
      .add("cpu_app->main->log", line(3));
  port.add("gpu_app->main", line(1))
      .add("gpu_app->main->void step_gpu(int, stream*) [with T = float]->launch->kernel", line(6, 0.005));
  EXPECT_THAT(callpaths_of(answer()), UnorderedElementsAre("cpu_app->main", "cpu_app->main->void step(int)"));
  EXPECT_NEAR(row("cpu_app->main")["difference"], -3, 0.05);
  const json step = row("cpu_app->main->void step(int)", "--at n=300");
  EXPECT_NEAR(step["difference"], 1.5, 0.05);
  EXPECT_EQ(step["verdict"], "slower");
  EXPECT_EQ(step["asymptotic"], "faster");
  EXPECT_NEAR(step["break_even"]["n"], 400, 5);
  EXPECT_THAT(400, AllOf(testing::Gt(step["crossings"][0]["low"].get<double>() - 1),
                         testing::Lt(step["crossings"][0]["high"].get<double>() + 1)));
  EXPECT_THAT(unwrapped(run("").out),
              AllOf(HasSubstr("At n=1600, the port is 2.4 times as fast"), HasSubstr("The port wins from n="),
                    HasSubstr("Energy: not measured"), HasSubstr("Hardware efficiency: not measured")));
}

TEST_F(Compare, TakesTheUsersMappings) {
  base.add("main->solve", line(4)).add("main->io->write", line(1));
  port.parameters = {"size"};
  port.add("main->cuda::run->cg", line(1)).add("main->io->dump", line(2));
  EXPECT_THAT(run("").err, HasSubstr("say so with --map n=size"));
  const json mapped = answer("--map n=size --map 'solve=cuda::run->cg' --map write=dump");
  EXPECT_EQ(mapped["best"], json::array({"main->solve"}));
  EXPECT_EQ(mapped["worst"], json::array({"main->io->write"}));
  const Outcome mistyped = run("--map n=size --map solve=gc");
  EXPECT_EQ(mistyped.status, 2);
  EXPECT_THAT(mistyped.err, HasSubstr("the port has no gc to map"));
  EXPECT_THAT(run("--map n=size --map solve=dump").err, HasSubstr("solve and dump have different callers"));
}

TEST_F(Compare, TheNoiseDecidesAndNoFixedPercentage) {
  base.planted.noise = port.planted.noise = 0.001;
  base.add("quiet", line(0, 1));
  port.add("quiet", line(0, 1.01));
  base.planted.noise = port.planted.noise = 0.7;
  base.add("noisy", line(0, 1));
  port.add("noisy", line(0, 1.25));
  EXPECT_EQ(row("quiet", "--at n=1000")["verdict"], "slower");
  EXPECT_EQ(row("noisy", "--at n=1000")["verdict"], "undecided");
}

TEST_F(Compare, IsEqualOnlyIfADifferenceIsRuledOutAndAGateSaysWhenItIsNot) {
  base.add("quiet", line(0, 1));
  port.add("quiet", line(0, 1));
  base.planted.noise = port.planted.noise = 0.3;
  base.add("noisy", line(0, 9));
  port.add("noisy", line(0, 9));
  EXPECT_EQ(row("quiet")["verdict"], "equal");
  EXPECT_THAT(row("noisy")["needs"].get<std::string>(), HasSubstr("times as many repetitions"));
  const Outcome gate = run("--fail-if 'total.time.verdict == slower'");
  EXPECT_EQ(gate.status, 0);
  EXPECT_THAT(gate.err, HasSubstr("total.time.verdict is undecided"));
  EXPECT_EQ(run("--fail-if 'total.time.verdict == undecided'").status, 3);
}

TEST_F(Compare, SingleValuesAreNotExactButCountTogether) {
  base.text = "n,time\n1,10\n";
  port.text = "n,time\n1,10.4\n";
  EXPECT_EQ(row("<root>")["verdict"], "undecided");
  base.text = "n,time\n1,1\n2,3.1\n4,3.3\n8,12\n16,13\n";
  port.text = "n,time\n1,4.2\n2,12\n4,14\n8,45\n16,54\n";
  EXPECT_EQ(row("<root>")["verdict"], "slower");
}

TEST_F(Compare, MoreOfARateIsBetter) {
  base.add("gemm", line(100), "GFLOPS");
  port.add("gemm", line(300), "GFLOPS");
  EXPECT_EQ(row("gemm")["verdict"], "faster");
  EXPECT_NEAR(answer()["speedup"], 3, 0.1);
  EXPECT_EQ(row("gemm", "--better lower")["verdict"], "slower");
  base.add("gemv", line(9), "GFLOPS");
  port.add("gemv", line(3), "GFLOPS").add("gemv->tail", line(50), "GFLOPS").add("dot", line(1), "GFLOPS");
  base.add("dot", line(2), "GFLOPS");
  const json several = answer();
  EXPECT_EQ(several["best"], json::array({"gemm"}));
  EXPECT_EQ(several["worst"], json::array({"dot"}));
  EXPECT_TRUE(several["speedup"].is_null());
  EXPECT_THAT(several["warnings"].dump(), HasSubstr("gemv->tail in the port has no partner of its own"));
}

TEST_F(Compare, TakesBothVersionsFromOneTable) {
  base.text = port.text = "variant,n,time\ncpu,1,10\ncpu,2,20\ngpu,1,2\ngpu,2,4\n";
  EXPECT_NEAR(answer("--base-where variant=cpu --port-where variant=gpu")["speedup"], 5, 1e-6);
  EXPECT_THAT(callpaths_of(answer()), UnorderedElementsAre("cpu", "gpu"));
}

TEST_F(Compare, IsMixedWhereTheParametersDisagree) {
  for (LawFile* file : {&base, &port}) {
    file->parameters = {"n", "p"};
    file->planted.points = grid({{10, 20, 40, 80, 160}, {2, 4, 8, 16, 32}});
  }
  base.add("f", [](const Point& x) { return x[0] * x[0] + 10 * x[1]; });
  port.add("f", [](const Point& x) { return 10 * x[0] + 10 * x[1] * x[1]; });
  const json found = row("f");
  EXPECT_EQ(found["asymptotic"], "mixed");
  EXPECT_EQ(found["asymptotic_by_parameter"], json::parse(R"({"n": "faster", "p": "slower"})"));
}

TEST_F(Compare, TheLecturesVideoDecoderIsFourPointThreeTimesAsFast) {
  const auto table = [](const std::array<double, 6>& seconds) {
    constexpr std::array stages{"motion_decode",     "motion_render", "residual_decode",
                                "wavelet_transform", "combine",       "upsample"};
    std::string rows = "callpath,lines,time\n";
    for (std::size_t i = 0; i < stages.size(); ++i)
      rows += fmt::format("{},1080,{}\n", stages.at(i), seconds.at(i));
    return rows;
  };
  base.text = table({0.64, 16.16, 12.00, 22.52, 11.27, 14.53});
  port.text = table({0.64, 1.33, 12.94, 1.63, 0.39, 0.85});
  const json found = answer();
  EXPECT_NEAR(found["speedup"], 4.3, 0.05);
  EXPECT_NEAR(found["amdahl"]["limit"], 77.12 / (0.64 + 12.94), 1e-9);
  EXPECT_EQ(found["amdahl"]["callpaths"][0]["callpath"], "residual_decode");
  EXPECT_EQ(found["best"][0], "wavelet_transform");
  EXPECT_EQ(found["total"]["time"]["asymptotic"], nullptr);
}

TEST_F(Compare, AdjustsTheRuntimeByBothRooflines) {
  // At an intensity of 10, the host's roof is 1e11 FLOP/s and the GPU's 1e12.
  base.add("f", line(0, 0.02));
  port.add("f", line(0, 0.005));
  base.planted.noise = 0;
  base.add("f", line(0, 1e9), "flops").add("f", line(0, 1e8), "declared_bytes");
  EXPECT_THAT(answer()["not_measured"]["efficiency"].get<std::string>(), HasSubstr("give --base-machine"));
  const std::string node = SOURCE_FOLDER "/tests/fixtures/machines/node.json";
  const json found = entry_with(answer("--base-machine " + node + " --port-machine " + node)["callpaths"],
                                "expectation", "efficiency");
  EXPECT_NEAR(found["base"], 3.2, 0.03);
  EXPECT_NEAR(found["base_efficiency"], 0.5, 0.01);
  EXPECT_NEAR(found["port_efficiency"], 0.2, 0.01);
  EXPECT_EQ(found["verdict"], "slower");
}

TEST_F(Compare, GatesOnARegression) {
  base.add("main->f", line(2)).add("main->g", line(1));
  port.add("main->f", line(1)).add("main->g", line(1.5));
  for (const auto& [condition, status] : {std::pair{"total.time.verdict == slower", 0},
                                          {"counts.time.slower > 0", 3},
                                          {"callpaths[main->g].verdict == slower", 3},
                                          {"callpaths[main->g].port / callpaths[main->g].base > 160%", 0},
                                          {"total.time.verdict == slow", 2},
                                          {"callpaths[main->h].difference > 0", 2},
                                          {"total.energy.verdict == slower", 2}})
    EXPECT_EQ(run(fmt::format("--fail-if '{}'", condition)).status, status) << condition;
}

TEST_F(Compare, InTwoTracesAHiddenKernelCostsNothingAndThePathsAddUp) {
  KinetoFile before;
  before.op("blur", {0, 900'000});
  before.op("sum", {900'000, 1'500'000});
  before.op("save", {1'500'000, 1'700'000});
  KinetoFile after;
  after.op("blur", {0, 10});
  after.kernel("hidden", {2, 4}, {5, 150'000}, 1);
  after.op("save", {10, 200'010});
  after.op("sum", {200'010, 300'020});
  after.kernel("exposed", {200'011, 200'012}, {200'013, 300'013}, 1);
  after.wait_for_stream({200'013, 300'015}, 1);
  base.text = before.json();
  port.text = after.json();
  const json found = answer();
  double sum = 0;
  for (const json& one : found["callpaths"]) sum += one["port"].get<double>();
  EXPECT_NEAR(sum, found["total"]["time"]["port"], 1e-9);
  EXPECT_NEAR(row("blur")["port"], 10e-6, 1e-9);
  EXPECT_NEAR(row("sum")["port"], 0.10001, 1e-9);
  EXPECT_EQ(row("save")["verdict"], "equal");
  EXPECT_EQ(found["total"]["time"]["verdict"], "faster");
  EXPECT_THAT(found["warnings"][0].get<std::string>(), HasSubstr("run only once"));
}

TEST(Comparison, LeavesOutUnpairedWaitsAndOverlapThatTheFileTypes) {
  Planted base;
  Planted port;
  base.add("main", line(10)).fit();
  port.add("main", line(1))
      .add("main->kernel", line(2))
      .add("main->sync", line(4))
      .add("main->overlap", line(8))
      .fit();
  port.experiment.roles = {{"main->sync", Role::wait}, {"main->overlap", Role::overlap}};
  const modeling::Comparison found = modeling::compare({&base.experiment}, {&port.experiment}, {});
  EXPECT_NEAR(found.paths.at(0).port.value_or(modeling::Estimate{}).value, 3, 1e-9);
}

/// With a constant time for each path.
Experiment recorded(const std::map<std::string, double>& times) {
  Planted planted;
  for (const auto& [callpath, time] : times) planted.add(callpath, line(time));
  return std::move(planted.builder).finish({.parameters = {"n"}});
}

TEST(Comparison, AKernelSharesTheRowOfTheFunctionThatItReplacesAndStartUpIsNotUnported) {
  const Experiment base = recorded(
      {{"main", 1}, {"main->smooth_cpu", 10}, {"main->run->ns::addUp<float>", 20}, {"main->sort", 5}});
  Experiment port = recorded({{"main", 1},
                              {"main->clGetPlatformIDs->dlopen", 7},
                              {"main->launch->smooth_k", 2},
                              {"main->launch->add_up_kernel", 3},
                              {"main->launch->bitonic", 4}});
  port.kernels = {"main->launch->smooth_k", "main->launch->add_up_kernel", "main->launch->bitonic"};
  port.start_up = {"main->clGetPlatformIDs->dlopen"};
  const auto rows = [&](const modeling::CompareOptions& options) {
    std::map<std::string, long> found;
    for (const modeling::Difference& one : modeling::compare({&base}, {&port}, options).paths)
      found[one.callpath] = std::lround(one.port.value_or(modeling::Estimate{}).value);
    return found;
  };
  using Rows = std::map<std::string, long>;
  EXPECT_EQ(rows({}), (Rows{{"main", 12}, {"main->smooth_cpu", 2}, {"main->run->ns::addUp<float>", 3}}));
  EXPECT_EQ(rows({.mappings = {{"sort", "bitonic"}}})["main->sort"], 4);
  const auto amdahl = modeling::compare({&base}, {&port}, {}).amdahl.value_or(modeling::AmdahlLimit{});
  EXPECT_NEAR(amdahl.unported, 1, 0.1);
  EXPECT_NEAR(amdahl.start_up, 7, 0.2);
}

/// The port's time in each row. Its paths that end in "launch->NAME" are kernels, and those in "copy" copies.
std::map<std::string, long> rows_of(const std::map<std::string, double>& base,
                                    const std::map<std::string, double>& times) {
  const Experiment before = recorded(base);
  Experiment port = recorded(times);
  for (const auto& [callpath, time] : times) {
    if (callpath.find("launch->") != std::string::npos) port.kernels.insert(callpath);
    if (callpath.ends_with("copy")) port.device_calls.insert(callpath);
  }
  std::map<std::string, long> rows;
  for (const modeling::Difference& one : modeling::compare({&before}, {&port}, {}).paths)
    rows[one.callpath] = std::lround(one.port.value_or(modeling::Estimate{}).value);
  return rows;
}

TEST(Comparison, KernelsAndCopiesTakeThePlaceOfTheOneFunctionThatIsGone) {
  using Rows = std::map<std::string, long>;
  const std::map<std::string, double> port{
      {"main", 1}, {"main->launch->a", 2}, {"main->launch->b", 3}, {"main->copy", 4}};
  EXPECT_EQ(rows_of({{"main", 1}, {"main->solve", 30}}, port), (Rows{{"main", 1}, {"main->solve", 9}}));
  EXPECT_EQ(rows_of({{"main->run", 50}, {"main->run->solve->omp region at a.c:3", 30}}, port),
            (Rows{{"main", 1}, {"main->run->solve", 9}}));
  EXPECT_EQ(rows_of({{"main->solve", 30}, {"main->sort", 20}}, port), (Rows{{"main", 10}}));
  EXPECT_EQ(rows_of({{"main->solve", 30}}, {{"main->iterate", 25}, {"main->launch->a", 2}}),
            (Rows{{"main", 27}}));
  EXPECT_EQ(
      rows_of({{"main->run", 30}, {"main->run->init", 90}}, {{"main->init", 80}, {"main->launch->a", 2}}),
      (Rows{{"main->run", 2}, {"main->run->init", 80}}));
}

TEST(Comparison, AKernelIsNotRankedAgainAsTheWaitForIt) {
  Experiment port =
      recorded({{"main", 1}, {"main->clFinish", 99}, {"main->launch->smooth", 97}, {"main->read", 2}});
  port.kernels = {"main->launch->smooth"};
  port.device_calls = {"main->clFinish"};
  port.roles = {{"main->clFinish", Role::wait}};
  modeling::Models models = modeling::fit_models(port, {});
  modeling::rank(models, modeling::Order::cost);
  EXPECT_NEAR(models.all.front().share_now.value_or(0), 0.97, 0.01);
  EXPECT_EQ(models.all.back().series->callpath, "main->clFinish");
}

TEST(Comparison, SeldomFindsADifferenceBetweenTwoMeasurementsOfOneProgram) {
  Planted base{.noise = 0.1};
  Planted port{.noise = 0.1};
  port.random.discard(100'000);
  for (int i = 0; i < 200; ++i) {
    const Law law = [i](const Point& x) { return i % 7 + std::pow(x[0], i % 5 / 2.0); };
    for (Planted* side : {&base, &port}) side->add(fmt::format("f{}", i), law);
  }
  for (Planted* side : {&base, &port})
    side->experiment = std::move(side->builder).finish({.parameters = {"n"}});
  const modeling::Comparison found = modeling::compare({&base.experiment}, {&port.experiment}, {});
  const auto count = [&](const auto& test) { return std::ranges::count_if(found.paths, test); };
  EXPECT_LE(count([](const auto& one) {
              return one.verdict == modeling::Judgement::faster || one.verdict == modeling::Judgement::slower;
            }),
            2);
  EXPECT_LE(count([](const auto& one) { return one.asymptotic != modeling::Judgement::equal; }), 2);
  EXPECT_LE(count([](const auto& one) { return !one.crossings.empty(); }), 2);
}

Experiment swept(const Law& law) {
  Planted planted{grid({{100, 200, 400, 800, 1600}}), 0.001};
  Experiment experiment = std::move(planted.add("main", law).builder).finish({.parameters = {"n"}});
  experiment.units["time"] = "s";
  experiment.runs.resize(1);
  return experiment;
}

modeling::Difference between_sweeps(const Law& base, const Law& port) {
  const Experiment before = swept(base);
  const Experiment after = swept(port);
  return modeling::compare({&before}, {&after}, {}).totals.front();
}

TEST(Comparison, AMachinesDriftBetweenTwoSweepsIsNoDifference) {
  EXPECT_EQ(between_sweeps(line(10, 0.01), line(10.1, 0.0101)).verdict, modeling::Judgement::equal);
  EXPECT_EQ(between_sweeps(line(10, 0.01), line(10.4, 0.0104)).verdict, modeling::Judgement::slower);
  EXPECT_EQ(between_sweeps(line(10, 0.01), line(9.6, 0.0104)).asymptotic, modeling::Judgement::equal);
  EXPECT_EQ(between_sweeps(line(10, 0.01), line(8.4, 0.011)).asymptotic, modeling::Judgement::slower);
  // The lines cross at 500, and that moves by 6.7 for each percent of drift between the two.
  const modeling::Estimate crossing = between_sweeps(line(0, 0.02), line(7.5, 0.005)).crossings.at(0).place;
  EXPECT_NEAR(crossing.low, 489, 2);
  EXPECT_NEAR(crossing.high, 511, 2);
}

TEST(Comparison, OneSweepIsEnoughForADrift) {
  const auto verdict = [](bool is_base_swept, bool is_port_swept) {
    Experiment base = swept(line(10, 0.01));
    Experiment port = swept(line(10.1, 0.0101));
    base.runs.resize(is_base_swept ? 1 : 0);
    port.runs.resize(is_port_swept ? 1 : 0);
    return modeling::compare({&base}, {&port}, {}).totals.front().verdict;
  };
  EXPECT_EQ(verdict(true, false), modeling::Judgement::equal);
  EXPECT_EQ(verdict(false, true), modeling::Judgement::equal);
  EXPECT_EQ(verdict(false, false), modeling::Judgement::slower);
}

TEST(CompareText, APredictedFactorHasItsInterval) {
  const Experiment base = swept(line(0, 0.02));
  const Experiment port = swept(line(7.5, 0.005));
  modeling::Comparison comparison = modeling::compare({&base}, {&port}, {.at = {{"n", 1e4}}});
  comparison.totals.front().base = {200, 100, 200};
  comparison.totals.front().port = {50, 40, 50};
  EXPECT_THAT(unwrapped(to_text(comparison, {}, nullptr)), HasSubstr("the factor lies between 2 and 5."));
}

TEST(CompareText, WhatIsOpenFarOutIsTheVerdictAtTheLargestSize) {
  const auto experiment_of = [](const Law& law) {
    Planted planted{grid({{100, 200, 400, 800, 1600}}), 0.01};
    return std::move(planted.add("main", law).builder).finish({.parameters = {"n"}});
  };
  const Experiment base = experiment_of(line(1, 0.02));
  const Experiment port = experiment_of(line(9, 0.002));
  for (const double size : {100.0, 1e7}) {
    modeling::Comparison comparison = modeling::compare({&base}, {&port}, {.at = {{"n", size}}});
    comparison.totals.front().by_parameter = {modeling::Judgement::equal};
    EXPECT_THAT(unwrapped(to_text(comparison, {}, nullptr)), HasSubstr("Whether the port stays faster"))
        << size;
  }
}

}  // namespace
}  // namespace hetscope::test

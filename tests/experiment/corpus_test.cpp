#include <cmath>
#include <nlohmann/json.hpp>

#include "experiment/reading.hpp"

namespace hetscope::test {
namespace {

namespace fs = std::filesystem;

class MeasurementCorpus : public Reading {
 protected:
  void SetUp() override {
    if (!fs::exists(corpus)) GTEST_SKIP() << "no corpus at " << corpus;
  }

  const fs::path corpus = SOURCE_FOLDER "/../shared/corpus/measurements";
};

Scaling scaling_of(const std::string& flags) {
  if (flags.ends_with("--scaling strong")) return Scaling::strong;
  return flags.ends_with("--scaling weak_threaded") ? Scaling::weak_threaded : Scaling::weak;
}

void expect_means(const Experiment& experiment, const nlohmann::json& run) {
  ASSERT_EQ(experiment.parameters, run["parameters"].get<std::vector<std::string>>());
  std::map<std::tuple<std::string, std::string, Point>, double> means;
  for (const Series& series : experiment.series) {
    for (const Measurement& m : series.measurements)
      means[{series.callpath, series.metric, experiment[m.point]}] = m.statistics().mean;
  }
  const auto points = run["points"].get<std::vector<Point>>();
  for (const auto& path : run["models"].items()) {
    for (const auto& metric : path.value().items()) {
      for (std::size_t i = 0; i < points.size(); ++i) {
        const auto found = means.find({path.key(), metric.key(), points[i]});
        const double expected = metric.value()["means"][i];
        ASSERT_NE(found, means.end()) << path.key() << ' ' << metric.key();
        EXPECT_NEAR(found->second, expected, 1e-9 * std::abs(expected)) << path.key() << ' ' << metric.key();
      }
    }
  }
}

TEST_F(MeasurementCorpus, GivesExtraPsMeans) {
  const nlohmann::json expected = nlohmann::json::parse(content_of(corpus / "expected.json"));
  ASSERT_FALSE(expected["runs"].empty());
  for (const nlohmann::json& run : expected["runs"]) {
    if (run.contains("error")) continue;
    SCOPED_TRACE(run["file"].dump() + run["flags"].dump());
    expect_means(read_experiment(corpus / run["file"].get<std::string>(), {scaling_of(run["flags"])}), run);
  }
}

TEST_F(MeasurementCorpus, TakesWhatExtraPRefuses) {
  EXPECT_EQ(read_experiment(corpus / "cube/metacg_001", {}).points,
            (std::vector<Point>{{2}, {12}, {22}, {32}, {42}}));
  EXPECT_THAT(read_experiment(corpus / "talpas/talpas_10_neg.txt", {}).warnings, warns("has no value at"));
  fs::create_directory(scratch / "runs");
  fs::create_directory_symlink(corpus / "cubex_single/bt-mz_sum.p2.r1", scratch / "runs/wrong-checksums.p2");
  EXPECT_GT(read_experiment(scratch / "runs", {}).series.size(), 100);
}

TEST_F(MeasurementCorpus, SharesOutAllOfMainsTimeInExtraProf) {
  const Experiment experiment = read_experiment(corpus / "extra_prof/test2", {});
  double host_time = 0;
  for (const Series& series : experiment.series) {
    if (series.metric != "time" || !series.callpath.starts_with("main")) continue;
    // Blocking copies lie within their calls, and other device work beside them.
    const std::size_t gpu = series.callpath.find("->GPU ");
    const bool is_beside =
        gpu != std::string::npos && !series.callpath.substr(0, gpu).ends_with("cudaMemcpy");
    if (!is_beside && series.callpath.find("OVERLAP->") == std::string::npos)
      host_time += series.measurements[0].values[0];
  }
  EXPECT_NEAR(host_time, 9.597357187, 1e-6);
}

}  // namespace
}  // namespace hetscope::test

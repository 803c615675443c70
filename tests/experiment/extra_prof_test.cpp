#include <nlohmann/json.hpp>

#include "experiment/reading.hpp"

namespace hetscope::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class ExtraProf : public Reading {
 protected:
  static std::string packed(const std::string& nodes, const std::string& metrics = "") {
    std::string bytes;
    nlohmann::json::to_msgpack(nlohmann::json::parse(fmt::format(
                                   R"(["EXTRA PROF", "1.0", ["", [{}], 0, 0, 0, 0, 0]{}])", nodes, metrics)),
                               bytes);
    return bytes;
  }

  std::filesystem::path save(const std::string& content, const std::string& name = "app.n1/profile") {
    return scratch.write("runs/" + name + ".extra-prof.msgpack", content);
  }

  Experiment read_runs(Scaling scaling = Scaling::weak) {
    return read_experiment(scratch / "runs", {scaling});
  }

  Listing times(Scaling scaling) {
    Listing all = listing(read_runs(scaling));
    std::erase_if(all, [](const auto& series) { return !series.first.ends_with("/time"); });
    return all;
  }
};

TEST_F(ExtraProf, GivesExclusiveValuesRolesAndUnits) {
  save(packed(R"(["main", [
      ["_Z1ki", [["_Z1ki", [["OVERLAP", [["Memcpy Async", [], 3, 2, 3e9, 0, 0]], 7, 2, 1e9, 0, 0]], 2, 1, 20e9, 2, 0]], 1, 0, 1e9, 2, 0],
      ["cudaMemcpy", [["Memcpy", [["OVERLAP", [], 7, 2, 0, 0, 0]], 3, 0, 1.5e9, 1, 4096]], 0, 0, 2e9, 1, 0],
      ["cudaDeviceSynchronize", [], 5, 0, 4e9, 1, 0]], 0, 0, 10e9, 1, 0])"));
  const std::string kernel = "main->LAUNCH k(int)->GPU k(int)";
  EXPECT_EQ(times(Scaling::weak), (Listing{{"main/time", "n=1: 3"},
                                           {"main->LAUNCH k(int)/time", "n=1: 1"},
                                           {kernel + "/time", "n=1: 19"},
                                           {kernel + "->OVERLAP/time", "n=1: 1"},
                                           {kernel + "->OVERLAP->GPU Memcpy Async/time", "n=1: 3"},
                                           {"main->cudaMemcpy/time", "n=1: 0.5"},
                                           {"main->cudaMemcpy->GPU Memcpy/time", "n=1: 1.5"},
                                           {"main->cudaDeviceSynchronize/time", "n=1: 4"}}));
  const Experiment experiment = read_runs();
  EXPECT_EQ(listing(experiment).at("main->cudaMemcpy->GPU Memcpy/bytes"), "n=1: 4096");
  EXPECT_EQ(listing(experiment).at("main/visits"), "n=1: 1");
  EXPECT_THAT(experiment.units, ElementsAre(Pair("bytes", "B"), Pair("time", "s")));
  EXPECT_THAT(experiment.roles, ElementsAre(Pair(kernel + "->OVERLAP", Role::overlap),
                                            Pair(kernel + "->OVERLAP->GPU Memcpy Async", Role::overlap),
                                            Pair("main->cudaDeviceSynchronize", Role::wait)));
}

TEST_F(ExtraProf, AggregatesThreadsAsChosen) {
  save(packed(
      R"(["main", [["work", [["log", [], 0, 0, [2e9], [1], [0]]], 0, 0, [3e9, 5e9], [1, 1], [0, 0]]], 0, 0, [8e9], [1], [0]])"));
  EXPECT_EQ(
      times(Scaling::weak),
      (Listing{{"main/time", "n=1: 4"}, {"main->work/time", "n=1: 3"}, {"main->work->log/time", "n=1: 1"}}));
  EXPECT_EQ(
      times(Scaling::weak_threaded),
      (Listing{{"main/time", "n=1: 4"}, {"main->work/time", "n=1: 3"}, {"main->work->log/time", "n=1: 2"}}));
  EXPECT_EQ(
      times(Scaling::strong),
      (Listing{{"main/time", "n=1: 4"}, {"main->work/time", "n=1: 6"}, {"main->work->log/time", "n=1: 2"}}));
}

TEST_F(ExtraProf, TakesTheFilesOfARunAsRanks) {
  save(packed(R"(["f", [], 0, 0, 1e9, 1, 0], ["f", [], 0, 0, 1e9, 1, 0], ["g", [], 0, 0, 2e9, 1, 0])"),
       "app.n1/profile0");
  save(packed(R"(["f", [], 0, 0, 4e9, 1, 0])"), "app.n1/profile1");
  save(packed(R"(["f", [], 0, 0, 5e9, 1, 0])"), "app.n2/profile0");
  EXPECT_EQ(times(Scaling::weak), (Listing{{"f/time", "n=1: 3 | n=2: 5"}, {"g/time", "n=1: 1 | n=2: 0"}}));
  EXPECT_EQ(times(Scaling::strong), (Listing{{"f/time", "n=1: 6 | n=2: 5"}, {"g/time", "n=1: 2 | n=2: 0"}}));
}

TEST_F(ExtraProf, ReadsCountersAndEnergy) {
  save(packed(R"(["main", [["f", [], 0, 0, 0, 0, 0, [64], [[2e6]]]], 0, 0, 0, 0, 0, [], [[5e6]]])",
              R"(, ["flops"], [["energy_cpu", 1]])"));
  const Experiment experiment = read_runs();
  EXPECT_EQ(listing(experiment), (Listing{{"main/energy_cpu", "n=1: 3"},
                                          {"main->f/energy_cpu", "n=1: 2"},
                                          {"main->f/flops", "n=1: 64"}}));
  EXPECT_EQ(experiment.units.at("energy_cpu"), "J");
}

TEST_F(ExtraProf, NamesDamage) {
  const auto fault_of = [&](const std::string& content) { return fault_at(scratch / "runs", save(content)); };
  const std::string whole = packed(R"(["f", [], 0, 0, 1, 1, 0])");
  EXPECT_EQ(fault_of("hello"), "it is no profile of Extra-Prof");
  EXPECT_THAT(fault_of(whole.substr(0, whole.size() - 1)), HasSubstr("cut short"));
  EXPECT_THAT(fault_of(whole.substr(0, 16) + std::string(1'000'000, '\x91')), HasSubstr("calls deep"));
  EXPECT_THAT(fault_of(packed(R"(["f", 7])")), HasSubstr("its call tree is damaged"));
  EXPECT_THAT(fault_in(whole), HasSubstr("it is the profile of one run"));
}

}  // namespace
}  // namespace hetscope::test

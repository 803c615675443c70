#include <fstream>

#include "experiment/files/text.hpp"
#include "experiment/reading.hpp"
#include "support/series.hpp"

namespace hetscope::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Caliper wrote the fixtures. Two ranks sleep 30 ms before "main" and 20 ms in it, and 40 and 80 ms in its
/// callee. The metadata have cells=4.
class Caliper : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view fixture,
             const std::map<std::string, std::string>& replacements) {
    std::string text{std::istreambuf_iterator{std::ifstream{measurement_fixture(fixture)}.rdbuf()}, {}};
    for (const auto& [old, replacement] : replacements) replace_all(text, old, replacement);
    scratch.write("runs/" + name, text);
  }

  Experiment load(const ReadOptions& options = {}) {
    return load_experiment(std::array{scratch / "runs"}, options);
  }

  void expect_refusal(const std::string& cause, const ReadOptions& options = {}) {
    EXPECT_THAT([&] { load(options); }, ThrowsMessage<FileError>(HasSubstr(cause)));
  }

  Scratch scratch;
};

TEST_F(Caliper, InclusiveSumsAndEachRanksOwnTimesGiveTheSameExclusiveMeans) {
  write("a/spot.cali", "spot.cali", {});
  write("b/ranks.cali", "runtime-profile.cali", {{"data=4,", "data=8,"}, {"\n", "\r\n"}});
  const auto both = [](double seconds) {
    return ElementsAre(DoubleNear(seconds, 3e-3), DoubleNear(seconds, 3e-3));
  };
  const Experiment weak = load();
  EXPECT_THAT(weak.parameters, ElementsAre("cells"));
  EXPECT_THAT(weak.points, ElementsAre(Point{4}, Point{8}));
  EXPECT_THAT(means_of(weak, "main->solve, a=b"), both(0.06));
  EXPECT_THAT(means_of(weak, "main"), both(0.02));
  EXPECT_THAT(means_of(weak, "[other]"), both(0.03));
  EXPECT_THAT(means_of(load({.scaling = Scaling::strong}), "a=b"), both(0.12));
}

TEST_F(Caliper, TheFilesOfATracesRanksAreOneRun) {
  const std::string head =
      "__rec=node,id=20,attr=8,data=mpi.rank\n__rec=node,id=21,attr=8,data=mpi.world.size\n"
      "__rec=node,id=22,attr=8,data=time.duration.ns\n__rec=node,id=23,attr=10,data=256\n"
      "__rec=node,id=24,attr=8,data=region,parent=23\n__rec=node,id=25,attr=24,data=main\n";
  for (const int rank : {0, 1}) {
    scratch.write(fmt::format("runs/{}.cali", rank),
                  fmt::format("{}__rec=ctx,ref=25,attr=20=22,data={}={}e9\n__rec=globals,attr=21,data=2\n",
                              head, rank, 1 + 2 * rank));
  }
  EXPECT_EQ(listing(load({.parameters = {"mpi.world.size"}})),
            (Listing{{"main/time", "mpi.world.size=2: 2"}}));
}

TEST_F(Caliper, NamesGiveTheParametersThatTheMetadataLack) {
  write("app.n10.cali", "spot.cali", {});
  write("app.n20.cali", "spot.cali", {});
  EXPECT_THAT(load().points, ElementsAre(Point{10}, Point{20}));
  EXPECT_THAT(load({.parameters = {"cells"}}).points, ElementsAre(Point{4}));
  expect_refusal("no number named size", {.parameters = {"size"}});
}

TEST_F(Caliper, VariantsAreNoRepetitions) {
  write("a.n1.cali", "spot.cali", {{"data=4,", "data=cuda,"}});
  write("b.n2.cali", "spot.cali", {{"data=4,", "data=hip,"}});
  expect_refusal("choose with --where cells=VALUE");
  EXPECT_THAT(load({.where = {{"cells", "hip"}}}).points, ElementsAre(Point{2}));
  EXPECT_EQ(load({.where = {{"cells", "*"}}}).points.size(), 2);
  expect_refusal("no run has the metadata", {.where = {{"cells", "sycl"}}});
}

TEST_F(Caliper, NamesWhatIsWrongWithAFile) {
  write("n1.cali", "spot.cali", {{"ref=99,", "ref=999,"}});
  expect_refusal("n1.cali: line 40: it refers to node \"999\"");
  write("n1.cali", "spot.cali", {{"time.duration", "cycles"}});
  expect_refusal("it has no time.duration");
  write("n1.cali", "spot.cali", {{"__rec=globals", "__rec=glo"}});
  expect_refusal("cut short");
}

TEST_F(Caliper, ItsFilesGiveWayToTheTracesBesideThem) {
  for (const char* run : {"app.n10", "app.n20"}) write(fmt::format("{0}/{0}.cali", run), "spot.cali", {});
  EXPECT_TRUE(load().runs.empty());
  for (const char* run : {"app.n10", "app.n20"})
    scratch.write(fmt::format("runs/{}/trace.json", run),
                  content_of(SOURCE_FOLDER "/tests/fixtures/vendors/pytorch.json"));
  EXPECT_EQ(load().runs.size(), 2);
  EXPECT_EQ(load_experiment(std::array{scratch / "runs/app.n10", scratch / "runs/app.n20"}, {}).runs.size(),
            2);
}

TEST_F(Caliper, ItsFilesGiveWayToProfilesOfCube) {
  write("app.n10/regions.cali", "spot.cali", {});
  scratch.write("runs/app.n10/profile.cubex", "damaged");
  expect_refusal("profile.cubex");
}

}  // namespace
}  // namespace hetscope::test

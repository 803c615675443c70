#include "experiment/packing.hpp"
#include "experiment/reading.hpp"

namespace hetscope::test {
namespace {

using testing::HasSubstr;

// In preorder: main, f, g, operator->, f again. An inclusive metric has g last.
const std::string anchor = R"xml(<cube>
  <metrics>
    <metric id="0" type="INCLUSIVE"><uniq_name>time</uniq_name><dtype>FLOAT</dtype><uom>sec</uom>
      <metric id="1" type="EXCLUSIVE"><uniq_name>visits</uniq_name><dtype>UINT32</dtype></metric></metric>
    <metric id="2" type="INCLUSIVE"><uniq_name>flops</uniq_name><dtype>UINT64</dtype></metric>
    <metric id="3" type="EXCLUSIVE"><uniq_name>atomic</uniq_name><dtype>TAU_ATOMIC</dtype></metric>
  </metrics>
  <program>
    <region id="0"><name>main</name></region><region id="1"><name>_Z1fv</name></region>
    <region id="2"><name>g</name></region><region id="3"><name>operator-&gt;</name></region>
    <cnode id="4" calleeId="0">
      <cnode id="3" calleeId="1"><cnode id="2" calleeId="2"/></cnode>
      <cnode id="1" calleeId="3"/><cnode id="0" calleeId="1"/></cnode>
  </program>
  <system><systemtreenode><locationgroup><location/><location/></locationgroup></systemtreenode></system>
</cube>)xml";

std::string index_of(const std::vector<std::int32_t>& positions, std::endian order = std::endian::little) {
  return "CUBEX.INDEX" + bytes_of<std::int32_t>({1}, order) + std::string(3, '\0') +
         bytes_of<std::int32_t>({static_cast<std::int32_t>(positions.size())}, order) +
         bytes_of(positions, order);
}

Members timed_profile(std::endian order = std::endian::little) {
  return {{"anchor.xml", anchor},
          {"0.index", index_of({0, 1, 2, 3, 4}, order)},
          {"0.data", "CUBEX.DATA" + bytes_of<double>({100, 50, 30, 20, 8, 0, 4, 2, 10, 0}, order)}};
}

const Listing mean_times{{"main/time", "p=2: 43"},
                         {"main->f()/time", "p=2: 23"},
                         {"main->f()->g/time", "p=2: 5"},
                         {"main->operator- >/time", "p=2: 4"}};

class Cube : public Reading {
 protected:
  void save(const std::string& name, const Members& members) {
    scratch.write("runs/" + name, archive_of("ustar", members));
  }

  Experiment read_one(const Members& members, Scaling scaling = Scaling::weak) {
    save("app.p2/profile.cubex", members);
    return read_experiment(scratch / "runs", {scaling});
  }

  std::string fault_of(const std::string& content) {
    return fault_at(scratch / "runs", scratch.write("runs/app.p2/profile.cubex", content));
  }
};

TEST_F(Cube, GivesExclusiveValuesInEitherByteOrder) {
  const Experiment experiment = read_one(timed_profile());
  EXPECT_EQ(listing(experiment), mean_times);
  EXPECT_EQ(experiment.units.at("time"), "s");
  EXPECT_EQ(experiment.scaling, Scaling::weak);
  EXPECT_EQ(listing(read_one(timed_profile(std::endian::big))), mean_times);
}

TEST_F(Cube, AggregatesThreadsAsChosen) {
  EXPECT_EQ(listing(read_one(timed_profile(), Scaling::weak_threaded)),
            (Listing{{"main/time", "p=2: 43"},
                     {"main->f()/time", "p=2: 23"},
                     {"main->f()->g/time", "p=2: 10"},
                     {"main->operator- >/time", "p=2: 8"}}));
  EXPECT_EQ(listing(read_one(timed_profile(), Scaling::strong)),
            (Listing{{"main/time", "p=2: 86"},
                     {"main->f()/time", "p=2: 46"},
                     {"main->f()->g/time", "p=2: 10"},
                     {"main->operator- >/time", "p=2: 8"}}));
}

TEST_F(Cube, ReadsSparseAndPackedTables) {
  const std::string first = deflated(bytes_of<std::uint64_t>({10, 10}));
  const std::string second = deflated(bytes_of<std::uint64_t>({4, 12}));
  const std::string blocks =
      bytes_of<std::uint64_t>({3, 0, 0, first.size(), 16, first.size(), 0, 16, first.size(), second.size()});
  scratch.write("anchor.xml", anchor);
  const Experiment experiment = read_one({{"anchor.xml", scratch.run("gzip <anchor.xml").out},
                                          {"1.index", index_of({2})},
                                          {"1.data", "CUBEX.DATA" + bytes_of<std::uint32_t>({3, 4})},
                                          {"2.index", index_of({0, 2})},
                                          {"2.data", "ZCUBEX.DATA" + blocks + first + second},
                                          {"3.index", ""},
                                          {"3.data", ""}});
  EXPECT_EQ(listing(experiment), (Listing{{"main->f()->g/visits", "p=2: 3.5"},
                                          {"main/flops", "p=2: 3"},
                                          {"main->operator- >/flops", "p=2: 8"}}));
  EXPECT_THAT(experiment.warnings, warns("the metric atomic is left out"));
}

TEST_F(Cube, IgnoresWrongChecksums) {
  scratch.write("runs/app.p2/profile.cubex", archive_of("ustar", timed_profile()).replace(148, 6, "000001"));
  EXPECT_EQ(listing(read_experiment(scratch / "runs", {})), mean_times);
}

TEST_F(Cube, TakesTheFilesAtAPointAsRepetitions) {
  for (const char* name : {"t.p2.n1.postfix.r1/a.cubex", "t.p2.n1.postfix.r1/b.cubex",
                           "t.p2.n1.postfix.r2/a.cubex", "t.p4.n1.postfix.r1/a.cubex"})
    save(name, timed_profile());
  scratch.write("runs/t.p4.n1.postfix.r1/._a.cubex", "what macOS leaves");
  EXPECT_EQ(listing(read_experiment(scratch / "runs", {})).at("main/time"), "p=2: 43 43 43 | p=4: 43");
}

TEST_F(Cube, NamesValuesThatAreNotFinite) {
  Members members = timed_profile();
  members["0.data"].replace(10, 8, bytes_of<double>({std::numeric_limits<double>::infinity()}));
  const Experiment experiment = read_one(members);
  EXPECT_FALSE(listing(experiment).contains("main/time"));
  EXPECT_THAT(experiment.warnings, warns("main (time) in app.p2 is infinite, and is left out"));
}

TEST_F(Cube, NamesDamage) {
  const auto with = [](const std::string& name, const std::string& content) {
    Members members = timed_profile();
    members[name] = content;
    return archive_of("ustar", members);
  };
  const std::string whole = archive_of("ustar", timed_profile());
  EXPECT_EQ(fault_of(whole.substr(0, 550)), "the archive is cut short");
  EXPECT_EQ(fault_of("hello"), "it is no CUBE profile");
  EXPECT_EQ(fault_of(with("0.data", "CUBEX.DATA1234")), "the table of time is cut short");
  EXPECT_EQ(fault_of(with("0.index", index_of({5}))), "the table of time has a row outside the call tree");
  EXPECT_EQ(fault_of(with("0.index", index_of({0}))),
            "the table of time does not fit the 2 threads of anchor.xml");
  EXPECT_THAT(fault_of(with("anchor.xml", anchor.substr(0, 200))), HasSubstr("anchor.xml is damaged"));
  EXPECT_THAT(fault_in(whole), HasSubstr("it is the profile of one run"));
}

}  // namespace
}  // namespace hetscope::test

#include <gmock/gmock.h>

#include "importers/recording/host/backward_passes.hpp"
#include "importers/recording/host/python_frames.hpp"
#include "support/scratch.hpp"

namespace hetscope {
namespace {

using Lines = std::vector<std::pair<int, int>>;

const std::string source = R"py(class Net(Base):
    def forward(self, x):
        """It has no loop:
for i in text:
        """
        for layer in (self.a,
  self.b):  # def comment(:
            def hook(): return ")"

# for a comment
            while x > \
0:
                x = layer(x)
        else:
            format = 1
async def serve():
    async for item in items: pass
for_all = 1
)py";

std::pair<std::string, Lines> around(const PythonSource& file, std::uint32_t line) {
  const Symbol symbol = file.lookup(line);
  Lines loops;
  for (const Loop& loop : symbol.loops) loops.emplace_back(loop.first_line, loop.last_line);
  return {symbol.name, loops};
}

void expect_outline(const PythonSource& file) {
  using testing::Pair;
  EXPECT_THAT(around(file, 4), Pair("Net.forward", Lines{}));
  EXPECT_THAT(around(file, 8), Pair("Net.forward.<locals>.hook", Lines{}));
  EXPECT_THAT(around(file, 13), Pair("Net.forward", Lines{{6, 13}, {11, 13}}));
  EXPECT_THAT(around(file, 15), Pair("Net.forward", Lines{}));
  EXPECT_THAT(around(file, 17), Pair("serve", Lines{{17, 17}}));
  EXPECT_THAT(around(file, 18), Pair("<module>", Lines{}));
}

TEST(PythonSource, GivesTheFunctionAndTheLoopsAroundALine) {
  expect_outline(PythonSource{source});
}

TEST(PythonSource, IsTheSameAsWindowsSavesIt) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char letter : source) saved += letter == '\n' ? "\r\n" : std::string{letter};
  test::Scratch scratch;
  scratch.write("net.py", saved);
  expect_outline(PythonSource::open(scratch / "net.py"));
}

TEST(PythonSource, MayEndAnywhereOrBeGone) {
  for (std::size_t size = 0; size < source.size(); ++size)
    EXPECT_FALSE(PythonSource{source.substr(0, size)}.lookup(13).name.empty());
  EXPECT_EQ(PythonSource::open("/absent.py").lookup(3).name, "<module>");
}

TEST(PyTorchOperators, AreNamedWithoutTheirOverloads) {
  for (const auto& [type, name] : {std::pair{"mm", "mm"},
                                   {"add__Tensor", "add_"},
                                   {"sum_dim_IntList", "sum"},
                                   {"to_dtype_layout", "to"},
                                   {"_foreach_add__List", "_foreach_add_"},
                                   {"select_int", "select"},
                                   {"addmm_out", "addmm"}})
    EXPECT_EQ(recording::operator_of(std::string{"at::_ops::"} + type + "::call"),
              std::string{"aten::"} + name);
  EXPECT_EQ(recording::operator_of("at::_ops::mm::redispatch"), "");
}

TEST(BackwardPasses, WorkHasNoCallerWhileSeveralWaitForTheirs) {
  const auto at = [](int time) { return Time{Duration{time}}; };
  const PathId one{1};
  const PathId other{2};
  const std::vector<Span> waits{
      {{at(0), at(100)}, one}, {{at(50), at(60)}, other}, {{at(200), at(300)}, other}};
  const std::map<Time, PathId> expected{{at(50), one}, {at(60), {}}, {at(100), one}, {at(300), other}};
  EXPECT_TRUE(recording::stretches_of_passes(waits) == expected);
}

}  // namespace
}  // namespace hetscope

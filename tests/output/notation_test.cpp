#include "output/models/notation.hpp"

#include <gtest/gtest.h>

namespace hetscope::test {
namespace {

using namespace modeling;

const Formula mixed{
    -1.5, {{2.5e-7, {Factor{1.5, 0}, Factor{1, 2}}}, {-12345.678, {Factor{-1, 0}, Factor{1.15, 0}}}}};

template <class Written>
std::string written(const Written& what, Notation notation,
                    const std::vector<std::string>& names = {"p", "n"}) {
  return FormulaWriter{names, notation, 3}(what);
}

TEST(Notation, WritesFormulasForPeoplePythonAndLatex) {
  EXPECT_EQ(written(mixed, Notation::plain),
            "-1.5 + 2.5e-7 * p^(3/2) * n * log2(n)^2 - 12300 * p^(-1) * n^1.15");
  EXPECT_EQ(written(mixed, Notation::python),
            "-1.5 + 2.5e-07 * p**(3/2) * n * log2(n)**2 - 12345.678 * p**(-1) * n**1.15");
  EXPECT_EQ(written(mixed, Notation::latex),
            R"(-1.5 + 2.5 \cdot 10^{-7} \cdot p^{3/2} \cdot n \cdot \log_2^{2}(n))"
            R"( - 12300 \cdot p^{-1} \cdot n^{1.15})");
  EXPECT_EQ(written(Formula{}, Notation::plain), "0");
}

TEST(Notation, NamesStayText) {
  const Formula product{0, {{2, {Factor{1, 0}, Factor{1, 0}, Factor{1, 0}}}}};
  EXPECT_EQ(written(product, Notation::python, {"exit()", "lambda", "x1"}), "2 * x1_ * x2 * x1");
  EXPECT_EQ(written(product, Notation::latex, {"a_b%", "\\input{x}", "n"}),
            R"(2 \cdot \textit{a\_b\%} \cdot \textit{\textbackslash{}input\{x\}} \cdot n)");
}

TEST(Notation, WritesSegments) {
  const Model model{.segments = {{{1, 4}, {7}}, {{8, 32}, {0, {{2, {Factor{1, 0}}}}}}}};
  EXPECT_EQ(written(model, Notation::plain), "7 for p from 1 to 4; 2 * p for p from 8 to 32");
  EXPECT_EQ(written(model, Notation::python), "(7 if p < 6 else 2 * p)");
  EXPECT_EQ(written(model, Notation::latex),
            R"(\begin{cases} 7 & 1 \le p \le 4 \\ 2 \cdot p & 8 \le p \le 32 \end{cases})");
}

}  // namespace
}  // namespace hetscope::test

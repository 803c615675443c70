// Flaw: each step uploads a matrix row by row, and pays a copy's fixed cost for each row.
// Fix: upload it in one copy.

#include "support.hpp"

namespace {

constexpr std::size_t rows = 512;
constexpr std::size_t columns = 16;

const std::string source = example::iterate_source + R"(
kernel void solve(global float* matrix, int rounds) { *matrix = iterate(*matrix, rounds); }
)";

void upload_by_row(const example::OpenCl& cl, cl_mem to, std::span<const float> matrix) {
  for (std::size_t row = 0; row < rows; ++row) {
    cl.write(to, matrix.subspan(row * columns, columns), row * columns);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const bool is_fixed = example::is_fixed(argc, argv);
  const example::OpenCl cl{source.c_str()};
  const int millisecond = example::rounds_per_millisecond(cl);
  std::vector<float> values(rows * columns);
  cl_mem matrix = cl.buffer(values.size() * sizeof(float));
  cl_kernel solve = cl.kernel("solve", matrix, 4 * millisecond);

  example::Stopwatch loop{"loop"};
  loop.start();
  for (int step = 0; step < 60; ++step) {
    std::ranges::fill(values, static_cast<float>(step));
    if (is_fixed) {
      cl.write(matrix, values);
    } else {
      upload_by_row(cl, matrix, values);
    }
    example::launch(cl.queue, solve, 1);
    example::check(clFinish(cl.queue));
  }
  loop.stop();
}

// Flaw: each step uploads a matrix row by row, and pays a copy's fixed cost for each row.
// Fix: upload it in one copy.

#include "support.hpp"

using namespace example;

namespace {

constexpr std::size_t rows = 512;
constexpr std::size_t columns = 16;

__global__ void solve(long long time) {
  take(time);
}

void upload_by_row(float* to, const std::vector<float>& matrix) {
  for (std::size_t first = 0; first < matrix.size(); first += columns)
    CHECK(cudaMemcpy(to + first, &matrix[first], columns * sizeof(float), cudaMemcpyHostToDevice));
}

}  // namespace

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  constexpr std::size_t steps = 40;
  load(solve);
  const std::vector<float> values(rows * columns);
  float* matrix = nullptr;
  CHECK(cudaMalloc(&matrix, values.size() * sizeof(float)));

  KernelTimer timer{steps};
  Stopwatch loop{"loop"};
  loop.start();
  for (std::size_t step = 0; step < steps; ++step) {
    if (fixed) {
      CHECK(cudaMemcpy(matrix, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
    } else {
      upload_by_row(matrix, values);
    }
    timer.mark();
    solve<<<4, 128>>>(lasting(1ms));
    timer.mark();
    CHECK(cudaDeviceSynchronize());
  }
  loop.stop();
}

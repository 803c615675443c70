// A real GPU library to record: CLBlast multiplies 512 × 512 matrices twenty times.

#include <clblast.h>

#include "support.hpp"

int main() {
  constexpr std::size_t n = 512;
  example::OpenCl cl{"kernel void unused() {}"};
  std::vector<float> matrix(n * n, 1);
  const std::size_t bytes = matrix.size() * sizeof(float);
  cl_mem a = cl.buffer(bytes, matrix.data());
  cl_mem product = cl.buffer(bytes, matrix.data());
  for (int round = 0; round < 20; ++round) {
    example::check(static_cast<cl_int>(clblast::Gemm(clblast::Layout::kRowMajor, clblast::Transpose::kNo,
                                                     clblast::Transpose::kNo, n, n, n, 1.0F, a, 0, n, a, 0, n,
                                                     0.0F, product, 0, n, &cl.queue)));
    example::check(
        clEnqueueReadBuffer(cl.queue, product, CL_TRUE, 0, bytes, matrix.data(), 0, nullptr, nullptr));
  }
  std::printf("%.0f\n", matrix.back());
}

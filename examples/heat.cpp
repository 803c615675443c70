// Heat spreads over a plate. The device does the stencil, but two pieces of host code keep it waiting:
// the residual is computed on the host, and each step reads the heater's setting from a slow instrument.

#include <cmath>
#include <thread>

#include "support.hpp"

namespace {

constexpr int side = 1024;
constexpr std::size_t cells = std::size_t{side} * side;

constexpr const char* source = R"(
kernel void diffuse(global const float* from, global float* to, int side, float heater) {
  int i = get_global_id(0), x = i % side, y = i / side;
  bool is_edge = x == 0 || y == 0 || x == side - 1 || y == side - 1;
  to[i] = is_edge ? heater : 0.25f * (from[i - 1] + from[i + 1] + from[i - side] + from[i + side]);
})";

float read_heater(int step) {
  std::this_thread::sleep_for(std::chrono::milliseconds{12});
  return 100.0F + static_cast<float>(step % 7);
}

double residual(const std::vector<float>& now, const std::vector<float>& before) {
  double sum = 0;
  for (std::size_t i = 0; i < cells; ++i) sum += std::pow(std::abs(now[i] - before[i]) + 1e-3, 1.5);
  return sum / cells;
}

void advance(const example::OpenCl& cl, cl_kernel diffuse, cl_mem plate, cl_mem scratch, float heater) {
  example::OpenCl::set_arguments(diffuse, plate, scratch, side, heater);
  example::launch(cl.queue, diffuse, cells);
  example::OpenCl::set_arguments(diffuse, scratch, plate, side, heater);
  example::launch(cl.queue, diffuse, cells);
}

}  // namespace

int main() {
  const example::OpenCl cl{source};
  std::vector<float> now(cells);
  std::vector<float> before(cells);
  cl_mem plate = cl.buffer(cells * sizeof(float), now.data());
  cl_mem scratch = cl.buffer(cells * sizeof(float));
  cl_kernel diffuse = cl.kernel("diffuse");

  example::Stopwatch heater_time{"read_heater"};
  example::Stopwatch residual_time{"residual"};
  double change = 0;
  for (int step = 0; step < 80; ++step) {
    heater_time.start();
    const float heater = read_heater(step);
    heater_time.stop();

    advance(cl, diffuse, plate, scratch, heater);
    now.swap(before);
    example::check(clEnqueueReadBuffer(cl.queue, plate, CL_TRUE, 0, cells * sizeof(float), now.data(), 0,
                                       nullptr, nullptr));

    residual_time.start();
    change += residual(now, before);
    residual_time.stop();
  }
  std::printf("change %.6f\n", change);
}

// C++ names, and a function that exists only inlined.

#include <cstdint>
#include <thread>

namespace physics {

[[gnu::always_inline]] inline std::uint64_t mix(std::uint64_t state) {
  for (int i = 0; i < 200'000'000; ++i) state = (state ^ state >> 7U) * 0x9E3779B97F4A7C15U;  // the hot line
  return state;
}

template <class Number>
struct Solver {
  [[gnu::noinline]] void step() { state = mix(state); }
  Number state = 1;
};

}  // namespace physics

namespace {

[[gnu::noinline]] bool simulate() {
  physics::Solver<std::uint64_t> solver;
  solver.step();
  return solver.state != 0;
}

}  // namespace

int main() {
  bool is_fine = simulate();
  std::thread{[&] { is_fine = simulate() && is_fine; }}.join();
  return is_fine ? 0 : 1;
}

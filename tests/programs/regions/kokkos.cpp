#include <Kokkos_Core.hpp>
#include <cmath>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos{argc, argv};
  constexpr int size = 200'000;
  const Kokkos::View<double*> field{"field", size};
  const Kokkos::View<double*> saved{"saved", size};
  double sum = 0;
  for (int step = 0; step < 20; ++step) {
    Kokkos::Profiling::pushRegion("time step");
    Kokkos::parallel_for("relax", size, [=](int i) {
      for (int term = 0; term < 4; ++term) field(i) = std::cos(field(i) + i);
    });
    Kokkos::parallel_reduce("norm", size, [=](int i, double& part) { part += std::cos(field(i) + i); }, sum);
    Kokkos::parallel_for(size, [=](int i) { field(i) = std::cos(field(i) + i); });
    Kokkos::deep_copy(saved, field);
    Kokkos::Profiling::popRegion();
  }
  std::printf("%f\n", sum);
}

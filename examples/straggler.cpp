// Flaw: the ranks split the box evenly, but the particles crowd at one end, so all wait for rank 0.
// Fix: split the particles evenly.

#include <mpi.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <string_view>
#include <thread>

namespace {

using namespace std::chrono_literals;

constexpr double all_particles = 6000;

/// Of all particles, in a box from 0 to 1.
double share_left_of(double x) {
  return 1 - std::pow(1 - x, 4);
}

void find_neighbours(double particles) {
  std::this_thread::sleep_for(particles * 1us);
}

void compute_forces(double particles) {
  std::this_thread::sleep_for(particles * 1us);
}

void solve_constraints(double particles) {
  std::this_thread::sleep_for(particles * 1us);
}

void integrate(double particles) {
  std::this_thread::sleep_for(particles * 1us);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const bool is_fixed = argc > 1 && std::string_view{argv[1]} == "fixed";
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const double width = 1.0 / ranks;
  const double share = is_fixed ? width : share_left_of((rank + 1) * width) - share_left_of(rank * width);
  const double particles = share * all_particles;

  double time_step = 1;
  MPI_Barrier(MPI_COMM_WORLD);
  const double begin = MPI_Wtime();
  for (int step = 0; step < 40; ++step) {
    MPI_Allreduce(MPI_IN_PLACE, &time_step, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    find_neighbours(particles);
    compute_forces(particles);
    solve_constraints(particles);
    integrate(particles);
  }
  if (rank == 0) std::printf("loop %.4f\n", MPI_Wtime() - begin);
  MPI_Finalize();
}

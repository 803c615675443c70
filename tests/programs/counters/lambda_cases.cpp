// Uses of launch.hpp. The first argument names one.

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <hetscope/launch.hpp>
#include <numeric>

#include "../scenario.h"

namespace {

using hetscope::Buffer;
using hetscope::Item;
using hetscope::launch;

/// Groups that do not divide the grid.
OPAQUE void grid() {
  const Buffer<std::size_t> cells(std::size_t{5} * 7 * 3);
  const Buffer<const std::size_t> ones = [] {
    const Buffer<std::size_t> made(1);
    made[0] = 1;
    return made;
  }();
  launch("number", {{5, 7, 3}, {2, 4, 2}}, [=](Item item) {
    const std::size_t index =
        (item.global(2) * item.count(1) + item.global(1)) * item.count(0) + item.global(0);
    cells[index] += item.group(1) * 4 + item.local(1) == item.global(1) ? index + ones[0] : 0;
  });
  launch("nothing", {{0}, {4}}, [](Item /*unused*/) { std::abort(); });
  for (std::size_t i = 0; i < cells.size(); ++i) REQUIRE(cells[i] == i + 1);
}

void unmanaged() {
  int sum = 0;
  std::vector<int> plain(1);
  launch("by_reference", {}, [&](Item /*unused*/) { ++sum; });
  launch("by_pointer", {}, [data = plain.data()](Item /*unused*/) { ++*data; });
  launch("forbidden", {}, [](Item /*unused*/) { std::puts("once"); }, hetscope::Replay::forbidden);
  const Buffer<int> cells(1);
  launch("beside_const", {},
         [in = Buffer<const int>{cells}, out = cells.begin()](Item /*unused*/) { *out = in[0] + 1; });
  REQUIRE(sum == 1 && plain[0] == 1 && cells[0] == 1);
}

int total = 0;
int* in_shared_memory = nullptr;

/// No capture tells of what these kernels write to.
void side_effects() {
  static std::vector<int> on_heap(1);
  launch("global", {}, [](Item /*unused*/) { total += ++on_heap[0]; });
  launch("printing", {}, [](Item /*unused*/) { std::fputs("once\n", stdout), std::fflush(stdout); });
  in_shared_memory = static_cast<int*>(
      mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  launch("shared", {}, [](Item /*unused*/) { ++*in_shared_memory; });
  launch("making", {}, [](Item /*unused*/) { total += mkdir("made", 0777); });
  std::printf("%d %d %d %d\n", total, on_heap[0], *in_shared_memory, wait(nullptr));
}

/// Another thread counts in the kernel's buffer, and answers one of the kernels.
void neighbour() {
  std::signal(SIGCHLD, [](int /*signal*/) { std::abort(); });
  const Buffer<int> cells(4);
  const auto cell = [cells](std::size_t index) { return std::atomic_ref{cells[index]}; };
  int counted = 0;
  std::thread other{[&] {
    for (; cell(0) < 20; ++counted) ++cell(1);
    while (cell(2) == 0) std::this_thread::yield();
    cell(3) = 1;
  }};
  for (int turn = 0; turn < 20; ++turn) launch("add", {}, [=](Item /*unused*/) { ++cell(0); });
  launch("ask", {}, [=](Item /*unused*/) {
    for (++cell(2); cell(3) == 0;) std::this_thread::yield();
  });
  other.join();
  std::printf("%d %d %d\n", cells[0], counted - cells[1], cells[2]);
}

/// As a daemon does.
void closing() {
  grid();
  closefrom(3);
  std::vector<std::FILE*> files(16);
  for (std::FILE*& file : files) file = std::tmpfile();
  grid();
  grid();
  for (std::FILE* file : files) REQUIRE(std::fgetc(file) == EOF);
}

void forking() {
  grid();
  if (fork() == 0) {
    grid();
    std::exit(0);
  }
  int status = 1;
  wait(&status);
  REQUIRE(status == 0);
  grid();
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  SCENARIO(grid);
  SCENARIO(unmanaged);
  SCENARIO(side_effects);
  SCENARIO(neighbour);
  SCENARIO(closing);
  SCENARIO(forking);
}

#include "parallel/mpi_world.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>
#include <utility>

namespace hetscope {
namespace {

using Status = std::array<mpi_abi::Word, mpi_abi::largest_status>;

/// MPI counts bytes in an int. So a message travels in pieces of this size, and one that is shorter.
constexpr std::size_t piece_bytes = std::size_t{1} << 20U;

/// The job's launcher tells which of the two ABIs its library has. With srun, it is the one that loads.
std::pair<Library, mpi_abi::Abi> load_mpi() {
  if (std::getenv("MPI_LOCALRANKID") == nullptr) {
    if (const Library library{"libmpi.so.40"}) return {library, mpi_abi::open_mpi_abi};
  }
  if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr) {
    for (const char* name : {"libmpi.so.12", "libmpich.so.12"}) {
      if (const Library library{name}) return {library, mpi_abi::mpich_abi};
    }
  }
  throw std::runtime_error("the launcher's MPI library is not found; put its folder in LD_LIBRARY_PATH");
}

}  // namespace

MpiWorld::MpiWorld() : MpiWorld(load_mpi()) {}

MpiWorld::MpiWorld(const std::pair<Library, mpi_abi::Abi>& loaded)
    : library_(loaded.first), world_(handle(loaded.second.world)), byte_(handle(loaded.second.byte)) {
  library_.symbol<int(int*, char***)>("MPI_Init")(nullptr, nullptr);
}

void MpiWorld::finish() {
  while (!sending_.empty()) release_sent();
  library_.symbol<int()>("MPI_Finalize")();
}

MpiWorld::Word MpiWorld::handle(mpi_abi::Predefined predefined) const {
  return predefined.symbol != nullptr ? reinterpret_cast<Word>(library_.symbol<void>(predefined.symbol))
                                      : predefined.value;
}

int MpiWorld::ask(const char* function) const {
  int answer = 0;
  library_.symbol<int(Word, int*)>(function)(world_, &answer);
  return answer;
}

void MpiWorld::receive(int peer, void* data, int bytes) const {
  Status status{};
  receive_(data, bytes, byte_, peer, 0, world_, status.data());
}

void MpiWorld::release_sent() {
  for (; !sending_.empty(); sending_.pop_front()) {
    for (std::vector<Word>& requests = sending_.front().requests; !requests.empty(); requests.pop_back()) {
      int is_done = 0;
      Status status{};
      test_(&requests.back(), &is_done, status.data());
      if (is_done == 0) return;
    }
  }
}

void MpiWorld::send(MemberId to, std::string bytes) {
  Sending& sending = sending_.emplace_back(Sending{std::move(bytes)});
  for (std::size_t done = 0; done <= sending.bytes.size(); done += piece_bytes) {
    const std::string_view piece = std::string_view{sending.bytes}.substr(done, piece_bytes);
    isend_(piece.data(), static_cast<int>(piece.size()), byte_, static_cast<int>(to.index()), 0, world_,
           &sending.requests.emplace_back());
  }
  release_sent();
}

/// MPI_Probe would spin, and starve the sender where there are more processes than cores. But yielding takes
/// longer than most messages, so this first spins for as long as that has lately been of use.
void MpiWorld::await(int peer, Word* status) {
  constexpr int least_spins = 4;
  constexpr int most_spins = 1024;
  int tries = 0;
  for (int has_come = 0; iprobe_(peer, 0, world_, &has_come, status), has_come == 0;) {
    if (++tries > spins_) std::this_thread::yield();
  }
  if (tries > 0) spins_ = std::clamp(tries <= spins_ ? 2 * spins_ : spins_ / 2, least_spins, most_spins);
}

std::string MpiWorld::receive(MemberId from) {
  const auto peer = static_cast<int>(from.index());
  std::string bytes;
  for (int size = piece_bytes; std::cmp_equal(size, piece_bytes);) {
    Status status{};
    await(peer, status.data());
    get_count_(status.data(), byte_, &size);
    const std::size_t done = bytes.size();
    bytes.resize(done + static_cast<std::size_t>(size));
    receive(peer, &bytes[done], size);
  }
  release_sent();
  return bytes;
}

}  // namespace hetscope

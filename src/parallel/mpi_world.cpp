#include "parallel/mpi_world.hpp"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

namespace hetscope {
namespace {

using Status = std::array<mpi_abi::Word, mpi_abi::largest_status>;

/// MPI counts bytes in an int. So a message travels in pieces of this size, and one that is shorter.
constexpr std::size_t piece_bytes = std::size_t{1} << 20U;

/// For one peer. The rest of a large message waits where it is.
constexpr std::size_t most_pieces_posted = 8;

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
    : library_(loaded.first),
      world_(handle(loaded.second.world)),
      byte_(handle(loaded.second.byte)),
      inbox_(new_buffer(piece_bytes)) {
  library_.symbol<int(int*, char***)>("MPI_Init")(nullptr, nullptr);
}

void MpiWorld::finish() {
  while (!busy_peers_.empty()) go_on_sending();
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

MpiWorld::Buffer MpiWorld::new_buffer(std::size_t size) {
  Buffer buffer{static_cast<char*>(std::malloc(std::max<std::size_t>(size, 1))), std::free};
  if (!buffer) throw std::bad_alloc{};
  return buffer;
}

void MpiWorld::post_piece(int peer, Outbox& outbox) {
  const std::string_view piece =
      std::string_view{outbox.messages.front()}.substr(outbox.posted_bytes, piece_bytes);
  auto& [request, buffer] = outbox.requests.emplace_back(0, new_buffer(piece.size()));
  std::ranges::copy(piece, buffer.get());
  isend_(buffer.get(), static_cast<int>(piece.size()), byte_, peer, 0, world_, &request);
  outbox.posted_bytes = piece.size() == piece_bytes ? outbox.posted_bytes + piece_bytes : 0;
  if (outbox.posted_bytes == 0) outbox.messages.pop_front();
}

void MpiWorld::go_on_sending() {
  const auto is_done = [&](Word& request) {
    int answer = 0;
    Status status{};
    test_(&request, &answer, status.data());
    return answer != 0;
  };
  std::erase_if(busy_peers_, [&](int peer) {
    for (Outbox& outbox = outboxes_[peer];; outbox.requests.pop_front()) {
      while (!outbox.messages.empty() && outbox.requests.size() < most_pieces_posted)
        post_piece(peer, outbox);
      if (outbox.requests.empty() || !is_done(outbox.requests.front().first)) return outbox.requests.empty();
    }
  });
}

void MpiWorld::send(MemberId to, std::string bytes) {
  const auto peer = static_cast<int>(to.index());
  Outbox& outbox = outboxes_[peer];
  if (outbox.requests.empty()) busy_peers_.push_back(peer);
  outbox.messages.push_back(std::move(bytes));
  go_on_sending();
}

/// MPI_Probe would spin, and starve the sender where there are more processes than cores. But yielding takes
/// longer than most messages, so this first spins for as long as that has lately been of use.
void MpiWorld::await(int peer, Word* status) {
  constexpr int least_spins = 4;
  constexpr int most_spins = 1024;
  int tries = 0;
  for (int has_come = 0; iprobe_(peer, 0, world_, &has_come, status), has_come == 0;) {
    go_on_sending();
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
    receive(peer, inbox_.get(), size);
    bytes.append(inbox_.get(), static_cast<std::size_t>(size));
    go_on_sending();
  }
  return bytes;
}

}  // namespace hetscope

#include "probe/mpi/world.hpp"

#include "probe/mpi/library.hpp"

namespace hetscope::probe::mpi::world {
namespace {

constinit std::atomic<int> open_count = 0;
/// Any one of them will do, so those that find no place are only counted.
constinit std::array<std::atomic<Word>, 32> sessions{};

void replace_first(Word old, Word value) {
  for (std::atomic<Word>& session : sessions) {
    if (Word expected = old; session.compare_exchange_strong(expected, value)) return;
  }
}

}  // namespace

bool is_open() {
  return open_count.load(std::memory_order_acquire) > 0;
}

bool open(Word session) {
  replace_first(0, session);
  return open_count++ == 0;
}

bool close(Word session) {
  replace_first(session, 0);
  return --open_count == 0;
}

std::optional<Word> group() {
  for (const Word session : sessions) {
    if (session == 0) continue;
    Word all = 0;
    const int error = session == of_init ? library.Comm_group(library.world.value, &all)
                                         : library.Group_from_session_pset(session, "mpi://WORLD", &all);
    if (error == 0) return all;
  }
  return std::nullopt;
}

}  // namespace hetscope::probe::mpi::world

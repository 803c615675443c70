#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>

#include "format/mpi_records.hpp"
#include "probe/log/catalogue.hpp"
#include "vendors/mpi_abi.hpp"

namespace hetscope::probe::mpi {

using namespace mpi_abi;

/// The arguments that matter, by their letters in a signature. A dot stands for any other.
enum class Argument : char {
  count = 'n',
  other_count = 'm',  ///< in a collective with a root, the one that matters there
  type = 't',
  destination = 'd',
  send_tag = 'g',
  source = 's',
  receive_tag = 'h',
  communicator = 'c',
  root = 'r',
  group_tag = 'G',
  new_communicator = 'C',
  new_request = 'q',
  new_persistent_request = 'p',
  request_count = 'k',
  requests = 'Q',
  flag = 'f',
  index = 'i',
  index_count = 'o',
  indices = 'I',
  statuses = 'S',
  text_tag = 'T',
  session = 'Z',  ///< where it is stored
  window = 'w',
  window_place = 'W',
  file = 'e',
  file_place = 'E',
  group = 'u',
  lock_type = 'x',
};

enum class Action : std::uint8_t {
  time,  ///< and nothing else
  initialise,
  finalise,
  begin_session,
  end_session,
  transfer,
  probe,
  complete,
  look_at_request,
  start,
  cancel,
  free_request,
  all_to_all,
  one_to_all,
  all_to_one,
  some_to_some,
  copy_communicator,
  split_communicator,  ///< all of the old one take part
  join_communicator,   ///< only the members of the new one take part
  free_communicator,
  open,  ///< a window or a file
  close,
  lock,
  flush,
  unlock,
  begin_exposure,
  end_exposure,
  begin_access,
  end_access,
};

/// One of MPI's functions.
struct Function {
  constexpr Function(const char* second_name, Action what, std::string_view signature)
      : profiling_name(second_name),
        action(what),
        arity(signature.size()),
        has_large_counts(std::string_view{second_name}.ends_with("_c")) {
    std::ranges::fill(places, absent);
    for (std::size_t i = 0; i < arity; ++i) {
      if (signature[i] != '.')
        places[static_cast<std::size_t>(signature[i] % 64)] = static_cast<std::uint8_t>(i);
    }
  }

  [[nodiscard]] const char* name() const { return profiling_name + 1; }
  [[nodiscard]] std::uint8_t place(Argument argument) const {
    return places[static_cast<std::size_t>(argument) % 64];
  }

  static constexpr std::uint8_t absent = 12;

  const char* profiling_name;  ///< PMPI_...
  Action action;
  std::size_t arity;
  bool has_large_counts;
  std::array<std::uint8_t, 64> places{};
  std::array<std::atomic<void*>, 2> next{};  ///< by its name and by its profiling name
  std::atomic<EntryId> text{};               ///< its name
};

/// A call that is yet to be passed on.
struct Invocation {
  [[nodiscard]] bool has(Argument argument) const { return function.place(argument) != Function::absent; }
  /// Zero if the function has no such argument.
  Word operator[](Argument argument) const { return words[function.place(argument)]; }
  [[nodiscard]] int number(Argument argument) const { return static_cast<int>((*this)[argument]); }
  [[nodiscard]] Word count(Argument argument) const {
    return function.has_large_counts ? (*this)[argument] : static_cast<std::uint32_t>((*this)[argument]);
  }
  /// What MPI has stored through the argument.
  [[nodiscard]] const int* answer(Argument argument) const { return pointer_to<int>((*this)[argument]); }
  void replace(Argument argument, Word word) { words[function.place(argument)] = word; }

  /// A function ignores the arguments beyond its own.
  [[nodiscard]] int pass_on() const {
    using Widest = int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
    return reinterpret_cast<Widest>(target)(words[0], words[1], words[2], words[3], words[4], words[5],
                                            words[6], words[7], words[8], words[9], words[10], words[11]);
  }

  Function& function;
  std::array<Word, Function::absent + 1> words;
  void* target = nullptr;
};

}  // namespace hetscope::probe::mpi

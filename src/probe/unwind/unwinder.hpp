#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>

#include "probe/unwind/code.hpp"
#include "probe/unwind/known_walks.hpp"
#include "probe/unwind/memory.hpp"

namespace hetscope::probe {

struct StackBounds {
  Address bottom;
  Address top;
};

struct Stack {
  EntryId id = EntryId::none;  ///< none if the catalogue is full
  bool is_complete = false;
  bool passes_device_runtime = false;
  bool is_in_probe = false;  ///< it was interrupted in the probe's own code
};

/// Turns a thread's state into a stack in the catalogue, without the probe's own frames.
///
/// It takes no lock, so a signal may interrupt anything to call it: libunwind hangs in a signal during
/// dlopen, and libgcc during a throw. One thread at a time may use an Unwinder. All zeros is its initial
/// state.
class Unwinder {
 public:
  /// The stack of this thread as the signal found it.
  Stack interrupted(const ucontext_t& context, StackBounds bounds);
  /// The stack of this thread.
  Stack here(StackBounds bounds);
  /// The stack of this thread up to where the program called a device API, followed by the call's name.
  EntryId api_call(EntryId name, StackBounds bounds);
  /// The stack of another thread, of which only these two registers are known. Needs KeepLoaded.
  Stack blocked(Address stack_pointer, Address pc, StackBounds bounds);

 private:
  static constexpr std::size_t max_depth = 768;

  class Registers;
  struct Here;
  struct Cached {
    Address pc;
    std::uint32_t generation;
    Code code;
  };
  struct Found {
    Address address;
    std::uint32_t into_function;
    EntryId module;
    Owner owner;
  };
  struct Interned {
    FrameKey key;
    EntryId id;
  };
  enum class End : std::uint8_t { outermost, failed, needs_rbp };

  const Code& code_at(Address pc);
  bool walk_own(Registers registers, StackBounds bounds);

  End walk(Registers& registers, StackBounds bounds);
  bool step(const Rule& rule, Registers& registers);
  bool walk_with_guessed_rbp(const Registers& registers, StackBounds bounds);
  Stack intern_found(bool is_complete, std::size_t innermost = 0);

  Memory memory_;
  KnownWalks known_;
  Trail* trail_;  // of the walk that is under way, if it is to be remembered
  std::array<Cached, 1024> cache_;
  std::array<Found, max_depth> found_;             // innermost first
  std::array<Interned, max_depth> last_interned_;  // outermost first; a stack mostly begins as the last did
  std::size_t depth_;
};

}  // namespace hetscope::probe

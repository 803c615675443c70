#pragma once

#include <pthread.h>

#include <span>

#include "probe/python/code_objects.hpp"
#include "probe/python/interpreter.hpp"

namespace hetscope::probe::python {

struct Frame {
  Address anchor;  ///< lies in the native frame of the evaluation loop that runs it
  Address code;
  std::uint32_t instruction;
  Place place;
};

/// Reads a thread's Python frames without the GIL. A signal may find them half made, and another thread may
/// free them, so the kernel does all the reading, and a bad address is only a failure. All zeros is its
/// initial state.
class FrameReader {
 public:
  /// Turns to the interpreter that has this code. False if its frames cannot be read.
  bool attach(Address code, std::uint32_t code_generation);
  [[nodiscard]] bool has_own_module() const { return interpreter_.has_own_module; }

  struct Stack {
    std::span<const Frame> frames;  ///< outermost first; some have no place
    bool is_whole = false;
  };
  Stack read(pthread_t thread, Memory& memory);

  /// A hash of the frames that `read` would find for this thread. It reads them directly, so the thread must
  /// be in a call that the interpreter has made, where they are sound. Zero if it cannot tell.
  [[nodiscard]] Field fingerprint() const;

 private:
  static constexpr std::size_t max_depth = 768;

  struct Names {
    Address file;
    Address function;
  };
  struct KnownPlace {
    Field key;
    Place place;
  };

  /// Fills `frames_`, the innermost first. False if it ends before the outermost.
  bool walk(Address state, Memory& memory);
  bool find_places();

  Interpreter interpreter_;
  std::uint32_t generation_;
  bool is_layout_proven_;           // a fork of CPython may have the same symbols and other layouts
  std::array<Address, 64> states_;  // of the threads that were read last
  std::size_t depth_;
  std::array<Frame, max_depth> frames_;
  std::array<iovec, max_depth> sources_;
  std::array<Names, max_depth> names_;
  std::array<Address, max_depth> name_hashes_;
  std::array<KnownPlace, 2048> known_;
  CodeReader code_;
};

}  // namespace hetscope::probe::python

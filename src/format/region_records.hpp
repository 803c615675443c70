#pragma once

#include "format/records.hpp"

// The records of ranges, steps and instrumented functions, under the rules of records.hpp.

namespace hetscope::format {

enum class Sign : Field {
  begin_range,
  begin_label,      ///< a range that names the kernels launched in it
  begin_construct,  ///< a range that is known by its source line
  end,              ///< of the thread's latest open range with this key
  end_anywhere,     ///< of any thread's
  begin_step,       ///< also ends the open step
  end_step,
};

/// The innermost frame of its stack is the name of what begins, and means nothing otherwise.
struct Mark {
  static constexpr Kind kind = Kind::mark;
  Field time, stack;
  Sign sign;
  Field key;
};

/// What the program says that its open range does, or else the function of the stack; with no stack, the
/// thread's next kernel.
struct Work {
  static constexpr Kind kind = Kind::work;
  Field time, stack, flops, bytes;
};

/// An instrumented function below its instrumented caller, as first entered at `time`. Ids hold per thread.
struct Function {
  static constexpr Kind kind = Kind::function;
  Field time, id, caller, stack;
  Field entry;  ///< a frame at the function's first address
};

/// A Function's totals so far. With no id, the visits for which there was no room.
struct Tally {
  static constexpr Kind kind = Kind::tally;
  Field id, visits, duration, is_throttled;
  Field abandoned;  ///< visits that ended without a word, at an unknown time
};

}  // namespace hetscope::format

#pragma once

#include "format/records.hpp"

// The records of energy counters, under the rules of records.hpp.

namespace hetscope::format {

/// A counter of microjoules: a device's, or with none a processor package's. With a fault, it has no
/// readings.
struct Meter {
  static constexpr Kind kind = Kind::meter;
  Field id, device;
  Field name;   ///< a text
  Field range;  ///< where it wraps around; 0 if unknown
  Field fault;  ///< a text
  Field error;  ///< the fault's errno
};

struct Reading {
  static constexpr Kind kind = Kind::reading;
  Field time, meter, value;
};

}  // namespace hetscope::format

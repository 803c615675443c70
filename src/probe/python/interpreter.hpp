#pragma once

#include <link.h>

#include "probe/log/catalogue.hpp"
#include "probe/python/layout.hpp"

// Recognises CPython by the symbols that it exports for its extensions. All of it is safe in a signal
// handler.

namespace hetscope::probe::python {

/// Whether the module has CPython's evaluation loop.
bool holds_interpreter(const link_map& module);
/// Whether it has nothing else, as it does if a program links CPython statically.
bool is_interpreter(const link_map& module);

/// The functions only load a variable, and need no lock.
struct Interpreter {
  /// Its layout is null if its frames cannot be read; `take_fault` then says why.
  static Interpreter in(const link_map& module);

  const Layout* layout;
  bool has_own_module;
  int (*is_finalising)();
  Address (*main_state)();
  Address (*first_thread_of)(Address state);
  Address (*state_of_this_thread)();  ///< in a shared library, it may allocate thread-local storage
};

/// A text, or none if there is nothing new.
EntryId take_fault();

}  // namespace hetscope::probe::python

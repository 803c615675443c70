#pragma once

#include <cstdint>

#include "probe/log/catalogue.hpp"
#include "probe/unwind/rule.hpp"

namespace hetscope::probe {

enum class Owner : std::uint8_t { program, probe, device_runtime, vdso, python };

/// All that the probe knows of an instruction.
struct Code {
  Rule rule;
  bool has_rule = false;  ///< without, `rule` assumes a frame pointer
  Owner owner = Owner::program;
  EntryId module = EntryId::none;  ///< none for generated code
  Address address = 0;             ///< as in the module's file
};

/// Safe in a signal handler, also while other threads load libraries or throw.
Code describe_code(Address pc);

namespace detail {
inline constinit std::atomic<std::uint32_t> generation = 1;
}  // namespace detail

/// Changes whenever an address may have come to mean other code.
inline std::uint32_t code_generation() {
  return detail::generation.load(std::memory_order_relaxed);
}

/// Held around dlclose.
class Unloading {
 public:
  Unloading();
  Unloading(const Unloading&) = delete;
  Unloading& operator=(const Unloading&) = delete;
  ~Unloading();
};

/// Keeps all code loaded, if granted. A thread needs none for its own stack, whose code it is running.
/// There is at most one at a time.
class KeepLoaded {
 public:
  KeepLoaded();
  KeepLoaded(const KeepLoaded&) = delete;
  KeepLoaded& operator=(const KeepLoaded&) = delete;
  ~KeepLoaded();

  [[nodiscard]] bool is_granted() const { return is_granted_; }

 private:
  bool is_granted_;
};

/// The threads that held the above do not exist in a forked child.
void forget_unloading_after_fork();

}  // namespace hetscope::probe

#include "probe/unwind/unwinder.hpp"

#include <algorithm>

#include "format/layout.hpp"
#include "probe/unwind/call_site.hpp"

namespace hetscope::probe {

class Unwinder::Registers {
 public:
  Registers() = default;
  explicit Registers(const gregset_t& saved) {
    constexpr std::array by_number{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                   REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                   REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (unsigned number = 0; number < register_count; ++number) {
      set(number, static_cast<Address>(saved[by_number[number]]));
    }
  }

  std::optional<Address> operator[](unsigned number) const {
    return (known_ >> number & 1U) != 0 ? std::optional{values_[number]} : std::nullopt;
  }
  void set(unsigned number, std::optional<Address> value) {
    values_[number] = value.value_or(0);
    known_ = (known_ & ~(1U << number)) | (value ? 1U << number : 0);
  }
  /// Leaves a frame: what a callee need not preserve is gone.
  void return_to(Address pc, Address stack_pointer) {
    known_ &= 1U << rbx | 1U << rbp;
    set(rip, pc);
    set(rsp, stack_pointer);
    has_returned_ = true;
  }

  [[nodiscard]] Address stack_pointer() const { return values_[rsp]; }
  [[nodiscard]] Address pc() const { return values_[rip]; }
  /// A return address lies after its call, perhaps in the next function.
  [[nodiscard]] Address instruction() const { return has_returned_ ? pc() - 1 : pc(); }

 private:
  std::array<Address, register_count> values_{};
  std::uint32_t known_ = 0;
  bool has_returned_ = false;
};

Stack Unwinder::interrupted(const ucontext_t& context, StackBounds bounds) {
  return intern_found(walk_own(Registers{context.uc_mcontext.gregs}, bounds));
}

Stack Unwinder::here(StackBounds bounds) {
  return intern_found(walk_from_here(bounds));
}

Stack Unwinder::api_call(EntryId name, StackBounds bounds) {
  const bool is_complete = walk_from_here(bounds);
  std::size_t caller = 0;
  while (caller < depth_ && found_[caller].owner != Owner::program) ++caller;
  Stack stack = intern_found(is_complete, caller);
  if (stack.id != EntryId::none) stack.id = intern_frame({.name = name, .parent = stack.id});
  return stack;
}

Stack Unwinder::blocked(Address stack_pointer, Address pc, StackBounds bounds) {
  Registers registers;
  registers.set(rsp, stack_pointer);
  registers.set(rip, pc);
  memory_.trust(0, 0);
  depth_ = 0;
  const End end = walk(registers, bounds);
  return intern_found(end == End::outermost ||
                      (end == End::needs_rbp && walk_with_guessed_rbp(registers, bounds)));
}

bool Unwinder::walk_from_here(StackBounds bounds) {
  std::array<Address, 4> own{};
  asm volatile(
      "mov %%rbx, (%0)\n\t"
      "mov %%rbp, 8(%0)\n\t"
      "mov %%rsp, 16(%0)\n\t"
      "lea 0(%%rip), %%rcx\n\t"
      "mov %%rcx, 24(%0)"
      :
      : "a"(own.data())
      : "rcx", "memory");
  Registers registers;
  registers.set(rbx, own[0]);
  registers.set(rbp, own[1]);
  registers.set(rsp, own[2]);
  registers.set(rip, own[3]);
  const bool is_complete = walk_own(registers, bounds);
  asm volatile("" ::: "memory");  // no tail call: the walk begins in this frame
  return is_complete;
}

bool Unwinder::walk_own(Registers registers, StackBounds bounds) {
  constexpr Address red_zone = 128;
  const Address lowest = registers.stack_pointer() - red_zone;
  // On a coroutine's or a signal's stack, nothing is known to be mapped.
  memory_.trust(lowest, lowest >= bounds.bottom ? bounds.top : 0);
  depth_ = 0;
  return walk(registers, bounds) == End::outermost;
}

const Code& Unwinder::code_at(Address pc) {
  Cached& cached = cache_[(pc * 0x9E3779B97F4A7C15U >> 40U) % cache_.size()];
  if (const std::uint32_t generation = code_generation();
      cached.pc != pc || cached.generation != generation) {
    cached = {pc, generation, describe_code(pc)};
  }
  return cached.code;
}

Unwinder::End Unwinder::walk(Registers& registers, StackBounds bounds) {
  while (depth_ < found_.size()) {
    const Code& code = code_at(registers.instruction());
    const Address into_function =
        code.module == EntryId::none ? 0 : registers.instruction() - code.rule.function;
    found_[depth_++] = {code.address, static_cast<std::uint32_t>(into_function), code.module, code.owner};

    if (code.rule.return_address.place == Saved::Place::lost) return End::outermost;
    // The loader's entry point, from which constructors run, has no rule.
    if (!code.has_rule && bounds.top - registers.stack_pointer() + 64 <= 128) return End::outermost;
    if (code.has_rule && code.rule.cfa_base == rbp && !registers[rbp]) return End::needs_rbp;
    if (!step(code.rule, registers)) break;
  }
  return End::failed;
}

bool Unwinder::step(const Rule& rule, Registers& registers) {
  if (rule.is_signal_frame) {
    const auto saved =
        memory_.read<mcontext_t>(registers.stack_pointer() + offsetof(ucontext_t, uc_mcontext));
    if (saved) registers = Registers{saved->gregs};
    return saved.has_value();
  }

  const auto plus = [](std::optional<Address> address, std::int32_t offset) {
    return address ? std::optional{*address + static_cast<Address>(offset)} : std::nullopt;
  };
  const auto load = [&](std::optional<Address> address) {
    return address ? memory_.read(*address) : std::nullopt;
  };
  std::optional<Address> cfa = plus(registers[rule.cfa_base], rule.cfa_offset);
  if (rule.cfa_is_indirect) cfa = plus(load(cfa), rule.cfa_addend);
  const auto restore = [&](Saved saved, std::optional<Address> unchanged) {
    if (saved.place == Saved::Place::at_cfa) return load(plus(cfa, saved.offset));
    if (saved.place == Saved::Place::at_rbp) return load(plus(registers[rbp], saved.offset));
    return saved.place == Saved::Place::unchanged ? unchanged : std::nullopt;
  };

  const std::optional<Address> pc = restore(rule.return_address, std::nullopt);
  if (!cfa || *cfa <= registers.stack_pointer() || !pc || *pc == 0) return false;
  registers.set(rbx, restore(rule.saved_rbx, registers[rbx]));
  registers.set(rbp, restore(rule.saved_rbp, registers[rbp]));
  registers.return_to(*pc, *cfa);
  return true;
}

/// The kernel does not tell a blocked thread's rbp, so each word up the stack is tried as the frame's base.
/// A function's unwritten locals hold stale frames, so the word above must return from a call that can have
/// led to this function, and the walk from there must reach the outermost frame.
bool Unwinder::walk_with_guessed_rbp(const Registers& registers, StackBounds bounds) {
  constexpr Address largest_frame = Address{1} << 18U;
  const Rule rule = code_at(registers.instruction()).rule;
  const std::size_t depth = depth_;
  for (const Callee wanted : {Callee::this_function, Callee::unknown}) {
    for (Address base = registers.stack_pointer(); base - registers.stack_pointer() < largest_frame;
         base += 8) {
      const std::optional<Address> return_address = memory_.read(base + 8);
      if (!return_address) break;
      if (callee_before(*return_address, rule.function) != wanted) continue;
      Registers guess = registers;
      guess.set(rbp, base);
      if (step(rule, guess) && guess.pc() == *return_address && walk(guess, bounds) == End::outermost)
        return true;
      depth_ = depth;
    }
  }
  return false;
}

Stack Unwinder::intern_found(bool is_complete, std::size_t innermost) {
  Stack stack{.is_complete = is_complete};
  if (!is_complete) stack.id = intern_frame({.name = intern_text(format::truncated_frame)});
  for (std::size_t i = depth_; i-- > innermost;) {
    const Found& frame = found_[i];
    stack.passes_device_runtime |= frame.owner == Owner::device_runtime;
    if (frame.owner == Owner::probe) continue;
    const FrameKey key{frame.address, frame.into_function, frame.module, EntryId::none, stack.id};
    Interned& last = last_interned_[depth_ - 1 - i];
    if (last.key != key || last.id == EntryId::none) last = {key, intern_frame(key)};
    stack.id = last.id;
    if (stack.id == EntryId::none) break;
  }
  return stack;
}

}  // namespace hetscope::probe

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
  /// Where the value of rbx or rbp was read.
  Address& place_of(unsigned number) { return places_[number == rbp ? 1 : 0]; }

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
  std::array<Address, 2> places_{};
  std::uint32_t known_ = 0;
  bool has_returned_ = false;
};

/// The registers of the function that holds it, which must not return before the walk has ended.
struct Unwinder::Here {
  [[gnu::always_inline]] Here() {
    asm volatile(
        "mov %%rbx, (%0)\n\t"
        "mov %%rbp, 8(%0)\n\t"
        "mov %%rsp, 16(%0)\n\t"
        "lea 0(%%rip), %%rcx\n\t"
        "mov %%rcx, 24(%0)"
        :
        : "a"(values.data())
        : "rcx", "memory");
  }

  [[nodiscard]] Address stack_pointer() const { return values[2]; }
  [[nodiscard]] Registers registers() const {
    Registers all;
    for (std::size_t i = 0; const Register number : {rbx, rbp, rsp, rip}) all.set(number, values[i++]);
    all.place_of(rbx) = address_of(values.data());
    all.place_of(rbp) = address_of(&values[1]);
    return all;
  }

  std::array<Address, 4> values{};
};

Stack Unwinder::interrupted(const ucontext_t& context, StackBounds bounds) {
  Stack stack = intern_found(walk_own(Registers{context.uc_mcontext.gregs}, bounds));
  // Most of a hook's time goes to reading the clock, which glibc leaves to the vDSO.
  const std::size_t caller = found_[0].owner == Owner::vdso && depth_ > 2 ? 2 : 0;
  stack.is_in_probe = found_[caller].owner == Owner::probe;
  return stack;
}

Stack Unwinder::here(StackBounds bounds) {
  const Here here;
  return intern_found(walk_own(here.registers(), bounds));
}

EntryId Unwinder::api_call(EntryId name, StackBounds bounds) {
  const Here here;
  const std::pair stack{here.stack_pointer(), bounds.top};
  if (const EntryId known = known_.find(name, stack); known != EntryId::none) return known;

  KnownWalks::Walk& walk = known_.begin(name, stack);
  trail_ = &walk.trail;
  const bool is_complete = walk_own(here.registers(), bounds);
  trail_ = nullptr;
  std::size_t caller = 0;
  while (caller < depth_ && found_[caller].owner != Owner::program) ++caller;
  EntryId id = intern_found(is_complete, caller).id;
  if (id != EntryId::none) id = intern_frame({.name = name, .parent = id});
  if (is_complete && walk.trail.is_whole() && stack.first >= bounds.bottom) walk.stack = id;
  return id;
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
    if (trail_ != nullptr) trail_->spoil();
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
  // rbx and rbp mostly hold a function's data, and so are part of the trail only where they lead the way.
  const auto note = [&](std::optional<Address> place, std::optional<Address> value) {
    if (trail_ != nullptr && place && value) trail_->add(*place, *value);
    return value;
  };
  const auto base = [&](unsigned number) {
    return number == rbx || number == rbp ? note(registers.place_of(number), registers[number])
                                          : registers[number];
  };
  std::optional<Address> cfa = plus(base(rule.cfa_base), rule.cfa_offset);
  if (rule.cfa_is_indirect) cfa = plus(note(cfa, load(cfa)), rule.cfa_addend);
  const auto place_of = [&](Saved saved) {
    if (saved.place == Saved::Place::at_cfa) return plus(cfa, saved.offset);
    return saved.place == Saved::Place::at_rbp ? plus(base(rbp), saved.offset) : std::nullopt;
  };

  const std::optional<Address> return_place = place_of(rule.return_address);
  const std::optional<Address> pc = note(return_place, load(return_place));
  if (!cfa || *cfa <= registers.stack_pointer() || !pc || *pc == 0) return false;
  for (const auto& [number, saved] : {std::pair{rbx, rule.saved_rbx}, {rbp, rule.saved_rbp}}) {
    if (saved.place == Saved::Place::unchanged) continue;
    const std::optional<Address> place = place_of(saved);
    registers.set(number, load(place));
    registers.place_of(number) = place.value_or(0);
  }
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

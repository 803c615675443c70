#include "probe/python/frames.hpp"

#include <algorithm>

#include "probe/system/dynamic_section.hpp"

namespace hetscope::probe::python {
namespace {

constexpr int most_threads = 4096;

/// A code object may be freed, and another take its address. Its names tell them apart.
Field key_of(Address code, std::uint32_t instruction, Address file, Address name_hash) {
  return (code ^ std::rotl(file, 21) ^ name_hash) + (instruction * 0x9E3779B97F4A7C15U);
}

template <class Plain = Address>
Plain load(Address address) {
  return *pointer_to<Plain>(address);
}

}  // namespace

bool FrameReader::attach(Address code, std::uint32_t code_generation) {
  if (std::exchange(generation_, code_generation) != code_generation) {
    const link_map* module = module_at(pointer_to<void>(code));
    interpreter_ = module != nullptr ? Interpreter::in(*module) : Interpreter{};
  }
  return interpreter_.layout != nullptr;
}

FrameReader::Stack FrameReader::read(pthread_t thread, Memory& memory) {
  bool is_whole = true;
  // A thread's state also bears the id of its creator until it starts, but then has no frames.
  const auto has_frames = [&](Address state) {
    depth_ = 0;
    if (state != 0 && memory.read(state + interpreter_.layout->thread_id) == thread)
      is_whole = walk(state, memory);
    return depth_ > 0;
  };
  Address& known = states_[hash_to_bits(thread, 6)];
  if (!has_frames(known)) {
    const Address main = interpreter_.is_finalising() != 0 ? 0 : interpreter_.main_state();
    Address state = main == 0 ? 0 : interpreter_.first_thread_of(main);
    for (int left = most_threads; state != 0 && left > 0 && !has_frames(state); --left)
      state = memory.read(state + next_thread_offset).value_or(0);
    if (depth_ == 0) return {.is_whole = is_whole};
    known = state;
  }
  const std::span frames = std::span{frames_}.first(depth_);
  std::ranges::reverse(frames);
  return find_places() ? Stack{frames, is_whole} : Stack{};
}

bool FrameReader::walk(Address state, Memory& memory) {
  const Layout& layout = *interpreter_.layout;
  const auto follow = [&](Address object, std::uint16_t offset) {
    return offset == Layout::absent ? 0 : memory.read(object + offset).value_or(0);
  };
  const auto flag = [&](Address object, std::uint16_t offset) {
    return offset == Layout::absent ? 0 : memory.read<std::uint8_t>(object + offset).value_or(0);
  };
  Address cframe = follow(state, layout.cframe);
  Address frame =
      layout.frame != Layout::absent ? follow(state, layout.frame) : follow(cframe, layout.frame_of_cframe);
  std::size_t anchored = 0;
  const auto anchor_at = [&](Address anchor) {
    while (anchored < depth_) frames_[anchored++].anchor = anchor;
  };
  for (std::size_t left = 2 * max_depth; frame != 0; --left) {
    const std::optional<Address> caller = memory.read(frame + layout.caller);
    if (!caller || left == 0 || depth_ == max_depth) {
      anchor_at(~Address{0});
      return false;
    }
    if (flag(frame, layout.owner) >= owned_by_loop) {
      anchor_at(frame);
    } else {
      frames_[depth_++] = {.code = follow(frame, layout.code) & ~reference_tags,
                           .instruction = memory.read<std::uint32_t>(frame + layout.instruction).value_or(0)};
    }
    if (layout.outer_cframe != Layout::absent &&
        (layout.is_entry == Layout::absent || flag(frame, layout.is_entry) != 0))
      anchor_at(std::exchange(cframe, follow(cframe, layout.outer_cframe)));
    frame = *caller;
  }
  anchor_at(~Address{0});
  return true;
}

bool FrameReader::find_places() {
  const Layout& layout = *interpreter_.layout;
  const auto gather = [&](auto& values, const auto& address_for) {
    for (std::size_t i = 0; i < depth_; ++i)
      sources_[i] = {std::bit_cast<void*>(address_for(i)), sizeof values[i]};
    return Memory::gather(std::span{sources_}.first(depth_), {values.data(), depth_ * sizeof values[0]});
  };
  if (!gather(names_, [&](std::size_t i) { return frames_[i].code + layout.file; }) ||
      !gather(name_hashes_, [&](std::size_t i) { return names_[i].function + hash_offset; }))
    return false;
  for (std::size_t i = 0; i < depth_; ++i) {
    Frame& frame = frames_[i];
    const Field key = key_of(frame.code, frame.instruction, names_[i].file, name_hashes_[i]);
    KnownPlace& known = known_[hash_to_bits(key, 11)];
    if (known.key != key) known = {key, code_.place_of(frame.code, frame.instruction, layout)};
    frame.place = known.place;
    is_layout_proven_ |= frame.place.name != EntryId::none;
  }
  return true;
}

Field FrameReader::fingerprint() const {
  // The thread that finalises frees the others' states, but never their frames.
  const Address state =
      !is_layout_proven_ || interpreter_.is_finalising() != 0 ? 0 : interpreter_.state_of_this_thread();
  if (state == 0) return 0;
  const Layout layout = *interpreter_.layout;
  const bool has_frame = layout.frame != Layout::absent;
  Address frame = load(state + (has_frame ? layout.frame : layout.cframe));
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (interpreter_.is_finalising() != 0) return 0;
  if (!has_frame) frame = load(frame + layout.frame_of_cframe);

  Field hash = 1;
  for (; frame != 0; frame = load(frame + layout.caller)) {
    if (layout.owner != Layout::absent && load<std::uint8_t>(frame + layout.owner) >= owned_by_loop) continue;
    const Address code = load(frame + layout.code) & ~reference_tags;
    const auto [file, function] = load<Names>(code + layout.file);
    hash = mix(hash, key_of(code, load<std::uint32_t>(frame + layout.instruction), file,
                            load(function + hash_offset)));
  }
  return hash;
}

}  // namespace hetscope::probe::python

#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "probe/unwind/code.hpp"

namespace hetscope::probe {

/// The words of a stack that decided a walk. A walk from the same place that would read the same words has
/// the same result, and comparing them is ten times as fast as walking.
class Trail {
 public:
  struct Word {
    Address place;
    Address value;
  };

  /// Words outside `stack` may be gone by the next time, so they spoil it.
  Trail(std::span<Word> room, std::pair<Address, Address> stack) : room_(room), stack_(std::move(stack)) {}

  void spoil() { size_ = room_.size() + 1; }
  [[nodiscard]] bool is_whole() const { return size_ <= room_.size(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  void add(Address place, Address value) {
    if (size_ >= room_.size() || place < stack_.first || place > stack_.second - sizeof value) return spoil();
    room_[size_++] = {place, value};
  }

 private:
  std::span<Word> room_;
  std::pair<Address, Address> stack_;
  std::size_t size_ = 0;
};

/// The stacks of a thread's recent API calls. Their trails lie end to end in a ring, where new ones overwrite
/// the oldest. All zeros is its initial state.
class KnownWalks {
 public:
  struct Walk {
    EntryId name;
    EntryId stack;
    std::pair<Address, Address> bounds;  ///< from the stack pointer to the top
    std::uint32_t generation;
    bool has_python;  ///< then `stack` is only one of those with these native frames
    std::uint16_t size;
    std::size_t first_word;  ///< of all that the ring has ever held
  };

  [[nodiscard]] const Walk* find(EntryId name, std::pair<Address, Address> bounds) const {
    for (const Walk& walk : sets_[set_of(name, bounds.first)]) {
      if (walk.name == name && walk.bounds == bounds && walk.generation == code_generation() && holds(walk))
        return &walk;
    }
    return nullptr;
  }

  Trail begin(std::pair<Address, Address> bounds) {
    if (const std::size_t left = words_.size() - (used_ % words_.size()); left < longest_trail) used_ += left;
    return {{&words_[used_ % words_.size()], longest_trail}, bounds};
  }

  /// With the trail that was begun last. It takes the place of an older one.
  void add(Walk walk, const Trail& trail) {
    walk.size = static_cast<std::uint16_t>(trail.size());
    walk.first_word = std::exchange(used_, used_ + walk.size);
    const std::size_t set = set_of(walk.name, walk.bounds.first);
    sets_[set][turns_[set]++ % ways] = walk;
  }

 private:
  static constexpr unsigned set_bits = 7;
  static constexpr std::size_t ways = 8;
  static constexpr std::size_t longest_trail = 2048;

  static std::size_t set_of(EntryId name, Address stack_pointer) {
    return hash_to_bits(stack_pointer + (field(name) << 20U), set_bits);
  }

  [[nodiscard]] bool holds(const Walk& walk) const {
    if (used_ + longest_trail - walk.first_word > words_.size()) return false;
    return std::ranges::all_of(std::span{&words_[walk.first_word % words_.size()], walk.size},
                               [](const Trail::Word& word) {
                                 Address value = 0;
                                 std::memcpy(&value, pointer_to<char>(word.place), sizeof value);
                                 return value == word.value;
                               });
  }

  std::size_t used_;
  std::array<std::uint8_t, 1U << set_bits> turns_;
  std::array<std::array<Walk, ways>, 1U << set_bits> sets_;
  std::array<Trail::Word, 1U << 15U> words_;
};

}  // namespace hetscope::probe

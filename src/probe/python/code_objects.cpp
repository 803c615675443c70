#include "probe/python/code_objects.hpp"

namespace hetscope::probe::python {
namespace {

bool is_code(Address object) {
  constexpr std::array name{'c', 'o', 'd', 'e', '\0'};
  const Address type = Memory::peek<Address>(object + type_offset).value_or(0);
  return Memory::peek<std::array<char, name.size()>>(
             Memory::peek<Address>(type + type_name_offset).value_or(0)) == name;
}

/// Writes it as UTF-8, and returns the end.
char* encode(std::uint32_t character, char* out) {
  // Python keeps the bytes of a path that are no UTF-8 as these surrogates.
  if (character < 0x80 || (character >= 0xDC80 && character <= 0xDCFF)) {
    *out = static_cast<char>(character);
    return out + 1;
  }
  unsigned more = 1 + unsigned{character >= 0x800} + unsigned{character >= 0x10000};
  *out++ = static_cast<char>(0xFF80U >> more | character >> 6 * more);
  while (more-- > 0) *out++ = static_cast<char>(0x80U | (character >> 6 * more & 0x3FU));
  return out;
}

/// The content of a bytes object, from its start.
class Bytes {
 public:
  Bytes(Address object, Memory& memory)
      : memory_(memory),
        next_(object + bytes_offset),
        end_(next_ + std::min(memory.read(object + length_offset).value_or(0), longest)) {}

  [[nodiscard]] bool is_done() const { return next_ >= end_; }

  /// Zero at the end.
  std::uint8_t take() {
    const std::optional<std::uint8_t> byte = is_done() ? std::nullopt : memory_.read<std::uint8_t>(next_++);
    if (!byte) end_ = 0;
    return byte.value_or(0);
  }

  /// Six bits in each byte, the lowest first, and the lowest of all for the sign.
  std::int64_t take_signed() {
    std::uint32_t value = 0;
    for (unsigned shift = 0, byte = 64; (byte & 64U) != 0 && shift < 32; shift += 6) {
      byte = take();
      value |= (byte & 63U) << shift;
    }
    return (value % 2 == 0 ? 1 : -1) * std::int64_t{value / 2};
  }

 private:
  static constexpr Address longest = 1U << 20U;

  Memory& memory_;
  Address next_;
  Address end_;
};

/// Pairs of a length in bytes and a step in lines; see Objects/lnotab_notes.txt of CPython 3.10.
std::int64_t lines_by_pairs(Bytes table, std::int32_t unit) {
  std::int64_t lines = 0;
  for (std::int64_t end = 0; end <= 2 * std::int64_t{unit} && !table.is_done();) {
    end += table.take();
    if (const auto step = static_cast<std::int8_t>(table.take()); step != INT8_MIN) lines += step;
  }
  return lines;
}

/// Only an entry's first byte has its highest bit set; see Objects/locations.md of CPython 3.11.
std::int64_t lines_by_locations(Bytes table, std::int32_t unit) {
  std::int64_t lines = 0;
  for (std::int64_t end = 0; end <= unit && !table.is_done();) {
    const unsigned byte = table.take();
    if (byte < 128) continue;
    end += (byte & 7U) + 1;
    const unsigned form = byte >> 3U & 15U;
    if (form == 11 || form == 12) lines += form - 10;
    if (form == 13 || form == 14) lines += table.take_signed();
  }
  return lines;
}

}  // namespace

Place CodeReader::place_of(Address code, std::uint32_t instruction, const Layout& layout) {
  if (!is_code(code)) return {};
  memory_.trust(0, 0);
  const Address name = memory_.read(code + layout.qualified_name).value_or(0);
  const Address file = memory_.read(code + layout.file).value_or(0);
  if (name == file) return {};  // as in the frame that follows up a call of __init__
  const std::int32_t unit = layout.bytecode == Layout::absent
                                ? static_cast<std::int32_t>(instruction)
                                : static_cast<std::int32_t>(instruction - code - layout.bytecode) / 2;
  const std::uint32_t line = line_of(code, unit, layout);
  const Place place{intern_string(name, layout), intern_string(file, layout), line};
  return place.file == EntryId::none ? Place{} : place;
}

std::uint32_t CodeReader::line_of(Address code, std::int32_t unit, const Layout& layout) {
  const std::uint32_t first = memory_.read<std::uint32_t>(code + layout.first_line).value_or(0);
  const Bytes table{memory_.read(code + layout.line_table).value_or(0), memory_};
  return first + static_cast<std::uint32_t>(
                     (layout.bytecode == Layout::absent ? lines_by_pairs : lines_by_locations)(table, unit));
}

EntryId CodeReader::intern_string(Address string, const Layout& layout) {
  constexpr unsigned compact = 0x20;
  constexpr unsigned ascii = 0x40;
  const unsigned state = memory_.read<std::uint8_t>(string + string_state_offset).value_or(0);
  const Address width = state >> 2U & 7U;
  if ((state & compact) == 0 || !std::has_single_bit(width)) return EntryId::none;
  Address next = string + ((state & ascii) != 0 ? layout.ascii_text : layout.wide_text);
  char* end = text_.data();
  for (Address left = memory_.read(string + length_offset).value_or(0); left > 0 && end + 4 <= text_.end();
       --left) {
    std::uint32_t character = 0;
    for (Address byte = 0; byte < width; ++byte) {
      const std::optional<std::uint8_t> value = memory_.read<std::uint8_t>(next++);
      if (!value) return EntryId::none;
      character |= std::uint32_t{*value} << 8 * byte;
    }
    end = encode(character, end);
  }
  return intern_text({text_.data(), end});
}

}  // namespace hetscope::probe::python

#include "format/file.hpp"

#include <zlib.h>

#include "support/property.hpp"
#include "support/scratch.hpp"

namespace hetscope::format {
namespace {

using test::pick;
using Read = std::tuple<int, std::array<Field, Record::max_fields>, std::string>;

std::vector<Read> read_all(const std::filesystem::path& file, Damage& damage) {
  std::vector<Read> records;
  damage = read_records(file, [&](const Record& record, std::string_view bytes) {
    records.emplace_back(static_cast<int>(record.kind), record.fields, bytes);
  });
  return records;
}

std::string with_headers(const std::string& records) {
  const auto crc =
      crc32(0, reinterpret_cast<const Bytef*>(records.data()), static_cast<uInt>(records.size()));
  const ChunkHeader header{.size = static_cast<std::uint32_t>(records.size()),
                           .checksum = static_cast<std::uint32_t>(crc)};
  return std::string{bytes_of(FileHeader{})}.append(bytes_of(header)).append(records);
}

TEST(File, GivesBackWhatWasWritten) {
  const test::Scratch scratch;
  test::for_all([&] {
    FileBuilder builder;
    std::vector<Read> written;
    for (int left = pick(0, 30); left > 0; --left) {
      Record record{static_cast<Kind>(pick(1, 21))};
      for (Field& field : record.fields) field = pick(0, 1) == 0 ? 0 : *rc::gen::arbitrary<Field>();
      const std::string bytes(static_cast<std::size_t>(pick(0, 1)) * pick(0, 60'000),
                              'x');  // fills several chunks
      builder.add(record, bytes);
      written.emplace_back(static_cast<int>(record.kind), record.fields, bytes);
    }
    builder.save(scratch / "file");
    Damage damage;
    RC_ASSERT(read_all(scratch / "file", damage) == written);
    RC_ASSERT(damage.bad_chunks + damage.unknown_records == 0U && !damage.is_cut);
  });
}

TEST(File, SkipsKindsAndFieldsOfALaterRelease) {
  const std::string unknown_kind{
      "\x7F\x01\x02\x03"
      "abc"};                                                  // kind 63, one field, three bytes
  const std::string with_ninth_field{"\x0A\x81\x02\x0A\x06"};  // a Thread of id 5
  Damage damage;
  const auto records =
      read_all(test::Scratch{}.write("file", with_headers(unknown_kind + with_ninth_field)), damage);
  EXPECT_EQ(records, (std::vector<Read>{{5, {5}, ""}}));
  EXPECT_EQ(damage.unknown_records, 1);
  EXPECT_EQ(damage.bad_chunks, 0);
}

}  // namespace
}  // namespace hetscope::format

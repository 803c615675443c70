#include "importers/symbols/debug_files.hpp"

#include <gmock/gmock.h>

#include "support/scratch.hpp"

namespace hetscope::test {
namespace {

/// With the binary lib/a.so, whose build id is 01abcd, and one more file.
bool is_found_at(const std::string& file, const char* link) {
  Scratch scratch;
  EXPECT_EQ(scratch.run("install -D /dev/null lib/a.so && install -D /dev/null " + file).status, 0);
  return has_debug_file(std::to_array<unsigned char>({0x01, 0xab, 0xcd}), scratch / "lib/a.so", link,
                        scratch / "all");
}

TEST(DebugFiles, AreFoundByBuildIdOrByDebuglink) {
  EXPECT_TRUE(is_found_at("all/.build-id/01/abcd.debug", nullptr));
  for (const char* file : {"lib/a.debug", "lib/.debug/a.debug", "all$PWD/lib/a.debug"}) {
    EXPECT_TRUE(is_found_at(file, "a.debug")) << file;
    EXPECT_FALSE(is_found_at(file, nullptr)) << file;
  }
}

TEST(DebugFiles, ABinaryIsNotItsOwn) {
  EXPECT_FALSE(is_found_at("lib/other", "a.so"));
  EXPECT_TRUE(is_found_at("lib/.debug/a.so", "a.so"));
}

}  // namespace
}  // namespace hetscope::test

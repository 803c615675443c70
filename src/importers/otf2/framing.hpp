#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

/// libotf2 does not notice that a file is cut short: it goes on reading whatever its buffer held before.
namespace hetscope::otf2 {

bool is_anchor(const std::filesystem::path& file);
/// libotf2 allocates and walks as many properties as an anchor file claims, which can take minutes.
bool claims_too_many_properties(const std::filesystem::path& anchor);
/// Whether it is one of a trace's files of definitions or events.
bool is_part(const std::filesystem::path& file);

/// Whether a file of definitions ends as it should.
bool has_end_mark(const std::filesystem::path& file);

/// How many whole events a file holds if it is cut short; nothing if it is complete.
std::optional<std::uint64_t> events_before_cut(const std::filesystem::path& file, std::uint64_t chunk_size);

}  // namespace hetscope::otf2

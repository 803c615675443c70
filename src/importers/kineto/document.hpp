#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/interner.hpp"
#include "base/progress.hpp"
#include "base/time.hpp"

namespace hetscope::kineto {

/// Among host records with equal times, an earlier category encloses a later one.
enum class Category : std::uint8_t { annotation, python, op, api, kernel, copy, memset, sync, overhead };

/// The profiler's own "none" for ids.
inline constexpr std::int64_t absent = -1;

/// A span of the trace, with the arguments that we use.
struct Record {
  Interval time;
  Category category = Category::op;
  bool has_time = true;
  TextId name;
  TextId call_stack;
  TextId process_group;
  TextId collective;
  std::int64_t group_size = absent;
  std::int64_t pid = absent;
  std::int64_t tid = absent;
  std::int64_t sequence = absent;  ///< grows from a caller to its callees
  std::int64_t correlation = absent;
  std::int64_t device = absent;
  std::int64_t stream = absent;
  std::int64_t bytes = absent;
  std::int64_t event_stream = absent;       ///< where the awaited event was recorded
  std::int64_t event_correlation = absent;  ///< the call that recorded it

  [[nodiscard]] bool on_host() const { return category <= Category::api; }
  [[nodiscard]] bool is_task() const { return category >= Category::kernel && category <= Category::memset; }
};

/// A PyTorch profiler file as it stands, with nothing interpreted yet.
struct Document {
  Interner texts;
  std::vector<Record> records;  ///< in an order that does not depend on the file's
  std::map<std::int64_t, std::string> device_names;
  std::optional<std::int64_t> rank;
  std::int64_t world_size = 0;
  std::uint64_t bad_records = 0;
};

/// Throws ForeignFile if it is no such trace, and FileError if it is a broken one.
Document read_document(const std::filesystem::path& file, const Progress& progress);

}  // namespace hetscope::kineto

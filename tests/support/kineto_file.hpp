#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/facts.hpp"

namespace hetscope::test {

/// Writes a PyTorch profiler trace by hand. Times are whole microseconds.
class KinetoFile {
 public:
  struct Times {
    std::int64_t begin;
    std::int64_t end;
  };

  /// Added to all times.
  explicit KinetoFile(std::int64_t offset = 1000) : offset_(offset) {}

  void op(const std::string& name, Times time);
  /// Returns its correlation id.
  int call(const std::string& name, Times time);
  void kernel(const std::string& name, Times launch, Times time, int stream = 1);
  void copy(const std::string& call_name, const std::string& name, Times launch, Times time, int bytes,
            int stream = 1);
  void wait_for_stream(Times time, int stream);
  void query_stream(Times time, int stream);
  /// Makes `stream` wait for all that `other` holds now.
  void order_streams(std::int64_t time, int stream, int other);

  [[nodiscard]] std::string json(const std::string& more_keys = "") const;
  [[nodiscard]] Facts report() const;

  std::vector<std::string> events;

 private:
  void add(const std::string& category, const std::string& name, Times time, int stream,
           const std::string& arguments);

  std::int64_t offset_;
  int correlation_ = 0;
};

}  // namespace hetscope::test

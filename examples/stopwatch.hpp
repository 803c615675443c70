#pragma once

// What all examples share: their one argument, and stopwatches to hold against hetscope's figures.

#include <chrono>
#include <cstdio>
#include <string_view>

namespace example {

/// Whether the program was asked for its fixed form.
inline bool is_fixed(int argc, char** argv) {
  return argc > 1 && std::string_view{argv[1]} == "fixed";
}

/// Adds up the time between `start` and `stop`, and prints "NAME SECONDS" when it goes.
class Stopwatch {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Stopwatch(const char* name) : name_(name) {}
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch() { std::printf("%s %.4f\n", name_, std::chrono::duration<double>{total_}.count()); }

  void start() { total_ -= Clock::now().time_since_epoch(); }
  void stop() { total_ += Clock::now().time_since_epoch(); }

 private:
  const char* name_;
  Clock::duration total_{};
};

}  // namespace example

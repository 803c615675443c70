#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "counters/request.hpp"
#include "kernel_replay/result_file.hpp"

namespace hetscope::kernel_replay {

/// The request and the result of this process. Like all the library's state it is never destroyed, since
/// kernels may run while the process ends.
class Session {
 public:
  /// False if the request is at fault, which it says once.
  static bool start();
  static Session& get();

  [[nodiscard]] const counters::Request& request() const { return request_; }

  /// The number of the kernel's next launch, if that is to be counted; else zero.
  std::uint64_t take_number(const std::string& kernel);
  /// After a launch that failed.
  void return_number(const std::string& kernel);
  void add(const std::string& kernel, const counters::Entry& entry);

  /// A kernel that has outlasted the request's patience once is not waited for again.
  void note_as_waiting(const std::string& kernel);
  [[nodiscard]] bool may_be_waiting(const std::string& kernel);

  /// Launches that will add their entries when they end. An ending process gives them a moment.
  std::atomic<int> promised = 0;

 private:
  explicit Session(counters::Request request) : request_(std::move(request)) {}
  void forget_parent();
  void finish();

  counters::Request request_;
  std::mutex mutex_;
  pid_t process_ = 0;
  std::map<std::string, std::uint64_t> launches_;
  std::set<std::string> waiting_kernels_;
  std::optional<ResultFile> file_;
  bool has_failed_ = false;
};

inline constexpr const char* kernel_may_wait =
    "the kernel did not end in time, and may be waiting for the program; if it is only slow, raise "
    "--patience";
inline constexpr const char* earlier_work_may_wait =
    "earlier work did not end in time, and may be waiting for the program; if it is only slow, raise "
    "--patience";

/// Writes a line to standard error.
void say(std::string_view text);

/// A label, such as Kokkos's, names the kernels that its thread launches. An empty one ends it.
void set_label(std::string_view label);
/// As `report` names it.
std::string name_of_kernel(const std::string& symbol);

}  // namespace hetscope::kernel_replay

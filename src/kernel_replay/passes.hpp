#pragma once

#include <memory>

#include "base/time.hpp"
#include "counters/plan.hpp"
#include "counters/result.hpp"

// After Kucher, Fey and Gorlatch, "Unified Cross-Platform Profiling of Parallel C++ Applications".

namespace hetscope::kernel_replay {

/// A device, and how it counts what was asked for.
struct Device {
  Device(std::string name_of_it, std::unique_ptr<counters::Backend> its_counters);

  std::string name;
  std::unique_ptr<counters::Backend> backend;
  counters::Plan plan;
};

/// A launch that can be tried out before the program's own.
class Replayable {
 public:
  Replayable() = default;
  Replayable(const Replayable&) = delete;
  Replayable& operator=(const Replayable&) = delete;
  virtual ~Replayable() = default;

  /// Why it must run only once; empty if nothing speaks against more.
  virtual std::string obstacle() = 0;
  /// Copies all that the kernel can write. Throws std::runtime_error with the reason.
  virtual void save() = 0;
  /// Throws std::runtime_error.
  virtual void restore() = 0;
  /// Launches it unseen by the program, and waits. Returns its time, or none if it failed.
  virtual std::optional<Duration> run() = 0;
  /// Why `run` failed.
  virtual std::string failure() { return "a trial launch failed"; }
};

/// For when the program's memory is no longer what it would be.
[[noreturn]] void abort_for_wrong_data(std::string_view cause);

/// Counts one launch. The program's own comes last, so that what it sees happens once.
class Passes {
 public:
  Passes(Device& device, counters::Entry entry);

  /// Runs all passes but the last. `is_cold` if its first run would count the runtime's compiler too.
  void rehearse(Replayable& launch, bool is_cold = false);
  /// For a launch that cannot even be waited for. It drops what was counted so far.
  void forgo(std::string note);

  /// Around the program's own launch.
  void start();
  void stop(std::optional<Duration> time);

  [[nodiscard]] counters::Entry finish() &&;

 private:
  void run_once(std::string note);
  void run_copies(Replayable& launch, std::size_t runs, bool warms_up);
  [[nodiscard]] counters::Reading read(const counters::Plan::Metric& metric) const;

  Device& device_;
  counters::Entry entry_;
  const counters::Plan::Group* group_;  ///< of the next run
  bool is_counting_ = false;
  std::map<std::string, std::vector<double>, std::less<>> values_;  ///< by event
  std::string fault_;                                               ///< why some have none
};

}  // namespace hetscope::kernel_replay

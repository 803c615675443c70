// Has the symbols by which the probe and the importer know PyTorch, and runs collectives on a thread as Gloo
// does.

#include <unistd.h>

#include <array>
#include <condition_variable>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "../scenario.h"

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage):
// PyTorch's names
namespace at {

struct RecordFunction {
  [[nodiscard]] const char* name() const;
  [[nodiscard]] bool isAsync() const;
  const char* text;
  bool is_async;
};
const char* RecordFunction::name() const {
  return text;
}
bool RecordFunction::isAsync() const {
  return is_async;
}

struct ObserverContext {};
struct RecordFunctionCallback {
  std::unique_ptr<ObserverContext> (*start)(const RecordFunction&);
  void (*end)(const RecordFunction&, ObserverContext*);
  double probability;
  std::array<bool, 10> scopes;
  std::array<bool, 3> needs;
};
std::vector<RecordFunctionCallback> callbacks;

std::uint64_t addGlobalCallback(RecordFunctionCallback callback) {
  if (callback.scopes[7]) callbacks.push_back(callback);
  return 1;
}

namespace native::DEFAULT {
OPAQUE void add_kernel(int milliseconds) {
  for (const std::clock_t end = std::clock() + (milliseconds * CLOCKS_PER_SEC / 1000); std::clock() < end;) {
  }
}
}  // namespace native::DEFAULT

namespace _ops {
struct add__Tensor {
  OPAQUE static void call(int milliseconds) { native::DEFAULT::add_kernel(milliseconds); }
};
}  // namespace _ops

}  // namespace at

namespace torch::autograd::generated {
struct AddBackward0 {
  OPAQUE static void apply(int milliseconds) { at::_ops::add__Tensor::call(milliseconds); }
};
}  // namespace torch::autograd::generated
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)

namespace {

void begin(const at::RecordFunction& function) {
  for (const auto& callback : at::callbacks) callback.start(function);
}
void end(const at::RecordFunction& function) {
  for (const auto& callback : at::callbacks) callback.end(function, nullptr);
}

struct Work {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_pending = false;

  void await(bool state) {
    std::unique_lock lock{mutex};
    changed.wait(lock, [&] { return is_pending == state; });
  }
  void set(bool state) {
    const std::scoped_lock lock{mutex};
    is_pending = state;
    changed.notify_all();
  }
};

void run_collectives(Work* work, int socket) {
  for (char byte = 0;; work->set(false)) {
    work->await(true);
    const at::RecordFunction function{"gloo:all_reduce", true};
    begin(function);
    if (write(socket, &byte, 1) != 1 || read(socket, &byte, 1) != 1) std::abort();
    end(function);
  }
}

}  // namespace

extern "C" {

bool start() {
  return std::getenv("TORCH_CPP_LOG_LEVEL") == nullptr;
}
void begin_range(const char* name) {
  begin({name, false});
}
void end_range(const char* name) {
  end({name, false});
}
void add(int milliseconds) {
  at::_ops::add__Tensor::call(milliseconds);
}
void run_backward(int milliseconds) {
  torch::autograd::generated::AddBackward0::apply(milliseconds);
}

void all_reduce(int socket) {
  static Work* const work = [&] {
    auto* own = new Work;
    std::thread{run_collectives, own, socket}.detach();
    return own;
  }();
  work->set(true);
  work->await(false);
}

}  // extern "C"

// What makes libunwind and libgcc's unwinder hang when a signal handler calls them.

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <thread>

extern "C" void __register_frame(void* table);

namespace {

template <class Work>
void repeat_on_two_threads(Work work) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds{1500};
  const auto loop = [&] {
    while (std::chrono::steady_clock::now() < end) work();
  };
  const std::jthread other{loop};
  loop();
}

[[gnu::noinline]] void load_and_unload(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  dl_iterate_phdr([](dl_phdr_info*, std::size_t, void*) { return 0; }, nullptr);
  dlclose(library);
}

[[gnu::noinline]] bool throw_and_catch() try {
  throw std::runtime_error("expected");
} catch (const std::runtime_error&) {
  return true;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::span arguments{argv, static_cast<std::size_t>(argc)};
  if (std::string_view{arguments[1]} == "dlopen") {
    repeat_on_two_threads([&] { load_and_unload(arguments[2]); });
    return 0;
  }
  // A table with one CIE and no function, as a JIT would register. From now on, each throw takes libgcc's
  // lock.
  alignas(8) static std::array<std::uint8_t, 20> table{12, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0x78, 16};
  __register_frame(table.data());
  repeat_on_two_threads(throw_and_catch);
}

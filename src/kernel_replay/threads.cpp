#include "kernel_replay/threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace hetscope::kernel_replay {

std::vector<pid_t> workers() {
  std::vector<pid_t> threads;
  const auto add = [](void* list, pid_t thread) {
    static_cast<std::vector<pid_t>*>(list)->push_back(thread);
  };
  if (list_workers != nullptr) list_workers(add, &threads);
  return threads;
}

bool has_other_threads() {
  std::vector<pid_t> harmless = workers();
  harmless.push_back(gettid());
  std::error_code no_proc;
  for (const auto& thread : std::filesystem::directory_iterator{"/proc/self/task", no_proc}) {
    if (std::ranges::count(harmless, std::stoi(thread.path().filename())) > 0) continue;
    std::string name;
    std::ifstream{thread.path() / "comm"} >> name;
    // The probe and NVIDIA's driver name theirs so.
    if (name != "hetscope" && !name.starts_with("cuda-Evt") && !name.starts_with("cuda0")) return true;
  }
  return static_cast<bool>(no_proc);
}

}  // namespace hetscope::kernel_replay

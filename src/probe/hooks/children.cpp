// Times a process's waits for its children.

#include "probe/hooks/children.hpp"

#include "probe/system/libc.hpp"

namespace hetscope::probe {
namespace {

std::optional<pid_t> if_any(pid_t child) {
  return child > 0 ? std::optional{child} : std::nullopt;
}

}  // namespace

// glibc's variants call each other directly, so each needs a hook.
extern "C" {

pid_t wait(int* status) {
  return wait_for_child([=] { return libc().wait(status); }, if_any);
}

pid_t waitpid(pid_t which, int* status, int options) {
  return wait_for_child([=] { return libc().waitpid(which, status, options); }, if_any);
}

pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return wait_for_child([=] { return libc().wait3(status, options, usage); }, if_any);
}

pid_t wait4(pid_t which, int* status, int options, rusage* usage) noexcept {
  return wait_for_child([=] { return libc().wait4(which, status, options, usage); }, if_any);
}

int waitid(idtype_t type, id_t which, siginfo_t* info, int options) {
  return wait_for_child(
      [=] { return libc().waitid(type, which, info, options); },
      [=](int result) { return if_any(result == 0 && info != nullptr ? info->si_pid : 0); });
}

}  // extern "C"

}  // namespace hetscope::probe

// A program that confines itself, by namespaces, another user or a filter of system calls, counts on knowing
// all its threads and all its calls.

#include <linux/capability.h>
#include <linux/seccomp.h>

#include <cstdarg>

#include "probe/hooks/futexes.hpp"
#include "probe/log/writer.hpp"
#include "probe/session.hpp"
#include "probe/system/dynamic_section.hpp"
#include "probe/system/libc.hpp"
#include "probe/system/seccomp_filter.hpp"

namespace hetscope::probe {
namespace {

constexpr const char* new_namespace = "it entered a namespace from which it cannot write to the recording";
constexpr const char* new_user = "it became a user who cannot write to the recording";
constexpr const char* new_filter = "it installed a seccomp filter, which might kill it for the probe's calls";

bool needs_one_thread(long clone_flags) {
  return (clone_flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) != 0;
}

std::uint32_t capabilities_of(pid_t thread) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, thread};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  libc().syscall(SYS_capget, &header, sets.data());
  return sets[0].effective;
}

/// glibc repeats such a call on all threads, and aborts if it works on only some of them. Capabilities are
/// each thread's own.
template <class... Arguments>
int change_identity(int (*change)(Arguments...), Arguments... arguments) {
  const WithoutWriter alone{
      is_recording_process() && capabilities_of(0) != capabilities_of(writer::thread_id()), new_user};
  return change(arguments...);
}

/// A variadic function cannot know how many it was given, so all are passed on.
template <std::size_t Count>
std::array<long, Count> take_arguments(va_list list) {
  std::array<long, Count> arguments{};
  for (long& argument : arguments) argument = va_arg(list, long);
  return arguments;
}

/// Libraries also call with no filter, to learn what the kernel has.
void before_confinement(bool is_strict, long filter) {
  if (is_confined) return;
  if (is_strict || (filter != 0 && endangers_probe(*std::bit_cast<const sock_fprog*>(filter))))
    leave_for_good(new_filter);
}

void before_prctl(long option, long mode, long filter) {
  if (option == PR_SET_SECCOMP) before_confinement(mode == SECCOMP_MODE_STRICT, filter);
}

void before_seccomp(unsigned operation, unsigned flags, long filter) {
  before_confinement(operation == SECCOMP_SET_MODE_STRICT && flags == 0,
                     operation == SECCOMP_SET_MODE_FILTER ? filter : 0);
}

}  // namespace

// NOLINTBEGIN(modernize-avoid-variadic-functions)
extern "C" {

int unshare(int flags) noexcept {
  const WithoutWriter alone{needs_one_thread(flags), new_namespace};
  return libc().unshare(flags);
}

int setns(int file, int type) noexcept {
  const WithoutWriter alone{true, new_namespace};
  return libc().setns(file, type);
}

int setuid(uid_t user) noexcept {
  return change_identity(libc().setuid, user);
}
int seteuid(uid_t user) noexcept {
  return change_identity(libc().seteuid, user);
}
int setreuid(uid_t real, uid_t effective) noexcept {
  return change_identity(libc().setreuid, real, effective);
}
int setresuid(uid_t real, uid_t effective, uid_t saved) noexcept {
  return change_identity(libc().setresuid, real, effective, saved);
}
int setgid(gid_t group) noexcept {
  return change_identity(libc().setgid, group);
}
int setegid(gid_t group) noexcept {
  return change_identity(libc().setegid, group);
}
int setregid(gid_t real, gid_t effective) noexcept {
  return change_identity(libc().setregid, real, effective);
}
int setresgid(gid_t real, gid_t effective, gid_t saved) noexcept {
  return change_identity(libc().setresgid, real, effective, saved);
}
int setgroups(size_t count, const gid_t* groups) noexcept {
  return change_identity(libc().setgroups, count, groups);
}
int initgroups(const char* user, gid_t group) {
  return change_identity(libc().initgroups, user, group);
}

int prctl(int option, ...) noexcept {
  va_list list;
  va_start(list, option);
  const auto [a, b, c, d] = take_arguments<4>(list);
  va_end(list);
  before_prctl(option, a, b);
  return libc().prctl(option, a, b, c, d);
}

// glibc has no function for seccomp, and programs of its older days reach the others this way too.
long syscall(long number, ...) noexcept {
  va_list list;
  va_start(list, number);
  const auto [a, b, c, d, e, f] = take_arguments<6>(list);
  va_end(list);
  if (number == SYS_futex && !is_in_probe(__builtin_return_address(0))) return call_futex({a, b, c, d, e, f});
  if (number == SYS_unshare) return unshare(static_cast<int>(a));
  if (number == SYS_setns) return setns(static_cast<int>(a), static_cast<int>(b));
  if (number == SYS_exit) end_this_thread();
  if (number == SYS_exit_group) _exit(static_cast<int>(a));
  if (number == SYS_prctl) before_prctl(static_cast<int>(a), b, c);
  if (number == SYS_seccomp) before_seccomp(static_cast<unsigned>(a), static_cast<unsigned>(b), c);
  return libc().syscall(number, a, b, c, d, e, f);
}

}  // extern "C"
// NOLINTEND(modernize-avoid-variadic-functions)

}  // namespace hetscope::probe

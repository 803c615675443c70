// Writes everything out before a process ends or becomes another program, and notes the programs that it
// starts, so that the report can name those which went unrecorded.

#include <alloca.h>

#include <cstdarg>
#include <cstdlib>

#include "probe/libc.hpp"
#include "probe/session.hpp"
#include "probe/writer.hpp"

namespace hetscope::probe {
namespace {

/// A child of vfork may call this too: the thread whose log it borrows is suspended.
void note_program(Time time, pid_t process, const char* program) {
  if (own_log == nullptr) return;
  const KeepErrno keep;
  const Busy busy{own_log};
  own_log->add(format::Exec{field(time), static_cast<Field>(process), field(intern_text(program))});
}

template <class Exec>
int replace_process(const char* program, Exec exec) {
  const bool is_recorded = is_recording_process() && writing != Writing::off;
  note_program(now(), getpid(), program != nullptr && *program != '\0' ? program : "a program");
  if (is_recorded) {
    await_open_tasks();
    writer::finish();
  }
  const int failure = exec();
  const KeepErrno keep;
  if (is_recorded) writer::resume();
  note_program(now(), getpid(), "");
  return failure;
}

template <class Spawn>
int start_process(pid_t* wanted, const char* program, Spawn spawn) {
  const Time time = now();
  pid_t child = 0;
  const int error = spawn(&child);
  if (error != 0) return error;
  if (wanted != nullptr) *wanted = child;
  note_program(time, child, program);
  return 0;
}

/// Calls `exec` with the arguments of execl and its like as an array, leaving `rest` behind their null.
template <class Exec>
int with_array(const char* first, va_list rest, Exec exec) {
  va_list counted;
  va_copy(counted, rest);
  std::size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counted, char*)) ++count;
  va_end(counted);
  auto** words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i < count; ++i) words[i] = va_arg(rest, char*);
  return exec(words);
}

}  // namespace

// glibc's variants call each other directly, so each needs a hook.
extern "C" {

int execve(const char* path, char* const* words, char* const* environment) noexcept {
  return replace_process(path, [&] { return libc().execve(path, words, environment); });
}

int execvpe(const char* file, char* const* words, char* const* environment) noexcept {
  return replace_process(file, [&] { return libc().execvpe(file, words, environment); });
}

int execveat(int folder, const char* path, char* const* words, char* const* environment, int flags) noexcept {
  return replace_process(path, [&] { return libc().execveat(folder, path, words, environment, flags); });
}

int fexecve(int file, char* const* words, char* const* environment) noexcept {
  return replace_process(words[0], [&] { return libc().fexecve(file, words, environment); });
}

int execv(const char* path, char* const* words) noexcept {
  return execve(path, words, environ);
}

int execvp(const char* file, char* const* words) noexcept {
  return execvpe(file, words, environ);
}

int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int failure = with_array(first, rest, [&](char** words) { return execv(path, words); });
  va_end(rest);
  return failure;
}

int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int failure = with_array(first, rest, [&](char** words) { return execvp(file, words); });
  va_end(rest);
  return failure;
}

int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int failure =
      with_array(first, rest, [&](char** words) { return execve(path, words, va_arg(rest, char**)); });
  va_end(rest);
  return failure;
}

int posix_spawn(pid_t* process, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* words, char* const* environment) {
  return start_process(process, path, [&](pid_t* child) {
    return libc().posix_spawn(child, path, actions, attributes, words, environment);
  });
}

int posix_spawnp(pid_t* process, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const* words, char* const* environment) {
  return start_process(process, file, [&](pid_t* child) {
    return libc().posix_spawnp(child, file, actions, attributes, words, environment);
  });
}

int unshare(int flags) noexcept {
  const WithoutWriter alone{(flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) != 0};
  return libc().unshare(flags);
}

int setns(int file, int type) noexcept {
  const WithoutWriter alone{true};
  return libc().setns(file, type);
}

void _exit(int status) {
  await_open_tasks();
  if (is_recording_process()) writer::finish();
  libc()._exit(status);
  __builtin_unreachable();
}

void _Exit(int status) noexcept {
  _exit(status);
}

}  // extern "C"
}  // namespace hetscope::probe

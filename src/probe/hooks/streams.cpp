// glibc's streams read, write and close their descriptors by inner calls, which no hook by name can see. They
// find those calls in one table for each sort of stream, so the hooks take their places there. A call that
// the buffer serves costs nothing more.

#include "probe/hooks/streams.hpp"

#include "probe/hooks/children.hpp"
#include "probe/pipes.hpp"
#include "probe/system/libc.hpp"
#include "probe/system/slots.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
ssize_t _IO_file_read(FILE* stream, void* data, ssize_t size);
ssize_t _IO_file_write(FILE* stream, const void* data, ssize_t size);
int _IO_file_close(FILE* stream);
int _IO_proc_close(FILE* stream);
extern void* _IO_file_jumps;
extern void* _IO_wfile_jumps;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace hetscope::probe {
namespace {

using pipes::End;

/// Programs that were built for old releases share these tables, so they cannot shrink.
constexpr std::size_t table_size = 21;

ssize_t read_stream(FILE* stream, void* data, ssize_t size) {
  return pipes::transfer(stream->_fileno, End::reading, [=] { return _IO_file_read(stream, data, size); });
}

ssize_t write_stream(FILE* stream, const void* data, ssize_t size) {
  return pipes::transfer(stream->_fileno, End::writing, [=] { return _IO_file_write(stream, data, size); });
}

int close_stream(FILE* stream) {
  pipes::before_close(stream->_fileno);
  return _IO_file_close(stream);
}

int close_command_stream(FILE* stream) {
  pipes::before_close(stream->_fileno);
  return wait_for_shell([=] { return _IO_proc_close(stream); });
}

/// A table that does not hold the function is left as it is.
template <class Function>
void replace(void** table, Function* function, Function* hook) {
  for (void*& slot : std::span{table, table_size}) {
    if (slot == reinterpret_cast<void*>(function)) overwrite_slot(&slot, reinterpret_cast<void*>(hook));
  }
}

void hook_table(void** table) {
  const KeepErrno keep;
  replace(table, _IO_file_read, read_stream);
  replace(table, _IO_file_write, write_stream);
  replace(table, _IO_file_close, close_stream);
  replace(table, _IO_proc_close, close_command_stream);
}

[[gnu::constructor]] void hook_file_streams() {
  start_session();
  if (!is_recording_process()) return;
  hook_table(&_IO_file_jumps);
  hook_table(&_IO_wfile_jumps);
}

}  // namespace

void follow_command_stream(FILE* stream) {
  static constinit std::atomic<bool> is_hooked = false;
  if (stream == nullptr || pipes::log_for_pipes() == nullptr) return;
  pipes::expect(stream->_fileno);
  // glibc does not export this table, but keeps each stream's behind it.
  if (!is_hooked.exchange(true)) hook_table(*reinterpret_cast<void***>(stream + 1));
}

}  // namespace hetscope::probe

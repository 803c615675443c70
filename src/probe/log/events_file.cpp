#include "probe/log/events_file.hpp"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "format/core_records.hpp"
#include "format/energy_records.hpp"
#include "format/region_records.hpp"
#include "format/stream_records.hpp"
#include "format/thread_records.hpp"
#include "probe/log/limits.hpp"

namespace hetscope::probe {
namespace {

using format::Kind;
using format::Record;

EntryId intern_own_program() {
  std::array<char, PATH_MAX> path{};
  // Where the loader was run as a command, the kernel takes that for the program.
  if (getauxval(AT_BASE) == 0 && realpath(program_invocation_name, path.data()) != nullptr)
    return intern_text(path.data());
  const ssize_t size = readlink("/proc/thread-self/exe", path.data(), path.size());
  return intern_text({path.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))});
}

int create_unique(std::string_view folder, std::string_view host) {
  // Each exec of a process adds a file.
  for (std::int64_t attempt = 0;; ++attempt) {
    PathBuffer path;
    path << folder << "/" << host << "-" << getpid() << "-" << attempt << format::events_extension;
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0 || errno != EEXIST) return descriptor;
  }
}

/// The texts and stacks that a record refers to.
std::array<Field, 2> entries_in(const Record& record) {
  switch (record.kind) {
    case Kind::sample: return {record.as<format::Sample>().stack};
    case Kind::overflow: return {record.as<format::Overflow>().stack};
    case Kind::call: return {record.as<format::Call>().stack};
    case Kind::wait: return {record.as<format::Wait>().stack};
    case Kind::mark: return {record.as<format::Mark>().stack};
    case Kind::work: return {record.as<format::Work>().stack};
    case Kind::command: return {record.as<format::Command>().name};
    case Kind::activity: return {record.as<format::Activity>().name};
    case Kind::cores: return {record.as<format::Cores>().mask};
    case Kind::exec: return {record.as<format::Exec>().program};
    case Kind::notice: return {record.as<format::Notice>().detail};
    case Kind::device: return {record.as<format::Device>().name, record.as<format::Device>().identity};
    case Kind::function: return {record.as<format::Function>().stack, record.as<format::Function>().entry};
    case Kind::meter: return {record.as<format::Meter>().name, record.as<format::Meter>().fault};
    default: return {};
  }
}

}  // namespace

void EventsFile::create(std::string_view folder, Time start, Duration sample_period) {
  utsname system{};
  uname(&system);
  const EntryId host = intern_text(system.nodename);
  std::ranges::replace(system.nodename, '/', '_');
  descriptor_ = limits::are_long_past(start) ? -1 : create_unique(folder, system.nodename);
  static constinit std::uint32_t last_number = 0;
  number_ = ++last_number;
  size_ = 0;
  thread_ = 0;
  program_ = intern_own_program();
  encoder_.discard();
  write_out(format::bytes_of(format::FileHeader{}));

  define(field(program_));
  define(field(host));
  put(Record::of(format::Process{field(start), field(read_clock(CLOCK_REALTIME) - (now() - start)),
                                 static_cast<Field>(getpid()), static_cast<Field>(getppid()),
                                 field(sample_period), field(program_), field(host)}));
}

[[gnu::flatten]] void EventsFile::add(Field thread, const Record& record) {
  if (descriptor_ < 0 || !limits::keeps(record)) return;
  for (const Field id : entries_in(record)) {
    if (id != 0 && entry(static_cast<EntryId>(id)).written_to != number_) define(id);
  }
  if (thread_ != thread) encoder_.add(Record::of(format::Thread{thread}));
  thread_ = thread;
  put(record);
}

void EventsFile::flush(Time complete_until, bool is_final) {
  const bool closes = limits::are_reached(complete_until, static_cast<Field>(size_));
  if (const format::Limit limit = limits::current(); limit.from != 0 || limit.until != format::no_time)
    encoder_.add(Record::of(limit));
  encoder_.add(Record::of(format::Alive{field(complete_until), Field{is_final || closes},
                                        field(read_clock(CLOCK_THREAD_CPUTIME_ID))}));
  write_out(encoder_.finish());
  thread_ = 0;
  if (closes && descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

void EventsFile::write_only(std::string_view folder, const format::Notice& notice) {
  create(folder, now(), {});
  add(0, Record::of(notice));
  flush(now(), true);
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

void EventsFile::put(const Record& record, std::string_view bytes) {
  encoder_.add(record, bytes);
  if (!encoder_.full()) return;
  write_out(encoder_.finish());
  thread_ = 0;
}

/// Whether the entry is yet to be defined, which the caller now must do.
bool EventsFile::claim(EntryId id) const {
  return id != EntryId::none && std::exchange(entry(id).written_to, number_) != number_;
}

[[gnu::noinline]] void EventsFile::define(Field id) {
  const auto own = static_cast<EntryId>(id);
  if (!claim(own)) return;
  if (entry(own).kind == EntryKind::text) put(Record::of(format::Text{id}), entry(own).key());
  if (entry(own).kind == EntryKind::module) define_module(own);
  if (entry(own).kind == EntryKind::frame) define_stack(own);
}

void EventsFile::define_stack(EntryId id) {
  const auto frame = key_of<FrameKey>(id);
  for (const EntryId used : {frame.parent, frame.name, frame.module}) define(field(used));
  if (frame.name != EntryId::none && frame.module != EntryId::none) {
    return put(Record::of(format::PythonFrame{field(id), field(frame.parent), field(frame.name),
                                              field(frame.module), frame.address}));
  }
  put(Record::of(format::Frame{field(id), field(frame.parent), field(frame.name), field(frame.module),
                               frame.address, frame.into_function}));
}

// Not inlined, since its buffers would be part of each level of define_stack's recursion.
[[gnu::noinline]] void EventsFile::define_module(EntryId id) {
  const auto build_id = key_of<BuildId>(id);
  std::string_view path = entry(id).key();
  path.remove_prefix(sizeof build_id);
  if (path.empty()) path = entry(program_).key();  // the loader has no name for the executable

  PathBuffer bytes;
  bytes << std::string_view{build_id.bytes.data(), build_id.size};
  if (std::array<char, PATH_MAX> folder{}; !path.starts_with('/') && !path.starts_with("linux-vdso") &&
                                           getcwd(folder.data(), folder.size()) != nullptr) {
    bytes << folder.data() << "/";
  }
  put(Record::of(format::Module{field(id), build_id.size}), (bytes << path).view());
}

[[gnu::noinline]] void EventsFile::write_out(std::string_view bytes) {
  if (descriptor_ < 0) return;
  const off_t whole = size_;
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), size_);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) {
      const format::FileHeader header{.write_error = static_cast<std::uint32_t>(errno)};
      // Should these fail too, the file reads as cut short.
      std::ignore = ftruncate(descriptor_, whole);
      std::ignore = pwrite(descriptor_, &header, sizeof header, 0);
      close(std::exchange(descriptor_, -1));
      return;
    }
    size_ += written;
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

}  // namespace hetscope::probe

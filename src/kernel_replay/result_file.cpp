#include "kernel_replay/result_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/error.hpp"

namespace hetscope::kernel_replay {
namespace {

constexpr std::string_view joint = ",\n  ";

/// A file system without locks gives another error, and no protection.
bool take_lock(int descriptor) {
  return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/// Returns errno, or zero.
int write_at(int descriptor, std::string_view text, off_t place) {
  while (!text.empty()) {
    const ssize_t written = pwrite(descriptor, text.data(), text.size(), place);
    if (written < 0 && errno != EINTR) return errno;
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
    place += std::max<ssize_t>(written, 0);
  }
  return 0;
}

/// Only without `counters` and `record`, which have looked before the program started.
void take_over(const std::filesystem::path& file) try {
  require_replaceable(file, counters::result_kind, false);
} catch (const std::runtime_error&) {
  throw FileError(file, "it exists already, and is no result of `hetscope counters`; choose another name");
}

}  // namespace

ResultFile::ResultFile(const std::filesystem::path& wanted, bool keeps_files) {
  for (unsigned number = 1; descriptor_.get() < 0; ++number) {
    file_ = counters::file_of_process(wanted, number);
    if (!keeps_files) take_over(file_);
    const int opened = open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | (keeps_files ? O_EXCL : 0), 0666);
    if (opened < 0 && errno != EEXIST) throw FileError(file_, describe_errno(errno));
    if (Descriptor candidate{opened}; opened >= 0 && take_lock(opened)) descriptor_ = std::move(candidate);
  }
}

void ResultFile::add(const std::string& kernel, const counters::Entry& entry) {
  List& list = lists_[kernel];
  const std::string text = std::string{joint} + (list.entries[entry.launch] = counters::to_json(entry));
  const int open_file = descriptor_.get();
  if (text.size() > list.room || open_file < 0) return replace(true);
  if (const int error = write_at(open_file, text, list.end)) throw FileError(file_, describe_errno(error));
  list.end += std::ssize(text);
  list.room -= text.size();
}

void ResultFile::replace(bool leaves_room) {
  std::string text = "{";
  for (auto& [kernel, list] : lists_) {
    text += text.size() > 1 ? ",\n" : "\n";
    const std::size_t begin = text.size();
    text += counters::to_json_string(kernel) + ": [";
    for (const auto& [launch, entry] : list.entries)
      text.append(text.back() == '[' ? joint.substr(1) : joint).append(entry);
    list.end = std::ssize(text);
    list.room = leaves_room ? std::max<std::size_t>(text.size() - begin, 4096) : 0;
    text.append(list.room, ' ').append("]");
  }
  text += "\n}\n";

  const std::filesystem::path draft = file_.parent_path() / ("." + file_.filename().string() + ".new");
  const int made = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (made < 0) throw FileError(draft, describe_errno(errno));
  Descriptor successor{made};
  take_lock(made);
  inherit_permissions(draft, file_);
  int error = write_at(made, text, 0);
  if (error == 0 && rename(draft.c_str(), file_.c_str()) != 0) error = errno;
  if (error == 0) descriptor_ = std::move(successor);
  if (error == 0) return;
  unlink(draft.c_str());
  throw FileError(file_, describe_errno(error));
}

}  // namespace hetscope::kernel_replay

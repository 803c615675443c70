#include "cli/destination.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "cli/terminal.hpp"
#include "output/export/otf2.hpp"

namespace hetscope::cli {
namespace {

namespace fs = std::filesystem;

/// Any failure of `action` becomes one that names the output, and no temporary file.
template <class Action>
void on_behalf_of(const fs::path& output, const Action& action) {
  try {
    action();
  } catch (const std::system_error& error) {
    throw FileError(output, error.code().message());
  } catch (const std::runtime_error& error) {
    throw FileError(output, error.what());
  }
}

[[noreturn]] void fail(int number = errno) {
  throw std::system_error(number, std::generic_category());
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) fail();
  const int error = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() ? 0 : errno;
  if (std::fclose(file) != 0 && error == 0) fail();
  if (error != 0) fail(error);
}

bool is_within(const fs::path& inner, const fs::path& outer) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

/// A hidden folder that goes with all that is left in it. Signals that end the process wait for that.
class Workshop {
 public:
  explicit Workshop(const fs::path& parent) {
    // Past a limit on the size of files, writing shall fail as it does on a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    std::string name = parent / ".hetscope-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) fail();
    folder_ = name;
    end_parallel_threads();
    sigset_t endings;
    sigemptyset(&endings);
    for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&endings, signal);
    pthread_sigmask(SIG_BLOCK, &endings, &blocked_before_);
  }
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
    pthread_sigmask(SIG_SETMASK, &blocked_before_, nullptr);
  }

  fs::path operator/(const char* name) const { return folder_ / name; }

 private:
  fs::path folder_;
  sigset_t blocked_before_{};
};

}  // namespace

Destination::Destination(const fs::path& name, Kind kind) : name_(name) {
  on_behalf_of(name_, [&] {
    if (kind == Kind::file && (name == "-" || fs::is_other(name))) return;
    place_ = fs::weakly_canonical(fs::absolute(name));
    if (!place_.has_filename() && kind == Kind::otf2_folder) place_ = place_.parent_path();
    check(kind);
  });
}

void Destination::check(Kind kind) const {
  if (fs::exists(place_)) {
    if (fs::is_directory(place_) != (kind == Kind::otf2_folder))
      throw std::runtime_error(kind == Kind::file ? "it is a folder"
                                                  : "it is a file, and an OTF2 trace is a folder");
    if (kind == Kind::otf2_folder && !fs::is_empty(place_) && !is_otf2_export(place_))
      throw std::runtime_error("the folder holds other files than an earlier export's; give a new one");
    if (access(place_.c_str(), W_OK) != 0) fail();
  }
  if (access((place_.parent_path() / "").c_str(), W_OK) != 0) fail();
}

void Destination::spare(const fs::path& input) const {
  on_behalf_of(name_, [&] {
    if (place_.empty() || !fs::exists(place_)) return;
    const fs::path whole = fs::weakly_canonical(fs::absolute(input));
    // An OTF2 trace is NAME.otf2, NAME.def and the folder NAME.
    const bool is_beside_anchor =
        whole.extension() == ".otf2" && (place_ == fs::path{whole}.replace_extension(".def") ||
                                         is_within(place_, fs::path{whole}.replace_extension()));
    if (is_within(place_, whole) || is_within(whole, place_) || is_beside_anchor)
      throw std::runtime_error("writing there would destroy the input " + input.string() +
                               ", or a part of it");
  });
}

void Destination::write(std::string_view bytes) const {
  if (name_ == "-") return print_result(bytes);
  if (place_.empty()) return on_behalf_of(name_, [&] { write_file(name_, bytes); });
  replace([&](const fs::path& file) { write_file(file, bytes); });
}

void Destination::replace(const std::function<void(const fs::path&)>& make) const {
  on_behalf_of(name_, [&] {
    const Workshop workshop{place_.parent_path()};
    make(workshop / "new");
    if (!fs::is_directory(workshop / "new") || !fs::exists(place_))
      return fs::rename(workshop / "new", place_);
    // No rename replaces a folder that has files. Others may have come into it since the first look.
    check(Kind::otf2_folder);
    fs::rename(place_, workshop / "old");
    std::error_code error;
    fs::rename(workshop / "new", place_, error);
    if (!error) return;
    fs::rename(workshop / "old", place_);
    throw std::system_error(error);
  });
}

}  // namespace hetscope::cli

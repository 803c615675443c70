#include "sweep/folder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "format/file.hpp"
#include "sweep/storage.hpp"

namespace hetscope::sweep {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view runs_name = "runs";
constexpr std::string_view failed_name = "failed";
constexpr std::string_view lock_name = ".sweep-lock";

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files = entries_of(folder);
  std::erase_if(files, [&](const fs::path& file) { return file.extension() != extension; });
  return files;
}

/// A file system without locks gives another error, and no protection.
bool take_lock(std::FILE* file) {
  // The run of a sweep that was just killed has three seconds to end.
  for (int attempt = 0; attempt < 80; ++attempt) {
    if (flock(fileno(file), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    std::this_thread::sleep_for(50ms);
  }
  return false;
}

/// How `old` differs; empty if it does not.
std::string difference(const Recipe& old, const Recipe& wanted) {
  if (old.command != wanted.command) return fmt::format("the command `{}`", fmt::join(old.command, " "));
  if (!std::ranges::is_permutation(old.parameters, wanted.parameters))
    return fmt::format("the parameters {}", fmt::join(old.parameters, ", "));
  if (old.region != wanted.region) return old.region ? "--region " + *old.region : "no --region";
  if (!std::ranges::is_permutation(old.metrics, wanted.metrics))
    return old.metrics.empty() ? "no --metrics" : fmt::format("the metrics {}", fmt::join(old.metrics, ", "));
  if (old.simulates != wanted.simulates) return old.simulates ? "--simulate" : "no --simulate";
  if (old.environment == wanted.environment)
    return old.masked_check == wanted.masked_check ? "" : "other values where it has stored ***";
  std::vector<std::string> options;
  for (const auto& [name, value] : old.environment)
    options.push_back(fmt::format("--env {}={}", name, value));
  return options.empty() ? "no --env" : fmt::to_string(fmt::join(options, " "));
}

}  // namespace

bool Folder::is_sweep() const {
  return is_recipe(recipe()) || (fs::is_regular_file(recipe()) && fs::is_directory(root / runs_name));
}

bool Folder::has(const Trial& trial) const try {
  return read_profile(profile(trial)).parameters == trial.setting;
} catch (const NewerFormat&) {
  throw;
} catch (const FileError&) {
  return false;
}

fs::path Folder::profile(const Trial& trial) const {
  return root / runs_name / (trial.name() + ".json");
}

fs::path Folder::failure(const Trial& trial) const {
  return root / failed_name / (trial.name() + ".log");
}

void Folder::note_failure(const Trial& trial, std::string_view cause) const {
  fs::create_directories(root / failed_name);
  format::write_whole(failure(trial), fmt::format("hetscope: {}\n", cause));
}

std::vector<fs::path> Folder::profiles() const {
  return files_in(root / runs_name, ".json");
}

std::vector<fs::path> Folder::failures() const {
  return files_in(root / failed_name, ".log");
}

Claim::Claim(const Folder& folder, const Recipe& recipe) try : lock_(nullptr, std::fclose) {
  const fs::path& root = folder.root;
  const bool is_unused = !fs::exists(root) || (fs::is_directory(root) && fs::is_empty(root));
  if (!is_unused && !fs::exists(root / lock_name) && !folder.is_sweep())
    throw FileError(root, "it exists already and is no sweep; give -o a new folder");
  if (fs::exists(folder.recipe())) read_recipe(folder.recipe());  // touch nothing that is foreign or newer
  fs::create_directories(root);
  lock_.reset(std::fopen((root / lock_name).c_str(), "ae"));
  if (!lock_) throw FileError(root, describe_errno(errno));
  if (!take_lock(lock_.get())) throw FileError(root, "another sweep is running in this folder");

  if (!folder.profiles().empty() || fs::exists(folder.jobs())) {
    if (const std::string old = difference(read_recipe(folder.recipe()), recipe.masked()); !old.empty())
      throw FileError(root,
                      fmt::format("its runs were made with {}; repeat that, or give -o a new folder", old));
    return;
  }
  for (const fs::path& log : folder.failures()) fs::remove(log);
  fs::remove_all(folder.counters({}).parent_path());
  fs::create_directories(root / runs_name);
  fs::remove(folder.build());
  save_recipe(folder.recipe(), recipe.masked());
} catch (const fs::filesystem_error& error) {
  throw FileError(folder.root, error.code().message());
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  if (!fs::is_directory(folder)) return entries;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry);
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace hetscope::sweep

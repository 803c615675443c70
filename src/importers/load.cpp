#include "importers/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/credentials.hpp"
#include "base/error.hpp"
#include "importers/boot_clocks.hpp"
#include "importers/correlated/import.hpp"
#include "importers/files/folder.hpp"
#include "importers/profiler_files.hpp"
#include "importers/unread_formats.hpp"

namespace hetscope {
namespace {

namespace fs = std::filesystem;

bool import_archive(const fs::path& input, ShardDistributor& distributor, Trace& trace,
                    const Progress& progress) {
  for (const ArchiveFormat* format : archive_formats()) {
    const fs::path path = format->locate(input);
    if (path.empty()) continue;
    format->import(path, distributor, trace, progress);
    return true;
  }
  return false;
}

/// TensorBoard's profiles lie deepest: train/plugins/profile/DATE.
constexpr int deepest_traces = 4;

/// Each of the sessions in plugins/profile is a run of its own.
void refuse_sessions(const fs::path& folder, std::span<const fs::path> subfolders) {
  const fs::path whole = fs::weakly_canonical(folder);
  if (subfolders.size() < 2 || whole.filename() != "profile" || whole.parent_path().filename() != "plugins")
    return;
  throw FileError(folder, fmt::format("the folder holds {} profiles; give one of them, such as {}",
                                      subfolders.size(), subfolders.back().string()));
}

[[noreturn]] void refuse_folder(const fs::path& folder, std::span<const fs::path> files) {
  if (files.empty()) throw FileError(folder, "the folder holds no files");
  for (const ArchiveFormat* format : archive_formats()) {
    if (format->explain_remains != nullptr) format->explain_remains(folder);
  }
  for (const fs::path& file : files) {
    if (const std::string cause = describe_unread_format(Input{file}); !cause.empty())
      throw FileError(file, cause);
  }
  throw FileError(folder,
                  fmt::format("the folder holds no hetscope recording, and no trace of {}", trace_writers));
}

/// Profilers write a folder for each host or rank. The traces nearest to the top are the run.
void read_folder(const fs::path& folder, ProfilerFiles& profiled) {
  std::vector<fs::path> seen;
  std::vector<fs::path> level{folder};
  for (int depth = 0; depth <= deepest_traces; ++depth) {
    std::vector<fs::path> files;
    for (const fs::path& own : level) std::ranges::move(files_in(own), std::back_inserter(files));
    if (!files.empty() && profiled.read_traces_among(files)) return;
    std::ranges::move(files, std::back_inserter(seen));
    for (const fs::path& own : std::exchange(level, {})) {
      const std::vector<fs::path> subfolders = folders_in(own);
      refuse_sessions(own, subfolders);
      std::ranges::copy(subfolders, std::back_inserter(level));
    }
  }
  refuse_folder(folder, seen);
}

}  // namespace

bool holds_trace(const fs::path& input) {
  const auto is_archive = [&](const ArchiveFormat* format) { return !format->locate(input).empty(); };
  const auto is_trace = [](const fs::path& file) {
    return recognise(Input{file}).certainty == Recognition::Certainty::known;
  };
  return std::ranges::any_of(archive_formats(), is_archive) ||
         std::ranges::any_of(fs::is_directory(input) ? files_in(input) : std::vector{input}, is_trace);
}

Trace load_trace(std::span<const fs::path> inputs, const Progress& progress, const AnalysisGroup& group) {
  Trace trace;
  ShardDistributor distributor{trace, group};
  ProfilerFiles profiled{group, trace.health, progress};
  std::vector<fs::path> files;
  for (const fs::path& input : inputs) {
    try {
      if (import_archive(input, distributor, trace, progress)) continue;
      fs::is_directory(input) ? read_folder(input, profiled) : files.push_back(input);
    } catch (const fs::filesystem_error& error) {
      throw FileError(input, error.code().message());
    }
  }
  profiled.read(files);
  Documents documents = std::move(profiled).documents();
  align_boot_clocks(documents, group, trace.health);
  correlated::import(std::move(documents), distributor, trace);
  distributor.finish();
  trace.command = without_credentials(std::move(trace.command));
  trace.parameters = without_credentials(std::move(trace.parameters));
  return trace;
}

}  // namespace hetscope

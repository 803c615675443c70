#include "importers/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "format/file.hpp"
#include "format/manifest.hpp"
#include "importers/correlated/import.hpp"
#include "importers/formats.hpp"
#include "importers/otf2/framing.hpp"
#include "importers/otf2/import.hpp"
#include "importers/recording/import.hpp"

namespace hetscope {
namespace {

namespace fs = std::filesystem;

/// Names what is wrong with a folder that Score-P wrote, but that has no anchor file.
void refuse_anchorless(const fs::path& folder, std::span<const fs::path> files) {
  if (std::ranges::any_of(files, otf2::is_part)) {
    throw FileError(folder, "it holds parts of an OTF2 trace, but no sound anchor file (NAME.otf2)");
  }
  if (fs::exists(folder / "scorep.cfg")) {
    throw FileError(folder, "Score-P wrote no trace here; run to the end with SCOREP_ENABLE_TRACING=true");
  }
}

struct ProfilerFile {
  fs::path path;
  fs::path folder;  ///< if that was given, and may hold other files too
  std::vector<correlated::Document> documents;
  Health health;
};

/// A profiler may write one run in several formats, which must not count twice.
void choose_files(const fs::path& folder, std::span<const fs::path> files, std::vector<ProfilerFile>& chosen,
                  Health& health) {
  std::vector<Format> formats(files.size());
  in_parallel(files.size(), [&](std::size_t i) { formats[i] = format_of(Input{files[i]}); });
  const Format best = std::ranges::min(formats);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (formats[i] == best || formats[i] >= Format::other_json) {
      chosen.push_back({files[i], folder});
    } else {
      health.explain(Anomaly::skipped_file,
                     fmt::format("Skipped {}: the folder has a trace in another format.", files[i].string()));
    }
  }
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

void load_folder(const fs::path& folder, std::vector<ProfilerFile>& chosen, Trace& trace,
                 const Progress& progress) {
  const std::vector<fs::path> files = files_in(folder);
  if (files.empty()) throw FileError(folder, "the folder holds no files");
  // What lies beside an OTF2 trace's anchor is the rest of that experiment.
  const auto anchor = std::ranges::find_if(files, otf2::is_anchor);
  if (anchor == files.end()) return choose_files(folder, files, chosen, trace.health);
  if (std::ranges::count_if(files, otf2::is_anchor) > 1) {
    throw FileError(folder, "the folder holds several OTF2 traces; give the anchor file of one");
  }
  otf2::import(*anchor, trace, progress);
}

void read(ProfilerFile& file, const Progress& progress) {
  try {
    Input input{file.path, progress};
    file.documents = read_documents(input, file.health);
  } catch (const ForeignFile& foreign) {
    if (file.folder.empty()) throw;
    file.health = {};
    file.health.explain(Anomaly::skipped_file, fmt::format("Skipped {}.", foreign.what()));
  } catch (const fs::filesystem_error& error) {
    throw FileError(file.path, error.code().message());
  } catch (const std::bad_alloc&) {
    throw FileError(file.path, "there is not enough memory to read it");
  }
}

void load_files(std::vector<ProfilerFile> files, Trace& trace, const Progress& progress) {
  std::mutex turn;
  const auto one_at_a_time = [&](std::string_view stage, double done) {
    const std::scoped_lock lock{turn};
    progress(stage, done);
  };
  in_parallel(files.size(), [&](std::size_t index) { read(files[index], one_at_a_time); });

  std::map<fs::path, bool> has_trace;
  std::vector<correlated::Document> documents;
  for (ProfilerFile& file : files) {
    has_trace[file.folder] |= !file.documents.empty();
    trace.health += file.health;
    std::ranges::move(file.documents, std::back_inserter(documents));
  }
  for (const auto& [folder, has_one] : has_trace) {
    if (has_one) continue;
    refuse_anchorless(folder, files_in(folder));
    throw FileError(
        folder,
        "the folder holds no hetscope recording, and no trace of PyTorch, Nsight Systems, ROCm or Score-P");
  }
  correlated::import(std::move(documents), trace);
}

Interval extent(const Shard& shard) {
  Interval result = never;
  for (const Thread& thread : shard.threads) result = result.hull(thread.life);
  for (const Task& task : shard.tasks) result = result.hull(task.time);
  return result;
}

/// Files of different runs in one folder would be reported as ranks that idle for hours.
void check_ranks(Trace& trace) {
  for (std::size_t i = 1; i < trace.shards.size(); ++i) {
    const Shard& shard = trace.shards[i];
    const Shard& before = trace.shards[i - 1];
    if (shard.rank && shard.rank == before.rank) {
      throw FileError(shard.source, fmt::format("rank {} is in {} too; give the files of one run only",
                                                *shard.rank, before.source));
    }
    if (shard.source != before.source && extent(shard).clip(extent(before)).empty()) {
      trace.health.explain(
          Anomaly::disjoint_rank,
          fmt::format("{} and {} share no time: are they ranks of one run?", before.source, shard.source));
    }
  }
  const auto given = static_cast<std::int64_t>(trace.shards.size());
  if (trace.world_size > given) {
    trace.health.count(Anomaly::absent_rank, static_cast<std::uint64_t>(trace.world_size - given));
  }
}

}  // namespace

Trace load_trace(std::span<const fs::path> inputs, const Progress& progress) {
  Trace trace;
  std::vector<ProfilerFile> files;
  for (const fs::path& input : inputs) {
    try {
      if (format::is_recording(input)) {
        recording::import(input, trace, progress);
      } else if (fs::is_directory(input)) {
        load_folder(input, files, trace, progress);
      } else if (fs::is_regular_file(input) && format::has_magic(input)) {
        throw FileError(input, "it is only a part of a recording; give the folder that holds it");
      } else if (otf2::is_part(input)) {
        throw FileError(input, "it is only a part of an OTF2 trace; give the anchor file (NAME.otf2)");
      } else if (otf2::is_anchor(input)) {
        otf2::import(input, trace, progress);
      } else {
        files.push_back({input});
      }
    } catch (const fs::filesystem_error& error) {
      throw FileError(input, error.code().message());
    }
  }
  load_files(std::move(files), trace, progress);
  std::ranges::stable_sort(trace.shards, {}, &Shard::rank);
  check_ranks(trace);
  return trace;
}

}  // namespace hetscope

#include "importers/load.hpp"

#include <algorithm>
#include <vector>

#include "base/credentials.hpp"
#include "base/error.hpp"
#include "format/file.hpp"
#include "format/manifest.hpp"
#include "importers/correlated/import.hpp"
#include "importers/otf2/framing.hpp"
#include "importers/otf2/import.hpp"
#include "importers/profiler_files.hpp"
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

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.')) files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

void load_folder(const fs::path& folder, ProfilerFiles& profiled, Intake& intake, Trace& trace,
                 const Progress& progress) {
  const std::vector<fs::path> files = files_in(folder);
  if (files.empty()) throw FileError(folder, "the folder holds no files");
  // What lies beside an OTF2 trace's anchor is the rest of that experiment.
  if (const auto anchor = std::ranges::find_if(files, otf2::is_anchor); anchor != files.end()) {
    if (std::ranges::count_if(files, otf2::is_anchor) > 1) {
      throw FileError(folder, "the folder holds several OTF2 traces; give the anchor file of one");
    }
    return otf2::import(*anchor, intake, trace, progress);
  }
  if (profiled.read_traces_among(files)) return;
  refuse_anchorless(folder, files);
  throw FileError(
      folder,
      "the folder holds no hetscope recording, and no trace of PyTorch, Nsight Systems, ROCm or Score-P");
}

}  // namespace

Trace load_trace(std::span<const fs::path> inputs, const Progress& progress, const Crew& crew) {
  Trace trace{.crew = crew};
  Intake intake{trace};
  ProfilerFiles profiled{trace, progress};
  std::vector<fs::path> files;
  for (const fs::path& input : inputs) {
    try {
      if (format::is_recording(input)) {
        recording::import(input, intake, trace, progress);
      } else if (fs::is_directory(input)) {
        load_folder(input, profiled, intake, trace, progress);
      } else if (fs::is_regular_file(input) && format::has_magic(input)) {
        throw FileError(input, "it is only a part of a recording; give the folder that holds it");
      } else if (otf2::is_part(input)) {
        throw FileError(input, "it is only a part of an OTF2 trace; give the anchor file (NAME.otf2)");
      } else if (otf2::is_anchor(input)) {
        otf2::import(input, intake, trace, progress);
      } else {
        files.push_back(input);
      }
    } catch (const fs::filesystem_error& error) {
      throw FileError(input, error.code().message());
    }
  }
  profiled.read(files);
  correlated::import(std::move(profiled).documents(), intake, trace);
  intake.finish();
  trace.command = without_credentials(std::move(trace.command));
  trace.parameters = without_credentials(std::move(trace.parameters));
  return trace;
}

}  // namespace hetscope

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace hetscope::format {

/// What `record` knows of a run before it starts.
struct Manifest {
  std::vector<std::string> command;
  std::map<std::string, std::string> parameters;
  std::string unrecordable;  ///< why the probe cannot enter the program, if so
  std::string machine;
  std::string event;        ///< whose overflow takes samples, if any
  std::string exit_status;  ///< added afterwards, if the program failed
};

/// Recordings get passed on, so it masks the command's credentials.
void write_manifest(const std::filesystem::path& folder, const Manifest& manifest);
/// Empty if the recording has none.
Manifest read_manifest(const std::filesystem::path& folder);

/// Whether the folder holds a manifest or the events of a process.
bool is_recording(const std::filesystem::path& folder);
/// The events files of a recording, sorted by name.
std::vector<std::filesystem::path> events_files(const std::filesystem::path& folder);

}  // namespace hetscope::format

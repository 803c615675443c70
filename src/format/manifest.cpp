#include "format/manifest.hpp"

#include <algorithm>

#include "base/credentials.hpp"
#include "format/file.hpp"

namespace hetscope::format {

namespace fs = std::filesystem;

void write_manifest(const fs::path& folder, const Manifest& manifest) {
  FileBuilder file;
  for (const std::string& word : without_credentials(manifest.command))
    file.add(ManifestEntry{Topic::argument}, word);
  for (const auto& [name, value] : without_credentials(manifest.parameters)) {
    file.add(ManifestEntry{Topic::parameter}, (name + '=').append(value));
  }
  if (!manifest.unrecordable.empty()) file.add(ManifestEntry{Topic::unrecordable}, manifest.unrecordable);
  if (!manifest.machine.empty()) file.add(ManifestEntry{Topic::machine}, manifest.machine);
  if (!manifest.event.empty()) file.add(ManifestEntry{Topic::event}, manifest.event);
  if (!manifest.exit_status.empty()) file.add(ManifestEntry{Topic::exit_status}, manifest.exit_status);
  file.save(folder / manifest_name);
}

Manifest read_manifest(const fs::path& folder) {
  Manifest manifest;
  if (!fs::exists(folder / manifest_name)) return manifest;
  read_records(folder / manifest_name, [&](const Record& record, std::string_view text) {
    if (record.kind != Kind::manifest) return;
    const Topic topic = record.as<ManifestEntry>().topic;
    const std::size_t equals = text.find('=');
    if (topic == Topic::argument) manifest.command.emplace_back(text);
    if (topic == Topic::parameter)
      manifest.parameters.emplace(text.substr(0, equals), text.substr(equals + 1));
    if (topic == Topic::unrecordable) manifest.unrecordable = text;
    if (topic == Topic::machine) manifest.machine = text;
    if (topic == Topic::event) manifest.event = text;
    if (topic == Topic::exit_status) manifest.exit_status = text;
  });
  return manifest;
}

bool is_recording(const fs::path& folder) {
  return fs::is_directory(folder) &&
         (has_magic(folder / manifest_name) || std::ranges::any_of(events_files(folder), has_magic));
}

std::vector<fs::path> events_files(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder}) {
    const fs::path& file = entry.path();
    // Copying through macOS leaves a hidden "._" twin of each file.
    if (file.extension() == events_extension && !file.filename().string().starts_with('.'))
      files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace hetscope::format

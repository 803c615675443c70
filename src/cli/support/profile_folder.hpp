#pragma once

#include <filesystem>
#include <string>

// What `record --profile` leaves: a run's profile as a sweep has it, and its report.

#include "parallel/analysis_group.hpp"

namespace hetscope::cli {

/// Replaces the recording in the folder. If that throws, the recording is still there.
void fold_recording(const std::filesystem::path& folder, const AnalysisGroup& group = {});
/// The same, by the processes that a shell command such as "mpirun -np 16" starts.
void fold_recording_under(const std::string& launcher, const std::filesystem::path& folder);

bool is_profile_folder(const std::filesystem::path& folder);
std::string stored_text(const std::filesystem::path& folder);
std::string stored_json(const std::filesystem::path& folder);

}  // namespace hetscope::cli

#pragma once

#include <span>

#include "base/progress.hpp"
#include "experiment/runs.hpp"

// The formats that hold one run in a file.

namespace hetscope {

/// By call path, then by metric.
using Profile = decltype(MeasuredRun::values);

/// Reads FOLDER/RUN/*.cubex or FOLDER/RUN/*.extra-prof.msgpack. Throws ForeignFile if there are none.
Experiment read_profiles(const std::filesystem::path& folder, Scaling scaling, const Progress& progress);
bool has_profiles(const std::filesystem::path& folder);

bool is_cube(std::string_view head);
/// These two add the units, roles and warnings to `experiment`. They throw Fault.
Profile read_cube(std::string_view content, Scaling scaling, Experiment& experiment);
Profile read_extra_prof(std::string_view content, Scaling scaling, Experiment& experiment);

/// A rank that lacks a call path spent nothing in it.
Profile aggregate_ranks(const std::vector<Profile>& ranks, Scaling scaling);
/// One value from those of all ranks or threads.
double aggregate(std::span<const double> values, Scaling scaling);
/// The path of a function that `caller` calls; `caller` is empty above the roots.
std::string callee_path(std::string_view caller, std::string name);

}  // namespace hetscope

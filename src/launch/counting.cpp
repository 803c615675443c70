#include "launch/counting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "counters/result.hpp"
#include "counters/variables.hpp"
#include "format/job.hpp"

namespace hetscope {
namespace {

namespace fs = std::filesystem;

std::string_view without_suffix(std::string_view name, std::string_view word) {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem != name && stem.ends_with(word) ? stem.substr(0, stem.size() - word.size()) : name;
}

}  // namespace

void ask_for_counters(const Counting& counting) {
  using namespace counters;
  setenv(metrics_variable, counting.metrics.c_str(), 1);
  setenv(output_variable, counting.output.c_str(), 1);
  setenv(passes_variable, std::to_string(counting.passes).c_str(), 1);
  setenv(kernels_variable,
         fmt::to_string(fmt::join(counting.kernels, std::string(1, kernel_separator))).c_str(), 1);
  setenv(launches_variable, counting.launches.c_str(), 1);
  setenv(simulate_variable, counting.simulates ? "1" : "0", 1);
  if (counting.patience) setenv(patience_variable, std::to_string(*counting.patience).c_str(), 1);
  setenv(keep_variable, "1", 1);
}

std::vector<fs::path> result_files(const fs::path& output) {
  std::vector<fs::path> files;
  std::error_code told_on_opening;
  for (const fs::directory_entry& entry :
       fs::directory_iterator{fs::absolute(output).parent_path(), told_on_opening}) {
    const std::string name = entry.path().filename();
    const std::string_view of_rank = without_suffix(name, ".process");
    if (name == output.filename() || of_rank == output.filename() ||
        without_suffix(of_rank, ".rank") == output.filename())
      files.push_back(fs::path{output}.replace_filename(name));
  }
  std::ranges::sort(
      files, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

fs::path own_output(const fs::path& output) {
  const std::optional<format::PlaceInJob> place = format::place_in_job();
  return place ? counters::file_of_rank(output, place->rank) : output;
}

}  // namespace hetscope

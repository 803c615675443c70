#include "importers/profiler_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "importers/formats.hpp"

namespace hetscope {
namespace {

namespace fs = std::filesystem;

struct Result {
  std::vector<correlated::Document> documents;
  Health health;
};

Result read_file(const fs::path& file, bool skips_foreign, const Progress& progress) {
  try {
    Result result;
    Input input{file, progress};
    result.documents = read_documents(input, result.health);
    return result;
  } catch (const ForeignFile& foreign) {
    if (!skips_foreign) throw;
    Result result;
    result.health.explain(Anomaly::skipped_file, fmt::format("Skipped {}.", foreign.what()));
    return result;
  } catch (const fs::filesystem_error& error) {
    throw FileError(file, error.code().message());
  } catch (const std::bad_alloc&) {
    throw FileError(file, "there is not enough memory to read it");
  }
}

/// The same for a file and its packed copy, and for a report and its export.
fs::path original_of(fs::path file) {
  if (file.extension() == ".gz" || file.extension() == ".zst") file.replace_extension();
  return file.extension() == ".nsys-rep" ? file.replace_extension(".sqlite") : file;
}

}  // namespace

void ProfilerFiles::read(Paths files, bool skips_foreign) {
  std::mutex turn;
  const Progress one_at_a_time = [&](std::string_view stage, double done) {
    const std::scoped_lock lock{turn};
    progress_(stage, done);
  };
  std::vector<Result> results(files.size());
  in_parallel(files.size(),
              [&](std::size_t i) { results[i] = read_file(files[i], skips_foreign, one_at_a_time); });
  for (Result& result : results) {
    health_ += result.health;
    std::ranges::move(result.documents, std::back_inserter(documents_));
  }
}

void ProfilerFiles::skip_twin(const fs::path& file) {
  health_.explain(Anomaly::skipped_file,
                  fmt::format("Skipped {}: the folder has a trace in another form.", file.string()));
}

bool ProfilerFiles::read_traces_among(Paths files) {
  std::vector<std::pair<Format, fs::path>> known(files.size());
  in_parallel(files.size(), [&](std::size_t i) { known[i] = {format_of(Input{files[i]}), files[i]}; });
  std::ranges::sort(known);
  std::map<Format, std::vector<fs::path>> by_format;
  std::set<fs::path> originals;
  for (const auto& [format, file] : known) {
    if (originals.insert(original_of(file)).second) {
      by_format[format == Format::nsight_report ? Format::sqlite : format].push_back(file);
    } else {
      skip_twin(file);
    }
  }
  const std::size_t before = documents_.size();
  for (const auto& [format, own] : by_format) {
    if (documents_.size() == before || format >= Format::other_json) {
      read(own, true);
    } else {
      for (const fs::path& file : own) skip_twin(file);
    }
  }
  return documents_.size() > before;
}

}  // namespace hetscope

#include "importers/formats.hpp"

#include "base/error.hpp"
#include "importers/files/json_strings.hpp"
#include "importers/kineto/read.hpp"
#include "importers/nsight/read.hpp"
#include "importers/rocm/read.hpp"

namespace hetscope {
namespace {

using correlated::Document;

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Format format_of_json(std::string_view head) {
  if (has(head.substr(0, 256), "\"rocprofiler-sdk-tool\"")) return Format::rocprofv3_json;
  if (has(head, "\"BeginNs\"") && has(head, "\"EndNs\"") && !has(head, "\"External id\""))
    return Format::rocprof_v1;
  return has(head, "\"traceEvents\"") || has(head, "\"ph\"") ? Format::kineto : Format::other_json;
}

/// rocprofv3's other files, of counters, allocations and statistics, are no trace.
bool is_rocprofv3_csv(std::string_view head) {
  head = head.substr(0, 2048);
  if (has(head, "Logical_Node_Id")) return true;
  return has(head, "Start_Timestamp") && !has(head, "Counter_Name") &&
         (has(head, "Kernel_Name") || has(head, "Source_Agent_Id") || has(head, "Function"));
}

std::vector<Document> read_database(Input& input, Health& health) {
  const Database database{input, health};
  const auto has_table = [&](std::string_view start) {
    return std::ranges::any_of(database.tables(),
                               [&](std::string_view name) { return name.starts_with(start); });
  };
  if (rocm::is_rocpd(database)) return rocm::read_rocpd(database);
  if (has_table("rocpd_op") || has_table("rocpd_api")) return rocm::read_rpd(database, health);
  if (has_table("StringTable"))
    throw ForeignFile(input.file(), "it is nvprof's; profile with Nsight Systems");
  if (has_table("StringIds") || has_table("CUPTI_ACTIVITY_KIND")) return nsight::read(database, health);
  throw ForeignFile(input.file(), "it is an SQLite database, but not of Nsight Systems, rocprofv3 or RPD");
}

std::vector<Document> only(Document document) {
  std::vector<Document> documents;
  documents.push_back(std::move(document));
  return documents;
}

[[noreturn]] void refuse(const Input& input) {
  if (input.is_broken()) throw FileError(input.file(), input.fault());
  if (without_leading_space(input.head()).empty()) throw ForeignFile(input.file(), "the file is empty");
  if (input.head().starts_with("\xFF\xFE") || input.head().starts_with("\xFE\xFF"))
    throw ForeignFile(input.file(), "it is text in UTF-16; save it as UTF-8");
  throw ForeignFile(input.file(),
                    "neither a hetscope recording nor a trace of PyTorch, Nsight Systems, ROCm or Score-P");
}

std::vector<Document> read_format(Input& input, Health& health) {
  switch (format_of(input)) {
    case Format::kineto:
    case Format::other_json: return only(kineto::read(input, health));
    case Format::sqlite: return read_database(input, health);
    case Format::nsight_report: return nsight::read_report(input, health);
    case Format::rocprofv3_json: return rocm::read_rocprofv3_json(input, health);
    case Format::rocprof_v1: return rocm::read_rocprof_v1(input, health);
    case Format::rocprofv3_csv: return rocm::read_rocprofv3_csv(input, health);
    case Format::foreign: break;
  }
  refuse(input);
}

}  // namespace

Format format_of(const Input& input) {
  const std::string_view head = without_leading_space(input.head());
  if (head.starts_with("SQLite format 3")) return Format::sqlite;
  if (head.starts_with("NVIDIA Tegra Profiler Report")) return Format::nsight_report;
  if (head.starts_with('{') || head.starts_with('[')) return format_of_json(head);
  return is_rocprofv3_csv(head) ? Format::rocprofv3_csv : Format::foreign;
}

std::vector<Document> read_documents(Input& input, Health& health) {
  std::vector<Document> documents = read_format(input, health);
  std::erase_if(documents, [&](const Document& document) {
    const bool is_useless = document.empty() && document.run.empty();
    if (is_useless) health.count(Anomaly::bad_record, document.bad_records);
    return is_useless;
  });
  for (Document& document : documents) document.source = input.file().string();
  if (!documents.empty()) return documents;
  // A rank that is lost must not pass for some other file in its folder.
  if (format_of(input) != Format::other_json &&
      (health[Anomaly::cut_file] > 0 || health[Anomaly::bad_bytes] > 0))
    throw FileError(input.file(), "it is damaged or cut short, and no usable record is left");
  throw ForeignFile(input.file(), "it has no usable operator, API call or device task");
}

}  // namespace hetscope

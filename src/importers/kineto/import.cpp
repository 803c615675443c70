#include "importers/kineto/import.hpp"

#include <algorithm>
#include <utility>

#include "importers/kineto/dependencies.hpp"

namespace hetscope::kineto {
namespace {

/// CUPTI files the driver's own stalls, such as loading a kernel lazily, under "overhead" too.
bool is_profiler_work(std::string_view name) {
  return name == "Activity Buffer Request" || name == "Buffer Flush" || name == "Instrumentation" ||
         name == "Resource";
}

}  // namespace

void import(const std::filesystem::path& file, Trace& trace, const Progress& progress) {
  const Document document = read_document(file, progress);
  trace.health.count(Anomaly::bad_record, document.bad_records);
  trace.world_size = std::max(trace.world_size, document.world_size);
  trace.stack_advice = "profile with with_stack=True, or mark your code with record_function";

  Shard shard{.rank = document.rank, .source = file.string()};
  const Table<CallId, ApiCall> calls = import_host(document, trace, shard);
  const Streams streams = import_tasks(document, calls, trace, shard);
  import_dependencies(document, calls, streams, trace.health, shard);
  for (const Record& record : document.records) {
    if (record.category == Category::overhead && is_profiler_work(document.texts[record.name])) {
      shard.profiler.push_back(record.time);
    }
  }
  trace.shards.push_back(std::move(shard));
}

}  // namespace hetscope::kineto

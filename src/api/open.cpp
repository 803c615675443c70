#include "api/analysis.hpp"
#include "base/error.hpp"
#include "base/system/scratch_memory.hpp"
#include "counters/result.hpp"
#include "importers/counts.hpp"
#include "importers/load.hpp"

namespace hetscope {
namespace {

[[noreturn]] void reject_counts(const std::filesystem::path& file, Health health,
                                const AnalysisGroup& group) {
  group.sum(health);
  if (const std::vector<std::string> notes = health.notes(Anomaly::unmatched_count); !notes.empty())
    throw FileError(file, "it is of another command than the run. " + notes.back());
  throw FileError(file, counters::read_result(file).empty()
                            ? "it holds no launch"
                            : "the run has ranks, and no FILE.rankN lies beside it");
}

}  // namespace

Analysis Analysis::open(const Inputs& inputs, AnalysisOptions options, const AnalysisGroup& group) {
  scratch_memory::enable();
  TraceCache::Loaded loaded = inputs.cache && group.is_alone()
                                  ? inputs.cache->load(inputs.files, inputs.progress)
                                  : TraceCache::Loaded{load_trace(inputs.files, inputs.progress, group)};
  Trace& trace = loaded.trace;
  inputs.progress("analysing", 0);
  if (inputs.counters && add_counts(*inputs.counters, trace, group) == 0 && inputs.needs_counts)
    reject_counts(*inputs.counters, trace.health, group);
  return Analysis{std::move(loaded), std::move(options), group};
}

}  // namespace hetscope

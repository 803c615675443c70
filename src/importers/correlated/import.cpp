#include "importers/correlated/import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "importers/correlated/dependencies.hpp"
#include "importers/correlated/memory.hpp"
#include "importers/correlated/spin_waits.hpp"
#include "importers/correlated/task_times.hpp"
#include "parallel/loops.hpp"

namespace hetscope::correlated {
namespace {

/// By communicator and the rank within it.
using WorldRanks = std::map<std::pair<Communicator, std::int64_t>, std::int64_t>;

/// Where several claim one place, the order of their files must not decide.
void note_rank(const WorldRanks::key_type& member, std::int64_t rank, WorldRanks& ranks) {
  std::int64_t& known = ranks.try_emplace(member, rank).first->second;
  known = std::max(known, rank);
}

std::vector<Document> join_parts(std::vector<Document> parts, const AnalysisGroup& group) {
  std::vector<Document> wholes;
  for (Document& part : parts) {
    const auto whole = part.run.empty() ? wholes.end() : std::ranges::find(wholes, part.run, &Document::run);
    if (whole == wholes.end()) {
      wholes.push_back(std::move(part));
    } else {
      whole->append(part);
    }
  }
  // A process that did nothing on a GPU still lists its devices.
  if (group.any(!std::ranges::all_of(wholes, &Document::empty)))
    std::erase_if(wholes, [](const Document& whole) { return whole.empty() && whole.bad_records == 0; });
  return wholes;
}

/// PyTorch may write the base last, and gives all ranks the same.
void restore_bases(std::span<Document> documents, const AnalysisGroup& group) {
  std::map<std::size_t, Duration> sound;
  for (const Document& document : documents) {
    if (!document.lost_its_base) sound.emplace(document.file_number, document.base);
  }
  group.unite(sound);
  for (Document& document : documents) {
    if (document.lost_its_base && !sound.empty()) document.base = sound.begin()->second;
  }
}

void add_exchanges(const Document& document, const Calls& calls, const WorldRanks& ranks, Health& health,
                   Shard& shard) {
  const auto place = [&](auto exchange, auto& list) {
    exchange.row.posted = calls.with(exchange.posted);
    exchange.row.completed = calls.with(exchange.completed);
    if (exchange.row.posted) list.push_back(exchange.row);
  };
  for (const auto& part : document.collectives) place(part, shard.collectives);
  for (auto message : document.messages) {
    if (document.local_ranks.contains(message.row.communicator)) {
      const auto peer = ranks.find({message.row.communicator, message.row.peer});
      if (peer == ranks.end()) {
        health.count(Anomaly::unmatched_message);
        continue;
      }
      message.row.peer = peer->second;
    }
    place(message, shard.messages);
  }
}

void explain_gaps(const Document& document, const Calls& calls, const Shard& shard, Health& health) {
  const bool has_calls = std::ranges::any_of(shard.calls, &Call::is_device_api);
  if (!document.tasks.empty() && !has_calls) {
    health.explain(
        Anomaly::partial_source,
        fmt::format(
            "The trace has no API calls, so nothing says when the host waits or why the device idles, "
            "and the verdict is only a guess: {}.",
            document.advice.calls));
  }
  if (document.tasks.empty() && std::ranges::count(shard.calls, Meaning::launch, &Call::meaning) > 0) {
    health.explain(Anomaly::partial_source,
                   fmt::format("The trace has launches but no tasks, so waits for the device count as host "
                               "work: {}.",
                               document.advice.tasks));
  }
  const auto is_copy = [](const Task& task) { return task.kind == TaskKind::copy || task.blocks_launch; };
  if (!document.tasks.empty() &&
      std::ranges::count(calls.records, CudaCall::blocking_copy, &ApiCall::kind) > 0 &&
      std::ranges::none_of(shard.tasks, is_copy)) {
    health.explain(Anomaly::partial_source,
                   "The trace has calls that copy but no copies, so transfers count as host work.");
  }
  if (shard.messages.empty() && shard.collectives.empty() && document.collectives.empty() &&
      std::ranges::count(shard.calls, Meaning::communicate, &Call::meaning) > 2) {
    health.explain(Anomaly::partial_source,
                   "The trace does not say with whom its MPI calls communicate, so waits for other ranks are "
                   "not told from transfers: export it with a later Nsight Systems.");
  }
}

}  // namespace

void import(std::vector<Document> documents, ShardDistributor& distributor, Trace& trace) {
  const AnalysisGroup& group = distributor.group();
  documents = join_parts(std::move(documents), group);
  restore_bases(documents, group);
  in_parallel(documents.size(), [&](std::size_t index) { documents[index].finish(); });
  WorldRanks ranks;
  for (const Document& document : documents) {
    for (const auto& member : document.local_ranks) note_rank(member, document.rank.value_or(absent), ranks);
  }
  group.all_reduce(ranks, [](WorldRanks& own, const WorldRanks& other) {
    for (const auto& [member, rank] : other) note_rank(member, rank, own);
  });
  std::pair<std::size_t, std::string> advice{0, trace.stack_advice};  // the last file's
  distributor.begin_input();
  for (Document& slot : documents) {
    const Document document = std::move(slot);
    distributor.begin_part(document.file_number);
    if (document.empty())
      throw FileError(document.source, document.bad_records > 0 ? "none of its records has usable times"
                                                                : "it has no API call, range or device task");
    trace.health.count(Anomaly::bad_record, document.bad_records);
    trace.world_size = std::max(trace.world_size, document.world_size);
    advice = {document.file_number + 1, std::string{document.advice.stacks}};

    Shard shard{.rank = document.rank, .source = document.source, .profiler = document.profiler};
    const Calls calls = import_host(document, trace, shard);
    const Streams streams = import_tasks(document, calls, trace, shard);
    check_task_times(streams, trace.paths, trace.health, shard);
    infer_blocking_launches(trace.health, shard);
    import_dependencies(document, calls, streams, trace.health, shard);
    add_exchanges(document, calls, ranks, trace.health, shard);
    shard.memory = find_memory_peaks(document, shard);
    explain_gaps(document, calls, shard, trace.health);
    infer_spin_waits(shard, trace.paths, trace.health);
    trace.shards.push_back(std::move(shard));
  }
  trace.stack_advice = group.most(advice).second;
}

}  // namespace hetscope::correlated

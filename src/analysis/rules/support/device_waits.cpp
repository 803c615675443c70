#include <map>
#include <set>

#include <fmt/format.h>
#include "analysis/index/named_paths.hpp"
#include "analysis/rules/rules.hpp"
#include "analysis/rules/support/device_waits.hpp"
#include "analysis/thresholds.hpp"
#include "report/causes.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {

Candidates longest_waits(const Evidence& evidence) {
  const CallTree& paths = evidence.paths;
  std::set<PathId> blocking_calls;
  for (const auto& [task, cost] : evidence.pattern(host_synchronous_offload.info).instances)
    blocking_calls.insert(paths.parent(task));

  using Line = std::tuple<std::string_view, std::string_view, std::uint32_t>;
  std::map<Line, std::pair<Duration, std::vector<PathId>>> lines;
  for (const auto& [path, time] : evidence.host_waits) {
    const Meaning meaning = evidence.meanings[path];
    const bool is_queue_full = meaning == Meaning::launch && !blocking_calls.contains(path);
    if (is_queue_full || meaning == Meaning::test || meaning == Meaning::stand_by) continue;
    PathId caller = own_code(paths, path);
    while (paths.frame(caller).is_range) caller = own_code(paths, paths.parent(caller));
    const Frame& frame = paths.frame(caller);
    auto& [sum, calls] = lines[{frame.name, frame.file, frame.line}];
    sum += time;
    calls.push_back(path);
  }

  std::multimap<Duration, const std::vector<PathId>*, std::greater<>> longest;
  for (const auto& [line, waits] : lines) longest.emplace(waits.first, &waits.second);
  Candidates candidates;
  for (const auto& [time, calls] : longest | std::views::take(thresholds::most_wait_sites)) {
    if (evidence.is_negligible(time)) break;
    candidates.push_back(
        {.path = std::ranges::max(*calls, {}, [&](PathId call) { return evidence.host_waits.at(call); }),
         .change = {.dropped_waits = *calls},
         .waited = time});
  }
  return candidates;
}

std::string advise_on_wait(const Facts& facts) {
  const CallTree& paths = facts.evidence.paths;
  const PathId path = facts.candidate.path;
  const Meaning meaning = facts.evidence.meanings[path];
  std::string_view step =
      "The tasks of one stream keep their order without a wait, so wait only just before the host needs a "
      "result.";
  if (passes(paths, path, frame_names::reads_value)) {
    step =
        "This is a hidden sync, since it reads a tensor's value: keep the value on the device, or read it "
        "less often.";
  } else if (meaning == Meaning::free) {
    step = "This is a hidden sync, since freeing waits for the device: reuse the memory.";
  } else if (meaning == Meaning::launch && paths.frame(path).origin == Origin::openmp) {
    step = "The construct blocks the host: give it nowait, and wait only where its result is needed.";
  } else if (meaning == Meaning::launch && paths.frame(path).name.find("Launch") != std::string::npos) {
    step = "Each launch waits for its kernel: unset CUDA_LAUNCH_BLOCKING, or its like.";
  } else if (meaning == Meaning::launch || passes(paths, path, frame_names::tensor_copy)) {
    step =
        "The copy blocks the host: make it asynchronous, with pinned memory, and wait only where the data is "
        "needed.";
  }
  std::uint64_t calls = 0;
  for (const PathId call : facts.candidate.change.dropped_waits) calls += facts.evidence.visits[call].count;
  return fmt::format("Host and device take turns: the host waits {} in {} here. {}",
                     format_time(facts.candidate.waited), format_count(calls, "call", "calls"), step);
}

}  // namespace hetscope::rules

#include "analysis/index/test_results.hpp"

#include <unordered_set>
#include <utility>

namespace hetscope {
namespace {

/// A test of a request that is null by now succeeds too, but completes nothing.
void mark_completions(const Shard& shard, Table<CallId, TestResult>& results) {
  const auto mark = [&](CallId call) {
    if (call && results[call] == TestResult::known) results[call] = TestResult::finished;
  };
  for (const MessageEnd& end : shard.messages) {
    mark(end.posted);
    mark(end.completed);
  }
  for (const CollectivePart& part : shard.collectives) mark(part.completed);
  for (const RemoteAccess& access : shard.remote_accesses) mark(access.call);
}

}  // namespace

Table<CallId, TestResult> find_test_results(const Shard& shard) {
  // Only a failure tells MPI's tests, and waits with a timeout, from other calls.
  std::unordered_set<PathId> failing;
  for (const Call& call : shard.calls) {
    if (call.found_unfinished) failing.insert(call.path);
  }
  if (failing.empty()) return {};

  Table<CallId, TestResult> results;
  results.reserve(shard.calls.size());
  Table<TaskId, ThreadId> finders(shard.tasks.size());
  for (const CallId id : shard.calls.ids()) {
    const Call& call = shard.calls[id];
    bool is_new = false;
    for (const TaskId task : shard.awaits[id])
      is_new |= std::exchange(finders[task], call.thread) != call.thread;
    if (call.found_unfinished) {
      results.add(TestResult::unfinished);
    } else if (call.meaning == Meaning::test || failing.contains(call.path)) {
      const bool may_repeat = call.meaning == Meaning::test || call.meaning == Meaning::communicate;
      results.add(may_repeat && !is_new ? TestResult::known : TestResult::finished);
    } else {
      results.add(TestResult::no_test);
    }
  }
  mark_completions(shard, results);
  return results;
}

}  // namespace hetscope

#pragma once

#include "analysis/rules/support/rule.hpp"

namespace hetscope::rules {

/// Books each gap in `busy` to the one of `tasks` that ends it, and the last gap to the task before it.
inline void book_gaps(const RuleInput& run, const IntervalSet& busy, const std::vector<TaskRef>& tasks,
                      CostByPath& path_costs) {
  auto next = tasks.begin();
  busy.visit_gaps(run.window, [&](Interval gap) {
    next = std::find_if(next, tasks.end(), [&](TaskRef task) { return task->time.begin >= gap.end; });
    const PathId path =
        tasks.empty() ? run.named.unexplained : (next == tasks.end() ? tasks.back() : *next)->path;
    path_costs.book(path, {.time = gap.length(), .count = 1});
  });
}

/// Frees all that can leave a device without a task.
inline Change without_host_and_delays(const CallTree& paths) {
  Change change;
  for (const Activity activity :
       {Activity::host, Activity::first_use, Activity::page_fault, Activity::latency, Activity::gap})
    cut_everywhere(paths, activity, 1, change);
  return change;
}

}  // namespace hetscope::rules

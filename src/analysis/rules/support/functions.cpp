#include <algorithm>
#include <map>

#include "analysis/rules/support/functions.hpp"
#include "analysis/rules/support/sampled_code.hpp"
#include "analysis/thresholds.hpp"
#include "report/causes.hpp"
#include "report/python_spots.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {
namespace {

using FunctionId = Id<struct FunctionTag>;

struct Function {
  PathId path;              ///< where it costs the most
  Duration critical{};      ///< with its callees
  Duration most{};          ///< the part of that at `path`
  Duration in_hot_spots{};  ///< another part of it
  Duration work{};          ///< of the driving threads, with its callees
  Duration residence{};     ///< the same with their waits
  bool has_callees = false;
  bool gives_way = false;
};

/// Of nearly equal candidates, the one that a programmer knows best.
int familiarity(const Frame& frame) {
  if (frame.is_range) return 4;
  if (frame.origin == Origin::program) return frame.file.empty() ? 2 : 3;
  return is_call(frame.origin) ? 1 : 0;
}

/// A whole program or step, which is never a finding.
bool is_whole(const Frame& frame) {
  return frame.name == "main" || frame.name == "<module>" || frame.name == step_frame;
}

/// What a person changes as one, however much of the run it is.
bool is_unit(const CallTree& paths, PathId path) {
  const Frame& frame = paths.frame(path);
  // Samples tell an operator's kernel from the way to it, which is its caller's to change.
  const bool is_operator = frame.name.starts_with(frame_names::operator_prefix) && !is_in_python(paths, path);
  return frame.origin == Origin::device || is_operator ||
         (frame.file.empty() && (frame_names::has_any(frame.name, frame_names::data_loader) ||
                                 frame_names::has_any(frame.name, frame_names::optimiser_step)));
}

/// A Python package's own calls, which no user can change but through their caller.
bool is_inside_package(const Frame& frame, const Frame& caller) {
  return frame.origin == Origin::library && frame.is_first_line && caller.origin == Origin::library &&
         !frame.name.starts_with(frame_names::module_prefix);
}

class Functions {
 public:
  Functions(const Evidence& evidence, const Exchanges& exchanges)
      : evidence_(evidence), paths_(evidence.paths), spots_(costly_hot_spots(evidence)) {
    std::map<Frame::Function, FunctionId> ids;
    for (const PathId path : paths_.ids()) {
      const Frame& frame = paths_.frame(path);
      const bool is_own_code =
          paths_.depth(path) > 1 && (frame.origin == Origin::system || frame.name == frame_names::unsampled ||
                                     is_inside_package(frame, paths_.frame(paths_.parent(path))));
      if (is_own_code) {
        owners_.add(FunctionId{owners_[paths_.parent(path)]});
        continue;
      }
      FunctionId& id = ids[frame.function()];
      if (!id) id = functions_.add({path});
      owners_.add(id);
      if (path != CallTree::root) functions_[owners_[paths_.parent(path)]].has_callees = true;
    }
    measure(exchanges);
  }

  [[nodiscard]] Candidates candidates() const {
    Candidates examined;
    for (const FunctionId id : largest()) examined.push_back(candidate_of(id));
    examined.insert(examined.end(), spots_.begin(), spots_.end());
    const auto cost = [&](const Candidate& candidate) {
      return time_cut(candidate.change, evidence_.critical);
    };
    std::erase_if(examined,
                  [&](const Candidate& candidate) { return evidence_.is_negligible(cost(candidate)); });
    std::ranges::stable_sort(examined, std::greater{}, cost);

    Candidates kept;
    std::vector<Change> outermost;  // of each kept one, the first that it stood for
    for (Candidate& candidate : examined) {
      const auto outer = std::ranges::find_if(outermost, [&](const Change& whole) {
        return share_within(evidence_, candidate.change, whole) > thresholds::most_of;
      });
      if (outer == outermost.end()) {
        outermost.push_back(candidate.change);
        kept.push_back(std::move(candidate));
        continue;
      }
      Candidate& rival = kept[static_cast<std::size_t>(outer - outermost.begin())];
      if (familiarity(paths_.frame(candidate.path)) >= familiarity(paths_.frame(rival.path)) &&
          share_within(evidence_, *outer, candidate.change) > thresholds::nearly_all) {
        rival = std::move(candidate);
      }
    }
    return kept;
  }

 private:
  [[nodiscard]] Activity activity_of(PathId path) const {
    return paths_.frame(path).origin == Origin::mpi ? Activity::communication : Activity::host;
  }

  /// What such a call takes beyond its known wait is a wait for work that the trace lacks, or its wake-up.
  [[nodiscard]] bool is_wait(PathId path) const { return evidence_.meanings[path] == Meaning::wait; }

  /// Adds each path's time to its callers', then that of each function's outermost paths to the function.
  void sum(Table<PathId, Duration> times, Duration Function::* total) {
    for (std::size_t i = paths_.size() - 1; i > 0; --i) times[paths_.parent(PathId{i})] += times[PathId{i}];
    for (const PathId path : paths_.ids()) {
      if (path == CallTree::root || times[path] == Duration{}) continue;
      PathId caller = paths_.parent(path);
      while (caller != CallTree::root && owners_[caller] != owners_[path]) caller = paths_.parent(caller);
      if (caller != CallTree::root) continue;
      Function& function = functions_[owners_[path]];
      function.*total += times[path];
      if (total == &Function::critical && times[path] > function.most)
        std::tie(function.most, function.path) = std::pair{times[path], path};
    }
  }

  void measure(const Exchanges& exchanges) {
    Table<PathId, Duration> critical;
    for (const PathId path : paths_.ids()) critical.add(evidence_.critical(path, activity_of(path)));
    Table<PathId, Duration> work(paths_.size());
    Table<PathId, Duration> residence(paths_.size());
    Duration all_work{};
    Duration all_residence{};
    for (const Rank& rank : evidence_.ranks) {
      Interval life = never;
      for (const ThreadId thread : rank.drivers) {
        life = life.hull(rank.shard->threads[thread].life);
        for (const Interval part : evidence_.steady.time.parts()) {
          const Interval lived = part.clip(rank.shard->threads[thread].life);
          all_work += lived.length() - rank.waiting[thread].overlap(lived);
          for (const Slice& slice : slices_in(rank.timelines[thread], part)) {
            const Interval time = slice.time.clip(part);
            residence[slice.path] += time.length();
            work[slice.path] += time.length() - rank.waiting[thread].overlap(time);
          }
        }
      }
      all_residence += evidence_.steady.time.overlap(life);
    }
    exchanges.sum(work, residence, all_work, all_residence);
    sum(std::move(critical), &Function::critical);
    sum(critical_in_hot_spots(), &Function::in_hot_spots);
    sum(std::move(work), &Function::work);
    sum(std::move(residence), &Function::residence);
    for (Function& function : functions_) {
      const Frame& frame = paths_.frame(function.path);
      const bool is_most = ratio(function.work, all_work) > thresholds::most_of ||
                           ratio(function.residence, all_residence) > thresholds::most_of;
      const bool is_layer = ratio(function.in_hot_spots, function.critical) > thresholds::majority;
      function.gives_way = ((is_most || is_layer) && !is_unit(paths_, function.path)) || is_whole(frame);
    }
  }

  [[nodiscard]] Table<PathId, Duration> critical_in_hot_spots() const {
    Table<PathId, Duration> times(paths_.size());
    for (const Candidate& spot : spots_) {
      if (ratio(time_cut(spot.change, evidence_.critical), evidence_.report.verdict.undisturbed()) <
          thresholds::hot_share)
        continue;
      for (const Cut& cut : spot.change.cuts) times[cut.path] = evidence_.critical(cut.path, cut.activity);
    }
    return times;
  }

  [[nodiscard]] std::vector<FunctionId> largest() const {
    std::vector<FunctionId> ids;
    for (const FunctionId id : functions_.ids()) {
      const Function& function = functions_[id];
      const bool is_nobodys = evidence_.named.is_profiler(paths_, function.path) || is_wait(function.path);
      if (!is_nobodys && !evidence_.is_negligible(function.critical)) ids.push_back(id);
    }
    std::ranges::stable_sort(ids, {}, [&](FunctionId id) {
      return std::pair{-functions_[id].critical, paths_.depth(functions_[id].path)};
    });
    ids.resize(std::min(ids.size(), thresholds::most_examined_functions));
    return ids;
  }

  /// A function that is most of the run stands for its own code only.
  [[nodiscard]] Candidate candidate_of(FunctionId id) const {
    const Function& function = functions_[id];
    Candidate candidate{
        .path = function.path,
        .is_own_code = function.gives_way && (function.has_callees || is_whole(paths_.frame(function.path))),
        .is_diagnosis = false};
    Table<PathId, bool> is_inside(paths_.size());
    Duration most{};
    for (const PathId path : paths_.ids()) {
      if (path == CallTree::root) continue;
      const bool is_own = owners_[path] == id;
      is_inside[path] = is_own || (!function.gives_way && is_inside[paths_.parent(path)]);
      // A faster caller does not make its messages faster.
      const Activity activity = is_own ? activity_of(path) : Activity::host;
      if (!is_inside[path] || is_wait(path) || evidence_.all(path, activity) == Duration{}) continue;
      if (function.gives_way && is_sampled_code(evidence_, path)) continue;  // its hot spots stand for that
      candidate.change.cuts.push_back({path, activity});
      if (!candidate.is_own_code || evidence_.critical(path, activity) <= most) continue;
      most = evidence_.critical(path, activity);
      candidate.path = without_system(
          paths_, paths_.frame(path).name == frame_names::unsampled ? paths_.parent(path) : path);
    }
    return candidate;
  }

  const Evidence& evidence_;
  const CallTree& paths_;
  Candidates spots_;
  Table<FunctionId, Function> functions_;
  Table<PathId, FunctionId> owners_;  // with the system's internals counted to their caller
};

}  // namespace

Candidates costly_functions(const Evidence& evidence, const Exchanges& exchanges) {
  return Functions{evidence, exchanges}.candidates();
}

}  // namespace hetscope::rules

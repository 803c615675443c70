#include <fmt/format.h>
#include <map>
#include <set>

#include "analysis/efficiency/known_launches.hpp"
#include "analysis/rules/rules.hpp"
#include "analysis/rules/support/kernel_limits.hpp"
#include "analysis/thresholds.hpp"
#include "base/cpp_names.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {
namespace {

template <class Test>
const KernelRoofline* roofline_of(const Evidence& evidence, PathId path, const Test& test) {
  for (const KernelRoofline& kernel : evidence.report.rooflines) {
    if (std::invoke(test, kernel) &&
        evidence.paths.frame(kernel.path).name == evidence.paths.frame(path).name)
      return &kernel;
  }
  return nullptr;
}

/// Of the steady state's launches with large buffers.
struct Passes {
  std::uint64_t count = 0;
  Duration time{};
  Duration at_roof{};  ///< of one pass over the buffers of each

  HETSCOPE_FIELDS(Passes, count, time, at_roof)
};

std::map<PathId, Passes> sum_passes(const Evidence& evidence, const Exchanges& exchanges) {
  std::map<PathId, Passes> passes;
  for (const Shard& shard : evidence.trace.shards) {
    for (const auto& [id, bytes] : shard.task_buffers) {
      const Task& task = shard.tasks[id];
      const std::optional<Duration> at_roof =
          time_of_one_pass(bytes, evidence.trace.devices[task.device], evidence.report.hardware);
      if (at_roof && evidence.is_steady(task.time))
        add_to(passes[task.path], {1, task.time.length(), *at_roof});
    }
  }
  exchanges.sum(passes);
  return passes;
}

/// A kernel that takes far longer than one pass has no known bandwidth, but its data's size is not why.
std::string remark_on_passes(const std::map<PathId, Passes>& passes, const Change& change) {
  Passes all;
  for (const Change::Cut& cut : change.cuts) {
    if (cut.activity == Activity::kernel && passes.contains(cut.path)) add_to(all, passes.at(cut.path));
  }
  if (all.count == 0 || ratio(all.at_roof, all.time) >= thresholds::least_streaming_share) return "";
  return fmt::format(
      "One pass over its buffers would take {} at the memory's bandwidth, so it strides through them, "
      "reads them many times or mostly computes. ",
      format_time(all.at_roof / static_cast<Duration::rep>(all.count)));
}

/// One for each family of kernels. One of known work cannot beat its roof.
Candidates propose_kernels(const Evidence& evidence, const Exchanges& exchanges) {
  std::map<std::string_view, std::string> families;
  std::map<std::string_view, Candidate> by_family;
  std::map<std::string_view, std::set<std::string_view>> members;
  for (const auto& [path, cost] : evidence.report.kernel_profile) {
    if (evidence.visits[path].count == 0 || evidence.all(path, Activity::transfer) > Duration{}) continue;
    const std::string& name = evidence.paths.frame(path).name;
    const auto [family, is_new] = families.try_emplace(name);
    if (is_new) family->second = kernel_family(name);
    members[family->second].insert(name);
    const KernelRoofline* roofline = roofline_of(evidence, path, &KernelRoofline::saving);
    const double share =
        roofline != nullptr ? ratio(roofline->remainder(), roofline->time) : share_above_roof(evidence, path);
    Change& change = by_family[family->second].change;
    change.cuts.insert(change.cuts.end(), {{path, Activity::kernel, share}, {path, Activity::communication}});
  }
  const std::map<PathId, Passes> passes = sum_passes(evidence, exchanges);
  Candidates candidates;
  for (auto& [family, candidate] : by_family) {
    const std::set<std::string_view>& names = members[family];
    if (names.size() > 1 || names.begin()->find("lambda") != std::string_view::npos) candidate.name = family;
    candidate.count = names.size();
    candidate.remark = remark_on_passes(passes, candidate.change);
    if (evidence.reorders_tasks) candidate.waited = time_cut(candidate.change, evidence.all);
    add_if_costly(evidence, std::move(candidate), candidates);
  }
  return candidates;
}

/// For a kernel that the user calls but cannot change; else nothing.
std::string_view step_for_library(std::string_view name) {
  using frame_names::has_any;
  if (has_any(name, frame_names::matrix_vector))
    return "A library's matrix-vector product is limited by reading the matrix: use a larger batch, or store "
           "the matrix in fewer bits.";
  if (has_any(name, frame_names::matrix_kernel)) {
    return has_any(name, frame_names::single_precision)
               ? "It is a library's kernel in single precision: if the results allow, use TF32 or half "
                 "precision, which run on matrix cores."
               : "It is a library's kernel, which is tuned already: only smaller shapes or a lower precision "
                 "make it shorter.";
  }
  if (has_any(name, frame_names::generated_kernel))
    return "torch.compile made it: mode=\"max-autotune\" tries other block sizes, and a lower precision "
           "moves fewer bytes.";
  if (has_any(name, frame_names::optimiser_kernel) && !has_any(name, frame_names::fused_optimiser))
    return "It passes over many parameters at once, as each operator of an optimiser does: a fused one "
           "(fused=True) needs only one pass.";
  if (has_any(name, frame_names::converting_kernel))
    return "It only converts or rearranges a tensor: keep that in the type and layout in which it is used.";
  if (has_any(name, frame_names::pytorch_kernel))
    return "PyTorch runs such a kernel for each operator, and each passes over its tensors: let "
           "torch.compile fuse it with its neighbours.";
  if (has_any(name, frame_names::library_kernel))
    return "It is a library's kernel: call it on less data, or less often.";
  return {};
}

/// The program's own command line stays out, since a page may not hold it.
std::string step_to_measure(const Facts& facts) {
  const CallTree& paths = facts.evidence.paths;
  const bool is_opencl = paths.frame(paths.parent(facts.candidate.path)).name.starts_with("clEnqueue");
  return fmt::format(
      "To see what limits it, run `hetscope counters --metrics flops,memoryBytes --launches 1{} -- COMMAND` "
      "and add `--counters hetscope-counters.json` to this report.",
      is_opencl ? " --simulate" : "");
}

std::string step_for_streaming(const Facts& facts, const KernelRoofline& kernel) {
  const std::string bound =
      fmt::format("By its buffers' sizes it gets up to {}, or {} of the memory's bandwidth. ",
                  format_rate(kernel.bandwidth(), "B/s"), format_share(kernel.least_time(), kernel.time));
  if (ratio(kernel.least_time(), kernel.time) < thresholds::well_used) return bound + step_to_measure(facts);
  return bound +
         "If it needs all of them, only fewer bytes make it much shorter: use smaller types, or fuse it "
         "with the kernels that pass over the same data.";
}

std::string_view step_to_roof(const KernelRoofline& kernel) {
  if (!kernel.causes.empty()) return "The rooflines below name what keeps it from there.";
  if (kernel.bound() != "memory" || ratio(kernel.least_time(), kernel.time) >= thresholds::well_used)
    return "`hetscope counters` can show what keeps it from there.";
  return "Look for strides: neighbouring work items should touch neighbouring addresses, and on a CPU, so "
         "should the "
         "steps of one item's loop.";
}

std::string step_for_kernel(const Facts& facts, const Cost& launches) {
  const Evidence& evidence = facts.evidence;
  const PathId path = facts.candidate.path;
  if (evidence.all(path, Activity::communication) > Duration{}) {
    // Only collectives that can be matched across ranks are listed.
    if (evidence.report.collectives.empty())
      return "No computing hides this communication, but it includes waiting for late ranks, which this kind "
             "of trace does not tell apart: compare the ranks' time in it before you try to overlap or "
             "shrink it.";
    return evidence.lacks_ranks ? "No computing hides this communication, but it includes waiting for the "
                                  "absent ranks: give the traces of all ranks to tell the two apart."
                                : "No computing hides this communication: overlap it with kernels on another "
                                  "stream, or send less.";
  }
  if (const KernelRoofline* kernel = roofline_of(evidence, path, &KernelRoofline::saving);
      kernel != nullptr && facts.candidate.count == 1) {
    const std::string for_shape = step_for_shape(facts);
    return fmt::format("It is {} bound at {} of its roof, and the saving is that of reaching the roof. {}",
                       kernel->bound(), format_share(kernel->least_time(), kernel->time),
                       for_shape.empty() ? step_to_roof(*kernel) : for_shape);
  }
  const std::string_view for_library = step_for_library(evidence.paths.frame(path).name);
  if (std::string step = step_for_operator(facts, for_library); !step.empty()) return step;
  if (!for_library.empty()) return std::string{for_library};
  if (launches.time < thresholds::short_kernel * static_cast<Duration::rep>(launches.count))
    return "So short a kernel is mostly its fixed cost: give each launch more work.";
  if (std::string step = step_for_shape(facts); !step.empty()) return step;
  if (const auto pages = evidence.migrating.find(path); pages != evidence.migrating.end()) {
    return fmt::format("It waits for {} of managed memory: prefetch the data with cudaMemPrefetchAsync.",
                       format_count(pages->second.count, "page migration", "page migrations"));
  }
  if (const KernelRoofline* kernel = roofline_of(evidence, path, &KernelRoofline::is_by_buffers))
    return step_for_streaming(facts, *kernel);
  return facts.candidate.remark + step_to_measure(facts);
}

std::string advise_on_kernels(const Facts& facts) {
  const Cost launches = facts.visits(Activity::kernel);
  const std::uint64_t kernels = facts.candidate.count;
  const std::string of = kernels > 1 ? fmt::format(" of {} related kernels", kernels) : "";
  return fmt::format("{}. {}{}", facts.times(Activity::kernel, "launch", "launches" + of),
                     step_for_kernel(facts, launches), facts.imbalance());
}

}  // namespace

constexpr Rule kernel{
    .info = {.key = "kernel", .label = "kernel"}, .propose = propose_kernels, .advise = advise_on_kernels};

}  // namespace hetscope::rules

#include "analysis/rules/support/sampled_code.hpp"

#include <fmt/format.h>

#include "analysis/thresholds.hpp"
#include "base/text.hpp"
#include "report/causes.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {
namespace {

/// The outermost function of the system that the path calls; empty if there is none.
std::string_view system_callee(const CallTree& paths, PathId path) {
  std::string_view name;
  for (; paths.frame(path).origin == Origin::system; path = paths.parent(path)) {
    if (!paths.frame(path).is_inlined) name = paths.frame(path).name;
  }
  return name;
}

bool is_maths(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  return starts_with_any(name, {"ieee754_", "exp", "log", "pow", "sin", "cos", "tan", "atan", "asin", "acos",
                                "cbrt", "erf", "fmod", "hypot", "libm.so"});
}

std::string step_for_callees(const Facts& facts) {
  const CallTree& paths = facts.evidence.paths;
  const auto mostly = [&](const auto& test) {
    return facts.share_where([&](PathId path) { return test(system_callee(paths, path)); }) >
           thresholds::telling_share;
  };
  const auto mostly_in = [&](std::initializer_list<std::string_view> names) {
    return mostly([&](std::string_view name) { return starts_with_any(name, names); });
  };
  if (mostly_in({"malloc", "calloc", "realloc", "free", "cfree", "operator new", "operator delete"}))
    return "It allocates and frees memory: do that once, outside the work that repeats.";
  if (mostly_in({"printf", "fprintf", "puts", "fputs", "std::ostream", "std::endl", "_gfortran_st_write",
                 "_gfortran_transfer"}))
    return "It formats and writes text: write less of it, or write binary data.";
  if (mostly_in({"scanf", "fscanf", "sscanf", "__isoc99_", "strto", "std::istream", "_gfortran_st_read"}))
    return "It parses text: keep the data in a binary file.";
  if (mostly_in({"rand", "drand48"}))
    return "It draws random numbers from the C library, which takes a lock for each: use an inline "
           "generator.";
  if (mostly(is_maths))
    return "It calls the maths library for one value at a time. Mark the loop `omp simd` and build it with "
           "-O3 -march=native "
           "-ffast-math, so that it calls the library's vector functions.";
  Duration in_system{};
  for (const Cut& cut : facts.candidate.change.cuts) in_system += facts.evidence.in_system[cut.path];
  if (ratio(in_system, facts.total) > thresholds::majority)
    return "That is the operating system's time in system calls: make fewer and larger ones.";
  return {};
}

/// How many threads compute at once, on average over the steady state.
double busy_threads(const Evidence& evidence) {
  Duration time{};
  for (const PathId path : evidence.paths.ids()) {
    if (!is_call(evidence.paths.frame(path).origin))
      time += evidence.all(path, Activity::host) - evidence.blocked(path, Activity::host);
  }
  return ratio(time, evidence.report.verdict.steady);
}

/// Whether no other thread of its rank ever runs it meanwhile, though there are cores for that.
bool leaves_cores_idle(const Facts& facts) {
  const Evidence& evidence = facts.evidence;
  const auto is_parallel = [&](PathId path) {
    for (; path != CallTree::root; path = evidence.paths.parent(path)) {
      if (evidence.paths.frame(path).name.starts_with("omp region")) return true;
    }
    return false;
  };
  const Duration on_path = time_cut(facts.candidate.change, evidence.critical);
  return evidence.cores >= 2 * evidence.report.ranks && !is_parallel(facts.candidate.path) &&
         busy_threads(evidence) < thresholds::busy_cores_share * static_cast<double>(evidence.cores) &&
         ratio(facts.total, on_path) < thresholds::most_of * 2 * static_cast<double>(evidence.report.ranks);
}

double share_behind(const Facts& facts, StallKind stall) {
  return facts.share_where([&](PathId path) { return facts.evidence.paths.frame(path).stall == stall; });
}

std::string step_for_instructions(const Facts& facts, const std::optional<HotLoop>& loop) {
  if (const double share = share_behind(facts, StallKind::division); share > thresholds::stalled_share) {
    return fmt::format(
        "{} of its samples wait for a division or a square root. Reuse reciprocals, or do several at "
        "once, with `omp simd` and -O3 -march=native -ffast-math.",
        format_share(share));
  }
  if (!loop)
    return "Call it less often, or let the compiler inline it into the loop that calls it, as with -flto.";
  if (const double share = share_behind(facts, StallKind::load);
      share > std::max(thresholds::majority, thresholds::load_stall_factor * loop->load_percent / 100)) {
    return fmt::format(
        "{} of its samples wait for memory. Read less data, read it in order, or prefetch it. Huge pages "
        "may help too, as with GLIBC_TUNABLES=glibc.malloc.hugetlb=1.",
        format_share(share));
  }
  if (loop->is_indirect) {
    return "It reads through an array of indices, so vector instructions would gain little. Read less data, "
           "as with "
           "smaller types for the values, or prefetch it.";
  }
  if (loop->vector_bits == 0 && loop->skips_body) {
    return "Its branches can skip much of it, which vector instructions cannot. If they often do, collect "
           "the "
           "iterations that pass them in a first loop without branches, and work on those in a second.";
  }
  if (loop->vector_bits == 0) {
    return "Vectorise it: mark it `omp simd` if its iterations are independent, and build it with -O3 "
           "-march=native "
           "-ffast-math. GCC's -fopt-info-vec-missed says what stands in the way.";
  }
  // Compilers prefer 256 bits even where there are more.
  if (const std::uint32_t widest = facts.evidence.vector_bits; loop->vector_bits < std::min(widest, 256U))
    return fmt::format("This processor has {}-bit ones: build it with -march=native.", widest);
  return "Only less work makes it much faster: fuse it with the loops that use the same arrays, or use "
         "smaller types.";
}

}  // namespace

bool is_sampled_code(const Evidence& evidence, PathId path) {
  const Frame& frame = evidence.paths.frame(path);
  return evidence.report.sample_period > Duration{} && evidence.visits[path].count == 0 &&
         !is_call(frame.origin) && !frame.is_range && frame.name != frame_names::unsampled &&
         !evidence.named.includes(path) && !evidence.named.is_profiler(evidence.paths, path);
}

Candidates costly_hot_spots(const Evidence& evidence) {
  CostByPath costs;
  for (const PathId path : evidence.paths.ids()) {
    const Duration time = evidence.all(path, Activity::host);
    if (time > Duration{} && is_sampled_code(evidence, path)) costs.book(path, {.time = time});
  }
  Candidates candidates;
  for (HotSpot& spot : find_hot_spots(evidence.paths, costs)) {
    Candidate candidate{
        .path = spot.path, .change = cutting(spot.leaves, Activity::host), .is_diagnosis = false};
    candidate.spot = std::move(spot);
    add_if_costly(evidence, std::move(candidate), candidates);
  }
  return candidates;
}

std::string describe_hot_spot(const Facts& facts, const HotSpot& spot) {
  const std::string time = format_time(facts.total) + facts.on_ranks() +
                           (spot.lacks_inner_loops ? " outside its inner loops" : "");
  const std::string inside = spot.inside.empty() ? "" : ", most of it in " + short_name(spot.inside);
  if (!spot.loop)
    return fmt::format("It takes {} of the host's time{}{}.", format_time(facts.total), facts.on_ranks(),
                       inside);
  const std::string lines = lines_of(facts.evidence.paths.frame(spot.loop->path), *spot.loop);
  std::vector<std::string> inlined;
  for (const std::string_view name : spot.inlined | std::views::take(thresholds::most_named_places))
    inlined.push_back(short_name(name));
  const std::string subject = fmt::format("{}{}", lines.empty() ? "A loop in it" : "The loop at " + lines,
                                          inlined.empty() ? "" : ", with " + in_a_row(inlined) + " inlined,");
  if (!inside.empty() || facts.evidence.paths.frame(spot.path).is_interpreted)
    return fmt::format("{} takes {}{}.", subject, time, inside);
  return fmt::format(
      "{} takes {} and runs {} instructions.", subject, time,
      spot.loop->vector_bits == 0 ? "scalar" : fmt::format("{}-bit vector", spot.loop->vector_bits));
}

std::string step_for_hot_spot(const Facts& facts, const HotSpot& spot) {
  const Evidence& evidence = facts.evidence;
  const Frame& frame = evidence.paths.frame(spot.path);
  if (frame.origin == Origin::library)
    return "That is a library's code: call it less often or on less data, or link a faster build of it.";
  if (std::string step = step_for_callees(facts); !step.empty()) return step;
  if (evidence.paths.frame(spot.leaves.front()).is_unoptimised || frame.is_unoptimised)
    return "It was compiled without optimisation: build it with -O3.";
  if (spot.loop && spot.loop->is_search)
    return "It searches element by element: look at fewer, as by bisection in sorted data, or with a hash "
           "table.";
  if (const double share = share_behind(facts, StallKind::atomic); share > thresholds::stalled_share) {
    return fmt::format(
        "It waits for atomic instructions {} of the time: let each thread add up its own part, as with a "
        "reduction clause.",
        format_share(share));
  }
  if (!evidence.devices.empty())
    return "The device waits for it: do it while the device works on the launches before, or move it to the "
           "device.";
  if (leaves_cores_idle(facts)) {
    const std::size_t cores = evidence.cores / evidence.report.ranks;
    return fmt::format(
        "One thread runs it while other cores idle: run {} in parallel, as with OpenMP. On {} cores, that "
        "gains at most {} of this saving.",
        spot.loop ? "it or a loop around it" : "the loop that calls it", cores,
        format_share(cores - 1, cores));
  }
  // Another profiler's samples come without the machine code.
  if (evidence.report.own_cost == Duration{})
    return "To see its loops and what limits them, run the program under `hetscope record`.";
  return step_for_instructions(facts, spot.loop);
}

}  // namespace hetscope::rules

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/time.hpp"

// Every number by which the analysis judges. A share is a fraction of one, and a part is a divisor: a part of
// 4 stands for a quarter, and keeps times exact.
namespace hetscope::thresholds {

using namespace std::chrono_literals;

// Matching ranks and repairing clocks

/// No MPI buffers a message of this size, so its sender waits for the receiver.
inline constexpr std::uint64_t rendezvous_bytes = 65536;
/// A shorter one-sided call may overlap its target's return to MPI by chance.
inline constexpr Duration shortest_wait_for_progress = 100us;
/// A call on all targets waited for those that return to MPI within this last part of it.
inline constexpr int any_target_part = 10;
/// How many collectives earlier or later than another rank's a trace may begin.
inline constexpr std::ptrdiff_t most_lead = 16;
/// Fewer pairs of kernels agree by chance.
inline constexpr std::size_t fewest_aligned_kernels = 3;
/// An offset between two ranks' collectives must cut the scatter of their ends to this part.
inline constexpr int aligned_scatter_part = 4;
/// The kernels of one collective end within this time, plus this part of their length.
inline constexpr Duration collective_end_skew = 100us;
inline constexpr int collective_end_skew_part = 10;
/// Offsets between clocks settle in a few rounds, unless the clocks drift.
inline constexpr int most_repair_rounds = 64;

// Waits that a trace does not record

/// A thread does not go to sleep and wake up again in less.
inline constexpr Duration shortest_silence = 20us;
/// Another thread's spans explain a silence if they fill this part of it. A watchdog's do not.
inline constexpr int silence_filled_part = 3;
/// A thread that waited for a collective goes on within this time after it, plus that part of its silence.
inline constexpr Duration longest_wake_up = 200us;
inline constexpr int wake_up_part = 10;
/// A silence of at least this length was a wait for a device if it ends within the same time, plus this part
/// of it, after another thread's wait.
inline constexpr Duration shortest_relayed_wait = 2ms;
inline constexpr int relayed_wait_part = 50;
/// A shorter gap between a pool thread's spans may be its own code.
inline constexpr Duration shortest_standby = 500us;
/// Two threads take turns if the helper makes so many calls in each of its own.
inline constexpr std::size_t fewest_calls_of_a_turn = 8;
/// A parent waits for its child if it lies parked for this part of the child's life.
inline constexpr int parent_parked_part = 2;
/// Between two polls, this much work is the loop's own code; so are these parts of its sleeps and its polls.
inline constexpr Duration poll_loop_work = 20us;
inline constexpr int poll_sleep_part = 4;
inline constexpr int poll_call_part = 10;
/// A loop that tests a device until it succeeds has so many failed tests on average.
inline constexpr std::size_t fewest_retries = 2;
/// Its own tasks take at most this part of it, and its code runs for at most so many rounds outside it.
inline constexpr int poll_task_part = 10;
inline constexpr int most_rounds_outside = 2;
/// With less between two of its calls, it runs only its own code.
inline constexpr Duration least_work_between_polls = 5us;
/// It is busy if it works for this part of its time, and runs out of work if it then idles for that part.
inline constexpr int busy_loop_part = 10;
inline constexpr int idle_tail_part = 20;
/// Rounds whose lengths differ by less than this factor probably do the same.
inline constexpr double like_pace = 2;
/// So many samples of its code may lie outside it by chance.
inline constexpr int stray_samples = 2;
/// It goes on after a success if it asks again within so many rounds.
inline constexpr double most_rounds_between = 1.5;
/// A thread that makes no call for less time than this is not suspected of spinning.
inline constexpr Duration shortest_possible_spin = 100us;
/// A saving under another assumption is stated if it differs by this share of the steady state.
inline constexpr double notable_doubt = 0.05;
/// A sleeping thread that holds others up so often is periodic, even if its loop is not known.
inline constexpr std::size_t fewest_periods = 3;
/// Its signals in this first and last part of its life only say that it starts or ends.
inline constexpr int start_or_exit_part = 20;
/// A periodic thread that was told to stop ends at most these parts of its life after and before its join.
inline constexpr int last_period_part = 4;
inline constexpr int stopped_before_join_part = 20;
/// A working thread that was told to stop ends within this part of its life of its join.
inline constexpr int stopped_worker_part = 50;
/// Others wait at a periodic thread's lock for less than this part of its life.
inline constexpr int seldom_awaited_part = 4;
/// A thread that waits for connections for this share of its life is a server.
inline constexpr double listening_share = 0.05;
/// Waits of unknown cause are worth a warning from this share of the run, in a thread that lives until this
/// last part of it.
inline constexpr double unexplained_wait_share = 0.2;
inline constexpr int end_of_run_part = 10;

// Samples

/// With fewer samples than this, a stretch's own would bias the shares of what alternates in it.
inline constexpr int periods_to_stand_alone = 4;
/// With fewer than this, chance would make threads that do the same differ in a replay. So many stretches
/// of a like length are taken to be the same code.
inline constexpr int periods_to_replay_alone = 64;
inline constexpr std::size_t fewest_pooled_stretches = 8;
/// Threads' pools are the same code if their times differ from the mean by at most this part, and each cost's
/// share by at most so many standard errors, or by so little that it does not matter.
inline constexpr double like_pool_times = 0.1;
inline constexpr double like_pool_errors = 3;
inline constexpr double like_pool_shares = 0.02;

// Preemption

/// A preemption shows as an excess over the usual time of this part of that, and so much more.
inline constexpr int preempted_excess_part = 2;
inline constexpr Duration least_preemption = 40us;
/// Without such an excess, code that usually takes less than the first holds none, nor does a call under the
/// second.
inline constexpr Duration shortest_time_slice = 1ms;
inline constexpr Duration shortest_switch = 5us;
/// Preemption that costs this share of the steady state, now or once the critical path is faster, is named
/// first, and savings leave it out.
inline constexpr double distorting_preemption = 0.1;
/// A thread competes for a core if it is ready to run for this share of the steady state.
inline constexpr double competing_share = 0.05;

// The graph

/// The most that an edge which did not bind its node keeps in a replay: after a launch, and after a task.
inline constexpr Duration longest_typical_latency = 5us;
inline constexpr Duration longest_typical_gap = 1us;
/// A shorter delay of a task needs no explanation by a dependency that the trace lacks.
inline constexpr Duration least_unexplained_delay = 10us;
/// A late task waited for one that ended in this last part of its delay.
inline constexpr int inferred_edge_part = 4;

// Earlier work and first uses

/// The first task of a stream that starts so late, on an idle device, lay behind work that the trace lacks.
inline constexpr Duration least_backlog = 200us;
/// Tasks that were queued before the trace began keep their device busy for this share of their time.
inline constexpr double backlog_density = 0.8;
/// A first use takes at least this long, and so many times as long as the later uses. So many of those tell.
inline constexpr Duration least_first_use = 500us;
inline constexpr int first_use_factor = 10;
inline constexpr std::size_t telling_uses = 32;

// The main loop

/// A launch that recurs less often marks no loop, unless so many different launches recur with it.
inline constexpr std::size_t fewest_repetitions = 3;
inline constexpr std::size_t fewest_launches_of_two_repetitions = 8;
/// Each launch that may mark the loop costs a pass over all launches.
inline constexpr std::size_t most_anchors = 16;
/// So many launches of a step's kernel may belong to the set-up.
inline constexpr std::size_t most_early_uses = 4;
/// A launch is regular if this share of the repetitions has it. So large a share of a loop's launches is.
inline constexpr double regular_share = 0.8;
inline constexpr double least_regular_launches = 0.6;
/// An inner loop is the step if it has this share of the different regular launches of the outermost.
inline constexpr double inner_loop_share = 0.8;
/// Repetitions that run side by side end within this part of their time, and such are this share of a loop.
inline constexpr int concurrent_end_part = 4;
inline constexpr double least_concurrent_share = 1.0 / 3;
/// A main loop holds this part of the launches, or of the kernels' time.
inline constexpr int main_loop_part = 2;
/// Kernels outside a loop that take more than this part of its time are a phase of their own.
inline constexpr int other_phase_part = 3;
/// A few kernels before a loop initialise its data, unless they take so many times as long as it does.
inline constexpr int initialisation_factor = 2;
/// A phase is worth naming if it has this share of the run's work. All that are named have the second share.
inline constexpr double least_phase_share = 0.05;
inline constexpr double named_phases_share = 0.6;
/// Tasks that span less than this part of the window do not stand for the run.
inline constexpr int speck_part = 1000;
/// Nor do they if the program's own code works for this part of it before and after them.
inline constexpr int own_work_part = 3;

// Warm-up and stalls

/// A step of warm-up exceeds the usual later one by this share of it, and by so many times as much as the
/// slow later ones do. If first uses explain its excess, the smaller share is enough.
inline constexpr double warm_up_excess = 0.5;
inline constexpr int warm_up_factor = 3;
inline constexpr double first_use_excess = 0.25;
/// The later steps that count as slow are those from this quantile on.
inline constexpr double slow_quantile = 0.9;
inline constexpr std::size_t most_warm_up_steps = 32;
/// Among fewer steps, none is usual.
inline constexpr std::size_t fewest_steps = 3;
/// An only step that launches nothing is empty if it is shorter than this part of the window.
inline constexpr int empty_step_part = 100;
/// A last step that is shorter than this part of the one before was cut off by the profiler.
inline constexpr int cut_step_part = 10;
/// A stall exceeds the median step by all three: this part of it, so many median deviations, and this share
/// of the steady state.
inline constexpr int stall_step_part = 4;
inline constexpr int stall_deviations = 6;
inline constexpr double least_stall_share = 0.03;
/// More slow steps than this, or than this part of all, are variation.
inline constexpr std::size_t most_stalls = 3;
inline constexpr std::size_t stalled_steps_part = 3;
/// A function is a stall's cause if it explains this part of it.
inline constexpr int stall_cause_part = 3;
/// Among steps that deviate by more than this share of their median, none is an exception.
inline constexpr double most_variation = 1;

/// A step's time depends on its neighbours', so a run's noise is judged by the means of so many batches of
/// steps.
inline constexpr std::size_t most_batches = 16;

// The verdict and the findings

/// An estimate by the number of records cannot be trusted to explain more of the host's work.
inline constexpr double most_profiler_share = 0.9;
/// With so much of the steady state in recording it, all savings are those of an unrecorded run.
inline constexpr double pacing_profiler_share = 1.0 / 3;
/// With so much of the cores in use, more threads would gain little.
inline constexpr double busy_cores_share = 0.9;
/// No launch call, and no delay before a task, takes longer as a rule. What does is not spared by batching.
inline constexpr Duration longest_fixed_cost = 200us;
/// A call that starts more tasks is a graph's launch.
inline constexpr std::int64_t most_tasks_of_a_launch = 4;
/// A cost up to this part of the steady state is not worth a finding.
inline constexpr int negligible_part = 200;
/// Each finding or roofline costs a replay, so this bounds the time of the analysis.
inline constexpr std::size_t most_priced = 32;
/// So does each place of a finding that has several.
inline constexpr std::size_t most_priced_places = 64;
/// So many lines of one kind of wait get a finding to themselves, if each saves this share of the steady
/// state.
inline constexpr std::size_t most_unbalanced_lines = 8;
inline constexpr double own_finding_share = 0.02;
/// A rank that waits with less than this part of its peer's work behind it has not begun its own.
inline constexpr int unbegun_work_part = 10;
/// Each curve costs eight replays, and the page has room for so many.
inline constexpr std::size_t findings_with_curves = 5;
/// Above this share, one cost counts as lying within another.
inline constexpr double most_of = 0.8;
/// A function that has this share of its caller's cost may stand for the caller.
inline constexpr double nearly_all = 0.9;
/// A function only leads to its hot spots if most of its time lies in those with this share of the steady
/// state.
inline constexpr double hot_share = 0.01;
/// Comparing functions with each other is quadratic.
inline constexpr std::size_t most_examined_functions = 400;
/// Waits cannot be ranked before they are priced, so only those of so many lines take a replay.
inline constexpr std::size_t most_wait_sites = 6;
/// With fewer, a launch sequence is no habit of the program.
inline constexpr std::uint64_t fewest_rounds = 10;
inline constexpr std::uint64_t fewest_short_tasks = 20;
inline constexpr std::uint64_t fewest_surplus_copies = 4;
/// Up to this size a copy takes about as long as an empty one, on any bus.
inline constexpr std::uint64_t small_copy_bytes = 16384;
/// Sizes that differ by less than this factor give no slope for the time of a copy.
inline constexpr double least_size_ratio = 2;
/// A caller with less than this part of a call's time only wraps it, and goes when the call goes.
inline constexpr int thin_wrapper_part = 10;
/// The next bottleneck is named if it has this share of its class.
inline constexpr double next_cause_share = 0.25;

// Advice and hints

/// The estimate of a profiler's cost may be so many times too high.
inline constexpr double profiler_cost_error = 1.5;

/// What has this share of a cost decides its advice.
inline constexpr double telling_share = 0.4;
/// The advice says "most of it" only above this share.
inline constexpr double majority = 0.5;
/// An operator that takes longer than this for each call computes; a shorter one is the framework's overhead.
inline constexpr Duration least_computation = 100us;
/// A loop takes a tensor apart if this share of its time is in the operators that pick and read elements.
/// Most of its time lies on the way to them.
inline constexpr double element_access_share = 0.1;
/// No advice is for more workers than this, or for a run of less than this part of the present one.
inline constexpr long most_advised_workers = 64;
inline constexpr int least_rest_part = 64;
/// A call of a thread library that takes longer, beyond its known waits, waits for something else.
inline constexpr Duration longest_thread_call = 2ms;
/// So many lines or functions fit in a sentence.
inline constexpr std::size_t most_named_places = 3;
/// A loop waits for its divisions or atomics if this share of its samples follow one. For its loads, that
/// takes most samples, and so many times their share of its instructions.
inline constexpr double stalled_share = 0.25;
inline constexpr double load_stall_factor = 1.5;
/// Tasks are given by their mean if that is this share of the longest.
inline constexpr double even_share = 0.6;
/// A kernel shorter than this is mostly its fixed cost.
inline constexpr Duration short_kernel = 10us;
/// One shorter than this cannot come near its roof.
inline constexpr Duration ramping_kernel = 30us;
/// With fewer blocks, or fewer threads in each, a kernel leaves most of any GPU unused.
inline constexpr std::uint64_t fewest_blocks = 16;
inline constexpr std::uint64_t warp_threads = 32;
/// One rank is named as late if it causes this share of the waits.
inline constexpr double late_rank_share = 0.7;
/// One rank is named as overloaded if it has so many times the others' mean.
inline constexpr int imbalance_factor = 2;
/// A hint is worth its line if its subject has this share of the time: host work without a source line,
/// delays before tasks, and migrations of managed memory.
inline constexpr double unplaced_work_share = 0.25;
inline constexpr double task_delay_share = 0.5;
inline constexpr double migration_share = 0.05;

/// A device that is busy for this share of the time is expected to be the bound.
inline constexpr double saturated_share = 0.9;

// Rooflines

/// At this share of its roof, a kernel has no flaw worth naming.
inline constexpr double well_used = 0.6;
/// From this share on, tuning it gains little.
inline constexpr double near_roof = 0.8;
/// No card runs this much faster than at its published clock.
inline constexpr double most_overclocking = 1.3;
/// With this share of its places empty, a kernel's last wave is worth naming; and so is this low an
/// occupancy.
inline constexpr double notable_tail = 0.25;
inline constexpr double low_occupancy = 0.35;
/// So many elementwise kernels in a row are worth fusing, and so many kinds of such rows are priced.
inline constexpr std::size_t fewest_fused_kernels = 3;
inline constexpr std::size_t most_fusions = 4;
/// Launches of one shape do the same work unless the quartiles of their times differ by this factor.
inline constexpr double uneven_launch_factor = 2;
/// Smaller buffers pass through a cache, or in about the time of an empty launch, which then proves nothing.
inline constexpr std::uint64_t least_telling_buffers = 16 << 20;
/// One pass over a kernel's buffers explains its time between these shares of the memory's bandwidth. A
/// slower kernel does much else, and a faster one leaves some of them out.
inline constexpr double least_streaming_share = 0.33;
inline constexpr double most_streaming_share = 1.25;
/// In percent. Below these, the counter shows a flaw that is large enough to explain a slow kernel.
inline constexpr double least_active_lanes = 75;
inline constexpr double least_coalescing = 50;
inline constexpr double least_occupancy = 30;

// Energy

/// Readings that cover a smaller share of the work would understate it.
inline constexpr double least_coverage = 0.9;
/// With fewer readings without work, the idle power is fitted.
inline constexpr std::size_t fewest_idle_readings = 3;
/// If the busy share of the readings deviates by less, no line can be fitted through them.
inline constexpr double least_spread = 0.05;

// Lost cycles

/// Shares of a process's work. A thread that only starts the others is no processor; nor, where the devices
/// do the work, is one that helps to feed them.
inline constexpr double work_of_starter = 0.01;
inline constexpr double work_of_helpers = 0.25;
/// With fewer, a processor may well have run some code without a sample.
inline constexpr int telling_samples = 10;
/// A thread with a smaller share of the busiest one's time in some code has only passed through it.
inline constexpr double least_visit_share = 0.02;
/// The search for code's counterparts on other threads is quadratic, and leaves out code with a smaller share
/// of all work. It compares so many frames.
inline constexpr double least_paired_share = 0.001;
inline constexpr std::size_t compared_names = 3;
/// So many of a code's first stretches tell whether it runs beside another, for this share of their time.
inline constexpr std::size_t telling_stretches = 4096;
inline constexpr double least_overlap = 0.1;

// Groups of ranks

/// Fewer ranks are listed one by one, and more groups would not fit on a screen.
inline constexpr std::size_t fewest_ranks = 8;
inline constexpr std::size_t most_groups = 8;
/// A group of at most one rank in so many is of outliers.
inline constexpr std::size_t ranks_per_outlier = 50;
/// Two groups lie apart by this share of a rank's time, and by so many times their scatter.
inline constexpr double least_gap = 0.03;
inline constexpr double gap_scatters = 2;

}  // namespace hetscope::thresholds

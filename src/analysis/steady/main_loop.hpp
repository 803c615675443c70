#pragma once

#include <span>

#include "analysis/steady/launch_sequence.hpp"

// Finds the steps of a program that marks none, in its sequence of launches.
//
// A launch that recurs is an *anchor*: it cuts the sequence into repetitions. A launch is *regular* if nearly
// all of those have it. In
//
//     init  a b b c  a b b c  a b b c  a b b c  save
//
// the anchor `a` gives four repetitions with three regular launches, and `b` gives eight with one. Of the
// anchors that have nearly as many regular launches as any, the most frequent one marks the step. So an inner
// loop loses against the step around it, and so does a rare output that would join many steps into one.
namespace hetscope {

/// The repetitions of the rank's main loop. There are none unless one loop is most of what the rank does from
/// then on, and no other kernels take a comparable time.
std::vector<Step> find_repetitions(const Rank& rank, const CallTree& paths, std::span<const Launch> sequence);

/// Launches do not show where the host's work in the last repetition ends. It goes on while the thread runs
/// the code of the other repetitions, but no longer than those last, nor than the tasks.
void extend_last_repetition(const Rank& rank, const CallTree& paths, std::span<Step> steps, Time tasks_end);

}  // namespace hetscope

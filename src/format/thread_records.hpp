#pragma once

#include "format/records.hpp"

// The records of waits between threads, under the rules of records.hpp; see docs/guides/record-threads.md.

namespace hetscope::format {

/// Why a Wait ended, and what its `partner` is.
enum class Reason : Field {
  released,   ///< a thread, which gave up a lock or finished a task at `woken`
  signalled,  ///< a thread, which signalled, posted or made a task ready at `woken`
  timed_out,
  joined,       ///< the handle of the thread
  created,      ///< it started a thread, and has no partner
  barrier,      ///< the barrier's address, or its OpenMP team
  forked,       ///< the team that it started
  closed,       ///< the team whose region it ended; it has no stack
  read_pipe,    ///< the pipe, which had no data
  wrote_pipe,   ///< the pipe, which had no room
  polled_pipe,  ///< a pipe that stayed as it was until the time ran out
  reaped,       ///< the pid of the child; 0 if the library keeps it to itself
  slept,        ///< it has no partner, and only a thread that submits tasks records it
};

/// A call of the thread library, the OpenMP runtime or the system, or a part of one between two OpenMP tasks.
struct Wait {
  static constexpr Kind kind = Kind::wait;
  Field begin, duration, stack;
  Reason reason;
  Field partner, woken;
};

enum class Milestone : Field {
  created,        ///< the subject is its handle
  enters_team,    ///< as a worker
  ends_its_part,  ///< in that team; tasks may yet follow, and then another of these
  yields_to_ompt_tool,
  // The subject of these is a pipe, which has the same number in all processes of a host.
  writes_pipe,    ///< left out if it follows closely on another
  reads_pipe,     ///< likewise
  closes_pipe,    ///< an end for writing, also by ending the process
  pairs_sockets,  ///< the subject has the inodes of the two in its halves
};

// Each direction of a socket within a host counts as a pipe. The top three bits tell those from real pipes.
constexpr Field connection_pipe(Field hash) {
  return Field{7} << 61U | hash >> 3U;
}
/// What goes out of one socket of a pair goes into the other.
constexpr Field pipe_into_socket(Field inode) {
  return Field{6} << 61U | inode;
}
constexpr Field pipe_out_of_socket(Field inode) {
  return Field{5} << 61U | inode;
}

struct ThreadEvent {
  static constexpr Kind kind = Kind::thread_event;
  Field time;
  Milestone milestone;
  Field subject;
};

/// The name of the barrier that ends a parallel region.
inline constexpr const char* closing_barrier = "omp implicit barrier";

}  // namespace hetscope::format

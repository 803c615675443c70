#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// The records of a recording, as docs/reference/recording-format.md defines them. Recordings must open for
// ever: add kinds, fields and enumerators at the end, and never change what an existing one means. Times are
// nanoseconds of CLOCK_MONOTONIC unless noted. An id of 0 means none.

namespace hetscope::format {

using Field = std::uint64_t;

enum class Kind : std::uint8_t {
  process = 1,
  text,
  module,
  frame,
  thread,
  thread_start,
  thread_end,
  sample,
  call,
  command,
  wait_list,
  event,
  task,
  device,
  queue,
  exec,
  lost,
  notice,
  alive,
  symbol,
  manifest,
  wait,
  thread_event,
  rank,
  clock_offset,
  communicator,
  members,
  message,
  collective,
  request,
  mark,
  work,
  function,
  tally,
  correlation,
  shape,
  activity,
  migration,
  errand,
  meter,
  reading,
  overflow,
  limit,
  preemption,
  cores,
  core_load,
  loop,
  python_frame,
  launch_group,
  graph_node,
  graph_edge,
  overhead,
  moved_pages,
  hip_clock,
};

/// A record of any kind, as the probe's rings and the codec hold it.
struct Record {
  static constexpr std::size_t max_fields = 7;

  Kind kind{};
  std::array<Field, max_fields> fields{};

  template <class Typed>
  static Record of(const Typed& typed) {
    static_assert(std::has_unique_object_representations_v<Typed> && sizeof(Typed) <= sizeof(fields));
    Record record{Typed::kind};
    std::memcpy(record.fields.data(), &typed, sizeof typed);
    return record;
  }

  template <class Typed>
  [[nodiscard]] Typed as() const {
    std::array<Field, sizeof(Typed) / sizeof(Field)> own{};
    std::memcpy(own.data(), fields.data(), sizeof own);
    return std::bit_cast<Typed>(own);
  }
};
static_assert(sizeof(Record) == 64, "one cache line");

/// The first record of an events file.
struct Process {
  static constexpr Kind kind = Kind::process;
  Field time, wall_time, pid, parent_pid, sample_period;
  Field program, host;  ///< texts
};

/// Its bytes are the text.
struct Text {
  static constexpr Kind kind = Kind::text;
  Field id;
};

/// An executable or library. Its bytes are the build id, then the path.
struct Module {
  static constexpr Kind kind = Kind::module;
  Field id, build_id_size;
};

/// The innermost frame of a stack, which goes by the same id. It has either a name or an address.
struct Frame {
  static constexpr Kind kind = Kind::frame;
  Field id, parent, name, module;
  Field address;        ///< as in the module's file; inside the instruction that ran or called
  Field into_function;  ///< the address less that of its function
};

/// As a Frame, of a function that an interpreter runs.
struct PythonFrame {
  static constexpr Kind kind = Kind::python_frame;
  Field id, parent;
  Field name, file;  ///< texts
  Field line;
};

/// The records after it, up to the next of its kind, come from this thread.
struct Thread {
  static constexpr Kind kind = Kind::thread;
  Field id;
};

enum class Role : Field { program, main, device_runtime };

struct ThreadStart {
  static constexpr Kind kind = Kind::thread_start;
  Field time, os_id;
  Role role;
  Field creator;
};

struct ThreadEnd {
  static constexpr Kind kind = Kind::thread_end;
  Field time;
};

enum class State : Field { running, blocked, parked, in_call };

/// What the kernel did for a running thread.
enum class Service : Field {
  unmeasured,
  other,  ///< system calls and interrupts, or nothing
  page_faults,
  repeated_faults,  ///< the process had held as much memory before
};

struct Sample {
  static constexpr Kind kind = Kind::sample;
  Field time, stack, weight;
  State state;
  Field system_time;  ///< a part of the weight
  Service service;
};

/// A counter has gone on by `count` events, the last of which happened here.
struct Overflow {
  static constexpr Kind kind = Kind::overflow;
  Field time, stack, count;
};

enum class Operation : Field {
  other,
  kernel,
  copy_to_device,
  copy_to_host,
  copy_on_device,
  copy,  ///< of unknown direction
  fill,
  marker,
  barrier,
  wait_queue,
  wait_events,
  test,
  allocate,
  free,
  build,
  create_user_event,
  complete_user_event,
  communicate,
  wait_device,
  launch_graph,
  begin_capture,
  end_capture,
  defer,  ///< hands an Errand to the runtime
  wait_deferred,
};

constexpr bool submits_task(Operation operation) {
  return (operation >= Operation::kernel && operation <= Operation::fill) ||
         operation == Operation::launch_graph || operation == Operation::defer;
}

enum CallFlag : Field {
  call_blocks = 1,
  call_failed = 2,
  call_found_unfinished = 4,
  call_uses_streams = 8,   ///< see stream_records.hpp
  call_is_directive = 16,  ///< of OpenMP or OpenACC, which may sit on another device API
};

/// A call of a device API; the innermost frame of its stack is its name.
struct Call {
  static constexpr Kind kind = Kind::call;
  Field begin, duration, stack;
  Operation operation;
  Field queue, flags;
};

inline constexpr Field unknown_size = ~Field{0};

/// The work that the thread's next call enqueued.
struct Command {
  static constexpr Kind kind = Kind::command;
  Field id, name, bytes;
  Field items;             ///< of a kernel, if known
  Field buffer_bytes;      ///< of the different buffers among its arguments, if it can reach nothing else
  Field has_only_doubles;  ///< the kernel's source names no other floating-point type
};

/// An event that the thread's next call waits for, tests, completes or makes its command follow.
struct WaitList {
  static constexpr Kind kind = Kind::wait_list;
  Field handle;
};

/// The event that the thread's next call handed out. A handle may be used again for a later one.
struct Event {
  static constexpr Kind kind = Kind::event;
  Field handle;
};

/// The thread's next call defers this piece of work, or is made by the runtime to carry it out. With
/// `after` it tells of no call, but that the work must follow that other one.
struct Errand {
  static constexpr Kind kind = Kind::errand;
  Field id, after;
};

/// A command has run. `queued` is by the device's clock, stamped during the enqueueing call.
struct Task {
  static constexpr Kind kind = Kind::task;
  Field command, queued, delay, duration;
};

struct Device {
  static constexpr Kind kind = Kind::device;
  Field id;
  Field name, identity;  ///< texts
  Field is_cpu;
};

enum QueueFlag : Field {
  queue_out_of_order = 1,
  queue_is_legacy = 2,  ///< it takes turns with its context's other streams
  queue_ignores_legacy = 4,
};

/// From `time` on, the id stands for this queue.
struct Queue {
  static constexpr Kind kind = Kind::queue;
  Field time, id, device, flags;
};

/// A process is about to run a program; with no program, the last attempt of that process failed.
struct Exec {
  static constexpr Kind kind = Kind::exec;
  Field time, pid, program;
};

struct Lost {
  static constexpr Kind kind = Kind::lost;
  Field count;
};

enum class Problem : Field {
  no_timer = 1,
  no_fast_timer,
  no_view_of_blocked_threads,
  unknown_mpi,
  cuda_unrecorded,
  migrations_unrecorded,
  cuda_unstarted,
  target_unrecorded,
  no_event,
  event_for_timer,
  kernels_counted,
  stayed_out,     ///< the file holds nothing else
  stopped_early,  ///< unless a later file of the process takes over
  blocked_signal,
  python_unread,
  runtime_unrecorded,  ///< the text is a whole sentence, but for its stop
  statically_linked,   ///< `record` has sampled it from outside
};

struct Notice {
  static constexpr Kind kind = Kind::notice;
  Problem problem;
  Field error;   ///< errno
  Field detail;  ///< a text
};

/// All that happened before `time` is written. If the process ends in order, its last one is final.
struct Alive {
  static constexpr Kind kind = Kind::alive;
  Field time, is_final;
  Field own_time;  ///< the CPU time of the thread that writes
};

/// In the symbols file: a function at an address. Inlined ones follow the function that holds them.
struct Symbol {
  static constexpr Kind kind = Kind::symbol;
  Field module, address;
  Field name, file;  ///< texts
  Field line;
  Field is_unoptimised;
  Field stall;  ///< of the last at an address: after 1 a load, 2 a division or 3 an atomic; 4 in a spin loop
};

/// In the symbols file: a loop in the function of the last Symbol, around its address. Outer ones come first.
struct Loop {
  static constexpr Kind kind = Kind::loop;
  Field first_line, last_line;
  Field vector_bits;   ///< of its arithmetic; 0 if that is scalar
  Field load_percent;  ///< of its instructions
  Field is_search, is_indirect, skips_body;
};

enum class Topic : Field { argument = 1, parameter, unrecordable, machine, event, exit_status };

/// In the manifest file: a word of the command, a NAME=VALUE, why the probe cannot enter the program,
/// the name of the machine or of the sampled event, or an exit status other than 0.
struct ManifestEntry {
  static constexpr Kind kind = Kind::manifest;
  Topic topic;
};

}  // namespace hetscope::format

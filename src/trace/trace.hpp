#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/edges.hpp"
#include "base/fields.hpp"
#include "base/id.hpp"
#include "base/time.hpp"
#include "trace/call_tree.hpp"
#include "trace/collectives.hpp"
#include "trace/health.hpp"
#include "trace/operators.hpp"
#include "vendors/gpu_architecture.hpp"

namespace hetscope {

using ThreadId = Id<struct ThreadTag>;
/// The same for the tests that ask about the same task.
using SubjectId = Id<struct SubjectTag>;
using CallId = Id<struct CallTag>;
using TaskId = Id<struct TaskTag>;
using DeviceId = Id<struct DeviceTag>;
/// A shard's place among those of all processes that analyse the run.
using RankId = Id<struct RankTag>;

/// An exactly timed visit of a call path.
struct Span {
  Interval time;
  PathId path;
};

enum class ThreadState : std::uint8_t {
  running,
  blocked,  ///< in I/O or asleep
  parked,   ///< on a lock, a condition variable or a join
};

/// What a running thread's time went to.
enum class CpuUse : std::uint8_t {
  user,
  system,           ///< system calls and interrupts
  page_faults,      ///< also in the kernel
  repeated_faults,  ///< of as much memory as the process had held before
  preempted,        ///< it was ready to run, but had no core
};

constexpr bool is_page_fault(CpuUse use) {
  return use == CpuUse::page_faults || use == CpuUse::repeated_faults;
}
constexpr bool is_system_time(CpuUse use) {
  return use == CpuUse::system || is_page_fault(use);
}

/// Within this time, a thread waited for a core for `delay`.
struct Preemption {
  Interval time;
  Duration delay;
};

/// What became of a rank's cores while its threads waited for them.
struct CoreLoad {
  Duration time{};
  Duration idle{};          ///< of all those cores together
  Duration throttled{};     ///< by a CPU quota
  std::uint64_t quota = 0;  ///< in thousandths of a core

  HETSCOPE_FIELDS(CoreLoad, time, idle, throttled, quota)
};

struct Sample {
  Time time;
  Duration weight;  ///< the time that it stands for
  PathId path;
  ThreadState state = ThreadState::running;
  CpuUse use = CpuUse::user;
};

using TallyId = Id<struct TallyTag>;

/// All visits of an instrumented function from one caller.
struct Tally {
  TallyId caller;  ///< has a smaller id
  PathId path;
  std::uint64_t visits = 0;
  std::optional<Duration> time;  ///< with its callees; none if it was throttled, or left unannounced
};

struct Thread {
  std::int64_t process = 0;
  std::int64_t os_id = 0;
  bool is_main = false;
  ThreadId creator;  ///< has a smaller id
  Interval life = never;
  Duration sample_period{};  ///< zero if the thread was not sampled
  Duration profiler_cost{};  ///< an estimate of what another tool's profiler added to its work
  Duration timing_cost{};    ///< and of what a driver added to its launch calls, in order to time the tasks
  std::vector<Span> spans;   ///< properly nested; by begin, outer first
  std::vector<Span> ranges;  ///< likewise, but what runs inside them is sampled
  std::vector<Sample> samples;  ///< in time order
  Table<TallyId, Tally> tallies;
  bool has_system_time = false;         ///< whether its samples tell that from user time
  std::vector<std::uint32_t> cores;     ///< that it may use; empty if its preemptions are unknown
  std::vector<Preemption> preemptions;  ///< by their end

  HETSCOPE_FIELDS(Thread, process, os_id, is_main, creator, life, sample_period, profiler_cost, timing_cost,
                  spans, ranges, samples, tallies, has_system_time, cores, preemptions)
};

/// What a call does, whatever its vendor calls it.
enum class Meaning : std::uint8_t {
  launch,
  wait,
  test,
  allocate,
  free,
  build,
  other,        ///< of a device API
  communicate,  ///< with other ranks
  synchronise,  ///< with other threads
  stand_by,     ///< a pool's worker has nothing to do
};

/// A call of a device, message or thread API. It is also a Span of its thread.
struct Call {
  Interval time;
  ThreadId thread;
  PathId path;
  Meaning meaning = Meaning::other;
  bool found_unfinished = false;  ///< for a test of a task or of a message
  SubjectId subject;              ///< none if it is unknown, or no test of a device

  [[nodiscard]] bool is_device_api() const {
    return meaning != Meaning::communicate && meaning != Meaning::synchronise && meaning != Meaning::stand_by;
  }
};

enum class TaskKind : std::uint8_t {
  kernel,
  copy,
  memset,
  marker,  ///< no work, only a point that tasks and waits can depend on
};

enum class Direction : std::uint8_t { none, to_device, to_host, on_device };

/// What a task is for, where its recorder's class for it does not say.
enum class Purpose : std::uint8_t {
  as_recorded,
  communication,  ///< a kernel of a collective library
  transfer,       ///< a kernel that copies or fills memory
  migration,      ///< the driver moves pages of managed memory, because they are accessed
};

struct Task {
  Interval time;
  TaskKind kind = TaskKind::kernel;
  Direction direction = Direction::none;
  Purpose purpose = Purpose::as_recorded;
  bool blocks_launch : 1 = false;     ///< its launch call waits for it
  bool has_only_doubles : 1 = false;  ///< its kernel's source or signature has FP64, and nothing narrower
  DeviceId device;
  std::uint32_t stream = 0;  ///< as its source numbers it, within the device
  CallId launch;             ///< none where the source lost it
  PathId path;               ///< the launch's path, then the task's name
  std::optional<std::uint64_t> bytes;

  [[nodiscard]] bool is_work() const { return kind != TaskKind::marker; }
  [[nodiscard]] bool is_communication() const { return purpose == Purpose::communication; }
  [[nodiscard]] bool is_migration() const { return purpose == Purpose::migration; }
  [[nodiscard]] bool computes() const { return kind == TaskKind::kernel && purpose == Purpose::as_recorded; }
};

/// How a kernel was launched.
struct LaunchShape {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers = 0;     ///< per thread
  std::uint32_t shared_bytes = 0;  ///< per block
  std::uint32_t local_bytes = 0;   ///< per thread

  [[nodiscard]] std::uint64_t blocks() const { return std::uint64_t{grid[0]} * grid[1] * grid[2]; }
  [[nodiscard]] std::uint64_t threads_per_block() const {
    return std::uint64_t{block[0]} * block[1] * block[2];
  }

  friend auto operator<=>(const LaunchShape&, const LaunchShape&) = default;
};

/// Where a figure comes from.
enum class Source : std::uint8_t { declared, simulated, counted, buffers };

inline std::string_view name_of(Source source) {
  return std::to_array({"declared", "simulated", "counted", "buffers"}).at(static_cast<std::size_t>(source));
}
/// As in counted_flops.
inline std::string name_of(Source source, std::string_view metric) {
  return std::string{name_of(source)}.append("_").append(metric);
}

/// What `counters` found for one launch of a kernel. It joins a shard where that is held, and cannot be sent.
struct Counts {
  struct Figure {
    std::string_view metric;  ///< a portable name
    double value = 0;
    Source source = Source::counted;
  };
  std::vector<Figure> figures;

  [[nodiscard]] const Figure* find(std::string_view metric) const {
    const auto found = std::ranges::find(figures, metric, &Figure::metric);
    return found == figures.end() ? nullptr : &*found;
  }
  HETSCOPE_FIELDS(Counts, figures)
};

/// The driver's own moves of managed memory. They are no tasks: their time lies in kernels and host code.
struct Migrations {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  Duration time{};

  Migrations& operator+=(const Migrations& other) {
    count += other.count;
    bytes += other.bytes;
    time += other.time;
    return *this;
  }
};

using Microjoules = std::uint64_t;

/// What was used between two readings of a meter.
struct Consumption {
  Interval time;
  Microjoules energy = 0;
};

/// One process's view of an energy counter.
struct Meter {
  std::string name;
  DeviceId device;    ///< none for a processor package of the shard's host
  std::string fault;  ///< why it has no readings
  std::vector<Consumption> readings;

  HETSCOPE_FIELDS(Meter, name, device, fault, readings)
};

/// The same number on all ranks of a communicator or process group, and on no other.
using Communicator = std::uint64_t;

/// One end of a point-to-point message. Ends pair up in the order of their shards' lists, for each sender,
/// receiver, communicator and tag. A receive holds the peer and tag that it matched, never a wildcard.
struct MessageEnd {
  bool is_send = false;
  CallId posted;
  CallId completed;       ///< `posted` again if that blocks; none if it was never seen to complete
  std::int64_t peer = 0;  ///< as in Shard::rank
  Communicator communicator = 0;
  std::int64_t tag = 0;
  std::uint64_t bytes = 0;
};

/// Who cannot leave a collective before whom has entered it.
enum class Flow : std::uint8_t {
  all,        ///< everyone needs everyone
  from_root,  ///< everyone needs the root
  to_root,    ///< the root needs everyone
  some,       ///< it depends on the arguments, as in a scan or an exchange with neighbours
};

/// One rank's part in a collective: either calls or a communication kernel. Parts of calls pair up in the
/// order of their shards' lists, for each communicator.
struct CollectivePart {
  CallId posted;
  CallId completed;  ///< as for a message
  TaskId kernel;
  Communicator communicator = 0;
  std::uint32_t size = 0;  ///< of the communicator; zero if unknown
  Flow flow = Flow::all;
  bool is_root = false;
  bool is_group_guessed = false;  ///< `communicator` may stand for several groups of ranks
  Collective collective = Collective::other;
  std::uint64_t bytes = 0;  ///< of the larger of its buffers, or in MPI of its count; zero if unknown
};

/// A call of one-sided communication under a lock. It may wait for another holder, or for its target to call
/// MPI.
struct RemoteAccess {
  enum class Stage : std::uint8_t { lock, flush, unlock };
  static constexpr std::int64_t all_ranks = -1;

  CallId call;
  Communicator window = 0;
  std::int64_t target = all_ranks;  ///< as in Shard::rank
  Stage stage = Stage::lock;
  bool is_exclusive = false;
};

/// A call could not return before another thread of its shard had come this far: to an unlock, a signal, a
/// fork or its end. A call may have several.
struct Wakeup {
  CallId call;
  ThreadId by;
  Time time;
};

/// The calls of a team's threads in one barrier. None returns before all have begun.
using Barrier = std::vector<CallId>;

/// The one name of the spans that mark steps.
inline constexpr std::string_view step_frame = "ProfilerStep";

/// A repetition of the main loop, as the program marked it.
struct Step {
  ThreadId thread;
  Interval time;
};

/// A node of the backward pass, and the path of the operator that made it in the forward pass.
struct BackwardNode {
  ThreadId thread;
  Interval time;
  PathId forward;
};

/// One rank: a process, with the processes that it started.
struct Shard {
  std::optional<std::int64_t> rank;
  std::string source;  ///< the file or folder that it was read from
  std::string host;    ///< empty if unknown
  Table<ThreadId, Thread> threads;
  Table<CallId, Call> calls;
  Table<TaskId, Task> tasks;
  Edges<TaskId, TaskId> needs;              ///< what a task must follow; never cyclic
  Edges<CallId, TaskId> awaits;             ///< what a blocking call does not return without
  std::vector<DeviceId> devices;            ///< those that it used or opened
  std::vector<Interval> profiler;           ///< when the profiler held the program up
  std::vector<MessageEnd> messages;         ///< in the order in which they were posted
  std::vector<CollectivePart> collectives;  ///< likewise
  std::vector<RemoteAccess> remote_accesses;
  std::vector<Wakeup> wakeups;
  std::vector<Barrier> barriers;
  std::vector<Step> steps;
  std::vector<std::pair<TaskId, LaunchShape>> shapes;
  std::vector<std::pair<PathId, Work>> declared;               ///< for host code
  std::vector<std::pair<TaskId, Work>> task_work;              ///< declared for kernels, each at most once
  std::vector<std::pair<TaskId, Counts>> task_counts;          ///< likewise
  std::vector<std::pair<TaskId, std::uint64_t>> task_items;    ///< of kernels that have no shape
  std::vector<std::pair<TaskId, std::uint64_t>> task_buffers;  ///< the bytes of all that a kernel can reach
  std::vector<std::pair<PathId, std::uint64_t>> events;        ///< of the sampled counter
  Table<OperatorId, Operator> operators;
  Table<OperatorCallId, OperatorId> operator_calls;  ///< those that made API calls
  Table<CallId, OperatorCallId> call_operators;      ///< empty if the source has no operators
  std::vector<BackwardNode> backward;                ///< by thread and time
  std::vector<MemoryPeak> memory;
  std::map<Communicator, std::string> group_names;
  Migrations migrations;
  std::vector<Meter> meters;
  CoreLoad core_load;
  std::uint32_t vector_bits = 0;  ///< of its processor's widest registers; zero if unknown
  RankId place;                   ///< none if it is its index

  /// The call of an operator that launched the task; none if the source does not say.
  [[nodiscard]] OperatorCallId operator_call_of(const Task& task) const {
    return task.launch.index() < call_operators.size() ? call_operators[task.launch] : OperatorCallId{};
  }

  /// Adds a marker that completes with the last of `before`, and not earlier than `at`.
  TaskId add_marker(Time at, std::span<const TaskId> before);

  HETSCOPE_FIELDS(Shard, rank, source, host, threads, calls, tasks, needs, awaits, devices, profiler,
                  messages, collectives, remote_accesses, wakeups, barriers, steps, shapes, declared,
                  task_work, task_counts, task_items, task_buffers, events, operators, operator_calls,
                  call_operators, backward, memory, group_names, migrations, meters, core_load, vector_bits,
                  place)
};

struct Device {
  std::string name;
  std::string identity;  ///< host and UUID or bus id, which prove two devices the same; else empty
  bool is_cpu = false;   ///< its tasks run on the host's cores
  GpuArchitecture architecture;

  HETSCOPE_FIELDS(Device, name, identity, is_cpu, architecture)
};

/// One run of a program, in terms that no vendor owns. Each member of an AnalysisGroup holds some of the
/// shards, and a part of `health` and `own_cost`; the rest is the same for all.
struct Trace {
  CallTree paths;
  std::vector<Shard> shards;
  Table<DeviceId, Device> devices;
  Health health;
  std::int64_t world_size = 0;  ///< the number of ranks that the sources say there were
  std::string stack_advice;     ///< how to make the source give source lines
  std::string machine;          ///< the name of its profile; empty if unknown
  std::string event;            ///< the counter that was sampled, if any
  Duration own_cost{};          ///< the CPU time that recording took, if it was ours
  std::vector<std::string> command;
  std::map<std::string, std::string> parameters;
  std::vector<std::filesystem::path> side_files;  ///< that an importer consulted outside its input

  /// Adds the device to the shard, and to the trace unless it is provably there already.
  DeviceId add_device(Shard& shard, Device device);

  HETSCOPE_FIELDS(Trace, paths, shards, devices, health, world_size, stack_advice, machine, event, own_cost,
                  command, parameters, side_files)
};

}  // namespace hetscope

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/edges.hpp"
#include "base/id.hpp"
#include "base/time.hpp"
#include "trace/call_tree.hpp"
#include "trace/health.hpp"

namespace hetscope {

using ThreadId = Id<struct ThreadTag>;
using CallId = Id<struct CallTag>;
using TaskId = Id<struct TaskTag>;
using DeviceId = Id<struct DeviceTag>;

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

struct Sample {
  Time time;
  Duration weight;  ///< the time that it stands for
  PathId path;
  ThreadState state = ThreadState::running;
};

struct Thread {
  std::int64_t process = 0;
  std::int64_t os_id = 0;
  bool is_main = false;
  ThreadId creator;  ///< has a smaller id
  Interval life = never;
  Duration sample_period{};     ///< zero if the thread was not sampled
  std::vector<Span> spans;      ///< properly nested; by begin, outer first
  std::vector<Sample> samples;  ///< in time order
};

/// What a device API call does, whatever its vendor calls it.
enum class Meaning : std::uint8_t { launch, wait, test, allocate, free, build, other };

/// A call of a device API. It is also a Span of its thread.
struct Call {
  Interval time;
  ThreadId thread;
  PathId path;
  Meaning meaning = Meaning::other;
  bool found_unfinished = false;  ///< for a test
};

enum class TaskKind : std::uint8_t {
  kernel,
  copy,
  memset,
  marker,  ///< no work, only a point that tasks and waits can depend on
};

enum class Direction : std::uint8_t { none, to_device, to_host, on_device };

struct Task {
  Interval time;
  TaskKind kind = TaskKind::kernel;
  Direction direction = Direction::none;
  bool is_communication = false;  ///< a kernel of a collective library
  bool blocks_launch = false;     ///< by the API's rules, its launch call waits for it
  DeviceId device;
  CallId launch;  ///< none where the source lost it
  PathId path;    ///< the launch's path, then the task's name
  std::optional<std::uint64_t> bytes;

  [[nodiscard]] bool is_work() const { return kind != TaskKind::marker; }
};

/// One rank: a process, with the processes that it started.
struct Shard {
  std::optional<std::int64_t> rank;
  std::string source;  ///< the file or folder that it was read from
  Table<ThreadId, Thread> threads;
  Table<CallId, Call> calls;
  Table<TaskId, Task> tasks;
  Edges<TaskId, TaskId> needs;     ///< what a task must follow; never cyclic
  Edges<CallId, TaskId> awaits;    ///< what a blocking call does not return without
  std::vector<DeviceId> devices;   ///< those that it used or opened
  std::vector<Interval> profiler;  ///< when the profiler held the program up

  /// Adds a marker that completes with the last of `before`, and not earlier than `at`.
  TaskId add_marker(Time at, std::span<const TaskId> before);
};

struct Device {
  std::string name;
  std::string identity;  ///< host and UUID or bus id, which prove two devices the same; else empty
};

/// One run of a program, in terms that no vendor owns.
struct Trace {
  CallTree paths;
  std::vector<Shard> shards;
  Table<DeviceId, Device> devices;
  Health health;
  std::int64_t world_size = 0;  ///< the number of ranks that the sources say there were
  std::vector<std::string> command;
  std::map<std::string, std::string> parameters;

  /// Adds the device to the shard, and to the trace unless it is provably there already.
  DeviceId add_device(Shard& shard, Device device);
};

}  // namespace hetscope

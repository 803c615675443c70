#pragma once

#include <otf2/OTF2_Definitions.h>
#include <otf2/OTF2_Events.h>

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/time.hpp"

/// What hetscope keeps of an OTF2 archive. Any reference in it may dangle.
namespace hetscope::otf2 {

struct RegionDefinition {
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  OTF2_RegionRole role = OTF2_REGION_ROLE_UNKNOWN;
  OTF2_Paradigm paradigm = OTF2_PARADIGM_UNKNOWN;
};

/// A frame of a call stack. Its caller was defined before it.
struct CallingContext {
  OTF2_RegionRef region = 0;
  OTF2_CallingContextRef caller = OTF2_UNDEFINED_CALLING_CONTEXT;
  std::string file;
  std::uint32_t line = 0;
};

/// What hetscope's own exports state outright, and Score-P leaves to be inferred; see docs/guides/export.md.
enum class Fact : std::uint8_t {
  // Of a location.
  process,
  thread,
  is_main,
  is_sampled,
  creator,
  device,
  stream,
  // Of a call.
  call,
  context,
  meaning,
  found_unfinished,
  subject,
  awaits,
  barrier,
  woken_by,
  woken_after,
  // Of a task.
  task,
  launch,
  blocks_launch,
  is_memset,
  bytes,
  needs,
  communicator,
  needs_all_ranks,
};

struct Location {
  OTF2_LocationRef id = 0;
  std::string name;
  OTF2_LocationType type = OTF2_LOCATION_TYPE_UNKNOWN;
  OTF2_LocationGroupRef group = 0;
  OTF2_LocationGroupRef process = 0;  ///< the group, or the one that created it
  std::string group_name;
  std::map<Fact, std::uint64_t> facts;

  [[nodiscard]] bool is_thread() const { return type == OTF2_LOCATION_TYPE_CPU_THREAD; }
  [[nodiscard]] bool is_stream() const { return type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM; }
};

struct Group {
  OTF2_GroupType type = OTF2_GROUP_TYPE_UNKNOWN;
  OTF2_Paradigm paradigm = OTF2_PARADIGM_UNKNOWN;
  bool has_global_ranks = false;
  std::vector<std::uint64_t> members;
};

struct Definitions {
  bool is_export = false;  ///< hetscope wrote it
  std::unordered_map<OTF2_RegionRef, RegionDefinition> regions;
  std::unordered_map<OTF2_CallingContextRef, CallingContext> contexts;
  std::map<OTF2_LocationRef, Location> locations;
  std::unordered_map<OTF2_GroupRef, Group> groups;
  /// A paradigm's locations. The members of its groups are indices into them.
  std::map<OTF2_Paradigm, std::vector<OTF2_LocationRef>> worlds;
  /// One group, or the two sides of an intercommunicator.
  std::unordered_map<OTF2_CommRef, std::vector<OTF2_GroupRef>> communicators;
  std::unordered_map<OTF2_RmaWinRef, OTF2_CommRef> windows;

  /// Null if there is none.
  [[nodiscard]] const Group* group_of(OTF2_CommRef communicator, std::size_t side = 0) const {
    const auto sides = communicators.find(communicator);
    if (sides == communicators.end() || side >= sides->second.size()) return nullptr;
    const auto group = groups.find(sides->second[side]);
    return group == groups.end() ? nullptr : &group->second;
  }
};

/// The comments name the fields that a kind uses.
enum class EventKind : std::uint8_t {
  enter,         ///< ref: a region; tag: 1 if it has a calling context, which is then in `peer`
  leave,         ///< ref
  sample,        ///< ref: a calling context
  step,          ///< of an export; amount: its nanoseconds
  buffer_flush,  ///< amount: its nanoseconds

  // Attributes of the innermost open region, in `id`.
  stream,
  device_event,
  result,
  callsite,
  fact,  ///< ref: which

  // ref: a communicator, peer, tag, amount: bytes, id: a request.
  send,
  receive,
  start_send,
  start_receive,
  start_collective,
  finish_send,
  finish_receive,
  collective,         ///< tag: the operation, peer: the root
  finish_collective,  ///< likewise
  test_failed,
  cancel,

  copy_in,   ///< to this location; amount: bytes
  copy_out,  ///< from it
  copy_between_devices,
  copy_done,

  // ref and id together name a team or a thread.
  fork,  ///< of the team that this thread begins next, if ref is undefined
  team_begin,
  team_end,
  thread_create,
  thread_begin,
  thread_end,
  thread_join,

  acquire,  ///< ref: a paradigm, peer: its lock, id: the number of the acquisition
  release,

  task_create,  ///< ref: a team, id: the task in it
  task_switch,
  task_complete,
};

struct Event {
  Time time;
  EventKind kind = EventKind::enter;
  std::uint32_t ref = 0;
  std::uint64_t id = 0;
  std::uint32_t peer = 0;
  std::uint32_t tag = 0;
  std::uint64_t amount = 0;
};

/// A thread or a stream, with its events in time order.
struct Track {
  const Location* location = nullptr;
  std::vector<Event> events;
};

}  // namespace hetscope::otf2

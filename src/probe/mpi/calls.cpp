#include "probe/mpi/calls.hpp"

#include <cstdlib>

#include "probe/api_call.hpp"
#include "probe/mpi/clocks.hpp"
#include "probe/mpi/library.hpp"
#include "probe/mpi/timed_call.hpp"
#include "probe/mpi/world.hpp"

namespace hetscope::probe::mpi {
namespace {

using format::Change;
using format::Flow;
using format::Life;
using format::Side;

/// The handle of the ranks that start and end MPI together by sessions.
constexpr Field world_of_sessions = format::window_mark | format::file_mark;

/// Room for some elements, mostly on the stack. Its address is zero if there is no memory.
template <class Element>
class Room {
 public:
  explicit Room(std::size_t size)
      : data_(size <= few_.size() ? few_.data() : std::malloc(size * sizeof(Element))) {}
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;
  ~Room() {
    if (data_ != few_.data()) std::free(data_);
  }

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] Address address() const { return address_of(data_); }

 private:
  std::array<Element, 32> few_;
  void* data_;
};

/// Where the program ignores statuses, the probe needs them all the same.
class Statuses {
 public:
  Statuses(Invocation& call, std::size_t count) : own_(is_ignored(call) ? count : 0) {
    if (!is_ignored(call) || own_.address() == 0) return;
    std::memset(own_.data(), 0, count * library.status_size * sizeof(int));
    call.replace(Argument::statuses, own_.address());
  }
  explicit operator bool() const { return own_.address() != 0; }

 private:
  static bool is_ignored(const Invocation& call) {
    return call.has(Argument::statuses) && library.ignores(call[Argument::statuses]);
  }

  Room<std::array<Word, largest_status / 2>> own_;
};

Field widen(int number) {
  return static_cast<Field>(std::int64_t{number});
}

/// Passes the call on, and tells whether it did its work.
bool succeeds(const Invocation& call, TimedCall& timed, int& result) {
  result = call.pass_on();
  if (result != 0) {
    timed.flag(format::call_failed);
    // A message that was too long has been received none the less.
    int error_class = 0;
    return call.has(Argument::statuses) && library.Error_class(result, &error_class) == 0 &&
           error_class == library.error_truncate;
  }
  const bool is_unfinished = (call.has(Argument::flag) && *call.answer(Argument::flag) == 0) ||
                             (call.has(Argument::index_count) && *call.answer(Argument::index_count) == 0);
  if (is_unfinished) timed.flag(format::call_found_unfinished);
  return !is_unfinished;
}

Word new_request(const Invocation& call) {
  const Address request = call[Argument::new_request] | call[Argument::new_persistent_request];
  return request != 0 ? library.handle_in(request) : 0;
}

Field bytes_sent(const Invocation& call) {
  const Field count = call.count(Argument::count);
  std::int64_t size = 0;
  if (count != 0) library.Type_size_x(call[Argument::type], &size);
  return count * static_cast<Field>(size);
}

int transfer(Invocation& call, TimedCall& timed) {
  const Statuses statuses{call, 1};
  int result = 0;
  if (!succeeds(call, timed, result)) return result;
  format::Message message{.communicator = library.handle(call[Argument::communicator]),
                          .request = new_request(call),
                          .is_persistent = Field{call.has(Argument::new_persistent_request)}};
  if (call.has(Argument::destination) && call.number(Argument::destination) != library.proc_null) {
    message.peer = widen(call.number(Argument::destination));
    message.tag = widen(call.number(Argument::send_tag));
    message.bytes = bytes_sent(call);
    timed.describe(message);
  }

  const int source = call.number(Argument::source);
  if (!call.has(Argument::source) || source == library.proc_null) return result;
  message.side = call.function.action == Action::probe ? Side::probe : Side::receive;
  message.peer = source == library.any_source ? format::unknown_rank : widen(source);
  message.tag =
      call.number(Argument::receive_tag) < 0 ? format::any_tag : widen(call.number(Argument::receive_tag));
  message.bytes = 0;
  if (call.has(Argument::statuses)) {
    const Status status = library.status_in(call[Argument::statuses]);
    message.peer = status.peer;
    message.tag = status.tag;
    message.bytes = status.bytes;
  }
  timed.describe(message);
  return result;
}

std::size_t request_count(const Invocation& call) {
  if (call[Argument::requests] == 0) return 0;
  if (!call.has(Argument::request_count)) return 1;
  return static_cast<std::size_t>(std::max(call.number(Argument::request_count), 0));
}

void describe_completion(Word request, Change change, const Status& status, TimedCall& timed) {
  if (request == library.no_request.value) return;
  timed.describe(
      format::Request{request, change, status.peer, status.tag, status.bytes, status.is_cancelled});
}

int complete(Invocation& call, TimedCall& timed) {
  const std::size_t count = request_count(call);
  const Statuses statuses{call, call.has(Argument::index) ? 1 : count};
  const Room<Word> before{count};  // MPI erases the handles that it releases
  if (!statuses || before.address() == 0 || count == 0) return call.pass_on();
  std::memcpy(before.data(), pointer_to<char>(call[Argument::requests]), count * library.handle_size);

  int result = 0;
  const bool has_succeeded = succeeds(call, timed, result);
  if (!has_succeeded && result == 0) return result;
  // Which of the requests each status belongs to.
  const int* indices =
      call.has(Argument::index) ? call.answer(Argument::index) : call.answer(Argument::indices);
  std::size_t answers = call.has(Argument::index) ? 1 : count;
  if (call.has(Argument::index_count)) {
    const int* given = call.answer(Argument::index_count);
    answers = given != nullptr && indices != nullptr ? std::min<std::size_t>(std::max(*given, 0), count) : 0;
  }
  for (std::size_t i = 0; i < answers && call[Argument::statuses] != 0; ++i) {
    const auto index = indices != nullptr ? static_cast<std::size_t>(indices[i]) : i;
    if (index >= count) continue;
    // A call that fails may have released some.
    if (!has_succeeded && library.handle_in(call[Argument::requests], index) != library.no_request.value)
      continue;
    describe_completion(library.handle_in(before.address(), index), Change::completed,
                        library.status_in(call[Argument::statuses], i), timed);
  }
  return result;
}

int look_at_request(Invocation& call, TimedCall& timed) {
  const Statuses statuses{call, 1};
  int result = 0;
  if (succeeds(call, timed, result)) {
    describe_completion(library.handle(call[Argument::requests]), Change::found_complete,
                        library.status_in(call[Argument::statuses]), timed);
  }
  return result;
}

int change_requests(const Invocation& call, TimedCall& timed, Change change) {
  const std::size_t count = request_count(call);
  const Room<Word> before{count};
  if (before.address() == 0 || count == 0) return call.pass_on();
  std::memcpy(before.data(), pointer_to<char>(call[Argument::requests]), count * library.handle_size);
  int result = 0;
  if (!succeeds(call, timed, result)) return result;
  for (std::size_t i = 0; i < count; ++i) {
    const Word handle = library.handle_in(before.address(), i);
    const Word after = library.handle_in(call[Argument::requests], i);
    // Open MPI gives a persistent send a new handle if it is started while its buffer is still in use.
    timed.describe(
        format::Request{.handle = handle, .change = change, .successor = after != handle ? after : 0});
  }
  return result;
}

/// The communicator, window or file that the call is made on.
Field scope_of(const Invocation& call) {
  if (call.has(Argument::window)) return library.handle(call[Argument::window]) | format::window_mark;
  if (call.has(Argument::file)) return library.handle(call[Argument::file]) | format::file_mark;
  return library.handle(call[Argument::communicator]);
}

/// The window or file that the call opens or closes. Where a file's handle is the wider, half of it will do.
Field stored_scope(const Invocation& call) {
  const Address place = call[Argument::window_place] | call[Argument::file_place];
  const Field mark = call.has(Argument::window_place) ? format::window_mark : format::file_mark;
  return place != 0 ? library.handle_in(place) | mark : 0;
}

/// A count's type follows it. Between two groups, it may be no valid one.
Field bytes_counted(const Invocation& call, Argument count) {
  if (!call.has(count) || call.count(count) == 0) return 0;
  int is_inter = 0;
  library.Comm_test_inter(call[Argument::communicator], &is_inter);
  std::int64_t size = 0;
  if (is_inter == 0) library.Type_size_x(call.words[call.function.place(count) + 1U], &size);
  return call.count(count) * static_cast<Field>(size);
}

int take_part(const Invocation& call, TimedCall& timed, Flow flow) {
  int result = 0;
  if (!succeeds(call, timed, result)) return result;
  const Word communicator = scope_of(call);
  const bool is_root =
      call.has(Argument::root) && call.number(Argument::root) == library.rank_in(communicator);
  const Argument count = is_root && call.has(Argument::other_count) ? Argument::other_count : Argument::count;
  if (call.has(count) && call.count(count) == 0) flow = Flow::some;  // it may return at once
  timed.describe(format::Collective{communicator, flow, Field{is_root}, new_request(call),
                                    Field{call.has(Argument::new_persistent_request)},
                                    bytes_counted(call, count)});
  return result;
}

void describe_members(Word group, bool is_remote, TimedCall& timed) {
  std::optional<Word> all = world::group();
  if (!all) return;
  int size = 0;
  library.Group_size(group, &size);
  format::Members run{.is_remote = Field{is_remote}};
  std::array<int, 256> own{};
  std::array<int, 256> in_world{};
  for (int done = 0; done < size;) {
    const auto count = std::min(own.size(), static_cast<std::size_t>(size - done));
    for (std::size_t i = 0; i < count; ++i) own[i] = done++;
    library.Group_translate_ranks(group, static_cast<int>(count), own.data(), *all, in_world.data());
    for (std::size_t i = 0; i < count; ++i) {
      const Field rank = in_world[i] == library.undefined() ? format::unknown_rank : widen(in_world[i]);
      if (run.count == 1) run.stride = rank - run.first;
      if (run.count > 1 && rank != run.first + (run.count * run.stride)) {
        timed.describe(run);
        run.count = run.stride = 0;
      }
      if (run.count++ == 0) run.first = rank;
    }
  }
  timed.describe(run);
  library.Group_free(&*all);
}

Field tag_of_group(const Invocation& call) {
  const char* text = pointer_to<char>(call[Argument::text_tag]);
  return text != nullptr ? format::fingerprint(text) : widen(call.number(Argument::group_tag));
}

void describe_new_communicator(Word handle, const Invocation& call, TimedCall& timed) {
  const bool is_copy = call.function.action == Action::copy_communicator;
  timed.describe(format::Communicator{handle, is_copy ? Life::copied : Life::created,
                                      library.handle(call[Argument::communicator]), tag_of_group(call)});
  if (is_copy) return;  // and one that MPI_Comm_idup began must not be touched yet
  Word group = 0;
  library.Comm_group(handle, &group);
  describe_members(group, false, timed);
  library.Group_free(&group);
  int is_inter = 0;
  library.Comm_test_inter(handle, &is_inter);
  if (is_inter == 0) return;
  library.Comm_remote_group(handle, &group);
  describe_members(group, true, timed);
  library.Group_free(&group);
}

int make_communicator(const Invocation& call, TimedCall& timed) {
  int result = 0;
  if (!succeeds(call, timed, result)) return result;
  const Word made = library.handle_in(call[Argument::new_communicator]);
  const bool is_member = made != library.no_communicator.value;
  if (is_member) describe_new_communicator(made, call, timed);
  if (call.function.action != Action::join_communicator) {
    timed.describe(format::Collective{.communicator = library.handle(call[Argument::communicator]),
                                      .flow = Flow::some,
                                      .request = new_request(call)});
  } else if (is_member) {
    timed.describe(format::Collective{made, Flow::some});
  }
  return result;
}

int free_communicator(const Invocation& call, TimedCall& timed) {
  const Address place = call[Argument::new_communicator];
  const Word handle = place != 0 ? library.handle_in(place) : 0;
  int result = 0;
  if (succeeds(call, timed, result)) timed.describe(format::Communicator{handle, Life::freed});
  return result;
}

int open_scope(const Invocation& call, TimedCall& timed) {
  int result = 0;
  if (!succeeds(call, timed, result)) return result;
  timed.describe(format::Communicator{stored_scope(call), Life::copied, scope_of(call)});
  timed.describe(format::Collective{scope_of(call), Flow::some});
  return result;
}

int close_scope(const Invocation& call, TimedCall& timed) {
  const Field handle = stored_scope(call);
  int result = 0;
  if (!succeeds(call, timed, result)) return result;
  timed.describe(format::Collective{handle, Flow::some});
  timed.describe(format::Communicator{handle, Life::freed});
  return result;
}

int change_epoch(const Invocation& call, TimedCall& timed, Change change) {
  int result = 0;
  if (!succeeds(call, timed, result)) return result;
  const bool has_target = call.has(Argument::destination);
  const int target = call.number(Argument::destination);
  if (has_target && target == library.proc_null) return result;
  timed.describe(format::Request{scope_of(call), change, has_target ? widen(target) : format::unknown_rank});
  if (call.has(Argument::group)) describe_members(call[Argument::group], false, timed);
  return result;
}

Change lock_of(const Invocation& call) {
  const bool is_shared =
      !call.has(Argument::lock_type) || call.number(Argument::lock_type) != library.lock_exclusive;
  return is_shared ? Change::locked_shared : Change::locked_exclusively;
}

int initialise(const Invocation& call, TimedCall& timed) {
  const RollCall roll;
  int result = 0;
  if (!succeeds(call, timed, result)) return result;
  const KeepErrno keep;
  const Field rank = widen(library.rank_in(library.world.value));
  const Field size = widen(library.size_of(library.world.value));
  timed.describe(format::Rank{field(now()), rank, size, roll.job(), roll.clock(), 1});
  timed.describe(format::Communicator{library.world.value, Life::created});
  timed.describe(format::Members{0, 1, size});
  timed.describe(format::Communicator{library.self.value, Life::created, library.world.value});
  timed.describe(format::Members{rank, 0, 1});
  timed.describe(format::Collective{library.world.value, Flow::some});
  roll.compare_clocks();
  world::open(world::of_init);
  return result;
}

void describe_world_of_sessions(TimedCall& timed) {
  std::optional<Word> all = world::group();
  if (!all) return;
  int rank = 0;
  int size = 0;
  library.Group_rank(*all, &rank);
  library.Group_size(*all, &size);
  library.Group_free(&*all);
  const Field job = format::place_in_job().value_or(format::PlaceInJob{}).job;
  timed.describe(format::Rank{field(now()), widen(rank), widen(size), job, format::identify_clock(), 1});
  timed.describe(
      format::Communicator{.handle = world_of_sessions, .life = Life::created, .tag = world_of_sessions});
  timed.describe(format::Members{0, 1, widen(size)});
}

/// The other ranks need not begin one, so the probe compares no clocks here. The libraries do wait for them
/// in the first session's start, and in the last one's end.
int begin_session(const Invocation& call, TimedCall& timed) {
  static constinit std::atomic<bool> is_described = false;
  int result = 0;
  if (!succeeds(call, timed, result)) return result;
  const KeepErrno keep;
  const bool is_first = world::open(library.handle_in(call[Argument::session]));
  if (!is_described.exchange(true)) describe_world_of_sessions(timed);
  if (is_first) timed.describe(format::Collective{world_of_sessions, Flow::some});
  return result;
}

int end_session(const Invocation& call, TimedCall& timed) {
  const Word session = call[Argument::session] != 0 ? library.handle_in(call[Argument::session]) : 0;
  int result = 0;
  if (succeeds(call, timed, result) && world::close(session))
    timed.describe(format::Collective{world_of_sessions, Flow::some});
  return result;
}

/// For the first call of MPI, which tells the library.
int start(const Invocation& call) {
  Library own{};  // another thread may be starting a session too
  const Library::Found found = this_thread() != nullptr ? own.find() : Library::Found::none;
  if (found == Library::Found::none) return call.pass_on();
  TimedCall timed{call.function};
  if (found == Library::Found::unknown) {
    timed.describe(format::Notice{format::Problem::unknown_mpi});
    return call.pass_on();
  }
  library = own;
  return call.function.action == Action::initialise ? initialise(call, timed) : begin_session(call, timed);
}

/// This tells the ranks of a program apart that never initialises MPI, and the scripts around one that does.
[[gnu::constructor]] void note_place_in_job() {
  const KeepErrno keep;
  const std::optional<format::PlaceInJob> place = format::place_in_job();
  if (!place || this_thread() == nullptr) return;
  record(format::Record::of(format::Rank{field(now()), widen(place->rank), widen(place->size), place->job,
                                         format::identify_clock()}));
}

}  // namespace

int run(Invocation& call) {
  if (TimedCall::is_open()) return call.pass_on();
  if (!world::is_open()) {
    const bool starts =
        call.function.action == Action::initialise || call.function.action == Action::begin_session;
    return starts ? start(call) : call.pass_on();
  }

  TimedCall timed{call.function};
  int result = 0;
  switch (call.function.action) {
    case Action::transfer:
    case Action::probe: return transfer(call, timed);
    case Action::complete: return complete(call, timed);
    case Action::look_at_request: return look_at_request(call, timed);
    case Action::start: return change_requests(call, timed, Change::started);
    case Action::cancel: return change_requests(call, timed, Change::asked_to_cancel);
    case Action::free_request: return change_requests(call, timed, Change::freed);
    case Action::all_to_all: return take_part(call, timed, Flow::all);
    case Action::one_to_all: return take_part(call, timed, Flow::from_root);
    case Action::all_to_one: return take_part(call, timed, Flow::to_root);
    case Action::some_to_some: return take_part(call, timed, Flow::some);
    case Action::copy_communicator:
    case Action::split_communicator:
    case Action::join_communicator: return make_communicator(call, timed);
    case Action::free_communicator: return free_communicator(call, timed);
    case Action::open: return open_scope(call, timed);
    case Action::close: return close_scope(call, timed);
    case Action::lock: return change_epoch(call, timed, lock_of(call));
    case Action::flush: return change_epoch(call, timed, Change::flushed);
    case Action::unlock: return change_epoch(call, timed, Change::unlocked);
    case Action::begin_exposure: return change_epoch(call, timed, Change::began_exposure);
    case Action::end_exposure: return change_epoch(call, timed, Change::ended_exposure);
    case Action::begin_access: return change_epoch(call, timed, Change::began_access);
    case Action::end_access: return change_epoch(call, timed, Change::ended_access);
    case Action::begin_session: return begin_session(call, timed);
    case Action::end_session: return end_session(call, timed);
    case Action::initialise: return initialise(call, timed);
    case Action::finalise:
      if (succeeds(call, timed, result)) timed.describe(format::Collective{library.world.value, Flow::some});
      world::close(world::of_init);
      return result;
    case Action::time: break;
  }
  succeeds(call, timed, result);
  return result;
}

}  // namespace hetscope::probe::mpi

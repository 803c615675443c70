#include "importers/recording/mpi/messages.hpp"

#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "importers/recording/mpi/epochs.hpp"

namespace hetscope::recording {
namespace {

using format::Change;
using format::Kind;
using format::Side;

/// A message's end or a part in a collective.
struct Operation {
  format::Record record;
  SharedCommunicator communicator;  ///< null if its making was not recorded
  CallId posted;
  CallId completed;
  bool may_be_cancelled = false;
};

struct Request {
  std::vector<Operation> persistent;  ///< what each start posts
  std::vector<std::size_t> open;
};

Flow flow_of(format::Flow flow) {
  switch (flow) {
    case format::Flow::all: return Flow::all;
    case format::Flow::from_root: return Flow::from_root;
    case format::Flow::to_root: return Flow::to_root;
    default: return Flow::some;
  }
}

class MessageImporter {
 public:
  MessageImporter(const format::Rank& place, std::size_t calls, Shard& shard)
      : names_(place.job), epochs_(place, shard) {
    operations_.reserve(calls);
  }

  void add(const LoggedCall& call, CallId id) {
    advance_to(call.time().begin);
    Made made;
    const std::vector<format::Record> details = call.details.all();
    for (std::span rest{details}; !rest.empty(); rest = rest.subspan(1)) {
      const format::Record& record = rest.front();
      if (record.kind == Kind::communicator) change(record.as<format::Communicator>(), rest.subspan(1), made);
      if (record.kind == Kind::message) post<format::Message>(record, id, made);
      if (record.kind == Kind::collective) post<format::Collective>(record, id, made);
      if (record.kind != Kind::request) continue;
      const auto request = record.as<format::Request>();
      if (request.change <= Change::freed) {
        change(request, id, made);
      } else if (const SharedCommunicator window = find(request.handle, made)) {
        epochs_.add(request, rest.subspan(1), *window, id);
      }
    }
    if (!made.communicators.empty() || !made.requests.empty())
      coming_.emplace(call.time().end, std::move(made));
  }

  /// In the order in which they were posted.
  std::vector<Operation> finish() && {
    advance_to(Time::max());
    std::erase_if(operations_, std::mem_fn(&Operation::may_be_cancelled));
    return std::move(operations_);
  }

 private:
  /// The handles that one call gives out.
  struct Made {
    std::map<Field, SharedCommunicator> communicators;
    std::map<Field, Request> requests;
  };

  /// One thread may be given the handle that another's call is releasing. So a handle takes its new meaning
  /// only when the call that made it has returned.
  void advance_to(Time now) {
    for (auto next = coming_.begin(); next != coming_.end() && next->first <= now;
         next = coming_.erase(next)) {
      for (auto& [handle, communicator] : next->second.communicators) communicators_[handle] = communicator;
      for (auto& [handle, request] : next->second.requests) {
        // All requests that are complete from the start may share one handle.
        for (const std::size_t old : std::exchange(requests_[handle], std::move(request)).open)
          operations_[old].completed = operations_[old].posted;
      }
    }
  }

  SharedCommunicator find(Field handle, const Made& made) {
    const auto found = made.communicators.find(handle);
    return found != made.communicators.end() ? found->second : communicators_[handle];
  }

  void change(const format::Communicator& record, std::span<const format::Record> following, Made& made) {
    if (record.life == format::Life::freed) {
      communicators_.erase(record.handle);
    } else {
      made.communicators[record.handle] = names_.name(record, find(record.parent, made), following);
    }
  }

  template <class Typed>
  void post(const format::Record& record, CallId call, Made& made) {
    const auto typed = record.as<Typed>();
    Operation operation{record, find(typed.communicator, made), call};
    if (typed.is_persistent != 0)
      return made.requests[typed.request].persistent.push_back(std::move(operation));
    if (typed.request != 0) {
      made.requests[typed.request].open.push_back(operations_.size());
    } else {
      operation.completed = call;
    }
    operations_.push_back(std::move(operation));
  }

  void change(const format::Request& record, CallId call, Made& made) {
    const auto found = requests_.find(record.handle);
    if (found == requests_.end()) return;
    Request& request = found->second;
    switch (record.change) {
      case Change::completed:
      case Change::found_complete:
        for (const std::size_t index : std::exchange(request.open, {}))
          complete(operations_[index], record, call);
        break;
      case Change::started:
        request.open.clear();
        for (const Operation& operation : request.persistent) {
          request.open.push_back(operations_.size());
          operations_.emplace_back(operation).posted = call;
        }
        if (record.successor != 0) made.requests[record.successor] = std::exchange(request, {});
        break;
      case Change::asked_to_cancel:
        for (const std::size_t index : request.open) operations_[index].may_be_cancelled = true;
        break;
      default: request = {};  // it was freed
    }
    if (request.open.empty() && request.persistent.empty()) requests_.erase(found);
  }

  static void complete(Operation& operation, const format::Request& status, CallId call) {
    operation.completed = call;
    operation.may_be_cancelled &= status.is_cancelled != 0;
    auto message = operation.record.as<format::Message>();
    if (operation.record.kind != Kind::message || message.side == Side::send) return;
    if (message.peer == format::unknown_rank) message.peer = status.peer;
    if (message.tag == format::any_tag) message.tag = status.tag;
    message.bytes = status.bytes;
    operation.record = format::Record::of(message);
  }

  CommunicatorNames names_;
  Epochs epochs_;
  std::unordered_map<Field, SharedCommunicator> communicators_;
  std::unordered_map<Field, Request> requests_;
  std::multimap<Time, Made> coming_;
  std::vector<Operation> operations_;
};

void add_collective(const Operation& operation, Shard& shard) {
  const auto collective = operation.record.as<format::Collective>();
  const NamedCommunicator& communicator = *operation.communicator;
  const Field size = communicator.own.size() + communicator.remote.size();
  if (size < 2) return;
  shard.collectives.push_back({.posted = operation.posted,
                               .completed = operation.completed,
                               .communicator = communicator.name,
                               .size = static_cast<std::uint32_t>(size),
                               .flow = communicator.is_inter() ? Flow::some : flow_of(collective.flow),
                               .is_root = collective.is_root != 0,
                               .bytes = collective.bytes});
}

std::optional<MessageEnd> end_of(const Operation& operation) {
  const auto message = operation.record.as<format::Message>();
  const std::optional<Field> peer = operation.communicator->peers().in_world(message.peer);
  if (!peer || message.tag == format::any_tag) return std::nullopt;
  return MessageEnd{message.side == Side::send,
                    operation.posted,
                    operation.completed,
                    static_cast<std::int64_t>(*peer),
                    operation.communicator->name,
                    static_cast<std::int64_t>(message.tag),
                    message.bytes};
}

}  // namespace

void add_messages(const ProcessLog& log, std::span<const CallId> calls, Shard& shard, Health& health) {
  if (!log.in_mpi) return;
  MessageImporter importer{*log.in_mpi, calls.size(), shard};
  for (std::size_t i = 0; i < calls.size(); ++i) importer.add(log.calls[i], calls[i]);

  // It is the first probe that waits for the sender, not the receive that follows it.
  std::map<std::tuple<Communicator, std::int64_t, std::int64_t>, CallId> probes;
  const std::vector<Operation> operations = std::move(importer).finish();
  const auto collectives = static_cast<std::size_t>(
      std::ranges::count(operations, Kind::collective, [](const Operation& own) { return own.record.kind; }));
  shard.collectives.reserve(shard.collectives.size() + collectives);
  shard.messages.reserve(shard.messages.size() + operations.size() - collectives);
  for (const Operation& operation : operations) {
    if (operation.communicator && operation.record.kind == Kind::collective) {
      add_collective(operation, shard);
      continue;
    }
    std::optional<MessageEnd> end = operation.communicator ? end_of(operation) : std::nullopt;
    if (!end) {
      health.count(Anomaly::unmatched_message);
      continue;
    }
    if (log.in_mpi->size == 1) end->peer = shard.rank.value_or(0);  // whatever its launcher thinks
    const std::tuple channel{end->communicator, end->peer, end->tag};
    if (operation.record.as<format::Message>().side == Side::probe) {
      probes.emplace(channel, end->completed);
      continue;
    }
    if (!end->is_send) {
      if (const auto probe = probes.extract(channel)) end->completed = probe.mapped();
    }
    shard.messages.push_back(*end);
  }
}

}  // namespace hetscope::recording

#include "analysis/waits/matching.hpp"

#include <map>
#include <set>
#include <tuple>

#include "base/statistics.hpp"

namespace hetscope {
namespace {

using namespace std::chrono_literals;

/// No MPI buffers a message of this size: its sender waits for the receiver.
constexpr std::uint64_t rendezvous_bytes = 65536;
/// How many collectives earlier or later than another rank's a trace may begin.
constexpr std::ptrdiff_t most_lead = 16;

template <class Row>
struct OfRank {
  std::uint32_t rank;
  const Row* row;
};
using Part = OfRank<CollectivePart>;

class Matcher {
 public:
  Matcher(const Trace& trace, Health& health) : trace_(trace), health_(health) {}

  Gates match() && {
    for (std::uint32_t rank = 0; rank < trace_.shards.size(); ++rank) {
      present_.insert(number_of(rank));
      add_thread_gates(rank);
    }
    match_messages();
    match_collectives();
    return std::move(gates_);
  }

 private:
  [[nodiscard]] std::int64_t number_of(std::uint32_t rank) const {
    return trace_.shards[rank].rank.value_or(rank);
  }

  [[nodiscard]] Party party(std::uint32_t rank, CallId id) const {
    const Call& call = trace_.shards[rank].calls[id];
    return {call.time, rank, call.thread, id};
  }

  [[nodiscard]] Party party(Part part, CallId CollectivePart::* call) const {
    const TaskId kernel = part.row->kernel;
    if (!kernel) return party(part.rank, part.row->*call);
    return {.time = trace_.shards[part.rank].tasks[kernel].time, .rank = part.rank, .kernel = kernel};
  }

  void add_thread_gates(std::uint32_t rank) {
    const Shard& shard = trace_.shards[rank];
    for (const Wakeup& wakeup : shard.wakeups) {
      const bool stands_by = shard.calls[wakeup.call].meaning == Meaning::stand_by;
      gates_.add(stands_by ? WaitKind::hand_over : WaitKind::lock, true,
                 {{wakeup.time, wakeup.time}, rank, wakeup.by}, party(rank, wakeup.call));
    }
    for (const Barrier& barrier : shard.barriers) {
      std::vector<Party> team;
      for (const CallId call : barrier) team.push_back(party(rank, call));
      if (team.size() > 1) gates_.add(WaitKind::barrier, true, team, team);
    }
  }

  void match_messages() {
    using Channel = std::tuple<std::int64_t, std::int64_t, Communicator, std::int64_t>;
    std::map<Channel, std::array<std::vector<OfRank<MessageEnd>>, 2>> channels;
    for (std::uint32_t rank = 0; rank < trace_.shards.size(); ++rank) {
      for (const MessageEnd& end : trace_.shards[rank].messages) {
        const Channel channel{end.is_send ? number_of(rank) : end.peer,
                              end.is_send ? end.peer : number_of(rank), end.communicator, end.tag};
        channels[channel].at(end.is_send ? 0 : 1).push_back({rank, &end});
      }
    }
    for (const auto& [channel, ends] : channels) {
      const auto& [sends, receives] = ends;
      const std::size_t pairs = std::min(sends.size(), receives.size());
      for (std::size_t i = 0; i < pairs; ++i) add_message(sends[i], receives[i]);
      for (const auto& [rank, end] : std::span{sends.size() > pairs ? sends : receives}.subspan(pairs)) {
        if (present_.contains(end->peer)) {
          health_.count(Anomaly::unmatched_message);
        } else if (end->completed && !end->is_send) {
          wait_for_absent(party(rank, end->completed));
        }
      }
    }
  }

  void add_message(OfRank<MessageEnd> send, OfRank<MessageEnd> receive) {
    if (receive.row->completed) {
      gates_.add(WaitKind::late_sender, true, party(send.rank, send.row->posted),
                 party(receive.rank, receive.row->completed));
    }
    if (!send.row->completed) return;
    const Party sender = party(send.rank, send.row->completed);
    const Party receiver = party(receive.rank, receive.row->posted);
    if (receiver.time.begin >= sender.time.end) return;
    if (receiver.time.begin > sender.time.begin || send.row->bytes >= rendezvous_bytes)
      gates_.add(WaitKind::late_receiver, false, receiver, sender);
  }

  void wait_for_absent(const Party& waiter) { gates_.add(WaitKind::absent_rank, false, {}, {&waiter, 1}); }

  void match_collectives() {
    std::map<Communicator, std::vector<std::vector<Part>>> communicators;  // each with a list per rank
    for (std::uint32_t rank = 0; rank < trace_.shards.size(); ++rank) {
      for (const CollectivePart& part : trace_.shards[rank].collectives) {
        auto& lists = communicators[part.communicator];
        if (lists.empty() || lists.back().front().rank != rank) lists.emplace_back();
        lists.back().push_back({rank, &part});
      }
    }
    for (const auto& [communicator, lists] : communicators) {
      std::vector<std::vector<Part>> rounds;
      for (const std::vector<Part>& list : lists) {
        auto round =
            static_cast<std::size_t>(most_lead + (list.front().row->kernel ? lag(lists.front(), list) : 0));
        rounds.resize(std::max(rounds.size(), round + list.size()));
        for (const Part part : list) rounds[round++].push_back(part);
      }
      for (const std::vector<Part>& round : rounds) {
        if (round.empty()) continue;
        if (round.size() < lists.size()) health_.count(Anomaly::unmatched_message);
        add_collective(round,
                       round.front().row->size > lists.size() && trace_.health[Anomaly::absent_rank] > 0);
      }
    }
  }

  /// By how many kernels `other` begins later. The kernels of one collective end together, so at the right
  /// lag the differences between their ends agree, whatever the offset between the clocks.
  [[nodiscard]] std::ptrdiff_t lag(std::span<const Part> first, std::span<const Part> other) const {
    const auto spread = [&](std::ptrdiff_t lag) {
      std::vector<Duration> differences;
      for (std::ptrdiff_t i = std::max(lag, {}); i < std::min(std::ssize(first), std::ssize(other) + lag);
           ++i)
        differences.push_back(party(first[i], {}).time.end - party(other[i - lag], {}).time.end);
      if (differences.size() < std::max<std::size_t>(3, std::min(first.size(), other.size()) / 2))
        return Duration::max();
      return quartile(differences, 3) - quartile(differences, 1);
    };
    std::pair<Duration, std::ptrdiff_t> best{spread(0) / 4, 0};
    for (std::ptrdiff_t lag = -most_lead; lag <= most_lead; ++lag) {
      if (const Duration own = spread(lag); own < best.first) best = {own, lag};
    }
    return best.second;
  }

  void add_collective(std::span<const Part> parts, bool lacks_ranks) {
    const Flow flow = parts.front().row->flow;
    std::vector<Party> arrivals;
    std::vector<Party> waiters;
    for (const Part part : parts) {
      const bool is_root = part.row->is_root;
      const bool gives = flow == Flow::from_root ? is_root : flow != Flow::to_root || !is_root;
      const bool takes = flow == Flow::to_root ? is_root : flow != Flow::from_root || !is_root;
      if (gives) arrivals.push_back(party(part, &CollectivePart::posted));
      if (takes && (part.row->completed || part.row->kernel))
        waiters.push_back(party(part, &CollectivePart::completed));
    }
    if (lacks_ranks && (flow != Flow::from_root || arrivals.empty())) {
      for (const Party& waiter : waiters) {
        if (waiter.call) wait_for_absent(waiter);
      }
    }
    if (parts.size() < 2 || arrivals.empty() || waiters.empty()) return;
    if (flow == Flow::some) return add_likely_waits(std::move(arrivals), waiters);
    gates_.add(WaitKind::collective, true, arrivals, waiters);
  }

  /// Each is taken to have waited for the last that arrived while it was there. Kernels must end together
  /// too.
  void add_likely_waits(std::vector<Party> arrivals, std::span<const Party> waiters) {
    const auto arrives = [](const Party& party) { return party.time.begin; };
    std::ranges::stable_sort(arrivals, {}, arrives);
    for (const Party& waiter : waiters) {
      const auto after = std::ranges::lower_bound(arrivals, waiter.time.end, {}, arrives);
      if (after == arrivals.begin()) continue;
      const Party& last = *std::prev(after);
      const Duration apart = std::chrono::abs(last.time.end - waiter.time.end);
      if (last.rank != waiter.rank && (!waiter.kernel || apart < 100us + waiter.time.length() / 10))
        gates_.add(WaitKind::collective, false, last, waiter);
    }
  }

  const Trace& trace_;
  Health& health_;
  std::set<std::int64_t> present_;
  Gates gates_;
};

}  // namespace

Gates match_partners(const Trace& trace, Health& health) {
  return Matcher{trace, health}.match();
}

}  // namespace hetscope

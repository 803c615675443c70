#include "importers/recording/process_log.hpp"

#include <algorithm>
#include <utility>

#include "base/sort_runs.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::recording {
namespace {

using format::Kind;

/// Nine years of uptime. It keeps sums of times from overflowing.
constexpr Field latest_time = Field{1} << 58U;
constexpr Field longest_time = Field{1} << 50U;
constexpr Field most_ranks = Field{1} << 24U;

class Reader {
 public:
  explicit Reader(ProcessLog& log) : log_(log) {}

  void read(const format::Record& record, std::string_view bytes) {
    switch (record.kind) {
      case Kind::text: log_.texts[record.as<format::Text>().id] = bytes; break;
      case Kind::module: log_.modules[record.as<format::Module>().id] = to_module(record, bytes); break;
      case Kind::frame: log_.frames.emplace_back(record.as<format::Frame>()); break;
      case Kind::python_frame: log_.frames.emplace_back(record.as<format::PythonFrame>()); break;
      case Kind::thread: thread_ = record.as<format::Thread>().id; break;
      case Kind::command:
      case Kind::wait_list:
      case Kind::event:
      case Kind::communicator:
      case Kind::members:
      case Kind::message:
      case Kind::collective:
      case Kind::correlation:
      case Kind::request: return Details::pack(record, next_details_[thread_]);
      case Kind::wait: return add(record.as<format::Wait>());
      case Kind::thread_event: return add_timed(record.as<format::ThreadEvent>());
      case Kind::device: log_.devices[record.as<format::Device>().id] = record.as<format::Device>(); break;
      case Kind::lost:
        log_.lost_records += record.as<format::Lost>().count;
        next_details_.erase(thread_);
        next_activities_.erase(thread_);
        last_calls_.erase(thread_);
        break;
      case Kind::notice: log_.notices.push_back(record.as<format::Notice>()); break;
      case Kind::task: return add(record.as<format::Task>());
      case Kind::process: return add_timed(record.as<format::Process>());
      case Kind::thread_start: return add_timed(record.as<format::ThreadStart>());
      case Kind::thread_end: return add_timed(record.as<format::ThreadEnd>());
      case Kind::sample: return add_timed(record.as<format::Sample>());
      case Kind::call: return add(record.as<format::Call>());
      case Kind::queue: return add_timed(record.as<format::Queue>());
      case Kind::exec: return add_timed(record.as<format::Exec>());
      case Kind::alive: return add_timed(record.as<format::Alive>());
      case Kind::rank: return add_timed(record.as<format::Rank>());
      case Kind::clock_offset: return add_timed(record.as<format::ClockOffset>());
      case Kind::errand: return add(record.as<format::Errand>());
      case Kind::mark: return add_timed(record.as<format::Mark>());
      case Kind::work: return add_timed(record.as<format::Work>());
      case Kind::function: return add_timed(record.as<format::Function>());
      case Kind::tally: return add(record.as<format::Tally>());
      case Kind::launch_group: return add(record.as<format::LaunchGroup>());
      case Kind::shape: next_activities_[thread_].shape = record.as<format::Shape>(); break;
      case Kind::graph_node: next_activities_[thread_].graph_node = record.as<format::GraphNode>().id; break;
      case Kind::graph_edge: log_.graph_edges.push_back(record.as<format::GraphEdge>()); break;
      case Kind::hip_clock: return add(record.as<format::HipClock>());
      case Kind::overhead: return add(record.as<format::Overhead>());
      case Kind::moved_pages: return add(record.as<format::MovedPages>());
      case Kind::activity: return add(record.as<format::Activity>());
      case Kind::migration: return add(record.as<format::Migration>());
      case Kind::meter: log_.meters[record.as<format::Meter>().id] = record.as<format::Meter>(); break;
      case Kind::reading: return add_timed(record.as<format::Reading>());
      case Kind::overflow: return add_timed(record.as<format::Overflow>());
      case Kind::limit: return add(record.as<format::Limit>());
      case Kind::preemption: return add(record.as<format::Preemption>());
      case Kind::cores: log_.threads[thread_].cores = record.as<format::Cores>(); break;
      case Kind::core_load: return add(record.as<format::CoreLoad>());
      case Kind::symbol:
      case Kind::loop:
      case Kind::manifest: ++log_.bad_records;
    }
  }

  void finish() && { log_.tasks = SortedMap<Field, format::Task>{std::move(tasks_)}; }

 private:
  bool check(bool is_possible) {
    if (!is_possible) ++log_.bad_records;
    return is_possible;
  }

  bool accept(Field time, Field duration = 0) {
    if (!check(time <= latest_time && duration <= longest_time)) return false;
    log_.time = log_.time.hull({to_time(time), to_time(time + duration)});
    return true;
  }

  template <class Typed>
  void add_timed(const Typed& record) {
    if (accept(record.time)) add(record);
  }

  void add(const format::Process& process) { log_.process = process; }
  void add(const format::ThreadStart& start) { log_.threads[thread_].start = start; }
  void add(const format::ThreadEnd& end) { log_.threads[thread_].end = to_time(end.time); }
  void add(const format::ThreadEvent& event) { log_.threads[thread_].events.push_back(event); }
  void add(const format::Queue& queue) { log_.queues.push_back(queue); }
  void add(const format::Exec& exec) { log_.execs.push_back(exec); }

  void add(const format::ClockOffset& offset) { log_.clock_offsets.push_back(offset); }
  void add(const format::Mark& mark) { log_.threads[thread_].marks.push_back(mark); }
  void add(const format::Overflow& overflow) { log_.threads[thread_].overflows.push_back(overflow); }
  void add(const format::Work& work) { log_.threads[thread_].works.push_back(work); }
  void add(const format::Function& function) { log_.threads[thread_].functions[function.id] = function; }
  void add(const format::Reading& reading) { log_.readings[reading.meter].push_back(reading); }

  void add(const format::Alive& alive) {
    log_.ended_in_order = alive.is_final != 0;
    log_.writer_time = to_duration(std::min(alive.own_time, longest_time));
  }

  void add(const format::Limit& limit) {
    const auto is_possible = [](Field time) { return time <= latest_time || time == format::no_time; };
    if (check(is_possible(limit.from) && is_possible(limit.until))) log_.limit = limit;
  }

  void add(const format::Errand& errand) {
    if (errand.after != 0) return log_.errand_order.push_back(errand);
    Details::pack(format::Record::of(errand), next_details_[thread_]);
  }

  void add(const format::Tally& tally) {
    if (check(tally.duration <= longest_time)) log_.threads[thread_].tallies[tally.id] = tally;
  }

  void add(const format::Migration& moved) {
    if (check(moved.duration <= longest_time))
      log_.migrations += {moved.count, moved.bytes, to_duration(moved.duration)};
  }

  void add(const format::HipClock& clock) {
    if (check(clock.lead <= latest_time)) log_.hip_clock = clock;
  }

  void add(const format::Overhead& overhead) {
    if (check(overhead.begin <= latest_time && overhead.duration <= longest_time &&
              overhead.chore <= format::Chore::awaiting_room))
      log_.overheads.push_back(overhead);
  }

  void add(const format::MovedPages& moved) {
    const bool is_copy = format::Operation::copy_to_device <= moved.operation &&
                         moved.operation <= format::Operation::copy_on_device;
    if (check(is_copy && moved.begin <= latest_time << 4U && moved.duration <= longest_time))
      log_.moved_pages.push_back(moved);
  }

  void add(const format::Activity& activity) {
    const LoggedActivity told = std::exchange(next_activities_[thread_], {});
    const bool is_work =
        format::Operation::kernel <= activity.operation && activity.operation <= format::Operation::fill;
    if (check(is_work && activity.begin <= latest_time && activity.duration <= longest_time))
      log_.activities.push_back({activity, told.shape, told.graph_node});
  }

  void add(const format::Rank& rank) {
    if (check(rank.rank < (rank.size == 0 && rank.is_from_mpi == 0 ? most_ranks : rank.size) &&
              rank.size <= most_ranks))
      (rank.is_from_mpi != 0 ? log_.in_mpi : log_.launched_as) = rank;
  }

  void add(const format::Sample& sample) {
    if (check(sample.weight > 0 && sample.weight <= longest_time && sample.system_time <= sample.weight))
      log_.threads[thread_].samples.push_back(sample);
  }

  void add(const format::Preemption& preemption) {
    if (check(preemption.begin <= latest_time &&
              std::max(preemption.duration, preemption.delay) <= longest_time))
      log_.threads[thread_].preemptions.push_back(preemption);
  }

  void add(const format::CoreLoad& load) {
    if (check(std::max({load.duration, load.idle, load.throttled}) <= longest_time))
      log_.core_loads.push_back(load);
  }

  void add(const format::Wait& wait) {
    if (accept(wait.begin, wait.duration)) log_.threads[thread_].waits.push_back(wait);
  }

  void add(const format::Task& task) {
    // A device may count from 1970.
    if (check(task.queued <= latest_time << 4U && task.delay <= longest_time &&
              task.duration <= longest_time))
      tasks_.emplace_back(task.command, task);
  }

  void add(const format::Call& record) {
    std::string& details = next_details_[thread_];
    if (accept(record.begin, record.duration)) {
      log_.threads.try_emplace(thread_);
      last_calls_[thread_] = log_.calls.size();
      log_.calls.push_back({record, thread_, log_.details.add(details)});
    }
    details.clear();
  }

  void add(const format::LaunchGroup& group) {
    const auto last = last_calls_.extract(thread_);
    if (!last || !check(group.size <= most_ranks)) return;
    Details& details = log_.calls[last.mapped()].details;
    details = log_.details.with(details, format::Record::of(group));
  }

  ProcessLog& log_;
  Field thread_ = 0;
  std::vector<std::pair<Field, format::Task>> tasks_;
  std::unordered_map<Field, std::string> next_details_;
  std::unordered_map<Field, std::size_t> last_calls_;
  std::unordered_map<Field, LoggedActivity> next_activities_;
};

std::vector<format::Exec> without_failures(std::vector<format::Exec> attempts) {
  std::ranges::stable_sort(attempts, {}, &format::Exec::time);
  std::vector<format::Exec> execs;
  for (const format::Exec& attempt : attempts) {
    if (attempt.program != 0) {
      execs.push_back(attempt);
    } else if (const auto last =
                   std::ranges::find(execs.rbegin(), execs.rend(), attempt.pid, &format::Exec::pid);
               last != execs.rend()) {
      execs.erase(std::next(last).base());
    }
  }
  return execs;
}

}  // namespace

std::vector<Field> LoggedCall::wait_list() const {
  std::vector<Field> handles;
  for (const format::Record& record : details.all()) {
    if (record.kind == Kind::wait_list) handles.push_back(record.as<format::WaitList>().handle);
  }
  return handles;
}

std::string_view ProcessOutline::text(Field id) const {
  const auto found = texts.find(id);
  return found == texts.end() ? std::string_view{} : found->second;
}

ProcessOutline ProcessLog::outline() const {
  ProcessOutline result = static_cast<const ProcessOutline&>(*this);
  result.texts = {};
  for (const Field id : {process.host, process.program}) result.texts[id] = text(id);
  for (const format::Exec& exec : execs) result.texts[exec.program] = text(exec.program);
  for (const format::Notice& notice : notices) result.texts[notice.detail] = text(notice.detail);
  for (const auto& [number, thread] : threads) {
    for (const format::Sample& sample : thread.samples) {
      if (sample.state == format::State::running) result.cpu_time += to_duration(sample.weight);
    }
  }
  result.device_tasks = tasks.size() + activities.size();
  result.has_untimed_directives = std::ranges::any_of(calls, [&](const LoggedCall& call) {
    return call.has(format::call_is_directive) && call.command().id != 0 &&
           tasks.find(call.command().id) == nullptr;
  });
  result.is_torchrun = std::ranges::any_of(
      texts, [](const auto& text) { return text.second.ends_with("/torch/distributed/run.py"); });
  result.joins_collectives =
      std::ranges::any_of(
          texts,
          [](const auto& text) { return text.second.starts_with(frame_names::host_collective_prefix); }) ||
      std::ranges::any_of(calls, [](const LoggedCall& call) { return call.details.has(Kind::launch_group); });
  return result;
}

std::string ProcessOutline::program() const {
  return std::filesystem::path{text(process.program)}.filename();
}

ProcessLog read_process_log(const std::filesystem::path& file) {
  ProcessLog log{{.file = file}};
  Reader reader{log};
  log.damage = format::read_records(
      file, [&](const format::Record& record, std::string_view bytes) { reader.read(record, bytes); });
  std::move(reader).finish();
  sort_runs(log.calls, {}, [](const LoggedCall& call) { return std::pair{call.begin, ~call.duration}; });
  std::ranges::stable_sort(log.queues, {}, &format::Queue::time);
  std::ranges::stable_sort(log.overheads, {}, &format::Overhead::begin);
  log.execs = without_failures(std::move(log.execs));
  return log;
}

ProcessLog read_stacks(const std::filesystem::path& file) {
  constexpr std::array kinds{Kind::process, Kind::text,         Kind::module,
                             Kind::frame,   Kind::python_frame, Kind::alive};
  ProcessLog log{{.file = file}};
  Reader reader{log};
  format::read_records(file, [&](const format::Record& record, std::string_view bytes) {
    if (std::ranges::count(kinds, record.kind) > 0) reader.read(record, bytes);
  });
  return log;
}

}  // namespace hetscope::recording

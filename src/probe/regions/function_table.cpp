#include "probe/regions/function_table.hpp"

#include <cstdlib>
#include <span>

#include "format/region_records.hpp"

namespace hetscope::probe {
namespace {

/// Timing a shorter function would add over 3% to it.
constexpr Duration shortest_timed = 1us;
constexpr std::uint16_t deepest = 512;

}  // namespace

FunctionTable* FunctionTable::create(ThreadLog& log) {
  const KeepErrno keep;
  auto* table = map_zeroed<FunctionTable>();
  if (table == nullptr) return nullptr;
  const char* throttle = std::getenv(format::throttle_variable);
  table->log_ = &log;
  table->current_ = table->nodes_.data();
  table->current_->callees_below = ~Address{0};
  table->may_throttle_ = throttle == nullptr || std::string_view{throttle} != "0";
  table->size_ = 1;
  table->start_ = now();
  table->start_ticks_ = read_ticks();
  log.functions.store(table, std::memory_order_release);
  has_instrumented_functions = true;
  return table;
}

FunctionTable::Node* FunctionTable::enter_new(Address function, Place place) {
  drop_abandoned(place);
  if (Node* known = unseen_depth_ == 0 ? find(function) : nullptr) return known;
  const std::size_t size = size_.load(relaxed);
  if (unseen_depth_ > 0 || size == nodes_.size() || current_->depth == deepest) {
    if (unseen_depth_++ == 0) first_unseen_ = place;
    add(unseen_visits_, 1);
    return nullptr;
  }

  const KeepErrno keep;
  const Busy busy{log_};
  const Code code = describe_code(function);
  Node& node = nodes_[size];
  node.function = function;
  node.context = context();
  node.caller = current_;
  node.next = std::exchange(bucket_of(function), &node);
  node.depth = current_->depth + 1;
  node.stack = log_->unwinder.here(log_->stack).id;
  node.entry = intern_frame({.address = code.address, .module = code.module});
  node.first_visit = now();
  size_.store(size + 1, std::memory_order_release);
  return &node;
}

/// longjmp, and Clang's exceptions, leave functions without a word. Those lay no higher in the stack than
/// what is entered now, or in the very same place.
void FunctionTable::drop_abandoned(Place place) {
  const auto is_on_stack = [&](Place own) {
    return own.stack_pointer >= log_->stack.bottom && own.stack_pointer < log_->stack.top;
  };
  if (!is_on_stack(place) ||
      (unseen_depth_ > 0 && place != first_unseen_ && place.stack_pointer <= current_->place.stack_pointer))
    return;
  unseen_depth_ = 0;
  const Node* survivor = current_;
  for (const Node* node = current_; node->caller != nullptr; node = node->caller) {
    if (node->place == place || (is_on_stack(node->place) && lies_outside(*node, place)))
      survivor = node->caller;
  }
  abandon_up_to(survivor);
}

void FunctionTable::leave_unexpected(Address function) {
  if (unseen_depth_ > 0) {
    --unseen_depth_;
    return;
  }
  const Node* node = current_;
  while (node != nullptr && node->function != function) node = node->caller;
  if (node == nullptr) return;
  abandon_up_to(node);
  close_current();
}

void FunctionTable::abandon_up_to(const Node* caller) {
  while (current_ != caller) {
    ++current_->abandoned;
    close_current();
  }
}

void FunctionTable::throttle_if_short(Node& node) const {
  const double mean = static_cast<double>(node.ticks.load(relaxed)) * nanoseconds_per_tick() /
                      static_cast<double>(std::max<std::int64_t>(node.visits.load(relaxed), 1));
  if (may_throttle_ && node.visits.load(relaxed) > 0 && mean < static_cast<double>(shortest_timed.count()))
    node.is_throttled.store(true, relaxed);
}

double FunctionTable::nanoseconds_per_tick() const {
  return static_cast<double>((now() - start_).count()) /
         static_cast<double>(std::max<std::int64_t>(read_ticks() - start_ticks_, 1));
}

void FunctionTable::start_over() {
  unseen_visits_ = written_unseen_visits_ = 0;
  for (Node& node : std::span{nodes_}.first(size_)) {
    node.visits = node.written_sum = 0;
    node.abandoned = 0;
    node.ticks = node.ticks < 0 ? -read_ticks() : 0;
    node.is_written = false;
  }
}

void FunctionTable::write_changes(EventsFile& file, Field thread) {
  const auto write = [&](const auto& record) { file.add(thread, format::Record::of(record)); };
  const auto id_of = [&](const Node* node) { return static_cast<Field>(node - nodes_.data()); };
  const double scale = nanoseconds_per_tick();
  for (Node& node : std::span{nodes_}.first(size_.load(std::memory_order_acquire)).subspan(1)) {
    if (!std::exchange(node.is_written, true)) {
      write(format::Function{field(std::max(node.first_visit, log_->started)), id_of(&node),
                             id_of(node.caller), field(node.stack), field(node.entry)});
    }
    const std::int64_t visits = node.visits.load(relaxed);
    std::int64_t ticks = node.ticks.load(relaxed);
    if (ticks < 0) ticks = std::max<std::int64_t>(ticks + read_ticks(), 0);
    const std::uint32_t abandoned = node.abandoned.load(relaxed);
    if (const std::int64_t sum = visits + ticks + abandoned; sum == std::exchange(node.written_sum, sum))
      continue;
    write(format::Tally{id_of(&node), static_cast<Field>(visits),
                        static_cast<Field>(static_cast<double>(ticks) * scale),
                        Field{node.is_throttled.load(relaxed)}, abandoned});
  }
  if (const std::int64_t unseen = unseen_visits_.load(relaxed);
      unseen != std::exchange(written_unseen_visits_, unseen))
    write(format::Tally{.visits = static_cast<Field>(unseen)});
}

}  // namespace hetscope::probe

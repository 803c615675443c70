#include "importers/recording/mpi/communicators.hpp"

namespace hetscope::recording {

void Group::add(const format::Members& run) {
  runs_[size_] = run;
  size_ += run.count;
  fingerprint_ = mix(fingerprint_, run.first, run.stride, run.count);
}

std::optional<Field> Group::in_world(Field rank) const {
  if (rank >= size_) return std::nullopt;
  const auto& [first, run] = *std::prev(runs_.upper_bound(rank));
  const Field found = run.first + ((rank - first) * run.stride);
  return found != format::unknown_rank ? std::optional{found} : std::nullopt;
}

SharedCommunicator CommunicatorNames::name(const format::Communicator& made, const SharedCommunicator& parent,
                                           std::span<const format::Record> following) {
  NamedCommunicator result;
  if (made.life == format::Life::copied) {
    if (!parent) return nullptr;
    result = *parent;
  }
  for (const format::Record& record : following) {
    if (record.kind != format::Kind::members) break;
    const auto run = record.as<format::Members>();
    (run.is_remote != 0 ? result.remote : result.own).add(run);
  }
  // The two sides of an inter-communicator see its groups the other way round.
  const Field groups = result.own.fingerprint() + result.remote.fingerprint();
  const Field kind = mix(job_, parent ? parent->name : 0, groups, made.tag);
  result.name = mix(kind, made_before_[kind]++);
  return std::make_shared<const NamedCommunicator>(std::move(result));
}

}  // namespace hetscope::recording

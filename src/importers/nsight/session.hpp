#pragma once

#include <unordered_map>

#include "importers/correlated/document.hpp"
#include "importers/files/database.hpp"

namespace hetscope::nsight {

using correlated::Document;

/// Nsight's id of a thread or a process: 24 bits for each, below those of the machine.
struct GlobalId {
  std::int64_t bits = 0;

  [[nodiscard]] std::int64_t process() const { return bits >> 24 & 0xFFFFFF; }
  [[nodiscard]] Document::ThreadKey thread() const { return {process(), bits & 0xFFFFFF}; }
};

/// An export while it is read.
struct Session {
  const Database& database;
  Health& health;
  std::unordered_map<std::int64_t, std::string> strings;
  std::map<std::int64_t, Document> processes;

  [[nodiscard]] std::string_view string(std::int64_t id) const {
    const auto found = strings.find(id);
    return found == strings.end() ? std::string_view{} : found->second;
  }
  Document& process(GlobalId id) { return processes[id.process()]; }
};

inline Interval time_of(const Fields& row) {
  return correlated::nanoseconds(row["start"], row["end"]);
}

/// A table of call chains, as paths in `tree`.
class CallChains {
 public:
  CallChains(const Session& session, std::string_view table, CallTree& tree);

  /// The program's part of it; none if the table lacks it.
  [[nodiscard]] PathId callers(std::int64_t id) const;
  /// The same, and then the library that it ends in, if that is a driver's or the profiler's.
  [[nodiscard]] PathId whole(std::int64_t id) const;

 private:
  std::unordered_map<std::int64_t, std::pair<PathId, PathId>> chains_;
};

void read_host(Session& session);
void read_devices(Session& session);
void read_mpi(Session& session);

}  // namespace hetscope::nsight

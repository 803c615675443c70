#include "trace/health.hpp"

#include <algorithm>

namespace hetscope {

void Health::explain(Anomaly anomaly, std::string note, std::uint64_t times) {
  count(anomaly, times);
  if (times > 0 && std::ranges::find(notes_, note) == notes_.end()) notes_.push_back(std::move(note));
}

Health& Health::operator+=(const Health& other) {
  for (const AnomalyInfo& info : anomalies) count(info.anomaly, other[info.anomaly]);
  for (const std::string& note : other.notes_) {
    if (std::ranges::find(notes_, note) == notes_.end()) notes_.push_back(note);
  }
  return *this;
}

}  // namespace hetscope

#include <fmt/format.h>
#include <map>

#include "analysis/index/named_paths.hpp"
#include "analysis/rules/rules.hpp"
#include "analysis/rules/support/transfers.hpp"
#include "analysis/thresholds.hpp"
#include "vendors/frame_names.hpp"

namespace hetscope::rules {

Candidates exposed_transfers(const Evidence& evidence) {
  std::map<std::string_view, std::vector<PathId>> by_name;
  for (const PathId path : evidence.paths.ids()) {
    if (evidence.all(path, Activity::transfer) > Duration{})
      by_name[evidence.paths.frame(path).name].push_back(path);
  }
  Candidates candidates;
  for (const auto& [name, paths] : by_name)
    add_if_costly(evidence, {.change = cutting(paths, Activity::transfer)}, candidates);
  return candidates;
}

bool only_block(const Evidence& evidence, const Candidate& candidate) {
  return evidence.pattern(host_synchronous_offload.info).instances.contains(candidate.path) &&
         !evidence.pattern(late_transfer.info).instances.contains(candidate.path);
}

std::string advise_on_transfer(const Facts& facts) {
  const Cost copies = facts.visits(Activity::transfer);
  const bool is_between_devices = facts.share_below(frame_names::peer_copy) > thresholds::telling_share;
  std::string evidence =
      facts.stays_on_device && !is_between_devices
          ? facts.times(Activity::transfer, "copy or fill on the device", "copies or fills on the device")
          : facts.times(Activity::transfer, "copy", "copies");
  if (copies.bytes > 0 && copies.time > Duration{}) {
    const double seconds = std::chrono::duration<double>{copies.time}.count();
    evidence += fmt::format("; that moves {} at {}", format_bytes(copies.bytes),
                            format_rate(static_cast<double>(copies.bytes) / seconds, "B/s"));
  }
  const auto is_mapped = [&](PathId path) {
    return passes(facts.evidence.paths, path, frame_names::compute_construct);
  };
  std::string_view step =
      "Keep the data on the device, or copy it in parts on a second stream while kernels run.";
  if (is_between_devices) {
    step =
        "Check that the devices have peer access to each other, and copy on a second stream while kernels "
        "run.";
  } else if (facts.stays_on_device) {
    step = "Work in place, or let the kernel that needs the data write it.";
  } else if (copies.count >= thresholds::fewest_rounds &&
             facts.share_where(is_mapped) > thresholds::telling_share) {
    step =
        "The construct copies its data each time that it runs: keep the data on the device with a data "
        "region around the loop, and update only what the host changes.";
  } else if (copies.bytes > 0 && copies.bytes <= copies.count * thresholds::small_copy_bytes) {
    step = "So small a copy is mostly its fixed cost: keep the data on the device, or copy it less often.";
  } else if (facts.share_below(frame_names::pageable_copy) > thresholds::telling_share) {
    step = "The host memory is pageable: pin it, which makes a copy faster and lets it overlap with kernels.";
  }
  return fmt::format("{}. {}{}", evidence, step, facts.imbalance());
}

}  // namespace hetscope::rules

#include <fmt/format.h>
#include <algorithm>

#include "analysis/index/named_paths.hpp"
#include "analysis/rules/support/facts.hpp"
#include "analysis/thresholds.hpp"
#include "base/cpp_names.hpp"

namespace hetscope::rules {

double Facts::share_where(const std::function<bool(PathId)>& test) const {
  Duration time{};
  for (const Change::Cut& cut : candidate.change.cuts) {
    if (test(cut.path)) time += evidence.all(cut.path, cut.activity);
  }
  return ratio(time, total);
}

double Facts::share_in_calls(std::initializer_list<Meaning> meanings) const {
  return share_where([&](PathId path) { return std::ranges::count(meanings, evidence.meanings[path]) > 0; });
}

double Facts::share_below(std::span<const std::string_view> parts) const {
  return share_where([&](PathId path) { return passes(evidence.paths, path, parts); });
}

Cost Facts::visits(Activity activity) const {
  Cost sum;
  for (const Change::Cut& cut : candidate.change.cuts) {
    if (cut.activity == activity) sum += evidence.visits[cut.path];
  }
  return sum;
}

std::string Facts::times(Activity activity, std::string_view one, std::string_view many) const {
  const Cost tasks = visits(activity);
  if (tasks.count <= 1) return fmt::format("One {} takes {}", one, format_time(tasks.time));
  Duration longest{};
  for (const Change::Cut& cut : candidate.change.cuts)
    longest = std::max(longest, evidence.longest[cut.path]);
  const Duration mean = tasks.time / static_cast<Duration::rep>(tasks.count);
  const std::string subject = fmt::format("{} {}{}", format_count(tasks.count), many, on_ranks());
  if (ratio(mean, longest) > thresholds::even_share)
    return fmt::format("{} take {} each", subject, format_time(mean));
  if (ratio(longest, tasks.time) < thresholds::majority)
    return fmt::format("{} take {} on average", subject, format_time(mean));
  return fmt::format("{} take {} in all, and one of them {}", subject, format_time(tasks.time),
                     format_time(longest));
}

std::string Facts::on_ranks() const {
  return evidence.report.ranks > 1 ? fmt::format(" on {} ranks", evidence.report.ranks) : "";
}

std::string Facts::imbalance() const {
  const auto others = static_cast<Duration::rep>(evidence.report.ranks) - 1;
  if (others < 1 || evidence.report.contention ||
      busiest.time <= thresholds::imbalance_factor * (total - busiest.time) / others)
    return "";
  // A root that serves the others has most of the messages, however even the work is.
  const bool is_work = share_in_calls({Meaning::communicate}) <= thresholds::majority;
  return fmt::format(" Rank {} has {:.0f}% of it{}.", busiest.rank, 100 * ratio(busiest.time, total),
                     is_work ? ": rebalance the ranks" : "");
}

std::string in_a_row(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != words.data()) text += &word == &words.back() ? " and " : ", ";
    text += word;
  }
  return text;
}

std::string short_name(std::string_view name) {
  return elide_templates(without_signature(name), 0);
}

}  // namespace hetscope::rules

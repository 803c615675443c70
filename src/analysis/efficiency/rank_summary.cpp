#include "analysis/efficiency/rank_summary.hpp"

#include <algorithm>
#include <span>
#include "analysis/thresholds.hpp"

namespace hetscope {
namespace {

struct Member {
  std::int64_t rank;
  ByUse<double> shares;
};
using Members = std::span<Member>;

void sort_by(Members members, std::size_t use) {
  std::ranges::sort(members, {},
                    [use](const Member& one) { return std::pair{one.shares.at(use), one.rank}; });
}

struct Division {
  double gap = 0;
  std::size_t use = 0;
  std::size_t place = 0;
};

/// At the widest gap in any use, of those twice as wide as the middle half of the ranks on its larger side.
Division find_cut(Members members) {
  Division best;
  for (std::size_t use = 0; use < use_keys.size(); ++use) {
    sort_by(members, use);
    const auto scatter = [use](Members side) {
      return side[side.size() * 3 / 4].shares.at(use) - side[side.size() / 4].shares.at(use);
    };
    for (std::size_t place = 1; place < members.size(); ++place) {
      const double gap = members[place].shares.at(use) - members[place - 1].shares.at(use);
      // The smaller side may be a few outliers, or hold more groups.
      const Members larger = 2 * place >= members.size() ? members.first(place) : members.subspan(place);
      if (gap > best.gap &&
          gap >= std::max(thresholds::least_gap, thresholds::gap_scatters * scatter(larger)))
        best = {gap, use, place};
    }
  }
  return best;
}

std::vector<Members> split(Members all) {
  std::vector<Members> groups{all};
  for (std::size_t next = 0; next < groups.size() && groups.size() < thresholds::most_groups;) {
    const Members members = groups[next];
    const Division cut = find_cut(members);
    if (cut.place == 0) {
      ++next;
      continue;
    }
    sort_by(members, cut.use);
    groups[next] = members.first(cut.place);
    groups.push_back(members.subspan(cut.place));
  }
  return groups;
}

RankSummary::Group describe(Members members, std::size_t all) {
  RankSummary::Group group{.are_outliers = members.size() <=
                                           std::max<std::size_t>(all / thresholds::ranks_per_outlier, 1)};
  for (const Member& member : members) {
    group.ranks.push_back(member.rank);
    for (std::size_t use = 0; use < use_keys.size(); ++use)
      group.shares.at(use) += member.shares.at(use) / static_cast<double>(members.size());
  }
  std::ranges::sort(group.ranks);
  return group;
}

}  // namespace

std::optional<RankSummary> summarise_ranks(const RunCycles& cycles) {
  if (cycles.processes.size() < thresholds::fewest_ranks) return {};
  std::vector<Member> members;
  for (const ProcessCycles& process : cycles.processes) {
    Member& member = members.emplace_back(Member{process.rank, {}});
    std::ranges::transform(process.times, member.shares.begin(),
                           [&](Duration time) { return ratio(time, process.total()); });
  }
  RankSummary summary;
  for (std::size_t use = 0; use < use_keys.size(); ++use) {
    sort_by(members, use);
    summary.spreads.at(use) = {members.front().shares.at(use),
                               members[(members.size() - 1) / 2].shares.at(use),
                               members.back().shares.at(use), members.front().rank, members.back().rank};
  }
  for (const Members group : split(members)) summary.groups.push_back(describe(group, members.size()));
  std::ranges::sort(summary.groups, {}, [](const RankSummary::Group& group) {
    return std::pair{-std::ssize(group.ranks), group.ranks.front()};
  });
  return summary;
}

}  // namespace hetscope

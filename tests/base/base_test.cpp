#include <bitset>

#include "base/cpp_names.hpp"
#include "base/equal_shares.hpp"
#include "base/extents.hpp"
#include "base/interval_set.hpp"
#include "base/sorted_map.hpp"
#include "support/property.hpp"

namespace hetscope {
namespace {

using test::pick;

TEST(CppNames, ASyclKernelIsNamedAfterItsType) {
  for (const auto& [symbol, name] :
       {std::pair{"_ZTSZ4mainE5Saxpy", "main::Saxpy"},
        {"_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_E9Decrement", "main::Decrement"},
        {"_ZTSZN6solver6smoothERN4sycl3_V15queueEPfEUlNS1_2idILi1EEEE_", "solver::smooth::{lambda#1}"},
        {"_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EN6solver5ScaleEEE",
         "solver::Scale"},
        {"_ZTSN4sycl3_V16detail19__pf_kernel_wrapperIZ4mainE5SaxpyEE", "main::Saxpy"},
        {"_Z5saxpyIfEvPT_", "saxpy<float>"}})
    EXPECT_EQ(name_of_kernel_symbol(symbol), name);
}

TEST(SortRuns, AgreesWithAStableSort) {
  test::for_all([] {
    using Row = std::pair<int, int>;
    std::vector<Row> rows;
    const int disorder = pick(0, 50);
    for (int left = pick(0, 200); left > 0; --left) rows.emplace_back(pick(0, disorder) - (left / 2), left);
    std::vector<Row> expected = rows;
    std::ranges::stable_sort(expected, {}, &Row::first);
    sort_runs(rows, {}, &Row::first);
    RC_ASSERT(rows == expected);
  });
}

TEST(CppNames, LoseTheirSignature) {
  for (const auto& [whole, bare] : std::initializer_list<std::pair<const char*, const char*>>{
           {"void ns::f<int>(int) const", "ns::f<int>"},
           {"std::pair<int, int> f<a<b> >(c (*)(int))", "f<a<b> >"},
           {"Vec::operator<(Vec const&)", "Vec::operator<"},
           {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda(int)#1}::operator()"},
           {"name[abi:cxx11]()", "name"},
           {"Memcpy DtoH (Device -> Pageable)", "Memcpy DtoH (Device -> Pageable)"}}) {
    EXPECT_EQ(without_signature(whole), bare);
  }
  EXPECT_EQ(demangle("_ZN2ns1fEi"), "ns::f(int)");
  EXPECT_EQ(demangle("f"), "f");  // not the type float
}

TEST(IntervalSet, AgreesWithCountingTicks) {
  test::for_all([] {
    const auto pick_interval = [] {
      return Interval{Time{Duration{pick(0, 64)}}, Time{Duration{pick(0, 64)}}};
    };
    const auto ticks_of = [](const std::vector<Interval>& intervals) {
      std::bitset<64> ticks;
      for (const Interval interval : intervals) {
        for (Time time = interval.begin; time < interval.end; ++time)
          ticks.set(time.time_since_epoch().count());
      }
      return ticks;
    };
    std::vector<Interval> intervals(pick(0, 5));
    std::ranges::generate(intervals, pick_interval);
    const IntervalSet set{intervals};
    const Interval range = pick_interval();
    RC_ASSERT(static_cast<std::size_t>(set.overlap(range).count()) ==
              (ticks_of(intervals) & ticks_of({range})).count());
    RC_ASSERT(ticks_of(set.gaps(range)) == (~ticks_of(intervals) & ticks_of({range})));
  });
}

TEST(Search, FindsThePartitionPointWhereverTheLastSearchEnded) {
  test::for_all([] {
    std::vector<int> rows(static_cast<std::size_t>(pick(0, 300)));
    for (int& row : rows) row = pick(0, 100);
    std::ranges::sort(rows);
    for (int search = 0; search < 20; ++search) {
      const auto some = std::span<const int>{rows}.first(pick(0, static_cast<int>(rows.size())));
      const int wanted = pick(-1, 101);
      RC_ASSERT(count_leading(some, [&](int row) { return row < wanted; }) ==
                static_cast<std::size_t>(std::ranges::lower_bound(some, wanted) - some.begin()));
    }
  });
}

TEST(SortedMap, AgreesWithAMapInWhichTheLastEntryCounts) {
  test::for_all([] {
    std::vector<std::pair<int, int>> entries;
    std::map<int, int> expected;
    for (int value = pick(0, 60); value > 0; --value)
      expected[entries.emplace_back(pick(0, 30), value).first] = value;
    SortedMap<int, int> map{entries};
    const int erased = pick(0, 30);
    map.erase({erased});
    expected.erase(erased);
    RC_ASSERT(map.size() == expected.size());
    for (int key = -1; key <= 31; ++key)
      RC_ASSERT((map.find(key) == nullptr ? 0 : *map.find(key)) ==
                (expected.contains(key) ? expected[key] : 0));
  });
}

TEST(EqualShares, AgreeWithDividingEachTimeInTurn) {
  test::for_all([] {
    EqualShares shares;
    std::map<std::size_t, Duration> expected;
    for (std::size_t step = 0; step < 200; ++step) {
      const int action = expected.empty() ? 0 : pick(0, 6);
      const auto some =
          std::next(expected.begin(), pick(0, std::max(static_cast<int>(expected.size()) - 1, 0)));
      if (action <= 1) {
        shares.add(step);
        expected[step];
      } else if (action == 2) {
        RC_ASSERT(shares.remove(some->first).count() == some->second.count());
        expected.erase(some);
      } else if (action == 3) {
        RC_ASSERT(shares.collect(some->first).count() == std::exchange(some->second, {}).count());
      } else {
        Duration time{pick(0, 100)};
        shares.divide(time);
        for (auto left = std::ssize(expected); auto& [taker, sum] : expected) {
          sum += time / left;
          time -= time / left--;
        }
      }
    }
  });
}

TEST(Extents, NeverOverlapAndGrowOnlyIfNoGapHoldsThem) {
  test::for_all([] {
    Extents extents;
    std::map<std::size_t, std::size_t> taken;
    for (int step = 0; step < 100; ++step) {
      if (!taken.empty() && pick(0, 2) == 0) {
        const auto own = std::next(taken.begin(), pick(0, static_cast<int>(taken.size()) - 1));
        RC_ASSERT(extents.give_back(own->first) == own->second - own->first);
        taken.erase(own);
        continue;
      }
      const auto size = static_cast<std::size_t>(pick(1, 9));
      const auto [begin, end] = extents.take(size);
      std::size_t reach = 0;
      bool has_gap = false;
      for (const auto& [from, to] : taken) {
        RC_ASSERT(end <= from || to <= begin);
        has_gap |= from - std::exchange(reach, to) >= size;
      }
      RC_ASSERT(end - begin == size && (has_gap ? end < reach : begin == reach));
      taken[begin] = end;
    }
  });
}

}  // namespace
}  // namespace hetscope

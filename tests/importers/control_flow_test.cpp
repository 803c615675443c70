#include "importers/symbols/control_flow.hpp"

#include <gmock/gmock.h>

namespace hetscope {
namespace {

using testing::ElementsAre;
using Addresses = std::vector<std::uint64_t>;

Instruction plain() {
  return {};
}
Instruction branch(std::uint64_t target) {
  return {.target = target};
}
Instruction jump(std::uint64_t target) {
  return {.target = target, .falls_through = false};
}
Instruction leave() {
  return {.falls_through = false};
}

/// An instruction's address is its index.
std::vector<Addresses> loops_in(std::vector<Instruction> code) {
  for (std::size_t index = 0; index < code.size(); ++index) code[index].address = index;
  std::vector<Addresses> loops;
  for (const MachineLoop& loop : find_loops(code)) loops.push_back(loop.addresses);
  return loops;
}

TEST(ControlFlow, GivesOuterLoopsBeforeInnerOnes) {
  EXPECT_THAT(loops_in({plain(), plain(), plain(), branch(2), branch(1), leave()}),
              ElementsAre(Addresses{1, 2, 3, 4}, Addresses{2, 3}));
}

TEST(ControlFlow, TellsALoopThatCanSkipMuchOfItsBody) {
  const auto skips_to = [](std::uint64_t target) {
    std::vector code{plain(), branch(target), plain(),   plain(), plain(),
                     plain(), plain(),        branch(1), leave()};
    for (std::size_t index = 0; index < code.size(); ++index) code[index].address = index;
    return find_loops(code).at(0).traits.skips_body;
  };
  EXPECT_TRUE(skips_to(7));
  EXPECT_FALSE(skips_to(3));
}

TEST(ControlFlow, AJumpBackFromRareCodeIsNoLoop) {
  EXPECT_THAT(loops_in({branch(3), plain(), leave(), plain(), jump(1)}), ElementsAre());
}

TEST(ControlFlow, ALoopHoldsItsRareCodeButNotWhatLiesBetween) {
  EXPECT_THAT(loops_in({plain(), branch(4), branch(1), leave(), plain(), jump(2)}),
              ElementsAre(Addresses{1, 2, 4, 5}));
}

TEST(ControlFlow, ALoopMayHaveTwoEntries) {
  EXPECT_THAT(loops_in({branch(2), plain(), plain(), branch(1), leave()}), ElementsAre(Addresses{1, 2, 3}));
}

TEST(ControlFlow, FollowsTheCasesOfASwitch) {
  const Instruction by_table{.falls_through = false, .is_indirect_jump = true};
  EXPECT_THAT(loops_in({plain(), branch(5), by_table, jump(1), jump(1), leave()}),
              ElementsAre(Addresses{1, 2, 3, 4}));
}

}  // namespace
}  // namespace hetscope

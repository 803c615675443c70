#include <gmock/gmock.h>

#include "importers/load.hpp"
#include "support/answers.hpp"
#include "support/scratch.hpp"

namespace hetscope::test {
namespace {

using testing::HasSubstr;

class Installed : public testing::Test {
 protected:
  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "a sanitizer's build is not for installing";
#endif
  }

  /// Stops at the first failure. `hetscope` is the one in "my tools", not the build's.
  std::string run(const std::string& lines) {
    const Outcome outcome = scratch.run(R"(set -e -o pipefail
      PATH="$PWD/my tools/bin:$BUILD/examples:$PROGRAMS/mpi:/usr/bin:/bin"
      install_and_move() { cmake --install $BUILD --prefix $PWD/first >&2; mv first 'my tools'; }
      record_and_report() {
        hetscope record -o run -- early_wait >&2
        hetscope report run --json | jq -r '.totals.kernels > 0 and .health.unrecorded_program == 0'
      }
      )" + lines);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  Scratch scratch;
};

TEST_F(Installed, TreeCanBeMoved) {
  EXPECT_EQ(run("install_and_move; record_and_report"), "true\n");
}

TEST_F(Installed, TarballNeedsOnlyGlibc) {
  EXPECT_EQ(run(R"(cpack --config $BUILD/CPackConfig.cmake -G TGZ -B packages >&2
    mkdir 'my tools'; tar -xf packages/*.tar.gz -C 'my tools' --strip-components 1
    record_and_report
    hetscope machine --only host --seconds 0.001 >&2
    ldd 'my tools/bin/hetscope' | awk '/=>/ && !/my tools/ { print $1 }' | sort)"),
            "true\nlibc.so.6\nlibm.so.6\n");
}

TEST_F(Installed, DebianPackageNamesWhatItNeeds) {
  const std::string output = run(R"(cpack --config $BUILD/CPackConfig.cmake -G DEB -B packages >&2
    dpkg-deb --extract packages/*.deb root; mv root/usr 'my tools'
    record_and_report
    dpkg-deb --field packages/*.deb Depends)");
  EXPECT_THAT(output, testing::StartsWith("true\n"));
  EXPECT_THAT(output, HasSubstr("libdw1"));
}

TEST_F(Installed, HeadersAreFoundByCMakeThroughTheModuleFile) {
  scratch.write("user/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
    project(user C)
    find_package(hetscope 0.1 REQUIRED)
    add_executable(user main.c)
    target_link_libraries(user PRIVATE hetscope::headers))");
  scratch.write("user/main.c", R"(#include <hetscope/annotate.h>
    int main(void) { hetscope_range_begin("mine"); hetscope_range_end(); })");
  EXPECT_EQ(run(R"sh(cmake --install $BUILD --prefix $PWD/first >&2; mv first moved
    eval "$(MODULEPATH=$PWD/moved/share/modulefiles modulecmd bash load hetscope)"
    unset CPATH
    { cmake -S user -B objects -G Ninja && cmake --build objects; } >&2
    hetscope record -o run -- objects/user
    hetscope report run --json | jq '.callpaths[] | select(.path[-1] == "mine").visits')sh"),
            "1\n");
}

TEST_F(Installed, HasManualsAndCompletion) {
  EXPECT_THAT(run("install_and_move; cat 'my tools/share/man/man1/hetscope-record.1'"),
              testing::AllOf(HasSubstr(".TH HETSCOPE-RECORD"), HasSubstr("\\-\\-duration")));
  const auto completed = [&](const std::string& line) {
    return run("set +e; source 'my tools/share/bash-completion/completions/hetscope'; COMP_WORDS=(" + line +
               R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _hetscope; echo "${COMPREPLY[*]}")");
  };
  EXPECT_EQ(completed("hetscope re"), "record report\n");
  EXPECT_EQ(completed("hetscope record -o run --d"), "--delay --duration\n");
  EXPECT_EQ(completed("hetscope machine ex"), "export\n");
  EXPECT_EQ(completed("hetscope record -- ./solver --d"), "\n");
}

TEST_F(Installed, BuildsAWrapperForAnMpiThatItDoesNotKnow) {
  if (!std::filesystem::exists(BUILD_FOLDER "/tests/programs/mpi/ranks_mpich"))
    GTEST_SKIP() << "MPICH is not installed";
  // MPICH under another name is as foreign as any.
  scratch.write("site/mpicc", R"(#!/bin/sh
    exec cc $(pkg-config --cflags mpich) "$@" "$SCRATCH/site/libother.so.99" -Wl,-rpath,"$SCRATCH/site")");
  EXPECT_EQ(run(mpi_settings + R"sh(
    install_and_move; chmod +x site/mpicc
    LC_ALL=C sed 's/libmpich\.so\.12/libother.so.99/' "$(cc -print-file-name=libmpich.so.12)" >site/libother.so.99
    site/mpicc -w -D_GNU_SOURCE -I 'my tools/include' )sh" SOURCE_FOLDER
                               R"sh(/tests/programs/mpi/ranks.c -o ranks
    figures() {
      rm -rf run; hetscope record -o run -- mpirun.mpich -np 2 ./ranks messages >&2
      hetscope report run --json | jq -c '[.totals.p2p_messages, .health.unrecorded_api, .health.unmatched_message]'
    }
    figures; hetscope-build-mpi site/mpicc; figures
    site/mpicc -w -D_GNU_SOURCE -I 'my tools/include' )sh" SOURCE_FOLDER
                               R"sh(/tests/programs/mpi/epochs.c -o epochs
    hetscope record -o locks -- mpirun.mpich -np 2 ./epochs windows >&2)sh"),
            "[0,1,0]\nhetscope now records programs that use libother.so.99.\n[48,0,0]\n");
  const Trace trace = load_trace(std::vector{scratch / "locks"});
  const auto locks_exclusively = [](const Shard& shard) {
    return std::ranges::any_of(shard.remote_accesses, &RemoteAccess::is_exclusive);
  };
  EXPECT_FALSE(locks_exclusively(trace.shards.at(0)));
  EXPECT_TRUE(locks_exclusively(trace.shards.at(1)));
}

}  // namespace
}  // namespace hetscope::test

#pragma once

#include "trace/trace.hpp"

namespace hetscope {

/// What a thread learned from a call such as cudaEventQuery or MPI_Test.
enum class TestResult : std::uint8_t {
  no_test,
  unfinished,
  known,  ///< finished, as the thread had found before
  finished,
};

/// Empty if no test failed.
Table<CallId, TestResult> find_test_results(const Shard& shard);

}  // namespace hetscope

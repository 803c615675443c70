#pragma once

#include "support/facts.hpp"
#include "support/scratch.hpp"

namespace hetscope::test {

/// See the README there.
inline std::filesystem::path vendor_fixture(const std::string& name) {
  return SOURCE_FOLDER "/tests/fixtures/vendors/" + name;
}

/// The database of a fixture's SQL, followed by `more`.
inline std::filesystem::path make_database(Scratch& scratch, const std::string& fixture,
                                           const std::string& more = "") {
  scratch.write("make.sql", content_of(vendor_fixture(fixture)) + more);
  const Outcome outcome =
      scratch.run("rm -f trace.db; sqlite3 -bail -cmd 'PRAGMA synchronous = OFF' trace.db <make.sql");
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return scratch / "trace.db";
}

}  // namespace hetscope::test

#pragma once

#include <optional>

#include "vendors/mpi_abi.hpp"

// A program may start MPI by MPI_Init, by any number of sessions, or by both. With sessions alone it has no
// MPI_COMM_WORLD.

namespace hetscope::probe::mpi::world {

using mpi_abi::Word;

/// Stands for MPI_Init among the handles of sessions.
inline constexpr Word of_init = ~Word{0};

/// Whether MPI is running, and known.
bool is_open();
/// Returns whether it is the only one.
bool open(Word session);
/// Returns whether it was the last.
bool close(Word session);

/// All processes of the job, as a group that the caller must free.
std::optional<Word> group();

}  // namespace hetscope::probe::mpi::world

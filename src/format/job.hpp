#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "format/records.hpp"

// What a launcher tells a rank before MPI is initialised. Both `record` and the probe ask, so nothing here
// allocates or throws.

namespace hetscope::format {

/// FNV-1a, continued from `seed`.
constexpr Field fingerprint(std::string_view bytes, Field seed = 0xCBF29CE484222325U) {
  for (const char byte : bytes) seed = (seed ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return seed;
}

/// As much of a small file as fits; empty if it cannot be read.
template <std::size_t Size>
std::string_view read_into(std::array<char, Size>& buffer, const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t size = read(file, buffer.data(), buffer.size());
  close(file);
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

struct PlaceInJob {
  int rank = 0;
  int size = 0;
  Field job = 0;  ///< the same on all its ranks; 0 if the launcher gives nothing to tell jobs apart by
};

namespace detail {

inline int number_in(const char* variable) {
  const char* text = std::getenv(variable);
  int number = -1;
  if (text != nullptr) std::from_chars(text, text + std::strlen(text), number);
  return number;
}

inline Field job_named_by(std::initializer_list<const char*> variables) {
  Field job = 0;
  for (const char* variable : variables) {
    if (const char* text = std::getenv(variable)) job = fingerprint(text, job + 1);
  }
  return job;
}

/// Hydra names no job in the environment. But the proxy at the other end of PMI_FD has the address of mpirun
/// and the number of the process group among its arguments.
inline Field job_of_hydra() {
  ucred proxy{};
  socklen_t size = sizeof proxy;
  if (getsockopt(number_in("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0) return 0;
  std::array<char, 32> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/cmdline", proxy.pid);
  std::array<char, 1024> buffer{};
  const std::string_view words = read_into(buffer, path.data());
  Field job = 0;
  for (const std::string_view option : {"--control-port", "--pgid"}) {
    const std::size_t at = words.find(option);
    if (at == std::string_view::npos) return 0;
    const std::size_t end = std::min(words.find('\0', at + option.size() + 1), words.size());
    job = fingerprint({&words[at], end - at}, job + 1);
  }
  return job;
}

inline std::optional<PlaceInJob> place_by(const char* rank, const char* size, Field job) {
  const PlaceInJob place{number_in(rank), number_in(size), job};
  return place.rank >= 0 && place.rank < place.size ? std::optional{place} : std::nullopt;
}

}  // namespace detail

/// None unless Open MPI's mpirun, MPICH's or Slurm's srun started this process.
inline std::optional<PlaceInJob> place_in_job() {
  using namespace detail;
  // In this order, since mpirun may start its daemons with srun.
  if (const auto place =
          place_by("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
                   job_named_by({"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}))) {
    return place;
  }
  const Field step = job_named_by({"SLURM_JOB_ID", "SLURM_STEP_ID"});
  const bool is_hydra = std::getenv("MPI_LOCALRANKID") != nullptr;
  if (const auto place = place_by("PMI_RANK", "PMI_SIZE", is_hydra ? job_of_hydra() : step)) return place;
  if (std::getenv("SLURM_PTY_PORT") != nullptr) return std::nullopt;  // an interactive shell
  return place_by("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", step);
}

}  // namespace hetscope::format

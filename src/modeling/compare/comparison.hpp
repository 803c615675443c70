#pragma once

#include <array>
#include <map>

#include "base/progress.hpp"
#include "machine/profile.hpp"
#include "modeling/model.hpp"

// After Geiß, Hovi, Calotoiu and Wolf, "Validating the performance of GPU ports using differential
// performance models"; see docs/guides/compare.md.

namespace hetscope::modeling {

/// Of the port. For any metric, "faster" means better. Only a point can be undecided, and only a limit mixed.
enum class Judgement : std::uint8_t { faster, slower, equal, undecided, mixed };

inline constexpr auto verdict_names =
    std::to_array<std::string_view>({"faster", "slower", "equal", "undecided", "mixed"});

/// Two are equal if a difference of this share is ruled out.
inline constexpr double least_difference = 0.05;

inline std::string_view name_of(Judgement verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}

enum class Expectation : std::uint8_t { time, energy, efficiency };
inline constexpr auto expectation_names = std::to_array<std::string_view>({"time", "energy", "efficiency"});

/// Where the difference changes its sign along one parameter.
struct Crossing {
  std::size_t parameter = 0;
  Estimate place;
  bool port_wins_above = false;
};

/// Where the figures behind an efficiency come from: counted, simulated, declared, or for a total mixed.
struct WorkSources {
  std::string_view flops;
  std::string_view bytes;
};

/// Base and port along one parameter, with the others at the chosen point.
struct Chart {
  struct Stop {
    double value = 0;
    std::array<std::optional<Estimate>, 2> predicted;
    std::array<std::optional<Estimate>, 2> measured;
  };
  std::size_t parameter = 0;
  std::vector<Stop> stops;
};

/// One call path under one expectation. For that of efficiency, the base is the time that the port would take
/// at the base's hardware efficiency.
struct Difference {
  std::string callpath;
  std::set<std::string> kernels;  ///< that replace it in the port
  Expectation expectation = Expectation::time;
  Formula base_formula;  ///< over the comparison's parameters; of the last segment
  Formula port_formula;
  bool has_segments = false;

  /// At the chosen point. All are missing if one side cannot be predicted there.
  std::optional<Estimate> base;
  std::optional<Estimate> port;
  std::optional<Estimate> difference;
  std::optional<Judgement> verdict;
  std::string needs;         ///< what would decide an undecided verdict
  bool is_measured = false;  ///< both were measured there, and these are their measurements
  std::optional<std::array<double, 2>> efficiencies;  ///< the shares of their roofs
  WorkSources sources;

  std::vector<std::optional<Judgement>> at_largest;    ///< at each parameter's largest measured value
  std::vector<std::optional<Judgement>> by_parameter;  ///< as each grows without bound
  std::optional<Judgement> asymptotic;
  std::vector<Crossing> crossings;  ///< for each parameter, the most telling first
  std::vector<Chart> charts;        ///< if asked for

  [[nodiscard]] Formula formula() const { return port_formula.minus(base_formula); }
};

/// How far the whole could come if all that is ported took no time.
struct AmdahlLimit {
  double unported = 0;  ///< in the port
  double start_up = 0;  ///< of its devices, which is no part of that
  std::optional<double> limit;
  std::vector<std::pair<std::string, double>> paths;  ///< the largest first
};

struct Comparison {
  std::vector<std::string> parameters;
  Point at;
  std::array<std::string, expectation_names.size()> metrics;
  std::array<std::string, expectation_names.size()> units;
  std::array<std::string, expectation_names.size()> not_measured;  ///< why; empty if it is
  bool is_rate = false;  ///< more of what stands for the time is better
  bool adds_up = true;   ///< or else the total time has no figures
  std::vector<Difference> totals;
  std::vector<Difference> paths;  ///< by expectation, then from the best to the worst
  std::optional<AmdahlLimit> amdahl;
  std::vector<std::string> warnings;

  [[nodiscard]] const Difference* total(Expectation expectation) const;
  /// The paths with that verdict: the largest difference first, or if they are equal, the largest.
  [[nodiscard]] std::vector<const Difference*> ranked(Expectation expectation, Judgement verdict) const;
  [[nodiscard]] std::optional<double> speedup() const;
};

/// A name or call path of the base, and what the port calls it.
using Mapping = std::pair<std::string, std::string>;

struct Version {
  const Experiment* experiment = nullptr;
  const machine::Profile* machine = nullptr;
};

struct CompareOptions {
  std::map<std::string, double, std::less<>> at;  ///< by default, the largest values that both have
  std::vector<Mapping> mappings;
  std::optional<std::string> metric;  ///< in place of the time
  std::optional<bool> is_rate;        ///< by default, its name tells
  std::optional<machine::Figure> precision;
  bool makes_charts = false;
};

/// Throws std::invalid_argument if the options do not fit the experiments, and std::runtime_error if these do
/// not fit each other.
Comparison compare(Version base, Version port, const CompareOptions& options,
                   const Progress& progress = no_progress);

}  // namespace hetscope::modeling

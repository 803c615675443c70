#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/cycles.hpp"
#include "base/id.hpp"

namespace hetscope {

inline constexpr std::size_t most_parameters = 4;
/// Between the frames of a call path.
inline constexpr std::string_view path_joint = "->";

/// In place of a call path: the run as a whole, with its wall-clock time under any scaling.
inline constexpr std::string_view whole_run = "[run]";

/// Of recordings and traces: each call path's share of the wall-clock time; docs/reference/sweep-metrics.md.
inline constexpr std::string_view elapsed_metric = "elapsed";

/// A value for each parameter, in their order.
using Point = std::vector<double>;
using PointId = Id<struct PointTag>;

struct Statistics {
  double mean = 0;
  double median = 0;
  double minimum = 0;
  double maximum = 0;
  double deviation = 0;  ///< of the population, as Extra-P stores it
  std::size_t count = 0;
};

struct Measurement {
  PointId point;
  std::vector<double> values;         ///< finite, one per repetition
  std::optional<Statistics> summary;  ///< in place of the values, where a file keeps no more

  [[nodiscard]] Statistics statistics() const;
};

struct Series {
  std::string callpath;
  std::string metric;
  std::vector<Measurement> measurements;  ///< in the order of their points; some may be absent
};

/// Of a call path whose time is not work of its own, where the input says so.
enum class Role : std::uint8_t { wait, overlap };

/// How the values of a run's ranks and threads become one.
enum class Scaling : std::uint8_t {
  weak,           ///< their mean
  weak_threaded,  ///< the mean of those that are not zero
  strong          ///< their sum
};

/// What a recording or trace tells of its run, beyond the series.
struct RunFacts {
  Point point;
  std::string machine;  ///< empty if unknown
  std::size_t ranks = 1;
  std::size_t hosts = 1;
  Duration sample_period{};
  RunCycles cycles;                              ///< an early profile has no processes
  std::map<std::string, ByUse<Duration>> paths;  ///< the cycles of all ranks, by call path
  bool has_failed = false;
};

/// Measurements over a range of parameter values. The values of call paths are exclusive.
struct Experiment {
  std::vector<std::string> parameters;
  std::vector<Point> points;  ///< ascending
  std::vector<Series> series;
  std::map<std::string, Role, std::less<>> roles;         ///< by call path
  std::map<std::string, std::string, std::less<>> units;  ///< by metric, where known: "s", "B" or "J"
  std::optional<Scaling> scaling;                         ///< none if the input knows no ranks
  std::vector<std::string> warnings;
  /// The text columns of a table whose values begin the call paths. Such paths are no parts of one run.
  std::vector<std::string> variant_columns;
  bool has_rows = false;       ///< from which `--where` can choose
  std::vector<RunFacts> runs;  ///< none for a file of measurements; nor has that the three sets
  std::set<std::string, std::less<>> kernels;       ///< call paths
  std::set<std::string, std::less<>> device_calls;  ///< likewise: copies, memsets and calls of a device's API
  std::set<std::string, std::less<>> start_up;      ///< likewise: all in the calls that set a device up

  /// The one that all runs name; else empty.
  [[nodiscard]] std::string machine() const;
  [[nodiscard]] const Point& operator[](PointId point) const { return points[point.index()]; }
  /// "p=4, n=1000".
  [[nodiscard]] std::string describe(const Point& point) const;
};

/// "main->solve (time)".
std::string series_name(std::string_view callpath, std::string_view metric);

/// Throws FileError unless there are from one to `most_parameters` names, all different.
void check_parameters(const std::filesystem::path& file, const std::vector<std::string>& names);

/// Turns one rank's values into the sum over all, as strong scaling does where the input knows its ranks.
void multiply_by_processors(Experiment& experiment, std::size_t parameter);

/// Collects measurements in any order.
class ExperimentBuilder {
 public:
  /// The same arguments give the same measurement, which stays valid until the next call.
  Measurement& at(std::string_view callpath, std::string_view metric, const Point& point);
  /// Fills in the points and series of `experiment`, without empty measurements, and warns of series that
  /// lack some points. Series keep the order of their first mention.
  Experiment finish(Experiment experiment) &&;

 private:
  std::map<Point, PointId> points_;
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<Series> series_;
  std::size_t latest_ = 0;
};

}  // namespace hetscope

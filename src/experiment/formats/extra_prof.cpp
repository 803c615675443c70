// A profile of Extra-Prof, in MessagePack: ["EXTRA PROF", version, root, GPU counters?, further metrics?].

#include <nlohmann/json.hpp>

#include "base/cpp_names.hpp"
#include "base/limits.hpp"
#include "experiment/files/fault.hpp"
#include "experiment/formats/profiles.hpp"

namespace hetscope {
namespace {

using Json = nlohmann::json;

enum class Kind : std::uint8_t {
  plain,
  launch,
  kernel,
  copy,
  memset,
  synchronise,
  overhead,
  overlap,
  memory
};

/// Gives names to the places in a node's array.
class Node {
 public:
  explicit Node(const Json& fields) : fields_(fields) {}

  [[nodiscard]] const Json::array_t& children() const {
    return fields_.at(1).get_ref<const Json::array_t&>();
  }
  [[nodiscard]] bool is(Kind kind) const { return fields_.at(2) == static_cast<int>(kind); }
  [[nodiscard]] bool is_asynchronous() const { return (flags() & 1U) != 0 || is(Kind::kernel); }
  [[nodiscard]] bool is_overlap() const { return (flags() & 2U) != 0 || is(Kind::overlap); }
  /// The children of an overlap only name what ran meanwhile.
  [[nodiscard]] bool is_part_of_caller() const {
    return is_overlap() ? is(Kind::overlap) : !is_asynchronous();
  }

  /// With Extra-P's prefixes, since a launch and its kernel have one name.
  [[nodiscard]] std::string name() const {
    const std::string name = demangle(fields_.at(0).get<std::string>());
    if (is(Kind::launch)) return "LAUNCH " + name;
    return is(Kind::kernel) || is(Kind::copy) || is(Kind::memset) ? "GPU " + name : name;
  }

  /// One for each thread that came here.
  [[nodiscard]] std::vector<double> values(const Json::json_pointer& place) const {
    if (!fields_.contains(place)) return {};
    const Json& values = fields_.at(place);
    return values.is_array() ? values.get<std::vector<double>>() : std::vector{values.get<double>()};
  }

 private:
  [[nodiscard]] std::uint64_t flags() const {
    return fields_.at(3).get_ref<const Json::number_unsigned_t&>();
  }

  const Json& fields_;
};

struct Metric {
  std::string name;
  Json::json_pointer place;
  bool is_inclusive = false;
  std::string_view unit;
  double per_unit = 1;
};

std::vector<Metric> metrics_of(const Json& file) {
  using Place = Json::json_pointer;
  std::vector<Metric> metrics{
      {"time", Place{"/4"}, true, "s", 1e9}, {"visits", Place{"/5"}}, {"bytes", Place{"/6"}, false, "B"}};
  for (std::size_t i = 0; file.size() > 3 && i < file[3].size(); ++i)
    metrics.push_back({file[3].at(i).get<std::string>(), Place{"/7"} / i});
  for (std::size_t i = 0; file.size() > 4 && i < file[4].size(); ++i) {
    const auto name = file[4].at(i).at(0).get<std::string>();
    const bool is_energy = name.starts_with("energy");
    metrics.push_back({name, Place{"/8"} / i, true, is_energy ? "J" : "", is_energy ? 1e6 : 1});
  }
  return metrics;
}

/// Adds one metric of a call tree to a profile.
class TreeReader {
 public:
  TreeReader(const Metric& metric, Scaling scaling, Profile& profile, Experiment& experiment)
      : metric_(metric), scaling_(scaling), profile_(profile), experiment_(experiment) {}

  /// Returns the inclusive value per thread. The lists name no threads, so callers and callees cannot be
  /// paired: a node has as many threads as its caller, or more where it starts some.
  double add(const Node& node, std::string_view caller, std::size_t callers_threads) {
    const std::string path = callee_path(caller, node.name());
    const std::vector<double> values = node.values(metric_.place);
    const std::size_t threads = std::max(values.size(), callers_threads);
    const double inclusive = aggregate(values, Scaling::strong) / static_cast<double>(threads);
    double own = inclusive;
    for (const Json& fields : node.children()) {
      const Node child{fields};
      const double of_child = add(child, path, threads);
      if (metric_.is_inclusive && child.is_part_of_caller()) own -= of_child;
    }
    // Every node has every metric, and most are zero throughout.
    if (inclusive == 0) return 0;
    const double share = std::max(own, 0.0) / inclusive;
    const double whole = scaling_ == Scaling::weak ? inclusive : aggregate(values, scaling_);
    profile_[path][metric_.name] += share * whole / metric_.per_unit;
    if (!metric_.unit.empty()) experiment_.units[metric_.name] = metric_.unit;
    if (node.is_overlap())
      experiment_.roles[path] = Role::overlap;
    else if (node.is(Kind::synchronise))
      experiment_.roles[path] = Role::wait;
    return inclusive;
  }

 private:
  const Metric& metric_;
  Scaling scaling_;
  Profile& profile_;
  Experiment& experiment_;
};

/// nlohmann's MessagePack parser recurses without a limit.
class DepthGuard : public nlohmann::detail::json_sax_acceptor<Json> {
 public:
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the parser is a template
  bool start_array(std::size_t /*size*/) { return ++depth_ <= 2 * limits::nesting; }
  bool end_array() { return depth_-- > 0; }
  static bool start_object(std::size_t /*size*/) { return false; }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  std::size_t depth_ = 0;
};

}  // namespace

Profile read_extra_prof(std::string_view content, Scaling scaling, Experiment& experiment) {
  if (content.substr(0, 16).find("EXTRA PROF") == std::string_view::npos)
    throw Fault("it is no profile of Extra-Prof");
  if (DepthGuard guard; !Json::sax_parse(content, &guard, Json::input_format_t::msgpack, false))
    throw Fault("it is damaged or cut short, or its call tree is over {} calls deep", limits::nesting);
  try {
    const Json file = Json::from_msgpack(content, false);
    Profile profile;
    for (const Metric& metric : metrics_of(file)) {
      TreeReader reader{metric, scaling, profile, experiment};
      for (const Json& fields : Node{file.at(2)}.children()) reader.add(Node{fields}, "", 1);
    }
    return profile;
  } catch (const Json::exception& error) {
    throw Fault("its call tree is damaged: {}", error.what());
  }
}

}  // namespace hetscope

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "output/models/models.hpp"
#include "output/text/display_text.hpp"
#include "output/text/page.hpp"
#include "report/units.hpp"

namespace hetscope {
namespace {

using namespace modeling;

constexpr std::size_t default_top = 10;
constexpr int digits = 3;
constexpr std::size_t value_width = 9;
constexpr std::size_t interval_width = 22;
constexpr std::size_t share_width = 11;
constexpr std::size_t detail_indent = 4;

class ModelText {
 public:
  ModelText(const Models& models, Page& page, Notation notation = Notation::plain,
            const TextOptions& options = {})
      : models_(models),
        experiment_(*models.experiment),
        write_{experiment_.parameters, notation, digits},
        top_(options.top.value_or(default_top)),
        page_(page),
        path_width_(page_.width() - value_width - interval_width - share_width - 8) {}

  void write(std::span<const std::string> other_metrics) {
    introduce();
    for (std::span rest{models_.all}; !rest.empty();) {
      const auto is_other = [&](const Model& model) {
        return model.series->metric != rest[0].series->metric;
      };
      const auto count = static_cast<std::size_t>(std::ranges::find_if(rest, is_other) - rest.begin());
      metric(rest.first(count));
      rest = rest.subspan(count);
    }
    if (!other_metrics.empty()) {
      page_.line();
      page_.paragraph(fmt::format("--metric shows the others: {}.", fmt::join(other_metrics, ", ")),
                      Style::dim);
    }
  }

  void introduce() {
    std::vector<std::string> ranges;
    int varied = 0;
    for (std::size_t i = 0; i < experiment_.parameters.size(); ++i) {
      const auto [low, high] =
          std::ranges::minmax(experiment_.points, {}, [&](const Point& point) { return point[i]; });
      varied += low[i] == high[i] ? 0 : 1;
      ranges.push_back(low[i] == high[i]
                           ? fmt::format("{} at {}", experiment_.parameters[i], low[i])
                           : fmt::format("{} from {} to {}", experiment_.parameters[i], low[i], high[i]));
    }
    page_.paragraph(fmt::format("Measured at {}, with {}. Predicted at {}.",
                                format_count(experiment_.points.size(), "point", "points"),
                                fmt::join(ranges, " and "), experiment_.describe(models_.target)));
    if (varied > 1) {
      page_.paragraph(
          "With several parameters, the intervals assume that the program behaves beyond the measured points "
          "as it does among them. They do not allow for a change, such as data that outgrow a cache.");
    }
    if (experiment_.scaling == Scaling::strong)
      page_.paragraph("Call paths are summed over all ranks, so their time is effort and not elapsed time.");
  }

  void doubts(const Model& model) {
    if (!model.segments.empty()) {
      std::vector<std::string> changes;
      for (std::size_t i = 1; i < model.segments.size(); ++i)
        changes.push_back(
            fmt::format("between {} and {}", model.segments[i - 1].range.high, model.segments[i].range.low));
      page_.paragraph(fmt::format("It changes its behaviour with {} {} ({}).",
                                  experiment_.parameters[model.segmented_parameter],
                                  fmt::join(changes, ", and "), describe_fit(model)),
                      Style::plain, detail_indent);
    }
    const auto detail = [&](const std::string& text) { page_.paragraph(text, Style::dim, detail_indent); };
    if (const std::optional<Rival>& rival = model.choice.rival;
        rival && model.quality != Quality::too_few_points && !model.is_from_parts) {
      detail(fmt::format("This shape is {} likely; another is {}, at {}. Measure {} to tell.",
                         format_share(model.choice.probability), write_(rival->formula),
                         format_share(rival->probability), experiment_.describe(rival->next_point)));
    }
    if (!model.segments.empty() && model.segments.back().range.low == model.segments.back().range.high) {
      detail(fmt::format("One value cannot tell a step from a bend. Measure a larger {} to tell.",
                         experiment_.parameters[model.segmented_parameter]));
    }
    std::vector<std::string> outliers;
    for (const Point& point : model.outlier_points) outliers.push_back(experiment_.describe(point));
    if (!outliers.empty())
      detail(fmt::format("Left out, as far from the rest: {}.", fmt::join(outliers, "; ")));
  }

  void outlook(const Model& model) {
    trend(model);
    if (model.is_from_parts)
      page_.paragraph(
          "This prediction is the sum of those for the call paths. The formula only describes the measured "
          "range.",
          Style::plain, detail_indent);
    if (!model.prediction) page_.paragraph(describe_obstacle(model.obstacle), Style::yellow, detail_indent);
    if (!model.will_dominate) return;
    page_.paragraph(model.share_then > 0.5 ? "It will come to dominate." : "It will become a large part.",
                    Style::red, detail_indent);
  }

 private:
  void metric(std::span<const Model> models) {
    const std::string& name = models.front().series->metric;
    const auto unit = experiment_.units.find(name);
    unit_ = unit == experiment_.units.end() ? std::string_view{} : unit->second;
    page_.line();
    const std::string title = unit_.empty() ? name : fmt::format("{}, formulas in {}", name, unit_);
    page_.line(page_.styled(
        row(truncate(printable(title), path_width_ + 2), "predicted", "90% interval", "share"), Style::bold));
    std::size_t left_out = 0;
    for (std::size_t i = 0; i < models.size(); ++i) {
      if (i < top_ || models[i].will_dominate) {
        entry(models[i]);
      } else {
        ++left_out;
      }
    }
    if (left_out > 0)
      page_.paragraph(fmt::format("… and {} more; see --top and --filter.", format_count(left_out)),
                      Style::dim, 2);
  }

  [[nodiscard]] std::string row(std::string_view name, std::string_view value, std::string_view interval,
                                std::string_view share) const {
    return fmt::format("{:{}}  {:>{}}  {:{}}  {:>{}}", name, path_width_ + 2, value, value_width, interval,
                       interval_width, share, share_width);
  }

  void entry(const Model& model) {
    std::string path = "  " + shorten_path(model.series->callpath, page_.width() - 2);
    if (columns(path) > path_width_ + 2) page_.line(std::exchange(path, ""));
    const std::string shares =
        model.share_now && model.share_then
            ? fmt::format("{} → {}", format_share(*model.share_now), format_share(*model.share_then))
            : "";
    if (const std::optional<Estimate>& estimate = model.prediction) {
      const std::string low = format_amount(estimate->low, unit_);
      const std::string high = format_amount(estimate->high, unit_);
      page_.line(
          row(path, format_amount(estimate->value, unit_), low == high ? "" : low + " to " + high, shares));
    } else {
      page_.line(row(path, "unknown", "", shares));
    }
    formulas(model);
    doubts(model);
    outlook(model);
  }

  void formulas(const Model& model) {
    const auto detail = [&](const std::string& text) { page_.paragraph(text, Style::blue, detail_indent); };
    if (model.segments.empty()) {
      const bool is_constant =
          model.choice.formula.terms.empty() && model.quality < Quality::poor && !model.choice.rival;
      return detail(
          fmt::format("{}  ({}{})", write_(model), is_constant ? "constant; " : "", describe_fit(model)));
    }
    const std::string& parameter = experiment_.parameters[model.segmented_parameter];
    for (const auto& [range, formula] : model.segments) {
      detail(range.low == range.high
                 ? fmt::format("{} at {}: {}", parameter, range.low, write_(formula))
                 : fmt::format("{} from {} to {}: {}", parameter, range.low, range.high, write_(formula)));
    }
  }

  /// Only where the formula would not lead the reader to the prediction.
  void trend(const Model& model) {
    if (!model.trend || !model.prediction || model.trend->weight < 0.5) return;
    if (std::abs(model.choice.formula.at(models_.target) / model.prediction->value - 1) < 0.1) return;
    std::string text = "The prediction follows the trend of the last points, and not this formula";
    if (const std::optional<Formula>& growth = model.trend->growth) {
      const std::string law = write_(*growth);
      text += growth->terms.empty()
                  ? ". It most likely levels off"
                  : ". It most likely grows as " + law.substr(law.starts_with("1 * ") ? 4 : 0);
    }
    page_.paragraph(text + ".", Style::plain, detail_indent);
  }

  const Models& models_;
  const Experiment& experiment_;
  FormulaWriter write_;
  std::size_t top_;
  Page& page_;
  std::size_t path_width_;
  std::string_view unit_;
};

}  // namespace

std::string describe_fit(const Model& model) {
  switch (model.quality) {
    case Quality::too_few_points: return "too few points";
    case Quality::exact: return "exact fit";
    default:
      return fmt::format("{} fit, off by {:.{}f}%", name_of(model.quality), model.smape,
                         model.smape < 9.95 ? 1 : 0);
  }
}

std::string_view describe_obstacle(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::too_few_points:
      return "A prediction needs three values of each parameter that it changes.";
    case Obstacle::starts_late:
      return "It is zero at all but one or two values, which do not show how it grows.";
    case Obstacle::no_fit: return "No formula comes near the measurements.";
    case Obstacle::off_the_points:
      return "The measured points do not show how the parameters act together there.";
    default: return "There its formula is undefined or below zero.";
  }
}

void write_introduction(const Models& models, Page& page) {
  ModelText{models, page}.introduce();
}

void write_doubts(const Models& models, const Model& model, Page& page) {
  ModelText{models, page}.doubts(model);
}

void write_outlook(const Models& models, const Model& model, Page& page) {
  ModelText{models, page}.outlook(model);
}

std::string to_text(const Models& models, Notation notation, const TextOptions& options,
                    std::span<const std::string> other_metrics) {
  Page page{options.width, options.colour};
  ModelText{models, page, notation, options}.write(other_metrics);
  return std::move(page).text();
}

}  // namespace hetscope

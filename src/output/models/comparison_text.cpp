#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "output/models/changes_text.hpp"
#include "output/models/comparison.hpp"
#include "output/models/notation.hpp"
#include "output/text/display_text.hpp"
#include "output/text/page.hpp"
#include "report/units.hpp"

namespace hetscope {
namespace {

using namespace modeling;

constexpr std::size_t differences_shown = 3;
constexpr std::size_t difference_indent = 4;
constexpr std::size_t figures_width = 46;
constexpr std::size_t path_in_sentence = 78;

bool is_time(const Comparison& comparison) {
  constexpr std::array units{"s", "sec", "seconds", "ms", "us", "µs", "ns"};
  const std::string& unit = comparison.units.front();
  std::string name = comparison.metrics.front();
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return !comparison.is_rate &&
         (unit.empty() ? name.find("time") != std::string::npos : std::ranges::count(units, unit) > 0);
}

bool is_decided(std::optional<Judgement> verdict) {
  return verdict == Judgement::faster || verdict == Judgement::slower;
}

class ComparisonText {
 public:
  ComparisonText(const Comparison& comparison, const changes::Changes* changes, Page& page)
      : comparison_(comparison),
        changes_(changes),
        write_{comparison.parameters, Notation::plain, 3},
        page_(page),
        is_per_step_(changes != nullptr && changes->is_per_step) {}

  void conclusion() {
    if (is_per_step_) return write_step_verdict(*changes_, comparison_.totals.front(), page_);
    conclude();
    limit();
  }

  void remarks(const Difference& one) {
    facts(one);
    if (const std::string text = trend(one); !text.empty()) page_.paragraph(text);
  }

  void write(const TextOptions& options) {
    top_ = options.top.value_or(differences_shown);
    conclusion();
    if (changes_ != nullptr) write_changes(*changes_, options, page_);
    for (const Expectation expectation : {Expectation::time, Expectation::energy, Expectation::efficiency}) {
      if (!is_per_step_ || (expectation != Expectation::time && comparison_.total(expectation) != nullptr))
        section(expectation);
    }
    if (is_per_step_ && comparison_.totals.size() == 1) return;
    page_.line();
    page_.paragraph(
        "A difference counts if it is significant at 99.9%. Without one, a row is \"equal\" if a difference "
        "of 5% is ruled out, and otherwise \"undecided\". Intervals are of 90%.",
        Style::dim);
  }

 private:
  [[nodiscard]] std::string_view word(const Difference& one, Judgement verdict) const {
    return word_for(comparison_, one.expectation, verdict);
  }

  [[nodiscard]] std::string amount(const Difference& one, const std::optional<Estimate>& estimate) const {
    return estimate ? format_amount(estimate->value,
                                    comparison_.units.at(static_cast<std::size_t>(one.expectation)))
                    : "unknown";
  }

  [[nodiscard]] std::string place() const {
    return comparison_.at.empty() ? "In these runs"
                                  : "At " + Experiment{comparison_.parameters}.describe(comparison_.at);
  }

  /// Of the larger value over the smaller one. Their errors are independent, and add up as logarithms.
  [[nodiscard]] std::string interval_of_factor() const {
    const Difference& time = comparison_.totals.front();
    if (time.verdict == Judgement::equal) return {};
    modeling::Estimate small = time.base.value_or(modeling::Estimate{});
    modeling::Estimate large = time.port.value_or(modeling::Estimate{});
    if (large.value < small.value) std::swap(small, large);
    if (small.low <= 0 || large.low <= 0) return {};
    const double factor = large.value / small.value;
    const double down = std::hypot(std::log(large.value / large.low), std::log(small.high / small.value));
    const double up = std::hypot(std::log(large.high / large.value), std::log(small.value / small.low));
    const std::string low = format_number(factor / std::exp(down));
    const std::string high = format_number(factor * std::exp(up));
    return low == high ? ""
                       : fmt::format("; with 90% confidence, the factor lies between {} and {}", low, high);
  }

  void conclude() {
    const Difference& time = comparison_.totals.front();
    if (!comparison_.adds_up)
      return page_.paragraph(
          place() + ", each series is compared with its partner, since they do not add up.", Style::bold);
    if (!time.verdict)
      return page_.paragraph(place() + ", the measurements are too few or too irregular to tell.",
                             Style::bold);
    const double speedup = comparison_.speedup().value_or(0);
    std::string outcome{word(time, *time.verdict)};
    if (time.verdict == Judgement::equal) {
      outcome = "within 5% of the base";
    } else if (speedup > 0) {
      const double ratio = std::max(speedup, 1 / speedup);
      const std::string factor = ratio < 1.01 ? "less than 1.01" : format_number(ratio);
      outcome = is_time(comparison_)
                    ? fmt::format("{} times as {}", factor, speedup > 1 ? "fast" : "slow")
                    : fmt::format("{} by a factor of {}", speedup > 1 ? "better" : "worse", factor);
    }
    if (!is_time(comparison_)) outcome += " in " + comparison_.metrics.front();
    const bool is_undecided = time.verdict == Judgement::undecided;
    std::string caveat =
        time.is_measured ? "" : fmt::format(" This is a prediction{}.", interval_of_factor());
    if (is_undecided)
      caveat += fmt::format(" {}; it takes {} to decide.",
                            time.is_measured ? "That may be noise" : "It is too uncertain for a verdict",
                            time.needs);
    page_.paragraph(fmt::format("{}, the port {} {}: {} against {}.{}", place(),
                                is_undecided && speedup > 0 ? "seems" : "is", outcome,
                                amount(time, time.port), amount(time, time.base), caveat),
                    Style::bold);
    if (const std::string more = trend(time); !more.empty()) page_.paragraph(more);
  }

  void limit() {
    if (!comparison_.amdahl) return;
    const AmdahlLimit& amdahl = *comparison_.amdahl;
    if (amdahl.start_up > 0) {
      page_.paragraph(fmt::format(
          "The port's start-up, in which it finds the devices and prepares the kernels, takes {}.",
          format_amount(amdahl.start_up, comparison_.units.front())));
    }
    if (!amdahl.limit) return;
    const double limit = amdahl.limit.value_or(0);
    const std::string with_start_up =
        format_number(limit * amdahl.unported / (amdahl.unported + amdahl.start_up));
    page_.paragraph(
        fmt::format("What is not ported takes {}, which limits the speedup to {}{}. The largest part is {}.",
                    format_amount(amdahl.unported, comparison_.units.front()), with_start_up,
                    with_start_up == format_number(limit)
                        ? ""
                        : fmt::format(", or to {} without the start-up", format_number(limit)),
                    shorten_path(amdahl.paths.front().first, path_in_sentence)));
  }

  /// The first crossing of a parameter is the nearest to its measured values.
  [[nodiscard]] std::string describe(const Crossing& crossing, bool is_first) const {
    const auto& [parameter, place, wins_above] = crossing;
    const std::string low = format_number(place.low);
    const std::string high = format_number(place.high);
    const std::string size =
        fmt::format("{}={}{}", comparison_.parameters[parameter], format_number(place.value),
                    low == high ? "" : fmt::format(" ({} to {})", low, high));
    if (is_first) return fmt::format("The port wins {} {}.", wins_above ? "from" : "up to", size);
    return fmt::format(
        "The models cross at {} too, where the port {} to win; measure there if that size matters.", size,
        wins_above ? "begins" : "ceases");
  }

  /// Far out, `equal` only means that no difference is proven.
  [[nodiscard]] std::string describe_limit(const Difference& one, std::size_t parameter,
                                           Judgement limit) const {
    const std::string& name = comparison_.parameters[parameter];
    const std::optional<Judgement> last = one.at_largest[parameter];
    if (is_decided(limit))
      return fmt::format("As {} grows, the port {} {}.", name,
                         limit == one.verdict && limit == last ? "stays" : "ends up", word(one, limit));
    if (!is_decided(last)) return fmt::format("No difference shows as {} grows.", name);
    return fmt::format(
        "Whether the port stays {} far beyond the measured {} is open; measure a larger {} if that matters.",
        word(one, last.value_or(limit)), name, name);
  }

  /// The break-even sizes, and the verdict without bound.
  [[nodiscard]] std::string trend(const Difference& one) const {
    std::vector<std::string> sentences;
    for (std::size_t i = 0; i < one.by_parameter.size(); ++i) {
      bool is_first = true;
      for (const Crossing& crossing : one.crossings) {
        if (crossing.parameter == i) sentences.push_back(describe(crossing, std::exchange(is_first, false)));
      }
      if (const std::optional<Judgement> limit = one.by_parameter[i])
        sentences.push_back(describe_limit(one, i, *limit));
    }
    return fmt::to_string(fmt::join(sentences, " "));
  }

  [[nodiscard]] std::string row(std::string_view name, std::string_view base, std::string_view port,
                                std::string_view difference, std::string_view verdict) const {
    return fmt::format("{:{}}{:>11}{:>11}{:>13}  {}", name, page_.width() - figures_width, base, port,
                       difference, verdict);
  }

  void facts(const Difference& one) {
    if (!one.kernels.empty() && one.expectation == Expectation::time)
      page_.paragraph(printable(fmt::format("The port replaces it with {}.", fmt::join(one.kernels, ", "))),
                      Style::plain, difference_indent);
    if (one.efficiencies) {
      page_.paragraph(fmt::format("With the {} work, the base reaches {} of its roof, and the port {}.",
                                  one.sources.flops == "mixed" ? "known" : one.sources.flops,
                                  format_share((*one.efficiencies)[0]), format_share((*one.efficiencies)[1])),
                      Style::plain, difference_indent);
    }
  }

  void entry(const Difference& one) {
    std::string path = "  " + shorten_path(one.callpath, page_.width() - 2);
    if (columns(path) > page_.width() - figures_width) page_.line(std::exchange(path, ""));
    const Judgement verdict = one.verdict.value_or(Judgement::mixed);
    constexpr std::array styles{Style::green, Style::red, Style::plain, Style::plain, Style::plain};
    page_.line(row(
        path, amount(one, one.base), amount(one, one.port),
        (one.difference && one.difference->value > 0 ? "+" : "") + amount(one, one.difference),
        one.verdict ? page_.styled(word(one, verdict), styles.at(static_cast<std::size_t>(verdict))) : ""));
    facts(one);
    if (!one.asymptotic ||
        (!is_decided(one.verdict) && one.asymptotic == Judgement::equal && one.crossings.empty()))
      return;
    // A prediction weighs many formulas, and adds up those of the parts.
    std::string_view range = one.is_measured ? "" : ", over the measured sizes";
    if (one.has_segments) range = ", at the largest sizes";
    if (one.expectation == Expectation::efficiency)
      page_.paragraph(fmt::format("adjusted: {}{}", write_(one.base_formula), range), Style::blue,
                      difference_indent);
    page_.paragraph(fmt::format("difference: {}{}", write_(one.formula()), range), Style::blue,
                    difference_indent);
    if (&one != &comparison_.totals.front()) page_.paragraph(trend(one), Style::dim, difference_indent);
  }

  std::size_t group(std::string_view title, std::vector<const Difference*> paths) {
    const std::size_t absent = std::erase_if(paths, [](const Difference* one) {
      return one->base && one->port && one->base->value == 0 && one->port->value == 0;
    });
    if (!paths.empty()) page_.line(page_.styled(title, Style::dim));
    for (const Difference* one : paths | std::views::take(top_)) entry(*one);
    return absent + std::min(paths.size(), top_);
  }

  void section(Expectation expectation) {
    const auto index = static_cast<std::size_t>(expectation);
    const std::string title = title_of(comparison_, expectation, changes_);
    const Difference* total = comparison_.total(expectation);
    page_.line();
    if (total == nullptr)
      return page_.paragraph(fmt::format("{}: not measured ({}).", title, comparison_.not_measured.at(index)),
                             Style::dim);
    page_.line(
        page_.styled(row(printable(title), expectation == Expectation::efficiency ? "adjusted" : "base",
                         "port", "difference", ""),
                     Style::bold));
    const auto all = static_cast<std::size_t>(
        std::ranges::count(comparison_.paths, expectation, &Difference::expectation));
    if (all == 1 && expectation == Expectation::efficiency)
      return entry(*std::ranges::find(comparison_.paths, expectation, &Difference::expectation));
    if (comparison_.adds_up) entry(*total);
    if (all == 1) return;
    std::size_t shown = group("The best:", comparison_.ranked(expectation, Judgement::faster));
    shown += group("The worst:", comparison_.ranked(expectation, Judgement::slower));
    shown += group("Undecided:", comparison_.ranked(expectation, Judgement::undecided));
    shown += group("Equal:", comparison_.ranked(expectation, Judgement::equal));
    if (shown < all)
      page_.paragraph(fmt::format("… and {} more; see --top and --json.", format_count(all - shown)),
                      Style::dim, 2);
  }

  const Comparison& comparison_;
  const changes::Changes* changes_;
  FormulaWriter write_;
  std::size_t top_ = differences_shown;
  Page& page_;
  bool is_per_step_;
};

}  // namespace

std::string title_of(const Comparison& comparison, Expectation expectation, const changes::Changes* changes) {
  const bool is_per_step = changes != nullptr && changes->is_per_step;
  const std::string& metric = comparison.metrics.front();
  if (expectation == Expectation::time && is_per_step) return "Time of a step";
  if (expectation == Expectation::time) return metric == "time" ? "Time" : metric;
  return std::string{expectation == Expectation::energy ? "Energy" : "Hardware efficiency"} +
         (is_per_step ? " of the whole runs" : "");
}

std::string_view word_for(const Comparison& comparison, Expectation expectation, Judgement verdict) {
  if (!is_decided(verdict) || (expectation == Expectation::time && is_time(comparison)))
    return name_of(verdict);
  return verdict == Judgement::faster ? "better" : "worse";
}

void write_conclusion(const Comparison& comparison, const changes::Changes* changes, Page& page) {
  ComparisonText{comparison, changes, page}.conclusion();
}

void write_remarks(const Comparison& comparison, const Difference& one, Page& page) {
  ComparisonText{comparison, nullptr, page}.remarks(one);
}

std::string to_text(const Comparison& comparison, const TextOptions& options,
                    const changes::Changes* changes) {
  Page page{options.width, options.colour};
  ComparisonText{comparison, changes, page}.write(options);
  return std::move(page).text();
}

}  // namespace hetscope

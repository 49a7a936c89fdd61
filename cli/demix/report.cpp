#include "demix/report.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

#include "demix/figures.hpp"
#include "report/page.hpp"
#include "report/rank_plots.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

std::string percent(double share) { return std::to_string(std::lround(100 * share)); }

class DemixPage {
 public:
  explicit DemixPage(const DemixRun& run)
      : run_(&run),
        samples_(std::ssize(run.table.samples)),
        features_(std::min(run.table.grains.features(), most_features)) {}

  DemixReport build() {
    report::Markup content = headline();
    content += proportions();
    content += sources();
    content += fits();
    content += rank();
    content += method();
    return {report::page(
                run_->settings.input.filename().string(),
                "Samples as mixtures of sources. Each figure is also an SVG file beside this page.",
                content),
            std::move(figures_)};
  }

 private:
  static constexpr Index most_features = 40;
  static constexpr Index most_samples = 240;
  static constexpr Index most_ridges = 24;

  /// The number keeps files apart whose names differ only in what a file name cannot hold.
  report::Markup figure(const std::string& topic, const std::string& caption,
                        const report::Markup& image) {
    std::string name = topic.substr(0, 48);
    std::ranges::replace_if(name, [](unsigned char byte) { return std::isalnum(byte) == 0; }, '-');
    const std::string number = std::to_string(figures_.size() + 1);
    figures_.emplace_back(
        "figure-" + std::string(number.size() < 2 ? "0" : "") + number + "-" + name + ".svg",
        image);
    return report::figure("Figure " + number + ". " + caption, image);
  }

  [[nodiscard]] report::Markup headline() const {
    report::Markup markup = report::headline_facts(
        {{"Sources", std::to_string(run_->rank())},
         {"Samples", std::to_string(samples_)},
         {"Grains", std::to_string(run_->table.grains.size())},
         {"Unassigned grains",
          std::to_string(std::ranges::count(run_->result.labels, demix::unassigned))},
         {"Features", std::to_string(run_->table.features.size())}});
    for (const std::string& warning : run_->warnings()) markup += report::notice(warning);
    return markup;
  }

  report::Markup proportions() {
    const demix::Unmixing& result = run_->result;
    const bool has_intervals = result.lower.size() > 0;
    const Index shown = std::min(samples_, most_samples);
    report::Markup content = report::paragraph(
        "The share of each sample's grains that comes from each source." +
        (has_intervals ? " Whiskers and brackets are " +
                             significant(100 * run_->settings.options.confidence, 3) +
                             "% intervals; a whisker is measured from the bottom of its segment, "
                             "so it may pass 1."
                       : "") +
        (shown < samples_ ? " The first " + std::to_string(shown) +
                                " samples are shown; proportions.csv holds them all."
                          : ""));
    const Index each = detail::divide_up(shown, detail::divide_up(shown, 40));
    for (Index first = 0; first < shown; first += each)
      content += figure("proportions", "Proportions of the sources",
                        proportion_figure(*run_, first, std::min(each, shown - first)));

    std::vector<std::vector<std::string>> cells{{"Sample", "Grains", "Unassigned"}};
    for (const std::string& name : run_->source_names) cells.front().push_back(name + ", %");
    cells.front().insert(cells.front().end(), {"Kolmogorov-Smirnov", "Kuiper"});
    const std::vector<Index> sizes = run_->grain_counts();
    const std::vector<Index> unassigned = run_->grain_counts(true);
    for (Index i = 0; i < shown; ++i) {
      std::vector<std::string>& row = cells.emplace_back(std::vector{
          run_->table.samples[i], std::to_string(sizes[i]), std::to_string(unassigned[i])});
      for (Index r = 0; r < run_->rank(); ++r) {
        row.push_back(percent(result.proportions(i, r)) +
                      (has_intervals ? " [" + percent(result.lower(i, r)) + "–" +
                                           percent(result.upper(i, r)) + "]"
                                     : ""));
      }
      for (const auto* const gaps : {&result.kolmogorov_smirnov, &result.kuiper})
        row.push_back(significant(worst(*gaps, i), 2));
    }
    return report::section(
        "Proportions",
        content + report::table(cells) +
            report::paragraph("The last two columns are the distance between a sample's grains and "
                              "its fitted mixture, in the feature that fits worst."));
  }

  static double worst(const Matrix<double>& gaps, Index sample) {
    double largest = 0;
    for (Index f = 0; f < gaps.cols(); ++f) largest = std::fmax(largest, gaps(sample, f));
    return largest;
  }

  report::Markup sources() {
    const std::vector<std::string>& names = run_->table.features;
    report::Markup curves;
    for (Index f = 0; f < features_; ++f)
      curves +=
          figure("sources-" + names[f], names[f] + " in each source", source_figure(*run_, f));
    report::Markup maps;
    for (Index r = 0; r < std::min<Index>(run_->rank(), 12) && run_->result.sources.layout.joint;
         ++r) {
      for (Index up = 1; up < features_; ++up) {
        for (Index across = 0; across < up; ++across)
          maps += figure("joint", run_->source_names[r], joint_figure(*run_, r, across, up));
      }
    }
    return report::section("Sources", report::gallery(curves) + report::gallery(maps));
  }

  report::Markup fits() {
    std::vector<Index> shown(samples_);
    std::ranges::iota(shown, 0);
    std::ranges::sort(shown, {},
                      [&](Index i) { return std::pair(-worst(run_->result.kuiper, i), i); });
    shown.resize(std::min(samples_, most_ridges));
    std::ranges::sort(shown);
    report::Markup ridges;
    for (Index f = 0; f < features_; ++f)
      ridges +=
          figure("fit-" + run_->table.features[f],
                 run_->table.features[f] + ", observed and fitted", fit_figure(*run_, f, shown));
    const std::string which = samples_ > most_ridges
                                  ? "The " + std::to_string(most_ridges) + " samples that fit worst"
                                  : "Each sample";
    return report::section("Observed and fitted",
                           report::paragraph(which + ", with the fitted mixture of the sources.") +
                               report::gallery(ridges));
  }

  report::Markup rank() {
    if (run_->result.summary.rank_evidence.empty()) return {};
    const RankEvidence& evidence = run_->result.summary.rank_evidence.front();
    report::Markup plots;
    const bool by_knee =
        run_->result.sources.method == demix::UnmixMethod::paper && run_->known_sources == 0;
    for (const auto& [title, image] :
         report::rank_plots(evidence, "Number of sources",
                            by_knee ? "Curvature of the log error" : "Gain over that on noise"))
      plots += figure("rank", title, image);
    const std::string rule =
        by_knee ? "The number of sources is where the error stops falling steeply. "
                : "A source counts if it lowers the squared error clearly more than it would on "
                  "sampling noise alone, where the ratio is about 1. ";
    return report::section(
        "Number of sources",
        report::paragraph(
            rule +
            (evidence.clear ? "That gives " : "The evidence is weak, and the best guess is ") +
            counted(evidence.rank, "source") + ".") +
            report::gallery(plots));
  }

  [[nodiscard]] report::Markup method() const {
    const demix::Sources& found = run_->result.sources;
    std::string words =
        "Each sample's grains were smoothed into Gaussian kernel densities, which were factorized "
        "into proportions and sources "
        "(Graham, Richardson, Friedlander and Saylor 2025, doi:10.1007/s11004-024-10175-0).";
    if (found.method == demix::UnmixMethod::refined) {
      words +=
          " The sources were kept far apart by a log-volume term, and refined twice from the "
          "grains' posterior probabilities. A sample's proportions are the means of those "
          "probabilities.";
    }
    if (run_->known_sources > 0)
      words += " The first " + counted(run_->known_sources, "source") + " stayed as given.";
    if (run_->result.replicates > 0)
      words += " Intervals are from " + counted(run_->result.replicates, "bootstrap replicate") +
               " of the grains, and never narrower than counting error.";
    std::vector<std::vector<std::string>> cells{
        {"Feature", "Scale", "Bandwidth", "Missing values"}};
    for (Index f = 0; f < found.layout.features(); ++f) {
      const demix::FeatureGrid& grid = found.layout.grids[f];
      cells.push_back({run_->table.features[f], grid.log_scale ? "natural log" : "linear",
                       significant(grid.bandwidth, 3),
                       std::to_string(run_->table.missing_values(f))});
    }
    report::Markup content = report::paragraph(words) + report::table(cells);
    for (const std::string& note : run_->table.notes) content += report::paragraph(note);
    return report::section(
        "Method", content + report::paragraph("btd " BTD_VERSION ", seed " +
                                              std::to_string(run_->settings.options.seed) + "."));
  }

  const DemixRun* run_;
  Index samples_;
  Index features_;
  std::vector<std::pair<std::string, report::Markup>> figures_;
};

}  // namespace

DemixReport demix_report(const DemixRun& run) { return DemixPage(run).build(); }

}  // namespace btd::cli

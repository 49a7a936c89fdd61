#include "factorize/evidence_report.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "report/page.hpp"
#include "report/rank_plots.hpp"
#include "report/series_plots.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

constexpr report::Size evidence_panel{455, 170};

/// Bars for a few values, and else a curve.
report::Markup value_figure(const std::string& title, const std::string& x_title,
                            const std::vector<double>& values,
                            std::span<const std::string> names = {}) {
  const std::array series{report::Series{title, 0, values}};
  const report::SeriesLayout layout{evidence_panel, x_title, "", names};
  return report::figure(title, values.size() <= 60 ? report::stacked_bars(series, layout)
                                                   : report::line_plot(series, layout));
}

report::Markup curve_figures(const RankEvidence& evidence) {
  report::Markup figures;
  for (const auto& [title, plot] : report::rank_plots(evidence))
    figures += report::figure(title, plot);
  return figures;
}

report::Markup start_figures(const std::vector<StartOutcome>& starts) {
  if (starts.empty()) return {};
  std::vector<double> errors;
  std::vector<double> scores;
  for (const StartOutcome& start : starts) {
    errors.push_back(start.relative_error);
    scores.push_back(start.match_score);
  }
  return value_figure("Relative error of each start", "start", errors) +
         value_figure("Match with the best start (1 is the same components)", "start", scores);
}

report::Markup comparison_figures(const Comparison& comparison) {
  report::Markup figures;
  for (std::size_t k = 0; k < comparison.matchings.size(); ++k) {
    const std::string of_mode =
        comparison.matchings.size() > 1 ? " of mode " + std::to_string(k) : "";
    figures += value_figure("Match with the earlier run", "component" + of_mode,
                            comparison.matchings[k].scores);
  }
  return figures;
}

}  // namespace

report::Markup rank_section(const FactorizeRun& run) {
  const std::vector<RankEvidence>& curves = run.result.summary.rank_evidence;
  report::Markup content;
  for (std::size_t k = 0; k < curves.size(); ++k) {
    const std::string subject =
        curves.size() > 1 ? "Along mode " + std::to_string(k) + ", the error" : "The error";
    const std::string clear = curves[k].held_out ? " on held-out entries stops falling at rank "
                                                 : " stops falling steeply at rank ";
    const std::string finding =
        curves[k].clear ? clear : " has no clear knee. The best guess is rank ";
    content += report::paragraph(subject + finding + std::to_string(curves[k].rank) + ".") +
               report::gallery(curve_figures(curves[k]));
  }
  return curves.empty() ? content : report::section("Rank", content);
}

report::Markup trust_section(const FactorizeRun& run) {
  const FitResult& result = run.result;
  report::Markup words;
  report::Markup figures =
      value_figure("Share of the data's squared norm explained", "component of mode 0",
                   result.diagnostics.explained_variance) +
      value_figure("Relative error of each sample", "sample", result.diagnostics.sample_residuals,
                   run.names.front()) +
      start_figures(result.summary.starts);
  if (result.core_consistency && std::isfinite(*result.core_consistency)) {
    words += report::paragraph(
        "The core consistency is " + significant(*result.core_consistency, 3) +
        ". Near 100, CP suits the data at this rank; near 0 or below, the rank is too high.");
  }
  if (result.comparison) {
    words += report::paragraph("The match score with the earlier run is " +
                               significant(result.comparison->match_score, 3) +
                               ", where 1 is the same components.");
    figures += comparison_figures(*result.comparison);
  }
  if (result.summary.starts.empty()) {
    words += report::paragraph(
        "Other components may fit as well; --restarts shows whether other starts agree.");
  }
  return report::section("How far to trust the fit", words + report::gallery(figures));
}

}  // namespace btd::cli

#include "demix/figures.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "report/heat_map.hpp"
#include "report/series_plots.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

/// From the edge of the first cell to that of the last.
report::Axis feature_axis(const DemixRun& run, Index feature) {
  const demix::FeatureGrid& grid = run.result.sources.layout.grids[feature];
  return report::Axis::exact(
      {grid.value_at(-0.5), grid.value_at(static_cast<double>(grid.points) - 0.5)}, grid.log_scale,
      run.table.features[feature]);
}

report::Markup whisker(double x, double from, double to) {
  const auto at = [](double across, double down) {
    return report::coordinate(across) + " " + report::coordinate(down);
  };
  return report::element(
      "path", {{"d", "M" + at(x - 2, from) + "h4M" + at(x, from) + "L" + at(x, to) + "m-2 0h4"},
               {"stroke", "#1d242c"},
               {"fill", "none"}});
}

/// At least 1. Each whisker stands on the segments below its own.
double highest_whisker(const demix::Unmixing& result, Index first, Index count) {
  double highest = 1;
  for (Index r = 0; r < result.upper.cols(); ++r) {
    for (Index i = first; i < first + count; ++i)
      highest = std::fmax(highest, result.proportions.row(i).head(r).sum() + result.upper(i, r));
  }
  return highest;
}

}  // namespace

report::Markup proportion_figure(const DemixRun& run, Index first, Index count) {
  const demix::Unmixing& result = run.result;
  std::vector<report::Series> series;
  series.reserve(run.source_names.size());
  for (Index r = 0; r < run.rank(); ++r) {
    series.push_back({run.source_names[r],
                      static_cast<std::size_t>(r),
                      {&result.proportions(first, r), &result.proportions(first, r) + count}});
  }
  const report::SeriesLayout layout{
      {std::clamp(60.0 * static_cast<double>(count), 360.0, 990.0), 300},
      "",
      "Proportion",
      std::span(run.table.samples).subspan(first, count),
      {},
      true};
  return report::stacked_bars(
      series, layout,
      [&](const report::Bar& bar) {
        if (result.lower.size() == 0) return report::Markup();
        const Index i = first + static_cast<Index>(bar.position);
        const auto r = static_cast<Index>(bar.series);
        const double x =
            bar.left + bar.width * static_cast<double>(r + 1) / static_cast<double>(run.rank() + 1);
        return whisker(x, bar.y(result.lower(i, r)), bar.y(result.upper(i, r)));
      },
      highest_whisker(result, first, count));
}

report::Markup source_figure(const DemixRun& run, Index feature) {
  const demix::Sources& sources = run.result.sources;
  const demix::FeatureGrid& grid = sources.layout.grids[feature];
  std::vector<report::Series> series;
  for (Index r = 0; r < run.rank(); ++r) {
    series.push_back({run.source_names[r], static_cast<std::size_t>(r),
                      sources.layout.marginal(sources.densities, r, feature)});
    for (double& mass : series.back().values)
      mass /= grid.step / (grid.log_scale ? std::numbers::ln10 : 1);
  }
  return report::line_plot(series, {{455, 170},
                                    "",
                                    grid.log_scale ? "Density per decade" : "Density",
                                    {},
                                    feature_axis(run, feature),
                                    true});
}

report::Markup joint_figure(const DemixRun& run, Index source, Index across, Index up) {
  const Array<double>& densities = run.result.sources.densities;
  const Index points = run.result.sources.layout.points();
  const Index cells = run.result.sources.layout.cells();
  const auto index_of = [strides = densities.view().strides(), points](Index cell, Index feature) {
    return cell / strides[static_cast<int>(feature) + 1] % points;
  };
  report::Grid grid(points, points);
  for (Index k = 0; k < cells; ++k)
    grid(points - 1 - index_of(k, up), index_of(k, across)) += densities.data()[source * cells + k];
  return report::heat_map(grid, {220, 220}, feature_axis(run, across), feature_axis(run, up),
                          {128, 128});
}

report::Markup fit_figure(const DemixRun& run, Index feature, std::span<const Index> samples) {
  constexpr double spacing = 20;
  const demix::DensityLayout& layout = run.result.sources.layout;
  const report::Size area{400, spacing * (static_cast<double>(samples.size()) + 1)};
  const std::array kinds{report::Series{"Observed", 5, {}}, report::Series{"Fitted", 3, {}}};
  report::Range heights{0, 0};
  for (const Index i : samples) heights.include(layout.marginal(run.result.fitted, i, feature));
  report::Markup marks;
  double base = spacing;
  for (const Index i : samples) {
    base += spacing;
    const auto points_of = [&](const Array<double>& densities) {
      std::string points;
      double x = -0.5;
      for (const double mass : layout.marginal(densities, i, feature)) {
        const double height = std::isnan(mass) ? 0 : std::min(1.8 * mass / heights.high, 2.0);
        points += report::coordinate(++x * area.width / static_cast<double>(layout.points())) +
                  "," + report::coordinate(base - spacing * height) + " ";
      }
      return points;
    };
    const std::string floor = "," + report::coordinate(base) + " ";
    marks += report::element("polygon",
                             {{"points", detail::text("0", floor, points_of(run.result.observed),
                                                      report::coordinate(area.width), floor)},
                              {"fill", kinds[0].colour()},
                              {"fill-opacity", "0.55"}}) +
             report::element("polyline", {{"points", points_of(run.result.fitted)},
                                          {"fill", "none"},
                                          {"stroke", kinds[1].colour()}}) +
             report::label(area.width + 5, base - 4, "start", shortened(run.table.samples[i], 18));
  }
  return report::Frame(area, feature_axis(run, feature), report::Axis::blank("Density"))
      .with_key(kinds)
      .draw(marks, "Observed and fitted densities of " + run.table.features[feature], 74);
}

}  // namespace btd::cli

#include "spatial/report.hpp"

#include <algorithm>

#include "report/page.hpp"
#include "report/point_map.hpp"
#include "report/rank_plots.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

constexpr Index most_component_maps = 30;

report::Markup label_section(const SpatialRun& run, const std::span<const double> x,
                             const std::span<const double> y) {
  std::vector<report::Series> key;
  key.reserve(run.rank());
  for (Index r = 0; r < run.rank(); ++r)
    key.push_back({SpatialRun::component_name(r), static_cast<std::size_t>(r), {}});
  std::vector<std::vector<std::string>> cells{{"Component", "Locations", "Most specific genes"}};
  for (Index r = 0; r < run.rank(); ++r) {
    std::vector<std::string> names;
    for (const Index row : run.top_genes(r, 8)) names.push_back(shortened(run.gene_name(row), 24));
    cells.push_back({key[r].name, std::to_string(std::ranges::count(run.result.labels, r)),
                     joined(names, ", ")});
  }
  return report::section("Labels",
                         report::paragraph("The largest component at each location: labels.csv.") +
                             report::PointMap(x, y, {760, 640}).categories(run.result.labels, key) +
                             report::table(cells));
}

report::Markup map_section(const SpatialRun& run, const std::span<const double> x,
                           const std::span<const double> y) {
  const report::PointMap places(x, y, {210, 280});
  report::Markup figures;
  for (Index r = 0; r < std::min(run.rank(), most_component_maps); ++r) {
    std::vector<std::string> names;
    for (const Index row : run.top_genes(r, 2)) names.push_back(shortened(run.gene_name(row), 12));
    figures += report::figure(SpatialRun::component_name(r) + ": " + joined(names, ", "),
                              places.values({&run.result.proportions(0, r), x.size()}));
  }
  const std::string which =
      run.rank() > most_component_maps
          ? "The first " + std::to_string(most_component_maps) + " components'"
          : "Each component's";
  return report::section("Maps",
                         report::paragraph(which + " share at each location: proportions.csv.") +
                             report::gallery(figures));
}

}  // namespace

report::Markup spatial_report(const SpatialRun& run) {
  const Summary& summary = run.result.summary;
  const std::span x(&run.counts.positions(0, 0), run.counts.locations.size());
  const std::span y(&run.counts.positions(0, 1), x.size());
  report::Markup content = report::headline_facts(
      {{"Components", std::to_string(run.rank())},
       {"Locations", std::to_string(x.size())},
       {"Genes used", detail::text(run.result.genes.size(), " of ", run.counts.genes.size())},
       {"Relative error", significant(summary.relative_error, 3)}});
  for (const std::string& warning : run.warnings()) content += report::notice(warning);
  content += label_section(run, x, y) + map_section(run, x, y);
  for (const RankEvidence& evidence : summary.rank_evidence) {
    report::Markup plots;
    for (const auto& [title, plot] : report::rank_plots(evidence))
      plots += report::figure(title, plot);
    content += report::section("Rank", report::gallery(plots));
  }

  const demix::MapOptions& options = run.settings.options;
  const std::string averaged =
      run.result.neighbours > 1
          ? ", averaged over the " + std::to_string(run.result.neighbours) + " nearest locations"
          : "";
  report::Markup method = report::paragraph(
      options.method == demix::MapMethod::grid
          ? detail::text("Each gene's counts were smoothed into a density on ",
                         options.points_in_use(), " x ", options.points_in_use(),
                         " points, and these were factorized with nonnegative factors.")
          : "The counts were scaled to a common depth, taken as log(1 + count)" + averaged +
                ", lowered by each gene's lower quartile, and factorized with nonnegative "
                "factors.");
  for (const std::string& note : run.counts.notes) method += report::paragraph(note);
  content +=
      report::section("Method", method + report::paragraph("btd " BTD_VERSION ", seed " +
                                                           std::to_string(options.seed) + "."));
  return report::page(run.settings.input.filename().string(),
                      "Spatial counts as a few components, each with a map and a profile of genes",
                      content);
}

}  // namespace btd::cli

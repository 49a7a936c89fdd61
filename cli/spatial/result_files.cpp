#include "spatial/result_files.hpp"

#include <algorithm>

#include "btd/io/npy.hpp"
#include "csv_writer.hpp"
#include "evidence_json.hpp"
#include "spatial/report.hpp"

namespace btd::cli {
namespace {

/// A column for each component, and a row for each of `name_of(row)`.
void write_by_component(std::ostream& out, const char* corner, const Matrix<float>& values,
                        const std::function<const std::string&(Index)>& name_of) {
  CsvWriter csv(out);
  csv.text(corner);
  for (Index r = 0; r < values.cols(); ++r) csv.text(SpatialRun::component_name(r));
  csv.end_row();
  for (Index row = 0; row < values.rows(); ++row) {
    csv.text(name_of(row));
    for (Index r = 0; r < values.cols(); ++r) csv.number(values(row, r));
    csv.end_row();
  }
}

void write_location_labels(std::ostream& out, const SpatialRun& run) {
  CsvWriter csv(out);
  csv.text("location").text("x").text("y").text("label").end_row();
  for (Index k = 0; k < run.counts.positions.rows(); ++k) {
    csv.text(run.counts.locations[k])
        .number(run.counts.positions(k, 0))
        .number(run.counts.positions(k, 1))
        .text(SpatialRun::component_name(run.result.labels[k]))
        .end_row();
  }
}

void write_top_genes(std::ostream& out, const SpatialRun& run) {
  CsvWriter csv(out);
  csv.text("component").text("gene").text("specificity").end_row();
  for (Index r = 0; r < run.rank(); ++r) {
    for (const Index row : run.top_genes(r, 30))
      csv.text(SpatialRun::component_name(r))
          .text(run.gene_name(row))
          .number(run.result.specificities(row, r))
          .end_row();
  }
}

nlohmann::ordered_json spatial_summary(const SpatialRun& run) {
  const Summary& summary = run.result.summary;
  const demix::MapOptions& options = run.settings.options;
  const bool on_grid = options.method == demix::MapMethod::grid;
  return {{"command", "spatial"},
          {"input",
           {{"path", run.settings.input.string()},
            {"genes", run.counts.genes.size()},
            {"locations", run.counts.locations.size()},
            {"notes", run.counts.notes}}},
          {"rank", run.rank()},
          {"relative_error", summary.relative_error},
          {"iterations", summary.iterations},
          {"stop_reason", name(summary.stop_reason)},
          {"solve_seconds", summary.seconds},
          {"warnings", run.warnings()},
          {"rank_search", rank_search_json(summary.rank_evidence)},
          {"settings",
           {{"method", name_in(map_method_names, options.method)},
            {"genes", run.result.genes.size()},
            {"neighbours", on_grid ? Json() : Json(run.result.neighbours)},
            {"points", on_grid ? Json(options.points_in_use()) : Json()},
            {"max_rank", options.max_rank},
            {"seed", options.seed},
            {"threads", summary.threads}}},
          {"version", BTD_VERSION}};
}

}  // namespace

bool is_spatial_result(const std::string& name) {
  constexpr std::array names{"labels.csv",    "proportions.csv", "maps.csv", "profiles.csv",
                             "top_genes.csv", "grid_maps.npy",   report_name};
  return std::ranges::contains(names, name);
}

void save_results(const SpatialRun& run, OutputFolder& folder) {
  const demix::GeneMaps& result = run.result;
  const auto location = [&](Index k) -> const std::string& { return run.counts.locations[k]; };
  const auto gene = [&](Index row) -> const std::string& { return run.gene_name(row); };
  folder.write("labels.csv", [&](std::ostream& out) { write_location_labels(out, run); });
  folder.write("proportions.csv", [&](std::ostream& out) {
    write_by_component(out, "location", result.proportions, location);
  });
  folder.write("maps.csv", [&](std::ostream& out) {
    write_by_component(out, "location", result.maps, location);
  });
  folder.write("profiles.csv",
               [&](std::ostream& out) { write_by_component(out, "gene", result.profiles, gene); });
  folder.write("top_genes.csv", [&](std::ostream& out) { write_top_genes(out, run); });
  if (result.grid_maps.size() > 0)
    folder.write("grid_maps.npy",
                 [&](std::ostream& out) { write_npy(out, result.grid_maps.view()); });
  if (run.settings.output.report)
    folder.write(report_name, [&](std::ostream& out) { out << spatial_report(run).source(); });
  folder.commit(spatial_summary(run));
}

}  // namespace btd::cli

#include "spatial/count_files.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "btd/io/matrix_market.hpp"
#include "input/streams.hpp"
#include "spatial/first_existing.hpp"
#include "spatial/name_files.hpp"
#include "spatial/positions.hpp"
#include "text.hpp"
#include "usage_error.hpp"

namespace btd::cli {
namespace {

using Path = std::filesystem::path;

/// A table with a row for each cell often has its place, size and totals beside its genes.
void drop_metadata(Counts& counts) {
  constexpr std::array headings{"fov",
                                "cell_id",
                                "cellid",
                                "area",
                                "volume",
                                "total",
                                "sum",
                                "total_counts",
                                "n_counts",
                                "n_genes",
                                "n_genes_by_counts",
                                "ncount_rna",
                                "nfeature_rna",
                                "x_centroid",
                                "y_centroid",
                                "center_x",
                                "center_y"};
  std::vector<std::string> keys(counts.genes.size());
  std::ranges::transform(counts.genes, keys.begin(),
                         [](const std::string& name) { return detail::lower_case(name); });
  // Flies have the genes y and z, but none named x.
  const bool has_axes = std::ranges::contains(keys, "x") && std::ranges::contains(keys, "y");
  std::vector<char> is_gene;
  std::vector<std::string> dropped;
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const bool is_other = std::ranges::contains(headings, keys[k]) ||
                          (has_axes && (keys[k] == "x" || keys[k] == "y" || keys[k] == "z"));
    is_gene.push_back(static_cast<char>(!is_other));
    if (is_other) dropped.push_back(counts.genes[k]);
  }
  if (dropped.empty()) return;
  counts.zero_other_rows(is_gene);
  counts.notes.push_back("These are not genes, and were left out: " + joined(dropped, ", ") + ".");
}

Counts read_count_file(const Path& path, const ReadOptions& reading) {
  const std::string format = format_extension(path);
  if (format == ".h5" || format == ".h5ad") {
    return detail::naming_file(path, [&] {
      detail::open_file(path);
      return read_hdf5_counts(path, reading.variable);
    });
  }
  if (format == ".mtx") {
    return detail::naming_file(path, [&] {
      detail::open_file(path);
      auto matrix = read_matrix_market<float>(*open_text(path));
      auto* const sparse = std::get_if<SparseTensor<float>>(&matrix);
      return Counts{sparse != nullptr
                        ? std::move(*sparse)
                        : as_counts(std::get<LoadedTensor<double>>(std::move(matrix)))};
    });
  }
  DataFile file = read_data_file(path, reading);
  SparseTensor<float> values = detail::naming_file(path, [&] { return as_counts(file.values); });
  return {std::move(values), std::move(file.names[0]), std::move(file.names[1])};
}

void require_counts(const Path& path, Counts& counts) {
  const std::span<const float> values = counts.values.values();
  const auto wrong = std::ranges::find_if(
      values, [](float count) { return !(count >= 0 && std::isfinite(count)); });
  if (wrong != values.end()) {
    const Shape at = counts.values.position(wrong - values.begin());
    const std::string holds = std::isnan(*wrong) ? "no count" : detail::text("the count ", *wrong);
    throw UsageError(
        path.string() + ": gene '" + counts.genes[at[0]] + "' has " + holds + " at location '" +
        counts.locations[at[1]] + "', but needs a raw count, of 0 or more" +
        (path.extension() == ".h5ad" ? "; --variable can name another matrix, such as raw/X" : ""));
  }
  if (std::ranges::any_of(values.first(std::min<std::size_t>(values.size(), 10'000)),
                          [](float count) { return count != std::floor(count); })) {
    counts.notes.emplace_back(
        "The values are not whole numbers. If they were normalized already, that has now been done "
        "twice; raw counts suit the method better.");
  }
}

}  // namespace

Counts read_spatial_counts(const SpatialSettings& settings, std::vector<Path>& inputs) {
  Path path = settings.input;
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    const auto found = first_existing(
        path, "", {"matrix", "filtered_feature_bc_matrix/matrix", "filtered_feature_bc_matrix"},
        {".mtx.gz", ".mtx", ".h5"});
    if (!found)
      throw UsageError("the folder '" + path.string() +
                       "' has no matrix.mtx or filtered_feature_bc_matrix, as one from 10x has");
    path = *found;
  }
  Counts counts = read_count_file(inputs.emplace_back(path), settings.reading);
  add_name_files(path, settings, counts, inputs);

  std::optional<Path> positions = settings.positions;
  if (!positions && counts.positions.size() > 0 && settings.coordinates)
    throw UsageError("--coordinates names the columns of --positions, which is not given");
  if (!positions && counts.positions.size() == 0) {
    positions = first_existing(path.parent_path(), "",
                               {"spatial/tissue_positions", "../spatial/tissue_positions"},
                               {".csv", "_list.csv"});
    if (!positions)
      throw UsageError("'" + path.string() +
                       "' carries no positions; give them with --positions FILE");
  }
  if (positions)
    detail::naming_file(inputs.emplace_back(*positions),
                        [&] { attach_positions(*positions, settings, counts); });

  drop_metadata(counts);
  if (counts.genes.empty())
    counts.notes.emplace_back("The genes are numbered from 0; --gene-names can name them.");
  for (auto [names, size] : {std::pair{&counts.genes, counts.values.shape()[0]},
                             {&counts.locations, counts.values.shape()[1]}}) {
    while (std::ssize(*names) < size) names->push_back(std::to_string(names->size()));
  }
  require_counts(path, counts);
  return counts;
}

}  // namespace btd::cli

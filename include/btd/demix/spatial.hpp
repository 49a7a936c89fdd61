#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "btd/demix/detail.hpp"
#include "btd/demix/map_fits.hpp"

// Spatial transcriptomics: counts as a few maps, each with a profile of genes. Not part of btd.hpp.

namespace btd::demix {
namespace detail {

inline void validate(const SparseTensor<float>& counts, const Matrix<double>& positions,
                     const MapOptions& options) {
  if (counts.order() != 2 || positions.cols() != 2 || positions.rows() != counts.shape()[1]) {
    refuse("the counts are ", counts.shape(), " and the positions ", positions.rows(), " x ",
           positions.cols(), ", but they must be genes x locations and locations x 2");
  }
  for (Index k = 0; k < positions.size(); ++k) {
    if (!(std::abs(positions(k)) < 1e150))
      refuse("location ", k % positions.rows(), " (from 0) has the coordinate ", positions(k),
             ", but must have finite ones");
  }
  if (positions.rows() > 1 && positions.colwise().minCoeff() == positions.colwise().maxCoeff())
    refuse("every location has the same position");
  if (options.rank && *options.rank > options.genes)
    refuse("rank is ", *options.rank, ", but only ", options.genes, " genes are to be used");
  if (options.points && options.method != MapMethod::grid)
    refuse("points is for the grid method, but the method is locations");
  if (options.neighbours && options.method == MapMethod::grid)
    refuse("neighbours is for the locations method, but the method is grid");
  const auto require_within = [](const char* name, Index value, Index least, Index most) {
    if (value < least || value > most)
      refuse(name, " is ", value, ", but must be from ", least, " to ", most);
  };
  require_within("neighbours", options.neighbours.value_or(1), 1, 1000);
  require_within("genes", options.genes, 1, 50'000);
  require_within("points", options.points_in_use(), 4, 512);
  require_within("rank", options.rank.value_or(1), 1,
                 std::min({counts.shape()[0], counts.shape()[1], Index{200}}));
}

/// A component's scale could lie in either factor, and that would decide the labels. Equal norms
/// lie between favouring the strong components and the weak.
inline void label_locations(GeneMaps& found) {
  const Index rank = found.maps.cols();
  Matrix<float> levels = found.profiles;
  found.proportions = found.maps;
  for (Index r = 0; r < rank; ++r) {
    const float map_norm = found.maps.col(r).norm();
    if (!(map_norm > 0)) continue;
    found.proportions.col(r) *= std::sqrt(found.profiles.col(r).norm() / map_norm);
    levels.col(r) *=
        map_norm * map_norm / found.maps.col(r).sum();  // Its typical height where it is present.
  }
  for (Index k = 0; k < found.maps.rows(); ++k) {
    Index best = 0;
    const bool any = found.proportions.row(k).maxCoeff(&best) > 0;
    found.labels.push_back(any ? best : -1);
    found.proportions.row(k) *=
        any ? 1 / found.proportions.row(k).sum() : std::numeric_limits<float>::quiet_NaN();
  }
  found.specificities = levels;
  for (Index gene = 0; gene < levels.rows() && rank > 1; ++gene) {
    const float total = levels.row(gene).sum();
    for (Index r = 0; r < rank; ++r)
      found.specificities(gene, r) -= (total - levels(gene, r)) / static_cast<float>(rank - 1);
  }
}

}  // namespace detail

/// Factorizes counts, genes by locations, given each location's x and y. Misuse throws
/// InvalidArgument.
/// Counts that are moved in are freed before the fit.
inline GeneMaps map_genes(SparseTensor<float> counts, const Matrix<double>& positions,
                          const MapOptions& options = {}) {
  const detail::Stopwatch stopwatch;
  detail::validate(counts, positions, options);
  const detail::Expression expression(std::move(counts), options.genes);
  GeneMaps found{expression.genes()};
  if (options.method == MapMethod::grid) {
    detail::GridFit(expression, positions, options).run(found);
  } else {
    detail::LocationFit(expression, positions, options).run(found);
  }
  if (!(found.maps.maxCoeff() > 0))
    detail::refuse("the counts are in the same proportions everywhere, so there is nothing to map");
  detail::label_locations(found);
  found.summary.seconds = stopwatch.seconds();
  return found;
}

}  // namespace btd::demix

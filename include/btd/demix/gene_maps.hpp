#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "btd/core/matrix_ref.hpp"
#include "btd/solve/summary.hpp"
#include "btd/stats/progress.hpp"

// What the factorization of spatial counts takes and gives.

namespace btd::demix {

enum class MapMethod : std::uint8_t {
  locations,  ///< Fits the locations themselves, each averaged with its neighbours.
  grid,       ///< The talk's recipe: a density per gene on a grid, and Tucker-1 over genes x X x Y.
};

struct MapOptions {
  /// Unset, it is found.
  std::optional<Index> rank = {};
  Index max_rank = 20;
  MapMethod method = MapMethod::locations;
  /// How many locations are averaged, each one's own included. Unset, it is as many as hold 4,000
  /// counts between them, up to 20.
  std::optional<Index> neighbours = {};
  /// This many of the most variable genes are used.
  Index genes = 500;
  /// Along each side of the grid, for MapMethod::grid. Unset, there are 32.
  std::optional<Index> points = {};
  std::uint64_t seed = 0;
  int threads = 0;
  /// As for `factorize`.
  std::function<bool(const Progress&)> callback = {};

  [[nodiscard]] Index points_in_use() const { return points.value_or(32); }
};

struct GeneMaps {
  /// The rows of the counts that were used.
  std::vector<Index> genes;
  /// Those genes by components, and locations by components. The prepared data is about their
  /// product.
  Matrix<float> profiles = {};
  Matrix<float> maps = {};
  /// For MapMethod::grid: components x X x Y, over the rectangle that holds the locations.
  Array<float> grid_maps = {};
  /// Each location's share of each component, and the largest. One that has none gets NaN and -1.
  Matrix<float> proportions = {};
  std::vector<Index> labels = {};
  /// Genes by components: how far a gene stands above its mean in the other components.
  Matrix<float> specificities = {};
  Index neighbours = 1;
  Summary summary = {};
};

}  // namespace btd::demix

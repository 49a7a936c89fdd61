#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "btd/demix/densities.hpp"
#include "btd/solve/summary.hpp"

// What demixing takes and gives.

namespace btd::demix {

struct UnmixOptions {
  /// The number of sources, known ones included. Unset, it is found.
  std::optional<Index> rank = {};
  Index max_rank = 10;
  UnmixMethod method = UnmixMethod::refined;
  /// Empty, or one for each feature.
  std::vector<Feature> features = {};
  /// One density over all the features, of which there must be two or three.
  bool joint = false;
  /// On each grid. Unset, there are 64 to 512, as the peaks need; or 32 for a joint density of
  /// three.
  std::optional<Index> points = {};
  /// Resamplings of the grains, for the intervals. With 0 there are none.
  int replicates = 200;
  double confidence = 0.95;
  std::uint64_t seed = 0;
  int threads = 0;
  /// Asked before each replicate, from any thread. Once it returns false, no more are started.
  std::function<bool()> callback = {};
};

/// All that it takes to score new samples.
struct Sources {
  UnmixMethod method = UnmixMethod::refined;
  DensityLayout layout;
  /// A row of cells for each source, as smooth as the samples' densities.
  Array<double> densities;
  /// Less smooth ones, and each source's correlations between features. These label the grains.
  Array<double> sharp_densities;
  std::vector<Matrix<double>> correlations = {};

  [[nodiscard]] Index rank() const { return densities.shape()[0]; }
};

/// The label of a grain that no source explains.
inline constexpr Index unassigned = -1;

struct Unmixing {
  /// Known sources come first, and then the others from the most common to the least.
  Sources sources;
  /// Samples by sources: shares of the grains that are assigned. The bounds are empty without
  /// replicates.
  Matrix<double> proportions;
  Matrix<double> lower = {};
  Matrix<double> upper = {};
  int replicates = 0;
  /// Grains by sources; NaN for a grain that is unassigned.
  Matrix<double> probabilities = {};
  std::vector<Index> labels = {};
  /// The samples' densities, NaN where a sample has no value of a feature; and the sources'
  /// mixtures.
  Array<double> observed = {};
  Array<double> fitted = {};
  double relative_error = 0;
  /// Samples by features: distances between a sample's grains and its mixture, from their
  /// cumulative distributions. NaN where it has no value.
  Matrix<double> kolmogorov_smirnov = {};
  Matrix<double> kuiper = {};
  /// Of the factorization, with the evidence for the rank.
  Summary summary = {};
};

}  // namespace btd::demix

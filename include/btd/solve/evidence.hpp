#pragma once

#include <vector>

#include "btd/core/shape.hpp"

// What tells how far a fit can be trusted.
namespace btd {

/// The error curve behind a detected rank. Both lists are indexed by rank, from 0.
struct RankEvidence {
  /// The relative error at each rank tried. It starts at 1 and never rises.
  std::vector<double> errors = {};
  /// The estimator's score; NaN where it has none.
  std::vector<double> curvatures = {};
  Index rank = 1;
  /// If not, the curve has no clear knee and `rank` is only a guess.
  bool clear = false;
  /// The errors are those of entries held out of the fit. They may rise, and have no curvatures.
  bool held_out = false;
};

/// How one of several starts ended.
struct StartOutcome {
  double relative_error = 0;
  /// The factor match score against the best start: 1 for the same components.
  double match_score = 0;
};

/// How the components of one fit pair off with those of another.
struct Matching {
  /// For each component of the first fit, its partner in the second, or -1 if none is left.
  std::vector<Index> partners = {};
  /// How alike each pair is: 1 for the same component, and 0 for unrelated ones or no partner.
  std::vector<double> scores = {};
};

struct Comparison {
  /// One; or for Tucker, whose modes have components of their own, one for each mode.
  std::vector<Matching> matchings = {};
  /// The factor match score: the mean of all pairs' scores.
  double match_score = 0;
};

/// Where a fit's error lies.
struct Diagnostics {
  /// For each component of mode 0, <term, 2 Y - model> / |Y|^2. These add up to the share of |Y|^2
  /// that the model explains, even where the terms overlap.
  std::vector<double> explained_variance = {};
  /// |model - Y| / |Y| within each sample, which is a slice along mode 0. For a sample that is all
  /// zeros, it is relative to the typical sample.
  std::vector<double> sample_residuals = {};
};

}  // namespace btd

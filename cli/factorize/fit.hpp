#pragma once

#include <optional>
#include <vector>

#include "btd/models/ranks.hpp"
#include "btd/solve/options.hpp"
#include "btd/strategies/choices.hpp"
#include "factorize/constraint_rules.hpp"
#include "factorize/models.hpp"
#include "factorize/result.hpp"

namespace btd::cli {

/// Everything that the library's `factorize` takes, but for the data.
struct FitRequest {
  ModelKind model;
  std::optional<Ranks> ranks;  ///< Unset if they are to be found.
  RankSearch search;
  Strategy strategy;
  DualConstraints constraints;
  Options options;
  /// The factors of another fit to match the components with, if any.
  std::vector<Given> reference = {};
};

// Each has a source file to itself, and no other file compiles the solver.
FitResult fit_model(const TensorRef<const float>& data, const FitRequest& request);
FitResult fit_model(const TensorRef<const double>& data, const FitRequest& request);

}  // namespace btd::cli

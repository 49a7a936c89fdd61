#pragma once

#include <optional>
#include <vector>

#include "btd/models/ranks.hpp"
#include "btd/solve/options.hpp"
#include "btd/strategies/choices.hpp"
#include "factorize/constraint_rules.hpp"
#include "factorize/input_file.hpp"
#include "factorize/models.hpp"
#include "factorize/objectives.hpp"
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
  ObjectiveChoice objective;
  std::vector<FactorPenalty> penalties;
  bool nan_is_missing;
  /// The factors of another fit to match the components with, if any.
  std::vector<Given> reference = {};

  /// Matters only among several processes.
  int split_mode = 0;
};

/// `weights` lie as the values do, and may be null. Of several processes, only the first gets the
/// factors.
FitResult fit_model(const InputValues& values, const InputValues* weights,
                    const FitRequest& request);

}  // namespace btd::cli

#pragma once

#include "btd/models/ranks.hpp"
#include "btd/solve/options.hpp"
#include "factorize/constraint_rules.hpp"
#include "factorize/models.hpp"
#include "factorize/result.hpp"

namespace btd::cli {

/// Everything that the library's `factorize` takes, but for the data.
struct FitRequest {
  ModelKind model;
  Ranks ranks;
  DualConstraints constraints;
  Options options;
};

// Each has a source file to itself, and no other file compiles the solver.
FitResult fit_model(const TensorRef<const float>& data, const FitRequest& request);
FitResult fit_model(const TensorRef<const double>& data, const FitRequest& request);

}  // namespace btd::cli

#pragma once

#include <memory>
#include <vector>

#include "btd/core/array.hpp"
#include "btd/objectives/penalty.hpp"
#include "btd/update/workspace.hpp"

namespace btd::detail {

template <Real S>
class AnyLoss;
template <Real S>
class SparseData;

/// What a fit minimizes, where that is more than least squares on a dense tensor. Its code is
/// reached through pointers, so that a program compiles only what it asks for.
template <Real S>
struct ObjectiveTerms {
  /// Null for least squares on every entry alike.
  std::shared_ptr<const AnyLoss<S>> loss = {};
  std::vector<FactorPenalty> penalties = {};
  std::unique_ptr<LocalModel<S>> (*localize)(Workspace<S>&, const ObjectiveTerms&) = nullptr;

  std::shared_ptr<const SparseData<S>> sparse = {};
  std::unique_ptr<Subproblems<S>> (*sparsify)(std::unique_ptr<Subproblems<S>>,
                                              const SparseData<S>&) = nullptr;

  /// Dense data as it was given, and its weights or null. They lie alike, without gaps in memory.
  DataRef<S> observed = {};
  const S* weights = nullptr;
  /// What starts are made from: the data with its mean in its gaps, and under a robust loss with
  /// its outliers clipped. Empty if that is the data itself.
  Array<S> filled = {};
  Index missing = 0;  ///< In all slabs.
  /// Of the observed entries, so clipped, in the data's units.
  double mean_magnitude = 0;
  double least_magnitude = 0;

  Array<S> own_observed = {};
  Array<S> own_weights = {};

  [[nodiscard]] DataRef<S> for_starts() const {
    return filled.size() > 0 ? DataRef<S>(filled.view(), {}, observed.slab) : observed;
  }
};

}  // namespace btd::detail

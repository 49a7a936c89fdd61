#pragma once

#include "btd/models/stated_subproblems.hpp"
#include "btd/strategies/objective.hpp"

namespace btd {
namespace detail {

inline void require_fitted_shape(const Shape& data, const Shape& model) {
  if (data != model) refuse("the data has shape ", data, ", but the model has shape ", model);
}

/// A task that holds the data, and is not for solving.
template <Model M, Input Data>
Task<typename M::Scalar> stated(const M& model, const Data& Y, int threads) {
  require_fitted_shape(shape_of(Y), model.shape());
  Task<typename M::Scalar> task{
      subproblems_of<M>, {}, model.ranks().for_any_shape(), {.threads = threads}, {}};
  Objective(Y).state(task);
  return task;
}

/// Gives every missing entry of Y, which lies as the data does, the value `filler(index)`.
template <Real S, std::invocable<Index> Filler>
void overwrite_missing(const ObjectiveTerms<S>& terms, S* Y, Filler filler) {
  terms.observed.for_each_value(
      [&](Index k, S y) { Y[k] = observed_or<S>(filler(k), y, terms.weights, k); });
}

/// `fill_gaps`, on a task that `stated` has made.
template <Model M, Real S>
Array<S> with_gaps_filled(const M& model, const Task<S>& task) {
  Array<S> filled(const_view(model.full()), task.data.storage());
  overwrite_missing(*task.terms, filled.data(), [&](Index k) { return filled.data()[k]; });
  return filled;
}

}  // namespace detail

/// The data, with the model's values in place of its missing entries.
template <Model M, int Order>
Array<typename M::Scalar> fill_gaps(const M& model, const Objective<typename M::Scalar, Order>& Y) {
  if (Y.is_sparse()) detail::refuse("sparse data has no gaps to fill");
  return detail::with_gaps_filled(model, detail::stated(model, Y, 0));
}

}  // namespace btd

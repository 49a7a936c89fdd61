#pragma once

#include <memory>

#include "btd/models/stated_subproblems.hpp"
#include "btd/strategies/objective.hpp"
#include "btd/strategies/solver.hpp"

namespace btd {

/// What `factorize` returns.
template <Model M>
struct Fit {
  M model;
  Summary summary;
  StatsTable stats;
};

/// How to fit: constraints for the default pipeline, or a pipeline built by hand. Anything else is
/// taken for a constraint, so that the compile error names the member that it lacks.
template <class T, class S>
concept Method =
    ConstraintFor<std::conditional_t<ConstraintSpec<T, S> || UpdateFor<T, S>, Interval, T>, S>;

/// The model that `Kind` makes for this data.
template <template <class, int> class Kind, Input Data>
using ModelFor = Kind<InputScalar<Data>, ObjectiveFor<Data>::order>;

namespace detail {

template <Model M, Real S>
M blank_model(const TensorRef<const S>& data, const Ranks& ranks) {
  if constexpr (std::constructible_from<M, Shape, Ranks, StorageOrder>) {
    return M(data.shape(), ranks, data.storage());
  } else {
    return M(data.shape(), ranks);
  }
}

/// What every `factorize` does around `solve(task)`.
template <Model M, Input Data, class How, class Solve, Real S = M::Scalar>
[[gnu::cold]] Fit<M> fit_by(Solve solve, const Data& Y, const Ranks& ranks, const How& how,
                            const Options& options) {
  const Stopwatch stopwatch;
  require_data_shape(shape_of(Y));
  Array<S> compact;
  Task<S> task{subproblems_of<M>, {}, ranks, options, stopwatch};
  if constexpr (UpdateFor<How, S>) {
    task.update = how;
  } else {
    task.constraints.add(how);
  }
  if constexpr (Viewable<Data>) {
    task.data = without_gaps(const_view(Y), compact);
  } else {
    Objective(Y).state(task);
  }
  options.validate();
  const DataRef<S> data = task.data;
  const Solved<S> solver = solve(std::move(task));

  Fit<M> fit{blank_model<M, S>(data, solver->ranks().for_any_shape()), std::move(solver->summary()),
             solver->take_table()};
  for (const FactorId id : fit.model.factor_ids()) solver->write_factor(id, fit.model.factor(id));
  fit.summary.seconds = stopwatch.seconds();
  return fit;
}

}  // namespace detail

/// Fits a model to a matrix or tensor Y, by minimizing 1/2 |model - Y|^2 within the constraints.
/// Y may be sparse, or an Objective that says what else to minimize.
/// Y is read in place, unless it has gaps in memory, as a block of a larger matrix may.
/// Misuse throws InvalidArgument; not converging is reported in the summary.
template <template <class, int> class Kind, Input Data, Method<InputScalar<Data>> How = Interval>
  requires Model<ModelFor<Kind, Data>>
Fit<ModelFor<Kind, Data>> factorize(const Data& Y, const Ranks& ranks,
                                    const How& how = unconstrained, const Options& options = {}) {
  using S = InputScalar<Data>;
  const auto solve = [](detail::Task<S>&& task) { return detail::solve(std::move(task)); };
  return detail::fit_by<ModelFor<Kind, Data>>(solve, Y, ranks, how, options);
}

/// Expresses new samples in a fitted model's sources: fits the matrix of mode 0 to Y, with every
/// other factor held as it is. Y matches the model in every mode but the first.
template <template <class, int> class Kind, Real S, int Order, Input Data, Method<S> How = Interval>
  requires std::same_as<InputScalar<Data>, S>
auto project(const Kind<S, Order>& model, const Data& Y, const How& how = unconstrained,
             Options options = {}) {
  detail::require_like_samples(detail::shape_of(Y), model.shape());
  for (const FactorId id : model.factor_ids()) {
    if (id != mode(0)) options.given.push_back(frozen(id, model.factor(id)));
  }
  return factorize<Kind>(Y, model.ranks().for_any_shape(), how, options);
}

}  // namespace btd

#pragma once

#include <memory>

#include "btd/models/stated_subproblems.hpp"
#include "btd/strategies/solver.hpp"

namespace btd {

/// What `factorize` returns.
template <Model M>
struct Fit {
  M model;
  Summary summary;
  StatsTable stats;
};

/// How to fit: constraints for the default pipeline, or a pipeline built by hand.
template <class T, class S>
concept Method = ConstraintSpec<T, S> || UpdateFor<T, S>;

/// Fits a model to a matrix or tensor Y, by minimizing 1/2 |model - Y|^2 within the constraints.
/// Y is read in place, unless it has gaps in memory, as a block of a larger matrix may.
/// Misuse throws InvalidArgument; not converging is reported in the summary.
template <template <class, int> class Kind, Viewable Data, Method<ScalarOf<Data>> How = Interval>
  requires Model<Kind<ScalarOf<Data>, order_of<Data>>>
Fit<Kind<ScalarOf<Data>, order_of<Data>>> factorize(const Data& Y, const Ranks& ranks,
                                                    const How& how = unconstrained,
                                                    const Options& options = {}) {
  using S = ScalarOf<Data>;
  using M = Kind<S, order_of<Data>>;
  const detail::Stopwatch stopwatch;
  TensorRef<const S> data = const_view(Y);
  detail::require_data_shape(data.shape());
  options.validate();
  Array<S> compact;
  data = detail::without_gaps(data, compact);

  const std::unique_ptr<Subproblems<S>> subproblems = detail::subproblems_of<M>(data, ranks);
  detail::Solver<S> solver(*subproblems, options, stopwatch);
  if constexpr (UpdateFor<How, S>) {
    solver.fit(data, detail::Plan<S>{AnyUpdate<S>(how)});
  } else {
    solver.fit(data, Constraints<S>().add(how));
  }

  Fit<M> fit{M(data.shape(), ranks), solver.take_summary(), solver.take_table()};
  for (const FactorId id : fit.model.factor_ids()) solver.write_factor(id, fit.model.factor(id));
  fit.summary.seconds = stopwatch.seconds();
  return fit;
}

/// Expresses new samples in a fitted model's sources: fits the matrix of mode 0 to Y, with every
/// other factor held as it is. Y matches the model in every mode but the first.
template <template <class, int> class Kind, Real S, int Order, Viewable Data,
          Method<S> How = Interval>
  requires std::same_as<ScalarOf<Data>, S>
auto project(const Kind<S, Order>& model, const Data& Y, const How& how = unconstrained,
             Options options = {}) {
  detail::require_like_samples(const_view(Y).shape(), model.shape());
  for (const FactorId id : model.factor_ids()) {
    if (id != mode(0)) options.given.push_back(frozen(id, model.factor(id)));
  }
  return factorize<Kind>(Y, model.ranks().for_any_shape(), how, options);
}

}  // namespace btd

#pragma once

#include <memory>

#include "btd/models/model.hpp"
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
  if (!data.is_dense(StorageOrder::column_major) && !data.is_dense(StorageOrder::row_major)) {
    compact = Array<S>(data);
    data = compact.view();
  }

  const std::unique_ptr<Subproblems<S>> subproblems = M::subproblems(data, ranks);
  detail::Solver<S> solver(*subproblems, options, stopwatch);
  if constexpr (UpdateFor<How, S>) {
    solver.fit(data, AnyUpdate<S>(how));
  } else {
    solver.fit(data, Constraints<S>().add(how));
  }

  Fit<M> fit{M(data.shape(), ranks), solver.take_summary(), solver.take_table()};
  for (const FactorId id : fit.model.factor_ids()) solver.write_factor(id, fit.model.factor(id));
  fit.summary.seconds = stopwatch.seconds();
  return fit;
}

}  // namespace btd

#pragma once

#include <algorithm>
#include <vector>

#include "btd/btd.hpp"
#include "fitting.hpp"

// The definitions behind fitting.hpp.
namespace btd::test {

/// A model with its solver in one scalar.
template <Real S>
struct ListedModel {
  template <class How>
  using Fitter = Result (*)(const TensorRef<const S>&, const Ranks&, const How&, const Options&);

  ModelKind kind;
  Fitter<Constraints<S>> with_constraints;
  Fitter<AnyUpdate<S>> with_update;
};

template <Model M>
Factors factors_of(const M& model) {
  Factors factors;
  for (const FactorId id : model.factor_ids()) {
    factors.push_back({id, Array<double>(model.factor(id))});
  }
  return factors;
}

template <template <class, int> class Kind, Real S>
ListedModel<S> listed(std::string_view name, bool rank_per_mode = false) {
  using M = Kind<S, Eigen::Dynamic>;
  const auto zeros = [](const Shape& shape, const Ranks& ranks) {
    return factors_of(M(shape, ranks));
  };
  const auto full = [](const Factors& factors, const Shape& shape, const Ranks& ranks) {
    M model(shape, ranks);
    for (const Factor& factor : factors) copy(factor.values.view(), model.factor(factor.id));
    return Array<double>(model.full().view());
  };
  const auto solve = [](const TensorRef<const S>& Y, const Ranks& ranks, const auto& how,
                        const Options& options) {
    const auto found = factorize<Kind>(Y, ranks, how, options);
    return Result{factors_of(found.model), found.summary, found.stats};
  };
  return {{name, rank_per_mode, zeros, full}, solve, solve};
}

/// A model listed here goes through every test of the solver.
template <Real S>
const std::vector<ListedModel<S>>& listed_models() {
  static const std::vector<ListedModel<S>> list{
      listed<Tucker1, S>("Tucker1"),
      listed<CP, S>("CP"),
      listed<Tucker, S>("Tucker", true),
  };
  return list;
}

template <Real S>
const ListedModel<S>& listing_of(const ModelKind& model) {
  return *std::ranges::find(listed_models<S>(), model.name,
                            [](const ListedModel<S>& entry) { return entry.kind.name; });
}

template <Real S>
Result fit(const ModelKind& model, const TensorRef<const S>& Y, const Ranks& ranks,
           const Constraints<S>& constraints, const Options& options) {
  // A test that asks for threads must get them, however small its problem.
  if (options.threads > 1) detail::ThreadLedger::of_this_thread().insist();
  return listing_of<S>(model).with_constraints(Y, ranks, constraints, options);
}

template <Real S>
Result fit(const ModelKind& model, const TensorRef<const S>& Y, const Ranks& ranks,
           const AnyUpdate<S>& update, const Options& options) {
  return listing_of<S>(model).with_update(Y, ranks, update, options);
}

template <Real S>
Constraints<S> constraints_for(Feasible set, const Factors& factors) {
  Constraints<S> all;
  if (set == Feasible::anything) return all;
  all.add(set == Feasible::unit_interval ? interval(0, 1) : nonnegative);
  if (set == Feasible::simplex_columns) all.add(on_mode(0, simplex(columns)));
  if (set == Feasible::simplex_rows || set == Feasible::densities) {
    all.add(on_mode(0, simplex(rows)));
  }
  if (set == Feasible::densities) {
    const auto found = std::ranges::find(factors, core, &Factor::id);
    all.add(found != factors.end() ? on_core(simplex(fibres(found->values.order() - 1)))
                                   : on(factors.back().id, simplex(columns)));
  }
  return all;
}

}  // namespace btd::test

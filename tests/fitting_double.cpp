#include "fitting_eigen.hpp"
#include "fitting_models.hpp"

namespace btd::test {

template Result fit(const ModelKind&, const TensorRef<const double>&, const Ranks&,
                    const Constraints<double>&, const Options&);
template Result fit(const ModelKind&, const TensorRef<const double>&, const Ranks&,
                    const AnyUpdate<double>&, const Options&);
template Constraints<double> constraints_for(Feasible, const Factors&);

const std::vector<ModelKind>& models() {
  static const std::vector<ModelKind> kinds = [] {
    std::vector<ModelKind> all(listed_models<double>().size());
    std::ranges::transform(listed_models<double>(), all.begin(), &ListedModel<double>::kind);
    return all;
  }();
  return kinds;
}

Result fit(const ModelKind& model, const TensorRef<const double>& Y,
           const std::optional<Ranks>& ranks, const Constraints<double>& constraints,
           const Options& options, const Strategy& strategy, const RankSearch& search) {
  const auto fit_as = [&]<template <class, int> class Kind>() {
    const auto found = ranks ? factorize<Kind>(Y, *ranks, constraints, options, strategy)
                             : factorize<Kind>(Y, search, constraints, options, strategy);
    return Result{factors_of(found.model), found.summary, found.stats};
  };
  if (model.rank_per_mode) return fit_as.operator()<Tucker>();
  return model.name == cp().name ? fit_as.operator()<CP>() : fit_as.operator()<Tucker1>();
}

Tucker1<double, 2> fit_eigen(const Eigen::MatrixXd& Y, int rank, const Options& options) {
  return factorize<Tucker1>(Y, rank, nonnegative, options).model;
}

Tucker1<double, 3> fit_eigen(const RowMajorMap& Y, int rank, const Options& options) {
  const auto densities = constraints(on_core(simplex(fibres(2))), on_mode(0, simplex(rows)));
  return factorize<Tucker1>(Y, rank, densities, options).model;
}

}  // namespace btd::test

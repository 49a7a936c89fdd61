#pragma once

// For fit_float.cpp and fit_double.cpp alone: it brings in the whole solver.

#include <stdexcept>
#include <utility>

#include "btd/btd.hpp"
#include "factorize/fit.hpp"

namespace btd::cli {

template <template <class, int> class Kind, Real S>
FitResult fit_as(const TensorRef<const S>& data, const FitRequest& request) {
  const auto fit_at = [&](const auto& ranks) {
    return btd::factorize<Kind>(data, ranks, request.constraints.as<S>(), request.options,
                                request.strategy);
  };
  auto fit = request.ranks ? fit_at(*request.ranks) : fit_at(request.search);

  FitResult result{fit.model.ranks().values(),
                   {},
                   std::move(fit.summary),
                   std::move(fit.stats),
                   diagnose(fit.model, data, request.options.threads)};
  if constexpr (requires { core_consistency(fit.model, data); })
    result.core_consistency = core_consistency(fit.model, data, request.options.threads);
  if (!request.reference.empty())
    result.comparison =
        detail::compare_factors(detail::copies_of_factors(fit.model), request.reference);
  for (const FactorId id : fit.model.factor_ids()) {
    result.factors.push_back({id, Array<S>(fit.model.factor(id), fit.model.factor(id).storage())});
  }
  return result;
}

template <Real S>
FitResult fit_any_model(const TensorRef<const S>& data, const FitRequest& request) {
  switch (request.model) {
    case ModelKind::tucker1:
      return fit_as<Tucker1>(data, request);
    case ModelKind::cp:
      return fit_as<CP>(data, request);
    case ModelKind::tucker:
      return fit_as<Tucker>(data, request);
  }
  throw std::logic_error("unknown model");
}

}  // namespace btd::cli

#include "factorize/fit.hpp"

#include <stdexcept>

#include "btd/btd.hpp"
#include "btd/mpi/shared_task.hpp"
#include "factorize/unobserved.hpp"
#include "processes.hpp"

namespace btd::cli {
namespace {

template <Real S>
Objective<S> with_chosen_loss(const Objective<S>& objective, const ObjectiveChoice& choice) {
  switch (choice.loss) {
    case LossKind::l2:
      return objective;
    case LossKind::kl:
      return objective.with_loss(kl_loss);
    case LossKind::l1:
      return objective.with_loss(l1_loss);
    case LossKind::huber:
      return objective.with_loss(huber_loss(choice.threshold));
    case LossKind::itakura_saito:
      return objective.with_loss(itakura_saito_loss);
    case LossKind::cross_entropy:
      return objective.with_loss(cross_entropy_loss);
  }
  throw std::logic_error("unknown loss");
}

template <Model M>
void keep_factors(const M& model, const FitRequest& request, FitResult& result) {
  if (!request.reference.empty())
    result.comparison =
        detail::compare_factors(detail::copies_of_factors(model), request.reference);
  for (const FactorId id : model.factor_ids()) {
    result.factors.push_back(
        {id, Array<typename M::Scalar>(model.factor(id), model.factor(id).storage())});
  }
}

template <template <class, int> class Kind, Real S>
FitResult fit_as(const Objective<S>& data, const FitRequest& request) {
  Objective<S> objective = with_chosen_loss(data, request.objective);
  for (const auto& [factor, penalty] : request.penalties)
    objective = objective.with_penalty(factor, penalty);
  const auto fit_at = [&](const auto& ranks) {
    return btd::factorize<Kind>(objective, ranks, request.constraints.as<S>(), request.options,
                                request.strategy);
  };
  auto fit = request.ranks ? fit_at(*request.ranks) : fit_at(request.search);
  const auto traffic = team() ? team()->traffic() : detail::Traffic{};
  FitResult result{.ranks = fit.model.ranks().values(),
                   .factors = {},
                   .summary = std::move(fit.summary),
                   .stats = std::move(fit.stats),
                   .diagnostics = diagnose(fit.model, data, request.options.threads),
                   .traffic = traffic};
  if (result.summary.missing_entries > 0 && !team()) result.filled = fill_gaps(fit.model, data);
  if constexpr (requires { core_consistency(fit.model, data); }) {
    // Data that is filled already spares it a second filling.
    const Objective<S> whole =
        result.filled ? Objective<S>(std::get<Array<S>>(*result.filled)) : data;
    if (!data.is_sparse())
      result.core_consistency = core_consistency(fit.model, whole, request.options.threads);
  }
  if (team()) {
    if (const auto whole = detail::whole_model(fit.model, data.entries()))
      keep_factors(*whole, request, result);
    return result;
  }

  keep_factors(fit.model, request, result);
  return result;
}

template <Real S>
FitResult fit_any_model(const Objective<S>& data, const FitRequest& request) {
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

template <Real S>
FitResult fit_dense(const StoredTensor<S>& values, const InputValues* weights,
                    const FitRequest& request) {
  Objective<S> data(values);
  if (team()) data = detail::as_slab(data, request.split_mode, team());
  if (request.nan_is_missing) data = data.with_nan_missing();
  const TensorRef<const S> weighing =
      weights != nullptr ? std::get<StoredTensor<S>>(*weights).entries() : detail::DataRef<S>();
  if (weights != nullptr) data = data.with_weights(weighing);
  FitResult result = fit_any_model(data, request);
  if (result.summary.missing_entries > 0)
    result.unobserved =
        count_unobserved(data.entries(), weighing.data(), request.model == ModelKind::tucker1);
  return result;
}

}  // namespace

FitResult fit_model(const InputValues& values, const InputValues* weights,
                    const FitRequest& request) {
  if (const auto* const narrow = std::get_if<StoredTensor<float>>(&values))
    return fit_dense(*narrow, weights, request);
  if (const auto* const wide = std::get_if<StoredTensor<double>>(&values))
    return fit_dense(*wide, weights, request);
  return fit_any_model<double>(Objective(std::get<SparseTensor<double>>(values)), request);
}

}  // namespace btd::cli

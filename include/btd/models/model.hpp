#pragma once

#include <concepts>
#include <vector>

#include "btd/models/ranks.hpp"
#include "btd/objectives/subproblems.hpp"

namespace btd {

/// A model owns its factors. It is built from the data's shape and the ranks, and shows each factor
/// by name.
template <class M>
concept Model = Real<typename M::Scalar> && std::constructible_from<M, Shape, Ranks> &&
                requires(M& model, FactorId id) {
                  { model.factor_ids() } -> std::convertible_to<std::vector<FactorId>>;
                  { model.factor(id) } -> std::convertible_to<TensorRef<typename M::Scalar>>;
                };

}  // namespace btd

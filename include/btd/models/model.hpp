#pragma once

#include <concepts>
#include <vector>

#include "btd/core/view.hpp"
#include "btd/models/ranks.hpp"
#include "btd/objectives/subproblems.hpp"

namespace btd {

/// A model that states each factor's least-squares problem, 1/2 <X G, X> - <M, X>, from its present
/// factors. `gram` gives G, with a row and column per component; `data_product` gives M, shaped
/// like the factor. Components are a matrix's columns, and a core's slices along mode 0.
template <class M>
concept StatesSubproblems =
    requires(const M& model, FactorId id, TensorRef<const typename M::Scalar> Y) {
      { model.gram(id) } -> Viewable;
      { model.data_product(id, Y) } -> Viewable;
      { model.full() } -> Viewable;
    };

/// A model that brings its own Subproblems, which can share work between the factors.
template <class M>
concept BringsSubproblems =
    requires(TensorRef<const typename M::Scalar> Y, Ranks ranks) { M::subproblems(Y, ranks); };

namespace detail {
/// Stands in for a model that has no need to state its subproblems. With a disjunction, a compile
/// error would not name the member that is missing.
struct Exempt {
  using Scalar = double;
  [[nodiscard]] TensorRef<double> gram(FactorId) const;
  [[nodiscard]] TensorRef<double> data_product(FactorId, TensorRef<const double>) const;
  [[nodiscard]] TensorRef<double> full() const;
};

template <class M>
concept SuppliesSubproblems =
    StatesSubproblems<std::conditional_t<BringsSubproblems<M>, Exempt, M>>;
}  // namespace detail

/// A model owns its factors, and is linear in each. It is built from the data's shape and the
/// ranks, and shows each factor by name.
template <class M>
concept Model = Real<typename M::Scalar> && std::constructible_from<M, Shape, Ranks> &&
                requires(M& model, FactorId id) {
                  { model.factor_ids() } -> std::convertible_to<std::vector<FactorId>>;
                  { model.factor(id) } -> std::convertible_to<TensorRef<typename M::Scalar>>;
                } && detail::SuppliesSubproblems<M>;

}  // namespace btd

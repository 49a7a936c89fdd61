#pragma once

#include <memory>
#include <vector>

#include "btd/models/cp_subproblems.hpp"
#include "btd/models/mode_matrices.hpp"
#include "btd/models/products.hpp"
#include "btd/models/ranks.hpp"

namespace btd {

/// Y[i, j, ...] = sum_r A_0[i, r] A_1[j, r] ... The weights are folded into the matrices.
template <Real S, int Order = Eigen::Dynamic>
class CP : public detail::ModeMatrices<S> {
 public:
  /// Zero factors for data of this shape.
  CP(const Shape& shape, const Ranks& ranks)
      : detail::ModeMatrices<S>(shape, Shape::filled(shape.order(), ranks.single("CP"))) {}

  [[nodiscard]] Index rank() const { return this->matrix(0).cols(); }
  [[nodiscard]] Ranks ranks() const { return rank(); }

  [[nodiscard]] std::vector<FactorId> factor_ids() const { return this->matrix_ids(); }
  TensorRef<S> factor(FactorId id) { return view(this->matrix(id.mode())); }
  [[nodiscard]] TensorRef<const S> factor(FactorId id) const {
    return view(this->matrix(id.mode()));
  }

  [[nodiscard]] S entry(const Shape& position) const {
    detail::require_position(position, this->shape());
    S sum = 0;
    for (Index r = 0; r < rank(); ++r) {
      S product = 1;
      for (int d = 0; d < this->order(); ++d) product *= this->matrix(d)(position[d], r);
      sum += product;
    }
    return sum;
  }

  [[nodiscard]] Tensor<S, Order> full() const { return cp_product<Order>(this->matrices()); }

  /// The rank-one terms, which add up to `full()`.
  [[nodiscard]] Index terms() const { return rank(); }
  [[nodiscard]] Tensor<S, Order> term(Index r) const {
    detail::require_position({r}, {terms()});
    return cp_product<Order>(this->columns_at(Shape::filled(this->order(), r)));
  }

  static std::unique_ptr<Subproblems<S>> subproblems(const detail::DataRef<S>& data,
                                                     const Ranks& ranks) {
    return std::make_unique<detail::CPSubproblems<S>>(data, ranks.single("CP"));
  }
};

}  // namespace btd

#pragma once

#include <memory>
#include <vector>

#include "btd/models/products.hpp"
#include "btd/models/ranks.hpp"
#include "btd/models/tucker1_subproblems.hpp"

namespace btd {

/// Y[i, j, ...] = sum_r A[i, r] B[r, j, ...]: I mixtures of R sources.
template <Real S, int Order = Eigen::Dynamic>
class Tucker1 {
 public:
  using Scalar = S;

  /// Zero factors for data of this shape. A core of dynamic order is stored as the data is.
  Tucker1(const Shape& shape, const Ranks& ranks, StorageOrder storage = StorageOrder::column_major)
      : matrix_(Matrix<S>::Zero(shape[0], ranks.single("Tucker1"))),
        core_(zero_tensor<S, Order>(shape.with(0, rank()), storage)) {}

  /// A, I x R: the weight of each source in each mixture.
  Matrix<S>& matrix() { return matrix_; }
  [[nodiscard]] const Matrix<S>& matrix() const { return matrix_; }

  /// B, R x J x ...: the sources.
  Tensor<S, Order>& core() { return core_; }
  [[nodiscard]] const Tensor<S, Order>& core() const { return core_; }

  [[nodiscard]] Index rank() const { return matrix_.cols(); }
  [[nodiscard]] Ranks ranks() const { return rank(); }
  [[nodiscard]] Shape shape() const { return view(core_).shape().with(0, matrix_.rows()); }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): called as on the other models.
  [[nodiscard]] std::vector<FactorId> factor_ids() const { return {btd::core, mode(0)}; }
  TensorRef<S> factor(FactorId id) { return is_core(id) ? view(core_) : view(matrix_); }
  [[nodiscard]] TensorRef<const S> factor(FactorId id) const {
    return is_core(id) ? view(core_) : view(matrix_);
  }

  [[nodiscard]] S entry(const Shape& position) const {
    detail::require_position(position, shape());
    S sum = 0;
    for (Index r = 0; r < rank(); ++r)
      sum += matrix_(position[0], r) * view(core_)(position.with(0, r));
    return sum;
  }

  [[nodiscard]] Tensor<S, Order> full() const { return mode_product(core_, 0, matrix_); }

  /// Each source's part in `full()`: the outer product of A[:, r] and B[r, ...].
  [[nodiscard]] Index terms() const { return rank(); }
  [[nodiscard]] Tensor<S, Order> term(Index r) const {
    detail::require_position({r}, {terms()});
    return detail::times_along_modes<Order>(view(core_).slice(0, r), 0,
                                            {view(matrix_).slice(1, r)});
  }

  static std::unique_ptr<Subproblems<S>> subproblems(const detail::DataRef<S>& data,
                                                     const Ranks& ranks) {
    return std::make_unique<detail::Tucker1Subproblems<S>>(data, ranks.single("Tucker1"));
  }

 private:
  static bool is_core(FactorId id) {
    if (id.mode() > 0)
      detail::refuse("Tucker1 has no factor ", id, ": its factors are core, mode0");
    return id.is_core();
  }

  Matrix<S> matrix_;
  Tensor<S, Order> core_;
};

}  // namespace btd

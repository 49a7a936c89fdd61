#pragma once

#include <vector>

#include "btd/core/factor_id.hpp"
#include "btd/core/view.hpp"

namespace btd::detail {

/// What CP and Tucker share: a matrix for each mode.
template <Real S>
class ModeMatrices {
 public:
  using Scalar = S;

  /// The matrix of mode d, I_d x R_d.
  Matrix<S>& matrix(int d) { return at(matrices_, existing(d)); }
  [[nodiscard]] const Matrix<S>& matrix(int d) const { return at(matrices_, existing(d)); }
  [[nodiscard]] const std::vector<Matrix<S>>& matrices() const { return matrices_; }

  [[nodiscard]] int order() const { return static_cast<int>(matrices_.size()); }

  [[nodiscard]] Shape shape() const {
    Shape sizes;
    for (const Matrix<S>& A : matrices_) sizes.push_back(A.rows());
    return sizes;
  }

 protected:
  ModeMatrices(const Shape& shape, const Shape& ranks) {
    for (int d = 0; d < shape.order(); ++d)
      matrices_.push_back(Matrix<S>::Zero(shape[d], ranks[d]));
  }

  [[nodiscard]] std::vector<FactorId> matrix_ids() const {
    std::vector<FactorId> ids;
    ids.reserve(matrices_.size());
    for (int d = 0; d < order(); ++d) ids.push_back(mode(d));
    return ids;
  }

  /// Column `position[d]` of each matrix.
  [[nodiscard]] std::vector<TensorRef<const S>> columns_at(const Shape& position) const {
    std::vector<TensorRef<const S>> views;
    views.reserve(matrices_.size());
    for (int d = 0; d < order(); ++d) views.push_back(const_view(matrix(d)).slice(1, position[d]));
    return views;
  }

 private:
  [[nodiscard]] int existing(int d) const {
    if (d < 0 || d >= order()) {
      refuse("the model has no factor ", d == -1 ? core : mode(d), ": its modes are 0 to ",
             order() - 1);
    }
    return d;
  }

  std::vector<Matrix<S>> matrices_;
};

}  // namespace btd::detail

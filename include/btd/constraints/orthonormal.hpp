#pragma once

#include <cmath>
#include <map>
#include <string>

#include "btd/constraints/constraint.hpp"
#include "btd/constraints/grouping.hpp"
#include "btd/kernels/mode_products.hpp"
#include "btd/kernels/subspace.hpp"

namespace btd {

/// The groups have unit length, and are at right angles to each other.
class Orthonormal {
 public:
  constexpr explicit Orthonormal(Grouping grouping) : grouping_(grouping) {}

  /// With the groups as the columns of X = U S V', the nearest such matrix is U V'.
  template <Real S>
  void apply(const TensorRef<S>& x) const {
    struct Left;
    struct Small;
    const Copy copied = as_columns<S>(x);
    const MatrixRef<double> X = copied.matrix;
    const double largest = detail::largest_magnitude(X);
    if (std::isnormal(largest)) kernels::multiply_by(X, 1 / largest);
    const MatrixRef<double> small = detail::scratch_matrix<double, Small>(X.cols, X.cols);
    kernels::multiply_transposed<double>(small, X, X);
    // A solver for each size, since a change of size allocates.
    thread_local std::map<Index, kernels::SymmetricEigen> solvers;
    const MatrixRef<const double> V = solvers[X.cols].decompose(small);
    const MatrixRef<double> U = detail::scratch_matrix<double, Left>(X.rows, X.cols);
    kernels::multiply<double>(U, X, V);
    kernels::complete_orthonormal_basis(U);
    for (Index c = 0; c < V.cols; ++c) {
      for (Index r = 0; r < V.rows; ++r) small(c, r) = V(r, c);
    }
    kernels::multiply<double>(X, U, small);
    copy(copied.tensor, x);
  }

  template <Real S>
  [[nodiscard]] bool check(const TensorRef<const S>& x) const {
    const MatrixRef<double> X = as_columns(x).matrix;
    for (Index c = 0; c < X.cols; ++c) {
      for (Index k = 0; k <= c; ++k) {
        const double excess = kernels::inner_product<double>(X.col(k), X.col(c)) - (k == c ? 1 : 0);
        if (!(std::abs(excess) <= detail::feasibility_tolerance<S>)) return false;
      }
    }
    return true;
  }

  [[nodiscard]] ConstraintTraits traits(const Shape& shape) const {
    const int mode = listing_mode(shape);
    const Index length = shape.with(mode, 1).count();
    if (shape[mode] > length) {
      detail::refuse(name(), ": a factor of shape ", shape, " has ", shape[mode],
                     " of them, but at most ", length, " can be orthonormal");
    }
    return {.bounds = {-1, 1},
            .symmetric = true,
            .orthonormal_slices = mode,
            .on_any_grid = GridScaling{0.5, grouping_.modes(shape.order())}};
  }

  [[nodiscard]] std::string name() const { return "orthonormal " + grouping_.name(); }

 private:
  /// Two views of one scratch copy.
  struct Copy {
    MatrixRef<double> matrix;
    TensorRef<double> tensor;
  };

  /// The mode whose index tells the groups apart.
  [[nodiscard]] int listing_mode(const Shape& shape) const {
    const ModeSet others = ModeSet::all(shape.order()) - grouping_.modes(shape.order());
    for (int mode = 0; mode < shape.order() && grouping_.averaged().empty(); ++mode) {
      if (others == ModeSet{mode}) return mode;
    }
    detail::refuse(name(), " does not suit a factor of shape ", shape,
                   ": the groups must be its slices along one mode");
  }

  template <Real S>
  [[nodiscard]] Copy as_columns(const TensorRef<const S>& x) const {
    const int mode = listing_mode(x.shape());
    const MatrixRef<double> matrix =
        detail::scratch_matrix<double, Copy>(x.size() / x.shape()[mode], x.shape()[mode]);
    const TensorRef<double> tensor(matrix.data, x.shape(),
                                   kernels::strides_with_slowest(x.shape(), x.strides(), mode));
    copy(x, tensor);
    return {matrix, tensor};
  }

  Grouping grouping_;
};

constexpr Orthonormal orthonormal(Grouping grouping) { return Orthonormal(grouping); }

}  // namespace btd

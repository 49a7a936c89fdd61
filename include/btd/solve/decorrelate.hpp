#pragma once

#include <algorithm>
#include <cmath>

#include "btd/kernels/symmetric.hpp"
#include "btd/update/components.hpp"

// Two unconstrained factors that share their components can trade any invertible matrix, so nothing
// keeps their columns apart. Once these are nearly dependent, rounding stalls the solves.
namespace btd::detail {

/// Whether the others explain more than 99% of some column.
template <Real S>
bool is_correlated(Workspace<S>& workspace, int f) {
  const MatrixRef<const double> G = workspace.factors().self_gram(f);
  const MatrixRef<double> inverse = scratch_matrix<double, Workspace<S>>(G.rows, G.cols);
  assign(inverse, G);
  kernels::invert_gram(inverse, 1e-6);
  bool correlated = false;
  for (Index r = 0; r < G.cols; ++r) correlated = correlated || G(r, r) * inverse(r, r) > 100;
  return correlated;
}

/// X = Q R by Gram-Schmidt. Q replaces X, and R multiplies the other factor.
template <Real S>
void orthonormalize_into_other(Workspace<S>& workspace, int f, FactorMode other) {
  const MatrixRef<S> X = workspace.matrix(f);
  const FactorLayout& layout = workspace.layout(other.factor);
  const MatrixRef<S> Z = workspace.matrix(other.factor);
  // Every factor is stored without gaps, so a slice is a matrix of runs.
  const Index run = layout.shape[other.mode] > 1 ? layout.strides[other.mode] : Z.rows * Z.cols;
  const auto slice = [&](Index r) {
    return MatrixRef<S>{Z.data + r * run, run, Z.rows * Z.cols / (run * X.cols), run * X.cols};
  };
  for (Index c = 0; c < X.cols; ++c) {
    for (Index k = 0; k < c; ++k) {
      const double overlap =
          workspace.layout(f).total(kernels::inner_product<S>(X.col(k), X.col(c)));
      kernels::add_multiple(X.col(c), -overlap, X.col(k));
      kernels::add_multiple(slice(k), overlap, slice(c));
    }
    const double norm = std::sqrt(workspace.layout(f).total(kernels::squared_norm<S>(X.col(c))));
    kernels::multiply_by(X.col(c), norm > 0 ? 1 / norm : 0);
    kernels::multiply_by(slice(c), norm);
  }
  workspace.changed(f);
  workspace.changed(other.factor);
  workspace.forget_histories();
}

/// Leaves the model's tensor as it is.
template <Real S>
void decorrelate_components(Workspace<S>& workspace) {
  const auto& structure = workspace.model().structure();
  const auto is_loose = [&](FactorMode member) {
    return workspace.frozen(member.factor) == 0 && workspace.state(member.factor).minimized &&
           workspace.all_constraints(member.factor, &ConstraintTraits::allows_anything);
  };
  for (const Link& link : structure.links) {
    if (link.size() != 2 || !is_loose(link[0]) || !is_loose(link[1])) continue;
    for (std::size_t k = 0; k < 2; ++k) {
      const int f = link[k].factor;
      const FactorLayout layout = workspace.layout(f).whole();
      if (f != structure.kronecker_factor && layout.components() <= layout.rows() &&
          is_correlated(workspace, f)) {
        orthonormalize_into_other(workspace, f, link[1 - k]);
      }
    }
  }
}

}  // namespace btd::detail

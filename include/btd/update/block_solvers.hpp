#pragma once

#include <cmath>

#include "btd/update/gradient_descent.hpp"
#include "btd/update/momentum.hpp"

// Ways to descend on one block's constrained least-squares problem. They work from G and M alone,
// so repeating them never touches the data.
namespace btd::detail {

/// X <- X + (M - X G) inverse(G): the minimizer when there is no constraint.
template <Real S>
void solve_directly(const Tile<S>& tile) {
  tile.G->add_solution(tile.X, tile.descent());
}

/// For each column in turn, x_r <- P(x_r - grad_r / L_r), with L_r = G[r,r].
template <Real S>
void sweep_columns(const Tile<S>& tile, const AnyConstraint<S>& constraint, int sweeps) {
  struct Descent;
  const MatrixRef<const S> G = tile.G->matrix();
  const MatrixRef<S> descent = scratch_matrix<S, Descent>(tile.X.rows, 1);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (Index r = 0; r < G.cols; ++r) {
      kernels::multiply(descent, tile.X, G.middle_cols(r, 1));
      tile.X.col(r) += tile.state->step_sizes.ref()(r, 0) * (tile.M.col(r) - descent.col(0));
      constraint.apply(tile.layout->tensor_of(tile.X.middle_cols(r, 1)));
    }
  }
}

/// X <- P(X - grad / L), repeated. With Nesterov's extrapolation, which needs a convex set, the
/// last iterate is still no worse than the first.
template <Real S>
void sweep_gradient(const Tile<S>& tile, const AnyConstraint<S>& constraint, int sweeps,
                    bool accelerated) {
  struct Previous;
  const MatrixRef<S> previous = scratch_matrix<S, Previous>(tile.X.rows, tile.X.cols);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    if (accelerated && sweep > 0) {
      extrapolate(tile.X, previous, [&](Index /*r*/) { return (sweep - 1.0) / (sweep + 2.0); });
    }
    gradient_step(tile, tile.state->step_sizes.ref());
    constraint.apply(tile.tensor());
  }
}

}  // namespace btd::detail

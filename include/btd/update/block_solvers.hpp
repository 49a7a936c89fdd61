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
      assign(descent, tile.M.col(r));
      kernels::multiply(descent, tile.X, G.col(r), -1, kernels::Into::add);
      kernels::add_multiple(tile.X.col(r), tile.state->step_sizes.ref()(r, 0), descent);
      shrink_column(tile, r, tile.state->step_sizes.ref()(r, 0));
      constraint.apply(tile.layout->tensor_of(tile.X.col(r)));
    }
  }
}

/// The same, for groups that run along the slowest modes and so leave the tile the whole factor.
/// Slabs across the faster modes are gathered, to be swept in cache and in parallel.
template <Real S>
void sweep_columns_in_slabs(const Tile<S>& tile, const AnyConstraint<S>& constraint, int sweeps,
                            ModeSet coupled, Threads threads) {
  struct Packed;
  const Index across = tile.layout->rows_before(coupled);
  const Index runs = tile.X.rows / across;
  const Index rank = tile.X.cols;
  const Index width = std::max<Index>(8192 / (runs * rank) / 16, 1) * 16;
  for_each_tile({across, width, 16, threads.for_work(tile.X.rows * rank * (rank + 20) * sweeps)},
                [&](int /*part*/, Index first, Index count) {
                  const FactorLayout layout = tile.layout->with_rows_before(coupled, count);
                  const MatrixRef<S> both = scratch_matrix<S, Packed>(count * runs, 2 * rank);
                  const auto slab_of = [&]<class T>(MatrixRef<T> all) {
                    return MatrixRef<T>{all.data + first, count, runs * rank, across};
                  };
                  const MatrixRef<S> packed{both.data, count, 2 * runs * rank};
                  assign(packed.middle_cols(0, runs * rank), slab_of(tile.X));
                  assign(packed.middle_cols(runs * rank, runs * rank), slab_of(tile.M));
                  sweep_columns<S>({both.middle_cols(0, rank), both.middle_cols(rank, rank), tile.G,
                                    &layout, tile.state, 0, tile.first_component},
                                   constraint, sweeps);
                  assign(slab_of(tile.X), packed.middle_cols(0, runs * rank));
                });
}

/// Coordinate descent on every entry of a Tucker core within bounds. A slice of the core is the
/// same problem with one Kronecker factor fewer, so a sweep costs no more than one gradient.
template <Real S>
class CoreSweeps {
 public:
  CoreSweeps(const Tile<S>& tile, Bounds bounds)
      : tile_(&tile), lower_(static_cast<S>(bounds.lower)), upper_(static_cast<S>(bounds.upper)) {}

  /// Stops once a sweep gains less than `tolerance` of what the first gained.
  void run(int sweeps, S tolerance) const {
    const MatrixRef<S> descent = tile_->descent().flat();
    S* const spare = thread_scratch<S, CoreSweeps>(descent.rows * tile_->G->kronecker_factors());
    S enough = 0;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      const S gain =
          sweep_slices(tile_->G->kronecker_factors() - 1, 1, tile_->X.data, descent, spare);
      if (sweep == 0) enough = tolerance * gain;
      if (!(gain > enough)) break;
    }
  }

 private:
  /// One sweep where the Hessian is `scale` times the Kronecker factors up to `level`. Keeps
  /// `descent` up to date, and returns the gain.
  S sweep_slices(int level, S scale, S* x, MatrixRef<S> descent, S* spare) const {
    const MatrixRef<const S> K = tile_->G->rounded(level);
    if (level == 0) return sweep_entries(K, scale, x, descent.data);
    const Index size = descent.rows / K.rows;
    const MatrixRef<S> slices{descent.data, size, K.rows};
    const MatrixRef<S> change{spare, size, 1};
    S gain = 0;
    for (Index c = 0; c < K.rows; ++c) {
      if (!(K(c, c) >= std::numeric_limits<S>::min())) continue;
      assign(change, slices.col(c));
      gain += sweep_slices(level - 1, scale * K(c, c), x + c * size, change, spare + size);
      kernels::add_multiple(change, -1, slices.col(c));
      kernels::multiply(slices, change, K.middle_rows(c, 1), 1 / K(c, c), kernels::Into::add);
    }
    return gain;
  }

  S sweep_entries(MatrixRef<const S> K, S scale, S* x, S* descent) const {
    S gain = 0;
    for (Index c = 0; c < K.rows; ++c) {
      const S step = step_for<S>(scale * K(c, c));
      const S moved = std::clamp(x[c] + step * descent[c], lower_, upper_);
      const S change = moved - std::exchange(x[c], moved);
      if (change == 0) continue;
      gain += change * descent[c];
      for (Index k = 0; k < K.rows; ++k) descent[k] -= change * scale * K(k, c);
    }
    return gain;
  }

  const Tile<S>* tile_;
  S lower_;
  S upper_;
};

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

#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "btd/kernels/row_quadratics.hpp"
#include "btd/kernels/scale_rows.hpp"
#include "btd/update/momentum.hpp"
#include "btd/update/penalties.hpp"

namespace btd::detail {

/// Lowers a quadratic model a column at a time, where something ties the rows: a simplex within
/// each component, or a smoothness penalty. Each entry takes a step of its own size, and the
/// projection is in that metric.
template <Real S>
struct ColumnNewton {
  Workspace<S>* workspace;
  int f;
  MatrixRef<S> descent;  ///< Of the free components; it is kept up to date.
  MatrixRef<const S>
      H;  ///< Packed: one for each row, or one for all. It bounds the smoothness too.
  const Penalties<S>::Slopes* penalties;  ///< May be null.
  double multiplier;

  void run(const ConstraintTraits& traits) const {
    const MatrixRef<S> X = workspace->free_part(f);
    const MatrixRef<S> arrays = scratch_matrix<S, ColumnNewton>(X.rows, 6);
    const Column column{arrays.col(0), arrays.col(1), arrays.col(2),
                        arrays.col(3), arrays.col(4), arrays.col(5)};
    for (int sweep = 0; sweep < 3; ++sweep) {
      for (Index r = 0; r < X.cols; ++r) {
        solve(r, column, traits);
        kernels::combine(-1, column.start, 1, X.col(r));
        add_curvature(r, column, column.start, descent.col(r));
        for (Index s = 0; s < X.cols; ++s) {
          const MatrixRef<const S> h = H.col(kernels::packed_index(r, s));
          if (s != r) subtract_product(descent.col(s), h, column.start, column.work);
        }
      }
    }
  }

 private:
  struct Column {
    MatrixRef<S> start;
    MatrixRef<S> previous;
    MatrixRef<S> sizes;
    MatrixRef<S> own;  ///< The curvature without the smoothness.
    MatrixRef<S> slope;
    MatrixRef<S> work;
  };

  [[nodiscard]] double stiffness(Index r, int mode) const {
    if (penalties == nullptr || at(penalties->stiffness, mode) == 0) return 0;
    return multiplier * at(penalties->stiffness, mode) *
           square(at(penalties->scales, workspace->frozen(f) + r));
  }

  static void subtract_product(MatrixRef<S> out, MatrixRef<const S> h, MatrixRef<const S> change,
                               MatrixRef<S> work) {
    if (h.rows < out.rows) return kernels::add_multiple(out, -h(0, 0), change);
    kernels::scale_rows(work, change, h.data);
    kernels::add_multiple(out, -1, work);
  }

  /// out -= the column's Hessian times `change`.
  void add_curvature(Index r, const Column& column, MatrixRef<const S> change,
                     MatrixRef<S> out) const {
    const FactorLayout& layout = workspace->layout(f);
    for (int mode = 0; mode < layout.shape.order(); ++mode) {
      if (stiffness(r, mode) > 0)
        add_differences<S>(-stiffness(r, mode), layout, mode, change, out);
    }
    subtract_product(out, column.own, change, column.work);
  }

  /// One step is exact without smoothness. With it, Nesterov's method takes about sqrt(condition).
  void solve(Index r, const Column& column, const ConstraintTraits& traits) const {
    const MatrixRef<S> x = workspace->free_part(f).col(r);
    double bound = 0;
    for (int mode = 0; mode < workspace->layout(f).shape.order(); ++mode)
      bound += 4 * stiffness(r, mode);
    // Where the objective is linear, a step should still stay near the scale of the column.
    const Team* const team = workspace->layout(f).slab.team;
    const double reach =
        1000 * largest_of(team, largest_magnitude(x)) + std::sqrt(std::numeric_limits<S>::min());
    const double gentlest = 1e-6 * largest_of(team, largest_magnitude(descent.col(r))) +
                            std::sqrt(std::numeric_limits<S>::min());
    double mean = 0;
    for (Index i = 0; i < x.rows; ++i) {
      const double h = H(H.rows < x.rows ? 0 : i, kernels::packed_index(r, r));
      column.own(i, 0) = static_cast<S>(std::max(h - bound, 0.0));
      column.sizes(i, 0) =
          static_cast<S>(1 / std::max(h, (std::abs(descent(i, r)) + gentlest) / reach));
      mean += column.own(i, 0) / static_cast<double>(x.rows);
    }
    const double root = bound > 0 ? std::min(std::sqrt(1 + bound / mean), 200.0) : 1;
    assign(column.start, x);
    assign(column.previous, x);
    for (int step = 0; step < (bound > 0 ? 2 * root : 1); ++step) {
      extrapolate(x, column.previous, [&](Index /*r*/) { return (root - 1) / (root + 1); });
      assign(column.slope, descent.col(r));
      if (step > 0) {
        assign(column.work, x);
        kernels::add_multiple(column.work, -1, column.start);
        add_curvature(r, column, column.work, column.slope);
      }
      kernels::scale_rows(column.slope, column.slope, column.sizes.data);
      kernels::add_multiple(x, 1, column.slope);
      project(r, x, column.sizes, traits);
    }
  }

  void project(Index r, MatrixRef<S> x, MatrixRef<const S> sizes,
               const ConstraintTraits& traits) const {
    const FactorState<S>& state = workspace->state(f);
    for (Index i = 0; i < x.rows && state.shrinks; ++i) {
      const S threshold = sizes(i, 0) * state.thresholds.ref()(i, workspace->frozen(f) + r);
      x(i, 0) -= std::clamp(x(i, 0), -threshold, threshold);
    }
    const TensorRef<S> all = workspace->layout(f).tensor_of(x);
    if (traits.is_box) return state.constraints.back().apply(all);
    // A constraint takes one set of weights for all its groups, so it gets a group at a time.
    Shape group = all.shape();
    for (int mode = 0; mode < all.order(); ++mode)
      group[mode] = traits.coupled.contains(mode) ? group[mode] : 1;
    loops_over(all.shape(), all.strides(), ModeSet::all() - traits.coupled, true)
        .for_each_offset([&](Index offset) {
          state.constraints.back().apply({x.data + offset, group, all.strides()},
                                         {sizes.data + offset, group, all.strides()});
        });
  }
};

}  // namespace btd::detail

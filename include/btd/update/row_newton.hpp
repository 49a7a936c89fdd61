#pragma once

#include <cmath>
#include <limits>

#include "btd/objectives/entry_pass.hpp"
#include "btd/update/penalties.hpp"

namespace btd::detail {

/// Calls `visit(part, first, count, threads)` on tiles of the rows of a pass's mode.
template <Real S, class Visit>
void for_each_row_tile(const EntryPass<S>& pass, Index rank, Threads threads, const Visit& visit) {
  const Tiling tiles = pass.row_tiles(rank, threads);
  const Threads within = tiles.parts == 1 && tiles.tile >= tiles.count ? threads : Threads(1);
  for_each_tile(tiles,
                [&](int part, Index first, Index count) { visit(part, first, count, within); });
}

/// Under a loss, each row of a factor is a small problem with a Hessian of its own. This takes a
/// Newton step on each, within bounds or on a simplex.
template <Real S>
struct RowNewton {
  Workspace<S>* workspace;
  int f;
  const EntryPass<S>* pass;
  const LossTraits* loss;
  const Penalties<S>::Slopes* penalties;  ///< May be null.
  double multiplier;                      ///< Of the Hessians.

  /// Fills `sums` with the negative gradient and the packed Hessian of these rows.
  void state_problems(Index first, MatrixRef<S> sums, Threads threads) const {
    const Index frozen = workspace->frozen(f);
    const Index free = workspace->free_components(f);
    pass->run(first, workspace->matrix(f).middle_rows(first, sums.rows), frozen, RowSums::hessian,
              sums, threads);
    kernels::multiply_by(sums.middle_cols(0, free), -1);
    if (penalties != nullptr) {
      kernels::add_multiple(sums.middle_cols(0, free), -1,
                            part_of(penalties->gradient.ref(), first, sums.rows));
      for (Index r = 0; r < free; ++r) {
        for (Index s = 0; s <= r; ++s) {
          const auto shared = static_cast<S>(penalties->curvature.ref()(frozen + r, frozen + s));
          S* const column = &sums(0, free + kernels::packed_index(r, s));
          for (Index i = 0; i < sums.rows; ++i) column[i] += shared;
        }
      }
    }
    if (multiplier != 1) kernels::multiply_by(sums.middle_cols(free, sums.cols - free), multiplier);
  }

  /// The problems that `state_problems` left in `sums`, within the constraint's bounds or simplex.
  [[nodiscard]] kernels::RowQuadratics<S> problems(Index first, MatrixRef<const S> sums,
                                                   const ConstraintTraits& traits) const {
    const MatrixRef<S> X = workspace->free_part(f).middle_rows(first, sums.rows);
    return {X,
            sums.middle_cols(0, X.cols),
            sums.middle_cols(X.cols, sums.cols - X.cols),
            thresholds(first, X.rows),
            static_cast<S>(traits.bounds.lower),
            static_cast<S>(traits.bounds.upper),
            static_cast<S>(traits.simplex_total),
            static_cast<S>(loss->least_ratio)};
  }

  /// If the data `has_gaps`, a row that no entry bears on takes the mean of the rows.
  void run(const ConstraintTraits& traits, bool has_gaps) const {
    const MatrixRef<S> all = workspace->free_part(f);
    const Index free = all.cols;
    MatrixBuffer<S> means;
    if (has_gaps) {
      Sources<S>::sum_rows(all, means);
      const FactorLayout& layout = workspace->layout(f);
      kernels::multiply_by(total(layout.slab.team, means.ref()),
                           1 / static_cast<double>(layout.whole().rows()));
    }
    for_each_row_tile(*pass, free, workspace->factors().threads(),
                      [&](int /*part*/, Index first, Index count, Threads threads) {
                        const MatrixRef<S> X = all.middle_rows(first, count);
                        const MatrixRef<S> sums = scratch_matrix<S, RowNewton>(
                            count, columns_for(RowSums::hessian, free));

                        state_problems(first, sums, threads);
                        const auto move = [&] { kernels::dispatch(problems(first, sums, traits)); };
                        loss->majorized ? move() : search(first, X, move, threads);
                        if (has_gaps) level_unobserved(sums, means.ref(), X);
                      });
  }

 private:
  [[nodiscard]] MatrixRef<const S> part_of(MatrixRef<const S> all, Index first, Index count) const {
    return all.middle_rows(first, count)
        .middle_cols(workspace->frozen(f), workspace->free_components(f));
  }

  [[nodiscard]] MatrixRef<const S> thresholds(Index first, Index count) const {
    return workspace->state(f).shrinks ? part_of(workspace->state(f).thresholds.ref(), first, count)
                                       : MatrixRef<const S>{};
  }

  static void level_unobserved(MatrixRef<const S> sums, MatrixRef<const S> means, MatrixRef<S> X) {
    for (Index i = 0; i < X.rows; ++i) {
      Index k = 0;
      while (k < sums.cols && sums(i, k) == 0) ++k;
      if (k == sums.cols) assign(X.middle_rows(i, 1), means);
    }
  }

  /// A backtracking line search on every row at once.
  template <class Move>
  void search(Index first, MatrixRef<S> X, const Move& move, Threads threads) const {
    struct Saved;
    constexpr int most_tries = 8;
    const MatrixRef<S> saved = scratch_matrix<S, Saved>(X.rows, X.cols + 2);
    const MatrixRef<S> before = saved.col(X.cols);
    const MatrixRef<S> after = saved.col(X.cols + 1);
    const MatrixRef<const S> whole_rows = workspace->matrix(f).middle_rows(first, X.rows);
    assign(saved.middle_cols(0, X.cols), X);
    pass->run(first, whole_rows, 0, RowSums::loss, before, threads);
    move();
    bool rose = true;
    for (int tries = 1; rose && tries <= most_tries; ++tries) {
      pass->run(first, whole_rows, 0, RowSums::loss, after, threads);
      rose = false;
      for (Index i = 0; i < X.rows; ++i) {
        const double change =
            after(i, 0) - before(i, 0) +
            penalty_change(first + i, saved.middle_rows(i, 1), X.middle_rows(i, 1));
        if (!std::isfinite(before(i, 0)) ||
            change <= 4 * std::numeric_limits<S>::epsilon() * std::abs(before(i, 0)))
          continue;
        rose = true;
        for (Index r = 0; r < X.cols; ++r)
          X(i, r) = saved(i, r) + (tries < most_tries ? (X(i, r) - saved(i, r)) / 3 : 0);
      }
    }
  }

  [[nodiscard]] double penalty_change(Index row, MatrixRef<const S> from,
                                      MatrixRef<const S> to) const {
    if (penalties == nullptr) return 0;
    const Index frozen = workspace->frozen(f);
    const MatrixRef<const S> weights = thresholds(row, 1);
    double change = 0;
    for (Index r = 0; r < to.cols; ++r) {
      double slope = penalties->gradient.ref()(row, frozen + r);
      for (Index s = 0; s < to.cols; ++s)
        slope += penalties->curvature.ref()(frozen + s, frozen + r) * (to(0, s) - from(0, s)) / 2;
      change += slope * (to(0, r) - from(0, r));
      if (weights.data != nullptr)
        change += weights(0, r) * (std::abs(to(0, r)) - std::abs(from(0, r)));
    }
    return change;
  }
};

}  // namespace btd::detail

#pragma once

#include "btd/kernels/sweeps.hpp"
#include "btd/update/workspace.hpp"

namespace btd::detail {

/// Runs adjacent steps on one tile of a factor after another. For a streamed factor, a tile of the
/// data is read once: it gives the tile's M, and after the steps, while it is still in cache, its
/// share of the other factor's M.
template <Real S>
class FusedRun {
 public:
  using Visitor = void (*)(const void* context, const Tile<S>& tile);

  /// `closes` says that no more steps on this factor follow, so what derives from it can be summed.
  template <std::invocable<const Tile<S>&> Steps>
  static void run(Workspace<S>& workspace, int f, const StepPlan& plan, bool closes,
                  const Steps& steps) {
    run(
        workspace, f, plan, closes,
        [](const void* context, const Tile<S>& tile) {
          (*static_cast<const Steps*>(context))(tile);
        },
        &steps);
  }

  /// The fewest rows that a tile may have.
  static Index grain(const Workspace<S>& workspace, int f, const StepPlan& plan) {
    const bool mixes_rows =
        plan.uses_gradient && f == workspace.model().structure().kronecker_factor;
    return workspace.layout(f).rows_spanned_by(mixes_rows ? ModeSet::all() : plan.coupled);
  }

 private:
  static void run(Workspace<S>& workspace, int f, const StepPlan& plan, bool closes, Visitor steps,
                  const void* context) {
    const MatrixRef<S> X = workspace.matrix(f);
    const Index frozen = workspace.frozen(f);
    const Index least = grain(workspace, f, plan);
    const Threads threads = workspace.factors().threads();

    const Index chunk = kernels::RowProblems<S>::chunk_rows();
    Tiling tiling{X.rows, 4 * kernels::row_block, chunk,
                  threads.for_work(X.rows * X.cols * (X.cols + 4) * (plan.cost + 1))};
    kernels::Unfolding<S> Y;
    bool streams = workspace.model().structure().streamed == f;
    if (streams) {
      Y = workspace.model().data().along(1 - f);
      const Tiling data_tiles = Y.tiling(X.cols, threads);
      streams = least <= 4 * data_tiles.tile && (least < X.rows || least == 1);
      tiling = {X.rows, data_tiles.tile, chunk, std::max(tiling.parts, data_tiles.parts)};
    }
    if (least > 1) tiling.grain = least;

    const bool forms_product = plan.uses_gradient && streams && !workspace.has_product(f);
    const bool sums_product = closes && streams;
    const bool sums_gram = closes && least < X.rows;
    const MatrixRef<const S> other = forms_product ? workspace.factors().operand(1 - f) : X;
    const MatrixRef<const S> M = plan.uses_gradient && !forms_product ? workspace.product(f) : X;
    const Gram<S>* const G = plan.uses_gradient ? &workspace.gram(f) : nullptr;
    const bool saves = workspace.begin_saving(f);
    const MatrixRef<S> before = workspace.state(f).before.ref();
    Sum& product_sum = workspace.factors().sum();
    Sum& gram_sum = workspace.state(f).gram_sum;
    if (sums_product) product_sum.reset(tiling.parts, Y.length, X.cols);
    if (sums_gram) gram_sum.reset(tiling.parts, X.cols, X.cols);

    for_each_tile(tiling, [&](int part, Index first, Index count) {
      const MatrixRef<S> x = X.middle_rows(first, count);
      const Index free = X.cols - frozen;
      Tile<S> tile{x.middle_cols(frozen, free),
                   M.middle_rows(first, count).middle_cols(frozen, free),
                   G,
                   &workspace.layout(f),
                   &workspace.state(f),
                   first,
                   frozen};
      if (forms_product || (G != nullptr && frozen > 0)) {
        const MatrixRef<S> m = scratch_matrix<S, FusedRun>(count, free);
        forms_product ? Y.times(first, other.middle_cols(frozen, free), m,
                                sums_product ? kernels::Fetch::first_half : kernels::Fetch::all)
                      : assign(m, tile.M);
        G->subtract_frozen(m, x);
        tile.M = m;
      }
      if (saves) assign(before.middle_rows(first, count), x);
      steps(context, tile);
      if (sums_product)
        Y.add_transposed_times(first, x, product_sum, part,
                               forms_product ? kernels::Fetch::second_half : kernels::Fetch::all);
      if (sums_gram)
        FactorSet<S>::as_unfolding(X).add_transposed_times(first, x, gram_sum, part,
                                                           kernels::Fetch::none);
    });

    workspace.changed(f);
    if (sums_gram) workspace.factors().set_self_gram(f, gram_sum.total());
    if (sums_product) {
      workspace.store_product(1 - f, [&](MatrixRef<S> out) { assign(out, product_sum.total()); });
    }
  }
};

}  // namespace btd::detail

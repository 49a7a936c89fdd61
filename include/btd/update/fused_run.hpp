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

  [[gnu::noinline]] static bool needs_every_row(const Workspace<S>& workspace, int f,
                                                const StepPlan& plan) {
    const FactorLayout all = workspace.layout(f).whole();
    return all.rows_spanned_by(coupled(workspace, f, plan)) == all.rows();
  }

 private:
  /// The modes that a tile must hold whole.
  static ModeSet coupled(const Workspace<S>& workspace, int f, const StepPlan& plan) {
    const bool mixes_rows =
        plan.uses_gradient && f == workspace.model().structure().kronecker_factor;
    return mixes_rows ? ModeSet::all() : plan.coupled;
  }

  static void run(Workspace<S>& workspace, int f, const StepPlan& plan, bool closes, Visitor steps,
                  const void* context) {
    FusedRun pass(workspace, f, plan, closes);
    for_each_tile(pass.tiling_, [&](int part, Index first, Index count) {
      steps(context, pass.open_tile(first, count));
      pass.close_tile(part, first, count);
    });
    workspace.changed(f);
    if (pass.sums_gram_)
      workspace.factors().add_up_self_gram(f, workspace.state(f).gram_sum.total());
    if (pass.sums_product_) {
      workspace.store_product(
          1 - f, [&](MatrixRef<S> out) { assign(out, workspace.factors().sum().total()); });
    }
  }

  FusedRun(Workspace<S>& workspace, int f, const StepPlan& plan, bool closes)
      : workspace_(&workspace), f_(f), X_(workspace.matrix(f)) {
    const FactorLayout& layout = workspace.layout(f);
    const Index least = layout.rows_spanned_by(coupled(workspace, f, plan));
    const bool may_stream = cut_into_tiles(least, plan.cost);
    bool in_tiles = least < X_.rows;
    bool streams = may_stream && least <= 4 * tiling_.tile && (in_tiles || least == 1);
    // Slabs differ in size, but every process must come to the same sums.
    if (layout.slab.team != nullptr) {
      in_tiles = !layout.slab.cuts(plan.coupled);
      streams = may_stream && in_tiles;
    }
    forms_product_ = plan.uses_gradient && streams && !workspace.has_product(f);
    sums_product_ = closes && streams;
    sums_gram_ = closes && in_tiles;
    if (forms_product_) other_ = workspace.factors().operand(1 - f);
    M_ = plan.uses_gradient && !forms_product_ ? workspace.product(f) : X_;
    if (plan.uses_gradient) G_ = &workspace.gram(f);
    if (workspace.begin_saving(f)) {
      // The old value stays where it is, and each tile is copied as it is needed.
      source_ = X_;
      workspace.factors().swap_value(f, workspace.state(f).before);
      X_ = workspace.matrix(f);
    }
    if (sums_product_) workspace.factors().sum().reset(tiling_.parts, Y_.length, X_.cols);
    if (sums_gram_) workspace.state(f).gram_sum.reset(tiling_.parts, X_.cols, X_.cols);
  }

  /// Returns whether a tile's M needs only a tile of this process's data.
  bool cut_into_tiles(Index least, Index cost) {
    const Threads threads = workspace_->factors().threads();
    tiling_ = {X_.rows, 4 * kernels::row_block,
               least > 1 ? least : kernels::RowProblems<S>::chunk_rows(),
               threads.for_work(X_.rows * X_.cols * (X_.cols + 4) * (cost + 1))};
    if (workspace_->model().structure().streamed != f_ || workspace_->local_model() != nullptr)
      return false;
    Y_ = workspace_->model().data().along(1 - f_);
    if (Y_.shares_length != nullptr) return false;
    const Tiling data_tiles = Y_.tiling(X_.cols, threads);
    tiling_.tile = data_tiles.tile;
    tiling_.parts = std::max(tiling_.parts, data_tiles.parts);
    return true;
  }

  [[nodiscard]] Tile<S> open_tile(Index first, Index count) const {
    const Index frozen = workspace_->frozen(f_);
    const Index free = X_.cols - frozen;
    const MatrixRef<S> x = X_.middle_rows(first, count);
    if (source_.data != nullptr) assign(x, source_.middle_rows(first, count));
    MatrixRef<const S> M = M_.middle_rows(first, count).middle_cols(frozen, free);
    if (forms_product_ || (G_ != nullptr && frozen > 0)) {
      const MatrixRef<S> m = scratch_matrix<S, FusedRun>(count, free);
      const auto fetch = sums_product_ ? kernels::Fetch::first_half : kernels::Fetch::all;
      forms_product_ ? Y_.times(first, other_.middle_cols(frozen, free), m, fetch) : assign(m, M);
      G_->subtract_frozen(m, x);
      M = m;
    }
    return {x.middle_cols(frozen, free), M,     G_,    &workspace_->layout(f_),
            &workspace_->state(f_),      first, frozen};
  }

  void close_tile(int part, Index first, Index count) const {
    const MatrixRef<S> x = X_.middle_rows(first, count);
    const auto fetch = forms_product_ ? kernels::Fetch::second_half : kernels::Fetch::all;
    if (sums_product_) Y_.add_transposed_times(first, x, workspace_->factors().sum(), part, fetch);
    if (sums_gram_) {
      FactorSet<S>::as_unfolding(X_).add_transposed_times(first, x, workspace_->state(f_).gram_sum,
                                                          part, kernels::Fetch::none);
    }
  }

  Workspace<S>* workspace_;
  int f_;
  MatrixRef<S> X_;
  MatrixRef<const S> source_;  ///< The factor's old value, if X has yet to take it.
  MatrixRef<const S> M_;
  MatrixRef<const S> other_;
  const Gram<S>* G_ = nullptr;
  kernels::Unfolding<S> Y_;
  Tiling tiling_;
  bool forms_product_;
  bool sums_product_;
  bool sums_gram_;
};

}  // namespace btd::detail

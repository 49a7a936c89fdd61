#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "btd/kernels/box_newton.hpp"
#include "btd/kernels/sweeps.hpp"
#include "btd/update/block_solvers.hpp"

namespace btd {
namespace detail {

/// Gradient steps and projections interleaved, by the fastest method that is sound for the
/// constraint. ColumnDescent and Minimize differ only in how many sweeps they make.
class Sweeps {
 public:
  template <Real S>
  void prepare(Workspace<S>& workspace, int factor) {
    Gram<S>& G = workspace.gram(factor);
    if (automatic_) {
      newton_ = method_ == Method::box && newton_pays(G);
      sweeps_ = newton_ ? 1 : sweeps_worth_making(workspace, factor) * (thorough_ ? 5 : 1);
    }
    FactorState<S>& state = workspace.state(factor);
    inverse_curvature(G,
                      method_ == Method::gradient ? Curvature::spectral_norm : Curvature::diagonal,
                      state.step_sizes.resize(workspace.free_components(factor), 1));
    if (method_ == Method::direct) G.prepare_inverse();
    starts_feasible_ = state.feasible;
  }

  template <Real S>
  void apply(const Tile<S>& tile) const {
    const AnyConstraint<S>& constraint = at(tile.state->constraints, constraint_);
    const auto enough = static_cast<S>(thorough_ ? 1e-6 : 0.01);  // Of the first sweep's gain.
    const kernels::RowProblems<S> rows{tile.X, tile.M, tile.G->matrix(), sweeps_, enough};
    switch (method_) {
      case Method::direct:
        return solve_directly(tile);
      case Method::box:
        return descend_in_box(rows, *tile.G);
      case Method::core_box:
        return CoreSweeps<S>(tile, traits_.bounds).run(sweeps_, enough);
      case Method::polar:
        // X'X is fixed, so the objective is -<M, X> plus a constant: least at M's projection.
        assign(tile.X, tile.M);
        return constraint.apply(tile.tensor());
      case Method::row_simplex:
        if (!starts_feasible_) constraint.apply(tile.tensor());
        return kernels::dispatch(
            kernels::SimplexSweeps<S>{rows, static_cast<S>(traits_.simplex_total)});
      case Method::columns:
        return sweep_columns(tile, constraint, sweeps_);
      case Method::column_slabs:
        return sweep_columns_in_slabs(tile, constraint, sweeps_, traits_.coupled, threads_);
      case Method::gradient:
        return sweep_gradient(tile, constraint, sweeps_, traits_.convex);
    }
  }

 protected:
  /// 0 sweeps asks for as many as are worth their cost.
  explicit Sweeps(int sweeps, bool thorough = false)
      : sweeps_(sweeps), automatic_(sweeps == 0), thorough_(thorough) {}

  template <Real S>
  StepPlan bind_to(Workspace<S>& workspace, int factor, const AnyConstraint<S>& constraint) {
    constraint_ = std::ssize(workspace.state(factor).constraints);
    traits_ = workspace.require(factor, constraint);
    threads_ = workspace.factors().threads();
    method_ = choose_method(workspace.layout(factor).whole(),
                            factor == workspace.model().structure().kronecker_factor,
                            workspace.is_shrunk(factor));
    const FactorLayout& own = workspace.layout(factor);
    if (method_ == Method::column_slabs && own.slab.team != nullptr) {
      const bool is_one_tile =
          !own.slab.cuts(traits_.coupled) && own.rows_spanned_by(traits_.coupled) == own.rows();
      if (!is_one_tile) method_ = Method::columns;
    }
    workspace.state(factor).minimized = automatic_;
    const Index automatic_cost = method_ == Method::direct ? 2 : 8;
    return {.coupled = traits_.coupled,
            .ends_feasible = true,
            .cost = automatic_ ? automatic_cost : sweeps_,
            .minimizes = automatic_};
  }

 private:
  enum class Method : std::uint8_t {
    direct,
    box,
    core_box,
    polar,
    row_simplex,
    columns,
    column_slabs,
    gradient
  };

  /// A Newton step costs about rank / 2 sweeps, and sweeps crawl where G is ill-conditioned.
  template <Real S>
  bool newton_pays(Gram<S>& G) {
    const Index rank = G.matrix().cols;
    if (rank < (thorough_ ? 2 : 4) || rank > kernels::largest_newton_rank) return false;
    conditioning_ = G.conditioning();
    return conditioning_ > (thorough_ ? 4 : 20);
  }

  template <Real S>
  void descend_in_box(const kernels::RowProblems<S>& rows, const Gram<S>& G) const {
    const auto lower = static_cast<S>(traits_.bounds.lower);
    const auto upper = static_cast<S>(traits_.bounds.upper);
    kernels::dispatch(kernels::BoxSweeps<S>{rows, lower, upper});
    if (!newton_) return;
    // A step through the inverse is off by about the condition number times rounding.
    const bool trusts_inverse = conditioning_ < (std::is_same_v<S, float> ? 1e4 : 1e9);
    kernels::dispatch(kernels::BoxNewton<S>{rows.X, rows.M, rows.G,
                                            trusts_inverse ? G.inverse() : MatrixRef<const S>{},
                                            lower, upper, thorough_ ? 3 : 2});
  }

  [[nodiscard]] Method choose_method(const FactorLayout& layout, bool mixes_rows,
                                     bool shrinks) const {
    if (shrinks)
      return mixes_rows || traits_.coupled.contains(layout.component_mode) ? Method::gradient
                                                                           : Method::columns;
    if (automatic_ && traits_.allows_anything()) return Method::direct;
    if (mixes_rows) return traits_.is_box ? Method::core_box : Method::gradient;
    if (traits_.orthonormal_slices == layout.component_mode) return Method::polar;
    if (traits_.is_box) return Method::box;
    if (!traits_.coupled.contains(layout.component_mode)) {
      const Index across = layout.rows_before(traits_.coupled);
      const bool interleaved = across >= 32 && across < layout.rows() &&
                               layout.rows_spanned_by(traits_.coupled) == layout.rows();
      return interleaved ? Method::column_slabs : Method::columns;
    }
    const bool in_rows = layout.rows_spanned_by(traits_.coupled) == 1;
    return traits_.simplex_total > 0 && in_rows ? Method::row_simplex : Method::gradient;
  }

  /// Sweeps are worth about as much as the rest of an iteration costs.
  template <Real S>
  [[nodiscard]] int sweeps_worth_making(const Workspace<S>& workspace, int factor) const {
    const auto sweep_cost = [&](int f, Index per_entry) {
      const FactorLayout all = workspace.layout(f).whole();
      return static_cast<double>(all.rows() * all.components() * (all.components() + per_entry));
    };
    auto rest = static_cast<double>(workspace.model().data().values.whole_size() *
                                    (workspace.matrix(factor).cols + 2));
    for (int f = 0; f < workspace.size(); ++f) rest += f != factor ? 4 * sweep_cost(f, 6) : 0;
    const bool in_registers = method_ == Method::box || method_ == Method::row_simplex;
    const bool by_columns = method_ == Method::columns || method_ == Method::column_slabs;
    const double fewest_otherwise = method_ == Method::gradient ? 10 : 3;
    const Index overhead_otherwise = in_registers ? 6 : 40;
    const double worth = rest / sweep_cost(factor, by_columns ? 400 : overhead_otherwise);
    return static_cast<int>(std::clamp(worth + 1, by_columns ? 1 : fewest_otherwise, 50.0));
  }

  ConstraintTraits traits_;
  Threads threads_;
  double conditioning_ = 0;
  Index constraint_ = 0;
  int sweeps_;
  Method method_ = Method::gradient;
  bool automatic_;
  bool thorough_;
  bool newton_ = false;
  bool starts_feasible_ = false;
};

}  // namespace detail

/// The talk's block-Lipschitz step: a gradient step of 1 / G[r,r] and a projection for each column
/// in turn. Rows on a simplex move a pair of columns at a time. A Tucker core within bounds moves
/// an entry at a time. Columns that are tied in any other way take one 1/L step together.
template <Constraint C>
class ColumnDescent : public detail::Sweeps {
 public:
  explicit ColumnDescent(C constraint, int sweeps = 1)
      : Sweeps(sweeps), constraint_(std::move(constraint)) {
    if (sweeps < 1) detail::refuse("sweeps is ", sweeps, ", but must be at least 1");
  }

  template <Real S>
  StepPlan bind(Workspace<S>& workspace, int factor) {
    return bind_to<S>(workspace, factor, constraint_);
  }

  [[nodiscard]] std::string name(FactorId factor) const {
    return detail::text("ColumnDescent(", factor, ", ", detail::name_of(constraint_), ")");
  }

 private:
  C constraint_;
};

/// The default step: ColumnDescent repeated for as long as it pays, since a sweep costs far less
/// than a pass over the data. Where sweeps would crawl, Newton steps on the active set take over.
/// An unconstrained block is solved directly.
template <Constraint C>
class Minimize : public detail::Sweeps {
 public:
  /// `thorough` suits a solve that no iteration will refine.
  explicit Minimize(C constraint, bool thorough = false)
      : Sweeps(0, thorough), constraint_(std::move(constraint)) {}

  template <Real S>
  StepPlan bind(Workspace<S>& workspace, int factor) {
    return bind_to<S>(workspace, factor, constraint_);
  }

  [[nodiscard]] std::string name(FactorId factor) const {
    return detail::text("Minimize(", factor, ", ", detail::name_of(constraint_), ")");
  }

 private:
  C constraint_;
};

}  // namespace btd

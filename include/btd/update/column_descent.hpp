#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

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
    if (automatic_) sweeps_ = sweeps_worth_making(workspace, factor);
    Gram<S>& G = workspace.gram(factor);
    FactorState<S>& state = workspace.state(factor);
    inverse_curvature(G, method_ == Method::gradient ? Curvature::spectral_norm : Curvature::diagonal,
                      state.step_sizes.resize(workspace.free_components(factor), 1));
    if (method_ == Method::direct) G.prepare_inverse();
    starts_feasible_ = state.feasible;
  }

  template <Real S>
  void apply(const Tile<S>& tile) const {
    const AnyConstraint<S>& constraint = at(tile.state->constraints, constraint_);
    const kernels::RowProblems<S> rows{tile.X, tile.M, tile.G->matrix(), sweeps_,
                                       static_cast<S>(KNOB("TOL", 0.01)),
                                       static_cast<S>(automatic_ ? KNOB("SOR", 1) : 1)};
    switch (method_) {
      case Method::direct:
        return solve_directly(tile);
      case Method::box:
        return kernels::dispatch(kernels::BoxSweeps<S>{rows, static_cast<S>(traits_.bounds.lower),
                                                       static_cast<S>(traits_.bounds.upper)});
      case Method::row_simplex:
        if (!starts_feasible_) constraint.apply(tile.tensor());
        kernels::dispatch(kernels::SimplexSweeps<S>{rows});
        // Trades keep a row's sum only to rounding, which would build up over the iterations.
        return constraint.apply(tile.tensor());
      case Method::columns:
        return sweep_columns(tile, constraint, sweeps_);
      case Method::gradient:
        return sweep_gradient(tile, constraint, sweeps_, traits_.convex);
    }
  }

 protected:
  /// 0 sweeps asks for as many as are worth their cost.
  explicit Sweeps(int sweeps) : sweeps_(sweeps), automatic_(sweeps == 0) {}

  template <Real S>
  StepPlan bind_to(Workspace<S>& workspace, int factor, const AnyConstraint<S>& constraint) {
    constraint_ = std::ssize(workspace.state(factor).constraints);
    traits_ = workspace.require(factor, constraint);
    method_ = choose_method(workspace.layout(factor),
                            factor == workspace.model().structure().kronecker_factor);
    return {.coupled = traits_.coupled,
            .ends_feasible = true,
            .cost = automatic_ ? (method_ == Method::direct ? 2 : 8) : sweeps_};
  }

 private:
  enum class Method : std::uint8_t { direct, box, row_simplex, columns, gradient };

  [[nodiscard]] Method choose_method(const FactorLayout& layout, bool mixes_rows) const {
    if (automatic_ && traits_.is_box && traits_.bounds.contains({})) return Method::direct;
    if (mixes_rows) return Method::gradient;
    if (traits_.is_box) return Method::box;
    if (!traits_.coupled.contains(layout.component_mode)) return Method::columns;
    const bool in_rows = layout.rows_spanned_by(traits_.coupled) == 1;
    return traits_.simplex_total > 0 && in_rows ? Method::row_simplex : Method::gradient;
  }

  /// Sweeps are worth about as much as the rest of an iteration costs.
  template <Real S>
  [[nodiscard]] int sweeps_worth_making(const Workspace<S>& workspace, int factor) const {
    const auto sweep_cost = [&](int f, Index per_entry) {
      const MatrixRef<S> X = workspace.matrix(f);
      return static_cast<double>(X.rows * X.cols * (X.cols + per_entry));
    };
    double rest = static_cast<double>(workspace.model().data().values.size() *
                                      (workspace.matrix(factor).cols + 2));
    for (int f = 0; f < workspace.size(); ++f) rest += f != factor ? 4 * sweep_cost(f, 6) : 0;
    const bool in_registers = method_ == Method::box || method_ == Method::row_simplex;
    const double worth = KNOB("WORTH", 1) * rest / sweep_cost(factor, in_registers ? 6 : 40);
    return static_cast<int>(std::clamp(worth + 1, in_registers ? KNOB("MINS", 3) : 1.0, KNOB("MAXS", 50)));
  }

  ConstraintTraits traits_;
  Index constraint_ = 0;
  int sweeps_;
  Method method_ = Method::gradient;
  bool automatic_;
  bool starts_feasible_ = false;
};

}  // namespace detail

/// The talk's block-Lipschitz step: a gradient step of 1 / G[r,r] and a projection for each column
/// in turn. Rows on a simplex move a pair of columns at a time. Where the constraint or a Tucker
/// core ties the columns together in another way, they take one 1/L step together.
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
/// than a pass over the data. An unconstrained block is solved directly.
template <Constraint C>
class Minimize : public detail::Sweeps {
 public:
  explicit Minimize(C constraint) : Sweeps(0), constraint_(std::move(constraint)) {}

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

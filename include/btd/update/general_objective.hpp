#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "btd/kernels/box_newton.hpp"
#include "btd/update/column_newton.hpp"
#include "btd/update/loss_measure.hpp"
#include "btd/update/split_newton.hpp"

namespace btd::detail {

/// A loss, or least squares, plus penalties. Its quadratic model of a factor has the true gradient,
/// and a multiple of least squares' G that a line search keeps large enough. In place of a step
/// that `minimizes`, it takes a Newton step where the constraint allows one.
template <Real S>
class GeneralObjective final : public LocalModel<S> {
 public:
  GeneralObjective(Workspace<S>& workspace, const ObjectiveTerms<S>& terms)
      : workspace_(&workspace),
        loss_(terms.loss ? std::make_unique<LossMeasure<S>>(workspace, terms) : nullptr),
        penalties_(workspace, terms.penalties, GeneralObjective::reference()),
        multipliers_(static_cast<std::size_t>(workspace.size()), 1),
        missing_share_(terms.missing > 0 ? static_cast<double>(terms.missing) /
                                               static_cast<double>(terms.observed.whole_size())
                                         : 0) {
    const double ratio = GeneralObjective::reference() / workspace.squared_data_norm();
    if (std::isnormal(ratio)) typical_curvature_ = ratio;
    Index unknowns = 0;
    for (int f = 0; f < workspace.size(); ++f)
      unknowns += workspace.layout(f).whole().shape.count();
    // With many entries for each unknown, the model has little room to run off.
    if (terms.missing > 0 && terms.observed.whole_size() - terms.missing > 100 * unknowns)
      fading_rate_ = 8;
  }

  Gram<S>& gram(int f) override {
    if (std::exchange(gram_of_, stamp(f)) == stamp(f)) return gram_;
    const Slopes* const slopes = penalty_slopes(f);
    const Gram<S>& plain = workspace_->least_squares().gram(f);
    const int order = plain.kronecker_factors();
    gram_.reset(order, workspace_->free_components(f) > 0 ? workspace_->frozen(f) : 0);
    for (int k = 0; k < order; ++k) {
      const MatrixRef<double> G = small_.resize(plain.exact(k).rows, plain.exact(k).cols);
      assign(G, plain.exact(k));
      if (slopes != nullptr && order == 1)
        kernels::add_multiple(G, 1 / typical_curvature_, slopes->curvature.ref());
      for (Index r = 0; r < G.cols && slopes != nullptr && order > 1; ++r) {
        const std::vector<double>& ridge = at(slopes->ridges, (k + 1) % order);
        G(r, r) *= 1 + std::pow(slopes->overall / typical_curvature_, 1.0 / order);
        G(r, r) += ridge.empty() ? 0 : at(ridge, r) / typical_curvature_;
      }
      if (k + 1 == order) kernels::multiply_by(G, at(multipliers_, f) * typical_curvature_);
      gram_.set(k, G);
    }
    return gram_;
  }

  /// M = X G - gradient
  MatrixRef<S> product(int f) override {
    if (std::exchange(product_of_, stamp(f)) == stamp(f)) return product_.ref();
    const MatrixRef<const S> X = workspace_->matrix(f);
    const MatrixRef<S> M = product_.resize(X.rows, X.cols);
    fill(M.middle_cols(0, workspace_->frozen(f)), 0);
    assign(free_part(f, M), smooth_descent(f));
    const Gram<S>& G = gram(f);
    G.mixes_rows() ? G.add_product(M, X, 1)
                   : kernels::multiply(M, X, G.rounded(0), 1, kernels::Into::add);
    return M;
  }

  /// At a kink of an L1 penalty, this takes the smallest subgradient.
  MatrixRef<S> descent(int f) override {
    const MatrixRef<const S> X = workspace_->free_part(f);
    const MatrixRef<S> D = work_.resize(X.rows, X.cols);
    assign(D, smooth_descent(f));
    for (Index k = 0; k < X.rows * X.cols && workspace_->state(f).shrinks; ++k) {
      const S weight = free_part(f, workspace_->state(f).thresholds.ref()).data[k];
      D.data[k] -= X.data[k] != 0 ? std::copysign(weight, X.data[k])
                                  : std::clamp(D.data[k], -weight, weight);
    }
    return D;
  }

  ObjectiveValue value() override {
    return with_penalties(loss_ ? loss_->value(false) : workspace_->least_squares().value());
  }
  ObjectiveValue exact_value() override {
    ObjectiveValue found =
        with_penalties(loss_ ? loss_->value(true) : workspace_->least_squares().exact_value());
    found.value -= penalties_.fading_value();
    return found;
  }

  void search(int f, const StepPlan& plan, LocalModel<S>::Attempt attempt) override {
    Method method = plan.minimizes ? method_for(f) : Method::steps;
    workspace_->save(f);
    if (method != Method::steps || least_ratio() > 0) settle(f);
    if (penalties_.majorized() && method == (loss_ ? Method::rows : Method::steps)) {
      return loss_ ? take_newton_step(f, method, 1) : attempt();
    }

    const MatrixRef<const S> X = workspace_->free_part(f);
    assign(start_.resize(X.rows, X.cols), X);
    if (!loss_) workspace_->least_squares().product(f);  // The value then costs no other pass.
    const ObjectiveValue before = value();
    // A split step need not descend, however short it is.
    for (const double caution : {1, 5}) {
      if (method != Method::split) break;
      take_newton_step(f, method, caution);
      if (keeps_move(f, before, method)) return;
    }
    backtrack(f, method == Method::split ? Method::steps : method, before, attempt);
  }

  void enter_domain(const Index* given, double guidance) override {
    if (!loss_) return;
    const LossTraits& traits = loss_->traits();
    for (int f = 0; f < workspace_->size() && traits.domain.lower >= 0; ++f) {
      require_nonnegative(f);
      lift(f, given[f]);
    }
    if (!traits.majorized) shrink_into_domain();
    bool is_warm = false;
    for (int f = 0; f < workspace_->size(); ++f)
      is_warm = is_warm || (workspace_->free_components(f) > 0 &&
                            given[f] == workspace_->layout(f).components());
    // With many gaps, early exact solves would send the model far off where nothing holds it.
    if (!is_warm) penalties_.set_fading_weight(guidance * missing_share_ * missing_share_);
    const int last = workspace_->model().structure().last_factor();
    if (given[last] > 0 || !workspace_->state(last).minimized || method_for(last) == Method::steps)
      return;
    for (int round = 0; round < 2; ++round) search(last, {.minimizes = true}, [] {});
  }

  bool smooths_less_after(double fall) override {
    const double guide = penalties_.fading_weight();
    const bool fades = guide > 0 && fall < 0.002 * guide * reference();
    if (fades)
      penalties_.set_fading_weight(
          guide > 1e-9 && guide * reference() > 1e-3 * value().misfit ? guide / fading_rate_ : 0);
    return (loss_ && loss_->smooths_less_after(fall)) || fades;
  }

  bool runs_off_in_gaps() override {
    return loss_ && missing_share_ > 0 &&
           (1 - missing_share_) * workspace_->squared_model_norm(workspace_->index_of(mode(0))) >
               2 * loss_->squared_observed();
  }

  void transfer(Archive& archive) override {
    archive.list(multipliers_);
    penalties_.transfer(archive);
    if (loss_) loss_->transfer(archive);
  }

  [[nodiscard]] double reference() const override {
    return loss_ ? loss_->reference() : workspace_->squared_data_norm();
  }
  [[nodiscard]] int degree() const override {
    return loss_ ? loss_->traits().degree.value_or(0) : 2;
  }
  [[nodiscard]] double least_ratio() const override {
    return loss_ ? loss_->traits().least_ratio : 0;
  }
  [[nodiscard]] bool has_penalties() const override { return penalties_.any(); }
  [[nodiscard]] bool has_l1_penalty(int f) const override {
    return penalties_.has(f, Penalty::Kind::l1);
  }

 private:
  using Slopes = Penalties<S>::Slopes;
  using Stamp = std::tuple<int, std::uint64_t, double>;
  enum class Method : std::uint8_t { steps, rows, columns, split };

  [[nodiscard]] Stamp stamp(int f) const {
    return {f, workspace_->factors().latest_version(), at(multipliers_, f)};
  }

  [[nodiscard]] MatrixRef<S> free_part(int f, MatrixRef<S> all) const {
    return all.middle_cols(workspace_->frozen(f), workspace_->free_components(f));
  }

  const Slopes* penalty_slopes(int f) { return penalties_.any() ? &penalties_.slopes(f) : nullptr; }

  ObjectiveValue with_penalties(ObjectiveValue found) {
    const double penalty = penalties_.any() ? penalties_.value() : 0;
    found.value += penalty;
    found.noise += 8 * std::numeric_limits<S>::epsilon() * std::abs(penalty);
    return found;
  }

  /// The negative gradient of all but the thresholds.
  MatrixRef<S> smooth_descent(int f) {
    const std::pair state(f, workspace_->factors().latest_version());
    if (std::exchange(descent_of_, state) == state) return descent_.ref();
    const MatrixRef<S> D =
        descent_.resize(workspace_->layout(f).rows(), workspace_->free_components(f));
    if (loss_) {
      loss_->gradient(f, D);
      kernels::multiply_by(D, -1);
    } else {
      assign(D, workspace_->least_squares().descent(f));
    }
    if (const Slopes* const slopes = penalty_slopes(f))
      kernels::add_multiple(D, -1, free_part(f, slopes->gradient.ref()));
    return D;
  }

  /// Shortens the step until it descends, and remembers its length for the next.
  void backtrack(int f, Method method, const ObjectiveValue& before,
                 LocalModel<S>::Attempt attempt) {
    double& multiplier = at(multipliers_, f);
    for (int tries = 0; tries < 25; ++tries, multiplier *= 3) {
      if (method == Method::steps) product(f);
      method == Method::steps ? attempt() : take_newton_step(f, method, multiplier);
      if (!keeps_move(f, before, method)) continue;
      if (tries == 0 && model_held_)
        multiplier = std::max(multiplier * 0.7, loss_ && method == Method::steps ? 1e-6 : 1);
      return;
    }
    multiplier = 1;
    workspace_->state(f).feasible = false;
  }

  /// Keeps the move from `start_` if it gained at least half of what the quadratic model promised.
  bool keeps_move(int f, const ObjectiveValue& before, Method method) {
    settle(f);
    // Between two feasible points, this one keeps every entry away from zero.
    if (least_ratio() > 0 && method != Method::rows &&
        workspace_->all_constraints(f, &ConstraintTraits::convex)) {
      const double share = method == Method::split ? 0.1 : least_ratio();
      kernels::combine(1 - share, workspace_->free_part(f), share, start_.ref());
      workspace_->changed(f);
    }
    const double promised = method == Method::steps ? model_change(f) : 0;
    const double change = value().value - before.value - before.noise;
    model_held_ = change <= promised;
    if (!std::isfinite(before.value) || change <= promised + std::abs(promised) / 2) return true;
    assign(workspace_->free_part(f), start_.ref());
    workspace_->changed(f);
    if (method == Method::steps) descent_of_.second = workspace_->factors().latest_version();
    return false;
  }

  /// What the quadratic model makes of the move from `start_`.
  double model_change(int f) {
    const MatrixRef<const S> X = workspace_->free_part(f);
    const MatrixRef<S> both = work_.resize(X.rows, 2 * X.cols);
    const MatrixRef<S> move = both.middle_cols(0, X.cols);
    const MatrixRef<S> slope = both.middle_cols(X.cols, X.cols);
    assign(move, X);
    kernels::add_multiple(move, -1, start_.ref());
    assign(slope, descent_.ref());
    gram_.add_product(slope, move, static_cast<S>(-0.5));
    double change = -kernels::inner_product<S>(slope, move);
    for (Index k = 0; k < X.rows * X.cols && workspace_->state(f).shrinks; ++k) {
      change += free_part(f, workspace_->state(f).thresholds.ref()).data[k] *
                (std::abs(X.data[k]) - std::abs(start_.ref().data[k]));
    }
    return workspace_->layout(f).total(change);
  }

  /// The objective may not exist outside the constraints, so a pending projection is made now.
  void settle(int f) {
    FactorState<S>& state = workspace_->state(f);
    if (std::exchange(state.feasible, true) || state.constraints.empty()) return;
    workspace_->project(f, workspace_->free_part(f), state.take_metric());
    workspace_->changed(f);
  }

  [[nodiscard]] ConstraintTraits traits_of(int f) const {
    return workspace_->state(f).constraints.back().traits(workspace_->layout(f).shape);
  }

  [[nodiscard]] Method method_for(int f) const {
    const FactorLayout layout = workspace_->layout(f).whole();
    if (f == workspace_->model().structure().kronecker_factor ||
        workspace_->free_components(f) > kernels::largest_newton_rank)
      return Method::steps;
    const ConstraintTraits traits = traits_of(f);
    const bool smooth = penalties_.has(f, Penalty::Kind::smoothness);
    if (!loss_ && !smooth) return Method::steps;
    if (traits.is_box) return smooth ? Method::columns : Method::rows;
    if (traits.simplex_total > 0 && !traits.coupled.contains(layout.component_mode))
      return Method::columns;
    if (!loss_) return Method::steps;
    return traits.simplex_total > 0 && layout.rows_spanned_by(traits.coupled) == 1 ? Method::rows
                                                                                   : Method::split;
  }

  void take_newton_step(int f, Method method, double multiplier) {
    const RowNewton<S> newton{workspace_,
                              f,
                              loss_ ? &loss_->along(f) : nullptr,
                              loss_ ? &loss_->traits() : nullptr,
                              penalty_slopes(f),
                              multiplier};
    method == Method::rows ? newton.run(traits_of(f), missing_share_ > 0)
                           : solve_tied_rows(f, method, newton);
    workspace_->changed(f);
  }

  void solve_tied_rows(int f, Method method, const RowNewton<S>& newton) {
    const MatrixRef<S> X = workspace_->free_part(f);
    const Index pairs = kernels::packed_size(X.cols);
    const MatrixRef<S> sums =
        work_.resize(X.rows, X.cols + (loss_ ? pairs : divide_up(pairs, X.rows)));
    const MatrixRef<S> H{&sums(0, X.cols), loss_ ? X.rows : 1, pairs};
    if (loss_) {
      for_each_row_tile(*newton.pass, X.cols, workspace_->factors().threads(),
                        [&](int /*part*/, Index first, Index count, Threads threads) {
                          newton.state_problems(first, sums.middle_rows(first, count), threads);
                        });
    } else {
      assign(sums.middle_cols(0, X.cols), smooth_descent(f));
      const MatrixRef<const S> G = gram(f).matrix();
      for (Index r = 0; r < X.cols; ++r)
        std::copy_n(&G(0, r), r + 1, H.data + kernels::packed_size(r));
    }
    if (method == Method::split)
      return split_newton_step(*workspace_, f,
                               newton.problems(0, sums, {.bounds = traits_of(f).bounds}), H);
    ColumnNewton<S>{workspace_,       f, sums.middle_cols(0, X.cols), H, newton.penalties,
                    newton.multiplier}
        .run(traits_of(f));
  }

  void require_nonnegative(int f) const {
    const MatrixRef<const S> X = workspace_->matrix(f);
    const bool may_turn = workspace_->state(f).has_block && workspace_->takes_negatives(f);
    const Team* const team = workspace_->layout(f).slab.team;
    const double dust = 1e-6 * largest_of(team, largest_magnitude(X));
    if (may_turn || any_of(team, *std::min_element(X.data, X.data + X.rows * X.cols) < -dust)) {
      refuse("the ", loss_->traits().name, " loss needs nonnegative factors, but ",
             workspace_->layout(f).id,
             may_turn ? " has no constraint that keeps it so" : " is given a negative value");
    }
  }

  /// Blends each component from `first` on with a flat one. A model that is near zero where the
  /// data is not would take many steps to grow.
  void lift(int f, Index first) {
    const MatrixRef<S> X = workspace_->matrix(f);
    const MatrixRef<S> lifted = X.middle_cols(first, X.cols - first);
    if (lifted.cols == 0) return;
    const FactorLayout& layout = workspace_->layout(f);
    const MatrixRef<S> flat = work_.resize(X.rows, X.cols);
    for (Index r = 0; r < X.cols; ++r) {
      const double sum = layout.total(std::reduce(&X(0, r), &X(0, r) + X.rows, 0.0));
      const double mass = sum > 0 ? sum : largest_of(layout.slab.team, largest_magnitude(X));
      fill(flat.col(r), static_cast<S>(mass / static_cast<double>(layout.whole().rows())));
    }
    workspace_->project(f, free_part(f, flat));
    kernels::combine(0.9, lifted, 0.1, flat.middle_cols(first, lifted.cols));
    workspace_->project(f, workspace_->free_part(f));
    workspace_->changed(f);
  }

  void shrink_into_domain() {
    for (int tries = 0; !std::isfinite(value().value); ++tries) {
      if (tries == 40) {
        refuse("found no start within the constraints at which the ", loss_->traits().name,
               " loss is finite: the model must lie from ", loss_->traits().domain.lower, " to ",
               loss_->traits().domain.upper);
      }
      for (int f = 0; f < workspace_->size(); ++f) {
        if (workspace_->free_components(f) == 0) continue;
        kernels::multiply_by(workspace_->free_part(f), 0.85);
        workspace_->project(f, workspace_->free_part(f));
        workspace_->changed(f);
      }
    }
  }

  Workspace<S>* workspace_;
  std::unique_ptr<LossMeasure<S>> loss_;  ///< Null for least squares.
  Penalties<S> penalties_;
  std::vector<double> multipliers_;
  double typical_curvature_ = 1;
  double missing_share_;
  double fading_rate_ = 2;
  bool model_held_ = false;

  Gram<S> gram_;
  MatrixBuffer<S> product_;
  MatrixBuffer<S> descent_;
  Stamp gram_of_;
  Stamp product_of_;
  std::pair<int, std::uint64_t> descent_of_;

  MatrixBuffer<S> start_;
  MatrixBuffer<S> work_;
  MatrixBuffer<double> small_;
};

template <Real S>
std::unique_ptr<LocalModel<S>> general_objective(Workspace<S>& workspace,
                                                 const ObjectiveTerms<S>& terms) {
  return std::make_unique<GeneralObjective<S>>(workspace, terms);
}

}  // namespace btd::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "btd/update/components.hpp"

namespace btd::detail {

/// In a nonnegative A B', taking t a_s from a_r and adding t b_r to b_s leaves the product as it
/// is, and widens the cone of A's columns, in which each fibre of the data is fitted. Alternating
/// solves can creep that way for a thousand iterations; this goes there at once. A is the shorter
/// factor.
///
/// A wider cone is also further from the data's own fibres, so it is taken only for a real gain.
template <Real S>
class ConeWidening {
 public:
  explicit ConeWidening(Workspace<S>& workspace) : workspace_(&workspace) {
    const auto is_orthant = [](const ConstraintTraits& traits) {
      return traits.is_box && traits.cone && traits.bounds.lower == 0 && traits.bounds.upper > 0;
    };
    longer_ = workspace.model().structure().streamed.value_or(-1);
    for (int f = 0; f < workspace.size(); ++f) {
      if (workspace.local_model() != nullptr || workspace.frozen(f) > 0 ||
          !workspace.state(f).minimized || !workspace.all_constraints(f, is_orthant))
        longer_ = -1;
    }
  }

  /// Call after each iteration, with the objective and how far it fell.
  void consider(double objective, double fall) {
    if (longer_ < 0 || active_ || --wait_ > 0 || fall > 0.05 * objective) return;
    const double gain = cost_of_bounds();
    if (gain < 0.01 * objective) longer_ = -1;
    active_ = longer_ >= 0 && fall < gain / 5;
    wait_ = ++checks_;
  }

  void apply() {
    if (!active_) return;
    const int shorter = 1 - longer_;
    const MatrixRef<S> A = workspace_->matrix(shorter);
    const MatrixRef<S> M =
        workspace_->has_product(shorter) ? workspace_->product(shorter) : MatrixRef<S>{};
    bool moved = false;
    for (Index pair = 0; pair < 2 * A.cols * A.cols; ++pair) {
      const Index r = pair / A.cols % A.cols;
      const Index s = pair % A.cols;
      const double t = r != s ? take_share(workspace_->layout(shorter), A.col(r), A.col(s)) : 0;
      if (t == 0) continue;
      kernels::add_multiple(workspace_->matrix(longer_).col(s), t,
                            workspace_->matrix(longer_).col(r));
      if (M.data != nullptr) kernels::add_multiple(M.col(s), t, M.col(r));
      for (History<S>& history : workspace_->state(shorter).histories) {
        kernels::add_multiple(history.value.ref().col(r), -t, history.value.ref().col(s));
      }
      moved = true;
    }
    if (!moved) return;
    for (const int f : {0, 1}) workspace_->changed(f);
    for (History<S>& history : workspace_->state(longer_).histories) history.known = false;
    if (M.data != nullptr) workspace_->keep_product(shorter);
  }

  void transfer(Archive& archive) { archive.numbers(longer_, wait_, checks_, active_); }

 private:
  /// x <- x - t y for the largest t that leaves x nonnegative. Returns t, or 0 if x stays.
  static double take_share(const FactorLayout& layout, MatrixRef<S> x, MatrixRef<const S> y) {
    S t = std::numeric_limits<S>::max();
    for (Index i = 0; i < x.rows && t > 0; ++i)
      t = y(i, 0) > 0 ? std::min(t, x(i, 0) / y(i, 0)) : t;
    t = static_cast<S>(smallest_of(layout.slab.team, t));
    if (t == 0) return 0;
    // Taking little of x is not worth a pass over B, and taking it all would kill it.
    const double offered = layout.total(kernels::squared_norm<S>(y));
    const double taken = t * std::sqrt(offered / layout.total(kernels::squared_norm<S>(x)));
    if (!(0.02 < taken && taken < 0.98)) return 0;
    for (Index i = 0; i < x.rows; ++i) {
      const S left = x(i, 0) - t * y(i, 0);
      x(i, 0) = left > 8 * std::numeric_limits<S>::epsilon() * x(i, 0) ? left : 0;
    }
    return t;
  }

  /// How far the objective would fall if B could be negative: 1/2 <D inverse(G), D> for D = M - B
  /// G.
  double cost_of_bounds() {
    FactorSet<S>& factors = workspace_->factors();
    const MatrixRef<const S> A = factors.operand(1 - longer_);
    const kernels::Unfolding<S> Y = workspace_->model().data().along(1 - longer_);
    const MatrixRef<const S> M =
        Y.shares_length != nullptr ? workspace_->product(longer_) : MatrixRef<S>{};
    Gram<S>& G = workspace_->gram(longer_);
    G.prepare_inverse();
    const Tiling tiles = Y.tiling(A.cols, factors.threads());
    factors.sum().reset(tiles.parts);
    for_each_tile(tiles, [&](int part, Index first, Index count) {
      const MatrixRef<S> both = scratch_matrix<S, ConeWidening>(count, 2 * A.cols);
      const MatrixRef<S> D = both.middle_cols(0, A.cols);
      const MatrixRef<S> solved = both.middle_cols(A.cols, A.cols);
      M.data != nullptr ? assign(D, M.middle_rows(first, count)) : Y.times(first, A, D);
      G.add_product(D, factors.value(longer_).middle_rows(first, count), -1);
      fill(solved, 0);
      G.add_solution(solved, D);
      factors.sum().add(part, kernels::inner_product<S>(solved, D));
    });
    return workspace_->layout(longer_).total(factors.sum().total()(0, 0)) / 2;
  }

  Workspace<S>* workspace_;
  int longer_;  ///< B, or -1 if there is to be no widening.
  int wait_ = 0;
  int checks_ = 0;
  bool active_ = false;
};

}  // namespace btd::detail

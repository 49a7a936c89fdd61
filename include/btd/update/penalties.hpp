#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "btd/objectives/penalty.hpp"
#include "btd/objectives/penalty_formulas.hpp"
#include "btd/update/components.hpp"

namespace btd::detail {

/// The penalties of a fit. A factor could escape one by handing its scale to another, so each is
/// taken of the factor in the units of the data: every component times the norm of what it
/// multiplies. The other factors then feel it through those norms, as a ridge.
template <Real S>
class Penalties {
 public:
  /// The penalties' share of the quadratic model of one factor.
  struct Slopes {
    MatrixBuffer<S> gradient;  ///< Without the L1 term of a factor that shrinks.
    /// What the rows share. A Tucker core has, in its place, a ridge on each mode's A'A: `overall`
    /// times the diagonal, for the whole product, and `ridges[d]` for mode d alone.
    MatrixBuffer<double> curvature;
    double overall = 0;
    std::array<std::vector<double>, max_order> ridges;
    /// Column r's smoothness along mode d weighs stiffness[d] scales[r]^2.
    std::array<double, max_order> stiffness{};
    std::vector<double> scales;
  };

  Penalties(Workspace<S>& workspace, const std::vector<FactorPenalty>& listed, double reference)
      : workspace_(&workspace),
        factors_(static_cast<std::size_t>(workspace.size())),
        reference_(reference) {
    for (const auto& [id, penalty] : listed) {
      const int f = workspace.index_of(id);
      if (penalty.kind() == Kind::smoothness) require_smooth_modes(f, penalty);
      if (penalty.weight() == 0 || workspace.free_components(f) == 0) continue;
      if (workspace.layout(f).slab.team != nullptr && !penalty.is_entrywise()) {
        refuse(id, " is shared among the processes, so it cannot have ", penalty.name(),
               ": split the data along another mode, which belongs to another factor");
      }
      at(factors_, f).penalties.push_back(penalty);
      any_ = true;
      majorized_ = majorized_ && penalty.grows_with_size();
    }
  }

  [[nodiscard]] bool any() const { return any_ || fading_ > 0; }

  /// A penalty on the sum of the terms' norms that only guides the fit, and is no part of the
  /// objective. One on their squares would reward splitting a strong term in two.
  void set_fading_weight(double weight) {
    if (weight == fading_) return;
    fading_ = weight;
    for (faded_ = 0; faded_ + 1 < workspace_->size() && workspace_->free_components(faded_) == 0;)
      ++faded_;
    at(factors_, faded_).value = 0;
    workspace_->changed(faded_);
  }

  void transfer(Archive& archive) { archive.numbers(fading_); }

  [[nodiscard]] double fading_weight() const { return fading_; }
  double fading_value() { return fading_ > 0 ? evaluated(faded_).fading_value : 0; }

  /// Their quadratic models lie above them.
  [[nodiscard]] bool majorized() const { return majorized_; }

  [[nodiscard]] bool has(int f, Penalty::Kind kind) const {
    const std::vector<Penalty>& penalties = at(factors_, f).penalties;
    return std::any_of(penalties.begin(), penalties.end(),
                       [&](const Penalty& one) { return one.kind() == kind; });
  }

  double value() {
    double total = 0;
    for (int f = 0; f < workspace_->size(); ++f) total += evaluated(f).value;
    return total;
  }

  /// It lasts until the next call. This also sets the factor's thresholds.
  const Slopes& slopes(int f) {
    const std::uint64_t version = workspace_->factors().latest_version();
    if (std::exchange(slopes_of_, std::pair(f, version)) == std::pair(f, version)) return slopes_;
    const MatrixRef<const S> X = workspace_->matrix(f);
    fill(slopes_.gradient.resize(X.rows, X.cols), 0);
    fill(slopes_.curvature.resize(X.cols, X.cols), 0);
    slopes_.overall = 0;
    slopes_.stiffness = {};
    for (std::vector<double>& ridge : slopes_.ridges) ridge.clear();
    for (int other = 0; other < workspace_->size(); ++other) {
      if (!is_penalized(other)) continue;
      other == f ? add_own(f) : add_through_norms(other, f);
    }
    return slopes_;
  }

 private:
  using Kind = Penalty::Kind;

  struct Factor {
    std::vector<Penalty> penalties;
    std::uint64_t version = 0;
    double value = 0;
    double fading_value = 0;
    double l1 = 0;
    std::array<double, max_order> stiffness{};
    /// Along each mode of the factor that is scaled: the norms, and the value's slope in their
    /// logs.
    std::array<std::vector<double>, max_order> norms;
    std::array<std::vector<double>, max_order> elasticities;
    /// These three are of the scaled factor.
    MatrixBuffer<double> scaled;
    MatrixBuffer<double> gradient;
    MatrixBuffer<double> curvature;
    /// And these of the factor itself, if its rows are proportions with an entropy.
    MatrixBuffer<double> plain_gradient;
    MatrixBuffer<double> plain_curvature;
  };

  [[nodiscard]] bool fades(int f) const { return fading_ > 0 && f == faded_; }
  [[nodiscard]] bool is_penalized(int f) const {
    return fades(f) || !at(factors_, f).penalties.empty();
  }
  [[nodiscard]] bool is_tucker_core(int f) const {
    return f == workspace_->model().structure().kronecker_factor;
  }

  [[nodiscard]] ModeSet long_modes(int f) const {
    const FactorLayout& layout = workspace_->layout(f);
    return is_tucker_core(f) ? ModeSet{}
                             : ModeSet::all(layout.shape.order()) - ModeSet{layout.component_mode};
  }

  void require_smooth_modes(int f, const Penalty& penalty) const {
    const FactorId id = workspace_->layout(f).id;
    if (is_tucker_core(f))
      refuse("a Tucker core has no mode to be smooth along: put ", penalty.name(), " on a matrix");
    if (!(penalty.modes() - long_modes(f)).empty()) {
      refuse(id, " cannot have ", penalty.name(), ": its modes that follow the data are ",
             long_modes(f));
    }
  }

  /// Multiplies each slice of a matrix laid out like factor f by its norm.
  template <Real T>
  void scale(int f, MatrixRef<T> X) const {
    const Factor& factor = at(factors_, f);
    for (int mode = 0; mode < workspace_->layout(f).shape.order(); ++mode) {
      const std::vector<double>& norms = at(factor.norms, mode);
      for (Index r = 0; r < std::ssize(norms); ++r)
        scale_component(workspace_->layout(f), X, mode, r, at(norms, r));
    }
  }

  const Factor& evaluated(int f) {
    Factor& factor = at(factors_, f);
    const std::uint64_t version = workspace_->factors().latest_version();
    if (!is_penalized(f) || std::exchange(factor.version, version) == version) return factor;
    const FactorLayout& layout = workspace_->layout(f);
    for (int mode = 0; mode < layout.shape.order(); ++mode) {
      if (!is_tucker_core(f) && mode != layout.component_mode) continue;
      const MatrixRef<const double> G = is_tucker_core(f)
                                            ? workspace_->factors().self_gram(mode)
                                            : workspace_->least_squares().gram(f).exact(0);
      at(factor.norms, mode).resize(static_cast<std::size_t>(G.cols));
      for (Index r = 0; r < G.cols; ++r)
        at(at(factor.norms, mode), r) = std::sqrt(std::max(G(r, r), 0.0));
    }
    const PenaltyPoint point = blank_point(f, factor.scaled, factor.gradient, factor.curvature);
    scale(f, factor.scaled.ref());
    factor.value = factor.l1 = 0;
    factor.stiffness = {};
    factor.plain_gradient.resize(0, 0);
    for (const Penalty& penalty : factor.penalties) factor.value += add_formula(f, penalty, point);
    if (fades(f)) {
      const double size =
          std::sqrt(workspace_->squared_data_norm() > 0 ? workspace_->squared_data_norm() : 1);
      factor.value += factor.fading_value =
          add_norms(fading_ * reference_ / size, fading_ * size, point);
    }
    find_elasticities(f, point);
    return factor;
  }

  PenaltyPoint blank_point(int f, MatrixBuffer<double>& values, MatrixBuffer<double>& gradient,
                           MatrixBuffer<double>& curvature) const {
    const MatrixRef<const S> X = workspace_->matrix(f);
    assign(values.resize(X.rows, X.cols), X);
    fill(gradient.resize(X.rows, X.cols), 0);
    fill(curvature.resize(X.cols, X.cols), 0);
    return {values.ref(), gradient.ref(), curvature.ref(), workspace_->layout(f).slab.team};
  }

  /// The scaled factor is about as large as the data, so that size takes the unit out of a weight.
  double add_formula(int f, const Penalty& penalty, const PenaltyPoint& point) {
    Factor& factor = at(factors_, f);
    const FactorLayout& layout = workspace_->layout(f);
    const double weight = penalty.weight() * reference_;
    const double size = workspace_->squared_data_norm() > 0 ? workspace_->squared_data_norm() : 1;
    switch (penalty.kind()) {
      case Kind::ridge:
        return add_ridge(weight / size, point);
      case Kind::volume:
        return add_log_volume(weight / 2, workspace_->takes_negatives(f), point);
      case Kind::entropy:
        return add_entropy_of(f, weight / 2, point);
      case Kind::l1: {
        const double a =
            weight /
            std::sqrt(size * static_cast<double>(is_tucker_core(f) ? 1 : layout.whole().rows()));
        factor.l1 += a;
        return add_l1(a, point);
      }
      case Kind::smoothness:
        break;
    }
    double value = 0;
    for (int mode = 0; mode < layout.shape.order(); ++mode) {
      if (!(penalty.modes().empty() ? long_modes(f) : penalty.modes()).contains(mode)) continue;
      const double a = weight / size * square(static_cast<double>(layout.shape[mode]));
      at(factor.stiffness, mode) += a;
      point.add_to_diagonal(4 * a);
      value += add_differences<double>(a, layout, mode, point.X, point.gradient);
    }
    return value;
  }

  double add_entropy_of(int f, double a, const PenaltyPoint& point) {
    const FactorLayout& layout = workspace_->layout(f);
    if (workspace_->takes_negatives(f))
      refuse(layout.id,
             " has an entropy penalty, so it needs a constraint that makes it nonnegative");
    const bool proportions = workspace_->all_constraints(f, [&](const ConstraintTraits& traits) {
      return traits.simplex_total > 0 && traits.coupled == ModeSet{layout.component_mode};
    });
    if (!proportions) return add_entropy(a, false, point);
    Factor& factor = at(factors_, f);
    if (factor.plain_gradient.ref().rows == 0)
      blank_point(f, plain_, factor.plain_gradient, factor.plain_curvature);
    return add_entropy(a, true,
                       {plain_.ref(), factor.plain_gradient.ref(), factor.plain_curvature.ref()});
  }

  void find_elasticities(int f, const PenaltyPoint& point) {
    Factor& factor = at(factors_, f);
    const FactorLayout& layout = workspace_->layout(f);
    for (int mode = 0; mode < layout.shape.order(); ++mode) {
      std::vector<double>& found = at(factor.elasticities, mode);
      found.assign(at(factor.norms, mode).size(), 0);
      for (Index r = 0; r < std::ssize(found); ++r) {
        if (mode == layout.component_mode) {
          at(found, r) =
              layout.total(kernels::inner_product<double>(point.X.col(r), point.gradient.col(r)));
          continue;
        }
        for_each_entry(layout.tensor_of(point.X).slice(mode, r), [&](const double& x) {
          at(found, r) += x * point.gradient.data[&x - point.X.data];
        });
      }
    }
  }

  void add_own(int f) {
    const Factor& factor = evaluated(f);
    FactorState<S>& state = workspace_->state(f);
    const MatrixRef<const double> X = factor.scaled.ref();
    const MatrixRef<S> term = term_.resize(X.rows, X.cols);
    assign(term, factor.gradient.ref());
    state.shrinks = workspace_->is_shrunk(f);
    if (state.shrinks) {
      for (Index k = 0; k < X.rows * X.cols; ++k)
        term.data[k] = static_cast<S>(factor.gradient.ref().data[k] -
                                      (X.data[k] < 0 ? -factor.l1 : factor.l1));
      fill(state.thresholds.resize(X.rows, X.cols), static_cast<S>(factor.l1));
      scale(f, state.thresholds.ref());
    }
    scale(f, term);
    kernels::add_multiple(slopes_.gradient.ref(), 1, term);
    if (factor.plain_gradient.ref().rows > 0) {
      assign(term, factor.plain_gradient.ref());
      kernels::add_multiple(slopes_.gradient.ref(), 1, term);
      kernels::add_multiple(slopes_.curvature.ref(), 1, factor.plain_curvature.ref());
    }
    slopes_.stiffness = factor.stiffness;
    const std::vector<double>& norms = slopes_.scales =
        at(factor.norms, workspace_->layout(f).component_mode);
    for (Index r = 0; r < X.cols; ++r) {
      slopes_.overall = std::max(slopes_.overall, factor.curvature.ref()(r, r));
      for (Index s = 0; s < X.cols; ++s)
        slopes_.curvature.ref()(s, r) += at(norms, r) * at(norms, s) * factor.curvature.ref()(s, r);
    }
  }

  /// The penalties of factor f are, to first order, sum_r ridge[r] norm[r]^2 / 2. For a matrix,
  /// that is the squared norm of a model in which its X'X is diag(ridge).
  void add_through_norms(int f, int other) {
    const Factor& factor = evaluated(f);
    const int mode = is_tucker_core(f) ? other : workspace_->layout(f).component_mode;
    const std::vector<double>& norms = at(factor.norms, mode);
    const Index count = std::ssize(norms);
    const MatrixRef<double> both = small_.resize(count, 2 * count);
    const MatrixRef<double> ridge = both.middle_cols(0, count);
    fill(ridge, 0);
    for (Index r = 0; r < count; ++r) {
      const double squared = at(norms, r) * at(norms, r);
      if (std::isnormal(squared)) ridge(r, r) = at(at(factor.elasticities, mode), r) / squared;
    }
    FactorSet<S>& factors = workspace_->factors();
    gram_.reset(is_tucker_core(other) ? workspace_->layout(other).shape.order() : 1, 0);
    if (is_tucker_core(f)) {
      gram_.set(0, ridge);
    } else {
      assign(both.middle_cols(count, count), factors.self_gram(f));
      factors.set_self_gram(f, ridge);
      workspace_->model().gram(other, factors, gram_);
      factors.set_self_gram(f, both.middle_cols(count, count));
    }
    gram_.add_product(slopes_.gradient.ref(), factors.value(other), 1);
    for (Index r = 0; r < count; ++r) {
      ridge(r, r) = std::max(ridge(r, r), 0.0);
      if (is_tucker_core(other)) at(slopes_.ridges, f).push_back(ridge(r, r));
    }
    if (!is_tucker_core(other))
      kernels::add_multiple<double>(slopes_.curvature.ref(), 1,
                                    is_tucker_core(f) ? ridge : gram_.exact(0));
  }

  Workspace<S>* workspace_;
  std::vector<Factor> factors_;
  double reference_;
  Slopes slopes_;
  std::pair<int, std::uint64_t> slopes_of_;
  Gram<S> gram_;
  MatrixBuffer<S> term_;
  MatrixBuffer<double> plain_;
  MatrixBuffer<double> small_;
  double fading_ = 0;
  int faded_ = 0;
  bool any_ = false;
  bool majorized_ = true;
};

}  // namespace btd::detail

#pragma once

#include <cmath>
#include <vector>

#include "btd/constraints/entrywise.hpp"
#include "btd/solve/data_starts.hpp"
#include "btd/solve/feasible.hpp"
#include "btd/solve/given_factors.hpp"
#include "btd/solve/options.hpp"
#include "btd/update/block.hpp"
#include "btd/update/column_descent.hpp"

namespace btd::detail {

/// Whether a factor stays feasible all the way down to zero.
template <Real S>
[[gnu::cold]] bool may_shrink(Workspace<S>& workspace, int f) {
  if (!workspace.all_constraints(f, &ConstraintTraits::convex)) return false;
  const S zero = 0;
  const Shape& shape = workspace.layout(f).shape;
  bool all = true;
  for (const auto& constraint : workspace.state(f).constraints) {
    all = all && constraint.check({&zero, shape, Shape::filled(shape.order(), 0)});
  }
  return all;
}

/// Scales the factors that were not given towards |model| = |Y|: one whose scale is free, or else
/// all that may shrink.
template <Real S>
[[gnu::cold]] void scale_to_data(Workspace<S>& workspace, const GivenFactors<S>& given) {
  std::vector<int> chosen;
  for (int f = workspace.size() - 1; f >= 0; --f) {
    if (given.of(f) == nullptr && workspace.is_cone(f)) chosen = {f};
  }
  const double ratio = workspace.squared_data_norm() /
                       workspace.squared_model_norm(chosen.empty() ? 0 : chosen.front());
  if (!std::isfinite(ratio)) return;
  const bool shrinks = chosen.empty() && ratio < 1;
  for (int f = 0; f < workspace.size() && shrinks; ++f) {
    if (given.of(f) == nullptr && may_shrink(workspace, f)) chosen.push_back(f);
  }
  for (const int f : chosen) {
    kernels::multiply_by(workspace.matrix(f),
                         std::pow(ratio, 0.5 / static_cast<double>(chosen.size())));
    workspace.changed(f);
  }
}

/// Singular vectors suit factors of either sign, and extreme fibres a matrix problem.
template <Real S>
[[gnu::cold]] Start automatic_start(const Workspace<S>& workspace, const GivenFactors<S>& given,
                                    bool avoids_extremes) {
  const auto& structure = workspace.model().structure();
  if (given.any() || structure.factor_of_mode.empty()) return Start::random;
  if (structure.streamed && !avoids_extremes) return Start::successive_projection;
  for (int f = 0; f < workspace.size(); ++f) {
    if (!workspace.takes_negatives(f)) return Start::random;
  }
  return Start::svd;
}

/// Moves the random columns of the factor along a mode to what the data proposes. A share of each
/// stays, which keeps the columns apart where the data has too little to propose.
template <Real S>
[[gnu::cold]] void start_from_data(Workspace<S>& workspace, int mode, Start kind) {
  const auto& structure = workspace.model().structure();
  const int f = at(structure.factor_of_mode, mode);
  const Threads threads = workspace.factors().threads();
  const kernels::Unfolding<S> Y = workspace.true_data().along(mode);
  const MatrixRef<S> X = workspace.matrix(f);
  const MatrixRef<const S> basis = workspace.factors().basis(f);
  MatrixBuffer<S> buffer;
  const FactorLayout& layout = workspace.layout(f);
  const Index length = layout.whole().rows();
  const Index fibres =
      Y.sparse != nullptr ? Y.fibres() : workspace.true_data().values.whole_size() / length;
  const MatrixRef<S> proposed = buffer.resize(X.rows, std::min({X.cols, length, fibres}));
  if (kind == Start::svd) {
    singular_vectors(workspace, f, Y, proposed);
  } else if (structure.streamed && basis.data != nullptr) {
    // Compressing a matrix along one mode keeps its fibres apart, and is cheaper to search.
    MatrixBuffer<S> reduced;
    extreme_fibres(workspace.model().data().along(mode), threads,
                   reduced.resize(basis.cols, proposed.cols));
    kernels::multiply(proposed, basis, reduced.ref());
  } else {
    extreme_fibres(Y, threads, proposed);
  }
  constexpr double random_share = 0.1;
  // Given components will overwrite the leading columns, so the best proposals go last.
  for (Index r = 0; r < proposed.cols; ++r) {
    const MatrixRef<S> x = X.middle_cols(X.cols - 1 - r, 1);
    const MatrixRef<S> y = proposed.col(r);
    const double wanted = layout.total(kernels::squared_norm<S>(x));
    const auto scale =
        static_cast<S>(std::sqrt(wanted / layout.total(kernels::squared_norm<S>(y))));
    if (std::isnormal(scale)) kernels::combine(random_share, x, scale, y);
  }
}

/// Fresh memory is slow to touch, so the threads share it.
template <Real S>
void clear(MatrixRef<S> X, Threads threads) {
  for_each_tile(
      {X.rows, X.rows, 1, threads.for_work(X.rows * X.cols)},
      [&](int /*part*/, Index first, Index count) { fill(X.middle_rows(first, count), 0); });
}

/// Fits one factor to the others. This adds to what is bound in the workspace.
template <Real S>
[[gnu::cold]] void fit_factor(Workspace<S>& workspace, int f, bool thorough) {
  if (workspace.free_components(f) == 0) return;
  const auto& constraints = workspace.state(f).constraints;
  const AnyConstraint<S> constraint = constraints.empty() ? unconstrained : constraints.back();
  Block block(workspace.layout(f).id, std::vector<AnyStep<S>>{Minimize(constraint, thorough)});
  block.bind(workspace);
  // A start is never taken back, so it needs no copy of the old value.
  workspace.state(f).saved = true;
  block.run(workspace);
  workspace.state(f).saved = false;
}

/// Sets the factors to a feasible start on the scale of the data. Where the data or the user gives
/// all factors but the last, that one is fitted to them.
template <Real S>
[[gnu::cold]] void start(Workspace<S>& workspace, const GivenFactors<S>& given, Start kind,
                         bool avoids_extremes) {
  const auto& structure = workspace.model().structure();
  const int last = structure.last_factor();
  if (kind == Start::automatic) kind = automatic_start(workspace, given, avoids_extremes);
  if (kind != Start::random && structure.factor_of_mode.empty()) {
    refuse("a model of your own starts at random or from given values, not from the data");
  }
  const auto missing = [&](int f) {
    return workspace.layout(f).components() - given.components(workspace, f);
  };
  bool fits_last = given.of(last) == nullptr && workspace.size() > 1;
  for (int f = 0; f < workspace.size(); ++f) {
    fits_last = fits_last && (f == last || kind != Start::random || missing(f) == 0);
  }
  // A streamed factor is large, and its first solve forgets its start.
  const bool from_zero = fits_last && structure.streamed && workspace.is_cone(last);
  for (int f = 0; f < workspace.size(); ++f) {
    if (f != last || !from_zero)
      randomize(workspace, f, given.components(workspace, f), missing(f));
  }
  if (from_zero) clear(workspace.matrix(last), workspace.factors().threads());
  for (int mode = 0; kind != Start::random && mode < std::ssize(structure.factor_of_mode); ++mode) {
    const int f = at(structure.factor_of_mode, mode);
    if (f != last && missing(f) > 0) start_from_data(workspace, mode, kind);
  }
  for (int f = 0; f < workspace.size(); ++f) given.write(workspace, f);
  make_feasible(workspace, from_zero ? last : -1);
  if (!from_zero) scale_to_data(workspace, given);
  if (fits_last) fit_factor(workspace, last, kind == Start::random);
}

}  // namespace btd::detail

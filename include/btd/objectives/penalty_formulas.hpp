#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "btd/kernels/multiply.hpp"
#include "btd/kernels/symmetric.hpp"
#include "btd/objectives/factor_layout.hpp"

// Each formula returns its value at X, and adds its gradient and a curvature that the rows share.

namespace btd::detail {

struct PenaltyPoint {
  MatrixRef<const double> X;
  MatrixRef<double> gradient;
  MatrixRef<double> curvature;

  /// Shares the rows, if it is not null. Only the ridge, the norms and L1 allow that.
  const Team* team = nullptr;

  void add_to_diagonal(double value) const {
    for (Index r = 0; r < X.cols; ++r) curvature(r, r) += value;
  }
};

/// a / 2 |X|^2
inline double add_ridge(double a, const PenaltyPoint& point) {
  kernels::add_multiple(point.gradient, a, point.X);
  point.add_to_diagonal(a);
  return a / 2 * total(point.team, kernels::squared_norm<double>(point.X));
}

/// a sum_r (sqrt(|x_r|^2 + floor^2) - floor). The floor keeps a weak column alive.
inline double add_norms(double a, double floor, const PenaltyPoint& point) {
  double sum = 0;
  for (Index r = 0; r < point.X.cols; ++r) {
    const double norm =
        std::sqrt(total(point.team, kernels::squared_norm<double>(point.X.col(r))) + floor * floor);
    kernels::add_multiple(point.gradient.col(r), a / norm, point.X.col(r));
    point.curvature(r, r) += a / norm;
    sum += norm - floor;
  }
  return a * sum;
}

/// a sum |x|, with the slope of a positive entry at zero.
inline double add_l1(double a, const PenaltyPoint& point) {
  double sum = 0;
  for (Index k = 0; k < point.X.rows * point.X.cols; ++k) {
    sum += std::abs(point.X.data[k]);
    point.gradient.data[k] += point.X.data[k] < 0 ? -a : a;
  }
  return a * total(point.team, sum);
}

/// a / 2 sum (x[k + 1] - x[k])^2 along a mode, for some components without gaps. Adds its gradient.
template <Real S>
double add_differences(double a, const FactorLayout& layout, int mode, MatrixRef<const S> X,
                       MatrixRef<S> gradient) {
  const Index step = layout.strides[mode];
  const Index slab = step * layout.shape[mode];
  if (slab == step) return 0;
  const Index slabs = X.rows * X.cols / slab;
  const MatrixRef<const S> lower{X.data, slab - step, slabs, slab};
  const MatrixRef<const S> upper{X.data + step, slab - step, slabs, slab};
  const MatrixRef<S> rise = scratch_matrix<S, PenaltyPoint>(lower.rows, slabs);
  assign(rise, upper);
  kernels::add_multiple(rise, -1, lower);
  kernels::add_multiple<S>({gradient.data, lower.rows, slabs, slab}, -a, rise);
  kernels::add_multiple<S>({gradient.data + step, lower.rows, slabs, slab}, a, rise);
  return a / 2 * kernels::squared_norm<S>(rise);
}

/// -a mean(sum p log(n p + 0.01)) over the rows or columns, each scaled to shares p of its n
/// entries. The 0.01 keeps the slope finite at zero.
inline double add_entropy(double a, bool of_rows, const PenaltyPoint& point) {
  const Index groups = of_rows ? point.X.rows : point.X.cols;
  const Index length = of_rows ? point.X.cols : point.X.rows;
  const Index step = of_rows ? point.X.rows : 1;
  const auto n = static_cast<double>(length);
  a /= static_cast<double>(groups);
  auto* const slopes = thread_scratch<double, PenaltyPoint>(length);
  double value = 0;
  for (Index group = 0; group < groups; ++group) {
    const Index first = of_rows ? group : group * length;
    double sum = 0;
    for (Index k = 0; k < length; ++k) sum += std::max(point.X.data[first + k * step], 0.0);
    if (!(sum > 0)) continue;
    double mean_slope = 0;
    for (Index k = 0; k < length; ++k) {
      const double p = std::max(point.X.data[first + k * step], 0.0) / sum;
      const double logarithm = std::log(n * p + 0.01);
      value -= a * p * logarithm;
      slopes[k] = -logarithm - n * p / (n * p + 0.01);
      mean_slope += p * slopes[k];
    }
    for (Index k = 0; k < length; ++k)
      point.gradient.data[first + k * step] += a * (slopes[k] - mean_slope) / sum;
    const double curvature = std::abs(a) * n / (sum * sum);
    if (of_rows && group == 0) point.add_to_diagonal(curvature);
    if (!of_rows) point.curvature(group, group) += curvature;
  }
  return value;
}

/// a logdet(K / mean(diag K) + 0.001 I) for K = P'P. P is X with each column scaled to sum 1, or,
/// if it `may_be_negative`, to length 1.
inline double add_log_volume(double a, bool may_be_negative, const PenaltyPoint& point) {
  const Index n = point.X.rows;
  const Index R = point.X.cols;
  const MatrixRef<double> large = scratch_matrix<double, PenaltyPoint>(n, 2 * R);
  const MatrixRef<double> small = scratch_matrix<double, kernels::SymmetricEigen>(R, 3 * R + 1);
  const MatrixRef<double> P = large.middle_cols(0, R);
  const MatrixRef<double> K = small.middle_cols(0, R);
  const MatrixRef<double> inverse = small.middle_cols(R, R);
  const MatrixRef<double> Q = small.middle_cols(2 * R, R);
  double* const scales = &small(0, 3 * R);
  assign(P, point.X);
  for (Index r = 0; r < R; ++r) {
    const double size = may_be_negative ? std::sqrt(kernels::squared_norm<double>(P.col(r)))
                                        : std::reduce(&P(0, r), &P(0, r) + n);
    scales[r] = size > 0 ? 1 / size : 0;
    kernels::multiply_by(P.col(r), scales[r]);
  }
  const double mean = kernels::squared_norm<double>(P) / static_cast<double>(R);
  if (!(mean > 0)) return 0;
  kernels::multiply_transposed(K, P, P, 1 / mean);
  assign(inverse, K);
  for (Index r = 0; r < R; ++r) inverse(r, r) += 0.001;
  const double logdet = kernels::invert_gram(inverse, 0);

  assign(Q, inverse);
  for (Index r = 0; r < R; ++r)
    Q(r, r) -= kernels::inner_product<double>(inverse, K) / static_cast<double>(R);
  const MatrixRef<double> slopes = large.middle_cols(R, R);
  kernels::multiply(slopes, P, Q, 2 * a / mean);
  for (Index r = 0; r < R; ++r) {
    const double along = kernels::inner_product<double>(slopes.col(r), P.col(r));
    for (Index i = 0; i < n; ++i)
      point.gradient(i, r) += scales[r] * (slopes(i, r) - along * (may_be_negative ? P(i, r) : 1));
    for (Index s = 0; s < R; ++s)
      point.curvature(s, r) += 2 * std::abs(a) / mean * inverse(s, r) * scales[r] * scales[s];
  }
  return a * logdet;
}

}  // namespace btd::detail

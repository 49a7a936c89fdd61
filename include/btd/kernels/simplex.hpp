#pragma once

#include <algorithm>
#include <limits>

#include "btd/core/matrix_ref.hpp"
#include "btd/kernels/simd.hpp"

namespace btd::kernels {

/// Projects groups on {x >= 0, sum x = total} without sorting (Michelot's method). The projection
/// is x = max(y - tau w, 0), where tau = (sum y - total) / sum w over the entries with y > tau w.
/// Iterating that formula raises tau to its fixed point in a few passes.
template <Real S>
struct ProjectSimplex {
  MatrixRef<S> X;
  bool groups_are_rows;  ///< Otherwise they are the columns.
  S total;
  const S* weights = nullptr;  ///< w, one per entry of a group; null for the Euclidean projection.

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    using V = Simd<S, Bytes>;
    // A vector holds one entry of several groups, or several entries of one group.
    const Index groups = groups_are_rows ? X.rows : X.cols;
    const Index vectors = groups_are_rows ? X.cols : detail::divide_up(X.rows, V::width);
    const Index size = vectors * V::width;
    S* const y = detail::thread_scratch<S, ProjectSimplex>(2 * size);
    S* const w = y + size;
    for (Index k = 0; k < (weights != nullptr ? size : V::width); ++k) {
      const Index entry = groups_are_rows ? k / V::width : std::min(k, X.rows - 1);
      w[k] = weights != nullptr ? weights[entry] : 1;
    }
    const Index step = groups_are_rows ? X.stride : V::width;
    const S padding = groups_are_rows ? 0 : -std::numeric_limits<S>::infinity();
    for (Index group = 0; group < groups; group += groups_are_rows ? V::width : 1) {
      S* const x = groups_are_rows ? &X(group, 0) : &X(0, group);
      const auto lanes = [&](Index v) {
        return std::min(V::width, X.rows - (groups_are_rows ? group : v * V::width));
      };
      for (Index v = 0; v < vectors; ++v) {
        V::template pack<V::width>(y + v * V::width, x + v * step, lanes(v), padding);
      }
      project<Bytes>(y, w, size);
      for (Index v = 0; v < vectors; ++v) {
        V::template unpack<V::width>(x + v * step, y + v * V::width, lanes(v));
      }
    }
  }

 private:
  template <int Bytes>
  [[gnu::always_inline]] void project(S* y, const S* w, Index size) const {
    using V = Simd<S, Bytes>;
    using Vector = V::Vector;
    const Index w_step = weights != nullptr ? 1 : 0;
    const Vector zero{};
    // The largest entry alone gives a lower bound on tau.
    Vector tau = zero - std::numeric_limits<S>::infinity();
    Vector top = tau;
    for (Index k = 0; k < size; k += V::width) {
      Vector ratio = V::at(y + k).lanes;
      Vector bound = ratio - total;
      if (w_step != 0) {
        ratio /= V::at(w + k).lanes;
        bound /= V::at(w + k).lanes;
      }
      top = larger(ratio, top);
      tau = larger(bound, tau);
    }
    if (!groups_are_rows) {
      top = V::largest(top) - zero;
      tau = V::largest(tau) - zero;
    }
    // Beside entries far from the simplex, `total` would be lost to rounding: shift them first.
    const Vector distance = larger(top, -top);
    const Vector shift = if_above(distance, top - tau, top, 0);
    Vector weight;
    raise_threshold<Bytes>(y, w, size, shift, tau, weight);
    // The rounding of tau counts once per nonzero entry of x. Where that adds up, solve again from
    // y - tau w, whose own tau is next to zero.
    const Vector magnitude = larger(tau, -tau) * weight;
    const Vector again = if_above(magnitude, 64 * total, tau, 0);
    if (V::sum(again * again) > 0) raise_threshold<Bytes>(y, w, size, again, tau, weight);
    // Zeros stay zeros where the sum was short by rounding alone: a component made of that dust
    // would blow up the other factors.
    const Index length = groups_are_rows ? X.cols : X.rows;
    const S dust = 4 * std::numeric_limits<S>::epsilon() * total / static_cast<S>(length);
    for (Index k = 0; k < size; k += V::width) {
      const Vector x = V::at(y + k).lanes - tau * V::at(w + k * w_step).lanes;
      V::at(y + k).lanes = if_above(x, dust, x, 0);
    }
  }

  /// y <- y - shift w; then raises tau to its fixed point, where the nonzero entries have `weight`.
  template <int Bytes, class Vector>
  [[gnu::always_inline]] void raise_threshold(S* y, const S* w, Index size, const Vector& shift,
                                              Vector& tau, Vector& weight) const {
    using V = Simd<S, Bytes>;
    const Index w_step = weights != nullptr ? 1 : 0;
    const Vector zero{};
    if (V::sum(shift * shift) > 0) {
      tau = zero - std::numeric_limits<S>::infinity();
      for (Index k = 0; k < size; k += V::width) {
        V::at(y + k).lanes -= shift * V::at(w + k * w_step).lanes;
      }
    }
    for (bool rising = true; rising;) {
      Vector sum = zero;
      weight = zero;
      for (Index k = 0; k < size; k += V::width) {
        const Vector yk = V::at(y + k).lanes;
        const Vector wk = V::at(w + k * w_step).lanes;
        const Vector level = tau * wk;
        sum += if_above(yk, level, yk, 0);
        weight += if_above(yk, level, wk, 0);
      }
      if (!groups_are_rows) {
        sum = V::sum(sum) - zero;
        weight = V::sum(weight) - zero;
      }
      const Vector next = (sum - total) / weight;
      rising = V::sum(if_above(next, tau, 1, 0)) > 0;
      tau = larger(next, tau);
    }
  }
};

}  // namespace btd::kernels

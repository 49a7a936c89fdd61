#pragma once

#include "btd/kernels/simd.hpp"

namespace btd::kernels {

/// Newton steps for 1/2 x G x' - m x' within bounds. Each step solves exactly for the entries that
/// are off their bounds, so, unlike coordinate descent, it is not slowed by components that
/// resemble each other. A vector holds one entry of several problems, and a problem keeps the best
/// point it has seen.
///
/// The Hessian has `find_descent(out, m, x)` for m - x G, and `solve(free, b)`, which turns the
/// descent b into the Newton step on the free entries.
template <Real S, int Bytes, class Hessian>
struct ActiveSet {
  using V = Simd<S, Bytes>;
  using Vector = V::Vector;

  /// The vectors of memory that it needs.
  static Index room(Index rank) { return 7 * rank; }

  Hessian G;
  Index rank;
  S lower;
  S upper;
  /// The start and the result, at the front of its memory.
  Vector* best;
  Vector* m = best + rank;
  Vector* best_descent = m + rank;
  Vector* x = best_descent + rank;
  Vector* descent = x + rank;
  /// 1 for an entry that the step may move, and else 0.
  Vector* free = descent + rank;
  /// 1 for an entry that the last step left on a bound, untouched.
  Vector* held = free + rank;

  [[gnu::always_inline]] void solve(int most_steps) const {
    const Vector zero{};
    const Vector one = zero + 1;
    for (Index r = 0; r < rank; ++r) {
      clamp_into(x[r], best[r]);
      best[r] = x[r];
      held[r] = one;
    }
    Vector clamped = zero;
    for (int step = 0;; ++step) {
      G.find_descent(descent, m, x);
      keep_if_better(step == 0);
      if (step == most_steps) return;
      Vector released = zero;
      choose_free_entries(released);
      if (step > 0 && V::sum(released + clamped) == 0) return;
      G.solve(free, descent);
      clamped = zero;
      for (Index r = 0; r < rank; ++r) {
        const Vector target = x[r] + descent[r];
        clamp_into(x[r], target);
        clamped += if_equal(x[r], target, 0, 1);
        held[r] = one - free[r];
      }
    }
  }

  /// An entry leaves its bound when the descent points inwards, but not straight after the
  /// step that ran into it.
  [[gnu::always_inline]] void choose_free_entries(Vector& released) const {
    const Vector zero{};
    const Vector one = zero + 1;
    for (Index r = 0; r < rank; ++r) {
      const Vector below = x[r] - lower;
      const Vector above = upper - x[r];
      const Vector room = smaller(below, above);
      const Vector ahead = if_above(descent[r], 0, above, below);
      const Vector leaves = held[r] * if_above(ahead, room, 1, 0);
      const Vector inside = if_above(room, 0, 1, 0);
      free[r] = inside + (one - inside) * leaves;
      released += free[r] - inside;
    }
  }

  [[gnu::always_inline]] void clamp_into(Vector& to, const Vector& value) const {
    const Vector above = larger(value, lower);
    to = smaller(above, upper);
  }

  /// From `best` to x, the objective falls by (x - best) (descent + best_descent)' / 2.
  [[gnu::always_inline]] void keep_if_better(bool first) const {
    Vector gain = Vector{} + S{first ? S{1} : S{0}};
    for (Index r = 0; r < rank && !first; ++r)
      gain += (x[r] - best[r]) * (descent[r] + best_descent[r]);
    for (Index r = 0; r < rank; ++r) {
      const Vector xr = x[r];
      const Vector slope = descent[r];
      const Vector old = best[r];
      const Vector old_slope = best_descent[r];
      best[r] = if_above(gain, 0, xr, old);
      best_descent[r] = if_above(gain, 0, slope, old_slope);
    }
  }
};

}  // namespace btd::kernels

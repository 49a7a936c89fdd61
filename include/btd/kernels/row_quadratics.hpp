#pragma once

#include <algorithm>
#include <limits>

#include "btd/kernels/active_set.hpp"
#include "btd/kernels/lane_algebra.hpp"

namespace btd::kernels {

/// A symmetric matrix is packed as its entries (r, s) with s <= r.
constexpr Index packed_size(Index order) { return order * (order + 1) / 2; }
constexpr Index packed_index(Index r, Index s) {
  return packed_size(std::max(r, s)) + std::min(r, s);
}

/// Moves every row x of X by the d that minimizes 1/2 d H d' - descent d' + <thresholds, |x + d|>,
/// within bounds or on a simplex. Each row has an H of its own. A vector holds one column of
/// several rows.
template <Real S>
struct RowQuadratics {
  MatrixRef<S> X;
  MatrixRef<const S> descent;
  MatrixRef<const S> H;           ///< Packed.
  MatrixRef<const S> thresholds;  ///< May be empty.
  S lower;
  S upper;
  S simplex_total;  ///< 0 for bounds alone.
  /// If positive, a move is cut short where an entry would fall below this share of itself.
  S least_ratio;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    using V = Simd<S, Bytes>;
    using Vector = V::Vector;
    using Newton = ActiveSet<S, Bytes, Hessians<Bytes>>;
    const Index rank = X.cols;
    const Index column = rank * V::width;
    S* const memory = detail::thread_scratch<S, RowQuadratics>(
        (rank + 4) * column + (Newton::room(rank) + LaneAlgebra<S, Bytes>::room(rank)) * V::width);
    const auto array = [&](Index index) {
      return reinterpret_cast<Vector*>(memory + index * column);
    };
    S* const solved = memory + (rank + 4) * column;
    const Lanes<Bytes> lanes{{array(4), rank}, array(rank + 4), array(0),
                             array(1),         array(2),        array(3)};
    const Newton newton{{lanes.H, lanes.x + Newton::room(rank)}, rank, lower, upper, lanes.x};
    for (Index row = 0; row < X.rows; row += V::width) {
      const Index count = std::min(V::width, X.rows - row);
      load<Bytes>(memory, row, count);
      for (Index r = 0; r < rank; ++r) lanes.x[r] = lanes.start[r];
      if (simplex_total > 0 || thresholds.data != nullptr) {
        sweep_while_it_pays(lanes);
      } else {
        lanes.state_linear_term(newton.m);
        Vector gain{};
        for (int sweep = 0; sweep < 2; ++sweep) lanes.sweep_entries(lower, upper, gain);
        newton.solve(3);
      }
      if (least_ratio > 0) lanes.shorten(least_ratio);
      if (simplex_total > 0) lanes.restore_sum(simplex_total);
      for (Index r = 0; r < rank; ++r)
        V::template unpack<V::width>(&X(row, r), solved + r * V::width, count);
    }
  }

 private:
  template <int Bytes>
  struct Hessians {
    using Algebra = LaneAlgebra<S, Bytes>;
    using Vector = Algebra::Vector;
    LaneMatrices<S, Bytes> H;
    Vector* memory;

    [[gnu::always_inline]] void find_descent(Vector* out, const Vector* m, const Vector* x) const {
      Algebra::template subtract_product<4>(out, m, x, H);
    }
    [[gnu::always_inline]] void solve(const Vector* free, Vector* b) const {
      Algebra::solve(H, free, b, memory);
    }
  };

  template <int Bytes>
  struct Lanes {
    using Vector = Simd<S, Bytes>::Vector;
    static constexpr S tiny = 1e4 * std::numeric_limits<S>::min();

    LaneMatrices<S, Bytes> H;
    Vector* x;
    Vector* start;
    Vector* descent;  ///< At x.
    Vector* thresholds;
    Vector* steps;

    /// m = x H + descent
    [[gnu::always_inline]] void state_linear_term(Vector* m) const {
      for (Index r = 0; r < H.cols; ++r) {
        Vector sum = descent[r];
        for (Index s = 0; s < H.cols; ++s) sum += x[s] * H(s, r);
        m[r] = sum;
      }
    }

    /// x[r] <- clamp(soft(x[r] + descent[r] / H[r,r])), column by column.
    [[gnu::always_inline]] void sweep_entries(S low, S high, Vector& gain) const {
      for (Index r = 0; r < H.cols; ++r) {
        const Vector above = x[r] + steps[r] * (descent[r] - thresholds[r]);
        const Vector below = x[r] + steps[r] * (descent[r] + thresholds[r]);
        Vector moved = larger(above, 0) + smaller(below, 0);
        moved = larger(moved, low);
        moved = smaller(moved, high);
        const Vector change = moved - x[r];
        x[r] = moved;
        gain += change * change * H(r, r);
        for (Index s = 0; s < H.cols; ++s) descent[s] -= change * H(s, r);
      }
    }

    /// Each pair of columns trades t = (descent[r] - descent[s]) / (H[r,r] - 2 H[r,s] + H[s,s]).
    [[gnu::always_inline]] void sweep_pairs(Vector& gain) const {
      for (Index r = 1; r < H.cols; ++r) {
        for (Index s = 0; s < r; ++s) {
          const Vector slope = descent[r] - descent[s];
          Vector t = slope / (H(r, r) - 2 * H(r, s) + H(s, s) + tiny);
          t = larger(t, -x[r]);
          t = smaller(t, x[s]);
          x[r] += t;
          x[s] -= t;
          gain += t * slope;
          for (Index k = 0; k < H.cols; ++k) descent[k] -= t * (H(k, r) - H(k, s));
        }
      }
    }

    /// An entry whose part in the model is below a millionth is free to reach zero.
    [[gnu::always_inline]] void shorten(S ratio) const {
      const Vector one = 1 - Vector{};
      Vector negligible{};
      for (Index r = 0; r < H.cols; ++r) negligible += start[r] * H(r, r) * start[r];
      negligible *= static_cast<S>(1e-12);
      Vector t = one;
      for (Index r = 0; r < H.cols; ++r) {
        const Vector room =
            if_above(start[r] * H(r, r) * start[r], negligible, (1 - ratio) * start[r], start[r]);
        const Vector fall = start[r] - x[r];
        t = if_above(t * fall, room, room / fall, t);
      }
      for (Index r = 0; r < H.cols; ++r) {
        const Vector between = if_below(t, 1, start[r] + t * (x[r] - start[r]), x[r]);
        x[r] = if_above(between * H(r, r) * between, negligible, between, x[r]);
      }
    }

    [[gnu::always_inline]] void restore_sum(S total) const {
      Vector sum = tiny - Vector{};
      for (Index r = 0; r < H.cols; ++r) sum += x[r];
      for (Index r = 0; r < H.cols; ++r) x[r] *= total / sum;
    }
  };

  /// A slight ridge keeps a row with too few observations near its start. Where the objective is
  /// linear, a huge step takes an entry to its bound.
  template <int Bytes>
  [[gnu::always_inline]] void load(S* memory, Index row, Index count) const {
    using V = Simd<S, Bytes>;
    constexpr auto ridge = static_cast<S>(std::is_same_v<S, float> ? 1e-5 : 1e-8);
    const Index rank = X.cols;
    const auto place = [&](Index array, Index r) { return memory + (array * rank + r) * V::width; };
    for (Index r = 0; r < rank; ++r) {
      V::template pack<V::width>(place(0, r), &X(row, r), count);
      V::template pack<V::width>(place(1, r), &descent(row, r), count);
      V::at(place(2, r)).lanes = typename V::Vector{};
      if (thresholds.data != nullptr)
        V::template pack<V::width>(place(2, r), &thresholds(row, r), count);
      for (Index s = 0; s <= r; ++s) {
        V::template pack<V::width>(place(4 + r, s), &H(row, packed_index(r, s)), count);
        V::at(place(4 + s, r)).lanes = V::at(place(4 + r, s)).lanes;
      }
      V::at(place(4 + r, r)).lanes *= 1 + ridge;
      V::at(place(3, r)).lanes = 1 / (V::at(place(4 + r, r)).lanes + Lanes<Bytes>::tiny);
    }
  }

  /// A row that has stopped sees no more descent, so its result does not depend on its neighbours.
  template <int Bytes>
  [[gnu::always_inline]] void sweep_while_it_pays(const Lanes<Bytes>& lanes) const {
    using V = Simd<S, Bytes>;
    using Vector = V::Vector;
    Vector enough{};
    for (int sweep = 0; sweep < 30; ++sweep) {
      Vector gain{};
      simplex_total > 0 ? lanes.sweep_pairs(gain) : lanes.sweep_entries(lower, upper, gain);
      if (sweep == 0) enough = gain / 1000;
      const Vector active = if_above(gain, enough, 1, 0);
      if (V::sum(active) == 0) break;
      for (Index r = 0; r < X.cols; ++r) {
        lanes.descent[r] *= active;
        lanes.thresholds[r] *= active;
      }
    }
  }
};

}  // namespace btd::kernels

#pragma once

#include <algorithm>
#include <limits>

#include "btd/core/matrix_ref.hpp"
#include "btd/kernels/simd.hpp"

namespace btd::kernels {

/// Coordinate descent on every row x of X for 1/2 x G x' - m x'. A vector holds one column of
/// several rows. Each row stops on its own progress, so its result does not depend on its
/// neighbours, and hence not on the tiling, the thread count or the storage order.
template <Real S>
struct RowProblems {
  MatrixRef<S> X;
  MatrixRef<const S> M;
  MatrixRef<const S> G;
  int sweeps;   ///< At most.
  S tolerance;  ///< A row stops once a sweep gains less than this share of what the first gained.

  /// Vectors in flight: enough independent sums to hide the latency of a multiply-add.
  static constexpr int vectors = 6;

  /// The rows that one pass of the kernel covers.
  static Index chunk_rows() {
    return vectors * static_cast<Index>(instruction_set()) / Index{sizeof(S)};
  }

 protected:
  /// Calls `method.solve<Bytes>(x, m, spare)` on packed copies of a chunk of rows at a time.
  template <int Bytes, class Method>
  [[gnu::always_inline]] void for_each_chunk(const Method& method, Index spare_columns) const {
    using V = Simd<S, Bytes>;
    constexpr Index chunk = vectors * V::width;
    const Index size = chunk * X.cols;
    S* const x = detail::thread_scratch<S, RowProblems>(2 * size + chunk * spare_columns);
    for (Index row = 0; row < X.rows; row += chunk) {
      const Index count = std::min(chunk, X.rows - row);
      for (Index r = 0; r < X.cols; ++r) {
        V::template pack<chunk>(x + r * chunk, &X(row, r), count);
        V::template pack<chunk>(x + size + r * chunk, &M(row, r), count);
      }
      method.template solve<Bytes>(x, x + size, x + 2 * size, count);
      for (Index r = 0; r < X.cols; ++r)
        V::template unpack<chunk>(&X(row, r), x + r * chunk, count);
    }
  }

  /// descent = m[r] - x G[:, r], the negative gradient along column r.
  template <int Bytes>
  [[gnu::always_inline]] void descent_along(Index r, const S* x, const S* m,
                                            Simd<S, Bytes>::Vector* descent) const {
    using V = Simd<S, Bytes>;
#pragma GCC unroll 6
    for (int v = 0; v < vectors; ++v) descent[v] = V::at(m + (r * vectors + v) * V::width).lanes;
    const S* g = &G(0, r);
    for (const S* const end = g + G.rows; g != end; ++g, x += vectors * V::width) {
#pragma GCC unroll 6
      for (int v = 0; v < vectors; ++v) descent[v] -= V::at(x + v * V::width).lanes * *g;
    }
  }

  /// Which rows are still descending.
  template <int Bytes>
  struct Progress {
    using V = Simd<S, Bytes>;
    using Vector = V::Vector;
    Vector active[vectors];  ///< 1, or 0 for a row that has stopped.
    Vector gain[vectors];    ///< Of the sweep under way.
    Vector enough[vectors];

    [[gnu::always_inline]] explicit Progress(Index rows) {
      for (int v = 0; v < vectors; ++v) {
        const Index live = std::clamp<Index>(rows - v * V::width, 0, V::width);
        active[v] = 1 - V::skip_first(live).lanes;
        gain[v] = enough[v] = Vector{};
      }
    }

    /// Ends a sweep; false once every row has stopped.
    [[gnu::always_inline]] bool go_on(int sweep, S share) {
      Vector any{};
#pragma GCC unroll 6
      for (int v = 0; v < vectors; ++v) {
        if (sweep == 0) enough[v] = share * gain[v];
        active[v] = if_above(gain[v], enough[v], active[v], 0);
        gain[v] = Vector{};
        any += active[v];
      }
      return V::sum(any) > 0;
    }
  };
};

/// x[r] <- clamp(x[r] + (m[r] - x G[:, r]) / G[r,r], lower, upper), column by column.
template <Real S>
struct BoxSweeps : RowProblems<S> {
  using Base = RowProblems<S>;
  S lower;
  S upper;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    this->template for_each_chunk<Bytes>(*this, 0);
  }

  template <int Bytes>
  [[gnu::always_inline]] void solve(S* x, const S* m, S* /*spare*/, Index rows) const {
    using V = Simd<S, Bytes>;
    using Vector = V::Vector;
    const Vector low = lower - Vector{};
    const Vector high = upper - Vector{};
    typename Base::template Progress<Bytes> progress(rows);
    for (int sweep = 0; sweep < this->sweeps; ++sweep) {
      for (Index r = 0; r < this->G.cols; ++r) {
        const S curvature = this->G(r, r);
        const S step = curvature >= std::numeric_limits<S>::min() ? 1 / curvature : 0;
        Vector descent[Base::vectors];
        this->template descent_along<Bytes>(r, x, m, descent);
#pragma GCC unroll 6
        for (int v = 0; v < Base::vectors; ++v) {
          auto& entry = V::at(x + (r * Base::vectors + v) * V::width);
          const Vector old = entry.lanes;
          Vector moved = old + step * progress.active[v] * descent[v];
          moved = larger(moved, low);
          moved = smaller(moved, high);
          progress.gain[v] += (moved - old) * descent[v];
          entry.lanes = moved;
        }
      }
      if (!progress.go_on(sweep, this->tolerance)) break;
    }
  }
};

/// For rows that start on a simplex and must stay there: each column r in turn trades weight with
/// the row's largest entry p, by t = (descent[r] - descent[p]) / (G[r,r] - 2 G[r,p] + G[p,p]).
template <Real S>
struct SimplexSweeps : RowProblems<S> {
  using Base = RowProblems<S>;
  S total = 1;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    this->template for_each_chunk<Bytes>(*this, 2 * this->X.cols + 4);
  }

  template <int Bytes>
  [[gnu::always_inline]] void solve(S* x, const S* m, S* spare, Index rows) const {
    using V = Simd<S, Bytes>;
    using Vector = V::Vector;
    constexpr Index chunk = Base::vectors * V::width;
    const Index rank = this->G.cols;
    const Pivots pivots{spare,
                        spare + chunk,
                        spare + 2 * chunk,
                        spare + 3 * chunk,
                        spare + 4 * chunk,
                        spare + (4 + rank) * chunk};
    for (Index k = 0; k < chunk; k += V::width) take_out_pivots<Bytes>(x, m, pivots, k);
    typename Base::template Progress<Bytes> progress(rows);
    for (int sweep = 0; sweep < this->sweeps; ++sweep) {
      for (Index r = 0; r < rank; ++r) {
        Vector descent[Base::vectors];
        this->template descent_along<Bytes>(r, x, m, descent);
#pragma GCC unroll 6
        for (int v = 0; v < Base::vectors; ++v) {
          const Index k = v * V::width;
          const Vector coupling = V::at(pivots.coupling + r * chunk + k).lanes;
          const Vector weight = V::at(pivots.weight + k).lanes;
          const Vector slope = descent[v] - weight * coupling - V::at(pivots.descent + k).lanes;
          const Vector least = -V::at(x + r * chunk + k).lanes;
          Vector t = slope * progress.active[v] * V::at(pivots.step + r * chunk + k).lanes;
          t = larger(t, least);
          t = smaller(t, weight);
          V::at(x + r * chunk + k).lanes = t - least;
          V::at(pivots.weight + k).lanes = weight - t;
          V::at(pivots.descent + k).lanes += t * (V::at(pivots.curvature + k).lanes - coupling);
          progress.gain[v] += t * slope;
        }
      }
      if (!progress.go_on(sweep, this->tolerance)) break;
    }
    for (Index k = 0; k < chunk; k += V::width) put_back_pivots<Bytes>(x, pivots, k);
  }

 private:
  /// Per row: p, x[p], descent[p] and G[p,p]; then per row and column: G[r,p] and the step size.
  struct Pivots {
    S* index;
    S* weight;
    S* descent;
    S* curvature;
    S* coupling;
    S* step;
  };

  /// Trades keep a row's sum only to rounding, which would build up: a scaling puts it right.
  template <int Bytes>
  [[gnu::always_inline]] void put_back_pivots(S* x, const Pivots& pivots, Index k) const {
    using V = Simd<S, Bytes>;
    using Vector = V::Vector;
    constexpr Index chunk = Base::vectors * V::width;
    const Index rank = this->G.cols;
    const Vector index = V::at(pivots.index + k).lanes;
    const Vector weight = V::at(pivots.weight + k).lanes;
    Vector sum = weight;
    for (Index r = 0; r < rank; ++r) sum += V::at(x + r * chunk + k).lanes;
    const Vector scale = total / sum;
    for (Index r = 0; r < rank; ++r) {
      const Vector entry = V::at(x + r * chunk + k).lanes;
      V::at(x + r * chunk + k).lanes = scale * if_equal(index, static_cast<S>(r), weight, entry);
    }
  }

  /// Moves each row's largest entry out of x and into `pivots`, for the vector of rows at k.
  template <int Bytes>
  [[gnu::always_inline]] void take_out_pivots(S* x, const S* m, const Pivots& pivots,
                                              Index k) const {
    using V = Simd<S, Bytes>;
    using Vector = V::Vector;
    constexpr Index chunk = Base::vectors * V::width;
    const MatrixRef<const S> gram = this->G;
    const Vector zero{};
    Vector index = zero;
    Vector weight = zero - 1;
    Vector descent = zero;
    Vector curvature = zero;
    for (Index r = 0; r < gram.cols; ++r) {
      const Vector entry = V::at(x + r * chunk + k).lanes;
      const Vector product = V::at(m + r * chunk + k).lanes;
      index = if_above(entry, weight, static_cast<S>(r), index);
      descent = if_above(entry, weight, product, descent);
      curvature = if_above(entry, weight, gram(r, r), curvature);
      weight = larger(entry, weight);
    }
    V::at(pivots.index + k).lanes = index;
    for (Index lane = k; lane < k + V::width; ++lane) {
      const S* const column = &gram(0, static_cast<Index>(pivots.index[lane]));
      for (Index r = 0; r < gram.cols; ++r) pivots.coupling[r * chunk + lane] = column[r];
    }
    for (Index r = 0; r < gram.cols; ++r) {
      const Vector entry = V::at(x + r * chunk + k).lanes;
      const Vector coupling = V::at(pivots.coupling + r * chunk + k).lanes;
      const Vector scale = gram(r, r) + curvature;
      const Vector along = scale - 2 * coupling;
      descent -= entry * coupling;
      // The pivot itself, and any source that equals it to rounding, takes no step.
      V::at(pivots.step + r * chunk + k).lanes =
          if_above(along, 4 * std::numeric_limits<S>::epsilon() * scale, 1 / along, 0);
      V::at(x + r * chunk + k).lanes = if_equal(index, static_cast<S>(r), 0, entry);
    }
    V::at(pivots.weight + k).lanes = weight;
    V::at(pivots.descent + k).lanes = descent;
    V::at(pivots.curvature + k).lanes = curvature;
  }
};

}  // namespace btd::kernels

#pragma once

#include <algorithm>

#include "btd/core/matrix_ref.hpp"
#include "btd/kernels/active_set.hpp"
#include "btd/kernels/lane_algebra.hpp"

namespace btd::kernels {

/// Past this, a step's rank^3 outweighs the iterations that it saves.
inline constexpr Index largest_newton_rank = 64;

/// LaneAlgebra's product for a shared A, as a kernel of its own so that it is compiled once.
template <Real S>
struct SharedProduct {
  void* out;
  const void* m;
  const void* x;
  const MatrixRef<const S>* A;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    using Vector = Simd<S, Bytes>::Vector;
    LaneAlgebra<S, Bytes>::template subtract_product<8>(
        static_cast<Vector*>(out), static_cast<const Vector*>(m), static_cast<const Vector*>(x),
        MatrixRef<const S>(*A));
  }
};

/// One G for all lanes. With H = inverse(G), the step on the free entries F follows from a system
/// in either them or the bound entries B, and each lane factorizes only the smaller:
///
///     step G[F,F] = descent[F],  or  step = (e + z) H with z H[B,B] = -(e H)[B],
///
/// where e is the descent on F and 0 on B.
template <Real S, int Bytes>
struct SharedHessian {
  using V = Simd<S, Bytes>;
  using Vector = V::Vector;
  using Algebra = LaneAlgebra<S, Bytes>;

  /// The vectors of memory that it needs.
  static Index room(Index rank) { return (rank + 4) * rank + Algebra::room(rank); }

  MatrixRef<const S> G;
  MatrixRef<const S> H;  ///< If empty, every lane solves in F.
  /// Each entry's place in its lane's system, or -1. At the front of its memory.
  Vector* place;
  Vector* dual = place + G.cols;  ///< -e H, and then -(e + z) H.
  // By place: whether it is in use, and its right-hand side.
  Vector* used = dual + G.cols;
  Vector* side = used + G.cols;
  Vector* system = side + G.cols;

  /// Up to this rank, picking out the entries costs more than factorizing all of G.
  [[nodiscard]] bool stays_whole() const { return G.cols <= 12; }

  /// Call first.
  [[gnu::always_inline]] void prepare() const {
    for (Index s = 0; s < G.cols && stays_whole(); ++s) {
      for (Index r = s; r < G.cols; ++r) system[r + s * G.cols] = G(r, s) - Vector{};
    }
  }

  [[gnu::always_inline]] void find_descent(Vector* out, const Vector* m, const Vector* x) const {
    run_at<Bytes>(SharedProduct<S>{out, m, x, &G});
  }

  [[gnu::always_inline]] void solve(const Vector* free, Vector* b) const {
    const bool whole = stays_whole();
    Vector in_bound{};  // 1 for a lane that solves in B.
    const Index order = whole ? G.cols : pick_entries(free, b, in_bound);
    Algebra::solve({system, order}, whole ? free : used, whole ? b : side,
                   system + G.cols * G.cols);
    if (!whole) put_back(order, free, in_bound, b);
  }

  /// Returns the order of the largest system.
  [[gnu::always_inline]] Index pick_entries(const Vector* free, Vector* b, Vector& in_bound) const {
    const Index rank = G.cols;
    const Vector zero{};
    Vector count = zero;
    for (Index r = 0; r < rank; ++r) {
      count += free[r];
      b[r] *= free[r];
      dual[r] = zero;
    }
    const Index most_free = H.data != nullptr ? rank / 2 : rank;
    in_bound = if_above(count, static_cast<S>(most_free), 1, 0);
    if (V::sum(in_bound) > 0) run_at<Bytes>(SharedProduct<S>{dual, dual, b, &H});
    count = zero;
    for (Index r = 0; r < rank; ++r) {
      const Vector listed = if_equal(free[r], in_bound, 0, 1);
      place[r] = listed * (count + 1) - 1;
      count += listed;
      b[r] = (1 - in_bound) * b[r] + in_bound * dual[r];
    }
    const auto order = static_cast<Index>(V::largest(count));
    gather(order, count, in_bound, b);
    return order;
  }

  [[gnu::always_inline]] void put_back(Index order, const Vector* free, const Vector& in_bound,
                                       Vector* step) const {
    for (Index r = 0; r < G.cols; ++r) {
      Vector z{};
      for (Index k = 0; k < order; ++k) {
        const Vector solved = side[k];
        z = if_equal(place[r], static_cast<S>(k), solved, z);
      }
      step[r] = z;
    }
    if (V::sum(in_bound) == 0) return;
    if (order > 0) run_at<Bytes>(SharedProduct<S>{dual, dual, step, &H});
    for (Index r = 0; r < G.cols; ++r)
      step[r] = (1 - in_bound) * step[r] - in_bound * free[r] * dual[r];
  }

  /// States each lane's system, of `count` entries, within one of the given order.
  [[gnu::always_inline]] void gather(Index order, const Vector& count, const Vector& in_bound,
                                     const Vector* b) const {
    int entries[largest_newton_rank][V::width];
    const Vector zero{};

    for (Index k = 0; k < order; ++k) {
      const Vector wanted = static_cast<S>(k) - zero;
      Vector found = zero;
      Vector value = zero;
      Vector candidate = zero;
      for (Index r = 0; r < G.cols; ++r, candidate += 1) {
        const Vector offered = b[r];
        found = if_equal(place[r], wanted, candidate, found);
        value = if_equal(place[r], wanted, offered, value);
      }
      for (Index lane = 0; lane < V::width; ++lane)
        entries[k][lane] = static_cast<int>(found[lane]);
      side[k] = value;
      used[k] = if_above(count, wanted, 1, 0);
    }
    const MatrixRef<const S> matrices[2] = {G, H};
    for (Index j = 0; j < order; ++j) {
      const S* column[V::width];
#pragma GCC unroll 16
      for (Index lane = 0; lane < V::width; ++lane)
        column[lane] = &matrices[static_cast<int>(in_bound[lane])](0, entries[j][lane]);
      for (Index k = j; k < order; ++k) {
#pragma GCC unroll 16
        for (Index lane = 0; lane < V::width; ++lane)
          reinterpret_cast<S*>(system + k + j * order)[lane] = column[lane][entries[k][lane]];
      }
    }
  }
};

/// ActiveSet's steps on every row of X, with one G.
template <Real S>
struct BoxNewton {
  MatrixRef<S> X;
  MatrixRef<const S> M;
  MatrixRef<const S> G;
  MatrixRef<const S> inverse;  ///< Of G. It saves time, but may be empty.
  S lower;
  S upper;
  int steps;  ///< At most.

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    using V = Simd<S, Bytes>;
    using Hessian = SharedHessian<S, Bytes>;
    using Rows = ActiveSet<S, Bytes, Hessian>;
    const Index rank = G.cols;
    S* const memory =
        detail::thread_scratch<S, BoxNewton>((Rows::room(rank) + Hessian::room(rank)) * V::width);
    auto* const vectors = reinterpret_cast<V::Vector*>(memory);
    const Rows rows{{G, inverse, vectors + Rows::room(rank)}, rank, lower, upper, vectors};
    rows.G.prepare();
    for (Index row = 0; row < X.rows; row += V::width) {
      const Index count = std::min(V::width, X.rows - row);
      for (Index r = 0; r < rank; ++r) {
        V::template pack<V::width>(memory + r * V::width, &X(row, r), count);
        V::template pack<V::width>(memory + (rank + r) * V::width, &M(row, r), count);
      }
      rows.solve(steps);
      for (Index r = 0; r < rank; ++r) {
        V::template unpack<V::width>(&X(row, r), memory + r * V::width, count);
      }
    }
  }
};

}  // namespace btd::kernels

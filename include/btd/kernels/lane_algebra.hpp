#pragma once

#include <algorithm>
#include <limits>

#include "btd/kernels/simd.hpp"

namespace btd::kernels {

/// A symmetric matrix for each lane of a vector.
template <Real S, int Bytes>
struct LaneMatrices {
  using Vector = Simd<S, Bytes>::Vector;
  const Vector* data;
  Index cols;

  [[gnu::always_inline]] const Vector& operator()(Index r, Index s) const {
    return data[r + s * cols];
  }
};

/// Small dense algebra on several problems at once: a vector holds one entry of each.
template <Real S, int Bytes>
struct LaneAlgebra {
  using Vector = Simd<S, Bytes>::Vector;

  /// out = m - x A, where A(r, s) is a scalar that the lanes share, or a vector. `Sums` are in
  /// flight, to hide the latency of a multiply-add.
  template <int Sums, class Matrix>
  [[gnu::always_inline]] static void subtract_product(Vector* out, const Vector* m, const Vector* x,
                                                      const Matrix& A) {
    const Index order = A.cols;
    for (Index first = 0; first < order; first += Sums) {
      Vector sums[Sums];
      decltype(&A(0, 0)) column[Sums];
#pragma GCC unroll 8
      for (int b = 0; b < Sums; ++b) {
        const Index r = std::min(first + b, order - 1);
        sums[b] = m[r];
        column[b] = &A(0, r);
      }
      for (Index k = 0; k < order; ++k) {
#pragma GCC unroll 8
        for (int b = 0; b < Sums; ++b) sums[b] -= x[k] * column[b][k];
      }
#pragma GCC unroll 8
      for (int b = 0; b < Sums; ++b) out[std::min(first + b, order - 1)] = sums[b];
    }
  }

  /// The vectors of memory that `solve` needs.
  static Index room(Index order) { return (order + 3) * order; }

  /// b <- the solution of x A = b among the entries whose flag is 1, and 0 for the rest. It reads
  /// A's lower triangle. An entry that the others determine to rounding counts as one of the rest.
  [[gnu::always_inline]] static void solve(const LaneMatrices<S, Bytes>& A, const Vector* flags,
                                           Vector* b, Vector* memory) {
    constexpr S rounding = 64 * std::numeric_limits<S>::epsilon();
    constexpr int block = 4;
    const Index order = A.cols;
    Vector* const inverse = memory;  // 1 / D
    Vector* const weights = inverse + order;
    // Row by row, the lower triangle of L D in A = L D L'. Its extra row is b.
    Vector* const U = weights + order;
    Vector* const last = U + order * order;
    for (Index j = 0; j < order; ++j) {
      for (Index k = 0; k < j; ++k) weights[k] = U[j * order + k] * inverse[k];
      for (Index first = j; first <= order; first += block) {
        Vector sums[block];
        Vector* rows[block];
#pragma GCC unroll 4
        for (int i = 0; i < block; ++i) {
          rows[i] = U + std::min(first + i, order) * order;
          sums[i] = *(first + i < order ? &A(first + i, j) : b + j);
        }
        for (Index k = 0; k < j; ++k) {
#pragma GCC unroll 4
          for (int i = 0; i < block; ++i) sums[i] -= rows[i][k] * weights[k];
        }
#pragma GCC unroll 4
        for (int i = 0; i < block; ++i) rows[i][j] = sums[i];
      }
      const Vector pivot = U[j * order + j];
      const Vector least = rounding * A(j, j) + std::numeric_limits<S>::min();
      inverse[j] = if_above(pivot, least, flags[j] / pivot, 0);
    }
    for (Index j = order - 1; j >= 0; --j) {
      const Vector x = b[j] = last[j] * inverse[j];
      for (Index k = 0; k < j; ++k) last[k] -= U[j * order + k] * x;
    }
  }
};

}  // namespace btd::kernels

#pragma once

#include <algorithm>

#include "btd/core/matrix_ref.hpp"
#include "btd/kernels/simd.hpp"

namespace btd::kernels {

enum class Into : std::uint8_t { overwrite, add };

/// The arguments of both matrix products. A is the large operand, streamed from memory once.
template <Real S>
struct Product {
  MatrixRef<S> C;
  MatrixRef<const S> A;
  MatrixRef<const S> B;
  S alpha;
  Into into;

  /// The width of the next block of C's columns: even blocks keep the most accumulators busy.
  [[nodiscard]] Index next_width(Index col, Index widest) const {
    const Index left = C.cols - col;
    return left >= 2 * widest ? widest : (left > widest ? (left + 1) / 2 : left);
  }
};

/// C (+)= alpha A B, with vectors down the columns of A and C.
template <Real S>
struct Multiply : Product<S> {
  using Product<S>::A, Product<S>::B, Product<S>::C, Product<S>::alpha;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    constexpr Index width = Simd<S, Bytes>::width;
    if (C.rows < width) return run_scalar();
    // A shallow slab of A is a few long runs of memory, which prefetching can follow.
    const Index depth = detail::divide_up(A.cols, detail::divide_up(A.cols, 32));
    for (Index k = 0; k < A.cols; k += depth) {
      const Slab slab{k, std::min(depth, A.cols - k), k > 0 || this->into == Into::add};
      Index row = 0;
      for (; row + 3 * width <= C.rows; row += 3 * width) strip<Bytes, 3>(slab, row, 0);
      for (; row < C.rows; row += width) {
        // The last vector steps back to stay inside, and skips the lanes already done.
        const Index start = std::min(row, C.rows - width);
        strip<Bytes, 1>(slab, start, row - start);
      }
    }
  }

 private:
  struct Slab {
    Index first;
    Index depth;
    bool add;
  };

  [[gnu::noinline]] void run_scalar() const {
    for (Index col = 0; col < C.cols; ++col) {
      for (Index row = 0; row < C.rows; ++row) {
        double sum = 0;
        for (Index k = 0; k < A.cols; ++k) sum += static_cast<double>(A(row, k) * B(k, col));
        C(row, col) = alpha * static_cast<S>(sum) + (this->into == Into::add ? C(row, col) : 0);
      }
    }
  }

  template <int Bytes, int Vectors>
  [[gnu::always_inline]] void strip(const Slab& slab, Index row, Index done) const {
    for (Index col = 0, cols = 0; col < C.cols; col += cols) {
      cols = this->next_width(col, 4);
      if (cols == 4) block<Bytes, Vectors, 4>(slab, row, col, done);
      if (cols == 3) block<Bytes, Vectors, 3>(slab, row, col, done);
      if (cols == 2) block<Bytes, Vectors, 2>(slab, row, col, done);
      if (cols == 1) block<Bytes, Vectors, 1>(slab, row, col, done);
    }
  }

  template <int Bytes, int Vectors, int Cols>
  [[gnu::always_inline]] void block(const Slab& slab, Index row, Index col, Index done) const {
    using V = Simd<S, Bytes>;
    typename V::Vector sums[Cols][Vectors];
#pragma GCC unroll 12
    for (int i = 0; i < Cols * Vectors; ++i) sums[i / Vectors][i % Vectors] = typename V::Vector{};
    const S* a = &A(row, slab.first);
    const S* b = &B(slab.first, col);
    const Index a_stride = A.stride;
    const Index b_stride = B.stride;
    // Fetch a few blocks further down this slab, or the top of the next slab.
    constexpr Index lead = 3 * Vectors * V::width;
    const Index ahead = row + lead < C.rows ? lead : lead - C.rows + slab.depth * a_stride;
    for (const S* const end = b + slab.depth; b != end; ++b, a += a_stride) {
      typename V::Vector column[Vectors];
#pragma GCC unroll 3
      for (int v = 0; v < Vectors; ++v) {
        column[v] = V::at(a + v * V::width).lanes;
        if (Vectors > 1 && v * Bytes % 64 == 0) __builtin_prefetch(a + ahead + v * V::width);
      }
#pragma GCC unroll 12
      for (int i = 0; i < Cols * Vectors; ++i) {
        sums[i / Vectors][i % Vectors] += column[i % Vectors] * b[i / Vectors * b_stride];
      }
    }
    S* const corner = &C(row, col);
    const Index c_stride = C.stride;
    const S scale = alpha;
    const bool add = slab.add;
#pragma GCC unroll 12
    for (int i = 0; i < Cols * Vectors; ++i) {
      S* const c = corner + i / Vectors * c_stride + i % Vectors * V::width;
      typename V::Vector result = scale * sums[i / Vectors][i % Vectors];
      if (add) result += V::at(c).lanes;
      if (Vectors == 1 && done > 0) {
        const typename V::Vector fresh = V::skip_first(done).lanes;
        const typename V::Vector kept = V::at(c).lanes;
        result = fresh > 0 ? result : kept;
      }
      V::at(c).lanes = result;
    }
  }
};

/// C (+)= alpha A' B, as dot products down the columns of A and B.
template <Real S>
struct MultiplyTransposed : Product<S> {
  using Product<S>::A, Product<S>::B, Product<S>::C, Product<S>::alpha;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    if (A.rows < Simd<S, Bytes>::width) return run_scalar();
    // Four columns of A of this depth stay in the first-level cache while B passes by.
    constexpr Index deepest = 4096 / sizeof(S);
    const Index depth = detail::round_up(
        detail::divide_up(A.rows, detail::divide_up(A.rows, deepest)), Simd<S, Bytes>::width);
    for (Index k = 0; k < A.rows; k += depth) {
      const Index end = std::min(k + depth, A.rows);
      Index row = 0;
      for (; row + 4 <= C.rows; row += 4) strip<Bytes, 4>(k, end, row);
      for (; row < C.rows; ++row) strip<Bytes, 1>(k, end, row);
    }
  }

 private:
  [[gnu::noinline]] void run_scalar() const {
    for (Index col = 0; col < C.cols; ++col) {
      for (Index row = 0; row < C.rows; ++row) {
        S sum = 0;
        for (Index k = 0; k < A.rows; ++k) sum += A(k, row) * B(k, col);
        C(row, col) = alpha * sum + (this->into == Into::add ? C(row, col) : 0);
      }
    }
  }

  template <int Bytes, int Rows>
  [[gnu::always_inline]] void strip(Index first, Index end, Index row) const {
    for (Index col = 0, cols = 0; col < C.cols; col += cols) {
      cols = this->next_width(col, 3);
      if (cols == 3) block<Bytes, Rows, 3>(first, end, row, col);
      if (cols == 2) block<Bytes, Rows, 2>(first, end, row, col);
      if (cols == 1) block<Bytes, Rows, 1>(first, end, row, col);
    }
  }

  template <int Bytes, int Rows, int Cols>
  [[gnu::always_inline]] void block(Index first, Index end, Index row, Index col) const {
    using V = Simd<S, Bytes>;
    typename V::Vector sums[Cols][Rows];
    const S* const a = &A(0, row);
    const S* const b = &B(0, col);
    const Index a_stride = A.stride;
    const Index b_stride = B.stride;
    // The last vector goes first. It steps back to stay inside, with its overlap zeroed.
    const Index last = end - V::width;
    const Index stop = first + (end - first - 1) / V::width * V::width;
    const typename V::Vector fresh = V::skip_first(stop - last).lanes;
#pragma GCC unroll 12
    for (int i = 0; i < Cols * Rows; ++i) {
      sums[i / Rows][i % Rows] = V::at(a + i % Rows * a_stride + last).lanes *
                                 (fresh * V::at(b + i / Rows * b_stride + last).lanes);
    }
    // Successive blocks of a strip each fetch other columns of the next strip.
    const S* const ahead = a + (Rows + (col & 2)) * a_stride;
    for (Index k = first; k < stop; k += V::width) {
      typename V::Vector columns[Cols];
#pragma GCC unroll 3
      for (int c = 0; c < Cols; ++c) columns[c] = V::at(b + c * b_stride + k).lanes;
      __builtin_prefetch(ahead + k);
      __builtin_prefetch(ahead + a_stride + k);
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r) {
        const typename V::Vector column = V::at(a + r * a_stride + k).lanes;
#pragma GCC unroll 3
        for (int c = 0; c < Cols; ++c) sums[c][r] += column * columns[c];
      }
    }
    S* const corner = &C(row, col);
    const Index c_stride = C.stride;
    const S scale = alpha;
    const bool add = first > 0 || this->into == Into::add;
#pragma GCC unroll 12
    for (int i = 0; i < Cols * Rows; ++i) {
      S& c = corner[i / Rows * c_stride + i % Rows];
      c = scale * V::sum(sums[i / Rows][i % Rows]) + (add ? c : 0);
    }
  }
};

/// C = alpha A B, or C += alpha A B. No size may be zero.
template <Real S>
void multiply(MatrixRef<S> C, MatrixIn<S> A, MatrixIn<S> B, std::type_identity_t<S> alpha = 1,
              Into into = Into::overwrite) {
  dispatch(Multiply<S>{{C, A, B, alpha, into}}, A.rows * Index{sizeof(S)});
}

/// C = alpha A' B, or C += alpha A' B. No size may be zero.
template <Real S>
void multiply_transposed(MatrixRef<S> C, MatrixIn<S> A, MatrixIn<S> B,
                         std::type_identity_t<S> alpha = 1, Into into = Into::overwrite) {
  dispatch(MultiplyTransposed<S>{{C, A, B, alpha, into}}, A.rows * Index{sizeof(S)});
}

}  // namespace btd::kernels

#pragma once

#include <algorithm>

#include "btd/core/matrix_ref.hpp"
#include "btd/kernels/prefetch.hpp"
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
  MatrixRef<const S> ahead;  ///< Memory to fetch meanwhile; may be empty.

  /// Calls `kernel.block<Bytes, Height, Cols>(..., col)` across C's columns, in blocks of at most
  /// `Widest`. Even blocks keep the most accumulators busy.
  template <int Bytes, int Height, int Widest, class Kernel, class Strip>
  [[gnu::always_inline]] static void across(const Kernel& kernel, const Strip& strip,
                                            Prefetch& prefetch) {
    const Index total = kernel.C.cols;
    const Index blocks = detail::divide_up(total, Widest);
    for (Index col = 0, cols = strip.narrow, block = 0; block < blocks; col += cols, ++block) {
      cols = strip.narrow + (block < total - strip.narrow * blocks ? 1 : 0);
      block_of<Bytes, Height, Widest>(kernel, strip, prefetch, col, cols);
    }
  }

 private:
  template <int Bytes, int Height, int Cols, class Kernel, class Strip>
  [[gnu::always_inline]] static void block_of(const Kernel& kernel, const Strip& strip,
                                              Prefetch& prefetch, Index col, Index cols) {
    if constexpr (Cols > 1) {
      if (cols < Cols) return block_of<Bytes, Height, Cols - 1>(kernel, strip, prefetch, col, cols);
    }
    kernel.template block<Bytes, Height, Cols>(strip, prefetch, col);
  }
};

/// C (+)= alpha A B, with vectors down the columns of A and C.
template <Real S>
struct Multiply : Product<S> {
  using Product<S>::A, Product<S>::B, Product<S>::C, Product<S>::alpha;

  /// At least one vector of rows, and some of A's columns.
  struct Strip {
    Index narrow;  ///< A block has this many of C's columns, or one more.
    Index first;
    Index depth;
    Index row = 0;
    Index rows = 0;
  };

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    constexpr Index width = Simd<S, Bytes>::width;
    // AVX-512 has 32 registers, and the others 16.
    constexpr int tall = Bytes == 64 ? 4 : 3;
    constexpr int widest = Bytes == 64 ? 6 : 4;
    if (C.rows < width) return run_scalar();
    const Index blocks = detail::divide_up(C.cols, widest);
    Prefetch prefetch(this->ahead, A.cols * blocks * detail::divide_up(C.rows, tall * width));
    // A shallow slab of A stays in the first-level cache while the blocks of C pass by.
    const Index depth = detail::divide_up(A.cols, detail::divide_up(A.cols, 64));
    for (Index k = 0; k < A.cols; k += depth) {
      for (Strip strip{C.cols / blocks, k, std::min(depth, A.cols - k)}; strip.row < C.rows;
           strip.row += strip.rows) {
        const Index left = C.rows - strip.row;
        strip.rows = left <= tall * width ? left : (left < (tall + 1) * width ? 2 : tall) * width;
        if (strip.rows > 2 * width) {
          Product<S>::template across<Bytes, tall, widest>(*this, strip, prefetch);
        } else {
          Product<S>::template across<Bytes, 2, widest>(*this, strip, prefetch);
        }
      }
    }
  }

  /// Vectors that would pass the strip's end step back, and repeat some rows.
  template <int Bytes, int Vectors, int Cols>
  [[gnu::always_inline]] void block(const Strip& strip, Prefetch& prefetch, Index col) const {
    using V = Simd<S, Bytes>;
    typename V::Vector sums[Cols][Vectors];
    Index offsets[Vectors];
#pragma GCC unroll 4
    for (int v = 0; v < Vectors; ++v) {
      offsets[v] =
          v + 2 < Vectors || v == 0 ? v * V::width : std::min(v * V::width, strip.rows - V::width);
    }
    const S* a = &A(strip.row, strip.first);
    const S* b = &B(strip.first, col);
    const Index a_stride = A.stride;
    const Index b_stride = B.stride;
    // The sums start from the first term: GCC would tie up a register with a zero.
    prefetch.step();
#pragma GCC unroll 24
    for (int i = 0; i < Cols * Vectors; ++i) {
      sums[i / Vectors][i % Vectors] =
          V::at(a + offsets[i % Vectors]).lanes * b[i / Vectors * b_stride];
    }
    for (const S* const end = b + strip.depth; ++b != end;) {
      a += a_stride;
      prefetch.step();
      typename V::Vector column[Vectors];
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) column[v] = V::at(a + offsets[v]).lanes;
#pragma GCC unroll 24
      for (int i = 0; i < Cols * Vectors; ++i) {
        sums[i / Vectors][i % Vectors] += column[i % Vectors] * b[i / Vectors * b_stride];
      }
    }
    S* c = &C(strip.row, col);
    const Index c_stride = C.stride;
    const S scale = alpha;
    const bool add = strip.first > 0 || this->into == Into::add;
#pragma GCC unroll 6
    for (int j = 0; j < Cols; ++j, c += c_stride) {
      // Repeated rows must all be read before any is written.
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) sums[j][v] *= scale;
      if (add) {
#pragma GCC unroll 4
        for (int v = 0; v < Vectors; ++v) sums[j][v] += V::at(c + offsets[v]).lanes;
      }
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) V::at(c + offsets[v]).lanes = sums[j][v];
    }
  }

 private:
  [[gnu::noinline]] void run_scalar() const {
    for (Index col = 0; col < C.cols; ++col) {
      for (Index row = 0; row < C.rows; ++row) {
        double sum = 0;
        for (Index k = 0; k < A.cols; ++k) sum += static_cast<double>(A(row, k) * B(k, col));
        C(row, col) = alpha * static_cast<S>(sum) + (this->into == Into::add ? C(row, col) : 0);
      }
    }
  }
};

/// C (+)= alpha A' B, as dot products down the columns of A and B.
template <Real S>
struct MultiplyTransposed : Product<S> {
  using Product<S>::A, Product<S>::B, Product<S>::C, Product<S>::alpha;

  /// Four of A's columns, from one of its rows to another.
  struct Strip {
    Index narrow;  ///< A block has this many of C's columns, or one more.
    Index first;
    Index end;
    Index row = 0;
  };

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    constexpr Index width = Simd<S, Bytes>::width;
    constexpr int widest = Bytes == 64 ? 6 : 3;
    if (A.rows < width) return run_scalar();
    const Index blocks = detail::divide_up(C.cols, widest);
    constexpr Index deepest = 8192 / sizeof(S);
    const Index slabs = detail::divide_up(A.rows, deepest);
    const Index depth = detail::round_up(detail::divide_up(A.rows, slabs), width);
    const Index turns = std::max<Index>(detail::divide_up(A.rows, width) - slabs, 1);
    Prefetch prefetch(this->ahead, detail::divide_up(C.rows, 4) * blocks * turns);
    for (Index k = 0; k < A.rows; k += depth) {
      for (Strip strip{C.cols / blocks, k, std::min(k + depth, A.rows)}; strip.row < C.rows;
           strip.row += 4) {
        Product<S>::template across<Bytes, 4, widest>(*this, strip, prefetch);
      }
    }
  }

  /// Columns that would pass A's end repeat its last one.
  template <int Bytes, int Rows, int Cols>
  [[gnu::always_inline]] void block(const Strip& strip, Prefetch& prefetch, Index col) const {
    using V = Simd<S, Bytes>;
    typename V::Vector sums[Cols][Rows];
    const S* a[Rows];
#pragma GCC unroll 4
    for (int r = 0; r < Rows; ++r) a[r] = &A(0, std::min(strip.row + r, C.rows - 1));
    const S* const b = &B(0, col);
    const Index b_stride = B.stride;
    // The last vector goes first. It steps back to stay inside, with its overlap zeroed.
    const Index last = strip.end - V::width;
    const Index stop = strip.first + (strip.end - strip.first - 1) / V::width * V::width;
    const typename V::Vector fresh = V::skip_first(stop - last).lanes;
#pragma GCC unroll 24
    for (int i = 0; i < Cols * Rows; ++i) {
      sums[i / Rows][i % Rows] =
          V::at(a[i % Rows] + last).lanes * (fresh * V::at(b + i / Rows * b_stride + last).lanes);
    }
    for (Index k = strip.first; k < stop; k += V::width) {
      prefetch.step();
      typename V::Vector columns[Rows];
#pragma GCC unroll 4
      for (int r = 0; r < Rows; ++r) columns[r] = V::at(a[r] + k).lanes;
#pragma GCC unroll 6
      for (int c = 0; c < Cols; ++c) {
        const typename V::Vector other = V::at(b + c * b_stride + k).lanes;
#pragma GCC unroll 4
        for (int r = 0; r < Rows; ++r) sums[c][r] += columns[r] * other;
      }
    }
    S totals[Cols][Rows];
#pragma GCC unroll 6
    for (int c = 0; c < Cols; ++c) V::sum_four(totals[c], sums[c]);
    const bool add = strip.first > 0 || this->into == Into::add;
    for (int c = 0; c < Cols; ++c)
      store_four(&C(strip.row, col + c), totals[c], C.rows - strip.row, add);
  }

 private:
  /// There is `room` for this many at `out`.
  [[gnu::always_inline]] void store_four(S* out, const S* totals, Index room, bool add) const {
    using Four = Simd<S, 4 * sizeof(S)>;
    if (room >= 4) {
      typename Four::Vector result = alpha * Four::at(totals).lanes;
      if (add) result += Four::at(out).lanes;
      Four::at(out).lanes = result;
    } else {
      for (Index r = 0; r < room; ++r) out[r] = alpha * totals[r] + (add ? out[r] : 0);
    }
  }

  [[gnu::noinline]] void run_scalar() const {
    for (Index col = 0; col < C.cols; ++col) {
      for (Index row = 0; row < C.rows; ++row) {
        S sum = 0;
        for (Index k = 0; k < A.rows; ++k) sum += A(k, row) * B(k, col);
        C(row, col) = alpha * sum + (this->into == Into::add ? C(row, col) : 0);
      }
    }
  }
};

/// C = alpha A B, or C += alpha A B. No size may be zero.
template <Real S>
[[gnu::noinline]] void multiply(MatrixRef<S> C, MatrixIn<S> A, MatrixIn<S> B,
                                std::type_identity_t<S> alpha = 1, Into into = Into::overwrite,
                                MatrixIn<S> ahead = {}) {
  dispatch(Multiply<S>{{C, A, B, alpha, into, ahead}}, A.rows * Index{sizeof(S)});
}

/// C = alpha A' B, or C += alpha A' B. No size may be zero.
template <Real S>
[[gnu::noinline]] void multiply_transposed(MatrixRef<S> C, MatrixIn<S> A, MatrixIn<S> B,
                                           std::type_identity_t<S> alpha = 1,
                                           Into into = Into::overwrite, MatrixIn<S> ahead = {}) {
  dispatch(MultiplyTransposed<S>{{C, A, B, alpha, into, ahead}}, A.rows * Index{sizeof(S)});
}

}  // namespace btd::kernels

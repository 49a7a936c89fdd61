#pragma once

#include <span>

#include "btd/core/parallel.hpp"
#include "btd/kernels/combine.hpp"
#include "btd/kernels/multiply.hpp"

namespace btd::kernels {

template <Real S>
using Matrices = std::span<const MatrixRef<const S>>;

/// The rows in the Khatri-Rao product of these matrices.
template <Real S>
Index khatri_rao_rows(Matrices<S> matrices) {
  Index rows = 1;
  for (const MatrixRef<const S>& A : matrices) rows *= A.rows;
  return rows;
}

/// out = the outer product of column r of each matrix, with the first one's index fastest.
template <Real S>
void outer_of_columns(Matrices<S> matrices, Index r, S* out) {
  out[0] = 1;
  Index filled = 1;
  for (const MatrixRef<const S>& A : matrices) {
    if (filled == 1) {
      const S weight = out[0];
      for (Index i = 0; i < A.rows; ++i) out[i] = weight * A(i, r);
    } else {
      // The other blocks are multiples of the first, which therefore changes last.
      const MatrixRef<S> blocks{out, filled, A.rows};
      if (A.rows > 1)
        multiply(blocks.middle_cols(1, A.rows - 1), blocks.col(0), {&A(1, r), 1, A.rows - 1});
      multiply_by(blocks.col(0), A(0, r));
    }
    filled *= A.rows;
  }
}

/// Calls `visit(r)` on each of `count` columns of this many entries, in parallel where that pays.
template <std::invocable<Index> Visit>
void for_each_column(Index count, Index entries, detail::Threads threads, const Visit& visit) {
  detail::for_each_tile({count, 1, 1, threads.for_work(4 * count * entries)},
                        [&](int /*part*/, Index r, Index /*one*/) { visit(r); });
}

template <Real S>
MatrixRef<S> khatri_rao(Matrices<S> matrices, detail::MatrixBuffer<S>& buffer,
                        detail::Threads threads) {
  const MatrixRef<S> out = buffer.resize(khatri_rao_rows(matrices), matrices.front().cols);
  for_each_column(out.cols, out.rows, threads,
                  [&](Index r) { outer_of_columns(matrices, r, &out(0, r)); });
  return out;
}

/// Column r of T is a tensor with a mode for each matrix. Contracts it with column r of every
/// matrix but the one at `kept`, which leaves column r of M.
template <Real S>
void contract_columns(MatrixIn<S> T, Matrices<S> matrices, std::size_t kept, MatrixRef<S> M,
                      detail::Threads threads) {
  struct Weights;
  struct Partial;
  const Matrices<S> faster = matrices.first(kept);
  const Matrices<S> slower = matrices.subspan(kept + 1);
  const Index before = khatri_rao_rows(faster);
  const Index after = khatri_rao_rows(slower);
  for_each_column(M.cols, T.rows, threads, [&](Index r) {
    S* const weights = detail::thread_scratch<S, Weights>(std::max(before, after));
    const S* partial = &T(0, r);
    if (!slower.empty()) {
      const Index rows = before * M.rows;
      S* const out = faster.empty() ? &M(0, r) : detail::thread_scratch<S, Partial>(rows);
      outer_of_columns(slower, r, weights);
      multiply<S>({out, rows, 1}, {partial, rows, after}, {weights, after, 1});
      if (faster.empty()) return;
      partial = out;
    }
    outer_of_columns(faster, r, weights);
    multiply_transposed<S>(M.col(r), {partial, before, M.rows}, {weights, before, 1});
  });
}

}  // namespace btd::kernels

#pragma once

#include <algorithm>
#include <cmath>

#include "btd/kernels/subspace.hpp"
#include "btd/solve/random_fill.hpp"

// Starts that read the data. Each proposes columns for the factor whose rows run along one mode.
namespace btd::detail {

/// Leaves in `buffer` Y's leading right singular vectors: `count`, and a few more that help them
/// converge. They run along the rows of `layout`.
template <Real S>
[[gnu::cold]] MatrixRef<S> leading_singular_vectors(kernels::SubspaceIteration<S>& iteration,
                                                    const FactorLayout& layout, Index count,
                                                    std::uint64_t seed, MatrixBuffer<S>& buffer) {
  const Index length = layout.whole().rows();
  const MatrixRef<S> V = buffer.resize(layout.rows(), std::min(count + 5, length));
  fill_at_random(layout, V, Random(seed), true);
  for (int pass = 0; pass < (V.cols < length ? 2 : 1); ++pass) iteration.refine(V);
  iteration.refine_and_order(V);
  return V;
}

/// The mode's leading singular vectors, with the sign that makes most of each positive. A
/// nonnegative factor keeps that part of them (Boutsidis and Gallopoulos).
template <Real S>
[[gnu::cold]] void singular_vectors(Workspace<S>& workspace, int f, const kernels::Unfolding<S>& Y,
                                    MatrixRef<S> out) {
  MatrixBuffer<S> buffer;
  kernels::SubspaceIteration<S> iteration(Y, workspace.factors().threads());
  const MatrixRef<S> V = leading_singular_vectors(iteration, workspace.layout(f), out.cols,
                                                  workspace.random().bits(), buffer);

  const S least = workspace.takes_negatives(f) ? -1 : 0;
  for (Index r = 0; r < out.cols; ++r) {
    double lean = 0;
    for (Index i = 0; i < V.rows; ++i) lean += V(i, r) * std::abs(V(i, r));
    lean = workspace.layout(f).total(lean);
    for (Index i = 0; i < V.rows; ++i) out(i, r) = std::max(least, lean < 0 ? -V(i, r) : V(i, r));
  }
}

/// Successive projection: fibres of the data, each the farthest from the span of those before it.
/// Where some fibres are pure, these are the sources.
template <Real S>
void extreme_fibres(const kernels::Unfolding<S>& Y, Threads threads, MatrixRef<S> out) {
  MatrixBuffer<S> per_fibre;
  MatrixBuffer<S> direction;
  MatrixBuffer<double> chosen;
  const MatrixRef<S> distances = per_fibre.resize(Y.fibres(), 2).col(0);
  const MatrixRef<S> along = per_fibre.ref().col(1);
  const MatrixRef<double> basis = chosen.resize(Y.length, out.cols);
  Y.squared_norms(distances, threads);
  total(Y.shares_length, distances);
  for (Index r = 0; r < out.cols; ++r) {
    Index farthest = 0;
    // Unlike std::max_element, this keeps the largest value in a register.
    S largest = distances(0, 0);
    for (Index k = 1; k < distances.rows; ++k) {
      if (__builtin_expect(static_cast<long>(distances(k, 0) > largest), 0) != 0)
        largest = distances(farthest = k, 0);
    }
    const bool is_here = leads_team(Y.shares_fibres, largest);
    is_here ? Y.copy_fibres({&farthest, 1}, out.col(r)) : fill(out.col(r), 0);
    total(Y.shares_fibres, out.col(r));
    assign(basis.col(r), out.col(r));
    if (r + 1 == out.cols) break;
    kernels::orthonormalize_column(basis, r, Y.shares_length);
    assign(direction.resize(Y.length, 1), basis.col(r));
    Y.times(direction.ref(), along, threads);
    kernels::add_squares(distances, -1, total(Y.shares_length, along));
    if (is_here) distances(farthest, 0) = -1;
  }
}

}  // namespace btd::detail

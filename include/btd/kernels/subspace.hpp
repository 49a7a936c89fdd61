#pragma once

#include <cmath>

#include "btd/kernels/symmetric.hpp"
#include "btd/kernels/unfolding.hpp"

namespace btd::kernels {

/// Makes column c of V a unit vector orthogonal to the columns before it, by Gram-Schmidt done
/// twice. A column that lies in their span becomes zero. Returns its distance from that span.
/// A team shares the rows.
[[gnu::noinline]] inline double orthonormalize_column(MatrixRef<double> V, Index c,
                                                      const detail::Team* team = nullptr) {
  const MatrixRef<double> v = V.col(c);
  double distance = 1;
  for (int round = 0; round < 2; ++round) {
    for (Index k = 0; k < c; ++k)
      add_multiple(v, -detail::total(team, inner_product<double>(V.col(k), v)), V.col(k));
    const double norm = std::sqrt(detail::total(team, squared_norm<double>(v)));
    multiply_by(v, norm > (round == 0 ? 0 : 0.5) ? 1 / norm : 0);
    distance *= norm;
  }
  return distance;
}

/// Orthonormalizes V's columns, of which there are no more than rows. Coordinate vectors stand in
/// for those that depend on earlier ones.
inline void complete_orthonormal_basis(MatrixRef<double> V) {
  for (Index c = 0, coordinate = 0; c < V.cols; ++c) {
    for (orthonormalize_column(V, c); squared_norm<double>(V.col(c)) == 0 && coordinate < V.rows;
         ++coordinate) {
      V(coordinate, c) = 1;
      orthonormalize_column(V, c);
    }
  }
}

/// Subspace iteration: V <- orth(Y' Y V) turns V towards Y's leading right singular vectors.
template <Real S>
class SubspaceIteration {
 public:
  SubspaceIteration(const Unfolding<S>& Y, detail::Threads threads) : Y_(Y), threads_(threads) {}

  /// One step, in one pass over the data.
  void refine(MatrixRef<S> V) { orthonormalize_into(V, multiply_by_gram(V)); }

  /// One step that also rotates an orthonormal V to the singular vectors, in falling order.
  void refine_and_order(MatrixRef<S> V) {
    const MatrixRef<const double> W = multiply_by_gram(V);
    detail::MatrixBuffer<double> small;
    detail::MatrixBuffer<double> wide;
    const MatrixRef<double> H = small.resize(V.cols, V.cols);
    const MatrixRef<double> rotated = wide.resize(V.rows, V.cols);
    detail::assign(rotated, V);
    for (Index c = 0; c < V.cols; ++c) {
      for (Index k = 0; k <= c; ++k)
        H(k, c) = H(c, k) = inner_product<double>(rotated.col(k), W.col(c));
    }
    const MatrixRef<const double> Q = eigen_.decompose(detail::total(Y_.shares_length, H));
    detail::fill(rotated, 0);
    for (Index c = 0; c < V.cols; ++c) {
      for (Index k = 0; k < V.cols; ++k) add_multiple(rotated.col(c), Q(k, c), W.col(k));
    }
    orthonormalize_into(V, rotated);
  }

  /// How far the last step took a column out of the span of those before it. It follows the
  /// spectrum.
  [[nodiscard]] double growth(Index column) const { return growths_.ref()(column, 0); }

  /// After `refine_and_order`.
  [[nodiscard]] double squared_singular_value(Index index) const { return eigen_.value(index); }

 private:
  MatrixRef<double> multiply_by_gram(MatrixRef<const S> V) {
    if (Y_.shares_length != nullptr) {
      detail::MatrixBuffer<S> T;
      Y_.times(V, T.resize(Y_.fibres(), V.cols), threads_);
      return Y_.transposed_times(detail::total(Y_.shares_length, T.ref()), sum_, threads_);
    }
    const detail::Tiling tiles = Y_.tiling(V.cols, threads_);
    sum_.reset(tiles.parts, Y_.length, V.cols);
    detail::for_each_tile(tiles, [&](int part, Index first, Index count) {
      const MatrixRef<S> T = detail::scratch_matrix<S, SubspaceIteration>(count, V.cols);
      Y_.times(first, V, T, Fetch::first_half);
      Y_.add_transposed_times(first, T, sum_, part, Fetch::second_half);
    });
    return detail::total(Y_.shares_fibres, sum_.total());
  }

  void orthonormalize_into(MatrixRef<S> V, MatrixRef<double> W) {
    const MatrixRef<double> growths = growths_.resize(W.cols, 1);
    for (Index c = 0; c < W.cols; ++c)
      growths(c, 0) = orthonormalize_column(W, c, Y_.shares_length);
    detail::assign(V, W);
  }

  Unfolding<S> Y_;
  detail::Threads threads_;
  detail::Sum sum_;
  SymmetricEigen eigen_;
  detail::MatrixBuffer<double> growths_;
};

}  // namespace btd::kernels

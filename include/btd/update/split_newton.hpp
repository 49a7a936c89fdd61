#pragma once

#include <algorithm>

#include "btd/core/order_statistic.hpp"
#include "btd/kernels/row_quadratics.hpp"
#include "btd/update/workspace.hpp"

namespace btd::detail {

/// Of a matrix without gaps, which is spoilt. 0 if there are none.
template <Real S>
S median_of_nonzeros(MatrixRef<S> X, const Team* team) {
  S* const end = std::remove(X.data, X.data + X.rows * X.cols, S{0});
  if (team == nullptr) return order_statistic<S>({X.data, end}, 0.5);
  std::vector<double> all = team->gather(std::vector<double>(X.data, end), Onto::all);
  return static_cast<S>(order_statistic<double>(all, 0.5));
}

/// A Newton step under a constraint that has only its Euclidean projection, by the alternating
/// direction method of multipliers: the rows' problems and the projection are solved in turn, and
/// pulled together. `rows` holds the whole factor's problems, and its `H` is spoilt.
template <Real S>
void split_newton_step(Workspace<S>& workspace, int f, kernels::RowQuadratics<S> rows,
                       MatrixRef<S> H) {
  struct Split;
  const FactorLayout& layout = workspace.layout(f);
  const MatrixRef<S> Z = workspace.free_part(f);
  const MatrixRef<S> arrays = scratch_matrix<S, Split>(Z.rows, 4 * Z.cols);
  const auto array = [&](Index k) { return arrays.middle_cols(k * Z.cols, Z.cols); };
  const MatrixRef<S> start = array(0);
  const MatrixRef<S> X = rows.X = array(1);
  const MatrixRef<S> U = array(2);
  const MatrixRef<S> pulled = array(3);
  assign(start, Z);
  fill(U, 0);
  const MatrixRef<const S> descent = rows.descent;
  S pull = 0;
  for (int round = 0; round < 30; ++round) {
    assign(X, start);
    kernels::dispatch(rows);
    kernels::add_multiple(U, 1, X);
    assign(Z, U);
    workspace.project(f, Z);
    kernels::add_multiple(U, -1, Z);
    if (layout.total(kernels::squared_distance<S>(X, Z) -
                     1e-4 * kernels::squared_distance<S>(Z, start)) <= 0)
      return;
    if (round == 0) {
      for (Index r = 0; r < Z.cols; ++r) assign(pulled.col(r), H.col(kernels::packed_index(r, r)));
      pull = median_of_nonzeros(pulled, layout.slab.team);
      for (Index r = 0; r < Z.cols; ++r) {
        for (Index i = 0; i < Z.rows; ++i) H(i, kernels::packed_index(r, r)) += pull;
      }
    }
    // descent + pull (Z - U - start)
    assign(pulled, Z);
    kernels::add_multiple(pulled, -1, U);
    kernels::add_multiple(pulled, -1, start);
    kernels::combine(pull, pulled, 1, descent);
    rows.descent = pulled;
  }
}

}  // namespace btd::detail

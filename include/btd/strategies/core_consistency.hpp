#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "btd/models/cp.hpp"
#include "btd/strategies/fill_gaps.hpp"
#include "btd/strategies/matching.hpp"

namespace btd {
namespace detail {

/// The matrices are a CP model's, and Y has no gaps.
template <Real S>
double core_consistency_of(const std::vector<Matrix<S>>& matrices, const DataRef<S>& Y,
                           Threads threads) {
  constexpr double undetermined = std::numeric_limits<double>::quiet_NaN();
  const Index rank = matrices.front().cols();
  const Shape shape = Y.whole_shape();
  if (rank > *std::min_element(shape.begin(), shape.end())) return undetermined;

  // B is Y times the pseudo-inverse of each matrix, once its columns have length 1.
  kernels::ModeProducts<S> chain;
  chain.start(Y);
  std::vector<double> log_sizes(static_cast<std::size_t>(rank));
  for (int d = 0; d < Y.order(); ++d) {
    const Team* const team = Y.slab.of_matrix(d).team;
    const Directions unit(start_at(mode(0), at(matrices, d)), team);
    for (Index r = 0; r < rank; ++r) at(log_sizes, r) += at(unit.log_lengths, r);
    Matrix<double> G = slicewise_dot(unit.values, unit.values, 1);
    kernels::invert_gram(total<double>(team, {G.data(), rank, rank}), 1e-14);
    const Array<S> inverse(const_view(mode_product(unit.values, 1, G)));
    chain.contract(d, {inverse.data(), Y.shape()[d], rank}, threads);
  }
  chain.add_over(Y.slab.team);

  // The components' sizes go with mode 0, as is usual.
  const TensorRef<const S>& B = chain.result();
  double misfit = 0;
  Shape position = Shape::filled(B.order(), 0);
  for (bool more = true; more; more = advance(position, B.shape())) {
    const double target = position == Shape::filled(B.order(), position[0]) ? 1 : 0;
    misfit += square(B(position) / std::exp(at(log_sizes, position[0])) - target);
  }
  return std::isfinite(misfit) ? 100 * (1 - misfit / static_cast<double>(rank)) : undetermined;
}

}  // namespace detail

/// Bro and Kiers' core consistency, 100 (1 - |B - T|^2 / R). B is the least-squares Tucker core for
/// the model's matrices, and T the diagonal of ones that CP assumes. It is near 100 where CP suits
/// the data at this rank, and near 0 or below where the rank is too high. It is NaN where B is not
/// determined: a rank above a mode's size, or a dead component. The model fills any gaps in Y.
template <Real S, int Order, Input Data>
  requires std::same_as<InputScalar<Data>, S>
double core_consistency(const CP<S, Order>& model, const Data& Y, int threads = 0) {
  const detail::Task<S> task = detail::stated(model, Y, threads);
  if (task.is_sparse()) detail::refuse("core consistency needs dense data");
  detail::DataRef<S> data = task.terms->observed;
  Array<S> filled;
  if (task.terms->missing > 0) {
    filled = detail::with_gaps_filled(model, task);
    data = {filled.view(), {}, data.slab};
  }
  return detail::core_consistency_of(model.matrices(), data, detail::Threads(task.options.threads));
}

}  // namespace btd

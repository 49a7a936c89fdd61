#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "btd/kernels/symmetric.hpp"
#include "btd/models/cp.hpp"
#include "btd/solve/units.hpp"
#include "btd/strategies/matching.hpp"

namespace btd {

namespace detail {

inline void require_fitted_shape(const Shape& data, const Shape& model) {
  if (data != model) refuse("the data has shape ", data, ", but the model has shape ", model);
}

/// Every model is A Z' along mode 0. This is Z, with a row for each of the data's fibres.
template <Model M, Real S>
MatrixRef<S> sources_of(const M& model, const TensorRef<const S>& data, MatrixBuffer<S>& buffer) {
  const Index rank = model.factor(mode(0)).shape()[1];
  const Shape shape = data.shape().with(0, rank);
  const MatrixRef<S> Z = buffer.resize(shape.count() / rank, rank);
  const TensorRef<S> sources(Z.data, shape,
                             kernels::strides_with_slowest(shape, data.strides(), 0));
  if constexpr (requires { model.matrix(); }) {
    copy(model.factor(core), sources);
  } else {
    M unmixed(shape, model.ranks().for_any_shape());
    for (const FactorId id : model.factor_ids()) {
      if (id != mode(0)) copy(model.factor(id), unmixed.factor(id));
    }
    for (Index r = 0; r < rank; ++r) unmixed.factor(mode(0))(r, r) = 1;
    copy(const_view(unmixed.full()), sources);
  }
  return Z;
}

/// For the samples whose weights are A, on the fibres whose sources are Z, adds to `sums`: each
/// one's squared residual, its squared norm, and its share of <term r, 2 Y - model> for each r.
template <Real S>
void add_misfits(const kernels::Unfolding<S>& Y, Index first_sample, MatrixIn<S> A,
                 Index first_fibre, MatrixIn<S> Z, MatrixRef<double> sums) {
  struct Fitted;
  thread_local MatrixBuffer<S> transposed;
  const MatrixRef<S> memory = scratch_matrix<S, Fitted>(Z.rows + A.cols, A.rows);
  const MatrixRef<S> E = memory.middle_rows(0, Z.rows);
  const MatrixRef<S> P = memory.middle_rows(Z.rows, A.cols);
  kernels::multiply(E, Z, transpose_into(transposed, A), Y.scale);
  for (Index k = 0; k < Z.rows; ++k) {
    const S* const fibre = Y.fibre(first_fibre + k) + first_sample * Y.before;
    for (Index i = 0; i < A.rows; ++i) {
      const double y = Y.scale * fibre[i * Y.before];
      sums(i, 0) += (y - E(k, i)) * (y - E(k, i));
      sums(i, 1) += y * y;
      E(k, i) = static_cast<S>(2 * y - E(k, i));
    }
  }
  kernels::multiply_transposed(P, Z, E);
  for (Index r = 0; r < A.cols; ++r) {
    for (Index i = 0; i < A.rows; ++i)
      sums(i, 2 + r) += static_cast<double>(P(r, i)) * A(i, r) * Y.scale;
  }
}

template <Real S>
Diagnostics diagnose_mixing(const TensorRef<const S>& data, MatrixIn<S> A, MatrixIn<S> Z,
                            Threads threads) {
  constexpr Index samples_at_once = 256;
  const Magnitude magnitude = Magnitude::of(data, threads);
  const auto Y = kernels::Unfolding<S>::along(data, 0, static_cast<S>(1 / magnitude.unit));
  const double all = magnitude.squared_norm > 0 ? magnitude.squared_norm : 1;
  Diagnostics found{std::vector<double>(static_cast<std::size_t>(A.cols))};
  Sum sums;
  for (Index sample = 0; sample < A.rows; sample += samples_at_once) {
    const MatrixRef<const S> weights =
        A.middle_rows(sample, std::min(samples_at_once, A.rows - sample));
    const Tiling tiles{Z.rows, kernels::row_block, 1,
                       threads.for_work(Z.rows * weights.rows * (A.cols + 4))};
    sums.reset(tiles.parts, weights.rows, 2 + A.cols);
    for_each_tile(tiles, [&](int part, Index first, Index count) {
      add_misfits(Y, sample, weights, first, Z.middle_rows(first, count), sums.partial(part));
    });
    const MatrixRef<double> total = sums.total();
    for (Index i = 0; i < total.rows; ++i) {
      const double size = total(i, 1) > 0 ? total(i, 1) : all / static_cast<double>(A.rows);
      found.sample_residuals.push_back(std::sqrt(total(i, 0) / size));
      for (Index r = 0; r < A.cols; ++r) at(found.explained_variance, r) += total(i, 2 + r) / all;
    }
  }
  return found;
}

}  // namespace detail

/// Measures a Tucker1, CP or Tucker model against its data, in one pass.
template <Model M, Viewable Data>
  requires std::same_as<ScalarOf<Data>, typename M::Scalar>
Diagnostics diagnose(const M& model, const Data& Y, int threads = 0) {
  using S = ScalarOf<Data>;
  detail::require_fitted_shape(const_view(Y).shape(), model.shape());
  Array<S> compact;
  const TensorRef<const S> data = detail::without_gaps(const_view(Y), compact);
  detail::MatrixBuffer<S> weights;
  detail::MatrixBuffer<S> sources;
  return detail::diagnose_mixing<S>(data, detail::matrix_argument(model.factor(mode(0)), weights),
                                    detail::sources_of(model, data, sources),
                                    detail::Threads(threads));
}

/// Bro and Kiers' core consistency, 100 (1 - |B - T|^2 / R). B is the least-squares Tucker core for
/// the model's matrices, and T the diagonal of ones that CP assumes. It is near 100 where CP suits
/// the data at this rank, and near 0 or below where the rank is too high. It is NaN where B is not
/// determined: a rank above a mode's size, or a dead component.
template <Real S, int Order, Viewable Data>
  requires std::same_as<ScalarOf<Data>, S>
double core_consistency(const CP<S, Order>& model, const Data& Y, int threads = 0) {
  detail::require_fitted_shape(const_view(Y).shape(), model.shape());
  const Index rank = model.rank();
  std::vector<Matrix<S>> inverses;
  std::vector<double> log_sizes(static_cast<std::size_t>(rank));
  for (const Matrix<S>& A : model.matrices()) {
    if (rank > A.rows()) return std::numeric_limits<double>::quiet_NaN();
    const detail::Directions unit(start_at(mode(0), A));
    for (Index r = 0; r < rank; ++r) detail::at(log_sizes, r) += detail::at(unit.log_lengths, r);
    Matrix<double> G = slicewise_dot(unit.values, unit.values, 1);
    kernels::invert_gram({G.data(), rank, rank}, 1e-14);
    const Array<double> inverse = mode_product(unit.values, 1, G);
    Matrix<S>& rounded = inverses.emplace_back(rank, A.rows());
    copy(TensorRef<const double>(inverse.data(), {rank, A.rows()}, StorageOrder::row_major),
         view(rounded));
  }
  // The components' sizes go with mode 0, as is usual.
  const Array<S> B = detail::times_along_modes<Eigen::Dynamic>(
      const_view(Y), 0, detail::views_of(inverses), detail::Threads(threads));
  double misfit = 0;
  Shape position = Shape::filled(B.order(), 0);
  for (bool more = true; more; more = detail::advance(position, B.shape())) {
    const double target = position == Shape::filled(B.order(), position[0]) ? 1 : 0;
    misfit += std::pow(B(position) / std::exp(detail::at(log_sizes, position[0])) - target, 2);
  }
  return std::isfinite(misfit) ? 100 * (1 - misfit / static_cast<double>(rank))
                               : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace btd

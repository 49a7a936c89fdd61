#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "btd/kernels/symmetric.hpp"
#include "btd/models/cp.hpp"
#include "btd/models/stated_subproblems.hpp"
#include "btd/solve/units.hpp"
#include "btd/strategies/fill_gaps.hpp"
#include "btd/strategies/matching.hpp"
#include "btd/strategies/objective.hpp"

namespace btd {

namespace detail {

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
                 Index first_fibre, MatrixIn<S> Z, bool has_gaps, MatrixRef<double> sums) {
  struct Fitted;
  thread_local MatrixBuffer<S> transposed;
  const MatrixRef<S> memory = scratch_matrix<S, Fitted>(2 * Z.rows + A.cols, A.rows);
  const MatrixRef<S> E{memory.data, Z.rows, A.rows};
  const MatrixRef<S> data{memory.data + Z.rows * A.rows, Z.rows, A.rows};
  const MatrixRef<S> P{memory.data + 2 * Z.rows * A.rows, A.cols, A.rows};
  kernels::multiply(E, Z, transpose_into(transposed, A), Y.scale);
  Y.copy_block(first_fibre, first_sample, data);
  for (Index k = 0; has_gaps && k < Z.rows * A.rows; ++k) {
    E.data[k] *= static_cast<S>(is_observed<S>(data.data[k], nullptr, k));
    data.data[k] = observed_or<S>(0, data.data[k], nullptr, k);
  }
  for (Index i = 0; i < A.rows; ++i) {
    sums(i, 0) += kernels::squared_distance<S>(data.col(i), E.col(i), Y.scale);
    sums(i, 1) += kernels::squared_norm<S>(data.col(i), Y.scale);
  }
  if (Y.scale != 1) kernels::multiply_by(data.flat(), Y.scale);
  kernels::combine(-1, E.flat(), 2, data.flat());
  kernels::multiply_transposed(P, Z, E);
  for (Index r = 0; r < A.cols; ++r) {
    for (Index i = 0; i < A.rows; ++i)
      sums(i, 2 + r) += static_cast<double>(P(r, i)) * A(i, r) * Y.scale;
  }
}

/// From a row of `add_misfits`' sums for each sample.
inline Diagnostics diagnostics_from(MatrixRef<const double> sums) {
  const double total = std::reduce(&sums(0, 1), &sums(0, 1) + sums.rows);
  const double all = total > 0 ? total : 1;
  Diagnostics found;
  for (Index i = 0; i < sums.rows; ++i) {
    const double size = sums(i, 1) > 0 ? sums(i, 1) : all / static_cast<double>(sums.rows);
    found.sample_residuals.push_back(std::sqrt(std::max(sums(i, 0), 0.0) / size));
  }
  for (Index c = 2; c < sums.cols; ++c)
    found.explained_variance.push_back(std::reduce(&sums(0, c), &sums(0, c) + sums.rows) / all);
  return found;
}

/// Leaves in `all` a row of `add_misfits`' sums for each sample. If Y `has_gaps`, they are NaN.
template <Real S>
void sum_misfits(const DataRef<S>& data, S scale, bool has_gaps, MatrixIn<S> A, MatrixIn<S> Z,
                 Threads threads, MatrixRef<double> all) {
  constexpr Index samples_at_once = 128;
  const auto Y = kernels::Unfolding<S>::along(data, 0, scale);
  const Index own_first = data.slab.of_matrix(0).first;
  fill(all, 0);
  Sum sums;
  for (Index sample = 0; sample < A.rows; sample += samples_at_once) {
    const MatrixRef<const S> weights =
        A.middle_rows(sample, std::min(samples_at_once, A.rows - sample));
    const Tiling tiles{Z.rows, 4 * kernels::row_block, 1,
                       threads.for_work(Z.rows * weights.rows * (A.cols + 4))};
    sums.reset(tiles.parts, weights.rows, 2 + A.cols);
    for_each_tile(tiles, [&](int part, Index first, Index count) {
      add_misfits(Y, sample, weights, first, Z.middle_rows(first, count), has_gaps,
                  sums.partial(part));
    });
    assign(all.middle_rows(own_first + sample, weights.rows), sums.total());
  }
  total(data.slab.team, all);
}

/// For the model A Z' along mode 0. One pass, unless the data is extreme.
template <Real S>
Diagnostics diagnose_dense(Task<S>& task, MatrixRef<const S> A, MatrixRef<const S> Z) {
  const Threads threads(task.options.threads);
  const bool has_gaps = task.terms->missing > 0;
  Array<S> marked;
  DataRef<S> data = task.terms->observed;
  if (has_gaps) {
    marked = Array<S>(data.shape(), data.storage());
    overwrite_missing(*task.terms, marked.data(),
                      [](Index) { return std::numeric_limits<S>::quiet_NaN(); });
    data = {marked.view(), {}, data.slab};
  }
  MatrixBuffer<double> buffer;
  const MatrixRef<double> all = buffer.resize(data.whole_shape()[0], 2 + A.cols);
  sum_misfits<S>(data, 1, has_gaps, A, Z, threads, all);
  const double unit =
      Magnitude::of(task.data, threads, std::reduce(&all(0, 1), &all(0, 1) + all.rows)).unit;
  if (unit != 1) sum_misfits(data, static_cast<S>(1 / unit), has_gaps, A, Z, threads, all);
  return diagnostics_from(all);
}

/// The same from mode 0's G and M, in the time of the nonzeros. `factors` gives each one's values.
template <Real S>
Diagnostics diagnose_sparse(Task<S>& task,
                            const std::function<TensorRef<const S>(FactorId)>& factors) {
  const std::unique_ptr<Subproblems<S>> model = task.model();
  LeastSquares<S> problem(*model, Threads(task.options.threads));
  const auto scale = static_cast<S>(1 / task.measure().unit);
  problem.scale_data(scale, task.measure().squared_norm);
  double weights_unit = task.measure().unit;
  const int samples = problem.factors().index_of(mode(0));
  for (int f = 0; f < problem.factors().size(); ++f) {
    const TensorRef<const S> values = factors(problem.factors().layout(f).id);
    const double unit =
        f != samples ? unit_for<S>(largest_finite<S>(values, "the model", false)) : 1;
    copy(values, problem.factors().tensor(f), 1 / unit);
    weights_unit /= unit;
  }
  const MatrixRef<S> A = problem.factors().value(samples);
  kernels::multiply_by(A, 1 / weights_unit);
  const MatrixRef<const S> M = problem.product(samples);
  const MatrixRef<const S> D = problem.descent(samples);
  MatrixBuffer<double> buffer;
  const MatrixRef<double> sums = buffer.resize(A.rows, 2 + A.cols);
  fill(sums, 0);
  const int stored = task.terms->sparse->stored_mode();
  task.terms->sparse->rows(stored).for_each_entry([&](Index row, Index col, S y) {
    sums(stored == samples ? row : col, 1) += square(scale * y);
  });
  assign(sums.col(0), sums.col(1));
  for (Index r = 0; r < A.cols; ++r) {
    for (Index i = 0; i < A.rows; ++i)
      sums(i, 0) -= sums(i, 2 + r) = static_cast<double>(A(i, r)) * (M(i, r) + D(i, r));
  }
  return diagnostics_from(sums);
}

}  // namespace detail

/// Measures a Tucker1, CP or Tucker model against the observed entries of its data, in one pass.
/// Whatever the loss, the measures are of squares.
template <Model M, Input Data>
  requires std::same_as<InputScalar<Data>, typename M::Scalar>
Diagnostics diagnose(const M& model, const Data& Y, int threads = 0) {
  using S = M::Scalar;
  detail::Task<S> task = detail::stated(model, Y, threads);
  if (task.is_sparse())
    return detail::diagnose_sparse<S>(task, [&](FactorId id) { return model.factor(id); });
  detail::MatrixBuffer<S> weights;
  detail::MatrixBuffer<S> sources;
  return detail::diagnose_dense<S>(task, detail::matrix_argument(model.factor(mode(0)), weights),
                                   detail::sources_of<M, S>(model, task.data, sources));
}

}  // namespace btd

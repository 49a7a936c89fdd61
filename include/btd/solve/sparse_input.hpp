#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <vector>

#include "btd/models/sparse_subproblems.hpp"
#include "btd/solve/survey.hpp"

// Brings users' sparse data into the solver's form: in place, where it is a matrix in order.

namespace btd::detail {

template <class T>
concept EigenSparse = requires(const T& Y) {
  Y.outerIndexPtr();
  Y.innerIndexPtr();
  Y.valuePtr();
} && Real<typename T::Scalar>;

/// A matrix by rows, and the mode that they run along.
template <Real S>
struct SparseMatrixView {
  kernels::CompressedRows<S> rows;
  int mode;
};

template <EigenSparse T, Real S = T::Scalar>
SparseMatrixView<S> sparse_matrix(const T& Y) {
  using Rows = kernels::CompressedRows<S>;
  const int mode = T::IsRowMajor ? 0 : 1;
  const auto* const starts = Y.outerIndexPtr();
  if constexpr (std::is_same_v<typename T::StorageIndex, Coordinate>) {
    if (Y.isCompressed() && starts[0] == 0) {
      Rows viewed(Y.innerSize(), {starts, starts + Y.outerSize() + 1}, Y.innerIndexPtr(),
                  Y.valuePtr());
      if (viewed.is_ordered()) return {std::move(viewed), mode};
    }
  }
  return {Rows::sorted(Y.outerSize(), Y.innerSize(),
                       [&](const auto& visit) {
                         for (Index outer = 0; outer < Y.outerSize(); ++outer) {
                           for (typename T::InnerIterator entry(Y, outer); entry; ++entry)
                             visit(outer, entry.index(), entry.value());
                         }
                       }),
          mode};
}

/// Of a higher order, the modes after the first are flattened.
template <Real S>
SparseMatrixView<S> sparse_matrix(const SparseTensor<S>& Y) {
  using Rows = kernels::CompressedRows<S>;
  for (int mode = 0; mode < 2 && Y.order() == 2; ++mode) {
    const std::span<const Coordinate> outer = Y.coordinates(mode);
    if (!std::is_sorted(outer.begin(), outer.end())) continue;
    std::vector<Index> starts(static_cast<std::size_t>(Y.shape()[mode] + 1));
    auto next = outer.begin();
    for (Index row = 0; row < Y.shape()[mode]; ++row)
      at(starts, row + 1) = (next = std::upper_bound(next, outer.end(), row)) - outer.begin();
    Rows viewed(Y.shape()[1 - mode], std::move(starts), Y.coordinates(1 - mode).data(),
                Y.values().data());
    if (viewed.is_ordered()) return {std::move(viewed), mode};
  }
  const Index width = Y.shape().with(0, 1).count();
  if (width > std::numeric_limits<Coordinate>::max()) {
    refuse("Tucker1's core would have ", width,
           " entries for each source of this sparse data: use CP or Tucker");
  }
  const std::vector<Index> fibres =
      Y.order() > 2 ? SparseData<S>::fibres_of(Y, 0) : std::vector<Index>();
  return {Rows::sorted(Y.shape()[0], width,
                       [&](const auto& visit) {
                         for (std::size_t k = 0; k < Y.values().size(); ++k) {
                           visit(Y.coordinates(0)[k],
                                 fibres.empty() ? Y.coordinates(1)[k] : fibres[k], Y.values()[k]);
                         }
                       }),
          0};
}

template <Real S>
std::unique_ptr<Subproblems<S>> sparse_subproblems(std::unique_ptr<Subproblems<S>> dense,
                                                   const SparseData<S>& data) {
  return std::make_unique<SparseSubproblems<S>>(std::move(dense), data);
}

/// The position of the entry at `index` along a mode, in a fibre counted in column-major order.
inline Shape position_in_fibre(const Shape& shape, int mode, Index index, Index fibre) {
  Shape position = shape.with(mode, index);
  for (int d = 0; d < shape.order(); ++d) {
    if (d != mode) position[d] = std::exchange(fibre, fibre / shape[d]) % shape[d];
  }
  return position;
}

/// Puts sparse data in the terms. Tucker-1 `flattens` it to a matrix with the samples last.
template <Real S, class Sparse>
Magnitude state_sparse(const Sparse& Y, const Shape& shape, bool flattens, Threads threads,
                       ObjectiveTerms<S>& terms) {
  int mode = 0;
  if (flattens || shape.order() == 2) {
    SparseMatrixView<S> matrix = sparse_matrix(Y);
    mode = matrix.mode;
    terms.sparse =
        std::make_shared<SparseData<S>>(std::move(matrix.rows), flattens ? 1 - mode : mode);
  } else if constexpr (!EigenSparse<Sparse>) {
    terms.sparse = std::make_shared<SparseData<S>>(Y);
  }
  terms.sparsify = &sparse_subproblems<S>;
  const Fibres fibres = terms.sparse->fibres(terms.sparse->stored_mode());
  if (terms.sparse->nonzeros().size() > 500'000) ThreadLedger::of_this_thread().expect_much_work();
  const double squared = survey_sparse(terms, shape, threads, [&](Index row, Index col) {
    return position_in_fibre(shape, mode, row, fibres[col]);
  });
  return Magnitude::of<S>(terms.sparse->nonzeros(), threads, squared);
}

}  // namespace btd::detail

#pragma once

#include <vector>

#include "btd/core/factor_id.hpp"
#include "btd/core/matrix_ref.hpp"
#include "btd/core/team.hpp"

namespace btd {

/// While it is being fitted, every factor is a column-major matrix with one column per component.
/// A layout maps that matrix to the tensor that the user sees.
struct FactorLayout {
  FactorId id;
  Shape shape;
  int component_mode = 1;
  Shape strides;

  /// Where a team shares the factor's rows, the shape and strides are of this process's part.
  detail::Slab slab = {};
  StorageOrder storage = StorageOrder::column_major;

  static FactorLayout matrix(FactorId id, Index rows, Index components, detail::Slab slab = {}) {
    return {id, {rows, components}, 1, {1, rows}, slab};
  }

  /// Components along mode 0; the other modes form the rows, in the given order.
  static FactorLayout tensor(FactorId id, const Shape& shape, StorageOrder storage,
                             detail::Slab slab = {}) {
    const Shape slice = shape.with(0, 1);
    return {id, shape, 0, dense_strides(slice, storage).with(0, slice.count()), slab, storage};
  }

  [[nodiscard]] Index components() const { return shape[component_mode]; }
  [[nodiscard]] Index rows() const { return strides[component_mode]; }

  /// The layout that one process would have. Choices of method go by it, so that every process
  /// makes the same, and makes those of a single one.
  [[nodiscard, gnu::noinline]] FactorLayout whole() const {
    if (slab.team == nullptr) return *this;
    const Shape sizes = slab.whole_shape(shape);
    return id.is_core() ? tensor(id, sizes, storage) : matrix(id, sizes[0], sizes[1]);
  }

  /// A sum over the factor's rows, from this process's share of it.
  [[nodiscard]] double total(double share) const { return detail::total(slab.team, share); }

  /// The fewest consecutive rows that hold whole groups along `modes`.
  [[nodiscard]] Index rows_spanned_by(ModeSet modes) const {
    if (slab.cuts(modes)) return rows();
    Index span = 1;
    for (int mode = 0; mode < shape.order(); ++mode) {
      if (mode != component_mode && modes.contains(mode) && shape[mode] > 1) {
        span = std::max(span, strides[mode] * shape[mode]);
      }
    }
    return span;
  }

  /// The consecutive rows that lie in different groups along `modes`.
  [[nodiscard]] Index rows_before(ModeSet modes) const {
    Index least = rows();
    for (int mode = 0; mode < shape.order(); ++mode) {
      if (modes.contains(mode) && shape[mode] > 1) least = std::min(least, strides[mode]);
    }
    return least;
  }

  /// The layout of `count` of those rows from each run of them, packed together.
  [[nodiscard]] FactorLayout with_rows_before(ModeSet modes, Index count) const {
    const Index across = rows_before(modes);
    FactorLayout packed = *this;
    for (int mode = 0; mode < shape.order(); ++mode) {
      if (strides[mode] >= across) {
        packed.strides[mode] = strides[mode] / across * count;
      } else if (shape[mode] > 1) {
        packed.shape[mode] = strides[mode] == 1 ? count : 1;
      }
    }
    return packed;
  }

  /// Some rows and columns of the matrix, as a tensor with the factor's modes. If the rows hold
  /// whole groups along some modes, those modes keep their size.
  template <RealElement T>
  [[nodiscard, gnu::noinline]] TensorRef<T> tensor_of(MatrixRef<T> piece) const {
    Shape sizes = shape.with(component_mode, piece.cols);
    if (piece.rows != rows()) {
      Index left = piece.rows;
      for (const Index listed : detail::modes_by_stride(strides)) {
        const int mode = static_cast<int>(listed);
        if (mode == component_mode) continue;
        if (left % sizes[mode] != 0) sizes[mode] = left;
        left /= sizes[mode];
      }
    }
    return {piece.data, sizes, strides.with(component_mode, piece.stride)};
  }
};

/// One mode of one factor.
struct FactorMode {
  int factor;
  int mode;
};

/// The factor modes that share a component index. Scale can move between them, and they can be
/// reordered together, without changing the model's tensor.
using Link = std::vector<FactorMode>;

}  // namespace btd

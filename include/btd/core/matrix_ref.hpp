#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <type_traits>

#include "btd/core/buffer.hpp"
#include "btd/core/tensor_ref.hpp"

namespace btd {

template <Real S>
using Matrix = Eigen::Matrix<S, Eigen::Dynamic, Eigen::Dynamic>;

/// A column-major matrix in someone else's memory. The kernels work on these.
template <RealElement T>
struct MatrixRef {
  using Scalar = std::remove_const_t<T>;

  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = rows;  ///< From one column to the next.

  operator MatrixRef<const T>() const { return {data, rows, cols, stride}; }

  T& operator()(Index row, Index col) const { return data[row + col * stride]; }

  [[nodiscard]] MatrixRef middle_rows(Index first, Index count) const {
    return {data + first, count, cols, stride};
  }
  [[nodiscard]] MatrixRef middle_cols(Index first, Index count) const {
    return {data + first * stride, rows, count, stride};
  }

  /// All entries as one column, for a matrix without gaps.
  [[nodiscard]] MatrixRef flat() const { return {data, rows * cols, 1}; }

  [[nodiscard]] MatrixRef col(Index index) const { return middle_cols(index, 1); }

  /// The whole, as an Eigen matrix.
  [[nodiscard]] auto eigen() const {
    using Plain = std::conditional_t<std::is_const_v<T>, const Matrix<Scalar>, Matrix<Scalar>>;
    return Eigen::Map<Plain, 0, Eigen::OuterStride<>>(data, rows, cols,
                                                      Eigen::OuterStride<>(stride));
  }

  [[nodiscard]] TensorRef<T> tensor() const { return {data, {rows, cols}, Shape{1, stride}}; }
};

/// A read-only MatrixRef parameter that a writable one converts to, as it does not deduce S.
template <Real S>
using MatrixIn = std::type_identity_t<MatrixRef<const S>>;

namespace detail {

/// An owning matrix that keeps its memory when resized.
template <Real S>
class MatrixBuffer {
 public:
  /// The contents are undefined after a change of size.
  MatrixRef<S> resize(Index rows, Index cols) {
    ref_ = {storage_.reserve(rows * cols), rows, cols};
    return ref_;
  }
  [[nodiscard]] MatrixRef<S> ref() const { return ref_; }

 private:
  Buffer<S> storage_;
  MatrixRef<S> ref_;
};

template <Real S, class Tag>
MatrixRef<S> scratch_matrix(Index rows, Index cols) {
  return {thread_scratch<S, Tag>(rows * cols), rows, cols};
}

template <RealElement From, Real To>
[[gnu::noinline]] void assign(MatrixRef<To> to, MatrixRef<From> from) {
  for (Index c = 0; c < to.cols; ++c) {
    const From* source = &from(0, c);
    if constexpr (std::is_same_v<const From, const To>) {
      std::copy_n(source, to.rows, &to(0, c));
    } else {
      for (Index r = 0; r < to.rows; ++r) to(r, c) = static_cast<To>(source[r]);
    }
  }
}

template <Real S>
[[gnu::noinline]] void fill(MatrixRef<S> x, std::type_identity_t<S> value) {
  for (Index c = 0; c < x.cols; ++c) std::fill_n(&x(0, c), x.rows, value);
}

template <RealElement T>
std::remove_const_t<T> largest_magnitude(MatrixRef<T> x) {
  std::remove_const_t<T> largest = 0;
  for (Index c = 0; c < x.cols; ++c) {
    for (Index r = 0; r < x.rows; ++r) largest = std::max(largest, std::abs(x(r, c)));
  }
  return largest;
}

template <RealElement From, Real To>
[[gnu::noinline]] MatrixRef<To> transpose_into(MatrixBuffer<To>& to, MatrixRef<From> from) {
  const MatrixRef<To> out = to.resize(from.cols, from.rows);
  for (Index c = 0; c < from.cols; ++c) {
    for (Index r = 0; r < from.rows; ++r) out(c, r) = static_cast<To>(from(r, c));
  }
  return out;
}

}  // namespace detail
}  // namespace btd

#pragma once

#include <Eigen/Core>
#include <concepts>
#include <type_traits>
#include <unsupported/Eigen/CXX11/Tensor>
#include <utility>

#include "btd/core/array.hpp"
#include "btd/core/matrix_ref.hpp"

namespace btd {
namespace detail {

template <class T>
using Pointee = std::remove_pointer_t<decltype(std::declval<T&>().data())>;

template <class T>
concept EigenMatrix = requires(T& x) {
  x.rowStride();
  x.colStride();
} && RealElement<Pointee<T>>;

template <class T>
concept EigenTensor = requires(T& x) {
  x.dimensions();
  T::NumIndices;
  T::Layout;
} && RealElement<Pointee<T>>;

}  // namespace detail

/// Views an Eigen Matrix, Array, Map, Ref or block in place.
template <detail::EigenMatrix T>
TensorRef<detail::Pointee<T>> view(T& x) {
  return {x.data(), {x.rows(), x.cols()}, Shape{x.rowStride(), x.colStride()}};
}

/// Views an Eigen Tensor, TensorFixedSize or TensorMap in place.
template <detail::EigenTensor T>
TensorRef<detail::Pointee<T>> view(T& x) {
  Shape shape;
  for (int mode = 0; mode < T::NumIndices; ++mode) {
    shape.push_back(static_cast<Index>(x.dimensions()[static_cast<unsigned>(mode)]));
  }
  const bool row_major = static_cast<int>(T::Layout) == static_cast<int>(Eigen::RowMajor);
  return {x.data(), shape, row_major ? StorageOrder::row_major : StorageOrder::column_major};
}

template <Real S>
TensorRef<S> view(Array<S>& x) {
  return x.view();
}
template <Real S>
TensorRef<const S> view(const Array<S>& x) {
  return x.view();
}
template <RealElement T>
TensorRef<T> view(const TensorRef<T>& x) {
  return x;
}

/// Anything that holds float or double entries in memory. An Eigen expression does not: evaluate
/// it.
template <class T>
concept Viewable = requires(const T& x) { btd::view(x); };

template <Viewable T>
using ScalarOf = decltype(btd::view(std::declval<const T&>()))::Scalar;

/// The order of T if its type tells, or else Eigen::Dynamic.
template <Viewable T>
inline constexpr int order_of = [] {
  if constexpr (detail::EigenTensor<const T>) return static_cast<int>(T::NumIndices);
  return detail::EigenMatrix<const T> ? 2 : Eigen::Dynamic;
}();

template <Viewable T>
TensorRef<const ScalarOf<T>> const_view(const T& x) {
  return btd::view(x);
}

/// An owning tensor: an Eigen::Tensor, or an Array where the order is Eigen::Dynamic.
template <Real S, int Order>
using Tensor =
    std::conditional_t<Order == Eigen::Dynamic, Array<S>, Eigen::Tensor<S, std::max(Order, 1)>>;

/// A tensor of zeros. Only an Array can follow `storage`; an Eigen tensor is column-major.
template <Real S, int Order>
Tensor<S, Order> zero_tensor(const Shape& shape,
                             [[maybe_unused]] StorageOrder storage = StorageOrder::column_major) {
  if constexpr (Order == Eigen::Dynamic) {
    return Array<S>(shape, storage);
  } else {
    if (shape.order() != Order) {
      detail::refuse("shape ", shape, " has order ", shape.order(), ", not ", Order);
    }
    Eigen::array<Index, static_cast<std::size_t>(Order)> sizes{};
    for (int mode = 0; mode < Order; ++mode) detail::at(sizes, mode) = shape[mode];
    Tensor<S, Order> tensor(sizes);
    detail::speed_first_touch(tensor.data(), static_cast<std::size_t>(shape.count()) * sizeof(S));
    std::fill_n(tensor.data(), shape.count(), S{0});
    return tensor;
  }
}

}  // namespace btd

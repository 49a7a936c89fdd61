#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>

#include "btd/core/array.hpp"
#include "btd/core/random.hpp"

// Naive loops over tensors, which share no arithmetic with the library.
namespace btd::test {

template <std::invocable<const Shape&> Visit>
void for_each_position(const Shape& shape, Visit visit) {
  Shape position = Shape::filled(shape.order(), 0);
  for (Index left = shape.count(); left > 0; --left) {
    visit(position);
    for (int d = 0; d < shape.order() && ++position[d] == shape[d]; ++d) position[d] = 0;
  }
}

/// The tensor whose entries are `entry(position)`.
template <Real S = double, std::invocable<const Shape&> Entry>
Array<S> tabulate(const Shape& shape, Entry entry,
                  StorageOrder storage = StorageOrder::column_major) {
  Array<S> x(shape, storage);
  for_each_position(shape, [&](const Shape& at) { x(at) = static_cast<S>(entry(at)); });
  return x;
}

inline Array<double> uniform_tensor(const Shape& shape, Random& random, double low = 0,
                                    double high = 1) {
  return tabulate(shape, [&](const Shape&) { return low + (high - low) * random.uniform(); });
}

/// The same entries in another scalar or storage order.
template <Real To, Real From>
Array<To> stored_as(const Array<From>& x, StorageOrder storage = StorageOrder::column_major) {
  return tabulate<To>(x.shape(), [&](const Shape& at) { return x(at); }, storage);
}

inline Array<double> multiplied(const Array<double>& x, double scale) {
  return tabulate(x.shape(), [&](const Shape& at) { return scale * x(at); });
}

/// |a - b|, which does not overflow or underflow at any scale.
inline double distance(const Array<double>& a, const Array<double>& b) {
  double root = 0;
  for_each_position(a.shape(), [&](const Shape& at) { root = std::hypot(root, a(at) - b(at)); });
  return root;
}

inline double norm(const Array<double>& x) { return distance(x, Array<double>(x.shape())); }

/// |x - reference| / |reference|, or |x| if the reference is zero.
inline double relative_distance(const Array<double>& x, const Array<double>& reference) {
  const double size = norm(reference);
  return distance(x, reference) / (size > 0 ? size : 1);
}

/// X x_mode A
inline Array<double> naive_mode_product(const Array<double>& X, const Array<double>& A, int mode) {
  return tabulate(X.shape().with(mode, A.shape()[0]), [&](const Shape& at) {
    const double* const fibre = &X.view()(at.with(mode, 0));
    const double* const row = &A.view()(at[mode], 0);
    const Index fibre_step = X.view().strides()[mode];
    const Index row_step = A.view().strides()[1];
    double sum = 0;
    for (Index r = 0; r < X.shape()[mode]; ++r) sum += fibre[r * fibre_step] * row[r * row_step];
    return sum;
  });
}

inline constexpr std::array storage_orders{StorageOrder::column_major, StorageOrder::row_major};

}  // namespace btd::test

#pragma once

#include "btd/core/view.hpp"
#include "btd/kernels/resample.hpp"

namespace btd {
namespace detail {

template <Real S>
Array<S> resampled(TensorRef<const S> x, const Shape& shape, double scale, Threads threads) {
  Array<S> compact;
  x = without_gaps(x, compact);
  Array<S> result(shape, x.storage());
  kernels::Resampling<S>(x, result.view()).run(scale, threads);
  return result;
}

}  // namespace detail

/// X on a grid of another shape over the same domain. Each new cell takes the mean of X over its
/// extent, so the mean of the whole stays as it is.
template <Viewable T>
Array<ScalarOf<T>> resample(const T& X, const Shape& shape) {
  const auto x = const_view(X);
  if (x.order() != shape.order() || x.size() == 0 ||
      std::any_of(shape.begin(), shape.end(), [](Index size) { return size < 1; })) {
    detail::refuse("cannot resample a tensor of shape ", x.shape(), " to shape ", shape);
  }
  return detail::resampled(x, shape, 1, detail::Threads());
}

}  // namespace btd

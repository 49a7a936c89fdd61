#pragma once

#include "btd/core/view.hpp"
#include "btd/kernels/resample.hpp"

namespace btd {
namespace detail {

template <Real S>
Array<S> resampled(TensorRef<const S> x, const Shape& shape, double scale, Threads threads) {
  Array<S> result;
  x = without_gaps(x, result);
  const StorageOrder storage = x.storage();
  if (x.shape() == shape) {
    Array<S> same(shape, storage);
    copy(x, same.view(), scale);
    return same;
  }
  // The slowest mode goes first: its runs of memory are the longest.
  for (int step = 0; step < shape.order(); ++step) {
    const int mode = storage == StorageOrder::row_major ? step : shape.order() - 1 - step;
    if (x.shape()[mode] == shape[mode]) continue;
    Array<S> next(x.shape().with(mode, shape[mode]), storage);
    kernels::Resampling(x.shape()[mode], shape[mode])
        .apply(kernels::Unfolding<S>::along(x, mode, static_cast<S>(std::exchange(scale, 1))),
               next.data(), threads);
    result = std::move(next);
    x = result.view();
  }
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

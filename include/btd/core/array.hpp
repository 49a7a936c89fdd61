#pragma once

#include <concepts>
#include <vector>

#include "btd/core/buffer.hpp"
#include "btd/core/tensor_ref.hpp"

namespace btd {

/// An owning tensor whose order is known only at run time. It starts as zeros.
template <Real S>
class Array {
 public:
  using Scalar = S;

  Array() = default;
  explicit Array(const Shape& shape, StorageOrder storage = StorageOrder::column_major)
      : shape_(shape), storage_(storage), values_(static_cast<std::size_t>(shape.count())) {}

  /// A copy.
  template <RealElement T>
  explicit Array(const TensorRef<T>& from, StorageOrder storage = StorageOrder::column_major)
      : Array(from.shape(), storage) {
    copy(from, view());
  }

  [[nodiscard]] TensorRef<S> view() { return {data(), shape_, storage_}; }
  [[nodiscard]] TensorRef<const S> view() const { return {data(), shape_, storage_}; }
  [[nodiscard]] S* data() { return values_.data(); }
  [[nodiscard]] const S* data() const { return values_.data(); }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] StorageOrder storage() const { return storage_; }
  [[nodiscard]] int order() const { return shape_.order(); }
  [[nodiscard]] Index size() const { return static_cast<Index>(values_.size()); }

  S& operator()(const Shape& position) { return view()(position); }
  S operator()(const Shape& position) const { return view()(position); }

  template <std::integral... Indices>
  S& operator()(Indices... position) {
    return view()(position...);
  }
  template <std::integral... Indices>
  S operator()(Indices... position) const {
    return view()(position...);
  }

 private:
  Shape shape_;
  StorageOrder storage_ = StorageOrder::column_major;
  std::vector<S, detail::AlignedAllocator<S>> values_;
};

namespace detail {

/// x itself if it is row-major or column-major, and else a copy in `spare`.
template <Real S>
TensorRef<const S> without_gaps(const TensorRef<const S>& x, Array<S>& spare) {
  if (x.is_dense(StorageOrder::column_major) || x.is_dense(StorageOrder::row_major)) return x;
  spare = Array<S>(x);
  return spare.view();
}

}  // namespace detail
}  // namespace btd

#pragma once

#include <concepts>
#include <cstring>
#include <type_traits>
#include <utility>

#include "btd/core/shape.hpp"

namespace btd {

/// A tensor in someone else's memory: a pointer, and a size and a stride per mode.
template <RealElement T>
class TensorRef {
 public:
  using Scalar = std::remove_const_t<T>;

  TensorRef() = default;
  TensorRef(T* data, const Shape& shape, const Shape& strides)
      : data_(data), shape_(shape), strides_(strides) {}
  TensorRef(T* data, const Shape& shape, StorageOrder storage = StorageOrder::column_major)
      : TensorRef(data, shape, dense_strides(shape, storage)) {}

  operator TensorRef<const T>() const { return {data_, shape_, strides_}; }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Shape& strides() const { return strides_; }
  [[nodiscard]] int order() const { return shape_.order(); }
  [[nodiscard]] Index size() const { return shape_.count(); }

  T& operator()(const Shape& position) const {
    Index offset = 0;
    for (int mode = 0; mode < order(); ++mode) offset += position[mode] * strides_[mode];
    return data_[offset];
  }

  template <std::integral... Indices>
  T& operator()(Indices... position) const {
    return (*this)(Shape{static_cast<Index>(position)...});
  }

  /// The entries whose index along `mode` lies in [first, first + count).
  [[nodiscard, gnu::noinline]] TensorRef slice(int mode, Index first, Index count = 1) const {
    return {data_ + first * strides_[mode], shape_.with(mode, count), strides_};
  }

  /// Whether the entries follow each other without gaps in the given order.
  [[nodiscard, gnu::noinline]] bool is_dense(StorageOrder storage) const {
    const Shape dense = dense_strides(shape_, storage);
    for (int mode = 0; mode < order(); ++mode) {
      if (shape_[mode] > 1 && strides_[mode] != dense[mode]) return false;
    }
    return true;
  }

  /// The order in which the entries lie, or are best copied.
  [[nodiscard]] StorageOrder storage() const {
    return is_dense(StorageOrder::row_major) && !is_dense(StorageOrder::column_major)
               ? StorageOrder::row_major
               : StorageOrder::column_major;
  }

 private:
  T* data_ = nullptr;
  Shape shape_;
  Shape strides_;
};

namespace detail {

/// Steps `position` to the next one in column-major order; false once it has wrapped around.
[[gnu::noinline]] inline bool advance(Shape& position, const Shape& shape) {
  for (int mode = 0; mode < shape.order(); ++mode) {
    if (++position[mode] < shape[mode]) return true;
    position[mode] = 0;
  }
  return false;
}

/// The modes from the smallest stride to the largest.
[[gnu::noinline]] inline Shape modes_by_stride(const Shape& strides) {
  Shape modes;
  for (int mode = 0; mode < strides.order(); ++mode) {
    modes.push_back(mode);
    for (int k = mode; k > 0 && strides[static_cast<int>(modes[k - 1])] > strides[mode]; --k) {
      std::swap(modes[k - 1], modes[k]);
    }
  }
  return modes;
}

/// Nested loops over some of a tensor's modes, innermost first. Loops that continue each other in
/// memory are merged, so a dense range is always one loop.
struct Loops {
  Shape sizes;
  Shape strides;

  void add(Index size, Index stride) {
    if (size == 1) return;
    const int last = sizes.order() - 1;
    if (last >= 0 && sizes[last] * strides[last] == stride) {
      sizes[last] *= size;
    } else {
      sizes.push_back(size);
      strides.push_back(stride);
    }
  }

  /// Removes the innermost loop, and returns its size and stride.
  [[gnu::noinline]] std::pair<Index, Index> take_innermost() {
    if (sizes.order() == 0) return {1, 1};
    const std::pair innermost{sizes[0], strides[0]};
    sizes = Shape(sizes.begin() + 1, sizes.end());
    strides = Shape(strides.begin() + 1, strides.end());
    return innermost;
  }

  template <std::invocable<Index> Visit>
  void for_each_offset(Visit visit) const {
    std::array<Index, max_order> position{};
    for (Index offset = 0, left = sizes.count(); left > 0; --left) {
      visit(offset);
      for (int loop = 0; loop < sizes.order(); ++loop) {
        offset += strides[loop];
        if (++at(position, loop) < sizes[loop]) break;
        at(position, loop) = 0;
        offset -= sizes[loop] * strides[loop];
      }
    }
  }
};

/// Loops over `modes`, in memory order or else with the lowest mode innermost.
[[gnu::noinline]] inline Loops loops_over(const Shape& shape, const Shape& strides, ModeSet modes,
                                          bool memory_order) {
  const Shape sorted = modes_by_stride(strides);
  Loops loops;
  for (int k = 0; k < shape.order(); ++k) {
    const int mode = memory_order ? static_cast<int>(sorted[k]) : k;
    if (modes.contains(mode)) loops.add(shape[mode], strides[mode]);
  }
  return loops;
}

/// Two tensors of one shape, as matching lines. Modes that continue each other in both are merged,
/// and the lines run along the longest, so that stepping between them costs little.
struct PairedLines {
  [[gnu::noinline]] PairedLines(const Shape& shape, const Shape& from, const Shape& to)
      : sizes{1}, from_strides{1}, to_strides{1} {
    for (const Index listed : modes_by_stride(to)) {
      const int mode = static_cast<int>(listed);
      const int last = sizes.order() - 1;
      if (shape[mode] == 1 || (sizes[last] * from_strides[last] == from[mode] &&
                               sizes[last] * to_strides[last] == to[mode])) {
        sizes[last] *= shape[mode];
      } else if (sizes[last] == 1) {
        sizes[last] = shape[mode];
        from_strides[last] = from[mode];
        to_strides[last] = to[mode];
      } else {
        sizes.push_back(shape[mode]);
        from_strides.push_back(from[mode]);
        to_strides.push_back(to[mode]);
      }
    }
    const int along =
        sizes[0] >= 32
            ? 0
            : static_cast<int>(std::max_element(sizes.begin(), sizes.end()) - sizes.begin());
    length = std::exchange(sizes[along], 1);
    from_step = from_strides[along];
    to_step = to_strides[along];
  }

  Shape sizes;  ///< Of the loops over the lines.
  Shape from_strides;
  Shape to_strides;
  Index length;
  Index from_step;
  Index to_step;
};

}  // namespace detail

/// Calls `visit(entry)` on every entry, in memory order.
template <RealElement T, std::invocable<T&> Visit>
void for_each_entry(const TensorRef<T>& x, Visit visit) {
  detail::Loops outer = detail::loops_over(x.shape(), x.strides(), ModeSet::all(), true);
  const std::pair<Index, Index> inner = outer.take_innermost();
  outer.for_each_offset([&](Index offset) {
    T* entry = x.data() + offset;
    for (Index k = 0; k < inner.first; ++k) visit(entry[k * inner.second]);
  });
}

/// to = scale * from, for tensors of one shape and any strides.
template <RealElement From, Real To>
[[gnu::noinline]] void copy(const TensorRef<From>& from, const TensorRef<To>& to,
                            double scale = 1) {
  if (from.shape() != to.shape()) {
    detail::refuse("cannot copy a tensor of shape ", from.shape(), " to one of shape ", to.shape());
  }
  if (to.size() == 0) return;
  const detail::PairedLines lines(to.shape(), from.strides(), to.strides());
  const Index length = lines.length;
  const Index from_step = lines.from_step;
  const Index to_step = lines.to_step;
  const bool verbatim =
      std::is_same_v<const From, const To> && scale == 1 && from_step == 1 && to_step == 1;
  const TensorRef<From> sources(from.data(), lines.sizes, lines.from_strides);
  const TensorRef<To> targets(to.data(), lines.sizes, lines.to_strides);
  Shape position = Shape::filled(lines.sizes.order(), 0);
  for (bool more = true; more; more = detail::advance(position, lines.sizes)) {
    const From* const source = &sources(position);
    To* const target = &targets(position);
    if (verbatim) std::memmove(target, source, static_cast<std::size_t>(length) * sizeof(To));
    for (Index k = 0; k < length && !verbatim; ++k) {
      target[k * to_step] = static_cast<To>(scale * static_cast<double>(source[k * from_step]));
    }
  }
}

}  // namespace btd

#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>

#include "btd/core/array.hpp"
#include "btd/core/matrix_ref.hpp"
#include "btd/core/team.hpp"
#include "btd/core/tensor_ref.hpp"

namespace btd::detail {

/// Entries that are stored as another type, and become S a tile at a time. Empty if there is
/// nothing to convert.
template <Real S>
struct Decoder {
  const std::byte* stored = nullptr;
  void (*convert)(const std::byte* stored, Index offset, Index stride, MatrixRef<S> to) = nullptr;

  explicit operator bool() const { return convert != nullptr; }

  /// to(r, c) = entry offset + r + c * stride
  void operator()(Index offset, Index stride, MatrixRef<S> to) const {
    convert(stored, offset, stride, to);
  }
};

/// The dense data of a fit, as this process sees it. It has no gaps. With a decoder, the TensorRef
/// gives only the shape and the strides.
template <Real S>
struct DataRef : TensorRef<const S> {
  Decoder<S> decoder;
  Slab slab;

  DataRef() = default;
  DataRef(const TensorRef<S>& values) : TensorRef<const S>(values) {}
  DataRef(const TensorRef<const S>& values, Decoder<S> through = {}, Slab part = {})
      : TensorRef<const S>(values), decoder(through), slab(part) {}

  [[nodiscard]] Shape whole_shape() const { return slab.whole_shape(this->shape()); }
  [[nodiscard]] Index whole_size() const { return whole_shape().count(); }

  /// Consecutive entries: in place, or else where they last until this thread's next call.
  [[nodiscard, gnu::noinline]] const S* run(Index first, Index count) const {
    if (!decoder) return this->data() + first;
    const MatrixRef<S> decoded = scratch_matrix<S, DataRef>(count, 1);
    decoder(first, count, decoded);
    return decoded.data;
  }

  [[nodiscard]] Index offset_of(const Shape& position) const {
    Index offset = 0;
    for (int d = 0; d < position.order(); ++d) offset += position[d] * this->strides()[d];
    return offset;
  }

  /// Calls `visit(offset, value)` on every entry, in memory order.
  template <std::invocable<Index, S> Visit>
  void for_each_value(Visit visit) const {
    constexpr Index longest = 4096;
    for (Index first = 0, size = this->size(); first < size; first += longest) {
      const Index count = std::min(longest, size - first);
      const S* const values = run(first, count);
      for (Index k = 0; k < count; ++k) visit(first + k, values[k]);
    }
  }

  /// All the entries: in place, or else in `spare`.
  [[nodiscard]] TensorRef<const S> in_memory(Array<S>& spare) const {
    if (!decoder) return *this;
    spare = Array<S>(this->shape(), this->storage());
    decoder(0, spare.size(), {spare.data(), spare.size(), 1});
    return spare.view();
  }
};

}  // namespace btd::detail

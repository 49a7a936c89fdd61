#pragma once

#include <algorithm>
#include <cstdint>

#include "btd/core/matrix_ref.hpp"

namespace btd::kernels {

/// Walks through a matrix that will be needed next, a little on each turn of an inner loop, so that
/// memory and arithmetic work at the same time. It never reads, so it may point past the data.
class Prefetch {
 public:
  /// Covers `ahead` in this many calls of `step`, or as much of it as four cache lines a call can.
  template <Real S>
  [[gnu::always_inline]] Prefetch(MatrixRef<const S> ahead, Index calls)
      : next_(reinterpret_cast<std::uintptr_t>(ahead.data)) {
    const bool dense = ahead.stride == ahead.rows;
    const Index column = ahead.rows * Index{sizeof(S)};
    run_ = static_cast<std::uintptr_t>(dense ? column * ahead.cols : column + line);
    stride_ = static_cast<std::uintptr_t>(ahead.stride * Index{sizeof(S)});
    end_ = next_ + run_ + (dense ? ~std::uintptr_t{0} / 4 : 0);
    if (ahead.data == nullptr) return;
    const Index bytes = (dense ? column : column + line) * ahead.cols;
    pace_ = static_cast<std::uintptr_t>(std::min(detail::divide_up(bytes, calls), 4 * line));
  }

  [[gnu::always_inline]] void step() {
    if (pace_ == 0) return;
    fetch(0);
    if (pace_ > line) {
      fetch(1);
      if (pace_ > 2 * line) {
        fetch(2);
        fetch(3);
      }
    }
    next_ += pace_;
    if (__builtin_expect(static_cast<long>(next_ >= end_), 0) != 0) {
      asm volatile("");  // Keeps this a branch: conditional moves would cost on every call.
      end_ += stride_;
      next_ = end_ - run_;
    }
  }

 private:
  static constexpr Index line = 64;

  [[gnu::always_inline]] void fetch(std::uintptr_t lines) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
    __builtin_prefetch(reinterpret_cast<const void*>(next_ + lines * line), 0, 2);
  }

  std::uintptr_t next_;
  std::uintptr_t end_;
  std::uintptr_t run_;
  std::uintptr_t stride_;
  std::uintptr_t pace_ = 0;
};

}  // namespace btd::kernels

#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>

#include "btd/core/matrix_ref.hpp"
#include "btd/kernels/simd.hpp"

namespace btd::kernels {

/// to(r, c) = the Stored entry at r + c * stride, which need not be aligned.
template <class Stored, bool Swapped, Real S>
struct Decode {
  const std::byte* stored;
  Index stride;
  MatrixRef<S> to;

  template <int Bytes>
  [[gnu::always_inline]] void run() const {
    // Compilers turn a loop of fixed length into vector code, even at -O2.
    constexpr Index block = 32;
    constexpr Index size = sizeof(Stored);
    const Decode own = *this;
    for (Index c = 0; c < own.to.cols; ++c) {
      const std::byte* const from = own.stored + c * own.stride * size;
      S* const out = &own.to(0, c);
      Index r = 0;
      for (; r + block <= own.to.rows; r += block) {
        // The next tile follows in each column, which is too short a run for the hardware to see.
        __builtin_prefetch(from + (r + std::min(own.to.rows, own.stride - own.to.rows)) * size, 0,
                           2);
        convert<block>(from + r * size, out + r);
      }
      for (; r < own.to.rows; ++r) convert<1>(from + r * size, out + r);
    }
  }

 private:
  template <Index Count>
  [[gnu::always_inline]] static void convert(const std::byte* __restrict from, S* __restrict out) {
    for (Index k = 0; k < Count; ++k) {
      Stored entry;
      if constexpr (Swapped) {
        std::array<std::byte, sizeof(Stored)> bytes;
        std::reverse_copy(from + k * sizeof(Stored), from + (k + 1) * sizeof(Stored),
                          bytes.begin());
        entry = std::bit_cast<Stored>(bytes);
      } else {
        std::memcpy(static_cast<void*>(&entry), from + k * sizeof(Stored), sizeof(Stored));
      }
      out[k] = static_cast<S>(entry);
    }
  }
};

/// The function of a Decoder. Only the usual types repay a copy for each instruction set.
template <class Stored, bool Swapped, Real S>
void decode(const std::byte* stored, Index offset, Index stride, MatrixRef<S> to) {
  if (stride == to.rows && to.stride == to.rows) to = to.flat();
  const Decode<Stored, Swapped, S> kernel{stored + offset * Index{sizeof(Stored)},
                                          std::max(stride, to.cols > 1 ? 0 : to.rows), to};
  if constexpr (std::is_integral_v<Stored> && sizeof(Stored) <= 4 && !Swapped) {
    dispatch(kernel);
  } else {
    run_baseline(kernel);
  }
}

}  // namespace btd::kernels

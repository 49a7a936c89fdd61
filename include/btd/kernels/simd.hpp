#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "btd/core/shape.hpp"
#include "btd/kernels/select.hpp"

namespace btd {

/// The values are the bytes in a vector register.
enum class InstructionSet : std::uint8_t { baseline = 16, avx2 = 32, avx512 = 64 };

constexpr std::string_view name(InstructionSet set) {
  if (set == InstructionSet::avx512) return "AVX-512";
  return set == InstructionSet::avx2 ? "AVX2" : "baseline";
}

/// The widest instruction set that this processor runs.
inline InstructionSet supported_instruction_set() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    return InstructionSet::avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

namespace kernels {

inline std::atomic<InstructionSet>& chosen_instruction_set() {
  static std::atomic<InstructionSet> chosen{supported_instruction_set()};
  return chosen;
}

}  // namespace kernels

/// The instruction set that the kernels use.
inline InstructionSet instruction_set() {
  return kernels::chosen_instruction_set().load(std::memory_order_relaxed);
}

/// Keeps the kernels, in the whole process, to `widest` or below.
inline void limit_instruction_set(InstructionSet widest) {
  kernels::chosen_instruction_set() = std::min(widest, supported_instruction_set());
}

namespace kernels {

/// A compiler vector of `Bytes` bytes. Vectors pass by reference only: by value, their calling
/// convention would depend on the instruction set.
template <Real S, int Bytes>
struct Simd {
  using Vector [[gnu::vector_size(Bytes)]] = S;
  static constexpr Index width = Bytes / Index{sizeof(S)};

  // Not `packed`, which GCC may forget when it merges two loads.
  using Loose [[gnu::vector_size(Bytes), gnu::aligned(sizeof(S)), gnu::may_alias]] = S;
  struct [[gnu::may_alias]] Unaligned {
    Loose lanes;
  };

  [[gnu::always_inline]] static Unaligned& at(S* address) {
    return *reinterpret_cast<Unaligned*>(address);
  }
  [[gnu::always_inline]] static const Unaligned& at(const S* address) {
    return *reinterpret_cast<const Unaligned*>(address);
  }

  /// Zeros in the first `count` lanes and ones in the rest.
  [[gnu::always_inline]] static const Unaligned& skip_first(Index count) {
    static constexpr S ramp[32] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                                   1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    return at(ramp + 16 - count);
  }

  /// The sum of the lanes.
  [[gnu::always_inline]] static S sum(const Vector& vector) {
    if constexpr (width == 2) {
      return vector[0] + vector[1];
    } else if constexpr (Bytes == 16) {
      return (vector[0] + vector[2]) + (vector[1] + vector[3]);
    } else {
      using Half = Simd<S, Bytes / 2>;
      const Vector whole = vector;
      typename Half::Vector halves[2];
      std::memcpy(&halves, &whole, Bytes);
      return Half::sum(halves[0] + halves[1]);
    }
  }

  /// totals[k] = the sum of the lanes of vectors[k], for four vectors at once.
  [[gnu::always_inline]] static void sum_four(S* totals, const Vector* vectors) {
    if constexpr (width == 2) {
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) totals[k] = sum(vectors[k]);
    } else {
      constexpr auto lanes = std::make_index_sequence<static_cast<std::size_t>(width)>();
      Vector low;
      Vector high;
      add_neighbours<1>(low, vectors[0], vectors[1], lanes);
      add_neighbours<1>(high, vectors[2], vectors[3], lanes);
      add_neighbours<2>(low, low, high, lanes);
      fold_to_four(totals, low);
    }
  }

  /// Lane k holds a sum of two lanes `Gap` apart: of x if k / Gap is even, and else of y.
  template <std::size_t Gap, std::size_t... K>
  [[gnu::always_inline]] static void add_neighbours(Vector& out, const Vector& x, const Vector& y,
                                                    std::index_sequence<K...> /*lanes*/) {
    out = __builtin_shufflevector(x, y, ((K & Gap) == 0 ? K : K - Gap + sizeof...(K))...) +
          __builtin_shufflevector(x, y, ((K & Gap) == 0 ? K + Gap : K + sizeof...(K))...);
  }

  [[gnu::always_inline]] static void fold_to_four(S* totals, const Vector& vector) {
    if constexpr (width == 4) {
      at(totals).lanes = vector;
    } else {
      using Half = Simd<S, Bytes / 2>;
      const Vector whole = vector;
      typename Half::Vector halves[2];
      std::memcpy(&halves, &whole, Bytes);
      Half::fold_to_four(totals, halves[0] + halves[1]);
    }
  }

  [[gnu::always_inline]] static S largest(const Vector& vector) {
    S result = vector[0];
    for (int lane = 1; lane < width; ++lane) result = vector[lane] > result ? vector[lane] : result;
    return result;
  }

  /// Copies `count` values and fills up to `room` with `padding`.
  template <Index room>
  [[gnu::always_inline]] static void pack(S* to, const S* from, Index count, S padding = 0) {
    if (count == room) {
#pragma GCC unroll 8
      for (Index k = 0; k < room; k += width) at(to + k).lanes = at(from + k).lanes;
    } else {
      for (Index k = 0; k < room; ++k) to[k] = k < count ? from[k] : padding;
    }
  }

  /// Copies back the first `count` of `room` values.
  template <Index room>
  [[gnu::always_inline]] static void unpack(S* to, const S* from, Index count) {
    if (count == room) {
      pack<room>(to, from, room);
    } else {
      for (Index k = 0; k < count; ++k) to[k] = from[k];
    }
  }
};

// A kernel is a struct of arguments with one always-inlined `run<Bytes>()`. Inlining it into these
// wrappers compiles the same source for each instruction set, whatever flags the user passes.
#ifdef __x86_64__
template <class Kernel>
[[gnu::target("avx512f,avx512dq,avx2,fma"), gnu::noinline]] auto run_avx512(const Kernel& kernel) {
  return kernel.template run<64>();
}

template <class Kernel>
[[gnu::target("avx2,fma"), gnu::noinline]] auto run_avx2(const Kernel& kernel) {
  return kernel.template run<32>();
}
#endif

template <class Kernel>
[[gnu::noinline]] auto run_baseline(const Kernel& kernel) {
  return kernel.template run<16>();
}

/// For a kernel that another calls, on the caller's vectors.
template <int Bytes, class Kernel>
[[gnu::always_inline]] inline auto run_at(const Kernel& kernel) {
#ifdef __x86_64__
  if constexpr (Bytes == 64) return run_avx512(kernel);
  if constexpr (Bytes == 32) return run_avx2(kernel);
#endif
  if constexpr (Bytes == 16) return run_baseline(kernel);
}

/// Runs a kernel with the widest vectors that the processor has and that fit in `most_bytes`.
template <class Kernel>
auto dispatch(const Kernel& kernel, [[maybe_unused]] Index most_bytes = 64) {
#ifdef __x86_64__
  const Index bytes = std::min(static_cast<Index>(instruction_set()), most_bytes);
  if (bytes >= 64) return run_avx512(kernel);
  if (bytes >= 32) return run_avx2(kernel);
#endif
  return run_baseline(kernel);
}

/// Row counts that are multiples of this leave no kernel a partial register block.
inline constexpr Index row_block = 96;

}  // namespace kernels
}  // namespace btd

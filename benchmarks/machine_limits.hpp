#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

#include "btd/core/parallel.hpp"
#include "btd/kernels/simd.hpp"
#include "workloads.hpp"

// How fast this machine can read memory and multiply, in the instruction set that btd uses on it.
namespace btd::bench {

/// Enough independent sums to hide an instruction's latency, and few enough for 16 registers.
inline constexpr int chains = 12;

/// Adds up an array, as several streams at once: one alone does not fill the memory's bandwidth.
template <Real S>
struct ReadKernel {
  const S* data;
  Index count;
  Index streams;

  template <int Bytes>
  [[gnu::always_inline]] S run() const {
    using V = kernels::Simd<S, Bytes>;
    constexpr Index step = 4 * V::width;
    const Index length = count / (streams * step) * step;
    typename V::Vector sums[4] = {};
    for (Index k = 0; k < length; k += step) {
      for (Index stream = 0; stream < streams; ++stream) {
#pragma GCC unroll 4
        for (int v = 0; v < 4; ++v)
          sums[v] += V::at(data + stream * length + k + v * V::width).lanes;
      }
    }
    return V::sum(sums[0] + sums[1] + sums[2] + sums[3]);
  }
};

/// Does `count` multiply-adds in registers.
template <Real S>
struct MultiplyAddKernel {
  Index count;
  S factor;

  template <int Bytes>
  [[gnu::always_inline]] S run() const {
    using V = kernels::Simd<S, Bytes>;
    typename V::Vector sums[chains];
    const typename V::Vector scale = factor - typename V::Vector{};
#pragma GCC unroll 12
    for (int c = 0; c < chains; ++c) sums[c] = scale + static_cast<S>(c);
    for (Index left = count / (chains * V::width); left > 0; --left) {
#pragma GCC unroll 12
      for (auto& sum : sums) sum = sum * scale + scale;
    }
#pragma GCC unroll 12
    for (int c = 1; c < chains; ++c) sums[0] += sums[c];
    return V::sum(sums[0]);
  }
};

/// The shortest of several timings of `work(first, count)`, with [0, total) shared among threads.
template <std::invocable<Index, Index> Work>
double best_seconds(Index total, int threads, Work work) {
  const detail::Tiling tiling{total, total, 1, detail::Threads(threads).limit()};
  detail::ThreadLedger::of_this_thread().insist();
  double best = std::numeric_limits<double>::infinity();
  for (int repeat = 0; repeat < 5; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    detail::for_each_tile(tiling, [&](int /*part*/, Index first, Index count) {
      auto result = work(first, count);
      benchmark::DoNotOptimize(result);
    });
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
  }
  return best;
}

template <Real S>
double seconds_to_read(const Array<S>& data, int threads) {
  double best = std::numeric_limits<double>::infinity();
  for (const Index streams : {1, 4, 8}) {
    const auto read = [&](Index first, Index count) {
      return kernels::dispatch(ReadKernel<S>{data.data() + first, count, streams});
    };
    best = std::min(best, best_seconds(data.size(), threads, read));
  }
  return best;
}

template <Real S>
double peak_flops_per_second(int threads) {
  constexpr Index multiply_adds = 200'000'000;
  S factor = 0.5;
  benchmark::DoNotOptimize(factor);
  const auto multiply_add = [&](Index /*first*/, Index count) {
    return kernels::dispatch(MultiplyAddKernel<S>{count, factor});
  };
  return 2 * multiply_adds / best_seconds(multiply_adds, threads, multiply_add);
}

}  // namespace btd::bench

#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <utility>

#include "btd/core/shape.hpp"

namespace btd {

/// Seeded random numbers (SplitMix64). The std:: distributions differ between standard libraries;
/// these do not.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0) : state_(seed) { state_ = bits(); }

  std::uint64_t bits() {
    std::uint64_t z = state_ += increment;
    z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
    z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
    return z ^ (z >> 31U);
  }

  /// As if `bits` were called this many times.
  void skip(Index draws) { state_ += increment * static_cast<std::uint64_t>(draws); }

  /// For saving and restoring.
  std::uint64_t& state() { return state_; }

  /// Uniform on [0, 1).
  double uniform() {
    return static_cast<double>(static_cast<std::int64_t>(bits() >> 11U)) * 0x1p-53;
  }

  /// Standard normal, by the Box-Muller transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// Uniform on 0, ..., count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  template <std::swappable T>
  void shuffle(std::span<T> items) {
    for (Index last = std::ssize(items) - 1; last > 0; --last) {
      std::swap(detail::at(items, last), detail::at(items, below(last + 1)));
    }
  }

 private:
  static constexpr std::uint64_t increment = 0x9E3779B97F4A7C15U;

  std::uint64_t state_;
};

}  // namespace btd

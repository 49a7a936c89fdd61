#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>

#include "btd/constraints/grouped.hpp"

namespace btd {
namespace detail {

/// Isotonic regression by pooling adjacent violators: the nearest rising sequence to the values
/// added so far is a list of pools, each constant at its mean.
class Pools {
 public:
  explicit Pools(Index capacity) : pools_(scratch_matrix<double, Pools>(2, capacity)) {}

  /// Returns how much the squared distance to the values has grown.
  double add(double value) {
    double mean = value;
    double size = 1;
    double growth = 0;
    for (; count_ > 0 && pools_(0, count_ - 1) > mean; --count_) {
      const double gap = pools_(0, count_ - 1) - mean;
      const double share = pools_(1, count_ - 1) / (pools_(1, count_ - 1) + size);
      growth += gap * gap * share * size;
      mean += gap * share;
      size += pools_(1, count_ - 1);
    }
    pools_(0, count_) = mean;
    pools_(1, count_++) = size;
    return growth;
  }

  /// Replaces a range by the nearest rising sequence.
  template <std::random_access_iterator Iterator>
  static void make_rising(Iterator first, const Iterator& last) {
    Pools found(last - first);
    for (Iterator entry = first; entry != last; ++entry) found.add(*entry);
    for (Index pool = 0; pool < found.count_; ++pool) {
      first = std::fill_n(first, static_cast<Index>(found.pools_(1, pool)),
                          static_cast<std::iter_value_t<Iterator>>(found.pools_(0, pool)));
    }
  }

 private:
  MatrixRef<double> pools_;  ///< A mean and a size in each column.
  Index count_ = 0;
};

}  // namespace detail

namespace rules {

/// x never falls, or never rises.
struct Monotone {
  bool rising = true;

  template <Real S>
  void apply(std::span<S> x) const {
    rising ? detail::Pools::make_rising(x.begin(), x.end())
           : detail::Pools::make_rising(x.rbegin(), x.rend());
  }

  template <Real S>
  [[nodiscard]] bool check(std::span<const S> x) const {
    return rising ? std::is_sorted(x.begin(), x.end()) : std::is_sorted(x.rbegin(), x.rend());
  }

  static ConstraintTraits traits(Index /*length*/) {
    return {.cone = true, .convex = true, .on_any_grid = GridScaling{}};
  }
  [[nodiscard]] std::string name() const { return rising ? "increasing" : "decreasing"; }
};

/// x rises to one peak and then falls.
struct Unimodal {
  /// Splits x where a rising head and a falling tail cost least. One pass each way prices them all.
  template <Real S>
  static void apply(std::span<S> x) {
    const Index size = std::ssize(x);
    // Squares of the entries themselves could leave the range of double.
    const double unit = detail::largest_magnitude(MatrixRef<S>{x.data(), size, 1});
    if (unit == 0) return;
    auto* const cost = detail::thread_scratch<double, Unimodal>(size + 1);
    cost[0] = 0;
    detail::Pools head(size);
    for (Index k = 0; k < size; ++k) cost[k + 1] = cost[k] + head.add(detail::at(x, k) / unit);
    detail::Pools tail(size);
    double tail_cost = 0;
    for (Index k = size - 1; k >= 0; --k) cost[k] += tail_cost += tail.add(detail::at(x, k) / unit);
    const Index split = std::min_element(cost, cost + size + 1) - cost;
    detail::Pools::make_rising(x.begin(), x.begin() + split);
    detail::Pools::make_rising(x.rbegin(), x.rend() - split);
  }

  template <Real S>
  static bool check(std::span<const S> x) {
    return std::is_sorted(std::is_sorted_until(x.begin(), x.end()), x.end(), std::greater<>());
  }

  static ConstraintTraits traits(Index /*length*/) {
    return {.cone = true, .on_any_grid = GridScaling{}};
  }
  static std::string name() { return "unimodal"; }
};

}  // namespace rules

/// Each group never falls; never rises; or rises to one peak and then falls.
constexpr Grouped<rules::Monotone> increasing(Grouping grouping) { return {{true}, grouping}; }
constexpr Grouped<rules::Monotone> decreasing(Grouping grouping) { return {{false}, grouping}; }
constexpr Grouped<rules::Unimodal> unimodal(Grouping grouping) { return {{}, grouping}; }

}  // namespace btd

#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <string>
#include <utility>

#include "btd/constraints/constraint.hpp"

namespace btd {

/// lower <= x <= upper for every entry. Either bound may be infinite.
class Interval {
 public:
  constexpr explicit Interval(Bounds bounds) : bounds_(bounds) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (!(bounds.lower <= bounds.upper) || bounds.lower == infinity || bounds.upper == -infinity) {
      detail::refuse("interval(", bounds.lower, ", ", bounds.upper, ") is empty: ",
                     bounds.lower > bounds.upper ? "the lower bound comes first"
                                                 : "it must hold a finite number");
    }
  }

  template <Real S>
  void apply(const TensorRef<S>& x) const {
    if (bounds_.contains({})) return;
    for_each_entry(x,
                   [lower = static_cast<S>(bounds_.lower), upper = static_cast<S>(bounds_.upper)](
                       S& entry) { entry = std::min(upper, std::max(lower, entry)); });
  }

  template <Real S>
  [[nodiscard]] bool check(const TensorRef<const S>& x) const {
    bool inside = true;
    for_each_entry(x, [&](const S& entry) {
      inside &= static_cast<S>(bounds_.lower) <= entry && entry <= static_cast<S>(bounds_.upper);
    });
    return inside;
  }

  [[nodiscard]] ConstraintTraits traits(const Shape& /*shape*/) const {
    const auto scale_free = [](double bound) { return bound == 0 || std::isinf(bound); };
    return {.coupled = {},
            .bounds = bounds_,
            .is_box = true,
            .cone = scale_free(bounds_.lower) && scale_free(bounds_.upper),
            .convex = true,
            .symmetric = true,
            .on_any_grid = GridScaling{}};
  }

  [[nodiscard]] std::string name() const {
    if (bounds_.contains({})) return "none";
    if (bounds_.lower == 0 && std::isinf(bounds_.upper)) return "nonnegative";
    return detail::text("interval(", bounds_.lower, ", ", bounds_.upper, ")");
  }

 private:
  Bounds bounds_;
};

constexpr Interval interval(double lower, double upper) { return Interval({lower, upper}); }

inline constexpr Interval unconstrained{Bounds{}};
inline constexpr Interval nonnegative{Bounds{.lower = 0}};

/// `nearest(entry)` gives the value that replaces an entry, and `holds(entry)` tests one.
template <std::invocable<double> Nearest, std::predicate<double> Holds>
class Entrywise {
 public:
  constexpr Entrywise(Nearest nearest, Holds holds, const char* name, Bounds bounds = {})
      : nearest_(std::move(nearest)), holds_(std::move(holds)), name_(name), bounds_(bounds) {}

  template <Real S>
  void apply(const TensorRef<S>& x) const {
    for_each_entry(x, [&](S& entry) { entry = static_cast<S>(nearest_(entry)); });
  }

  template <Real S>
  [[nodiscard]] bool check(const TensorRef<const S>& x) const {
    bool all = true;
    for_each_entry(x, [&](const S& entry) { all = all && holds_(entry); });
    return all;
  }

  [[nodiscard]] ConstraintTraits traits(const Shape& /*shape*/) const {
    return {.coupled = {}, .bounds = bounds_, .symmetric = true};
  }
  [[nodiscard]] std::string name() const { return name_; }

 private:
  Nearest nearest_;
  Holds holds_;
  const char* name_;
  Bounds bounds_;
};

/// Your own rule for single entries.
template <std::invocable<double> Nearest, std::predicate<double> Holds>
constexpr Entrywise<Nearest, Holds> entrywise(Nearest nearest, Holds holds) {
  return {std::move(nearest), std::move(holds), "entrywise"};
}

namespace detail {
constexpr double nearest_bit(double x) { return x >= 0.5 ? 1 : 0; }
constexpr bool is_bit(double x) { return x == 0 || x == 1; }
}  // namespace detail

/// Every entry is 0 or 1.
inline constexpr Entrywise binary{&detail::nearest_bit, &detail::is_bit, "binary", Bounds{0, 1}};

}  // namespace btd

#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "btd/constraints/constraint.hpp"

namespace btd {

/// lower <= x <= upper for every entry. Either bound may be infinite.
class Interval {
 public:
  constexpr explicit Interval(Bounds bounds) : bounds_(bounds) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (!(bounds.lower <= bounds.upper) || bounds.lower == infinity || bounds.upper == -infinity) {
      detail::refuse("interval(", bounds.lower, ", ", bounds.upper,
                     ") is empty: the lower bound comes first");
    }
  }

  template <Real S>
  void apply(const TensorRef<S>& x) const {
    if (bounds_.contains({})) return;
    for_each_entry(x, [lower = static_cast<S>(bounds_.lower), upper = static_cast<S>(bounds_.upper)](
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
            .symmetric = true};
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

}  // namespace btd

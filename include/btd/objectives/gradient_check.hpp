#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "btd/objectives/loss.hpp"

namespace btd {

/// The largest error of a loss's derivative against central differences of its value, and where.
struct GradientCheck {
  double relative_error = 0;
  double y = 0;
  double m = 0;

  [[nodiscard]] bool passed() const { return relative_error <= 1e-5; }
};

namespace detail {

/// A point within some bounds for each t in (0, 1), on a scale near 1.
inline double point_within(Bounds bounds, double t) {
  const double odds = t / (1 - t);
  if (std::isinf(bounds.upper))
    return std::isinf(bounds.lower) ? odds - 1 / odds : bounds.lower + odds;
  return std::isinf(bounds.lower) ? bounds.upper - odds : std::lerp(bounds.lower, bounds.upper, t);
}

}  // namespace detail

/// Compares a loss's derivative with central differences of its value, at one point.
template <Loss L>
GradientCheck check_gradient(const L& loss, double y, double m) {
  const Bounds domain = loss.domain();
  if (!(domain.lower < m && m < domain.upper)) {
    detail::refuse("m is ", m, ", but must lie inside the loss's domain, from ", domain.lower,
                   " to ", domain.upper);
  }
  const double size =
      std::min({std::max(std::abs(m), std::abs(y)), m - domain.lower, domain.upper - m});
  const double h = 1e-5 * (size > 0 ? size : 1);
  const double above = loss.value(y, m + h);
  const double measured = (above - loss.value(y, m - h)) / (2 * h);
  const double stated = loss.derivative(y, m);
  const double rounding = 1e-9 * std::abs(above) / h + std::numeric_limits<double>::min();
  const double error =
      std::abs(stated - measured) / (std::max(std::abs(stated), std::abs(measured)) + rounding);
  return {std::isnan(error) ? std::numeric_limits<double>::infinity() : error, y, m};
}

/// The same on a grid over the loss's domains, which stays clear of m = y, where it may have a
/// kink.
template <Loss L>
GradientCheck check_gradient(const L& loss) {
  Bounds data = loss.domain();
  if constexpr (requires { loss.data_domain(); }) data = loss.data_domain();
  GradientCheck worst;
  for (int i = 1; i < 12; ++i) {
    for (int j = 1; j < 13; ++j) {
      const GradientCheck found = check_gradient(loss, detail::point_within(data, i / 12.0),
                                                 detail::point_within(loss.domain(), j / 13.0));
      if (found.relative_error >= worst.relative_error) worst = found;
    }
  }
  return worst;
}

}  // namespace btd

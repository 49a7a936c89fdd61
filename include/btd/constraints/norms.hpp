#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <string>

#include "btd/constraints/entrywise.hpp"
#include "btd/constraints/simplex.hpp"
#include "btd/kernels/combine.hpp"
#include "btd/kernels/sums.hpp"

namespace btd {
namespace detail {

/// (sum |x|^p)^(1/p), without overflow or underflow. p may be infinite.
template <Real S>
[[gnu::noinline]] double p_norm(std::span<const S> x, double p) {
  const MatrixRef<const S> column{x.data(), std::ssize(x), 1};
  if (p == 1)
    return std::transform_reduce(x.begin(), x.end(), 0.0, std::plus<>(),
                                 [](S entry) { return std::abs(static_cast<double>(entry)); });
  if (p == 2) {
    const double squared = kernels::squared_norm<S>(column);
    if (squared > std::sqrt(std::numeric_limits<S>::min()) && std::isfinite(squared))
      return std::sqrt(squared);
  }
  double sum = 0;
  const double largest = largest_magnitude(column);
  if (std::isinf(p) || largest == 0) return largest;
  for (const S entry : x) {
    const double share = static_cast<double>(std::abs(entry)) / largest;
    sum += p == 2 ? share * share : std::pow(share, p);
  }
  return largest * std::pow(sum, 1 / p);
}

}  // namespace detail

namespace rules {

/// |x|_p = norm, reached by multiplying x by a number. A zero vector becomes constant.
struct Scaled {
  double p = 2;
  double norm = 1;
  Index fibres = 1;  ///< x is this many vectors, and the mean of their norms counts.

  template <Real S>
  void apply(std::span<S> x) const {
    double found = mean_norm<S>(x);
    if (found == 0) {
      std::fill(x.begin(), x.end(), S{1});
      found = mean_norm<S>(x);
    }
    if (std::isnormal(static_cast<S>(norm / found))) {
      kernels::multiply_by<S>({x.data(), std::ssize(x), 1}, norm / found);
    } else {
      for (S& entry : x) entry = static_cast<S>(static_cast<double>(entry) / found * norm);
    }
  }

  template <Real S>
  [[nodiscard]] bool check(std::span<const S> x) const {
    return std::abs(mean_norm(x) - norm) <= detail::feasibility_tolerance<S> * norm;
  }

  [[nodiscard]] Scaled averaged(Index count) const { return {p, norm, count}; }
  [[nodiscard]] ConstraintTraits traits(Index /*length*/) const {
    return {.symmetric = true,
            .scaling = true,
            .scaled_norm = fibres == 1 ? p : 0,
            .on_any_grid = GridScaling{1 / p}};
  }
  [[nodiscard]] std::string name() const { return detail::text("scaled(", p, ", ", norm, ")"); }

 private:
  template <Real S>
  [[nodiscard]] double mean_norm(std::span<const S> x) const {
    const std::size_t length = x.size() / static_cast<std::size_t>(fibres);
    double sum = 0;
    for (std::size_t first = 0; first < x.size(); first += length) {
      sum += detail::p_norm(x.subspan(first, length), p);
    }
    return sum / static_cast<double>(fibres);
  }
};

/// |x|_p <= radius, or |x|_p = radius on a sphere, by projection. p is 1, 2 or infinite.
struct Ball {
  double p = 2;
  double radius = 1;
  bool sphere = false;

  template <Real S>
  void apply(std::span<S> x) const {
    if (!sphere && detail::p_norm<S>(x, p) <= radius) return;
    if (p == 2) return Scaled{2, radius}.apply(x);
    p == 1 ? onto_l1_sphere(x) : onto_linf_sphere(x);
  }

  template <Real S>
  [[nodiscard]] bool check(std::span<const S> x) const {
    const double excess = detail::p_norm(x, p) - radius;
    return (sphere ? std::abs(excess) : excess) <= detail::feasibility_tolerance<S> * radius;
  }

  [[nodiscard]] Ball averaged(Index fibres) const {
    if (p != 1) detail::refuse_average(name());
    return {p, radius * static_cast<double>(fibres), sphere};
  }

  [[nodiscard]] ConstraintTraits traits(Index /*length*/) const {
    if (sphere && p == 2) return Scaled{}.traits(0);
    return {.bounds = {-radius, radius},
            .convex = !sphere,
            .symmetric = true,
            .on_any_grid = GridScaling{1 / p}};
  }

  [[nodiscard]] std::string name() const {
    return detail::text('l', p, sphere ? "_sphere(" : "_ball(", radius, ")");
  }

 private:
  /// The signs stay, and the magnitudes go on the simplex.
  template <Real S>
  void onto_l1_sphere(std::span<S> x) const {
    const std::span<S> magnitudes(detail::thread_scratch<S, Ball>(std::ssize(x)), x.size());
    std::transform(x.begin(), x.end(), magnitudes.begin(), [](S entry) { return std::abs(entry); });
    Simplex{radius}.apply(magnitudes);
    for (std::size_t k = 0; k < x.size(); ++k) x[k] = x[k] < 0 ? -magnitudes[k] : magnitudes[k];
  }

  /// Every entry comes within the radius, and the largest goes to it.
  template <Real S>
  void onto_linf_sphere(std::span<S> x) const {
    const auto bound = static_cast<S>(radius);
    S& largest =
        *std::max_element(x.begin(), x.end(), [](S a, S b) { return std::abs(a) < std::abs(b); });
    largest = largest < 0 ? -bound : bound;
    for (S& entry : x) entry = std::clamp(entry, -bound, bound);
  }
};

}  // namespace rules

namespace detail {
constexpr Grouped<rules::Ball> ball(Grouping grouping, double p, double radius, bool sphere) {
  return {{p, require_positive("the radius", radius), sphere}, grouping};
}
}  // namespace detail

/// The norm of each group is at most `radius`.
constexpr Grouped<rules::Ball> l1_ball(Grouping grouping, double radius = 1) {
  return detail::ball(grouping, 1, radius, false);
}
constexpr Grouped<rules::Ball> l2_ball(Grouping grouping, double radius = 1) {
  return detail::ball(grouping, 2, radius, false);
}
/// This one is the same for every grouping.
constexpr Interval linf_ball(Grouping /*grouping*/, double radius = 1) {
  return interval(-detail::require_positive("the radius", radius), radius);
}

/// The norm of each group equals `radius`.
constexpr Grouped<rules::Ball> l1_sphere(Grouping grouping, double radius = 1) {
  return detail::ball(grouping, 1, radius, true);
}
constexpr Grouped<rules::Ball> l2_sphere(Grouping grouping, double radius = 1) {
  return detail::ball(grouping, 2, radius, true);
}
constexpr Grouped<rules::Ball> linf_sphere(Grouping grouping, double radius = 1) {
  return detail::ball(grouping, std::numeric_limits<double>::infinity(), radius, true);
}

/// Each group is multiplied by the number that makes its p-norm equal `norm`. p may be infinite.
constexpr Grouped<rules::Scaled> scaled(Grouping grouping, double p, double norm = 1) {
  if (!(p > 0)) detail::refuse("a scaled norm's p is ", p, ", but must be positive");
  return {{p, detail::require_positive("the norm to scale to", norm)}, grouping};
}

}  // namespace btd

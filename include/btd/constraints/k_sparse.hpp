#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <string>

#include "btd/constraints/grouped.hpp"

namespace btd {
namespace rules {

/// At most k entries are not zero.
struct KSparse {
  Index k = 1;

  /// Keeps the k largest in magnitude, and of equal ones the first.
  template <Real S>
  void apply(std::span<S> x) const {
    const Index size = std::ssize(x);
    if (size <= k) return;
    S* const magnitudes = detail::thread_scratch<S, KSparse>(size);
    // NaN has no place in an order.
    std::transform(x.begin(), x.end(), magnitudes,
                   [](S entry) { return std::isnan(entry) ? S{0} : std::abs(entry); });
    std::nth_element(magnitudes, magnitudes + k - 1, magnitudes + size, std::greater<>());
    const S least = magnitudes[k - 1];
    Index ties = std::count(magnitudes, magnitudes + k, least);
    for (S& entry : x) {
      if (std::abs(entry) < least || (std::abs(entry) == least && --ties < 0)) entry = 0;
    }
  }

  template <Real S>
  [[nodiscard]] bool check(std::span<const S> x) const {
    return std::ssize(x) - std::count(x.begin(), x.end(), S{0}) <= k;
  }

  static ConstraintTraits traits(Index /*length*/) { return {.cone = true, .symmetric = true}; }
  [[nodiscard]] std::string name() const { return detail::text("k_sparse(", k, ")"); }
};

}  // namespace rules

/// Each group has at most k entries that are not zero.
constexpr Grouped<rules::KSparse> k_sparse(Grouping grouping, Index k) {
  if (k < 1) detail::refuse("k_sparse keeps ", k, " entries, but must keep at least 1");
  return {{k}, grouping};
}

}  // namespace btd

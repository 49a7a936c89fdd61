#pragma once

#include <algorithm>
#include <span>

#include "btd/core/shape.hpp"

namespace btd::detail {

/// The value that this share of the values lie below, such as 0.5 for the median; 0 if there are
/// none. It reorders them.
template <Real S>
S order_statistic(std::span<S> values, double share) {
  if (values.empty()) return 0;
  const auto place =
      values.begin() + static_cast<Index>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace btd::detail

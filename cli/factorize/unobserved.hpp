#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "btd/core/data_ref.hpp"

namespace btd::cli {

/// Rows that are not this process's own may be marked by another.
inline Index count_unmarked(std::vector<float>& marks, const detail::Team* team, bool are_own) {
  if (team != nullptr && !are_own) team->add(marks);
  return static_cast<Index>(
      detail::total(are_own ? team : nullptr, static_cast<double>(std::ranges::count(marks, 0))));
}

/// How many of the model's rows no observed entry bears on. Tucker-1, which `flattens`, has a row
/// for each sample and for each position within one; the other models for each index.
template <Real S>
Index count_unobserved(const detail::DataRef<S>& values, const S* weights, bool flattens) {
  Index count = 0;
  for (int d = 0; d < (flattens ? 1 : values.order()); ++d) {
    const Index length = values.shape()[d];
    const Index before = length > 1 ? values.strides()[d] : values.size();
    std::vector<float> indices(length);
    std::vector<float> fibres(flattens ? values.size() / length : 0);
    Index b = 0;
    Index i = 0;
    Index first_fibre = 0;
    values.for_each_value([&](Index k, S y) {
      if (!std::isnan(y) && (weights == nullptr || weights[k] > 0)) {
        indices[i] = 1;
        if (flattens) fibres[first_fibre + b] = 1;
      }
      if (++b < before) return;
      b = 0;
      if (++i < length) return;
      i = 0;
      first_fibre += before;
    });
    count += count_unmarked(indices, values.slab.team, values.slab.mode == d);
    count += count_unmarked(fibres, values.slab.team, values.slab.mode != d);
  }
  return count;
}

}  // namespace btd::cli

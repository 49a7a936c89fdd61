#pragma once

#include <algorithm>

#include <vector>

#include "btd/core/data_ref.hpp"
#include "btd/objectives/loss.hpp"

namespace btd::cli {

/// Rows that are not this process's own may be marked by another.
inline Index count_unmarked(std::vector<float>& marks, const detail::Team* team, bool are_own) {
  marks.erase(marks.begin());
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
    std::vector<float> indices(length + 1);
    std::vector<float> fibres(flattens ? values.size() / length + 1 : 1);
    Index b = 0;
    Index i = 0;
    Index first_fibre = 0;
    values.for_each_value([&](Index k, S y) {
      // A gap marks a spare place in front, which is quicker than a branch.
      const auto observed = static_cast<Index>(detail::is_observed(y, weights, k));
      indices[observed * (i + 1)] = 1;
      if (flattens) fibres[observed * (first_fibre + b + 1)] = 1;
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

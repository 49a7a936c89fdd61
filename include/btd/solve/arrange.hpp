#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "btd/update/components.hpp"

namespace btd::detail {

/// Puts a link's components in falling order of size, and gives the factors whose scale is free
/// equal norms, so that equivalent fits come out alike. A constraint that tells the components
/// apart keeps their order.
template <Real S>
[[gnu::cold]] void arrange_components(Workspace<S>& workspace, const Link& link) {
  const Index count = component_count(workspace, link.front());
  std::vector<double> sizes(static_cast<std::size_t>(count), 1);
  std::vector<double> free_sizes = sizes;
  double free_members = 0;
  bool may_reorder = true;
  for (const FactorMode& member : link) {
    const bool free = workspace.scale_is_free(member);
    free_members += free ? 1 : 0;
    may_reorder = may_reorder &&
                  workspace.all_constraints(member.factor, [&](const ConstraintTraits& traits) {
                    return traits.symmetric || !traits.coupled.contains(member.mode);
                  });
    for (Index r = 0; r < count; ++r) {
      const double norm = component_norm(workspace, member, r);
      at(sizes, r) *= norm;
      at(free_sizes, r) *= free ? norm : 1;
    }
  }
  // Each component goes after those that are larger, or as large and earlier.
  std::vector<Index> places(sizes.size());
  for (Index r = 0; r < count; ++r) {
    for (Index s = 0; s < count; ++s) {
      const bool tied = !may_reorder || at(sizes, s) == at(sizes, r);
      at(places, r) += (tied ? s < r : at(sizes, s) > at(sizes, r)) ? 1 : 0;
    }
  }
  for (const FactorMode& member : link) {
    const int f = member.factor;
    const FactorLayout& layout = workspace.layout(f);
    for (Index r = 0; r < count && workspace.scale_is_free(member); ++r) {
      if (at(sizes, r) == 0) continue;
      const double scale =
          std::pow(at(free_sizes, r), 1 / free_members) / component_norm(workspace, member, r);
      scale_component(layout, workspace.matrix(f), member.mode, r, scale);
    }
    if (!std::is_sorted(places.begin(), places.end())) {
      MatrixBuffer<S>& spare = workspace.state(f).before;
      const TensorRef<S> arranged =
          layout.tensor_of(spare.resize(layout.rows(), layout.components()));
      for (Index r = 0; r < count; ++r) {
        copy(workspace.factors().tensor(f).slice(member.mode, r),
             arranged.slice(member.mode, at(places, r)));
      }
      workspace.factors().swap_value(f, spare);
    }
    workspace.changed(f);
  }
}

}  // namespace btd::detail

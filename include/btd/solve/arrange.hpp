#pragma once

#include <algorithm>
#include <cmath>

#include <vector>

#include "btd/update/components.hpp"

namespace btd::detail {

/// Gives the factors whose scale is free equal norms in each component, and returns each
/// component's size: the product of its norms.
template <Real S>
[[gnu::cold]] std::vector<double> balance_components(Workspace<S>& workspace, const Link& link) {
  std::vector<double> sizes(static_cast<std::size_t>(component_count(workspace, link.front())), 1);
  std::vector<double> free_sizes = sizes;
  double free_members = 0;
  for (const FactorMode& member : link) {
    const bool free = workspace.scale_is_free(member);
    free_members += free ? 1 : 0;
    for (Index r = 0; r < std::ssize(sizes); ++r) {
      const double norm = component_norm(workspace, member, r);
      at(sizes, r) *= norm;
      at(free_sizes, r) *= free ? norm : 1;
    }
  }
  for (const FactorMode& member : link) {
    if (!workspace.scale_is_free(member)) continue;
    for (Index r = 0; r < std::ssize(sizes); ++r) {
      if (at(sizes, r) == 0) continue;
      scale_component(
          workspace.layout(member.factor), workspace.matrix(member.factor), member.mode, r,
          std::pow(at(free_sizes, r), 1 / free_members) / component_norm(workspace, member, r));
    }
    workspace.changed(member.factor);
  }
  return sizes;
}

/// Balances a link's components and puts them in falling order of size, so that equivalent fits
/// come out alike. A constraint that tells the components apart keeps their order.
template <Real S>
[[gnu::cold]] void arrange_components(Workspace<S>& workspace, const Link& link) {
  const std::vector<double> sizes = balance_components(workspace, link);
  if (std::is_sorted(sizes.rbegin(), sizes.rend())) return;
  for (const FactorMode& member : link) {
    const auto allows_any_order = [&](const ConstraintTraits& traits) {
      return traits.symmetric || !traits.coupled.contains(member.mode);
    };
    if (!workspace.all_constraints(member.factor, allows_any_order)) return;
  }
  // Swaps in place need no fresh memory. Of equal components, the earlier goes first.
  std::vector<std::pair<double, Index>> keys;
  keys.reserve(sizes.size());
  for (Index r = 0; r < std::ssize(sizes); ++r) keys.emplace_back(-at(sizes, r), r);
  for (auto place = keys.begin(); place != keys.end(); ++place) {
    const auto largest = std::min_element(place, keys.end());
    if (largest == place) continue;
    std::iter_swap(place, largest);
    for (const FactorMode& member : link) {
      const TensorRef<S> X = workspace.factors().tensor(member.factor);
      const Index apart = (largest - place) * X.strides()[member.mode];
      for_each_entry(X.slice(member.mode, place - keys.begin()),
                     [&](S& entry) { std::swap(entry, (&entry)[apart]); });
      workspace.changed(member.factor);
    }
  }
}

}  // namespace btd::detail

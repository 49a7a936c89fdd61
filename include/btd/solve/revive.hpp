#pragma once

#include <cmath>

#include "btd/solve/random_fill.hpp"
#include "btd/update/components.hpp"

namespace btd::detail {

/// The member of a link in which component r is zero, or null.
template <Real S>
const FactorMode* dead_in(Workspace<S>& workspace, const Link& link, Index r) {
  for (const FactorMode& member : link) {
    if (component_norm(workspace, member, r) == 0) return &member;
  }
  return nullptr;
}

/// A component that is zero in one factor adds nothing, whatever the others hold. So they can be
/// redrawn at no cost in the objective, which gives the next update a new direction to try.
/// Returns whether any was.
template <Real S>
bool revive_components(Workspace<S>& workspace) {
  bool revived = false;
  for (const Link& link : workspace.model().structure().links) {
    for (Index r = 0; r < component_count(workspace, link.front()); ++r) {
      const FactorMode* const zero = dead_in(workspace, link, r);
      if (zero == nullptr) continue;
      for (const FactorMode& member : link) {
        const int f = member.factor;
        if (&member == zero || !workspace.is_separable(member) || r < workspace.frozen(f) ||
            member.mode != workspace.layout(f).component_mode) {
          continue;
        }
        const MatrixRef<S> X = workspace.matrix(f);
        const double typical =
            std::sqrt(workspace.layout(f).total(kernels::squared_norm<S>(X)) /
                      static_cast<double>(workspace.layout(f).whole().shape.count()));
        randomize(workspace, f, r, 1);
        if (typical > 0) kernels::multiply_by(X.col(r), typical);
        workspace.project(f, X.col(r));
        revived = true;
      }
    }
  }
  if (revived) workspace.forget_histories();
  return revived;
}

template <Real S>
int count_dead_components(Workspace<S>& workspace) {
  int dead = 0;
  for (const Link& link : workspace.model().structure().links) {
    for (Index r = 0; r < component_count(workspace, link.front()); ++r) {
      dead += dead_in(workspace, link, r) != nullptr ? 1 : 0;
    }
  }
  return dead;
}

}  // namespace btd::detail

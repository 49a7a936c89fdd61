#pragma once

#include <cmath>
#include <vector>

#include "btd/update/components.hpp"

namespace btd::detail {

/// The member of a link best placed to take scale from the others: one whose scale is free, or else
/// one whose constraint ties its components together and so fixes no single one's scale.
template <Real S>
const FactorMode* scale_taker(const Workspace<S>& workspace, const Link& link) {
  const FactorMode* taker = nullptr;
  for (const FactorMode& member : link) {
    if (workspace.scale_is_free(member)) return &member;
    if (!workspace.is_separable(member) && workspace.frozen(member.factor) == 0) taker = &member;
  }
  return taker;
}

/// Scales each component of a factor to the size that its constraint wants, and moves the weight to
/// `taker`. Projecting a factor of the wrong scale would wreck its shape.
template <Real S>
void match_scale(Workspace<S>& workspace, FactorMode member, FactorMode taker) {
  const int f = member.factor;
  const FactorLayout& layout = workspace.layout(f);
  const MatrixRef<S> X = workspace.matrix(f);
  const MatrixRef<S> projected = workspace.state(f).before.resize(X.rows, X.cols);
  const auto mass = [&](MatrixRef<S> matrix, Index r) {
    double sum = 0;
    for_each_entry(layout.tensor_of(matrix).slice(member.mode, r),
                   [&](S& entry) { sum += std::abs(static_cast<double>(entry)); });
    return layout.total(sum);
  };
  const Index count = component_count(workspace, member);
  // The first round scales all components alike, so that a projection far away zeroes none of them.
  for (int round = 0; round < 3; ++round) {
    assign(projected, X);
    workspace.project(f, projected.middle_cols(workspace.frozen(f), workspace.free_components(f)));
    double all_wanted = 0;
    double all_held = 0;
    for (Index r = 0; r < count && round == 0; ++r) {
      all_wanted += mass(projected, r);
      all_held += mass(X, r);
    }
    for (Index r = workspace.frozen(f); r < count; ++r) {
      const double scale = round == 0 ? all_wanted / all_held : mass(projected, r) / mass(X, r);
      if (!std::isnormal(scale)) continue;
      scale_component(layout, X, member.mode, r, scale);
      scale_component(workspace.layout(taker.factor), workspace.matrix(taker.factor), taker.mode, r,
                      1 / scale);
    }
  }
  workspace.changed(f);
  workspace.changed(taker.factor);
}

/// Moves the factors into their constraints, changing the model's tensor as little as it can.
/// `skipped` is a factor known to be feasible.
template <Real S>
[[gnu::cold]] void make_feasible(Workspace<S>& workspace, int skipped = -1) {
  const auto feasible = [&](int f) {
    if (workspace.free_components(f) == 0) return true;
    bool all = true;
    for (const auto& constraint : workspace.state(f).constraints) {
      all = all && constraint.check(workspace.layout(f).tensor_of(workspace.free_part(f)));
    }
    return all;
  };
  for (const Link& link : workspace.model().structure().links) {
    const FactorMode* const taker = scale_taker(workspace, link);
    for (const FactorMode& member : link) {
      if (taker != nullptr && &member != taker && !workspace.is_cone(member.factor) &&
          !feasible(member.factor)) {
        match_scale(workspace, member, *taker);
      }
    }
  }
  for (int f = 0; f < workspace.size(); ++f) {
    if (workspace.free_components(f) == 0 || f == skipped) continue;
    workspace.project(f, workspace.free_part(f));
    workspace.changed(f);
  }
}

}  // namespace btd::detail

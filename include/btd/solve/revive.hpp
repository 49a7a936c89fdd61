#pragma once

#include <cmath>

#include "btd/update/components.hpp"

namespace btd::detail {

/// Fills columns that have a factor's rows: uniform on [-1, 1), or else on [0, 1). The order of the
/// draws depends neither on the storage order, nor on how a team shares the rows.
template <Real S>
void fill_at_random(const FactorLayout& layout, MatrixRef<S> X, Random random, bool is_signed) {
  const ModeSet modes =
      layout.component_mode >= 0 ? ModeSet::all() - ModeSet{layout.component_mode} : ModeSet::all();
  Loops outer = loops_over(layout.shape, layout.strides, modes, false);
  const std::pair<Index, Index> inner = outer.take_innermost();
  // The draws for the other slabs lie between runs of this one's.
  Index before = 1;
  for (int d = 0; d < layout.slab.mode; ++d)
    before *= d != layout.component_mode ? layout.shape[d] : 1;
  const Index run = before * layout.shape[layout.slab.mode];
  const Index gap = layout.slab.team != nullptr ? before * layout.slab.whole - run : 0;
  random.skip(before * layout.slab.first);
  Index left = run;
  for (Index r = 0; r < X.cols; ++r) {
    outer.for_each_offset([&](Index offset) {
      S* const line = &X(offset, r);
      for (Index k = 0; k < inner.first; ++k) {
        const double draw = random.uniform();
        line[k * inner.second] = static_cast<S>(is_signed ? 2 * draw - 1 : draw);
        if (gap == 0 || --left > 0) continue;
        random.skip(gap);
        left = run;
      }
    });
  }
}

/// Redraws some components of a factor.
template <Real S>
void randomize(Workspace<S>& workspace, int f, Index first, Index count) {
  fill_at_random(workspace.layout(f), workspace.matrix(f).middle_cols(first, count),
                 Random(workspace.random().bits()), false);
  // Signs that differ would set components against each other, so they are all positive if they can
  // be.
  const auto takes_positives = [](const ConstraintTraits& traits) {
    return traits.bounds.upper > 0;
  };
  if (!workspace.all_constraints(f, takes_positives))
    kernels::multiply_by(workspace.matrix(f).middle_cols(first, count), -1);
  workspace.changed(f);
}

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

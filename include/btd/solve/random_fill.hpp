#pragma once

#include "btd/core/random.hpp"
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

}  // namespace btd::detail

#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "btd/update/workspace.hpp"

// Changes to whole components that leave the model's tensor as it is.
namespace btd::detail {

/// The member of a link that belongs to factor f, or null.
inline const FactorMode* member_of(const Link& link, int f) {
  for (const FactorMode& member : link) {
    if (member.factor == f) return &member;
  }
  return nullptr;
}

template <Real S>
Index component_count(const Workspace<S>& workspace, FactorMode where) {
  return workspace.layout(where.factor).shape[where.mode];
}

template <Real S>
double norm_of(const TensorRef<const S>& x) {
  double sum = 0;
  for_each_entry(x, [&](const S& entry) { sum += square(static_cast<double>(entry)); });
  return std::sqrt(sum);
}

template <Real S>
[[gnu::noinline]] double component_norm(Workspace<S>& workspace, FactorMode where, Index r) {
  if (where.mode == workspace.layout(where.factor).component_mode) {
    return std::sqrt(workspace.factors().self_gram(where.factor)(r, r));
  }
  return norm_of<S>(workspace.factors().tensor(where.factor).slice(where.mode, r));
}

/// Multiplies slice r along `mode` of a matrix laid out like a factor by `scale`.
template <Real S>
[[gnu::noinline]] void scale_component(const FactorLayout& layout, MatrixRef<S> X, int mode,
                                       Index r, double scale) {
  if (mode == layout.component_mode) {
    kernels::multiply_by(X.col(r), scale);
  } else {
    const TensorRef<S> slice = layout.tensor_of(X).slice(mode, r);
    copy(slice, slice, scale);
  }
}

}  // namespace btd::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "btd/solve/given.hpp"
#include "btd/solve/units.hpp"

namespace btd::detail {

/// The values that the user gave for each factor, checked against the model.
template <Real S>
class GivenFactors {
 public:
  /// Also freezes what is to stay as given.
  [[gnu::cold]] GivenFactors(Workspace<S>& workspace, const std::vector<Given>& given)
      : by_factor_(static_cast<std::size_t>(workspace.size())) {
    for (const Given& entry : given) {
      const int f = workspace.index_of(entry.factor);
      const FactorLayout& layout = workspace.layout(f);
      const Shape& shape = entry.values.shape();
      const Index count = shape[layout.component_mode];
      const bool whole_only = f == workspace.model().structure().kronecker_factor;
      if (shape != layout.shape.with(layout.component_mode, count) || count < 1 ||
          count > layout.components() || (whole_only && count < layout.components())) {
        refuse("the values given for ", entry.factor, " have shape ", shape, ", but must be ",
               layout.shape, whole_only ? "" : " or its leading components");
      }
      if (std::exchange(at(by_factor_, f), &entry) != nullptr) {
        refuse(entry.factor, " is given twice");
      }
      if (entry.frozen) workspace.freeze(f, count);
    }
  }

  [[nodiscard]] const Given* of(int f) const { return at(by_factor_, f); }
  [[nodiscard]] bool any() const {
    return std::any_of(by_factor_.begin(), by_factor_.end(), [](const Given* one) { return one; });
  }

  /// How many leading components of a factor are given.
  [[nodiscard]] Index components(const Workspace<S>& workspace, int f) const {
    return of(f) != nullptr ? of(f)->values.shape()[workspace.layout(f).component_mode] : 0;
  }

  /// Gives every factor its unit, and the data its scale. `scalable[f]` says that no constraint, at
  /// any stage, fixes the scale of factor f.
  [[gnu::cold]] void choose_units(Workspace<S>& workspace, const std::vector<char>& scalable,
                                  const Magnitude& data) const {
    int taker = -1;
    for (int f = 0; f < workspace.size(); ++f) {
      if (of(f) != nullptr) {
        const double largest =
            largest_finite<double>(of(f)->values.view(), text("the given ", of(f)->factor), false);
        if (at(scalable, f) != 0)
          workspace.state(f).unit = unit_for<S>(largest_of(workspace.layout(f).slab.team, largest));
      }
      if (at(scalable, f) == 0 || workspace.frozen(f) > 0) continue;
      if (taker < 0 || (of(taker) != nullptr && of(f) == nullptr)) taker = f;
    }
    share_units(workspace, data, taker);
  }

  /// Copies the given components in, and sizes the others to match them.
  [[gnu::cold]] void write(Workspace<S>& workspace, int f) const {
    if (of(f) == nullptr) return;
    const MatrixRef<S> X = workspace.matrix(f);
    const MatrixRef<S> head = X.middle_cols(0, components(workspace, f));
    copy(of(f)->values.view(), workspace.layout(f).tensor_of(head), 1 / workspace.state(f).unit);
    const double wanted =
        workspace.layout(f).total(kernels::squared_norm<S>(head)) / static_cast<double>(head.cols);
    for (Index r = head.cols; r < X.cols; ++r) {
      const MatrixRef<S> x = X.col(r);
      const double scale =
          std::sqrt(wanted / workspace.layout(f).total(kernels::squared_norm<S>(x)));
      if (std::isnormal(scale)) kernels::multiply_by(x, scale);
    }
    workspace.changed(f);
  }

 private:
  std::vector<const Given*> by_factor_;
};

}  // namespace btd::detail

#pragma once

#include <vector>

#include "btd/core/factor_id.hpp"
#include "btd/core/view.hpp"

namespace btd {

/// Values for a factor, or for its leading components. It holds its own copy of them.
struct Given {
  FactorId factor;
  Array<double> values;
  bool frozen = false;

  /// Components are a core's slices along mode 0, and a matrix's columns.
  [[nodiscard]] int component_mode() const { return factor.is_core() ? 0 : 1; }
  [[nodiscard]] Index components() const { return values.shape()[component_mode()]; }
};

/// Starts a factor from these values, once they are projected on its constraint.
template <Viewable T>
Given start_at(FactorId factor, const T& values) {
  return {factor, Array<double>(const_view(values)), false};
}

/// Holds a factor at these values. With fewer components than the rank, they are known sources: the
/// leading components stay as given and the rest are fitted.
template <Viewable T>
Given frozen(FactorId factor, const T& values) {
  return {factor, Array<double>(const_view(values)), true};
}

}  // namespace btd

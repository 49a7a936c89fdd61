#pragma once

#include <string>

#include "btd/update/step.hpp"
#include "btd/update/step_sizes.hpp"

namespace btd {
namespace detail {

/// X[:, r] <- X[:, r] - sizes[r] (X G - M)[:, r]
template <Real S>
void gradient_step(const Tile<S>& tile, MatrixIn<S> sizes) {
  const MatrixRef<S> descent = tile.descent();
  for (Index r = 0; r < tile.X.cols; ++r) tile.X.col(r) += sizes(r, 0) * descent.col(r);
}

}  // namespace detail

/// One gradient step, of the size that a StepSize chooses.
template <StepSize Size = LipschitzStep>
class GradientDescent {
 public:
  explicit GradientDescent(Size size = {}) : size_(std::move(size)) {}

  template <Real S>
  StepPlan bind(Workspace<S>& workspace, int factor) {
    if constexpr (requires { size_.bind(workspace, factor); }) size_.bind(workspace, factor);
    return {.coupled = {}};
  }

  template <Real S>
  void prepare(Workspace<S>& workspace, int factor) {
    FactorState<S>& state = workspace.state(factor);
    const MatrixRef<S> sizes = state.step_sizes.resize(workspace.free_components(factor), 1);
    size_.choose(workspace, factor, sizes);
    const auto [least, most] = std::minmax_element(sizes.data, sizes.data + sizes.rows);
    state.uneven_step = *least != *most;
  }

  template <Real S>
  void apply(const Tile<S>& tile) const {
    detail::gradient_step(tile, tile.state->step_sizes.ref());
  }

  [[nodiscard]] std::string name(FactorId factor) const {
    return detail::text("GradientDescent(", factor, ", ", detail::name_of(size_), ")");
  }

 private:
  Size size_;
};

}  // namespace btd

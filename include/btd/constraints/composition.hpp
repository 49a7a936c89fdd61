#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "btd/constraints/constraint.hpp"
#include "btd/core/parts.hpp"
#include "btd/kernels/combine.hpp"

namespace btd {

/// Several constraints at once. If all are convex, `apply` is the projection on their intersection,
/// by Dykstra's method. Otherwise it applies them in turn until all hold, which gives a feasible
/// point but not always the nearest.
template <class... Constraints>
  requires(Constraint<detail::Element<Constraints>> && ...)
class Composition {
 public:
  explicit Composition(Constraints... parts) : parts_(std::move(parts)...) {}

  template <Real S>
    requires(ConstraintFor<detail::Element<Constraints>, S> && ...)
  void apply(const TensorRef<S>& x) const {
    // Taken and given back, since a part may be a composition of this same type.
    thread_local detail::Buffer<S> spare;
    detail::Buffer<S> memory = std::move(spare);
    const MatrixRef<S> work{memory.reserve(x.size() * (2 + parts_.size())), x.size(),
                            2 + parts_.size()};
    const TensorRef<S> point(work.data, x.shape());
    copy(x, point);
    const ConstraintTraits all = traits(x.shape());
    if (all.convex && !all.is_box) approach_nearest(point, work);
    alternate_until_feasible(point, work);
    copy(point, x);
    spare = std::move(memory);
  }

  template <Real S>
    requires(ConstraintFor<detail::Element<Constraints>, S> && ...)
  [[nodiscard]] bool check(const TensorRef<const S>& x) const {
    bool all = true;
    parts_.for_each([&](const auto& part, int /*index*/) { all = all && part.check(x); });
    return all;
  }

  [[nodiscard]] ConstraintTraits traits(const Shape& shape) const {
    ConstraintTraits all{.coupled = {},
                         .is_box = true,
                         .cone = true,
                         .convex = true,
                         .symmetric = true,
                         .on_any_grid = GridScaling{}};
    parts_.for_each([&](const auto& part, int /*index*/) {
      const ConstraintTraits one = detail::traits_of(part, shape);
      all = {.coupled = all.coupled | one.coupled,
             .bounds = {std::max(all.bounds.lower, one.bounds.lower),
                        std::min(all.bounds.upper, one.bounds.upper)},
             .is_box = all.is_box && one.is_box,
             .cone = all.cone && one.cone,
             .convex = all.convex && one.convex,
             .symmetric = all.symmetric && one.symmetric,
             .scaling =
                 (all.is_box && all.cone && one.scaling) || (all.scaling && one.is_box && one.cone),
             .scaled_norm = std::max(all.scaled_norm, one.scaled_norm),
             .on_any_grid = joint_grid_scaling(all, one)};
    });
    if (!all.scaling) all.scaled_norm = 0;
    if (all.bounds.lower > all.bounds.upper) {
      detail::refuse("no point meets these constraints together: ", name());
    }
    return all;
  }

  [[nodiscard]] std::string name() const {
    std::string names;
    parts_.for_each([&](const auto& part, int index) {
      names += (index > 0 ? " and " : "") + detail::name_of(part);
    });
    return names;
  }

 private:
  /// A cone takes any scaling, and other parts must agree on theirs.
  static std::optional<GridScaling> joint_grid_scaling(const ConstraintTraits& a,
                                                       const ConstraintTraits& b) {
    if (!a.on_any_grid || !b.on_any_grid) return std::nullopt;
    if (a.cone) return b.on_any_grid;
    return b.cone || a.on_any_grid == b.on_any_grid ? a.on_any_grid : std::nullopt;
  }

  // Column 0 of `work` is the point, column 1 its last value, and the rest Dykstra's corrections.

  /// For each part in turn: y = x + c, x = P(y), c = y - x.
  template <Real S>
  void approach_nearest(const TensorRef<S>& point, MatrixRef<S> work) const {
    constexpr int most_rounds = 2000;
    detail::fill(work.middle_cols(2, work.cols - 2), 0);
    const S start_size = detail::largest_magnitude(work.col(0));
    for (int round = 0; round < most_rounds; ++round) {
      S moved = 0;
      parts_.for_each([&](const auto& part, int index) {
        detail::assign(work.col(1), work.col(0));
        kernels::add_multiple(work.col(0), 1, work.col(2 + index));
        part.apply(point);
        kernels::add_multiple(work.col(1), -1, work.col(0));
        kernels::add_multiple(work.col(2 + index), 1, work.col(1));
        if (index > 0) moved = std::max(moved, detail::largest_magnitude(work.col(1)));
      });
      const S size = std::max(start_size, detail::largest_magnitude(work.col(0)));
      if (!(moved > 16 * std::numeric_limits<S>::epsilon() * size)) return;
    }
  }

  /// Gives up once the moves stop shrinking.
  template <Real S>
  void alternate_until_feasible(const TensorRef<S>& point, MatrixRef<S> work) const {
    constexpr int patience = 10;
    constexpr int most_rounds = 20'000;
    double before = std::numeric_limits<double>::infinity();
    bool feasible = false;
    for (int round = 0, idle = 0; round < most_rounds && idle < patience; ++round) {
      double moved = 0;
      parts_.for_each([&](const auto& part, int /*index*/) {
        if (feasible) return;
        detail::assign(work.col(1), work.col(0));
        part.apply(point);
        feasible = this->template check<S>(point);
        for (Index k = 0; k < work.rows; ++k)
          moved += static_cast<double>(std::abs(work(k, 0) - work(k, 1)));
      });
      // A point that has overflowed is for the solver to report.
      if (feasible || !std::isfinite(moved)) return;
      idle = moved < 0.9999 * before ? 0 : idle + 1;
      before = moved;
    }
    detail::refuse("applying these constraints in turn found no point that meets them together: ",
                   name(), ". Either there is none, or they need to be stated another way");
  }

  detail::Parts<Constraints...> parts_;
};

/// All of these constraints. A std::vector of constraints counts as its elements.
template <class... Constraints>
  requires(Constraint<detail::Element<Constraints>> && ...)
Composition<Constraints...> compose(Constraints... parts) {
  return Composition<Constraints...>(std::move(parts)...);
}

}  // namespace btd

#pragma once

#include <cmath>
#include <concepts>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>

#include "btd/core/view.hpp"

namespace btd {

struct Bounds {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();

  [[nodiscard]] bool contains(const Bounds& other) const {
    return lower <= other.lower && other.upper <= upper;
  }
};

/// On a grid with w times fewer cells along `modes`, the cells' means meet a constraint once they
/// are multiplied by w^power: 1 for a sum, 1/2 for a length, and 0 for a bound or a shape.
struct GridScaling {
  double power = 0;
  ModeSet modes = {};

  friend bool operator==(const GridScaling&, const GridScaling&) = default;
};

namespace detail {
/// A part may serve either scalar. Picking one, where a disjunction would try both, lets a compile
/// error name the member that is missing.
template <bool ServesFloat>
using ScalarIf = std::conditional_t<ServesFloat, float, double>;
}  // namespace detail

/// What the solver may assume about a constraint. The defaults assume nothing and are always safe;
/// each fact stated opens a faster path.
struct ConstraintTraits {
  /// Entries that differ in any other mode are constrained independently.
  ModeSet coupled = ModeSet::all();
  /// Every feasible entry lies within these.
  Bounds bounds = {};
  /// The bounds are all there is to the constraint.
  bool is_box = false;
  /// If positive, the constraint is that each group lies on the simplex with this sum.
  double simplex_total = 0;
  /// A positive multiple of a feasible group is feasible.
  bool cone = false;
  /// The set is convex, and `apply` is the projection on it.
  bool convex = false;
  /// Reordering a tensor along any mode keeps it feasible.
  bool symmetric = false;
  /// `apply` clamps to the bounds, each 0 or infinite, and then multiplies each group by a number.
  bool scaling = false;
  /// If positive, that number gives each group a fixed p-norm, and this is p.
  double scaled_norm = 0;

  /// There is an `apply(x, weights)` that finds the nearest point in sum (x - y)^2 / weights.
  bool weighted = false;
  /// If not negative, the constraint is that the slices along this mode are orthonormal.
  int orthonormal_slices = -1;
  /// The constraint means the same on a coarser grid. Multiscale relaxes one that does not.
  std::optional<GridScaling> on_any_grid = {};

  [[nodiscard]] bool allows_anything() const { return is_box && bounds.contains({}); }
};

namespace members {
template <class T, class Argument>
concept Apply = requires(const T& part, Argument x) { part.apply(x); };
template <class T, class Argument>
concept Check = requires(const T& part, Argument x) {
  { part.check(x) } -> std::convertible_to<bool>;
};
}  // namespace members

template <class C, class S>
concept ConstraintFor =
    Real<S> && members::Apply<C, TensorRef<S>> && members::Check<C, TensorRef<const S>>;

/// `apply(x)` changes a tensor so that `check(x)` holds. It may be called from several threads.
/// Optional: `name()`, and `traits(shape)`, which also refuses a shape that does not suit it.
template <class C>
concept Constraint = ConstraintFor<C, detail::ScalarIf<ConstraintFor<C, float>>>;

namespace detail {

/// How far rounding may leave a sum or a norm from its target, as a share of that target.
template <Real S>
inline constexpr double feasibility_tolerance = std::is_same_v<S, float> ? 1e-4 : 1e-10;

template <class Named>
std::string name_of(const Named& part) {
  if constexpr (requires { part.name(); }) {
    return part.name();
  } else {
    return "custom";
  }
}

template <Constraint C>
ConstraintTraits traits_of(const C& constraint, const Shape& shape) {
  if constexpr (requires { constraint.traits(shape); }) {
    return constraint.traits(shape);
  } else {
    return {};
  }
}

/// Projects in the metric of `weights` if there are any and the constraint can.
template <Real S, ConstraintFor<S> C>
void apply_weighted(const C& constraint, const TensorRef<S>& x, const TensorRef<const S>& weights) {
  if constexpr (requires { constraint.apply(x, weights); }) {
    if (weights.data() != nullptr) return constraint.apply(x, weights);
  }
  constraint.apply(x);
}

}  // namespace detail

/// Makes a matrix or tensor satisfy a constraint, in place.
template <Constraint C, Viewable T>
void enforce(const C& constraint, T& x) {
  const auto entries = view(x);
  bool finite = true;
  for_each_entry(entries, [&](auto entry) { finite = finite && std::isfinite(entry); });
  if (!finite)
    detail::refuse("cannot enforce ", detail::name_of(constraint), " on NaN or infinity");
  detail::traits_of(constraint, entries.shape());
  if (entries.size() > 0) constraint.apply(entries);
}

/// Whether a matrix or tensor satisfies a constraint, to rounding.
template <Constraint C, Viewable T>
bool check(const C& constraint, const T& x) {
  const auto entries = const_view(x);
  detail::traits_of(constraint, entries.shape());
  return entries.size() == 0 || constraint.check(entries);
}

}  // namespace btd

#pragma once

#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "btd/constraints/any_constraint.hpp"
#include "btd/core/factor_id.hpp"

namespace btd::cli {

/// A constraint that is ready for data of either precision.
class DualConstraint {
 public:
  template <ConstraintFor<double> C>
  DualConstraint(const C& constraint) : erased_(constraint, constraint) {}

  template <Real S>
  [[nodiscard]] const AnyConstraint<S>& as() const {
    return std::get<AnyConstraint<S>>(erased_);
  }

 private:
  std::tuple<AnyConstraint<float>, AnyConstraint<double>> erased_;
};

struct FactorConstraint {
  FactorId factor;
  DualConstraint constraint;
};

/// The constraint that the `--constraint` arguments put on each of `factors`, for data of this
/// order. One that names a factor overrides one that names none.
std::vector<FactorConstraint> resolve_constraints(std::span<const std::string> arguments,
                                                  std::span<const FactorId> factors, int order);

/// The grammar, the rules and the groupings, for `--help`.
std::string constraint_help();

}  // namespace btd::cli

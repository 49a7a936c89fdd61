#pragma once

#include <span>
#include <string>
#include <tuple>

#include "btd/solve/constraints.hpp"

namespace btd::cli {

/// Constraints that are ready for data of either precision.
struct DualConstraints {
  std::tuple<Constraints<float>, Constraints<double>> both;

  template <Real S>
  [[nodiscard]] const Constraints<S>& as() const {
    return std::get<Constraints<S>>(both);
  }
};

/// What the `--constraint` arguments ask of `factors`, for data of this order. If they are
/// `inherited` from a fit of other samples, those that span the samples keep only their sign.
DualConstraints resolve_constraints(std::span<const std::string> arguments,
                                    std::span<const FactorId> factors, int order,
                                    bool inherited = false);

/// The grammar, the rules and the groupings, for `--help`.
std::string constraint_help();

}  // namespace btd::cli

#pragma once

#include <cmath>
#include <span>
#include <string>

#include "btd/constraints/grouped.hpp"
#include "btd/kernels/simplex.hpp"

namespace btd {
namespace rules {

/// x >= 0 and sum x = total.
struct Simplex {
  double total = 1;

  template <Real S>
  void apply_many(MatrixRef<S> groups, bool groups_are_rows, const S* weights) const {
    kernels::dispatch(
        kernels::ProjectSimplex<S>{groups, groups_are_rows, static_cast<S>(total), weights});
  }

  template <Real S>
  void apply(std::span<S> x) const {
    apply_many<S>({x.data(), std::ssize(x), 1}, false, nullptr);
  }

  template <Real S>
  [[nodiscard]] bool check(std::span<const S> x) const {
    double sum = 0;
    for (const S entry : x) {
      if (!(entry >= 0)) return false;
      sum += static_cast<double>(entry);
    }
    return std::abs(sum - total) <= detail::feasibility_tolerance<S> * total;
  }

  [[nodiscard]] Simplex averaged(Index fibres) const {
    return {total * static_cast<double>(fibres)};
  }

  [[nodiscard]] ConstraintTraits traits(Index /*length*/) const {
    return {.bounds = {0, total},
            .simplex_total = total,
            .convex = true,
            .symmetric = true,
            .weighted = true,
            .on_any_grid = GridScaling{1}};
  }

  [[nodiscard]] std::string name() const {
    return total == 1 ? "simplex" : detail::text("simplex(", total, ")");
  }
};

}  // namespace rules

/// Each group is nonnegative and sums to `total`.
constexpr Grouped<rules::Simplex> simplex(Grouping grouping, double total = 1) {
  return {{detail::require_positive("a simplex's total", total)}, grouping};
}

}  // namespace btd

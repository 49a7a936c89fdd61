#pragma once

// What the tests of losses, missing entries, sparse data and penalties share.

#include <cmath>

#include "catch.hpp"
#include "objectives.hpp"

namespace btd::test {

/// By central differences of the naive objective.
inline double naive_gradient_norm(const Problem& problem, const Terms& terms, Factors factors) {
  double root = 0;
  for (Factor& factor : factors) {
    for_each_entry(factor.values.view(), [&](double& x) {
      constexpr double h = 1e-6;
      x += h;
      const double above = naive_objective(problem, terms, factors);
      x -= 2 * h;
      root = std::hypot(root, (above - naive_objective(problem, terms, factors)) / (2 * h));
      x += h;
    });
  }
  return root;
}

inline void check_value_and_gradient(const Problem& problem, const Terms& terms) {
  Factors start = problem.random_factors(4);
  if (problem.set == Feasible::nonnegative) {
    for (Factor& factor : start) for_each_entry(factor.values.view(), [](double& x) { x += 0.05; });
  }
  const Result result =
      solve(problem, terms,
            {.max_iterations = 0, .given = start_from(start), .stats = {stat::gradient_norm()}});
  CHECK(result.summary.objective == Approx(naive_objective(problem, terms, start)).epsilon(1e-10));
  CHECK(result.stats.column("gradient_norm").front() ==
        Approx(naive_gradient_norm(problem, terms, start)).epsilon(1e-6));
}

inline Problem with_zeros(Problem problem, double share) {
  const Array<double> kept = random_mask(problem.data.shape(), share);
  problem.data =
      tabulate(kept.shape(), [&](const Shape& at) { return kept(at) * problem.data(at); });
  return problem;
}

inline double model_distance(const Result& a, const Result& b) {
  return relative_distance(naive_full(a.factors), naive_full(b.factors));
}

}  // namespace btd::test

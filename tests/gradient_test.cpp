#include "catch.hpp"
#include "problems.hpp"

namespace btd::test {
namespace {

/// Central differences. The objective is quadratic in each factor, so any step is exact.
Array<double> finite_differences(const Problem& problem, Factors factors, std::size_t which) {
  Array<double>& X = factors[which].values;
  return tabulate(X.shape(), [&](const Shape& at) {
    const double middle = X(at);
    X(at) = middle + 0.5;
    const double above = problem.objective(factors);
    X(at) = middle - 0.5;
    const double below = problem.objective(factors);
    X(at) = middle;
    return above - below;
  });
}

/// The gradient that the solver follows, read off one plain step with the other factors frozen.
Array<double> gradient_followed(const Problem& problem, const Factors& factors, std::size_t which) {
  const Factor& free = factors[which];
  Options options{.max_iterations = 1,
                  .step = StepRule::lipschitz,
                  .given = start_from(factors),
                  .stats = {stat::lipschitz_constant(free.id)}};
  for (Given& given : options.given) given.frozen = given.factor != free.id;
  const Result result = problem.solve(options);
  const double L = result.stats.column(options.stats[0].name).front();
  const Array<double>& moved = values_of(result.factors, free.id);
  return tabulate(moved.shape(),
                  [&](const Shape& at) { return L * (free.values(at) - moved(at)); });
}

}  // namespace

TEST_CASE("Gradients agree with finite differences, and the objective with a naive sum",
          "[objective]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Shape shape = GENERATE(Shape{19, 5}, Shape{5, 3, 7}, Shape{3, 2, 4, 2, 3});
  Problem problem = Problem::noisy(model, shape, 3, Feasible::anything);
  const Factors factors = problem.random_factors(1);
  std::vector<Array<double>> expected;
  double expected_norm = 0;
  for (std::size_t f = 0; f < factors.size(); ++f) {
    expected.push_back(finite_differences(problem, factors, f));
    expected_norm = std::hypot(expected_norm, norm(expected.back()));
  }

  for (const Precision precision : precisions) {
    for (const StorageOrder storage : storage_orders) {
      problem.precision = precision;
      problem.storage = storage;
      CAPTURE(problem);
      const double tolerance = problem.by_precision(1e-11, 1e-5);
      for (std::size_t f = 0; f < factors.size(); ++f) {
        CAPTURE(factors[f].id);
        CHECK(relative_distance(gradient_followed(problem, factors, f), expected[f]) <= tolerance);
      }
      const Result start = problem.solve(
          {.max_iterations = 0, .given = start_from(factors), .stats = {stat::gradient_norm()}});
      CHECK(start.stats.column("gradient_norm").at(0) ==
            Catch::Approx(expected_norm).epsilon(tolerance));
      CHECK(start.stats.column("objective").at(0) ==
            Catch::Approx(problem.objective(factors)).epsilon(tolerance));
    }
  }
}

TEST_CASE("A tiny error is reported as it is, not floored by cancellation", "[objective]") {
  const ModelKind model = GENERATE(from_range(models()));
  Problem problem = Problem::planted(model, {9, 8, 7});
  problem.data = multiplied(problem.data, 1 + 1e-11);
  const Result result =
      problem.solve({.max_iterations = 0, .given = start_from(problem.random_factors(0))});
  CAPTURE(model);
  CHECK(result.summary.relative_error == Catch::Approx(1e-11).epsilon(1e-3));
  CHECK(result.stats.column("relative_error").at(0) == Catch::Approx(1e-11).epsilon(1e-3));
}

}  // namespace btd::test

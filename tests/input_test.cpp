#include <utility>

#include "catch.hpp"
#include "problems.hpp"

namespace btd::test {
namespace {

/// Solves a problem, and checks that the fit is finite, feasible and honestly reported.
Result checked_fit(const Problem& problem, const Options& options = {}) {
  CAPTURE(problem);
  Result result = problem.solve(options);
  CHECK(result.summary.stop_reason != StopReason::diverged);
  CHECK(problem.is_feasible(result.factors));
  CHECK(result.summary.relative_error == Catch::Approx(problem.relative_error(result.factors))
                                             .epsilon(0)
                                             .margin(problem.by_precision(1e-12, 2e-6)));
  return result;
}

double checked_error(const Problem& problem, const Options& options = {}) {
  return checked_fit(problem, options).summary.relative_error;
}

}  // namespace

TEST_CASE("Extreme scales give the same relative error", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(Feasible::anything, Feasible::nonnegative, Feasible::simplex_rows,
                                Feasible::simplex_columns);
  Problem problem = Problem::noisy(model, {20, 9, 8}, 3, set);
  problem.precision = GENERATE(from_range(precisions));
  const Array<double> unscaled = problem.data;
  const double expected = checked_error(problem);
  for (const double share : {-1.0, -0.7, -0.2, -0.1, 0.1, 0.2, 0.7, 1.0}) {
    const double scale = std::pow(problem.by_precision(1e160, 1e30), share);
    CAPTURE(problem, scale);
    problem.data = multiplied(unscaled, scale);
    CHECK(checked_error(problem) ==
          Catch::Approx(expected).epsilon(problem.by_precision(1e-8, 1e-3)));
  }
}

TEST_CASE("Zero or constant data is fitted exactly", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(Feasible::anything, Feasible::nonnegative, Feasible::simplex_rows,
                                Feasible::simplex_columns);
  const double value = GENERATE(0.0, 2.5);
  const StepRule step = GENERATE(from_range(step_rules));
  for (const Precision precision : precisions) {
    const Problem problem{model, tabulate({6, 5, 4}, [&](const Shape&) { return value; }), 3, set,
                          precision};
    CAPTURE(problem, value, step);
    const double exact = problem.by_precision(1e-8, 1e-4);
    CHECK(checked_error(problem, {.target_error = exact, .step = step}) <= exact);
  }
}

TEST_CASE("Data that the constraints cannot reach gets a finite, feasible fit", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(from_range(feasible_sets));
  const double value = GENERATE(0.0, -1.0, 1e6);
  for (const StepRule step : step_rules) {
    CAPTURE(value, step);
    checked_fit({model, tabulate({6, 5, 4}, [&](const Shape&) { return value; }), 3, set},
                {.max_iterations = 50, .step = step});
  }
}

TEST_CASE("Zero and duplicate slices are fitted exactly", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  const int along = GENERATE(0, 1, 2);
  Problem problem = Problem::planted(model, {9, 8, 7});
  problem.data = tabulate(problem.data.shape(), [&](const Shape& at) {
    return at[along] == 0 ? 0 : problem.data(at.with(along, std::max<Index>(at[along], 3)));
  });
  CAPTURE(model, along);
  CHECK(checked_error(problem, {.target_error = 1e-6}) <= 1e-6);
}

TEST_CASE("Modes of size 1 are fitted exactly", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Shape shape = GENERATE(Shape{1, 1}, Shape{1, 9}, Shape{9, 1}, Shape{1, 6, 5},
                               Shape{6, 1, 5}, Shape{6, 5, 1}, Shape{1, 1, 7, 1});
  for (const Feasible set : feasible_sets) {
    for (const StorageOrder storage : storage_orders) {
      Problem problem = Problem::planted(model, shape, 2, set);
      problem.storage = storage;
      CAPTURE(problem);
      CHECK(checked_error(problem, {.target_error = 1e-6}) <= 1e-6);
    }
  }
}

TEST_CASE("Negative entries are accepted under nonnegative factors", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  Problem problem = Problem::planted(model, {9, 8, 7});
  problem.data = tabulate(problem.data.shape(),
                          [&](const Shape& at) { return at[0] == 0 ? -0.01 : problem.data(at); });
  // The best that nonnegative factors can do is to fit that slice by zero, and the rest exactly.
  const double unavoidable = 0.01 * std::sqrt(8 * 7) / norm(problem.data);
  CAPTURE(model);
  CHECK(checked_error(problem) == Catch::Approx(unavoidable).epsilon(1e-3));
}

TEST_CASE("A rank that is too high fits no worse than the true rank", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(Feasible::anything, Feasible::nonnegative, Feasible::simplex_rows);
  Problem noisy = Problem::noisy(model, {7, 4, 3}, 2, set);
  Problem exact = Problem::planted(model, {7, 4, 3}, 2, set);
  noisy.precision = exact.precision = GENERATE(from_range(precisions));
  const double at_true_rank = checked_error(noisy);
  for (const Index rank : {3, 7, 20}) {
    noisy.rank = exact.rank = rank;
    CAPTURE(noisy);
    CHECK(checked_error(noisy) <= at_true_rank);
    CHECK(checked_error(exact, {.target_error = 1e-4}) <= 1e-4);
  }
}

TEST_CASE("A float fit of much data matches double, and reports its true error", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(Feasible::nonnegative, Feasible::densities);
  Problem problem = Problem::noisy(model, {6, 5, 6001}, 2, set);
  const Options options{.tolerance = 0, .max_iterations = 10};
  const double in_double = problem.solve(options).summary.relative_error;
  problem.precision = Precision::float32;
  CAPTURE(problem);
  CHECK(checked_error(problem, options) == Catch::Approx(in_double).epsilon(1e-3));
}

TEST_CASE("Storage order and thread count change a fit only by rounding", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  // Large enough for several tiles and threads, with either factor the longer one.
  const Shape shape = GENERATE(Shape{21, 37, 53}, Shape{1511, 5, 7});
  for (const Feasible set : feasible_sets) {
    Problem problem = Problem::noisy(model, shape, 4, set);
    const Factors expected = checked_fit(problem, {.max_iterations = 5, .threads = 1}).factors;
    for (const auto& [storage, threads] :
         {std::pair{StorageOrder::row_major, 1}, std::pair{StorageOrder::row_major, 2},
          std::pair{StorageOrder::column_major, 3}}) {
      problem.storage = storage;
      CAPTURE(problem, threads);
      const Result result = problem.solve({.max_iterations = 5, .threads = threads});
      CHECK(factor_distance(result.factors, expected) <= 1e-8);
    }
  }
}

TEST_CASE("The same seed and thread count give the same bits", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  Problem problem = Problem::noisy(model, {21, 37, 53}, 4, Feasible::simplex_rows);
  problem.precision = GENERATE(from_range(precisions));
  for (const int threads : {1, 3}) {
    CAPTURE(problem, threads);
    const Options options{.max_iterations = 8, .seed = 5, .threads = threads};
    const Result first = problem.solve(options);
    const Result second = problem.solve(options);
    CHECK(factor_distance(first.factors, second.factors) == 0);
    CHECK(first.stats.column("objective") == second.stats.column("objective"));
  }
}

TEST_CASE("A supplied start is where the fit begins, and is left unchanged", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  Problem problem = Problem::noisy(model, {9, 8, 7}, 3, GENERATE(from_range(feasible_sets)));
  problem.storage = GENERATE(from_range(storage_orders));
  CAPTURE(problem);
  const Factors start = problem.random_factors(1);
  Options options{.max_iterations = 0, .given = start_from(start)};
  CHECK(factor_distance(problem.solve(options).factors, start) <= 1e-14);
  options.max_iterations = 5;
  CHECK(factor_distance(problem.solve(options).factors, start) > 0.01);
  for (const Given& given : options.given) {
    CHECK(distance(given.values, values_of(start, given.factor)) == 0);
  }
}

TEST_CASE("The zeros of a supplied start can leave zero", "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  const StepRule step = GENERATE(from_range(step_rules));
  const double zeros = GENERATE(0.5, 1.0);
  const Problem problem = Problem::planted(model, {9, 8, 7});
  CAPTURE(model, step, zeros);
  CHECK(checked_error(problem, {.target_error = 1e-4,
                                .step = step,
                                .given = start_from(problem.random_factors(1, zeros))}) <= 1e-4);
}

TEST_CASE("Projecting the training data on the fitted sources gives the fitted weights",
          "[input]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Problem problem = Problem::noisy(model, {9, 8, 7}, 3, GENERATE(from_range(feasible_sets)));
  CAPTURE(problem);
  const Factors fitted = problem.solve({.tolerance = 1e-12}).factors;
  Options options{.tolerance = 1e-12};
  for (const Factor& factor : fitted) {
    if (factor.id != mode(0)) options.given.push_back(frozen(factor.id, factor.values));
  }
  const Factors projected = checked_fit(problem, options).factors;
  CHECK(factor_distance(projected, fitted) <= 1e-4);
  for (const Given& given : options.given) {
    CHECK(distance(values_of(projected, given.factor), given.values) == 0);
  }
}

}  // namespace btd::test

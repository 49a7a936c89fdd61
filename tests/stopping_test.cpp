#include "catch.hpp"
#include "problems.hpp"
#include "tensors.hpp"

namespace btd::test {

TEST_CASE("A fit stops for the reason that it reports", "[stopping]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Problem problem = Problem::noisy(model, {12, 9, 7});
  CAPTURE(model);
  const auto stopped = [&](StopReason reason, const Options& options) {
    Result result = problem.solve(options);
    CHECK(result.summary.stop_reason == reason);
    CHECK(result.stats.rows() == result.summary.iterations + 1);
    CHECK(problem.is_feasible(result.factors));
    CHECK(result.summary.objective == Catch::Approx(problem.objective(result.factors)));
    return result;
  };

  SECTION("a looser tolerance converges sooner") {
    CHECK(stopped(StopReason::converged, {.tolerance = 1e-2}).summary.iterations <
          stopped(StopReason::converged, {.tolerance = 1e-7}).summary.iterations);
  }
  SECTION("the first iterate within the target ends the fit") {
    const Result result = stopped(StopReason::target_reached, {.target_error = 0.06});
    const std::vector<double> errors = result.stats.column("relative_error");
    CHECK(result.summary.relative_error <= 0.06);
    CHECK(errors.at(errors.size() - 2) > 0.06);
  }
  SECTION("a target out of reach is given up") {
    stopped(StopReason::converged, {.target_error = 1e-3});
  }
  SECTION("the iteration limit") {
    for (const int limit : {0, 3}) {
      CHECK(stopped(StopReason::iteration_limit, {.max_iterations = limit}).summary.iterations ==
            limit);
    }
  }
  SECTION("the time limit") {
    CHECK(stopped(StopReason::time_limit, {.max_seconds = 0}).summary.iterations == 0);
  }
  SECTION("a stop rule") {
    CHECK(stopped(StopReason::stop_rule, {.stop = {at_least(stat::iteration(), 4)}})
              .summary.iterations == 4);
  }
  SECTION("ratio and difference rules start at iteration 1") {
    for (const Statistic& statistic : {stat::objective_ratio(), stat::iterate_difference()}) {
      CHECK(
          stopped(StopReason::stop_rule, {.stop = {at_most(statistic, 1e9)}}).summary.iterations ==
          1);
    }
  }
  SECTION("a callback") {
    std::vector<int> seen;
    const auto callback = [&](const Progress& progress) {
      seen.push_back(progress.iteration);
      return progress.iteration < 2;
    };
    stopped(StopReason::cancelled, {.callback = callback});
    CHECK(seen == std::vector{0, 1, 2});
  }
}

TEST_CASE("Y and a multiple of Y stop alike", "[stopping]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(Feasible::anything, Feasible::nonnegative, Feasible::simplex_rows);
  // The spectral step is chaotic: it magnifies the rounding of the multiple.
  const StepRule step = GENERATE(
      filter([](StepRule rule) { return rule != StepRule::spectral; }, from_range(step_rules)));
  Problem problem = Problem::noisy(model, {12, 9, 7}, 3, set);
  const Array<double> unscaled = problem.data;
  const Summary expected = problem.solve({.step = step}).summary;
  for (const double scale : {1e-6, 1e6}) {
    CAPTURE(problem, step, scale);
    problem.data = multiplied(unscaled, scale);
    const Summary summary = problem.solve({.step = step}).summary;
    CHECK(summary.stop_reason == StopReason::converged);
    CHECK(summary.iterations == expected.iterations);
    CHECK(summary.relative_error == Catch::Approx(expected.relative_error).epsilon(1e-8));
  }
}

TEST_CASE("An exact fit stops by itself, with a small error", "[stopping]") {
  const ModelKind model = GENERATE(from_range(models()));
  Problem problem = Problem::planted(model, {12, 9, 7}, 3, GENERATE(from_range(feasible_sets)));
  problem.precision = GENERATE(from_range(precisions));
  CAPTURE(problem);
  const Summary summary = problem.solve({.max_iterations = 100'000}).summary;
  CHECK(summary.stop_reason == StopReason::converged);
  CHECK(summary.relative_error <= 1e-4);
}

TEST_CASE("A constant step that is far too short does not pass for convergence", "[stopping]") {
  const Result result =
      Problem::noisy(tucker1(), {9, 8, 7})
          .solve({.max_iterations = 50, .step = StepRule::constant, .step_size = 1e-9});
  CHECK(result.summary.stop_reason == StopReason::iteration_limit);
}

TEST_CASE("Components that cannot live are reported", "[stopping]") {
  const Problem problem{cp(), tabulate({6, 5, 4}, [](const Shape& /*at*/) { return -1; })};
  CHECK(problem.solve().summary.dead_components == 3);
}

TEST_CASE("A frozen factor does not count in the distance from stationarity", "[stopping]") {
  const Problem problem = Problem::noisy(tucker1(), {9, 8, 7});
  const Result result =
      problem.solve({.given = {frozen(core, values_of(problem.random_factors(1), core))},
                     .stats = {stat::normal_cone_distance()}});
  CHECK(result.summary.relative_error > 0.2);
  CHECK(result.stats.column("normal_cone_distance").back() < 1e-6);
}

TEST_CASE("The rank found does not depend on the limit of the last fit", "[stopping]") {
  const Result result = Problem::noisy(cp(), {24, 12, 10}, 4).search({}, {.max_iterations = 1});
  CHECK(result.summary.rank_evidence.at(0).rank == 4);
}

}  // namespace btd::test

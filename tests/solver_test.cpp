#include <numbers>

#include "catch.hpp"
#include "problems.hpp"

namespace btd::test {

TEST_CASE("Planted data is fitted exactly", "[solver]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(from_range(feasible_sets));
  const Shape shape =
      GENERATE(Shape{40, 13}, Shape{12, 9, 7}, Shape{9, 5, 6, 4}, Shape{7, 3, 4, 5, 6});
  const Problem problem = Problem::planted(model, shape, 3, set);
  CAPTURE(problem);
  Options options{.target_error = 1e-6};
  if (set == Feasible::unit_interval) {
    // Upper bounds give these problems local minima, so this start is in the truth's basin.
    Factors nearby = problem.random_factors(0);
    for (Factor& factor : nearby) {
      for_each_entry(factor.values.view(), [](double& x) { x = 0.8 * x + 0.1; });
    }
    options.given = start_from(nearby);
  }
  const Result result = problem.solve(options);
  CHECK(result.summary.stop_reason == StopReason::target_reached);
  CHECK(problem.relative_error(result.factors) <= 1e-6);
  CHECK(problem.is_feasible(result.factors));
}

TEST_CASE("Every step rule recovers sparse planted weights", "[solver]") {
  const ModelKind model = GENERATE(from_range(models()));
  if (model.rank_per_mode) return;  // A full core leaves the matrices undetermined.
  const StepRule step = GENERATE(from_range(step_rules));
  Problem problem{model, Array<double>({30, 12, 10})};
  const Factors truth = problem.random_factors(0, 0.5);
  problem.data = naive_full(truth);
  CAPTURE(problem, step);
  const Result result = problem.solve({.target_error = 1e-7, .step = step});
  CHECK(std::ranges::min(matched_cosines(values_of(result.factors, mode(0)),
                                         values_of(truth, mode(0)))) >= 1 - 1e-6);
}

TEST_CASE("A noisy fit is stationary, and no worse than the truth", "[solver]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(from_range(feasible_sets));
  const StepRule step = GENERATE(from_range(step_rules));
  const Problem problem = Problem::noisy(model, {12, 6, 5}, 3, set);
  CAPTURE(problem, step);
  const Result result =
      problem.solve({.tolerance = 1e-9, .step = step, .stats = {stat::normal_cone_distance()}});
  const std::vector<double> stationarity = result.stats.column("normal_cone_distance");
  CHECK(stationarity.back() <= 1e-3 * stationarity.front());
  CHECK(result.summary.objective <= problem.objective(problem.random_factors(0)));
}

TEST_CASE("The objective never rises, and the summary describes the factors", "[solver]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = GENERATE(from_range(feasible_sets));
  const auto [shape, rank] =
      GENERATE(table<Shape, Index>({{{12, 12}, 6}, {{60, 4, 9}, 8}, {{4, 3, 2, 5, 3}, 2}}));
  const Problem problem = Problem::noisy(model, shape, rank, set);
  for (const StepRule step : step_rules) {
    for (const bool momentum : {false, true}) {
      CAPTURE(problem, step, momentum);
      const Result result =
          problem.solve({.max_iterations = 60, .step = step, .momentum = momentum});
      const std::vector<double> objectives = result.stats.column("objective");
      const double objective = problem.objective(result.factors);
      CHECK(largest_rise(objectives) <= 1e-10);
      CHECK(objectives.back() == Catch::Approx(objective).epsilon(1e-9));
      CHECK(result.summary.objective == Catch::Approx(objective).epsilon(1e-12));
      CHECK(result.summary.relative_error ==
            Catch::Approx(problem.relative_error(result.factors)).epsilon(1e-12));
      CHECK(problem.is_feasible(result.factors));
      if (!momentum && step != StepRule::spectral) CHECK(result.summary.repeated_iterations == 0);
    }
  }
}

TEST_CASE("Momentum that overshoots is restarted", "[solver]") {
  const ModelKind model = GENERATE(from_range(models()));
  const StepRule step = GENERATE(from_range(step_rules));
  CAPTURE(model, step);
  int restarts = 0;
  for (const Index rank : {2, 4, 8}) {
    const Result result = Problem::noisy(model, {20, 9, 8}, rank)
                              .solve({.tolerance = 1e-12, .max_iterations = 1000, .step = step});
    CHECK(largest_rise(result.stats.column("objective")) <= 1e-10);
    restarts += result.summary.repeated_iterations;
  }
  CHECK(restarts > 0);
}

TEST_CASE("Each option changes the run", "[solver]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Problem problem = Problem::noisy(model, {20, 9, 8}, 4);
  std::vector<Options> variants{{.seed = 1}};
  for (const StepRule step : step_rules) {
    variants.push_back({.step = step});
    variants.push_back({.step = step, .momentum = false});
    variants.push_back({.step = step, .momentum_delta = 0.1});
  }
  std::vector<Factors> seen;
  for (Options& options : variants) {
    options.max_iterations = 12;
    const Factors factors = problem.solve(options).factors;
    for (std::size_t earlier = 0; earlier < seen.size(); ++earlier) {
      CAPTURE(model, seen.size(), earlier);
      CHECK(factor_distance(factors, seen[earlier]) > 1e-6);
    }
    seen.push_back(factors);
  }
}

TEST_CASE("Momentum and column steps each save iterations on the plain step", "[solver]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Problem problem = Problem::planted(model, {20, 9, 8});
  const auto iterations = [&](StepRule step, bool momentum) {
    return problem.solve({.target_error = 0.01, .step = step, .momentum = momentum})
        .summary.iterations;
  };
  CAPTURE(model);
  const int plain = iterations(StepRule::lipschitz, false);
  CHECK(iterations(StepRule::lipschitz, true) < plain);
  CHECK(iterations(StepRule::columns, false) < plain);
  CHECK(iterations(StepRule::automatic, true) < plain);
}

TEST_CASE("A nonnegative fit widens its cone at once where that fits the noise", "[solver]") {
  // Far from the bumps the data is noise alone, which the longer factor's bounds keep it from
  // fitting.
  Random random(GENERATE(1U, 2U, 3U));
  const Array<double> A = uniform_tensor({5, 3}, random);
  const Array<double> B = tabulate({3, 4000}, [](const Shape& at) {
    return std::exp(-std::pow(static_cast<double>(at[1] - 1900 - 100 * at[0]) / 150, 2));
  });
  Problem problem{tucker1(), naive_mode_product(B, A, 0)};
  problem.add_noise(0.01);
  const Array<double> found = values_of(problem.solve({.max_iterations = 25}).factors, mode(0));
  // Column r could give up some of column s, unless it is next to zero in a row where that one is
  // not.
  for_each_position({3, 3}, [&](const Shape& pair) {
    double share = 1;
    for (Index i = 0; i < 5; ++i) {
      if (found(i, pair[1]) > 0) share = std::min(share, found(i, pair[0]) / found(i, pair[1]));
    }
    if (pair[0] != pair[1]) CHECK(share <= 0.05);
  });
}

TEST_CASE("A model's full tensor agrees with naive loops", "[models]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Shape shape = GENERATE(Shape{1, 4}, Shape{37, 5}, Shape{4, 3, 2, 5, 6});
  const Problem problem = Problem::planted(model, shape);
  CAPTURE(problem);
  const Array<double> full = model.full(problem.random_factors(0), shape, problem.ranks());
  REQUIRE(full.shape() == shape);
  CHECK(relative_distance(full, problem.data) <= 1e-15);
}

TEST_CASE("Unconstrained Tucker1 reaches the error of the truncated SVD", "[solver]") {
  // Cosine waves are orthonormal, so the singular values are the weights 1, 1/2, 1/4, ...
  const auto wave = [](Index k, Index i, double size) {
    return std::sqrt(2 / size) * std::cos(std::numbers::pi * static_cast<double>(k + 1) *
                                          (static_cast<double>(i) + 0.5) / size);
  };
  const Array<double> Y = tabulate({15, 22}, [&](const Shape& at) {
    double sum = 0;
    for (int k = 0; k < 5; ++k) sum += std::ldexp(wave(k, at[0], 15) * wave(k, at[1], 22), -k);
    return sum;
  });
  const Result result = Problem{tucker1(), Y, 3, Feasible::anything}.solve();
  CHECK(2 * result.summary.objective == Catch::Approx(1.0 / 64 + 1.0 / 256).epsilon(1e-5));
}

}  // namespace btd::test

// Losses, against naive loops and planted factors.

#include <cmath>
#include <limits>

#include "catch.hpp"
#include "objective_checks.hpp"
#include "refusal.hpp"

namespace btd::test {

TEST_CASE("losses and their gradients match naive loops, at any order and storage", "[objective]") {
  for (const ModelKind& model : models()) {
    for (const Shape& shape : {Shape{19, 5}, Shape{3, 2, 4, 1, 3}, Shape{17, 3, 2}}) {
      for (const StorageOrder storage : storage_orders) {
        Problem problem = proportions(model, shape);
        problem.storage = storage;
        Random random(1);
        Array<double> weights = uniform_tensor(shape, random, -0.5, 2);
        for_each_entry(weights.view(), [](double& w) { w = std::max(w, 0.0); });
        for (const LossName loss : {LossName::l2, LossName::kl, LossName::huber,
                                    LossName::itakura_saito, LossName::own}) {
          CAPTURE(problem, loss);
          check_value_and_gradient(problem, {loss, weights});
        }
        CAPTURE(problem);
        check_value_and_gradient(with_zeros(problem, 0.6), {.sparse = true});
        check_value_and_gradient(with_zeros(problem, 0.6), {.loss = LossName::kl, .sparse = true});
      }
    }
  }
}

TEST_CASE("every loss descends, within its constraints, to below the planted factors",
          "[objective]") {
  const LossName loss = GENERATE(from_range(all_losses));
  for (const ModelKind& model : models()) {
    for (const Feasible set :
         {Feasible::nonnegative, Feasible::simplex_rows, Feasible::densities}) {
      for (const Precision precision : precisions) {
        Problem problem = proportions(model, {9, 8, 7}, 2, set);
        problem.precision = precision;
        CAPTURE(problem, loss);
        const Result result = solve(problem, {loss}, {.max_iterations = 300});
        const double reached = naive_objective(problem, {loss}, result.factors);
        CHECK(problem.is_feasible(result.factors));
        CHECK(result.summary.objective ==
              Approx(reached).epsilon(problem.by_precision(1e-9, 1e-3)));
        CHECK(result.summary.relative_error ==
              Approx(problem.relative_error(result.factors)).epsilon(1e-4));
        CHECK(largest_rise(result.stats.column("objective")) <= problem.by_precision(1e-9, 1e-3));
        // The best least-squares fit is a feasible point that owes nothing to the loss's own steps.
        const double of_squares = naive_objective(problem, {loss}, problem.solve().factors);
        CHECK(!(reached > of_squares + 1e-4 * std::abs(of_squares)));
      }
    }
  }
}

TEST_CASE("every step and order descends under a loss", "[objective]") {
  const Problem problem = proportions(GENERATE(from_range(models())), {9, 8, 7});
  for (const LossName loss : {LossName::huber, LossName::kl}) {
    const double best = solve(problem, {loss}).summary.objective;
    for (const StepRule step : step_rules) {
      for (const UpdateOrder order : {UpdateOrder::cyclic, UpdateOrder::random}) {
        CAPTURE(problem, loss, step, order);
        const Result result =
            solve(problem, {loss}, {.max_iterations = 400, .step = step, .order = order});
        CHECK(problem.is_feasible(result.factors));
        CHECK(naive_objective(problem, {loss}, result.factors) <= 1.5 * best);
      }
    }
  }
}

TEST_CASE("a user's loss reaches the fit of the library's own", "[objective]") {
  const Problem problem =
      proportions(GENERATE(from_range(models())), {12, 9, 8}, 3, Feasible::anything);
  CAPTURE(problem);
  const Result own = solve(problem, {LossName::own});
  CHECK(naive_objective(problem, {LossName::kl}, own.factors) <=
        1.01 * solve(problem, {LossName::kl}).summary.objective);
  // The domain stands in for a constraint.
  for (const auto& [factor, name] : own.summary.constraints) CHECK(name == "nonnegative");
}

TEST_CASE("the 1-norm and Huber see through gross outliers", "[objective]") {
  Problem problem = Problem::planted(GENERATE(from_range(models())), {40, 20, 18}, 3,
                                     GENERATE(Feasible::anything, Feasible::nonnegative));
  const Array<double> clean = problem.data;
  problem.add_noise(0.01);
  const double typical = norm(clean) / std::sqrt(static_cast<double>(clean.size()));
  Random random(2);
  for_each_entry(problem.data.view(), [&](double& y) {
    y += random.uniform() < 0.05 ? 10 * typical * random.uniform() : 0;
  });
  CAPTURE(problem);
  const auto error_of = [&](LossName loss) {
    return relative_distance(naive_full(solve(problem, {loss}).factors), clean);
  };
  const double squares = error_of(LossName::l2);
  CHECK(error_of(LossName::l1) <= squares / 5);
  CHECK(error_of(LossName::huber) <= squares / 5);
}

TEST_CASE("the 1-norm does not start from a small matrix's outliers", "[objective]") {
  Problem problem = Problem::planted(tucker1(), {60, 64}, 3, Feasible::anything);
  const Array<double> clean = problem.data;
  Random random(GENERATE(1U, 2U, 3U));
  for_each_entry(problem.data.view(),
                 [&](double& y) { y += random.uniform() < 0.05 ? 15 * random.uniform() : 0; });
  CHECK(relative_distance(naive_full(solve(problem, {LossName::l1}).factors), clean) <= 0.01);
}

TEST_CASE("cross-validation finds the rank of bits", "[objective]") {
  Problem problem = Problem::planted(cp(), {30, 25, 20}, 2);
  problem.data = naive_full(problem.random_factors(1, 0.4));
  Random random(1);
  for_each_entry(problem.data.view(), [&](double& y) { y = random.uniform() < 2 * y ? 1 : 0; });
  problem.precision = GENERATE(from_range(precisions));
  const Result result = solve(problem, {LossName::cross_entropy}, {}, {},
                              RankSearch{5, KneeEstimator::cross_validation});
  CHECK(result.summary.rank_evidence.at(0).rank >= 2);
  CHECK(result.summary.stop_reason == StopReason::converged);
}

TEST_CASE("cross-validation that is cut short returns its best trial", "[objective]") {
  const Problem problem = Problem::noisy(GENERATE(cp(), tucker1()), {30, 25, 20}, 2);
  int trials = 0;
  const auto until_fourth_trial = [&](const Progress& progress) {
    trials += progress.iteration == 0 ? 1 : 0;
    return trials < 4;
  };
  const Result result = solve(problem, {}, {.callback = until_fourth_trial}, {},
                              RankSearch{8, KneeEstimator::cross_validation});
  CHECK(result.summary.stop_reason == StopReason::cancelled);
  CHECK(problem.relative_error(result.factors) <= 0.052);
}

TEST_CASE("KL takes subnormal entries and rounding dust for zeros, and refuses the rest",
          "[objective]") {
  Problem problem = with_zeros(proportions(tucker1(), {9, 8, 7}), 0.3);
  problem.precision = GENERATE(from_range(precisions));
  problem.data(1, 2, 3) = 0;
  const Result reference = solve(problem, {LossName::kl});
  for (const double tiny : {problem.by_precision(5e-324, 1e-44), -9e-20}) {
    problem.data(1, 2, 3) = tiny;
    CHECK(solve(problem, {LossName::kl}).summary.objective ==
          Approx(reference.summary.objective).epsilon(1e-7));
  }
  problem.data(1, 2, 3) = -0.25;
  for (const bool sparse : {false, true}) {
    check_refusal([&] { solve(problem, {.loss = LossName::kl, .sparse = sparse}); },
                  {"-0.25", "(1, 2, 3)", "kl", "0 or more"});
  }
}

TEST_CASE("objectives refuse what they cannot take", "[objective]") {
  Problem problem = proportions(cp(), {4, 5, 6});
  const auto refused = [&](const Terms& terms, std::initializer_list<std::string> phrases) {
    check_refusal([&] { solve(problem, terms); }, phrases);
  };
  refused({.weights = Array<double>({4, 5, 6})}, {"every entry", "missing"});
  refused({.weights = Array<double>({4, 5})}, {"weights", "4 x 5,"});
  refused({.weights = multiplied(problem.data, -1)}, {"weight at index (0, 0, 0)"});
  refused({.loss = LossName::l1, .sparse = true}, {"sparse", "l1"});
  refused({.nan_is_missing = true, .sparse = true}, {"sparse", "missing"});
  refused({.penalties = {{core, l1_penalty(1)}}}, {"no factor core"});
  refused({.penalties = {{mode(1), smoothness_penalty(1, {1})}}}, {"mode1", "along 1"});
  check_refusal([] { ridge_penalty(-1); }, {"ridge(-1)", "0 or more"});
  check_refusal(
      [&] {
        solve(problem, {LossName::kl},
              {.given = {frozen(mode(1), multiplied(random_mask({5, 2}, 0), -1))}});
      },
      {"nonnegative", "mode1"});
  problem.data(3, 0, 2) = 0;
  refused({LossName::itakura_saito}, {"(3, 0, 2)", "above 0"});
  problem.data(3, 0, 2) = 1.5;
  refused({LossName::cross_entropy}, {"(3, 0, 2)", "from 0 to 1"});
  problem.data(3, 0, 2) = std::numeric_limits<double>::quiet_NaN();
  refused({LossName::l1}, {"NaN", "(3, 0, 2)", "with_nan_missing"});
  refused({.sparse = true}, {"NaN", "(3, 0, 2)"});
  problem.set = Feasible::anything;
  problem.data(3, 0, 2) = 1;
  refused({.penalties = {{mode(1), entropy_penalty(1)}}}, {"mode1", "nonnegative"});
}

TEST_CASE("a loss's fit does not depend on the unit, storage or threads", "[objective]") {
  const Problem problem = proportions(GENERATE(from_range(models())), {130, 12, 11});
  for (const LossName loss : {LossName::kl, LossName::l1, LossName::itakura_saito}) {
    CAPTURE(problem, loss);
    const Result reference = solve(problem, {loss}, {.max_iterations = 8, .threads = 1});
    Problem other = problem;
    other.storage = StorageOrder::row_major;
    CHECK(model_distance(solve(other, {loss}, {.max_iterations = 8, .threads = 3}), reference) <=
          1e-7);
    for (const double scale : {1e-160, 1e160}) {
      other.data = multiplied(problem.data, scale);
      CHECK(solve(other, {loss}, {.max_iterations = 8}).summary.relative_error ==
            Approx(reference.summary.relative_error).epsilon(1e-5));
    }
  }
}

TEST_CASE("degenerate data gets a finite fit under any loss", "[objective]") {
  for (const ModelKind& model : models()) {
    for (const LossName loss :
         {LossName::kl, LossName::l1, LossName::cross_entropy, LossName::own}) {
      for (const double constant : {0.0, 0.5, 1.0}) {
        const Problem problem{
            model, tabulate({5, 1, 6}, [&](const Shape& at) { return at[0] > 0 ? constant : 0; }),
            2};
        CAPTURE(problem, loss, constant);
        const Result result =
            solve(problem, {.loss = loss, .sparse = loss == LossName::kl && constant < 1});
        CHECK(problem.is_feasible(result.factors));
        CHECK(problem.relative_error(result.factors) <= 5e-3);
      }
    }
  }
}

TEST_CASE("the rank is found under a loss, with gaps, in sparse data and by cross-validation",
          "[objective]") {
  Problem problem = Problem::planted(GENERATE(from_range(models())), {30, 12, 11}, 3);
  problem.data = naive_full(problem.random_factors(2, 0.3));
  Random random(1);
  for_each_entry(problem.data.view(), [&](double& y) { y *= std::exp(0.01 * random.normal()); });
  const auto check_ranks = [&](const Terms& terms, KneeEstimator estimator) {
    CAPTURE(problem, terms.loss, terms.sparse, estimator);
    const Result result = solve(problem, terms, {}, {}, RankSearch{8, estimator});
    for (const RankEvidence& evidence : result.summary.rank_evidence) CHECK(evidence.rank == 3);
    CHECK(result.summary.rank_evidence.at(0).clear);
  };
  check_ranks({}, KneeEstimator::cross_validation);
  check_ranks({.weights = random_mask(problem.data.shape(), 0.2)}, KneeEstimator::differences);
  const auto rank_of = [&](const Terms& terms) {
    return solve(problem, terms, {}, {}, auto_rank).summary.rank_evidence.at(0).rank;
  };
  CHECK(rank_of({.loss = LossName::kl, .sparse = true}) == rank_of({}));
}

TEST_CASE("a large CP or Tucker fit under a loss starts near its end", "[objective]") {
  for (const ModelKind& model : {cp(), models().back()}) {
    const Problem problem = proportions(model, {60, 58, 59}, 3);
    const auto errors = [&](const Options& options) {
      return solve(problem, {LossName::kl}, options).stats.column("relative_error");
    };
    const std::vector<double> warm = errors({.max_iterations = 4});
    const std::vector<double> cold =
        errors({.max_iterations = 0, .given = start_from(problem.random_factors(3))});
    CAPTURE(problem, warm);
    CHECK(warm.front() < 1.5 * warm.back());
    CHECK(warm.back() < 0.11);
    CHECK(cold.front() > 2 * warm.back());
  }
}

}  // namespace btd::test

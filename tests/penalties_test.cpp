// Penalties, against their documented formulas.

#include <cmath>

#include "catch.hpp"
#include "objective_checks.hpp"

namespace btd::test {
namespace {

FactorId last_factor(const ModelKind& model) {
  return model.name == tucker1().name ? core : mode(2);
}

}  // namespace

TEST_CASE("penalties and their gradients match the documented formulas", "[objective]") {
  for (const ModelKind& model : models()) {
    const Problem problem = proportions(model, {5, 4, 3});
    for (const Factor& factor : model.zero_factors(problem.data.shape(), problem.ranks())) {
      for (const Penalty& penalty : {l1_penalty(0.3), ridge_penalty(0.3), entropy_penalty(0.3),
                                     volume_penalty(-0.3), smoothness_penalty(0.1)}) {
        if (factor.id.is_core() && model.rank_per_mode &&
            penalty.kind() == Penalty::Kind::smoothness)
          continue;
        CAPTURE(problem, factor.id, penalty.name());
        check_value_and_gradient(
            problem, {.penalties = {{factor.id, penalty}, {mode(0), ridge_penalty(0.1)}}});
      }
    }
    CAPTURE(problem);
    check_value_and_gradient(proportions(model, {5, 4, 3}, 2, Feasible::anything),
                             {.penalties = {{mode(0), volume_penalty(0.3)}}});
    check_value_and_gradient(proportions(model, {5, 4, 3}, 2, Feasible::simplex_rows),
                             {.penalties = {{mode(0), entropy_penalty(0.3)}}});
  }
}

TEST_CASE("a penalized fit is stationary, and trades error for its penalty", "[objective]") {
  const ModelKind model = GENERATE(from_range(models()));
  for (const Feasible set : {Feasible::anything, Feasible::nonnegative, Feasible::densities}) {
    const Problem problem = proportions(model, {7, 6, 9}, 2, set);
    const Result plain = problem.solve();
    for (const Penalty& penalty :
         {l1_penalty(0.1), ridge_penalty(0.1), smoothness_penalty(0.01), entropy_penalty(0.02),
          entropy_penalty(-0.02), volume_penalty(0.002), volume_penalty(-0.002)}) {
      if (set == Feasible::anything && !penalty.grows_with_size()) continue;
      const Terms terms{.penalties = {{last_factor(model), penalty}}};
      CAPTURE(problem, penalty.name());
      const Result result = solve(
          problem, terms,
          {.tolerance = 1e-8, .max_iterations = 1000, .stats = {stat::normal_cone_distance()}});
      const std::vector<double> distances = result.stats.column("normal_cone_distance");
      CHECK(problem.is_feasible(result.factors));
      CHECK(result.summary.objective == Approx(naive_objective(problem, terms, result.factors)));
      CHECK(result.summary.objective < naive_objective(problem, terms, plain.factors));
      CHECK(distances.back() <= 0.02 * distances.front());
    }
  }
}

TEST_CASE("an L1 penalty gives exact zeros to a factor of either sign, under any loss",
          "[objective]") {
  Problem problem = Problem::planted(cp(), {30, 9, 8}, 2, Feasible::anything);
  Factors truth = problem.random_factors(1);
  truth.front().values = tabulate(
      {30, 2}, [](const Shape& at) { return at[0] % 3 == 0 ? 0 : std::cos(at[0] * (at[1] + 1)); });
  problem.data = naive_full(truth);
  problem.add_noise(0.02);
  const Array<double> A = values_of(solve(problem, {.loss = GENERATE(LossName::l2, LossName::huber),
                                                    .penalties = {{mode(0), l1_penalty(0.03)}}})
                                        .factors,
                                    mode(0));
  for (Index i = 0; i < 30; ++i) CHECK((A(i, 0) == 0 && A(i, 1) == 0) == (i % 3 == 0));
}

TEST_CASE("a weight means the same at any size and unit", "[objective]") {
  const auto curves = [](Index samples, Index points, double unit) {
    return Problem{tucker1(),
                   tabulate({samples, points},
                            [&](const Shape& at) {
                              const double x =
                                  (static_cast<double>(at[1]) + 0.5) / static_cast<double>(points);
                              const double share = 0.2 + 0.15 * static_cast<double>(at[0] % 5);
                              return unit * (share * std::exp(-std::pow((x - 0.3) / 0.1, 2)) +
                                             (1 - share) * std::exp(-std::pow((x - 0.7) / 0.1, 2)));
                            }),
                   2};
  };
  const LossName loss = GENERATE(LossName::l2, LossName::kl);
  for (const Penalty& penalty : {l1_penalty(0.1), ridge_penalty(0.1), smoothness_penalty(0.002),
                                 entropy_penalty(-0.1), volume_penalty(0.02)}) {
    CAPTURE(loss, penalty.name());
    const Terms terms{.loss = loss, .penalties = {{core, penalty}}};
    const double error = solve(curves(5, 60, 1), terms).summary.relative_error;
    CHECK(error > 0.01);
    CHECK(solve(curves(15, 240, 1e-90), terms).summary.relative_error ==
          Approx(error).epsilon(0.03));
  }
}

}  // namespace btd::test

// Fits of data with gaps.

#include <algorithm>
#include <cmath>
#include <limits>

#include "catch.hpp"
#include "objective_checks.hpp"

namespace btd::test {

TEST_CASE("hidden entries come back to about the noise level", "[objective]") {
  Problem problem = Problem::planted(GENERATE(from_range(models())), {60, 16, 15}, 3,
                                     GENERATE(Feasible::anything, Feasible::nonnegative));
  const Array<double> clean = problem.data;
  problem.add_noise(0.05);
  CAPTURE(problem);
  const Array<double> mask = random_mask(clean.shape(), 0.7);
  const Result result = solve(problem, {.weights = mask});
  const Array<double> model = naive_full(result.factors);
  const auto where = [&](const Array<double>& x, double bit) {
    return tabulate(x.shape(), [&](const Shape& at) { return mask(at) == bit ? x(at) : 0; });
  };
  CHECK(relative_distance(where(model, 0), where(clean, 0)) <= 0.05);
  CHECK(result.summary.relative_error ==
        Approx(relative_distance(where(model, 1), where(problem.data, 1))));
}

TEST_CASE("a matrix with few entries in each row does not run off in its gaps", "[objective]") {
  Problem problem = Problem::planted(tucker1(), {50, 40}, 4, Feasible::anything);
  const Array<double> clean = problem.data =
      naive_full(problem.random_factors(GENERATE(1U, 2U, 3U, 4U)));
  problem.add_noise(0.01);
  CHECK(relative_distance(
            naive_full(solve(problem, {.weights = random_mask({50, 40}, 0.7)}).factors), clean) <=
        0.02);
}

TEST_CASE("a fit that runs off in its gaps starts again", "[objective]") {
  int retried = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Problem problem{cp(), Array<double>({15, 12, 10}), 3, Feasible::anything};
    Factors planted = problem.random_factors(0);
    Random random(seed);
    for (auto& factor : planted)
      for_each_entry(factor.values.view(), [&](double& x) { x = random.normal(); });
    const Array<double> clean = problem.data = naive_full(planted);
    problem.add_noise(0.02);
    const Terms terms{.weights = random_mask(clean.shape(), 0.8, seed)};
    const Result result = solve(problem, terms);
    CHECK(relative_distance(naive_full(result.factors), clean) <= 1);
    retried += result.summary.retries > 0 ? 1 : 0;
  }
  CHECK(retried > 0);
}

TEST_CASE("gaps that hide the largest entries are filled with them, and reported", "[objective]") {
  const double unit = GENERATE(1.0, 1e170, 1e-170);
  const auto rising = [](double scale) {
    return tabulate({12, 30}, [=](const Shape& at) {
      return scale * std::pow(1.5, static_cast<double>(at[0] + at[1] % 12));
    });
  };
  const Problem problem{tucker1(), rising(unit), 1};
  const Array<double> mask =
      tabulate({12, 30}, [](const Shape& at) { return at[0] + at[1] % 12 < 18; });
  const Result result = solve(problem, {.weights = mask});
  CHECK(naive_full(result.factors)(11, 11) / unit == Approx(std::pow(1.5, 22)).epsilon(1e-3));
  CHECK(result.summary.runs_off_in_gaps);
  CHECK(result.summary.retries == 2);
}

TEST_CASE("what a missing entry holds has no effect", "[objective]") {
  Problem problem = proportions(GENERATE(from_range(models())), {9, 8, 7});
  const LossName loss = GENERATE(LossName::l2, LossName::kl);
  const Array<double> mask = random_mask(problem.data.shape(), 0.3);
  const Result reference = solve(problem, {loss, mask});
  CHECK(reference.summary.missing_entries == std::count(mask.data(), mask.data() + mask.size(), 0));
  for (const double filler : {-1e300, std::numeric_limits<double>::infinity(),
                              std::numeric_limits<double>::quiet_NaN()}) {
    problem.data = tabulate(
        mask.shape(), [&](const Shape& at) { return mask(at) == 0 ? filler : problem.data(at); });
    CHECK(factor_distance(solve(problem, {loss, mask}).factors, reference.factors) == 0);
  }
  CHECK(factor_distance(solve(problem, {.loss = loss, .nan_is_missing = true}).factors,
                        reference.factors) == 0);
}

TEST_CASE("a sample with no observed entry gets the mean weights", "[objective]") {
  const Problem problem = proportions(tucker1(), {9, 30});
  const Array<double> mask = tabulate({9, 30}, [](const Shape& at) { return at[0] != 4; });
  const Array<double> A = values_of(solve(problem, {.weights = mask}).factors, mode(0));
  double sum = 0;
  for (Index i = 0; i < 9; ++i) sum += A(i, 0);
  CHECK(A(4, 0) == Approx(sum / 9).epsilon(0.02));
}

TEST_CASE("multiscale and restarts keep to the loss and the gaps", "[objective]") {
  const Problem problem{tucker1(),
                        tabulate({6, 40, 36},
                                 [](const Shape& at) {
                                   return 2.2 +
                                          std::sin(0.1 * static_cast<double>(at[1] + 9 * at[0])) *
                                              std::cos(0.1 * static_cast<double>(at[2])) +
                                          0.05 *
                                              std::sin(static_cast<double>(at[0] * at[1] * at[2]));
                                 }),
                        3};
  const Terms terms{GENERATE(LossName::l2, LossName::kl), random_mask(problem.data.shape(), 0.1)};
  const Result result = solve(problem, terms, {}, {.continuous_modes = {1, 2}, .restarts = 2});
  CHECK(result.summary.stages.size() > 1);
  CHECK(naive_objective(problem, terms, result.factors) <=
        1.02 * solve(problem, terms).summary.objective);
}

}  // namespace btd::test

#include <numeric>

#include "btd/btd.hpp"
#include "btd/models/tucker.hpp"
#include "btd/models/tucker1.hpp"
#include "problems.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

template <Model M>
M model_of(const Factors& factors, const Shape& shape, const Ranks& ranks) {
  M model(shape, ranks);
  for (const Factor& factor : factors) copy(factor.values.view(), model.factor(factor.id));
  return model;
}

double least_total_by_trial(const Array<double>& cost) {
  std::vector<Index> order(std::max(cost.shape()[0], cost.shape()[1]));
  std::ranges::iota(order, 0);
  double least = std::numeric_limits<double>::infinity();
  for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
    double total = 0;
    for (Index row = 0; row < cost.shape()[0]; ++row)
      total += order[row] < cost.shape()[1] ? cost(row, order[row]) : 0;
    least = std::min(least, total);
  }
  return least;
}

template <Model M>
void check_diagnostics(const ModelKind& kind, double scale) {
  Problem problem = Problem::noisy(kind, {300, 11, 10});
  const Factors factors = problem.random_factors(1);
  const Array<double> fitted = naive_full(factors);
  M model = model_of<M>(factors, problem.data.shape(), problem.ranks());
  copy(model.factor(mode(0)), model.factor(mode(0)), scale);
  for (const StorageOrder storage : storage_orders) {
    CAPTURE(kind, scale, storage);
    const Diagnostics found =
        diagnose(model, stored_as<double>(multiplied(problem.data, scale), storage));
    for (Index i = 0; i < 300; i += 7) {
      CHECK(found.sample_residuals.at(i) ==
            Approx(relative_distance(Array<double>(fitted.view().slice(0, i)),
                                     Array<double>(problem.data.view().slice(0, i)))));
    }
    for (Index r = 0; r < 3; ++r) {
      Factors alone = factors;
      Array<double>& A = std::ranges::find(alone, mode(0), &Factor::id)->values;
      A = tabulate(A.shape(), [&](const Shape& at) { return at[1] == r ? A(at) : 0; });
      const Array<double> term = naive_full(alone);
      double share = 0;
      for_each_position(term.shape(), [&](const Shape& at) {
        share += term(at) * (2 * problem.data(at) - fitted(at));
      });
      CHECK(found.explained_variance.at(r) == Approx(share / std::pow(norm(problem.data), 2)));
    }
    CHECK(std::reduce(found.explained_variance.begin(), found.explained_variance.end()) ==
          Approx(1 - std::pow(problem.relative_error(factors), 2)));
  }
}

}  // namespace

TEST_CASE("An assignment is optimal, not greedy", "[matching]") {
  // The squared distances from (0.9, -1.2) to (0, 2). Greedy matching costs 11.05, and this 2.65.
  CHECK(optimal_assignment(Eigen::Matrix2d{{0.81, 1.21}, {1.44, 10.24}}) ==
        std::vector<Index>{1, 0});

  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Shape shape{1 + random.below(6), 1 + random.below(6)};
    const Array<double> cost = tabulate(shape, [&](const Shape&) {
      return trial % 2 == 0 ? random.normal() : std::round(random.normal());
    });
    std::vector<Index> partners = optimal_assignment(cost);
    double total = 0;
    for (Index row = 0; row < shape[0]; ++row)
      total += partners[row] >= 0 ? cost(row, partners[row]) : 0;
    CHECK(total == Approx(least_total_by_trial(cost)).margin(1e-12));
    std::erase(partners, -1);
    std::ranges::sort(partners);
    CHECK(std::ranges::adjacent_find(partners) == partners.end());
    CHECK(std::ssize(partners) == std::min(shape[0], shape[1]));
  }
}

TEST_CASE("Matching sees through order, scale and pairs of signs", "[matching]") {
  const Problem problem = Problem::planted(cp(), {9, 8, 7});
  const auto first = model_of<CP<double>>(problem.random_factors(0, 0.5), {9, 8, 7}, 3);
  CP<double> second({9, 8, 7}, 2);
  for (const int d : {0, 1, 2}) second.matrix(d) << first.matrix(d).col(2), first.matrix(d).col(0);
  second.matrix(0) *= -1e100;
  second.matrix(1) /= -1e100;
  second.matrix(2).col(1) *= 2;

  const Comparison found = compare(first, second);
  CHECK(found.matchings.at(0).partners == std::vector<Index>{1, -1, 0});
  CHECK(found.matchings[0].scores[0] == Approx(0.5));
  CHECK(found.matchings[0].scores[2] == Approx(1));
  CHECK(found.match_score == Approx(0.75));
  check_refusal([&] { compare(first, CP<double>({9, 8, 6}, 3)); }, {"7 x 3", "6 x 3"});
}

TEST_CASE("Tucker's components are matched mode by mode", "[matching]") {
  const Problem problem = Problem::planted(models().back(), {9, 8, 7});
  const auto first = model_of<Tucker<double>>(problem.random_factors(0), {9, 8, 7}, 3);
  Tucker<double> second = first;
  second.matrix(1).col(0).swap(second.matrix(1).col(2));
  const Comparison found = compare(first, second);
  CHECK(found.matchings.at(0).partners == std::vector<Index>{0, 1, 2});
  CHECK(found.matchings.at(1).partners == std::vector<Index>{2, 1, 0});
  CHECK(found.match_score == Approx(1));
}

TEST_CASE("Explained variance and residuals agree with naive loops", "[diagnostics]") {
  const double scale = GENERATE(1.0, 1e160);
  check_diagnostics<Tucker1<double>>(tucker1(), scale);
  check_diagnostics<CP<double>>(cp(), scale);
  check_diagnostics<Tucker<double>>(models().back(), scale);
}

TEST_CASE("Core consistency measures what lies off the core's diagonal", "[diagnostics]") {
  const Problem problem = Problem::planted(cp(), {9, 8, 7}, 2, Feasible::nonnegative);
  Factors factors = problem.random_factors(0);
  for (Factor& factor : factors) {
    const auto length = [&](Index r) {
      return norm(Array<double>(factor.values.view().slice(1, r)));
    };
    factor.values = tabulate(factor.values.shape(),
                             [&](const Shape& at) { return factor.values(at) / length(at[1]); });
  }
  const auto model = model_of<CP<double>>(factors, {9, 8, 7}, 2);
  CHECK(core_consistency(model, naive_full(factors)) == Approx(100));
  Array<double> B({2, 2, 2});
  B(0, 0, 0) = B(1, 1, 1) = 1;
  B(0, 1, 0) = 0.5;
  factors.push_back({core, B});
  CHECK(core_consistency(model, naive_full(factors)) == Approx(100 * (1 - 0.25 / 2)));
  CHECK(std::isnan(core_consistency(CP<double>({9, 8, 7}, 8), problem.data)));
}

TEST_CASE("Restarts keep the best fit, whatever the thread count", "[restarts]") {
  const Problem problem = Problem::noisy(GENERATE(from_range(models())), {12, 6, 5}, 5);
  CAPTURE(problem);
  const Result result = problem.solve({.max_iterations = 15, .threads = 2}, {.restarts = 5});
  const std::vector<StartOutcome>& starts = result.summary.starts;
  REQUIRE(starts.size() == 5);
  const StartOutcome best = std::ranges::min(starts, {}, &StartOutcome::relative_error);
  CHECK(problem.relative_error(result.factors) == Approx(best.relative_error).epsilon(1e-10));
  CHECK(best.match_score == Approx(1));
  CHECK(starts[1].relative_error != starts[2].relative_error);
  CHECK(starts[0].relative_error == problem.solve({.max_iterations = 15}).summary.relative_error);
  CHECK(
      factor_distance(problem.solve({.max_iterations = 15, .threads = 1}, {.restarts = 5}).factors,
                      result.factors) == 0);
}

TEST_CASE("Starts agree where the components are unique, and not elsewhere", "[restarts]") {
  const auto least_agreement = [](const Problem& problem) {
    return std::ranges::min(problem.solve({}, {.restarts = 4}).summary.starts, {},
                            &StartOutcome::match_score)
        .match_score;
  };
  CHECK(least_agreement(Problem::noisy(cp(), {20, 15, 10})) >= 0.99);
  CHECK(least_agreement(Problem::noisy(tucker1(), {20, 15, 10}, 3, Feasible::anything)) <= 0.9);
}

}  // namespace btd::test

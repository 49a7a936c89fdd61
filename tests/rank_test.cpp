#include "btd/constraints/all.hpp"
#include "btd/strategies/knee.hpp"
#include "problems.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

constexpr std::array estimators{KneeEstimator::differences, KneeEstimator::spline,
                                KneeEstimator::circle, KneeEstimator::breakpoint};

RankEvidence searched(const Problem& problem, const RankSearch& how = {}) {
  return problem.search(how).summary.rank_evidence.at(0);
}

}  // namespace

TEST_CASE("Each estimator has its textbook value at a plain corner", "[rank]") {
  // In units of the one drop, the log errors at ranks 1, 2 and 3 are 0, -1 and -1.
  const auto score = [](KneeEstimator estimator) {
    return find_knee({0.5, 0.1, 0.1}, estimator).curvatures.at(2);
  };
  CHECK(score(KneeEstimator::differences) == Approx(1 / std::pow(1.25, 1.5)));
  CHECK(score(KneeEstimator::spline) == Approx(1.5 / std::pow(1.25, 1.5)));
  CHECK(score(KneeEstimator::circle) ==
        Approx(1 / std::hypot(1.5, 0.5)));  // The centre is (1.5, 0.5).
  CHECK(score(KneeEstimator::breakpoint) == Approx(1));
}

TEST_CASE("A curve is made monotone before its knee is sought", "[rank]") {
  for (const KneeEstimator estimator : estimators) {
    const RankEvidence found =
        find_knee({0.4, 0.2, 0.1, 0.05, 0.049, 0.3, 0.048, 0.047}, estimator);
    CHECK(found.errors == std::vector{1.0, 0.4, 0.2, 0.1, 0.05, 0.049, 0.049, 0.048, 0.047});
    CHECK(found.rank == 4);
    CHECK(found.clear);
  }
  check_refusal([] { find_knee({0.5, std::nan("")}); }, {"nan"});
}

TEST_CASE("The default finds at least nine in ten planted ranks", "[rank]") {
  const ModelKind model = models().at(GENERATE(0, 1));
  int right = 0;
  std::uint64_t cases = 0;
  for (Index rank = 1; rank <= 10; ++rank) {
    for (const double noise : {0.0, 0.001, 0.01, 0.05, 0.1}) {
      Problem problem{model, Array<double>(cases % 2 == 0 ? Shape{30, 14, 12} : Shape{18, 20, 16}),
                      rank};
      problem.data = naive_full(problem.random_factors(++cases));
      problem.add_noise(noise, cases);
      const RankEvidence found = searched(problem);
      if (found.rank != rank)
        UNSCOPED_INFO("rank " << rank << " at noise " << noise << " gave " << found.rank);
      right += found.rank == rank ? 1 : 0;
    }
  }
  CAPTURE(model);
  CHECK(right >= 45);
}

TEST_CASE("The rank depends on neither the unit nor the largest rank tried", "[rank]") {
  Problem problem = Problem::noisy(GENERATE(from_range(models())), {24, 12, 10}, 4);
  const Array<double> unscaled = problem.data;
  for (const auto& [scale, most] : {std::pair{1.0, 6}, {1e-150, 11}, {1e150, 23}}) {
    CAPTURE(problem, scale, most);
    problem.data = multiplied(unscaled, scale);
    const Result result = problem.search({.max_rank = most, .stop_early = false});
    REQUIRE(result.summary.rank_evidence.size() == (problem.model.rank_per_mode ? 3 : 1));
    CHECK(result.summary.rank_evidence[0].rank == 4);
    CHECK(std::ssize(result.summary.rank_evidence[0].errors) > std::min(most, 20));
    CHECK(values_of(result.factors, mode(0)).shape()[1] == 4);
    CHECK(problem.is_feasible(result.factors));
    CHECK(result.summary.relative_error == Approx(problem.relative_error(result.factors)));
  }
}

TEST_CASE("Tucker gets a rank for each mode", "[rank]") {
  Random random(1);
  Problem problem{models().back(), uniform_tensor({2, 5, 3}, random, -1, 1), 2, Feasible::anything};
  for (const int d : {0, 1, 2})
    problem.data = naive_mode_product(
        problem.data, uniform_tensor({30 - 7 * d, problem.data.shape()[d]}, random, -1, 1), d);
  problem.add_noise(GENERATE(0.0, 0.02));
  CHECK(values_of(problem.search().factors, core).shape() == Shape{2, 5, 3});
}

TEST_CASE("A search stops soon after a clear knee", "[rank]") {
  const RankEvidence found = searched(Problem::noisy(tucker1(), {60, 12, 10}));
  CHECK(found.rank == 3);
  CHECK(found.errors.size() == 7);
}

TEST_CASE("With no clear knee, the search says so", "[rank]") {
  const ModelKind model = models().at(GENERATE(0, 1));
  CAPTURE(model);
  CHECK_FALSE(searched(Problem::planted(model, {40, 14, 12}, 30), {.max_rank = 10}).clear);
  Random random(1);
  CHECK_FALSE(searched({model, uniform_tensor({40, 14, 12}, random, -1, 1), 1, Feasible::anything},
                       {.max_rank = 10})
                  .clear);
}

TEST_CASE("A curve that still falls steeply gives the largest rank tried", "[rank]") {
  const RankEvidence found = find_knee({0.8, 0.6, 0.46, 0.3, 0.01});
  CHECK(found.rank == 5);
  CHECK_FALSE(found.clear);
}

TEST_CASE("A search passes over the ranks that a constraint rules out", "[rank]") {
  const Problem problem = Problem::noisy(cp(), {6, 14, 12}, 4, Feasible::simplex_rows);
  const auto rank_under = [&](const AnyConstraint<double>& constraint) {
    return fit(cp(), problem.data.view(), std::nullopt,
               Constraints<double>().add(on_mode(0, constraint)), {}, {}, {.max_rank = 8})
        .summary.rank_evidence.at(0)
        .rank;
  };
  CHECK(rank_under(orthonormal(columns)) <= 6);
  CHECK(rank_under(compose(simplex(rows), interval(0, 0.4))) >= 3);
  CHECK(rank_under(linear_equality(rows, Eigen::RowVector4d::Ones().eval(),
                                   Eigen::Matrix<double, 1, 1>(1))) == 4);
  check_refusal([&] { rank_under(compose(simplex(rows), interval(0, 0.1))); },
                {"no rank from 1 to 8"});
}

TEST_CASE("A search copes with tiny and zero data", "[rank]") {
  const ModelKind model = GENERATE(from_range(models()));
  for (const Shape& shape : {Shape{1, 1}, Shape{1, 5, 4}, Shape{2, 3}, Shape{6, 5, 4}}) {
    for (const double value : {0.0, 2.0}) {
      const Problem problem{model, tabulate(shape, [&](const Shape&) { return value; }), 1};
      CAPTURE(problem, value);
      const Result result = problem.search();
      CHECK(result.summary.rank_evidence.at(0).rank == 1);
      CHECK(problem.relative_error(result.factors) <= 1e-6);
    }
  }
}

TEST_CASE("A search counts known sources, and keeps them", "[rank]") {
  const Problem problem = Problem::noisy(tucker1(), {30, 12, 10}, 4);
  const Array<double> known(values_of(problem.random_factors(0), core).view().slice(0, 0, 2));
  const Array<double> found =
      values_of(problem.search({}, {.given = {frozen(core, known)}}).factors, core);
  CHECK(found.shape()[0] == 4);
  CHECK(distance(Array<double>(found.view().slice(0, 0, 2)), known) == 0);
}

TEST_CASE("A search that is cancelled still returns a feasible fit", "[rank]") {
  const Problem problem = Problem::noisy(cp(), {30, 12, 10}, 6);
  int calls = 0;
  const Result result =
      problem.search({}, {.callback = [&](const Progress&) { return ++calls != 30; }});
  CHECK(calls == 30);
  CHECK(result.summary.stop_reason == StopReason::cancelled);
  CHECK_FALSE(result.summary.rank_evidence.at(0).clear);
  CHECK(problem.is_feasible(result.factors));
}

}  // namespace btd::test

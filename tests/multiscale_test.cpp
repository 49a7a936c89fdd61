#include <numeric>

#include "btd/constraints/all.hpp"
#include "btd/strategies/resample.hpp"
#include "problems.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

const Strategy along_1_and_2{.continuous_modes = {1, 2}};

/// Factors that are bumps along modes 1 and 2.
Factors smooth_factors(const Problem& problem) {
  Factors factors = problem.random_factors(0);
  const auto bump = [&](Index r, int d, Index i) {
    const double x = static_cast<double>(i) / static_cast<double>(problem.data.shape()[d]);
    return std::exp(-40 * std::pow(x - 0.25 * static_cast<double>(1 + (r + d) % 3), 2));
  };
  for (Factor& factor : factors) {
    const int d = factor.id.mode();
    if (d > 0)
      factor.values =
          tabulate(factor.values.shape(), [&](const Shape& at) { return bump(at[1], d, at[0]); });
    if (d < 0 && !problem.model.rank_per_mode) {
      factor.values = tabulate(factor.values.shape(), [&](const Shape& at) {
        return bump(at[0], 1, at[1]) * bump(at[0], 2, at[2]);
      });
    }
  }
  return factors;
}

double mean_of(const Array<double>& x) {
  return std::accumulate(x.data(), x.data() + x.size(), 0.0) / static_cast<double>(x.size());
}

}  // namespace

TEST_CASE("Coarsening keeps mass, and so a spike", "[multiscale]") {
  const Array<double> coarse = resample(Eigen::Matrix<double, 5, 1>(0, 1, 0, 0, 0), {3, 1});
  // The spike covers [0.2, 0.4], and the new cells meet at 1/3.
  CHECK(coarse(0, 0) == Approx(0.4));
  CHECK(coarse(1, 0) == Approx(0.2));
  CHECK(coarse(2, 0) == 0);

  Random random(1);
  const Array<double> x = uniform_tensor({7, 2500, 5}, random);
  for (const Shape& shape : {Shape{3, 11, 2}, Shape{7, 2500, 1}, Shape{10, 833, 13}}) {
    const Array<double> by_columns = resample(x, shape);
    CHECK(mean_of(by_columns) == Approx(mean_of(x)).epsilon(1e-12));
    CHECK(relative_distance(resample(stored_as<double>(x, StorageOrder::row_major), shape),
                            by_columns) <= 1e-14);
  }
  check_refusal([&] { resample(x, {3, 0, 2}); }, {"3 x 0 x 2"});
}

TEST_CASE("Resampling agrees with means over a common finer grid", "[multiscale]") {
  const Shape from{4, 18, 5, 3};
  const Shape to =
      GENERATE(Shape{4, 7, 5, 2}, Shape{3, 18, 5, 3}, Shape{4, 18, 8, 3}, Shape{5, 4, 2, 1});
  Random random(1);
  const Array<double> x = uniform_tensor(from, random);
  const auto share = [&](int mode, Index source, Index target) {
    double count = 0;
    for (Index k = target * from[mode]; k < (target + 1) * from[mode]; ++k)
      count += k / to[mode] == source ? 1 : 0;
    return count / static_cast<double>(from[mode]);
  };
  const Array<double> expected = tabulate(to, [&](const Shape& target) {
    double sum = 0;
    Shape source = Shape::filled(4, 0);
    for (bool more = true; more; more = detail::advance(source, from)) {
      double term = x(source);
      for (int mode = 0; mode < 4; ++mode) term *= share(mode, source[mode], target[mode]);
      sum += term;
    }
    return sum;
  });
  for (const StorageOrder storage : storage_orders)
    CHECK(relative_distance(resample(stored_as<double>(x, storage), to), expected) <= 1e-14);
}

TEST_CASE("Multiscale fits every model on any grid, with statistics for each level",
          "[multiscale]") {
  const ModelKind model = GENERATE(from_range(models()));
  Problem problem{model, Array<double>(GENERATE(Shape{8, 100, 83}, Shape{9, 17, 150}))};
  problem.data = naive_full(smooth_factors(problem));
  problem.add_noise(0.02);
  problem.storage = GENERATE(from_range(storage_orders));
  CAPTURE(problem);
  const Result result = problem.solve({}, along_1_and_2);
  CHECK(problem.is_feasible(result.factors));
  CHECK(result.summary.relative_error == Approx(problem.relative_error(result.factors)));
  CHECK(result.summary.relative_error <= 1.005 * problem.solve().summary.relative_error);

  const std::vector<double> stages = result.stats.column("stage");
  CHECK_THAT(result.summary.stages.front(), Catch::Matchers::ContainsSubstring(" at "));
  CHECK(result.summary.stages.back() == "fit");
  CHECK(std::ranges::is_sorted(stages));
  CHECK(stages.back() + 1 == static_cast<double>(result.summary.stages.size()));
  CHECK(result.stats.rows() == result.summary.iterations + 1);
}

TEST_CASE("Each constraint is scaled to the level, so that the levels fit closely",
          "[multiscale]") {
  const ModelKind model = GENERATE(from_range(models()));
  Problem problem{model, Array<double>({8, 50, 61})};
  const bool in_core = model.name == tucker1().name;
  const FactorId id = in_core ? core : mode(2);
  const Grouping curves = in_core ? fibres(2) : columns;
  using Case = std::pair<AnyConstraint<double>, AnyConstraint<double>>;  // With a way to meet it.
  const auto peak_of_1 = scaled(curves, std::numeric_limits<double>::infinity());
  const Grouping wide = in_core ? average_of_fibres(2) : whole;
  for (const auto& [constraint, scaling] :
       std::vector<Case>{{simplex(curves), scaled(curves, 1)},
                         {l2_sphere(curves), scaled(curves, 2)},
                         {linf_sphere(curves), peak_of_1},
                         {interval(0, 1), peak_of_1},
                         {unimodal(curves), peak_of_1},
                         {compose(unimodal(curves), simplex(curves, 3)), scaled(curves, 1, 3)},
                         {simplex(wide), scaled(wide, 1)}}) {
    INFO(model << ": " << constraint.name());
    // Every other factor is frozen, so no other scale could make up for a wrong one.
    Factors truth = smooth_factors(problem);
    enforce(scaling, std::ranges::find(truth, id, &Factor::id)->values);
    Options options{.given = start_from(truth)};
    for (Given& given : options.given) given.frozen = given.factor != id;
    problem.data = naive_full(truth);
    const Result result =
        fit(model, problem.data.view(), problem.ranks(),
            Constraints<double>().add(on(id, constraint)), options, along_1_and_2);
    const std::vector<double> stages = result.stats.column("stage");
    const auto last_coarse = std::ranges::find(stages, stages.back()) - stages.begin() - 1;
    REQUIRE(last_coarse >= 0);
    CHECK(result.stats.column("relative_error").at(last_coarse) <= 0.1);
    CHECK(check(constraint, values_of(result.factors, id)));
    CHECK(result.summary.relative_error <= 1e-3);
  }
}

TEST_CASE("Multiscale keeps a source that is a single spike", "[multiscale]") {
  Problem problem{tucker1(), Array<double>({8, 100, 83})};
  Factors truth = smooth_factors(problem);
  Array<double>& B = truth.front().values;
  B = tabulate(B.shape(), [&](const Shape& at) { return at[0] > 0 ? B(at) : 0; });
  B(0, 40, 41) = 10;
  problem.data = naive_full(truth);
  const Result result = problem.solve({.target_error = 1e-3}, along_1_and_2);
  CHECK(result.summary.stages.size() > 1);
  CHECK(problem.relative_error(result.factors) <= 1e-3);
}

TEST_CASE("Multiscale leaves data that is not smooth to the plain fit", "[multiscale]") {
  const Problem problem = Problem::noisy(GENERATE(from_range(models())), {8, 50, 61});
  CAPTURE(problem);
  CHECK(factor_distance(problem.solve({}, along_1_and_2).factors, problem.solve().factors) == 0);
}

TEST_CASE("Multiscale names a bad entry by its place in the data", "[multiscale]") {
  Problem problem{tucker1(), Array<double>({8, 50, 61})};
  check_refusal([&] { problem.solve({}, {.continuous_modes = {3}}); }, {"continuous mode 3"});
  problem.data(7, 49, 60) = std::nan("");
  check_refusal([&] { problem.solve({}, along_1_and_2); }, {"(7, 49, 60)"});
}

}  // namespace btd::test

#include "catch.hpp"
#include "problems.hpp"

namespace btd::test {

TEST_CASE("Every start is feasible, and leads to a good fit", "[start]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set =
      GENERATE(Feasible::anything, Feasible::nonnegative, Feasible::simplex_columns);
  const Problem problem = Problem::noisy(model, GENERATE(Shape{30, 4, 5}, Shape{6, 9, 8}), 3, set);
  std::vector<Factors> seen;
  for (const Start start : {Start::random, Start::svd, Start::successive_projection}) {
    CAPTURE(problem, start);
    const Factors first = problem.solve({.max_iterations = 0, .start = start}).factors;
    CHECK(problem.is_feasible(first));
    for (const Factors& other : seen) CHECK(factor_distance(first, other) > 1e-3);
    seen.push_back(first);
    CHECK(problem.solve({.start = start}).summary.objective <=
          problem.objective(problem.random_factors(0)));
  }
}

TEST_CASE("Unconstrained CP finds planted factors of either sign", "[start]") {
  Random random(GENERATE(range(0U, 8U)));
  Problem problem{cp(), Array<double>({9, 8, 7, 10}), 5, Feasible::anything};
  Factors truth = problem.random_factors(0);
  for (Factor& factor : truth) factor.values = uniform_tensor(factor.values.shape(), random, -1, 1);
  problem.data = naive_full(truth);
  problem.add_noise(0.03);
  CHECK(problem.solve().summary.objective <= problem.objective(truth));
}

TEST_CASE("Successive projection finds sources that some samples show pure", "[start]") {
  Problem problem{tucker1(), Array<double>({60, 20}), 3, Feasible::simplex_rows};
  Factors truth = problem.random_factors(0, 0.5);
  Array<double>& A = std::ranges::find(truth, mode(0), &Factor::id)->values;
  for_each_position({3, 3}, [&](const Shape& at) { A(at) = at[0] == at[1] ? 1 : 0; });
  problem.data = naive_full(truth);
  const auto first_error = [&](Start start) {
    return problem.solve({.max_iterations = 0, .start = start}).summary.relative_error;
  };
  CHECK(first_error(Start::successive_projection) <= first_error(Start::random) / 3);
}

TEST_CASE("Components come out largest first, whatever the seed", "[start]") {
  const ModelKind model = GENERATE(from_range(models()));
  if (model.rank_per_mode) return;  // A full core leaves the matrices undetermined.
  Problem problem{model, Array<double>({30, 12, 10})};
  problem.data = naive_full(problem.random_factors(0, 0.5));
  const Factors first =
      problem.solve({.target_error = 1e-9, .start = Start::random, .seed = 1}).factors;
  CAPTURE(model);
  CHECK(factor_distance(
            problem.solve({.target_error = 1e-9, .start = Start::random, .seed = 2}).factors,
            first) <= 1e-5);
  const TensorRef<const double> A = values_of(first, mode(0)).view();
  for (const Index r : {1, 2})
    CHECK(norm(Array<double>(A.slice(1, r))) < norm(Array<double>(A.slice(1, r - 1))));
}

TEST_CASE("Every order is seeded, and ends on a feasible fit", "[order]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Problem problem =
      Problem::noisy(model, {9, 8, 7}, 3, GENERATE(Feasible::nonnegative, Feasible::simplex_rows));
  const StepRule step = GENERATE(from_range(step_rules));
  std::vector<Factors> seen;
  for (const UpdateOrder order :
       {UpdateOrder::cyclic, UpdateOrder::random, UpdateOrder::grouped, UpdateOrder::recursive}) {
    CAPTURE(problem, step, order);
    Options options{.max_iterations = 8,
                    .step = step,
                    .order = order,
                    .given = start_from(problem.random_factors(1))};
    const Factors early = problem.solve(options).factors;
    CHECK(problem.is_feasible(early));
    CHECK(factor_distance(problem.solve(options).factors, early) == 0);
    for (const Factors& other : seen) CHECK(factor_distance(early, other) > 1e-6);
    seen.push_back(early);
    options.seed = 1;
    if (order != UpdateOrder::cyclic)
      CHECK(factor_distance(problem.solve(options).factors, early) > 0);
    options.max_iterations = 1000;
    CHECK(problem.relative_error(problem.solve(options).factors) <= 0.1);
  }
}

TEST_CASE("A constant step moves by its size times the gradient", "[step]") {
  // One source b = (1, 2) and one sample y = (3, 4): the gradient at a = 0 is -<b, y> = -11.
  const Problem problem{tucker1(), tabulate({1, 2}, [](const Shape& at) { return 3 + at[1]; }), 1};
  const Options options{
      .max_iterations = 1,
      .step = StepRule::constant,
      .step_size = 0.1,
      .given = {frozen(core, Eigen::RowVector2d(1, 2)), start_at(mode(0), Array<double>({1, 1}))}};
  CHECK(values_of(problem.solve(options).factors, mode(0))(0, 0) == Approx(1.1));
}

}  // namespace btd::test

#include "btd/constraints/all.hpp"
#include "problems.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

template <class... Entries>
Result fit_under(const Problem& problem, const Options& options, const Entries&... entries) {
  return fit(problem.model, problem.data.view(), problem.ranks(),
             Constraints<double>().add(constraints(entries...)), options);
}

/// Each rule, on groups that lie within a component and on groups that cross them.
std::vector<AnyConstraint<double>> every_rule(const Shape& shape) {
  std::vector<AnyConstraint<double>> all{
      interval(-1, 2), binary,
      orthonormal(shape.order() == 2 && shape[0] > shape[1] ? columns : rows)};
  for (const Grouping grouping : {rows, columns, whole}) {
    all.insert(all.end(), {simplex(grouping), l1_ball(grouping), l2_ball(grouping),
                           l1_sphere(grouping), l2_sphere(grouping), linf_sphere(grouping),
                           scaled(grouping, 3), increasing(grouping), unimodal(grouping),
                           k_sparse(grouping, 2), compose(nonnegative, decreasing(grouping))});
  }
  const Array<double> ones = tabulate({1, shape[0]}, [](const Shape&) { return 1; });
  all.emplace_back(linear_equality(columns, ones, ones.view().slice(1, 0)));
  return all;
}

/// The sources of Tucker-1, and else the matrix of mode 1.
FactorId source_factor(const ModelKind& model) { return model.name == "Tucker1" ? core : mode(1); }

}  // namespace

TEST_CASE("Every model works with every rule, on a matrix and on the core", "[constraints]") {
  const ModelKind model = GENERATE(from_range(models()));
  Problem problem = Problem::noisy(model, {9, 6, 5});
  const Factor factor = problem.random_factors(0).at(GENERATE(0, 1));
  for (const AnyConstraint<double>& constraint : every_rule(factor.values.shape())) {
    INFO(model << ": " << constraint.name() << " for " << factor.id);
    Factors truth = problem.random_factors(0);
    constraint.apply(std::ranges::find(truth, factor.id, &Factor::id)->values.view());
    problem.data = naive_full(truth);
    const Result result = fit_under(problem, {.max_iterations = 1000}, on(factor.id, constraint));
    const std::vector<double> errors = result.stats.column("relative_error");
    CHECK(check(constraint, values_of(result.factors, factor.id)));
    CHECK(result.summary.relative_error ==
          Approx(problem.relative_error(result.factors)).margin(1e-12));
    CHECK(result.summary.relative_error <= errors.front() + 1e-12);
    // A set that is not convex, or that orders the components, adds local minima. A start near the
    // truth must still return to it.
    Factors nearby = truth;
    for (Factor& moved : nearby) {
      int k = 0;
      for_each_entry(moved.values.view(), [&](double& x) { x *= 1 + 0.02 * std::sin(++k); });
    }
    CHECK(fit_under(problem, {.target_error = 1e-4, .given = start_from(nearby)},
                    on(factor.id, constraint))
              .summary.relative_error <= 1e-4);
    const ConstraintTraits traits = constraint.traits(factor.values.shape());
    if (traits.convex && traits.symmetric) CHECK(result.summary.relative_error <= 0.05);
  }
}

TEST_CASE("Without momentum, no step raises the objective under a convex constraint",
          "[constraints]") {
  const ModelKind model = GENERATE(from_range(models()));
  const auto [shape, rank] = GENERATE(table<Shape, Index>({{{12, 9, 8}, 8}, {{5, 3, 2, 4, 3}, 2}}));
  const Problem problem = Problem::noisy(model, shape, rank);
  const Factor factor = problem.random_factors(0).at(GENERATE(0, 1));
  std::uint64_t seed = 0;
  for (const AnyConstraint<double>& constraint : every_rule(factor.values.shape())) {
    if (!constraint.traits(factor.values.shape()).convex) continue;
    for (const StepRule step : step_rules) {
      INFO(problem << ": " << constraint.name() << " for " << factor.id);
      CAPTURE(step);
      const Options options{.max_iterations = 15, .step = step, .momentum = false, .seed = ++seed};
      CHECK(largest_rise(
                fit_under(problem, options, on(factor.id, constraint)).stats.column("objective")) <=
            1e-10);
    }
  }
}

TEST_CASE("Bounds far beyond the data's scale cost the fit nothing", "[constraints]") {
  Problem problem =
      Problem::noisy(GENERATE(from_range(models())), {20, 9, 8}, 3, Feasible::anything);
  const double expected = problem.solve().summary.relative_error;
  problem.data = multiplied(problem.data, GENERATE(1e-3, 1e-9));
  CAPTURE(problem);
  CHECK(fit_under(problem, {}, interval(-1, 1)).summary.relative_error <= 1.01 * expected);
  CHECK(fit_under(problem, {}, l2_ball(whole, 10)).summary.relative_error <= 1.01 * expected);
}

TEST_CASE("A factor's own constraint joins the general one, unless it is none", "[constraints]") {
  Problem problem = Problem::noisy(GENERATE(from_range(models())), {9, 8, 7});
  CAPTURE(problem);
  problem.data = tabulate(problem.data.shape(), [&](const Shape& at) {
    return at[0] == 0 ? -problem.data(at) : problem.data(at);
  });
  const Array<double> joined = values_of(
      fit_under(problem, {}, nonnegative, on_mode(0, unimodal(columns))).factors, mode(0));
  CHECK(check(nonnegative, joined));
  CHECK(check(unimodal(columns), joined));
  CHECK_FALSE(check(
      nonnegative,
      values_of(fit_under(problem, {}, nonnegative, on_mode(0, unconstrained)).factors, mode(0))));
}

TEST_CASE("A constraint on the scale of each component costs the fit nothing", "[rescale]") {
  const Problem problem = Problem::noisy(GENERATE(from_range(models())), {9, 8, 7});
  const double p = GENERATE(1.0, 2.0, std::numeric_limits<double>::infinity());
  CAPTURE(problem, p);
  const Result result =
      fit_under(problem, {.tolerance = 1e-8}, nonnegative, on_mode(0, scaled(columns, p, 5)));
  CHECK(problem.is_feasible(result.factors));
  CHECK(check(scaled(columns, p, 5), values_of(result.factors, mode(0))));
  CHECK(problem.relative_error(result.factors) ==
        Approx(problem.solve({.tolerance = 1e-8}).summary.relative_error).epsilon(1e-3));
}

TEST_CASE("The rescaling trick ends on the simplices, fitted", "[rescale]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Feasible set = model.name == "Tucker" ? Feasible::simplex_columns : Feasible::densities;
  const Problem problem = Problem::noisy(model, {12, 6, 9}, 3, set);
  const StepRule step = GENERATE(from_range(step_rules));
  CAPTURE(problem, step);
  const Result result = problem.solve({.step = step, .rescale = true});
  CHECK(result.summary.stages == std::vector<std::string>{"relaxed", "fit"});
  CHECK(problem.is_feasible(result.factors));
  CHECK(result.summary.relative_error == Approx(problem.relative_error(result.factors)));
  CHECK(result.summary.objective <= problem.objective(problem.random_factors(0)));
}

TEST_CASE("A rescaling that nothing can take is refused", "[rescale]") {
  const Problem problem =
      Problem::noisy(GENERATE(from_range(models())), {9, 8, 7}, 3, Feasible::simplex_columns);
  Options options{.rescale = true};
  check_refusal([&] { fit_under(problem, options, nonnegative); }, {"needs a simplex"});
  check_refusal([&] { fit_under(problem, options, interval(0, 1), on_mode(0, simplex(columns))); },
                {"bounded"});
  for (const Factor& factor : problem.random_factors(0)) {
    if (factor.id != mode(0)) options.given.push_back(frozen(factor.id, factor.values));
  }
  check_refusal([&] { problem.solve(options); }, {"frozen"});
}

TEST_CASE("A constraint can hold at the start alone, or at the end alone", "[constraints]") {
  const Problem problem =
      Problem::noisy(GENERATE(from_range(models())), {9, 8, 7}, 3, Feasible::simplex_rows);
  CAPTURE(problem);
  std::vector<bool> feasible;
  const Options options{.callback = [&](const Progress& progress) {
    feasible.push_back(check(simplex(rows), progress.factor(mode(0))));
    return true;
  }};
  fit_under(problem, options, nonnegative, on_mode(0, simplex(rows), When::start));
  CHECK(feasible.front());
  CHECK_FALSE(feasible.back());

  feasible.clear();
  const Result result =
      fit_under(problem, options, nonnegative, on_mode(0, simplex(rows), When::end));
  CHECK_FALSE(feasible.at(1));
  CHECK(problem.is_feasible(result.factors));
  CHECK(result.summary.relative_error == Approx(problem.relative_error(result.factors)));
  CHECK(result.summary.objective <= problem.objective(problem.random_factors(0)));
  // Cut short, the fit still ends within the constraint.
  CHECK(problem.is_feasible(
      fit_under(problem, {.max_seconds = 0}, nonnegative, on_mode(0, simplex(rows), When::end))
          .factors));
}

TEST_CASE("Known sources stay as given while the rest are found", "[given]") {
  const ModelKind model = GENERATE(from_range(models()));
  Problem problem = Problem::planted(model, {12, 9, 7});
  problem.storage = GENERATE(from_range(storage_orders));
  const FactorId id = source_factor(model);
  const int along = id.is_core() ? 0 : 1;
  const Array<double> known(values_of(problem.random_factors(0), id).view().slice(along, 0, 2));
  for (const StepRule step : step_rules) {
    CAPTURE(problem, step);
    const Result result =
        problem.solve({.target_error = 1e-3, .step = step, .given = {frozen(id, known)}});
    CHECK(distance(Array<double>(values_of(result.factors, id).view().slice(along, 0, 2)), known) ==
          0);
    CHECK(problem.relative_error(result.factors) <= 1e-3);
    CHECK(problem.is_feasible(result.factors));
  }
  check_refusal([&] { fit_under(problem, {.given = {frozen(id, known)}}, on(id, simplex(whole))); },
                {"frozen", "ties"});
}

}  // namespace btd::test

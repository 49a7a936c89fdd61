#include "btd/constraints/norms.hpp"
#include "btd/update/any_update.hpp"
#include "btd/update/column_descent.hpp"
#include "btd/update/gradient_descent.hpp"
#include "btd/update/momentum.hpp"
#include "btd/update/projection.hpp"
#include "btd/update/rescale.hpp"
#include "problems.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

auto talk_block(FactorId id) {
  return Block{id, Momentum{}, GradientDescent{}, Projection{nonnegative}};
}

Result solve_by(const Problem& problem, const AnyUpdate<double>& update, const Options& options) {
  return fit(problem.model, problem.data.view(), problem.ranks(), update, options);
}

/// A user's step size: `multiple` / L[r].
struct ScaledStep {
  Curvature curvature;
  double multiple;

  void choose(Workspace<double>& workspace, int factor, MatrixRef<double> sizes) const {
    sizes.eigen() = multiple * workspace.gram(factor).curvature(curvature).eigen().cwiseInverse();
  }
};

}  // namespace

TEST_CASE("The talk's pipeline prints its steps, and is the plain step rule", "[pipeline]") {
  const BlockedUpdate update{talk_block(core), talk_block(mode(0))};
  const std::string listing = R"(BlockedUpdate(
  Momentum(core, delta 0.9999)
  GradientDescent(core, LipschitzStep)
  Projection(core, nonnegative)
  Momentum(mode0, delta 0.9999)
  GradientDescent(mode0, LipschitzStep)
  Projection(mode0, nonnegative)
)
)";
  CHECK(detail::text(update) == listing);

  const Problem problem = Problem::noisy(tucker1(), {60, 8, 7});  // The shorter factor goes first.
  const Result by_hand = solve_by(problem, update, {.max_iterations = 30});
  const Result by_rule = problem.solve({.max_iterations = 30, .step = StepRule::lipschitz});
  CHECK(by_hand.summary.update == listing);
  CHECK(factor_distance(by_hand.factors, by_rule.factors) <= 1e-10);
}

TEST_CASE("A pipeline in any order ends on a feasible fit", "[pipeline]") {
  const Problem problem = Problem::noisy(GENERATE(from_range(models())), {9, 8, 7});
  const bool shuffle = GENERATE(false, true);
  CAPTURE(problem, shuffle);
  std::vector<decltype(talk_block(core))> blocks;
  for (const Factor& factor : problem.random_factors(0)) {
    blocks.push_back(talk_block(factor.id).shuffled(shuffle));
  }
  const Result result =
      solve_by(problem, BlockedUpdate{blocks}.shuffled(shuffle), {.max_iterations = 300});
  const std::vector<double> objectives = result.stats.column("objective");
  CHECK(problem.is_feasible(result.factors));
  CHECK(problem.objective(result.factors) == Catch::Approx(std::ranges::min(objectives)));
  CHECK(problem.relative_error(result.factors) <= 0.1);
}

TEST_CASE("A step with a size per column is projected in its own metric", "[pipeline]") {
  const Problem problem{tucker1(), tabulate({1, 2}, [](const Shape&) { return 1; }), 2,
                        Feasible::simplex_rows};
  const Eigen::Matrix2d B{{1, 0}, {0, 3}};
  const Options options{.tolerance = 1e-14, .given = {frozen(core, B)}};
  const Block diagonal{mode(0), GradientDescent{DiagonalStep{}}, Projection{simplex(rows)}};
  for (const Result& result : {solve_by(problem, diagonal, options), problem.solve(options)}) {
    CHECK(values_of(result.factors, mode(0))(0, 0) == Catch::Approx(0.7));
    CHECK(values_of(result.factors, mode(0))(0, 1) == Catch::Approx(0.3));
  }
}

TEST_CASE("A step that is too long is reported, with the best iterate kept", "[pipeline]") {
  const Problem problem = Problem::noisy(tucker1(), {9, 8, 7}, 3, Feasible::anything);
  const double multiple = GENERATE(2.5, 1e40);  // Slow growth, and overflow.
  CAPTURE(multiple);
  const Block reckless{mode(0), GradientDescent{ScaledStep{Curvature::spectral_norm, multiple}}};
  const Result result = solve_by(
      problem, reckless, {.given = {frozen(core, values_of(problem.random_factors(0), core))}});
  CHECK(result.summary.stop_reason == StopReason::diverged);
  CHECK(problem.objective(result.factors) ==
        Catch::Approx(std::ranges::min(result.stats.column("objective"))));
}

TEST_CASE("Rescaling leaves the product as it is", "[pipeline]") {
  const Eigen::Matrix2d B{{1, 1}, {4, 4}};
  const Problem problem{tucker1(), Array<double>(const_view(B)), 2};
  const Result result =
      solve_by(problem, Rescale(core, scaled(rows, 1), mode(0)),
               {.given = {start_at(core, B), start_at(mode(0), Eigen::Matrix2d{{1, 0}, {0, 1}})}});
  CHECK(distance(values_of(result.factors, core),
                 tabulate({2, 2}, [](const Shape&) { return 0.5; })) <= 1e-15);
  CHECK(problem.relative_error(result.factors) <= 1e-15);
}

TEST_CASE("Rescaling carries the momentum along", "[pipeline]") {
  // Column steps are the same at any scale of a component, so the two runs may differ by rounding
  // alone.
  const Problem problem = Problem::noisy(GENERATE(from_range(models())), {9, 8, 7});
  const Factors start = problem.random_factors(1);
  const auto column_block = [](FactorId id) {
    return Block{id, Momentum{0.9999, Curvature::diagonal}, ColumnDescent{nonnegative}};
  };
  std::vector<decltype(column_block(core))> blocks;
  for (const Factor& factor : start) blocks.push_back(column_block(factor.id));
  const FactorId taker = problem.model.name == "CP" ? mode(1) : core;
  const Options options{.max_iterations = 10, .given = start_from(start)};
  const Result plain = solve_by(problem, BlockedUpdate{blocks}, options);
  const Result rescaled = solve_by(
      problem, BlockedUpdate{blocks}.then(Rescale(mode(0), scaled(columns, 1), taker)), options);
  CAPTURE(problem);
  CHECK(check(scaled(columns, 1), values_of(rescaled.factors, mode(0))));
  // A Tucker core's momentum is bounded through norms that do depend on the scale.
  CHECK(relative_distance(naive_full(rescaled.factors), naive_full(plain.factors)) <=
        (problem.model.rank_per_mode ? 1e-3 : 1e-10));
}

TEST_CASE("A rescaling that would change a frozen or bounded factor is refused", "[pipeline]") {
  const Problem problem = Problem::planted(tucker1(), {4, 5, 6});
  const Rescale rescale(core, scaled(rows, 1), mode(0));
  const Block bounded{mode(0), GradientDescent{}, Projection{interval(0, 1)}};
  const Options held{.given = {frozen(mode(0), values_of(problem.random_factors(0), mode(0)))}};
  check_refusal([&] { solve_by(problem, BlockedUpdate{talk_block(core), bounded, rescale}, {}); },
                {"mode0 has a constraint"});
  check_refusal([&] { solve_by(problem, BlockedUpdate{talk_block(core), rescale}, held); },
                {"mode0 is frozen"});
  check_refusal([&] { solve_by(problem, Rescale(core, scaled(columns, 1), mode(0)), {}); },
                {"slices(0)"});
}

TEST_CASE("A pipeline that does not match the factors is refused", "[pipeline]") {
  const Problem problem = Problem::planted(tucker1(), {4, 5, 6});
  check_refusal([&] { solve_by(problem, talk_block(core), {}); }, {"no block for mode0"});
  check_refusal([&] { solve_by(problem, talk_block(mode(1)), {}); }, {"no factor mode1"});
}

}  // namespace btd::test

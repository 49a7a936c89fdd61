// Fits of sparse data, against those of its dense form.

#include "catch.hpp"
#include "objective_checks.hpp"

namespace btd::test {

TEST_CASE("sparse and dense forms give the same fit", "[objective]") {
  const ModelKind model = GENERATE(from_range(models()));
  // The second is compressed, and the third leaves out its empty fibres.
  for (const auto& [shape, zeros] : {std::pair<Shape, double>{{9, 8, 7}, 0.5},
                                     {{260, 170}, 0.9},
                                     {{3, 290, 240}, 0.99},
                                     {{70, 25, 22}, 0.8}}) {
    for (const LossName loss : {LossName::l2, LossName::kl}) {
      const Problem problem = with_zeros(Problem::planted(model, shape, 2), zeros);
      CAPTURE(problem, loss);
      const Options options{.max_iterations = loss == LossName::kl ? 4 : 24, .threads = 2};
      const Result dense = solve(problem, {loss}, options);
      const Result sparse = solve(problem, {.loss = loss, .sparse = true}, options);
      CHECK(model_distance(sparse, dense) <= 1e-8);
      CHECK(sparse.summary.relative_error == Approx(dense.summary.relative_error).epsilon(1e-9));
      CHECK(sparse.summary.stages == dense.summary.stages);
    }
  }
}

TEST_CASE("an exact sparse fit reports its true error", "[objective]") {
  Problem problem = Problem::planted(cp(), {12, 11, 10}, 2);
  problem.data = naive_full(problem.random_factors(1, 0.5));
  const Result result = solve(problem, {.sparse = true}, {.target_error = 1e-11});
  CHECK(result.summary.stop_reason == StopReason::target_reached);
  CHECK(result.summary.relative_error ==
        Approx(problem.relative_error(result.factors)).epsilon(1e-3));
}

}  // namespace btd::test

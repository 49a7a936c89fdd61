#include "catch.hpp"
#include "problems.hpp"

namespace btd::test {

TEST_CASE("Compression costs no accuracy, even where the spectrum decays slowly", "[compression]") {
  const ModelKind model = GENERATE(from_range(models()));
  const double decay = GENERATE(0.0, 0.5);
  Problem problem{model, Array<double>({70, 30, 28}), 3};
  // Forty CP terms with sparse factors, of sizes r^-decay; without decay, three and noise.
  Factors terms = Problem{cp(), problem.data, 40}.random_factors(0, 0.7);
  Array<double>& A = terms.front().values;
  A = tabulate(A.shape(), [&](const Shape& at) { return A(at) * std::pow(at[1] + 1, -decay); });
  problem.data = decay > 0 ? naive_full(terms) : Problem::noisy(model, problem.data.shape()).data;
  problem.storage = GENERATE(from_range(storage_orders));
  CAPTURE(problem, decay);

  const Result plain = problem.solve({.compression = Compression::never});
  const Result compressed = problem.solve();
  CHECK(plain.summary.stages == std::vector<std::string>{"fit"});
  CHECK(compressed.summary.stages == std::vector<std::string>{"compressed", "fit"});
  CHECK(problem.is_feasible(compressed.factors));
  CHECK(compressed.summary.relative_error ==
        Approx(problem.relative_error(compressed.factors)).epsilon(1e-10));
  CHECK(compressed.summary.relative_error <= 1.001 * plain.summary.relative_error);
}

TEST_CASE("A compressed fit that is cut short reports its true error", "[compression]") {
  const Problem problem =
      Problem::noisy(GENERATE(from_range(models())), {30, 20, 25}, 3, Feasible::densities);
  CAPTURE(problem);
  const Result result =
      problem.solve({.compression = Compression::always,
                     .callback = [](const Progress& progress) { return progress.iteration < 3; }});
  CHECK(result.summary.stages == std::vector<std::string>{"compressed"});
  CHECK(result.summary.stop_reason == StopReason::cancelled);
  CHECK(problem.is_feasible(result.factors));
  CHECK(result.summary.relative_error ==
        Approx(problem.relative_error(result.factors)).epsilon(1e-10));
}

}  // namespace btd::test

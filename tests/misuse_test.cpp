#include <limits>

#include "problems.hpp"
#include "refusal.hpp"

namespace btd::test {

TEST_CASE("NaN and infinity are refused by their first index", "[misuse]") {
  Problem problem = Problem::planted(GENERATE(from_range(models())), {4, 5, 6});
  problem.precision = GENERATE(from_range(precisions));
  problem.storage = GENERATE(from_range(storage_orders));
  CAPTURE(problem);
  const auto solve = [&] { problem.solve(); };
  problem.data(3, 0, 0) = -std::numeric_limits<double>::infinity();
  check_refusal(solve, {"infinite", "(3, 0, 0)"});
  problem.data(1, 4, 2) = std::numeric_limits<double>::quiet_NaN();
  check_refusal(solve, {"NaN", "(1, 4, 2)", "missing"});
}

TEST_CASE("Bad ranks and shapes are refused", "[misuse]") {
  const ModelKind model = GENERATE(from_range(models()));
  CAPTURE(model);
  // There are no entries to read: each refusal must come before the first look at them.
  const auto solve = [&](const Shape& shape, const Ranks& ranks) {
    fit(model, TensorRef<const double>(nullptr, shape), ranks, Constraints<double>());
  };
  check_refusal([&] { solve({4, 5, 6}, 0); }, {"rank is 0"});
  check_refusal([&] { solve({4, 5, 6}, {2, -1, 2}); }, {"rank is -1"});
  check_refusal([&] { solve({4, 5, 6}, 1'000'000'000'000); }, {"rank is 1000000000000"});
  check_refusal([&] { solve({4, 5, 6}, {2, 2}); }, {"rank", "2"});
  check_refusal([&] { solve({4, 0, 6}, 2); }, {"empty", "4 x 0 x 6"});
  check_refusal([&] { solve({4}, 2); }, {"order 1"});
  if (model.rank_per_mode) check_refusal([&] { solve({4, 5, 6}, {2, 7, 2}); }, {"rank", "7", "5"});
}

TEST_CASE("Options out of range are refused by name and value", "[misuse]") {
  const Problem problem = Problem::planted(GENERATE(from_range(models())), {4, 5, 6});
  const auto check_refused = [&](const Options& options, const std::string& phrase) {
    CAPTURE(problem);
    check_refusal([&] { problem.solve(options); }, {phrase});
  };
  check_refused({.tolerance = -1}, "tolerance is -1");
  check_refused({.tolerance = std::nan("")}, "tolerance is nan");
  check_refused({.target_error = -0.5}, "target_error is -0.5");
  check_refused({.max_iterations = -2}, "max_iterations is -2");
  check_refused({.max_seconds = -3}, "max_seconds is -3");
  check_refused({.momentum_delta = 1}, "delta is 1");
  check_refused({.threads = -4}, "threads is -4");
  check_refused({.stats = {{"mine", nullptr}}}, "mine has no function");
  check_refused({.stats = {stat::factor_norm(mode(7))}}, "no factor mode7");

  Array<double> A({4, 3});
  check_refused({.given = {start_at(mode(0), Array<double>({5, 3}))}}, "5 x 3, but must be 4 x 3");
  check_refused({.given = {start_at(mode(0), A), frozen(mode(0), A)}}, "mode0 is given twice");
  check_refused({.given = {start_at(mode(7), A)}}, "no factor mode7");
  A(2, 1) = std::nan("");
  check_refused({.given = {start_at(mode(0), A)}}, "NaN at index (2, 1)");
}

TEST_CASE("Constraints that do not match the factors are refused", "[misuse]") {
  const Problem problem = Problem::planted(GENERATE(from_range(models())), {4, 5, 6});
  CAPTURE(problem);
  const auto solve = [&](const auto& how) {
    fit(problem.model, problem.data.view(), problem.ranks(), Constraints<double>().add(how));
  };
  check_refusal([&] { solve(on_mode(3, nonnegative)); }, {"no factor mode3", "mode0"});
  check_refusal([&] { solve(on_mode(-1, nonnegative)); }, {"mode(-1)"});
  check_refusal([&] { solve(constraints(on_mode(0, nonnegative), on_mode(0, interval(0, 1)))); },
                {"mode0 has two constraints", "nonnegative", "interval(0, 1)"});
}

}  // namespace btd::test

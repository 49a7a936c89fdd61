#include <iterator>
#include <sstream>

#include "catch.hpp"
#include "problems.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

using Catch::Matchers::ContainsSubstring;

StatsTable table_of(std::vector<std::string> names, const std::vector<std::vector<double>>& lines) {
  StatsTable table(std::move(names));
  for (const std::vector<double>& line : lines) std::ranges::copy(line, table.append_row().begin());
  return table;
}

std::string csv_of(const StatsTable& table) {
  std::ostringstream out;
  table.write_csv(out);
  return out.str();
}

}  // namespace

TEST_CASE("Statistics are those of the iterates, in the data's units", "[stats]") {
  const ModelKind model = GENERATE(from_range(models()));
  const double scale = GENERATE(1.0, 1e60);
  Problem problem = Problem::noisy(model, {8, 6, 5});
  problem.data = multiplied(problem.data, scale);
  CAPTURE(model, scale);
  const Factors shapes = problem.random_factors(0);
  const FactorId first = shapes.front().id;
  std::vector<Factors> iterates;
  const auto keep_iterate = [&](const Progress& progress) {
    for (Factor& factor : iterates.emplace_back(shapes)) factor.values = progress.factor(factor.id);
    return true;
  };
  const Statistic square{"square", [](const Progress& p) { return p.iteration * p.iteration; }};
  const StatsTable stats =
      problem
          .solve({.max_iterations = 6,
                  .given = start_from(shapes),
                  .stats = {stat::objective_ratio(), stat::iterate_difference(),
                            stat::factor_norm(first), square, stat::objective()},
                  .callback = keep_iterate})
          .stats;

  REQUIRE(stats.names() == std::vector<std::string>{"iteration", "stage", "seconds", "objective",
                                                    "relative_error", "objective_ratio",
                                                    "iterate_difference",
                                                    "factor_norm_" + first.name(), "square"});
  REQUIRE(stats.rows() == 7);
  CHECK(std::ranges::is_sorted(stats.column("seconds")));
  CHECK(std::isnan(stats.column("objective_ratio")[0]));
  CHECK(std::isnan(stats.column("iterate_difference")[0]));
  for (int k = 1; k < stats.rows(); ++k) {
    const auto check_cell = [&](const std::string& name, double expected) {
      CAPTURE(k, name);
      CHECK(stats.column(name)[k] == Catch::Approx(expected).epsilon(1e-9));
    };
    const double objective = problem.objective(iterates[k]);
    check_cell("iteration", k);
    check_cell("square", k * k);
    check_cell("objective", objective);
    check_cell("relative_error", problem.relative_error(iterates[k]));
    check_cell("objective_ratio", problem.objective(iterates[k - 1]) / objective);
    check_cell("iterate_difference", factor_distance(iterates[k - 1], iterates[k]));
    check_cell("factor_norm_" + first.name(), norm(values_of(iterates[k], first)));
  }
}

TEST_CASE("Measuring a fit does not change it", "[stats]") {
  const ModelKind model = GENERATE(from_range(models()));
  const Problem problem = Problem::noisy(model, {8, 6, 5}, 3, Feasible::simplex_rows);
  const Result measured =
      problem.solve({.max_iterations = 10,
                     .stats = {stat::gradient_norm(), stat::normal_cone_distance(),
                               stat::lipschitz_constant(mode(0))}});
  CAPTURE(model);
  CHECK(factor_distance(measured.factors, problem.solve({.max_iterations = 10}).factors) <= 1e-9);
}

TEST_CASE("The CSV holds exact values, blanks for NaN, and names as text", "[stats]") {
  CHECK(csv_of(table_of({"k", "value"}, {{0, std::nan("")}, {1, 1.0 / 3}, {2, -1e-300}})) ==
        "k,value\n0,\n1,0.3333333333333333\n2,-1e-300\n");
  CHECK(csv_of(table_of({"a,b", "say \"hi\"", "=1+1"}, {})) ==
        "\"a,b\",\"say \"\"hi\"\"\",'=1+1\n");
}

TEST_CASE("A long table prints its first and last rows", "[stats]") {
  StatsTable table({"k"});
  for (int k = 100; k < 200; ++k) table.append_row()[0] = k;
  std::istringstream printed(detail::text(table));
  const std::vector<std::string> words(std::istream_iterator<std::string>(printed), {});
  CHECK(words == std::vector<std::string>{"k", "100", "101", "102", "103", "104", "...", "195",
                                          "196", "197", "198", "199"});
  check_refusal([&] { static_cast<void>(table.column("j")); }, {"no column named j"});
}

TEST_CASE("A summary prints how the fit ended", "[stats]") {
  const Summary summary{
      .stop_reason = StopReason::time_limit, .iterations = 42, .relative_error = 0.125};
  CHECK_THAT(detail::text(summary), ContainsSubstring("time_limit") && ContainsSubstring("42") &&
                                        ContainsSubstring("0.125"));
}

}  // namespace btd::test

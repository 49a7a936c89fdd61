#include "catch.hpp"
#include "tensors.hpp"
#include "workbench.hpp"

namespace btd::test {

TEST_CASE("with no rank given, the command finds it and shows the evidence", "[cli]") {
  const Workbench bench(mixture({20, 6, 8}, 3));
  const auto summary = bench.run(std::string("--constraint nonnegative ") +
                                 GENERATE("", "--rank auto --rank-estimator spline"));
  CHECK(summary.at("rank") == 3);
  CHECK(summary.at("warnings").empty());
  CHECK(summary.at("rank_search").at(0).at("errors").size() == 7);
  CHECK(summary.at("explained_variance").size() == 3);
  CHECK(std::ranges::count(contents_of(bench.out / "residuals.csv"), '\n') == 21);
  CHECK(contents_of(bench.out / "report.html").contains("steeply at rank 3"));
  CHECK(bench.run("--all-ranks --max-rank 9").at("rank_search").at(0).at("errors").size() == 10);
}

TEST_CASE("a rank without a clear knee is a warning", "[cli]") {
  const auto warnings = Workbench(mixture({30, 6, 8}, 25)).run("--max-rank 6").at("warnings");
  CHECK(warnings.at(0).get<std::string>().contains("no clear knee"));
}

TEST_CASE("restarts warn where equally good fits differ", "[cli]") {
  const auto summary = Workbench().run("--rank 3 --restarts 3");
  CHECK(summary.at("starts").size() == 3);
  CHECK(summary.at("warnings").at(0).get<std::string>().contains("other components"));
}

TEST_CASE("continuous modes add coarser stages", "[cli]") {
  const Workbench bench(
      tabulate({4, 60, 50}, [](const Shape& at) { return std::log(2 + at[0] * at[1] + at[2]); }));
  CHECK(bench.run("--rank 2 --continuous-modes 1,2").at("stages").at(0) == "fit at 4 x 15 x 50");
}

TEST_CASE("a fit can be compared with an earlier one", "[cli]") {
  const Workbench earlier;
  CHECK(earlier.run("--model cp --rank 2").at("core_consistency").is_number());
  const Workbench later;
  const std::string option = " --compare " + earlier.out.string();
  const auto comparison = later.run("--model cp --rank 2" + option).at("comparison");
  CHECK(comparison.at("match_score").get<double>() == Approx(1));
  CHECK(comparison.at("matchings").at(0).at("partners") == nlohmann::json{0, 1});
  check_failure(earlier.attempt("--model cp --rank 2" + option), 2, "would replace the input");
  check_failure(later.attempt("--rank 2" + option), 2, "holds a CP fit");
}

}  // namespace btd::test

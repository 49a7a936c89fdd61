#include "catch.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

TEST_CASE("each spelling of a constraint reaches the factor that it names", "[cli]") {
  const auto [spelling, on_core, on_mode0] = GENERATE(table<std::string, std::string, std::string>({
      {"none", "none", "none"},
      {"nonnegative", "nonnegative", "nonnegative"},
      {"core=nonnegative", "nonnegative", "none"},
      {"interval(-inf,2.5)", "interval(-inf, 2.5)", "interval(-inf, 2.5)"},
      {"simplex", "simplex on fibres(2)", "simplex on rows"},
      {"mode0=simplex(100):columns", "none", "simplex(100) on columns"},
      {"core=simplex:whole", "simplex on whole", "none"},
      {"core=simplex:fibres:1,2", "simplex on fibres(1, 2)", "none"},
      {"core=simplex:slices:1", "simplex on slices(1)", "none"},
      {"core=simplex:average:2", "simplex on average(fibres(2), rows)", "none"},
      {"mode0=simplex --constraint nonnegative", "nonnegative", "simplex on rows"},
      {"simplex:fibres:2 --constraint mode0=none", "simplex on fibres(2)", "none"},
  }));
  const auto summary = Workbench().run("--rank 2 --max-iterations 3 --constraint " + spelling);
  CAPTURE(spelling);
  CHECK(summary.at("settings").at("constraints") ==
        nlohmann::json{{"core", on_core}, {"mode0", on_mode0}});
}

TEST_CASE("a bare simplex holds on the weights' rows and the core's last fibres", "[cli]") {
  const Shape shape = GENERATE(Shape{6, 9}, Shape{6, 3, 4, 5});
  const Workbench bench(mixture(shape, 2));
  bench.run("--rank 2 --constraint simplex");
  CHECK(worst_sum_error(load(bench.out / "mode0.npy"), 1) < 1e-12);
  CHECK(worst_sum_error(load(bench.out / "core.npy"), shape.order() - 1) < 1e-12);
  CHECK(least_entry(load(bench.out / "core.npy")) >= 0);
}

TEST_CASE("a constraint may hold spaces", "[cli]") {
  const Workbench bench;
  Arguments arguments = bench.command("--rank 2 --constraint");
  arguments.emplace_back("mode0 = interval(0.25, 0.5)");
  REQUIRE(Process(arguments).wait().status == 0);
  CHECK(least_entry(load(bench.out / "mode0.npy")) >= 0.25);
}

TEST_CASE("a bad constraint is refused with its cause", "[cli]") {
  const auto [spelling, cause] = GENERATE(table<std::string, std::string>({
      {"positive", "one of: none, nonnegative"},
      {"weights=simplex", "core, mode0"},
      {"mode=simplex", "whole number"},
      {"mode1=simplex", "this model's: core, mode0"},
      {"core=", "the rule is ''"},
      {"nonnegative:rows", "is written nonnegative"},
      {"interval(1)", "interval(LOW,HIGH)"},
      {"interval(0,1", "RULE(ARGUMENTS)"},
      {"interval(0,x)", "'x', but must be a number"},
      {"interval(1,0)", "lower bound comes first"},
      {"simplex(0)", "positive"},
      {"simplex:row", "one of: rows"},
      {"simplex:fibres", "fibres:MODES"},
      {"simplex:rows:1", "rows alone"},
      {"simplex:fibres:99", "mode 99"},
      {"simplex:fibres:2", "mode0: "},
      {"none --constraint nonnegative", "every factor has a constraint already"},
      {"core=none --constraint core=simplex", "core has a constraint already"},
  }));
  const Workbench bench;
  check_failure(bench.attempt("--rank 2 --constraint " + spelling), 2, cause);
  CHECK_FALSE(fs::exists(bench.out));
}

}  // namespace
}  // namespace btd::test

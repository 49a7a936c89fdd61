// Real data: densities of zircon features in sediment, by Richardson (richardson-multiscale-2025).

#include "catch.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

void check_nonnegative_fit(Workbench& bench, const std::string& constraints, double error_bound) {
  const char* folder = std::getenv("BTD_DATA_DIR");
  REQUIRE(folder != nullptr);
  bench.input = fs::path(folder) / "sediment" / "densities_1025.npy";

  const double reported = bench.run("--rank 3 " + constraints).at("relative_error");
  CHECK(reported <= error_bound);
  CHECK(reported == Approx(bench.recomputed_error()).epsilon(1e-9));
  CHECK(least_entry(load(bench.out / "mode0.npy")) >= 0);
  CHECK(least_entry(load(bench.out / "core.npy")) >= 0);
}

TEST_CASE("sediment densities demix under nonnegativity", "[data]") {
  Workbench bench;
  check_nonnegative_fit(bench, "--constraint nonnegative", 0.1165);
}

TEST_CASE("sediment densities demix on simplices", "[data]") {
  Workbench bench;
  check_nonnegative_fit(bench, "--constraint mode0=simplex:rows --constraint core=simplex:fibres:2",
                        0.118);
  CHECK(worst_sum_error(load(bench.out / "mode0.npy"), 1) < 1e-12);
  CHECK(worst_sum_error(load(bench.out / "core.npy"), 2) < 1e-12);
}

}  // namespace
}  // namespace btd::test

#include "catch.hpp"
#include "workbench.hpp"

namespace btd::test {

TEST_CASE("CP and Tucker write a matrix for each mode", "[cli]") {
  const Workbench bench;
  const auto tucker = bench.run("--model tucker --rank 3,4,2 --constraint nonnegative");
  CHECK(tucker.at("rank") == nlohmann::json{3, 4, 2});
  CHECK(load(bench.out / "core.npy").shape() == Shape{3, 4, 2});
  CHECK(load(bench.out / "mode2.npy").shape() == Shape{8, 2});
  CHECK(tucker.at("relative_error").get<double>() == Approx(bench.recomputed_error()));
  CHECK(contents_of(bench.out / "report.html").contains("Mode 2"));

  const auto cp = bench.run("--model cp --rank 7 --constraint nonnegative");
  CHECK(cp.at("rank") == 7);
  CHECK_FALSE(fs::exists(bench.out / "core.npy"));
  CHECK(load(bench.out / "mode1.npy").shape() == Shape{5, 7});
  CHECK(cp.at("relative_error").get<double>() == Approx(bench.recomputed_error()));

  check_failure(bench.attempt("--model tucker --rank 3,6,2"), 2, "rank of mode 1 is 6");
  check_failure(bench.attempt("--model cp --rank 3 --constraint core=nonnegative"), 2,
                "mode0, mode1, mode2");
  check_failure(bench.attempt("--model tucker --rank 2 --constraint core=simplex:fibres:3"), 2,
                "for core");
}

TEST_CASE("a factor can be frozen at, or started from, a file", "[cli]") {
  const Workbench bench;
  const Array<double> known(load(bench.input).view().slice(0, 0, 2));
  const std::string file = (bench.scratch / "known.npy").string();
  save(file, known);
  const auto kept = [&](const std::string& options) {
    bench.run("--rank 3 --constraint nonnegative " + options + " core=" + file);
    return load(bench.out / "core.npy")(1, 2, 3) == known(1, 2, 3);
  };
  CHECK(kept("--freeze"));
  CHECK(kept("--max-iterations 0 --start-from"));
  CHECK_FALSE(kept("--start-from"));
  check_failure(bench.attempt("--rank 3 --freeze " + file), 2, "core=FILE");
  check_failure(bench.attempt("--rank 3 --freeze mode0=" + file), 2, "must be 6 x 3");
}

TEST_CASE("a sample projected on an earlier fit gets its fitted weights", "[cli]") {
  const std::string model = GENERATE("tucker1", "cp", "tucker");
  const std::string rule = GENERATE("simplex", "simplex:columns", "l2_sphere");
  CAPTURE(model, rule);
  const Workbench training;
  training.run("--rank 2 --tolerance 1e-12 --constraint nonnegative --constraint mode0=" + rule +
               " --model " + model);
  const std::string option = "--project " + training.out.string();

  const Workbench fresh(Array<double>(load(training.input).view().slice(0, 4)));
  fresh.run(option);
  for (const int r : {0, 1}) {
    CHECK(load(fresh.out / "mode0.npy")(0, r) ==
          Approx(load(training.out / "mode0.npy")(4, r)).margin(1e-4));
  }
  check_failure(training.attempt(option), 2, "would replace the input");
  check_failure(fresh.attempt(option + " --rank 2"), 2, "excludes");
  check_failure(fresh.attempt(option + "/absent"), 2, "summary.json");
  check_failure(Workbench(mixture({6, 8, 5}, 2)).attempt(option), 2,
                "only the first size may differ");
}

}  // namespace btd::test

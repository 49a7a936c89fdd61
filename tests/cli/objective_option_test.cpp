#include <cmath>

#include "catch.hpp"
#include "tensors.hpp"
#include "workbench.hpp"

namespace btd::test {

TEST_CASE("each objective is fitted, recorded and inherited by a projection", "[cli]") {
  const Workbench bench(multiplied(mixture({6, 5, 8}, 3), 0.2));
  const std::string name =
      GENERATE("kl", "l1", "huber", "huber(0.001)", "itakura-saito", "cross-entropy");
  const auto summary = bench.run("--rank 3 --objective " + name);
  CHECK(summary.at("relative_error").get<double>() == Approx(bench.recomputed_error()));
  CHECK(summary.at("relative_error").get<double>() < 0.02);
  CHECK(summary.at("objective") !=
        bench.run("--rank 3 --objective " + name + " --penalty mode0=ridge(0.1)").at("objective"));
  const Workbench later(multiplied(mixture({6, 5, 8}, 3), 0.2));
  CHECK(later.run("--project " + bench.out.string()).at("settings").at("objective") == name);
}

TEST_CASE("a labelled table with gaps keeps its names, and is filled in", "[cli]") {
  Workbench bench;
  bench.input = bench.scratch / "table.csv";
  write_file(bench.input, "site,zinc,=lead,<b>\nÅre,1,2,3\n\"B, north\",2,,6\nC,3,6,-999\n");
  check_failure(bench.attempt("--rank 1"), 2, "--missing nan");
  CHECK(bench.run("--rank 1 --missing -999 --tolerance 1e-9").at("input").at("missing_entries") ==
        2);
  CHECK(load(bench.out / "filled.npy")(2, 2) == Approx(9));
  CHECK(contents_of(bench.out / "filled.csv")
            .starts_with("site,zinc,'=lead,<b>\nÅre,1,2,3\n\"B, north\",2,"));
  CHECK(contents_of(bench.out / "mode0.csv").starts_with("site,component0\nÅre,"));
  CHECK(contents_of(bench.out / "core.csv").contains("\n'=lead,"));
  CHECK(contents_of(bench.out / "residuals.csv").contains("\n\"B, north\","));
  const std::string page = contents_of(bench.out / "report.html");
  CHECK(page.contains(">Åre<"));
  CHECK(!page.contains("<b>"));

  Workbench later;
  later.input = later.scratch / "new.csv";
  write_file(later.input, "site,=lead,zinc,<b>\nD,2,1,3\nE,4,2,6\n");
  check_failure(later.attempt("--project " + bench.out.string()), 2,
                "same columns in the same order");
}

TEST_CASE("a mask and weights come from files", "[cli]") {
  const Workbench bench(tabulate(
      {4, 5}, [](const Shape& at) { return at[1] == 2 ? 99 : (at[0] + 1) * (at[1] + 1); }));
  const std::string file = (bench.scratch / "mask.npy").string();
  save(file, tabulate({4, 5}, [](const Shape& at) { return at[1] != 2; }));
  const auto summary =
      bench.run(std::string("--rank 1 ") + GENERATE("--mask ", "--weights ") + file);
  CHECK(summary.at("relative_error").get<double>() < 1e-4);
  CHECK(summary.at("warnings").at(0).get<std::string>().contains("1 row of the factors"));
  check_failure(bench.attempt("--mask " + bench.input.string()), 2, "must be 1 where");
  save(file, Array<double>({5, 4}));
  check_failure(bench.attempt("--weights " + file), 2, "has shape 5 x 4");
}

TEST_CASE("a sparse file fits as its dense form does, under any objective", "[cli]") {
  const std::string options =
      std::string("--model cp --rank 1 --constraint nonnegative --objective ") +
      GENERATE("l2", "kl", "huber");
  const Array<double> Y =
      tabulate({3, 2, 4}, [](const Shape& at) { return (at[0] + at[2]) % 3 * (at[1] + 1); });
  Workbench sparse;
  sparse.input = sparse.scratch / "counts.tns";
  std::string lines;
  for_each_position(Y.shape(), [&](const Shape& at) {
    if (Y(at) != 0)
      lines += detail::text(at[0] + 1, ' ', at[1] + 1, ' ', at[2] + 1, ' ', Y(at), '\n');
  });
  write_file(sparse.input, lines);
  CHECK(sparse.run(options).at("objective").get<double>() ==
        Approx(Workbench(Y).run(options).at("objective").get<double>()));
}

TEST_CASE("a mistaken objective or penalty is named", "[cli]") {
  const Workbench bench;
  check_failure(bench.attempt("--objective kl(2)"), 2, "kl alone");
  check_failure(bench.attempt("--penalty mode0=ridge"), 2, "ridge(WEIGHT)");
  check_failure(bench.attempt("--penalty mode1=l1(1)"), 2, "one of this model's");
  check_failure(bench.attempt("--penalty l1(-1)"), 2, "0 or more");
}

}  // namespace btd::test

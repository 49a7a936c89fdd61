#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <map>

#include "btd/core/random.hpp"
#include "catch.hpp"
#include "input/named_columns.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

std::string counts_fixture(const std::string& name) { return BTD_FIXTURES "/counts/" + name; }

struct SpatialBench {
  Scratch scratch;
  fs::path out = scratch / "out";

  [[nodiscard]] Outcome attempt(const Arguments& given) const {
    Arguments arguments{"spatial", "--out", out.string()};
    arguments.append_range(given);
    if (!std::ranges::contains(arguments, "--rank"))
      arguments.insert(arguments.end(), {"--rank", "2"});
    return Process(arguments).wait();
  }

  [[nodiscard]] Outcome attempt_texts(const std::string& counts,
                                      const std::string& positions) const {
    write_file(scratch / "counts.csv", counts);
    write_file(scratch / "positions.csv", positions);
    return attempt(
        {(scratch / "counts.csv").string(), "--positions", (scratch / "positions.csv").string()});
  }

  [[nodiscard]] std::string results(const Outcome& outcome) const {
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return contents_of(out / "labels.csv") + contents_of(out / "profiles.csv");
  }
};

/// Over the locations that have a published label.
double adjusted_rand_index(const cli::NamedColumns& published, const cli::NamedColumns& found) {
  std::map<std::string, double> firsts;
  std::map<std::string, double> seconds;
  std::map<std::string, double> both;
  std::array<double, 4> agreeing{};
  double seen = 0;
  for (std::size_t k = 0; k < published.rows.size(); ++k) {
    const std::string& a = published.rows[k].cells[3];
    const std::string& b = found.rows.at(k).cells[3];
    if (a.empty()) continue;
    agreeing[0] += firsts[a]++;
    agreeing[1] += seconds[b]++;
    agreeing[2] += both[a + b]++;
    agreeing[3] += seen++;
  }
  const double by_chance = agreeing[0] * agreeing[1] / agreeing[3];
  return (agreeing[2] - by_chance) / ((agreeing[0] + agreeing[1]) / 2 - by_chance);
}

constexpr auto four_spots = "gene,a,b,c,d\nP,9,8,0,1\nQ,0,1,7,9\nR,5,6,0,0\n";
constexpr auto four_places = "spot,x,y\na,0,0\nb,0,1\nc,1,0\nd,1,1\n";

}  // namespace

TEST_CASE("each format of counts gives the result of its table", "[cli]") {
  const SpatialBench bench;
  const std::string expected = bench.results(bench.attempt(
      {counts_fixture("counts.csv"), "--positions", counts_fixture("positions.csv")}));
  const auto labels = cli::read_named_columns(bench.out / "labels.csv", {});
  REQUIRE(labels.rows.size() == 30);
  for (const cli::TableRow& row : labels.rows)
    CHECK((row.cells[3] == labels.rows[0].cells[3]) == (labels.number(row, 1) < 3));
  CHECK(contents_of(bench.out / "top_genes.csv").contains(",'=Rorb,"));
  CHECK(contents_of(bench.out / "report.html").contains("&#60;Th&#62;"));
  for (const char* const name :
       {"csr.h5ad", "layer.h5ad", "antibody.h5ad", "10x", "10x/matrix.mtx", "10x/matrix.h5"}) {
    CAPTURE(name);
    CHECK(bench.results(bench.attempt({counts_fixture(name)})) == expected);
  }
  check_failure(bench.attempt({counts_fixture("layer.h5ad"), "--variable", "X"}), 2,
                "needs a raw count");
}

TEST_CASE("each option of spatial changes the result, or is refused", "[cli]") {
  const SpatialBench bench;
  const auto attempt = [&](Arguments options) {
    options.push_back(counts_fixture("csr.h5ad"));
    return bench.attempt(options);
  };
  const std::string plain = bench.results(attempt({}));
  const std::string grid = bench.results(attempt({"--method", "grid"}));
  CHECK(grid != plain);
  CHECK(bench.results(attempt({"--method", "grid", "--points", "8"})) != grid);
  CHECK(bench.results(attempt({"--neighbours", "4"})) != plain);
  CHECK(bench.results(attempt({"--genes", "3"})) != plain);
  check_failure(attempt({"--points", "8"}), 2, "points is for the grid method");
  check_failure(attempt({"--method", "grid", "--neighbours", "4"}), 2, "neighbours is for");
}

TEST_CASE("an interrupted spatial run saves a label for every location", "[cli]") {
  const SpatialBench bench;
  Random random(1);
  std::string table = "cell,x,y";
  for (int gene = 0; gene < 150; ++gene) table += detail::text(",g", gene);
  for (int cell = 0; cell < 2000; ++cell) {
    table += detail::text("\nc", cell, ",", cell % 50, ",", cell / 50);
    for (int gene = 0; gene < 150; ++gene) table += "," + std::to_string(random.below(9));
  }
  const std::string input = bench.scratch / "cells.csv";
  write_file(input, table);
  Process process({"spatial", input, "--positions", input, "--out", bench.out.string(), "--rank",
                   "100", "--no-report"});
  Process::await(bench.out);
  process.send(SIGINT);
  check_failure(process.wait(), 1, "saved the best fit so far");
  CHECK(cli::read_named_columns(bench.out / "labels.csv", {}).rows.size() == 2000);
}

TEST_CASE("positions are matched by name or by order, either way round", "[cli]") {
  const SpatialBench bench;
  const std::string expected = bench.results(bench.attempt_texts(four_spots, four_places));
  CHECK(bench.results(bench.attempt_texts(
            four_spots, "Y;X;spot\r\n1;1;d\r\n5;5;e\r\n0;0;a\r\n1;0;b\r\n0;1;c\r\n")) == expected);
  CHECK(bench.results(bench.attempt_texts(four_spots, "0,0\n0,1\n1,0\n1,1\n")) == expected);
  CHECK(bench.results(bench.attempt_texts("spot,P,Q,R\na,9,0,5\nb,8,1,6\nc,0,7,0\nd,1,9,0\n",
                                          four_places)) == expected);
  CHECK(bench
            .results(
                bench.attempt_texts("gene,a,b,c,d\nP,9,0,0,1\nQ,0,0,7,9\nR,5,0,0,0\n", four_places))
            .contains("b,0,1,unassigned"));
}

TEST_CASE("row numbers and metadata are not taken for names or genes", "[cli]") {
  const SpatialBench bench;
  const std::string counts = "gene,0,1,2,3\nP,9,8,0,1\nQ,0,1,7,9\nR,5,6,0,0\n";
  const std::string expected =
      bench.results(bench.attempt_texts(counts, "cell,x,y\n0,0,0\n1,0,1\n2,1,0\n3,1,1\n"));
  CHECK(bench.results(bench.attempt_texts(
            counts, ",cell,x,y\n0,3,1,1\n1,0,0,0\n2,1,0,1\n3,2,1,0\n")) == expected);
  const std::string wide =
      "cell,x,y,P,Q,R,total_counts\na,0,0,9,0,5,14\nb,0,1,8,1,6,15\nc,1,0,0,7,0,7\nd,1,1,1,9,0,"
      "10\n";
  const std::string from_one_file = bench.results(bench.attempt_texts(wide, wide));
  CHECK(from_one_file == bench.results(bench.attempt_texts(four_spots, four_places)));
  check_failure(bench.attempt_texts(four_spots, "x,y,cell\n0,0,e\n0,1,f\n1,0,g\n1,1,h\n"), 2,
                "are not those of the counts");
  check_failure(bench.attempt_texts(four_spots, "0,0,1\n0,1,1\n1,0,1\n1,1,2\n"), 2, "no header");
}

TEST_CASE("CosMx cells are matched by fov and cell_ID", "[cli]") {
  const SpatialBench bench;
  const std::string expected = bench.results(bench.attempt_texts(
      "gene,1_1,1_2,2_1,2_2\nP,9,8,0,1\nQ,0,1,7,9\nR,5,6,0,0\n", "x,y\n0,0\n0,1\n1,0\n1,1\n"));
  const std::string counts =
      "fov,cell_ID,P,Q,R\n1,0,50,50,50\n1,1,9,0,5\n1,2,8,1,6\n2,0,50,50,50\n2,1,0,7,0\n2,2,1,9,0\n";
  const std::string places =
      "fov,cell_ID,CenterX_global_px,CenterY_global_px\n2,2,1,1\n1,1,0,0\n2,1,1,0\n";
  CHECK(bench.results(bench.attempt_texts(counts, places + "1.0,2.0,0,1\n")) == expected);
  check_failure(bench.attempt_texts(counts, places), 2, "no position for the location '1_2'");
  CHECK_THAT(bench.results(bench.attempt_texts(
                 "fov,cell_ID,P,Q,R\n1,1,9,0,5\n1,2,8,1,6\n2,3,0,7,0\n2,4,1,9,0\n",
                 "cell_ID,x,y\n4,1,1\n3,1,0\n2,0,1\n1,0,0\n")),
             Catch::Matchers::ContainsSubstring("\n2,0,1,"));
}

TEST_CASE("spatial names what does not match", "[cli]") {
  const SpatialBench bench;
  check_failure(bench.attempt_texts(four_spots, "spot,x,y\na,0,0\nb,0,1\nc,1,0\n"), 2,
                "no position for the location 'd'");
  check_failure(bench.attempt_texts(four_spots, "x,y\n0,0\n0,1\n"), 2,
                "2 positions, but the counts are 3 x 4");
  check_failure(bench.attempt_texts(four_spots, "spot,x,y\ne,0,0\nf,0,1\ng,1,0\nh,1,1\n"), 2,
                "are not those of the counts");
  check_failure(bench.attempt_texts(four_spots, std::string(four_places) + "a,2,2\n"), 2,
                "'a' twice");
  check_failure(bench.attempt_texts(four_spots, "spot,x,y\na,0,0\nb,,1\nc,1,0\nd,1,1\n"), 2,
                "line 3 lacks a coordinate");
  check_failure(bench.attempt({counts_fixture("counts.csv")}), 2, "--positions");
  CHECK_FALSE(fs::exists(bench.out / "summary.json"));
}

TEST_CASE("the labels of real tissue agree with the published ones", "[data]") {
  const char* const data = std::getenv("BTD_DATA_DIR");
  REQUIRE(data != nullptr);
  const fs::path folder = fs::path(data) / "spatial";
  const SpatialBench bench;
  for (const auto& [counts, places, rank] :
       {std::array{"osmfish_counts.csv", "osmfish_cells.csv", "11"},
        std::array{"mob_counts.mtx.gz", "mob_spots.csv", "5"}}) {
    REQUIRE(bench
                .attempt({(folder / counts).string(), "--positions", (folder / places).string(),
                          "--rank", rank})
                .status == 0);
    CHECK(adjusted_rand_index(cli::read_named_columns(folder / places, {}),
                              cli::read_named_columns(bench.out / "labels.csv", {})) >= 0.6);
  }
}

}  // namespace btd::test

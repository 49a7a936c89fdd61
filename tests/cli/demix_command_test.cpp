#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>

#include "btd/core/random.hpp"
#include "catch.hpp"
#include "input/named_columns.hpp"
#include "tensors.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

/// Four samples of two sources. The cells of a line are joined by `separator`.
std::string grain_lines(const std::string& separator = ",", const std::string& end = "\n",
                        const std::string& more = "") {
  Random random(1);
  std::string lines;
  for (int g = 0; g < 160; ++g) {
    const bool old = random.uniform() < 0.1 + 0.27 * std::floor(g / 40.0);
    const double age = (old ? 900 : 200) + 30 * random.normal();
    lines += detail::text(std::array{"Åre", "=b", "<c>", "d"}[g / 40], separator, age, separator,
                          (old ? 0.25 : 0.75) + 0.05 * random.normal(), more, end);
  }
  return lines;
}

struct DemixBench {
  Scratch scratch;
  fs::path out = scratch / "out";

  [[nodiscard]] Outcome attempt(const fs::path& input, const Arguments& given = {}) const {
    Arguments options{"demix", input.string(), "--out", out.string()};
    options.append_range(given);
    if (!std::ranges::contains(options, "--replicates"))
      options.insert(options.end(), {"--replicates", "3"});
    return Process(options).wait();
  }

  [[nodiscard]] Outcome attempt_text(const std::string& table,
                                     const Arguments& options = {}) const {
    write_file(scratch / "grains.csv", table);
    return attempt(scratch / "grains.csv", options);
  }

  [[nodiscard]] std::string proportions(const Outcome& outcome) const {
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return contents_of(out / "proportions.csv");
  }

  [[nodiscard]] cli::NamedColumns table(const std::string& name) const {
    return cli::read_named_columns(out / name, {});
  }
};

fs::path sediment_file(const std::string& name) {
  const char* const folder = std::getenv("BTD_DATA_DIR");
  REQUIRE(folder != nullptr);
  return fs::path(folder) / "sediment" / name;
}

/// The proportions' mean absolute error and the share of right labels, under the best matching.
std::pair<double, double> sundell_scores(const DemixBench& bench) {
  const auto truth = cli::read_named_columns(sediment_file("sundell2022_true_proportions.csv"), {});
  const auto true_labels =
      cli::read_named_columns(sediment_file("sundell2022_true_labels.csv"), {});
  const auto found = bench.table("proportions.csv");
  const auto labels = bench.table("labels.csv");
  REQUIRE(found.header.size() == 4);
  std::pair best{1.0, 0.0};
  std::array<std::size_t, 3> order{1, 2, 3};
  for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
    std::pair scores{0.0, 0.0};
    for (std::size_t k = 0; k < 60; ++k)
      scores.first += std::abs(found.number(found.rows.at(k / 3), order[k % 3]) -
                               truth.number(truth.rows[k / 3], 1 + k % 3)) /
                      60;
    for (std::size_t g = 0; g < 1500; ++g)
      scores.second += labels.rows.at(g).cells[2] ==
                               found.header[order[true_labels.rows[g].cells[2].back() - '1']]
                           ? 1 / 1500.0
                           : 0;
    best = std::min(best, scores);
  }
  return best;
}

}  // namespace

TEST_CASE("demix writes its tables and figures, and names stay text", "[cli]") {
  const DemixBench bench;
  CHECK(bench.proportions(bench.attempt_text("sample,Age,Th/U\n" + grain_lines()))
            .starts_with("sample,Source 1,Source 2\nÅre,"));
  const auto labels = bench.table("labels.csv");
  REQUIRE(labels.rows.size() == 160);
  CHECK(labels.rows[40].cells[0] == "'=b");
  CHECK(labels.header[2] == "source");
  CHECK(bench.table("intervals.csv").rows.size() == 8);
  CHECK(contents_of(bench.out / "figure-03-sources-Th-U.svg").starts_with("<svg xmlns="));
  CHECK_FALSE(contents_of(bench.out / "report.html").contains("<c>"));

  const DemixBench later;
  const auto fitted = bench.table("proportions.csv");
  CHECK(
      later
          .proportions(later.attempt(bench.scratch / "grains.csv", {"--score", bench.out.string()}))
          .starts_with("sample,Source 1,Source 2\n"));
  CHECK(std::stod(later.table("proportions.csv").rows[2].cells[1]) ==
        Approx(fitted.number(fitted.rows[2], 1)).margin(0.01));
  write_file(bench.out / "sources.json", R"({"format_version": 2})");
  check_failure(later.attempt(bench.scratch / "grains.csv", {"--score", bench.out.string()}), 2,
                "newer btd");
}

TEST_CASE("each option of demix changes the densities or the proportions", "[cli]") {
  const DemixBench bench;
  const auto results = [&](const Arguments& options) {
    const std::string proportions =
        bench.proportions(bench.attempt_text("sample,Age,Th/U\n" + grain_lines(), options));
    return proportions + contents_of(bench.out / "intervals.csv") +
           contents_of(bench.out / "sources.json");
  };
  const std::string plain = results({});
  CHECK(results({}) == plain);
  for (const Arguments& options : std::vector<Arguments>{{"--rank", "3"},
                                                         {"--method", "paper"},
                                                         {"--features", "Age"},
                                                         {"--joint"},
                                                         {"--bandwidth", "Age=5"},
                                                         {"--log", "Age"},
                                                         {"--linear", "Th/U"},
                                                         {"--bounds", "Th/U=0,1"},
                                                         {"--points", "40"},
                                                         {"--confidence", "0.5"}}) {
    CAPTURE(options);
    CHECK(results(options) != plain);
  }
}

TEST_CASE("an interrupted demix saves the replicates that it has", "[cli]") {
  const DemixBench bench;
  const fs::path input = bench.scratch / "grains.csv";
  write_file(input, "sample,Age,Th/U\n" + grain_lines());
  Process process({"demix", input.string(), "--out", bench.out.string(), "--replicates", "100000"});
  Process::await(bench.out);
  process.send(SIGINT);
  check_failure(process.wait(), 1, "interrupted");
  CHECK(bench.table("proportions.csv").rows.size() == 4);
  CHECK(nlohmann::json::parse(contents_of(bench.out / "summary.json")).at("stop_reason") ==
        "cancelled");
}

TEST_CASE("figures hold only characters that XML allows", "[cli]") {
  const DemixBench bench;
  const fs::path input = bench.scratch / "a\xFF\xED\xA0\x80\xC0\xAF.csv";
  write_file(input, "sample,Å\uFFFE\uFFFF\x01€𝛿,Th/U\n" + grain_lines());
  REQUIRE(bench.attempt(input).status == 0);
  const auto files = snapshot(bench.out);
  const std::string& figure = files.lower_bound("figure-02")->second;
  CHECK(figure.contains("Å\uFFFD"));
  CHECK(figure.contains("\uFFFD €𝛿"));
  for (const char* forbidden : {"\uFFFE", "\uFFFF", "\x01", "\xFF", "\xED", "\xC0"}) {
    CHECK(!figure.contains(forbidden));
    CHECK(!files.at("report.html").contains(forbidden));
  }
}

TEST_CASE("every whisker spans its interval, inside the plot", "[cli]") {
  const DemixBench bench;
  REQUIRE(bench.attempt_text("sample,Age,Th/U\n" + grain_lines()).status == 0);
  const std::string figure = contents_of(bench.out / "figure-01-proportions.svg");
  const auto intervals = bench.table("intervals.csv");
  std::optional<double> pixels_per_unit;
  std::size_t place = 0;
  for (const cli::TableRow& row : intervals.rows) {
    place = figure.find("h4M", place + 1);
    REQUIRE(place != std::string::npos);
    const double bottom = std::stod(figure.substr(figure.find(' ', place)));
    const double top = std::stod(figure.substr(figure.find(' ', figure.find('L', place))));
    const double scale = (bottom - top) / (intervals.number(row, 4) - intervals.number(row, 3));
    if (!pixels_per_unit) pixels_per_unit = scale;
    CHECK(scale == Approx(*pixels_per_unit).epsilon(0.01));
    CHECK(top >= 0);
  }
  CHECK(intervals.rows.size() == 8);
}

TEST_CASE("padding that cannot be seen does not split a sample", "[cli]") {
  const DemixBench bench;
  const std::string table = "sample,Age,Th/U\n" + grain_lines();
  const std::string clean = bench.proportions(bench.attempt_text(table));
  std::string padded = table;
  for (const std::string& padding : {std::string(2, '\0'), std::string("\u00A0")})
    padded.insert(padded.find("\nd,") + 2, padding);
  CHECK(bench.proportions(bench.attempt_text(padded)) == clean);
}

TEST_CASE("sources saved in format 1 still score", "[cli]") {
  const DemixBench bench;
  REQUIRE(
      bench
          .attempt_text("sample,Age,Th/U\nnew,200,0.7\nnew,210,0.8\nnew,190,0.75\nnew,880,0.2\n",
                        {"--score", BTD_FIXTURES "/sources-format-1"})
          .status == 0);
  CHECK(std::stod(bench.table("proportions.csv").rows[0].cells[1]) == Approx(0.75).margin(0.01));
}

TEST_CASE("damaged sources are refused", "[cli]") {
  const DemixBench bench;
  const auto refused = [&](const std::string& sources, const std::string& cause) {
    write_file(bench.scratch / "sources.json", sources);
    check_failure(bench.attempt(BTD_FIXTURES "/grains.csv", {"--score", bench.scratch / ""}), 2,
                  cause);
  };
  const std::string nested = std::string(100'000, '[') + std::string(100'000, ']');
  refused(R"({"format_version":)" + nested + R"(,"a":1,"b":1})", "not the sources");
  auto saved = nlohmann::json::parse(contents_of(BTD_FIXTURES "/sources-format-1/sources.json"));
  saved["points"] = 24.5;
  refused(saved.dump(), "its grids");
  saved["points"] = 24;
  saved["features"] = std::vector(201, saved["features"][0]);
  refused(saved.dump(), "its grids");
}

TEST_CASE("a table of grains as people save it gives the same result", "[cli]") {
  const DemixBench bench;
  const std::string clean =
      bench.proportions(bench.attempt_text("sample,Age,Th/U\n" + grain_lines()));
  std::string european = grain_lines(";", "\r\n");
  std::ranges::replace(european, '.', ',');
  CHECK(bench.proportions(bench.attempt_text(
            "\xEF\xBB\xBFZircons of 2026;;\r\n\r\nSAMPLE;age;TH/U\r\n;;\r\n" + european + ";;\r\n",
            {"--features", "Age,Th/U"})) == clean);
  const Outcome with_extras =
      bench.attempt_text("Sample,Age,Th/U,depth,lab\n" + grain_lines(",", "\n", ",12.5,Lund"));
  CHECK(bench.proportions(with_extras) == clean);
  CHECK(with_extras.out.contains("do not vary within any sample, and were left out: depth"));
  const Outcome with_errors =
      bench.attempt_text("sample,Age (Ma),Th/U,Age 2σ\n" + grain_lines(",", "\n", ",400"));
  CHECK(bench.proportions(with_errors) != clean);
  CHECK(with_errors.out.contains("uncertainty of Age (Ma), at 2 sigma"));
}

TEST_CASE("columns and rows about the analysis are not taken for grains", "[cli]") {
  const DemixBench bench;
  const std::string clean =
      bench.proportions(bench.attempt_text("sample,Age,Th/U\n" + grain_lines()));
  CHECK(bench.proportions(bench.attempt_text(
            "Sample No,Age,Th/U,Source\n,Ma,ratio,\n" + grain_lines(",", "\n", ",Lee 2020") +
            "Mean,500,0.5,\nGrand Total,80000,80,\nMeasured in Lund,,,\n")) == clean);
  const std::string lines = grain_lines(",", "\n", ",400");
  const std::string blurred =
      bench.proportions(bench.attempt_text("sample,Age_Ma,Th/U,Age_2SE_int\n" + lines));
  CHECK(blurred != clean);
  CHECK(bench.proportions(bench.attempt_text("sample,Age,Th/U,lab 2s\n" + lines,
                                             {"--uncertainty", "Age=lab 2s"})) == blurred);
  CHECK(bench.proportions(bench.attempt_text("sample,Age,Th/U,err_Age\n" +
                                             grain_lines(",", "\n", ",200"))) == blurred);
  check_failure(bench.attempt_text("sample,Age,Eu\na,1,bdl\na,2,bdl\nb,3,bdl\nb,4,0.5\n"), 2,
                "'bdl' is not a number");
}

TEST_CASE("a sample without an assigned grain has no proportions", "[cli]") {
  const DemixBench bench;
  CHECK(bench.proportions(bench.attempt_text("sample,Age,Th/U\nlost,,\nlost,,\n" + grain_lines()))
            .contains("\nlost,,\n"));
}

TEST_CASE("each layout of a workbook gives the result of its table", "[cli]") {
  const DemixBench bench;
  const fs::path folder = BTD_FIXTURES;
  const std::string expected = bench.proportions(bench.attempt(folder / "grains.csv"));
  CHECK(bench.proportions(bench.attempt(folder / "grains-table.xlsx")) == expected);
  CHECK(bench.proportions(bench.attempt(folder / "grains-by-feature.xlsx")) == expected);
  CHECK(bench.proportions(bench.attempt(folder / "grains-by-sample.xlsx",
                                        {"--sheet-per", "sample"})) == expected);
  check_failure(bench.attempt(folder / "grains-by-sample.xlsx"), 2,
                "--sheet-per feature or --sheet-per sample");
}

TEST_CASE("demix names the place of what it cannot take", "[cli]") {
  const DemixBench bench;
  const std::string table = "sample,Age,Th/U\n" + grain_lines();
  check_failure(bench.attempt_text(table + "d,250,<0.01\n"), 2, "line 162, column 3");
  check_failure(bench.attempt_text(table + ",250,0.5\n"), 2, "line 162 has no sample");
  check_failure(bench.attempt_text(table + "D,250,0.5\n"), 2, "spell them alike");
  check_failure(bench.attempt_text(table + "d,-5,0.5\n", {"--bounds", "age=0,inf"}), 2,
                "line 162: Age is -5");
  check_failure(bench.attempt_text(table, {"--features", "Age,U"}), 2, "no column 'U'");
  check_failure(bench.attempt_text(table, {"--log", "U"}), 2, "one of: Age, Th/U");
  check_failure(bench.attempt_text("sample,Age,Th/U,K\n" + grain_lines(",", "\n", ",3"),
                                   {"--features", "Age,K"}),
                2, "K does not vary");
  CHECK(!fs::exists(bench.out));
}

// Sundell et al. 2022, mixed by Graham et al. 2025. Lee et al. 2021.
TEST_CASE("Sundell's sinks unmix with half the published error", "[data]") {
  const DemixBench bench;
  const fs::path input = sediment_file(GENERATE("sundell2022_sinks.csv", "sundell2022_sinks.xlsx"));
  REQUIRE(bench.attempt(input).status == 0);
  CHECK(sundell_scores(bench).first <= 0.024);
  CHECK(sundell_scores(bench).second >= 0.91);
  REQUIRE(bench.attempt(input, {"--method", "paper"}).status == 0);
  CHECK(sundell_scores(bench).first == Approx(0.0485).margin(0.0035));
  CHECK(relative_distance(load(bench.out / "densities.npy"),
                          load(sediment_file("sundell2022_densities_64.npy"))) <= 1e-5);
}

TEST_CASE("Lee's sinks give one result from both files", "[data]") {
  const DemixBench bench;
  CHECK(bench.proportions(bench.attempt(sediment_file("lee2021_sinks.csv"))) ==
        bench.proportions(bench.attempt(sediment_file("lee2021_sinks.xlsx"))));
}

}  // namespace btd::test

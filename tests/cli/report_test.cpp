#include "catch.hpp"
#include "workbench.hpp"

namespace btd::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string report_of(const Workbench& bench, Index rank) {
  bench.run("--constraint nonnegative --max-iterations 3 --rank " + std::to_string(rank));
  return contents_of(bench.out / "report.html");
}

int occurrences(std::string_view text, std::string_view word) {
  int count = 0;
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1))
    ++count;
  return count;
}

std::string section_of(const std::string& page, const std::string& heading) {
  const auto start = page.find("<h2>" + heading);
  REQUIRE(start != std::string::npos);
  return page.substr(start, page.find("</section>", start) - start);
}

TEST_CASE("the report is self-contained", "[cli]") {
  const std::string page = report_of(Workbench(), 3);
  CHECK(occurrences(section_of(page, "Convergence"), "<polyline") > 0);
  CHECK(occurrences(section_of(page, "Weights"), "<rect") == 6 * 3);
  CHECK(occurrences(page, "href=") == occurrences(page, "href=\"data:"));
  CHECK(occurrences(page, "src=") + occurrences(page, "url(") + occurrences(page, "<script") == 0);
}

TEST_CASE("the report draws sources as their shape suggests", "[cli]") {
  const auto [shape, figures, curves] = GENERATE(table<Shape, int, int>({
      {{4, 50}, 2, 2},
      {{4, 1, 50, 1}, 2, 2},
      {{4, 1}, 2, 2},
      {{4, 5, 50}, 5, 10},
      {{4, 50, 5}, 5, 10},
      {{4, 20, 30}, 2, 0},
      {{4, 5, 2, 6, 7}, 6, 0},
  }));
  CAPTURE(shape);
  const auto sources = section_of(report_of(Workbench(mixture(shape, 2)), 2), "Sources");
  CHECK(occurrences(sources, "<figure") == figures);
  CHECK(occurrences(sources, "<polyline") == curves);
}

TEST_CASE("the report stays small for large factors", "[cli]") {
  const auto [shape, rank] = GENERATE(table<Shape, Index>(
      {{{2, 300'000}, 2}, {{300'000, 2}, 2}, {{2, 600, 600}, 2}, {{200, 200}, 100}}));
  CAPTURE(shape);
  CHECK(report_of(Workbench(mixture(shape, 2)), rank).size() < 400'000);
}

TEST_CASE("the report has finite coordinates at any scale of the data", "[cli]") {
  const double scale = GENERATE(0.0, 1e-160, 1e160);
  const auto data = mixture(GENERATE(Shape{4, 9}, Shape{4, 9, 9}), 2);
  Array<double> scaled(data.shape());
  copy(data.view(), scaled.view(), scale);
  const std::string page = report_of(Workbench(scaled), 2);
  CAPTURE(scale);
  for (const std::string word : {"nan", "inf", "-nan", "-inf"}) {
    CHECK(occurrences(page, '"' + word) + occurrences(page, '>' + word) == 0);
  }
}

TEST_CASE("a file name stays text in the report and the summary", "[cli]") {
  Workbench bench;
  const auto renamed = bench.scratch / "<script>\"a\" & 'b' \xFF.npy";
  fs::rename(bench.input, renamed);
  bench.input = renamed;
  const std::string page = report_of(bench, 2);
  CHECK_THAT(page, ContainsSubstring("&#60;script&#62;&#34;a&#34; &#38; &#39;b&#39;") &&
                       !ContainsSubstring("<script"));
  CHECK_THAT(bench.summary().at("input").at("path").get<std::string>(),
             ContainsSubstring("<script>\"a\" & 'b'"));
}

}  // namespace
}  // namespace btd::test

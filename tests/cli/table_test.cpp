#include <cmath>

#include "csv_writer.hpp"
#include "input_files.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

using NameLists = std::vector<std::vector<std::string>>;

TEST_CASE("A labelled table reads the same however it was saved", "[table]") {
  const std::string contents =
      GENERATE("place,a,b\nNîmes,1.5,2\nOslo,-3,1234.5\n",
               "\xEF\xBB\xBFplace;a;b\r\nNîmes;1,5;2\r\nOslo;-3;1.234,5\r\n",
               "place\ta\tb\rNîmes\t1,5\t2\rOslo\t-3\t1234,5",
               "Rain,,\n,,\nplace,a,b\n\nNîmes,1.5,2\n,,\nOslo,-3,\"1,234.5\"\n\n",
               "Rain, by place\n# 2 rows\nplace, a, b,\nNîmes, 1.5, +2,\nOslo, -3, 1.2345E3,\n",
               "\"place\" \"a\" \"b\"\n\"Nîmes\"   1.5 2\n Oslo -3 1234.5 \n");
  CAPTURE(contents);
  const auto file = read_contents("a.txt", contents);
  CHECK(entries_of(file) == Entries{1.5, -3, 2, 1234.5});
  CHECK(file.names == NameLists{{"Nîmes", "Oslo"}, {"a", "b"}});
  CHECK(file.row_heading == "place");
}

TEST_CASE("Names are told from data", "[table]") {
  const auto [contents, names] = GENERATE(table<std::string, NameLists>({
      {"5,6\n7,8\n", {{}, {}}},
      {"a,b\n5,6\n7,8\n", {{}, {"a", "b"}}},
      {"s1,5,6\ns2,7,8\n", {{"s1", "s2"}, {}}},
      {",0,1\n0,5,6\n1,7,8\n", {{"0", "1"}, {"0", "1"}}},
      {"\"\",\"V1\",\"Na\"\n\"1\",5,6\n\"2\",7,8\n", {{"1", "2"}, {"V1", "Na"}}},
      {"a\tb\n1\t5\t6\n2\t7\t8\n", {{"1", "2"}, {"a", "b"}}},
      {"400\t410\nx\t5\t6\ny\t7\t8\n", {{"x", "y"}, {"400", "410"}}},
      {"Sample ID,400,410.5\nx,5,6\ny,7,8\n", {{"x", "y"}, {"400", "410.5"}}},
      {"time (s),400,410\n0,5,6\n10,7,8\n", {{"0", "10"}, {"400", "410"}}},
      {"id,a,b\n11,5,6\n12,7,8\n", {{"11", "12"}, {"a", "b"}}},
      {"taxon,a,b\nk;p;c;o,5,6\nk;q;d;r,7,8\n", {{"k;p;c;o", "k;q;d;r"}, {"a", "b"}}},
      {",\"a,\"\"\",\"b\r\nc\"\nx,5,6\nNA,7,8\n", {{"x", "NA"}, {"a,\"", "b\nc"}}},
  }));
  CAPTURE(contents);
  const auto file = read_contents("a.csv", contents);
  CHECK(entries_of(file) == Entries{5, 7, 6, 8});
  CHECK(file.names == names);
}

TEST_CASE("Blank and NA cells are missing values", "[table]") {
  Entries entries = entries_of(read_contents("a.csv", "a,b,c\n,NA,1\n2,nan,\n"));
  std::ranges::replace_if(entries, [](double x) { return std::isnan(x); }, -1);
  CHECK(entries == Entries{-1, 2, -1, -1, 1, -1});
}

TEST_CASE("An ambiguous table is refused, and the option named settles it", "[table]") {
  const auto settled = [](const std::string& contents, const std::string& place,
                          const std::string& fix, const cli::ReadOptions& options) {
    check_refusal([&] { read_contents("a.csv", contents); }, {place, fix});
    return entries_of(read_contents("a.csv", contents, options));
  };
  const cli::ReadOptions point{.table = {.decimal_mark = '.'}};
  const cli::ReadOptions comma{.table = {.decimal_mark = ','}};
  CHECK(settled("a\tb\n1,234\t5\n", "line 2, column 1: '1,234'", "--decimal", point) ==
        Entries{1234, 5});
  CHECK(settled("a;b\n1,234;5\n", "1234 or 1.234", "--decimal", comma) == Entries{1.234, 5});
  CHECK(settled("a;b\n1.234;5\n", "'1.234'", "--decimal", comma) == Entries{1234, 5});
  CHECK(settled("ash,1,2\nelm,3,4\n", "line 1", "--header", {.header = false}) ==
        Entries{1, 3, 2, 4});
  CHECK(settled("0,1\n3,4\n", "line 1", "--header", {.header = true}) == Entries{3, 4});
  CHECK(settled("a,b\n1,2\nx,3\n4,5\n", "line 3, column 1", "--row-names", {.row_names = true}) ==
        Entries{2, 3, 5});
  CHECK(settled("a,b\nN\xEEmes,2\n", "line 2 is not UTF-8", "--encoding",
                {.table = {.encoding = "windows-1252"}}) == Entries{2});
}

TEST_CASE("A bad table is refused by line and column", "[table]") {
  const auto refused = [](const std::string& contents, const std::string& cause) {
    check_refusal([&] { read_contents("a.csv", contents); }, {"a.csv': " + cause});
  };
  refused("a,\"b\nc\"\r\n\r\n1,<0.01\r\n", "line 4, column 2: '<0.01' is not a number");
  refused("#DIV/0!,2,3\n4,5,6\n", "line 1, with '#DIV/0!' in column 1");
  refused("a\tb\n2.000\t5\n", "line 2, column 1: '2.000' may be 2 or 2000");
  refused(",a\nx,1\ny,2\nTotal,3\n", "line 4 is named 'Total'");
  refused(",a\nx,1\ny,2\nMean,1.5\n", "line 4 is named 'Mean'");
  refused("1,2,x\n3,4,5\n", "line 1, with 'x' in column 3");
  refused("a;b\n1.5;2.5\n3,5;4\n", "line 3, column 1: '3,5' needs --decimal comma");
  refused("a,b,c\n1,2\n3,4,5\n6,7,8\n", "line 2 has 2 cells, but the table has 3");
  refused("1,2\n3,4,5\n6,7,8\n", "line 1 has 2 cells");
  refused("a,b\n1,2,3\n4,5\n6,7\n", "line 2 has 3 cells");
  refused("a,b\n1,2\n3,\"4\n", "line 3, column 2: a quote is never closed");
  refused("a,b\n1,2\n3,4\"\n", "line 3, column 2: a quote is out of place");
  refused("a,b\n", "it holds names but no numbers");
  refused("\n\n", "it holds no rows");
}

TEST_CASE("Written text stays text, and numbers read back exactly", "[table]") {
  std::ostringstream out;
  cli::CsvWriter writer(out);
  for (const char* name : {"", "=A1", "-5", "+1.5", "-inf", "-", "@x", "-1+2", "a,\"b\"", "x;=1"})
    writer.text(name);
  writer.end_row();
  writer.number(0.1).number(0.1F).number(std::nan("")).number(100'000).number(1e-300).end_row();
  CHECK(out.str() ==
        ",'=A1,-5,+1.5,'-inf,'-,'@x,'-1+2,\"a,\"\"b\"\"\",\"x;=1\"\n0.1,0.1,,100000,1e-300\n");
}

}  // namespace
}  // namespace btd::test

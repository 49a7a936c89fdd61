// Small files that claim or unpack to a great deal.

#include "btd/io/entry_list.hpp"
#include "btd/io/npy.hpp"
#include "input/counts.hpp"
#include "input/xlsx.hpp"
#include "input_files.hpp"
#include "packed_files.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int k = 0; k < count; ++k) all += text;
  return all;
}

std::string npy_list(std::vector<double> values) {
  std::ostringstream bytes;
  write_npy(bytes, TensorRef<double>(values.data(), {std::ssize(values)}));
  return bytes.str();
}

/// Every one of its `sheets` has these rows.
std::vector<cli::Sheet> read_sheets(const std::string& rows, int sheets = 1,
                                    const std::string& shared_text = "") {
  const Scratch scratch;
  write_file(
      scratch / "a.xlsx",
      zipped({{"xl/workbook.xml",
               "<w><sheets>" + repeated("<sheet name='S' id='a'/>", sheets) + "</sheets></w>"},
              {"xl/_rels/workbook.xml.rels",
               "<r><l Id='a' Target='s'/><l Type='/sharedStrings' Target='t'/></r>"},
              {"xl/s", "<w><sheetData>" + rows + "</sheetData></w>"},
              {"xl/t", "<sst><si><t>" + shared_text + "</t></si></sst>"}}));
  return cli::read_workbook(scratch / "a.xlsx");
}

TEST_CASE("A long sparse mode needs entries to match", "[input]") {
  const auto refused = [](const char* name, const std::string& contents) {
    check_refusal([&] { read_contents(name, contents); }, {"2 x 10000001", "without gaps"});
  };
  refused("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 10000001 1\n1 1 1\n");
  refused("a.tns", "2 10000001 1\n");
  for (const std::string format : {"coo", "csr"}) {
    refused("a.npz", zipped({{"format.npy", detail::npy::format_header({"|S3", {}, {}}) + format},
                             {"shape.npy", npy_list({2, 10'000'001})},
                             {"data.npy", npy_list({1})},
                             {"row.npy", npy_list({0})},
                             {"col.npy", npy_list({0})},
                             {"indices.npy", npy_list({0})},
                             {"indptr.npy", npy_list({0, 1, 1})}}));
  }
  CHECK(cli::shape_of(read_contents("a.tns", "2 10000000 1\n").values) == Shape{2, 10'000'000});
  CHECK_NOTHROW(detail::require_entries_for({2, 30'000'000}, 3'000'000));
}

TEST_CASE("Counts with no rows are refused before their columns are walked", "[input]") {
  const auto file =
      read_contents("a.mtx", "%%MatrixMarket matrix array real general\n0 2000000000\n");
  check_refusal([&] { cli::as_counts(file.values); }, {"no counts"});
}

TEST_CASE("Gzipped text may not unpack without bound", "[input]") {
  const std::string comments = gzipped(repeated("#" + std::string(99'998, ' ') + "\n", 30));
  const std::string entry = gzipped("1 1 5\n");
  CHECK(entries_of(read_contents("a.tns.gz", repeated(comments, 3) + entry)) == Entries{5});
  check_refusal([&] { read_contents("a.tns.gz", repeated(comments, 4) + entry); }, {"gunzip"});
}

TEST_CASE("A member of an archive must have the size that it claims", "[input]") {
  const auto claiming = [](const std::string& size) {
    std::string bytes = zipped({{"a.npy", npy_list(std::vector<double>(100))}});
    bytes.replace(22, 4, size);
    bytes.replace(bytes.find("PK\1\2") + 24, 4, size);
    read_contents("a.npz", bytes);
  };
  check_refusal([&] { claiming({0, 0, 0, 0x70}); }, {"more than the archive can hold"});
  check_refusal([&] { claiming({0, 1, 0, 0}); }, {"'a.npy' is unreadable"});
}

TEST_CASE("A workbook may not unpack without bound", "[input]") {
  const std::string near = "<row><c><v>1</v></c></row>";
  const std::string far = "<row><c r='XFD1'><v>1</v></c></row>";
  CHECK(read_sheets(far + repeated(near, 100)).at(0).width() == 16'384);
  check_refusal([&] { read_sheets(repeated(near, 200) + far); }, {"'S'", "column XFD", "stray"});
  check_refusal([&] { read_sheets(repeated(near, 100) + far, 2); }, {"column XFD"});
  const std::string filler(100'000, 'a');
  check_refusal([&] { read_sheets("<!--" + filler + "-->", 101); }, {"unpacks to more"});
  check_refusal([&] { read_sheets(repeated("<row><c t='s'><v>0</v></c></row>", 101), 1, filler); },
                {"unpacks to more"});
}

TEST_CASE("Titles above a table are bounded", "[input]") {
  const std::string table = repeated("1,2,3\n", 600);
  CHECK(cli::shape_of(read_contents("a.csv", repeated("#\n", 500) + table).values) ==
        Shape{600, 3});
  check_refusal([&] { read_contents("a.csv", repeated("#\n", 501) + table); }, {"line 501"});
}

}  // namespace
}  // namespace btd::test

#include <numeric>

#include "btd/io/frostt.hpp"
#include "btd/io/matrix_market.hpp"
#include "input_files.hpp"
#include "packed_files.hpp"
#include "refusal.hpp"

namespace btd::test {
namespace {

std::string fixture(const std::string& name) { return contents_of(fs::path(BTD_FIXTURES) / name); }

cli::DataFile read_fixture(const std::string& name, const std::string& variable = "") {
  return read_contents(name, fixture(name), {.variable = variable});
}

void check_fixture_cube(const cli::DataFile& file) {
  Entries expected(24);
  std::ranges::iota(expected, 0);
  CHECK(cli::shape_of(file.values) == Shape{2, 3, 4});
  CHECK(entries_of(file) == expected);
  CHECK(file.names.size() == 3);
}

void check_fixture_sparse(const cli::DataFile& file) {
  CHECK(std::get<SparseTensor<double>>(file.values).shape() == Shape{2, 3});
  CHECK(entries_of(file) == Entries{0, -2, 1.5, 0, 0, 3});
}

cli::DataFile read_market(const std::string& rest) {
  return read_contents("a.MTX", "%%MatrixMarket matrix " + rest);
}

TEST_CASE("Matrix Market files are read in every layout", "[input]") {
  const auto [contents, expected] = GENERATE(table<std::string, Entries>({
      {"coordinate real general\r\n% note\r\n\r\n2 2 3\r\n2 1 +1.5\r\n 1\t2 -2e0\r\n2 1 1",
       {0, 2.5, -2, 0}},
      {"Coordinate Pattern Symmetric\n2 2 2\n1 1\n2 1\n", {1, 1, 1, 0}},
      {"coordinate integer skew-symmetric\n2 2 1\n1 2 7\n", {0, -7, 7, 0}},
      {"coordinate real general\n1 2 0\n", {0, 0}},
      {"array integer general\n2 3\n1\n2\n3\n4\n5\n6\n", {1, 2, 3, 4, 5, 6}},
      {"array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", {1, 2, 3, 2, 4, 5, 3, 5, 6}},
      {"array real skew-symmetric\n3 3\n1\n2\n3\n", {0, 1, 2, -1, 0, 3, -2, -3, 0}},
  }));
  CAPTURE(contents);
  const auto file = read_market(contents);
  CHECK(entries_of(file) == expected);
  CHECK(std::holds_alternative<LoadedTensor<double>>(file.values) == contents.starts_with("array"));
}

TEST_CASE("A bad Matrix Market file is refused by line", "[input]") {
  const auto refused = [](const std::string& contents, const std::string& cause) {
    check_refusal([&] { read_market(contents); }, {"cannot read '", "a.MTX': " + cause});
  };
  const std::string general = "coordinate real general\n";
  refused("coordinate complex hermitian\n", "line 1: it holds complex");
  refused("array pattern general\n", "line 1: a pattern");
  refused(general + "2 2 1\n3 1 1\n", "line 3: expected a row from 1 to 2, but found '3'");
  refused(general + "2 2 1\n1 0 1\n", "line 3: expected a column");
  refused(general + "2 2 1\n1 1 1,5\n", "line 3: expected a number, but found '1,5'");
  refused(general + "2 2 1\n1 1\n", "line 3: expected a number, but found nothing");
  refused(general + "2 2 1\n1 1 1 1\n", "line 3: expected the end");
  refused(general + "2 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries");
  refused(general + "9 9 900000000000000\n1 1 1\n", "line 3: the file ends after 1 of");
  refused("array real general\n2000000000 2000000000\n1\n", "line 3: the file ends after 1 of");
  refused("array integer general\n1 1\n1.5\n", "line 3: expected an integer");
  refused("array real symmetric\n2 3\n", "line 2: a matrix with symmetry must be square");
  refused("coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "line 4: a matrix with symmetry");
  refused("coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "line 3: a skew-symmetric");
}

TEST_CASE("FROSTT files take their shape from the largest coordinates", "[input]") {
  const Scratch scratch;
  write_file(scratch / "a.tns", "# note\n1 1 2 1.5 # first\n\n2 1 1 -3\n");
  const cli::DataFile file{read_frostt(scratch / "a.tns")};
  CHECK(cli::shape_of(file.values) == Shape{2, 1, 2});
  CHECK(entries_of(file) == Entries{0, -3, 1.5, 0});
  check_refusal([&] { read_matrix_market(scratch / "a.tns"); },
                {"a.tns': line 1", "%%MatrixMarket"});
  check_refusal([] { read_contents("a.tns", "1 1 1\n0 1 1\n"); }, {"line 2", "from 1", "'0'"});
  check_refusal([] { read_contents("a.tns", "1 1 1\n1 1 1 1\n"); }, {"line 2", "the end"});
  check_refusal([] { read_contents("a.tns", "# note\n"); }, {"no entries"});
}

TEST_CASE("Text is read across blocks, and damaged gzip is refused", "[input]") {
  const auto [name, lead] =
      GENERATE(table<std::string, std::string>({{"a.tns.GZ", "1 "}, {"a.csv.gz", "é,"}}));
  Entries expected(40'000);
  std::ranges::iota(expected, 1);
  std::string contents;
  for (std::size_t k = 1; k <= expected.size(); ++k) {
    contents += (lead == "1 " ? std::to_string(k) + " " : "") + lead + std::to_string(k) + "\r\n";
  }
  std::string packed = gzipped(contents);
  const auto read = [&, file = name] { return read_contents(file, packed, {.header = false}); };
  CHECK((entries_of(read()) == expected));
  packed[packed.size() - 6] ^= 1;  // In the checksum.
  check_refusal(read, {"gzip data is corrupt"});
  packed.resize(packed.size() - 8);
  check_refusal(read, {"truncated"});
}

TEST_CASE("The only suitable array of a file is taken", "[input]") {
  const std::string name = GENERATE("one.npz", "one.mat", "one.h5");
  CAPTURE(name);
  check_fixture_cube(read_fixture(name));
  check_refusal([&] { read_fixture(name, "Y"); },
                {"--variable 'Y'", "'axis'", "cube' (2 x 3 x 4)"});
  const std::string bytes = fixture(name);
  check_refusal([&] { read_contents(name, bytes.substr(0, bytes.size() - 30)); }, {"truncated"});
  check_refusal([&] { read_contents(name, std::string(200, 'x')); }, {"cannot read '", name});
}

TEST_CASE("Among several arrays, one is chosen by name", "[input]") {
  const std::string name = GENERATE("several.npz", "several.mat", "v73.mat", "several.h5");
  CAPTURE(name);
  check_refusal([&] { read_fixture(name); }, {"--variable", "'single' (2 x 3 x 4)", "'flags'"});
  check_fixture_cube(read_fixture(name, "short"));
  const auto single = read_fixture(name, "single");
  check_fixture_cube(single);
  CHECK(std::holds_alternative<LoadedTensor<float>>(single.values));
  CHECK(entries_of(read_fixture(name, "flags")) == Entries{0, 1, 1, 0, 0, 1});
  check_refusal([&] { read_fixture(name, "waves"); }, {"real"});
}

TEST_CASE("Sparse matrices of SciPy and MATLAB stay sparse", "[input]") {
  for (const char* name : {"csr.npz", "csc.npz", "coo.npz"})
    check_fixture_sparse(read_fixture(name));
  for (const char* name : {"several.mat", "v73.mat"})
    check_fixture_sparse(read_fixture(name, "sparse"));
  check_fixture_cube(read_fixture("coo_cube.npz"));
  check_refusal([] { read_fixture("dia.npz"); }, {"'dia'", "tocsr"});
}

TEST_CASE("A file that cannot be read is refused with the cause", "[input]") {
  check_refusal([] { read_contents("a.dat", "1"); }, {"a.dat", ".npy", ".csv"});
  check_refusal([] { read_contents("a.csv", ""); }, {"it is empty"});
  check_refusal([] { read_contents("a.csv", "1", {.variable = "Y"}); }, {"--variable applies"});
  check_refusal([] { cli::read_data_file(Scratch() / "absent.mat"); }, {"No such file"});
  check_refusal([] { read_fixture("one.mat", "note"); }, {"'note' is not a plain array"});
  check_refusal([] { read_fixture("several.h5", "/packed"); }, {"filter"});
  std::string archive = fixture("one.npz");
  archive[archive.find("\x93NUMPY") + 140] ^= 1;
  check_refusal([&] { read_contents("a.npz", archive); }, {"'cube.npy'", "CRC"});
  std::string workspace = fixture("several.mat");
  workspace.back() ^= 1;  // In the last variable's checksum.
  check_refusal([&] { read_contents("a.mat", workspace, {.variable = "sparse"}); }, {"corrupt"});
}

}  // namespace
}  // namespace btd::test

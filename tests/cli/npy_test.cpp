#include "btd/io/npy.hpp"

#include <numeric>

#include "catch.hpp"
#include "scratch.hpp"

namespace btd::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::string_literals;

/// A file put together by hand, so that the reader is not checked against our own writer.
std::string npy_file(const std::string& dictionary, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dictionary.size() + 1);
  return "\x93NUMPY"s + version + '\0' + length + dictionary + '\n' + data;
}

std::string dictionary(const std::string& type, const std::string& shape,
                       const std::string& fortran_order = "False") {
  return "{'descr': '" + type + "', 'fortran_order': " + fortran_order + ", 'shape': " + shape +
         ", }";
}

NpyTensor read_bytes(const std::string& bytes) {
  const Scratch scratch;
  write_file(scratch / "input.npy", bytes);
  return read_npy(scratch / "input.npy");
}

Array<double> values_of(const NpyTensor& tensor) {
  return std::visit([](const auto& loaded) { return Array<double>(loaded.view()); }, tensor);
}

TEST_CASE("read_npy decodes every entry type in both byte orders", "[npy]") {
  const auto [code, big_endian, expected] = GENERATE(table<std::string, std::string, double>({
      {"b1", "\x00"s, 0},
      {"b1", "\x02", 1},
      {"i1", "\xFE", -2},
      {"u1", "\xFE", 254},
      {"i2", "\xFF\x01", -255},
      {"u2", "\xFF\x01", 65281},
      {"i4", "\xFF\xFF\xFE\x00"s, -512},
      {"u4", "\x80\x00\x00\x01"s, 2147483649.0},
      {"i8", "\xFF\xFF\xFF\x00\x00\x00\x00\x00"s, -0x1p40},
      {"u8", "\x80\x00\x00\x00\x00\x00\x00\x00"s, 0x1p63},
      {"f2", "\xC1\x00"s, -2.5},
      {"f2", "\x00\x01"s, 0x1p-24},
      {"f2", "\x7C\x00"s, std::numeric_limits<double>::infinity()},
      {"f4", "\xC0\x20\x00\x00"s, -2.5},
      {"f8", "\xC0\x04\x00\x00\x00\x00\x00\x00"s, -2.5},
  }));
  CAPTURE(code);
  const std::string little_endian(big_endian.rbegin(), big_endian.rend());
  for (const auto& bytes : {npy_file(dictionary(">" + code, "(1,)"), big_endian),
                            npy_file(dictionary("<" + code, "(1,)"), little_endian)}) {
    const NpyTensor tensor = read_bytes(bytes);
    CHECK(values_of(tensor)(0) == expected);
    CHECK(std::holds_alternative<LoadedTensor<float>>(tensor) == (code == "f4"));
  }
}

TEST_CASE("read_npy keeps the storage order of the file", "[npy]") {
  const auto version = static_cast<char>(GENERATE(1, 2, 3));
  const bool fortran = GENERATE(false, true);
  const auto tensor = std::get<LoadedTensor<double>>(read_bytes(
      npy_file(dictionary("|u1", "(2, 3)", fortran ? "True" : "False"), "\1\2\3\4\5\6", version)));
  CHECK(tensor.view().shape() == Shape{2, 3});
  CHECK(tensor.view().strides() == (fortran ? Shape{1, 2} : Shape{3, 1}));
  CHECK(tensor.view()(1, 0) == (fortran ? 2 : 4));
}

TEST_CASE("read_npy converts a file longer than its buffer", "[npy]") {
  std::string data;
  for (int k = 0; k < 40'000; ++k) data += {static_cast<char>(k / 256), static_cast<char>(k % 256)};
  const auto values = values_of(read_bytes(npy_file(dictionary(">u2", "(40000,)"), data)));
  std::vector<double> expected(40'000);
  std::ranges::iota(expected, 0);
  CHECK(std::equal(expected.begin(), expected.end(), values.data()));
}

TEST_CASE("read_npy accepts headers as other writers spell them", "[npy]") {
  const std::string header =
      GENERATE("{'shape':(1,2),'fortran_order':False,'descr':'u1'}",
               R"({"descr": "=u1", "fortran_order": False, "shape": (1, 2,)})",
               "{ 'descr' : '|u1', 'fortran_order': False, 'shape': (1L, 2L), }     ");
  const auto values = values_of(read_bytes(npy_file(header, "\7\10")));
  CHECK(values.shape() == Shape{1, 2});
  CHECK(values(0, 1) == 8);
}

TEST_CASE("read_npy names the file and the cause of a refusal", "[npy]") {
  const auto of_type = [](const std::string& type) {
    return npy_file(dictionary(type, "(1,)"), std::string(16, '\0'));
  };
  const auto of_shape = [](const std::string& shape) {
    return npy_file(dictionary("<f8", shape), std::string(16, '\0'));
  };
  const auto [bytes, cause] = GENERATE_COPY(table<std::string, std::string>({
      {"", "empty"},
      {"a,b\n1,2\n", "not a NumPy .npy file"},
      {"PK\3\4....", ".npz"},
      {npy_file(dictionary("<f8", "(0,)"), "", 4), "version 4.0"},
      {"\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "header claims 4294967295 bytes"},
      {of_type("<c16"), "complex"},
      {of_type("|O"), "Python objects"},
      {of_type("<U4"), "text"},
      {of_type("<M8[s]"), "dates"},
      {of_type("<i3"), "unknown type (<i3)"},
      {of_type(""), "unknown type"},
      {npy_file("{'descr': [('x', '<f8')], 'fortran_order': False, 'shape': (1,)}", ""),
       "structured"},
      {npy_file("{'descr': '<f8', 'shape': (0,)}", ""), "malformed"},
      {npy_file("{'descr': '<f8", ""), "malformed"},
      {npy_file(dictionary("<f8", "(0,)", "0"), ""), "True or False"},
      {of_shape("(-1, 2)"), "malformed"},
      {of_shape("(99999999999999999999,)"), "malformed"},
      {of_shape("(3,)"), "needs 24 bytes of data, but there are 16"},
      {of_shape("(1000000, 1000000)"), "truncated"},
      {of_shape("(4294967296, 4294967296)"), "no machine holds"},
      {of_shape("(0, 4294967296, 4294967296)"), "no machine holds"},
      {of_shape("(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"), "at most 16 modes"},
  }));
  CHECK_THROWS_WITH(read_bytes(bytes), ContainsSubstring("input.npy") && ContainsSubstring(cause));
}

TEST_CASE("read_npy refuses a file cut at any byte", "[npy]") {
  const std::string whole = npy_file(dictionary("<i2", "(2, 2)"), "12345678");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    CHECK_THROWS_WITH(read_bytes(whole.substr(0, size)), ContainsSubstring("truncated"));
  }
}

TEST_CASE("write_npy writes the bytes that numpy.save does", "[npy]") {
  const std::array<float, 2> values{1, -2.5};
  std::ostringstream out;
  write_npy(out, TensorRef<const float>(values.data(), Shape{2}));
  CHECK(out.str() == npy_file(dictionary("<f4", "(2,)") + std::string(60, ' '),
                              "\x00\x00\x80\x3F\x00\x00\x20\xC0"s));
}

TEST_CASE("write_npy round-trips dense and strided tensors", "[npy]") {
  Array<double> array({2, 3, 4}, GENERATE(StorageOrder::row_major, StorageOrder::column_major));
  std::iota(array.data(), array.data() + array.size(), 0.5);
  const auto view = array.view().slice(1, 0, GENERATE(2, 3));
  std::ostringstream out;
  write_npy(out, view);

  const Array<double> expected(view);
  const auto actual = values_of(read_bytes(out.str()));
  REQUIRE(actual.shape() == expected.shape());
  CHECK(std::equal(actual.data(), actual.data() + actual.size(), expected.data()));
}

}  // namespace
}  // namespace btd::test

#include "harness.hpp"

#include <zip.h>

#include <algorithm>
#include <cstdint>

#include "scratch.hpp"

namespace btd::fuzz {

std::filesystem::path as_file(std::string_view name, std::string_view contents) {
  static const test::Scratch scratch;
  std::filesystem::remove(scratch / name);  // Truncating would make some file systems sync.
  test::write_file(scratch / name, contents);
  return scratch / name;
}

std::filesystem::path as_archive(std::string_view name, std::string_view members) {
  constexpr std::string_view before = "==> ";
  constexpr std::string_view after = " <==\n";
  std::filesystem::path path = as_file(name, "");
  zip_t* const archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  while (members.starts_with(before) && members.find(after, before.size()) != std::string::npos) {
    members.remove_prefix(before.size());
    const std::string member(members.substr(0, members.find(after)));
    members.remove_prefix(member.size() + after.size());
    const std::string_view contents = members.substr(0, members.find("\n==> "));
    members.remove_prefix(std::min(contents.size() + 1, members.size()));
    zip_source_t* const source =
        zip_source_buffer(archive, std::to_address(contents.begin()), contents.size(), 0);
    const zip_int64_t index = zip_file_add(archive, member.c_str(), source, 0);
    if (index < 0) {
      zip_source_free(source);
    } else {
      zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
    }
  }
  if (zip_close(archive) != 0) zip_discard(archive);
  return path;
}

unsigned option_bits(std::string_view input) {
  return input.empty() ? 0 : static_cast<unsigned char>(input.back() ^ '\n');
}

}  // namespace btd::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  btd::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}

#include "input/streams.hpp"

#include <zlib.h>

#include <utility>
#include <vector>

#include "btd/io/text_lines.hpp"

namespace btd::cli {
namespace {

class SourceStream : private std::streambuf, public std::istream {
 public:
  explicit SourceStream(ByteSource source) : std::istream(this), source_(std::move(source)) {
    exceptions(badbit);
  }

 private:
  std::streambuf::int_type underflow() override {
    using Traits = std::char_traits<char>;
    const std::size_t count = source_(block_);
    setg(block_.data(), block_.data(), block_.data() + count);
    return count == 0 ? Traits::eof() : Traits::to_int_type(block_.front());
  }

  ByteSource source_;
  std::vector<char> block_ = std::vector<char>(std::size_t{1} << 17);
};

}  // namespace

bool unpacks_too_far(Index packed_bytes, Index unpacked_bytes) {
  constexpr Index always_allowed = 10'000'000;
  constexpr Index largest_ratio = 500;
  return unpacked_bytes > always_allowed && unpacked_bytes / largest_ratio > packed_bytes;
}

std::unique_ptr<std::istream> stream_from(ByteSource source) {
  return std::make_unique<SourceStream>(std::move(source));
}

std::unique_ptr<std::istream> open_text(const std::filesystem::path& path) {
  const std::shared_ptr<gzFile_s> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) detail::refuse(std::generic_category().message(errno));
  return stream_from([file](std::span<char> to) {
    const int count = gzread(file.get(), to.data(), static_cast<unsigned>(to.size()));
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) detail::refuse(std::generic_category().message(errno));
    if (status == Z_BUF_ERROR) detail::refuse("it is truncated: its gzip data ends early");
    if (status != Z_OK) detail::refuse("its gzip data is corrupt");
    // A pipe has no offset.
    if (const Index packed = gzoffset(file.get());
        packed >= 0 && unpacks_too_far(packed, gztell(file.get())))
      detail::refuse("it unpacks to far more than real data does; if it is sound, gunzip it first");
    return static_cast<std::size_t>(count);
  });
}

std::string format_extension(const std::filesystem::path& path) {
  const std::filesystem::path name = detail::lower_case(path.filename().string());
  return (name.extension() == ".gz" ? name.stem() : name).extension().string();
}

}  // namespace btd::cli

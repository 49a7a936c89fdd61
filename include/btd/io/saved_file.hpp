#pragma once

// The envelope of btd's own binary files: a signature, the format version, the contents, and a
// checksum of all that. Needs POSIX.

#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <system_error>
#include <vector>

#include "btd/core/archive.hpp"
#include "btd/io/descriptor.hpp"
#include "btd/io/reading.hpp"

namespace btd {

/// Of saved models, checkpoints, and the folder that `btd factorize` writes.
inline constexpr std::uint32_t saved_format_version = 1;

namespace detail {

inline constexpr std::array<char, 8> saved_signature{'\x89', 'B',  'T',    'D',
                                                     '\r',   '\n', '\x1A', '\n'};

inline void require_known_version(std::uint64_t version) {
  if (version >= 1 && version <= saved_format_version) return;
  refuse("it has format version ", version, ", but this btd reads up to ", saved_format_version,
         ": use a newer one");
}

/// Of a stream's first bytes, padded with zeros to 64-bit words: h <- rotl(h xor word, 29) * odd.
inline std::uint64_t checksum_of(std::istream& in, std::uint64_t bytes) {
  std::uint64_t sum = bytes;
  std::vector<std::uint64_t> words(8192);
  for (std::uint64_t count = 0; bytes > 0; bytes -= count) {
    count = std::min<std::uint64_t>(bytes, 8 * words.size());
    words[(count - 1) / 8] = 0;
    in.read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(count));
    for (std::uint64_t k = 0; 8 * k < count; ++k)
      sum = std::rotl(sum ^ words[k], 29) * 0x9E3779B97F4A7C15U;
  }
  return sum;
}

class FileWriter final : public Archive {
 public:
  explicit FileWriter(std::ostream& out) : out_(&out) {}

 private:
  void transfer(void* bytes, std::size_t count) override {
    out_->write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count));
  }

  std::ostream* out_;
};

class FileReader final : public Archive {
 public:
  FileReader(std::istream& in, std::uint64_t bytes) : in_(&in), left_(bytes) {}

  void require_room(std::uint64_t bytes) override {
    if (bytes > left_) refuse("it is damaged: its contents claim more than it holds");
  }

 private:
  void transfer(void* bytes, std::size_t count) override {
    require_room(count);
    left_ -= count;
    if (!in_->read(static_cast<char*>(bytes), static_cast<std::streamsize>(count)))
      refuse("reading failed before its end");
  }

  std::istream* in_;
  std::uint64_t left_;
};

/// Renames, and waits for the disk to have the new name.
inline void move_into_place(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::filesystem::rename(from, to);
  ::fsync(Descriptor(std::filesystem::absolute(to).parent_path()).get());
}

/// At any moment, `path` is what it was before or the whole new file. Throws std::system_error.
inline void write_saved_file(const std::filesystem::path& path,
                             const std::function<void(Archive&)>& contents) {
  const std::filesystem::path partial = path.string() + ".partial";
  std::fstream file(partial, std::ios::binary | std::ios::in | std::ios::out | std::ios::trunc);
  FileWriter writer(file);
  std::uint32_t version = saved_format_version;
  file.write(saved_signature.data(), saved_signature.size());
  writer.numbers(version);
  contents(writer);
  if (const std::streamoff bytes = file.tellp(); file.seekg(0)) {
    std::uint64_t checksum = checksum_of(file, static_cast<std::uint64_t>(bytes));
    file.seekp(bytes);
    writer.numbers(checksum);
    file.close();
  }
  if (!file || ::fsync(Descriptor(partial).get()) != 0) {
    const std::error_code cause(errno, std::generic_category());
    ::unlink(partial.c_str());
    throw std::system_error(cause, "cannot write " + path.string());
  }
  move_into_place(partial, path);
}

/// Throws InvalidArgument, naming the file and the cause.
inline void read_saved_file(const std::filesystem::path& path,
                            const std::function<void(Archive&)>& contents) {
  read_file(path, [&](std::istream& in) {
    const std::uint64_t size = std::filesystem::file_size(path);
    std::array<char, saved_signature.size()> signature{};
    std::uint32_t version = 0;
    std::uint64_t checksum = 0;
    constexpr std::uint64_t preamble = sizeof(signature) + sizeof(version);
    in.read(signature.data(), signature.size());
    if (signature != saved_signature || size < preamble + sizeof(checksum))
      refuse("it is not a model or a checkpoint that btd saved");
    FileReader(in, size).numbers(version);
    require_known_version(version);

    const std::uint64_t expected = checksum_of(in.seekg(0), size - sizeof(checksum));
    FileReader(in, size).numbers(checksum);
    if (checksum != expected) refuse("it is damaged or cut short: its checksum does not match");
    FileReader reader(in.seekg(preamble), size - preamble - sizeof(checksum));
    contents(reader);
  });
}

}  // namespace detail
}  // namespace btd

#pragma once

#include <filesystem>
#include <functional>
#include <istream>
#include <memory>
#include <span>
#include <string>

#include "btd/core/shape.hpp"

namespace btd::cli {

/// Whether text or XML has grown further in unpacking than real tables do. Reading on would let a
/// small file take minutes and all the memory.
bool unpacks_too_far(Index packed_bytes, Index unpacked_bytes);

/// Fills the start of a buffer and returns how many bytes it gave: 0 only at the end.
using ByteSource = std::function<std::size_t(std::span<char>)>;

/// What `source` throws reaches the stream's reader.
std::unique_ptr<std::istream> stream_from(ByteSource source);

/// The bytes of a file, unpacked if it is gzipped.
std::unique_ptr<std::istream> open_text(const std::filesystem::path& path);

/// In lower case, and looking past .gz: ".csv" for "A.CSV.gz".
std::string format_extension(const std::filesystem::path& path);

}  // namespace btd::cli

#pragma once

#include <filesystem>
#include <string_view>

#include "btd/core/error.hpp"

namespace btd::fuzz {

/// What each program does with one input.
void try_input(std::string_view input);

/// Bad input may be refused. Any other exception ends the program, as a finding.
template <class Parse>
void attempt(Parse parse) {
  try {
    parse();
  } catch (const InvalidArgument&) {
    return;
  }
}

/// Writes a file in a temporary folder, which is the same for the whole run.
std::filesystem::path as_file(std::string_view name, std::string_view contents);

/// Writes a zip archive with right checksums, which would otherwise stop nearly every mutation.
/// Each member follows a line `==> NAME <==`, as `tail -v` prints files.
std::filesystem::path as_archive(std::string_view name, std::string_view members);

/// Bits that choose among options, from the last byte. Text that ends its line gets none set.
unsigned option_bits(std::string_view input);

}  // namespace btd::fuzz

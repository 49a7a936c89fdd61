#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>

namespace btd::cli {

/// The first file that exists, of any of these names with any of these endings.
inline std::optional<std::filesystem::path> first_existing(
    const std::filesystem::path& folder, const std::string& prefix,
    std::initializer_list<const char*> names, std::initializer_list<const char*> endings) {
  for (const char* const name : names) {
    for (const char* const ending : endings) {
      std::error_code ignored;
      if (std::filesystem::path path = folder / (prefix + name + ending);
          std::filesystem::is_regular_file(path, ignored))
        return path;
    }
  }
  return std::nullopt;
}

}  // namespace btd::cli

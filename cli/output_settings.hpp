#pragma once

#include <filesystem>

namespace btd::cli {

/// Where a subcommand's results go, and which of them are wanted.
struct OutputSettings {
  std::filesystem::path folder;
  bool report = true;
};

}  // namespace btd::cli

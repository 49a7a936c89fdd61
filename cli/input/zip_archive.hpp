#pragma once

#include <filesystem>
#include <istream>
#include <memory>
#include <string>
#include <vector>

#include "btd/core/shape.hpp"

struct zip;  // NOLINT(readability-identifier-naming): libzip names it.

namespace btd::cli {

class ZipArchive {
 public:
  struct Member {
    std::unique_ptr<std::istream> stream;  ///< Verifies the checksum when it reaches its end.
    Index size;                            ///< The stream gives no more than this.
  };

  explicit ZipArchive(const std::filesystem::path& path);

  /// Of the file, as it is packed.
  [[nodiscard]] Index bytes() const { return bytes_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool contains(const std::string& name) const;
  /// The member must not outlive the archive.
  [[nodiscard]] Member open(const std::string& name) const;

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  Index bytes_ = 0;
};

}  // namespace btd::cli

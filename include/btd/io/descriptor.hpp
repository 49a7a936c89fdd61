#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace btd::detail {

/// A file or folder opened for reading, for the calls that the standard library lacks. If opening
/// fails, so does every call on it.
class Descriptor {
 public:
  explicit Descriptor(const std::filesystem::path& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}
  ~Descriptor() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace btd::detail

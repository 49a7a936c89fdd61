#pragma once

#include <filesystem>

#include <fcntl.h>
#include <unistd.h>

namespace btd::cli {

/// A file or folder held open, for what streams cannot do: locking and flushing to disk.
class FileDescriptor {
 public:
  explicit FileDescriptor(const std::filesystem::path& path)
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {}
  ~FileDescriptor() {
    if (descriptor_ >= 0) {
      close(descriptor_);
    }
  }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  /// Negative if opening failed, which the system call that receives it then reports.
  [[nodiscard]] int get() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace btd::cli

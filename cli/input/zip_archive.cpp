#include "input/zip_archive.hpp"

#include <zip.h>

#include "btd/io/reading.hpp"
#include "input/streams.hpp"

namespace btd::cli {

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!archive_) detail::refuse("it is not a zip archive, or is truncated or corrupt");
  bytes_ = static_cast<Index>(std::filesystem::file_size(path));
}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> found;
  while (const char* name = zip_get_name(archive_.get(), found.size(), 0)) found.emplace_back(name);
  return found;
}

bool ZipArchive::contains(const std::string& name) const {
  return zip_name_locate(archive_.get(), name.c_str(), 0) >= 0;
}

ZipArchive::Member ZipArchive::open(const std::string& name) const {
  const std::string failure = "its member " + detail::excerpt(name) + " is unreadable: ";
  zip_stat_t status{};
  zip_file_t* const opened = zip_stat(archive_.get(), name.c_str(), 0, &status) == 0
                                 ? zip_fopen(archive_.get(), name.c_str(), 0)
                                 : nullptr;
  if (opened == nullptr) detail::refuse(failure, zip_strerror(archive_.get()));
  const std::shared_ptr<zip_file_t> file(opened, zip_fclose);
  // Readers make room for the size that is claimed, so it must be one that deflate can reach.
  constexpr zip_uint64_t deflate_ratio = 1032;
  if (status.size / deflate_ratio > static_cast<zip_uint64_t>(bytes_))
    detail::refuse(failure, "it claims ", status.size, " bytes, more than the archive can hold");
  const auto size = static_cast<Index>(status.size);
  const auto source = [file, failure, left = size](std::span<char> to) mutable {
    const auto count = zip_fread(file.get(), to.data(), to.size());
    if (count < 0) detail::refuse(failure, zip_file_strerror(file.get()));
    left -= count;
    if (left < 0) detail::refuse(failure, "it is longer than it claims");
    return static_cast<std::size_t>(count);
  };
  return {stream_from(source), size};
}

}  // namespace btd::cli

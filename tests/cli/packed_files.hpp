#pragma once

// The bytes of gzip and zip files.

#include <zip.h>
#include <zlib.h>

#include "scratch.hpp"

namespace btd::test {

inline std::string gzipped(const std::string& contents) {
  const Scratch scratch;
  gzFile file = gzopen((scratch / "packed").c_str(), "wb");
  gzwrite(file, contents.data(), static_cast<unsigned>(contents.size()));
  gzclose(file);
  return contents_of(scratch / "packed");
}

inline std::string zipped(const std::map<std::string, std::string>& members) {
  const Scratch scratch;
  zip_t* const archive = zip_open((scratch / "packed").c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, contents] : members)
    zip_file_add(archive, name.c_str(),
                 zip_source_buffer(archive, contents.data(), contents.size(), 0), 0);
  zip_close(archive);
  return contents_of(scratch / "packed");
}

}  // namespace btd::test

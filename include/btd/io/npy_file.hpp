#pragma once

// .npy files that are too large to load. Needs POSIX. Not part of btd.hpp.

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <memory>
#include <variant>

#include "btd/core/stored_tensor.hpp"
#include "btd/io/descriptor.hpp"
#include "btd/io/npy_types.hpp"
#include "btd/io/reading.hpp"

namespace btd {

/// float for a float32 file, double for any other.
using StoredNpy = std::variant<StoredTensor<float>, StoredTensor<double>>;

/// A .npy file of which only the header has been read. Its methods throw InvalidArgument, naming
/// the file and the cause.
class NpyFile {
 public:
  explicit NpyFile(std::filesystem::path path) : path_(std::move(path)) {
    detail::read_file(path_, [&](std::istream& in) {
      header_ = detail::npy::read_header(in);
      type_ = &detail::npy::checked_type(header_,
                                         static_cast<Index>(std::filesystem::file_size(path_)));
    });
  }

  [[nodiscard]] const Shape& shape() const { return header_.shape; }
  [[nodiscard]] StorageOrder storage() const { return header_.storage; }

  /// The whole array, left in the file: the system fetches the pages as they are read, and may drop
  /// them again. The file must not change while the result is in use.
  [[nodiscard]] StoredNpy map() const {
    return detail::naming_file(path_, [&] {
      const auto bytes = static_cast<std::size_t>(header_.bytes + shape().count() * type_->bytes);
      void* const start = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED | populating(bytes),
                                 detail::Descriptor(path_).get(), 0);
      if (start == MAP_FAILED) {
        detail::refuse("its ", bytes / 1'000'000,
                       " MB cannot be mapped: ", std::generic_category().message(errno));
      }
      const std::shared_ptr<void> mapping(start,
                                          [bytes](void* address) { ::munmap(address, bytes); });
      return stored(static_cast<const std::byte*>(start) + header_.bytes, shape(), mapping);
    });
  }

  /// Reads into memory only the entries whose index along `mode` lies in [first, first + count).
  [[nodiscard]] StoredNpy read_slab(int mode, Index first, Index count) const {
    return detail::naming_file(path_, [&] {
      if (mode < 0 || mode >= shape().order() || first < 0 || count < 1 ||
          count > shape()[mode] - first || shape().count() == 0) {
        detail::refuse("its shape, ", shape(), ", has no slab of ", count, " from index ", first,
                       " of mode ", mode);
      }
      const Shape own = shape().with(mode, count);
      const Index step = dense_strides(shape(), storage())[mode] * type_->bytes;
      const Index bytes = own.count() * type_->bytes;
      const auto memory = std::make_shared<detail::Buffer<double>>();
      auto* const entries =
          reinterpret_cast<std::byte*>(memory->reserve(detail::divide_up(bytes, sizeof(double))));
      const detail::Descriptor file(path_);
      for (Index done = 0, from = header_.bytes + first * step; done < bytes;
           done += count * step, from += shape()[mode] * step) {
        read_at(file, from, entries + done, count * step);
      }
      return stored(entries, own, memory);
    });
  }

 private:
  /// A file that fits in memory with ease is fetched in one go, which is faster than page by page.
  static int populating([[maybe_unused]] std::size_t bytes) {
#ifdef MAP_POPULATE
    const auto memory =
        static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    if (bytes < memory / 2) return MAP_POPULATE;
#endif
    return 0;
  }

  static void read_at(const detail::Descriptor& file, Index from, std::byte* to, Index bytes) {
    for (Index done = 0, got = 0; done < bytes; done += got) {
      got = ::pread(file.get(), to + done, static_cast<std::size_t>(bytes - done), from + done);
      if (got <= 0) detail::refuse("reading failed before the end of its data");
    }
  }

  [[nodiscard]] StoredNpy stored(const std::byte* entries, const Shape& sizes,
                                 const std::shared_ptr<const void>& owner) const {
    return std::visit(
        [&]<Real S>(detail::Decoder<S> decoder) -> StoredNpy {
          decoder.stored = entries;
          const bool in_place =
              type_->is_verbatim && std::bit_cast<std::uintptr_t>(entries) % sizeof(S) == 0;
          const TensorRef<const S> values(in_place ? reinterpret_cast<const S*>(entries) : nullptr,
                                          sizes, storage());
          return StoredTensor<S>({values, in_place ? detail::Decoder<S>{} : decoder}, owner);
        },
        type_->decoder);
  }

  std::filesystem::path path_;
  detail::npy::Header header_;
  const detail::npy::EntryType* type_ = nullptr;
};

}  // namespace btd

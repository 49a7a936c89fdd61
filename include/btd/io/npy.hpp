#pragma once

// Reads and writes NumPy's .npy files. Not part of btd.hpp.

#include <filesystem>
#include <variant>
#include <vector>

#include "btd/core/array.hpp"
#include "btd/io/loaded_tensor.hpp"
#include "btd/io/npy_types.hpp"
#include "btd/io/reading.hpp"

namespace btd {

/// float for a float32 file, double for any other.
using NpyTensor = std::variant<LoadedTensor<float>, LoadedTensor<double>>;

namespace detail::npy {

inline void read_data(std::istream& in, void* to, Index bytes) {
  if (!in.read(static_cast<char*>(to), bytes)) refuse("reading failed before the end of its data");
}

/// Converts through a buffer that stays in cache, so memory holds the data only once.
template <Real S>
void read_entries(std::istream& in, const EntryType& type, Decoder<S> decoder, S* to, Index count) {
  if (type.is_verbatim) {
    read_data(in, to, count * type.bytes);
    return;
  }
  constexpr Index chunk_size = 16'384;
  std::vector<std::byte> chunk(static_cast<std::size_t>(chunk_size * type.bytes));
  decoder.stored = chunk.data();
  for (Index done = 0; done < count; done += chunk_size) {
    const Index length = std::min(chunk_size, count - done);
    read_data(in, chunk.data(), length * type.bytes);
    decoder(0, length, {to + done, length, 1});
  }
}

/// `size` counts the bytes of the whole stream.
inline NpyTensor read_stream(std::istream& in, Index size) {
  const Header header = read_header(in);
  const EntryType& type = checked_type(header, size);
  const auto read = [&]<Real S>(Decoder<S> decoder) -> NpyTensor {
    try {
      LoadedTensor<S> tensor(header.shape, header.storage);
      read_entries(in, type, decoder, tensor.view().data(), header.shape.count());
      return tensor;
    } catch (const std::bad_alloc&) {
      refuse("the shape ", header.shape, " needs ",
             header.shape.count() * Index{sizeof(S)} / 1'000'000,
             " MB, which is more memory than is available");
    }
  };
  return std::visit(read, type.decoder);
}

}  // namespace detail::npy

/// Reads bool, integer or floating-point entries of either byte order, keeping the file's storage
/// order. Throws InvalidArgument, naming the file and the cause, if that cannot be done.
inline NpyTensor read_npy(const std::filesystem::path& path) {
  return detail::read_file(path, [&](std::istream& in) {
    return detail::npy::read_stream(in, static_cast<Index>(std::filesystem::file_size(path)));
  });
}

/// Writes `x` to a binary stream, in the storage order it has. Check the stream for failure.
template <RealElement T>
void write_npy(std::ostream& out, const TensorRef<T>& x) {
  using S = std::remove_const_t<T>;
  const auto storage =
      x.is_dense(StorageOrder::row_major) ? StorageOrder::row_major : StorageOrder::column_major;
  const auto type = detail::text(detail::npy::native_byte_order, 'f', sizeof(S));
  out << detail::npy::format_header({type, storage, x.shape()});

  const bool dense = x.is_dense(storage);
  const Array<S> packed = dense ? Array<S>() : Array<S>(x);
  out.write(reinterpret_cast<const char*>(dense ? x.data() : packed.data()),
            x.size() * Index{sizeof(S)});
}

}  // namespace btd

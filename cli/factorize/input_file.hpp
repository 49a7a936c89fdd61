#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "btd/core/sparse_tensor.hpp"
#include "btd/io/npy_file.hpp"
#include "input/data_file.hpp"

namespace btd::cli {

using InputValues = std::variant<StoredTensor<float>, StoredTensor<double>, SparseTensor<double>>;

template <Real S>
StoredTensor<S> as_stored(LoadedTensor<S> loaded) {
  const auto owner = std::make_shared<const LoadedTensor<S>>(std::move(loaded));
  return {owner->view(), owner};
}

/// An array that `btd factorize` reads. A .npy file stays on the disk until its values are taken,
/// and is then mapped, or read only as far as this process's slab. Other formats are loaded.
class InputFile {
 public:
  InputFile(const std::filesystem::path& path, const ReadOptions& options);

  /// Call once. Among several processes, it gives this one's share of `split_mode`.
  InputValues take_values(int split_mode);

  Shape shape;

  /// A list for each mode, empty where the file has no names.
  std::vector<std::vector<std::string>> names;
  std::string row_heading;

 private:
  std::optional<NpyFile> npy_;
  DataValues loaded_ = SparseTensor<double>();
};

}  // namespace btd::cli

#include <algorithm>
#include <array>

#include "input/arrays.hpp"
#include "input/counts.hpp"
#include "input/hdf5_handle.hpp"

namespace btd::cli {
namespace {

class CountsFile {
 public:
  explicit CountsFile(const std::filesystem::path& path)
      : file_(hdf5::open_file(path)), paths_(hdf5::dataset_paths(file_)) {}

  Counts read(const std::string& variable) const {
    const auto barcodes = std::ranges::find_if(paths_, [](const std::string& path) {
      return path.ends_with("/barcodes") && std::ranges::count(path, '/') == 1;
    });
    if (barcodes != paths_.end() && !has_matrix("X"))
      return read_10x(variable.empty() ? barcodes->substr(0, barcodes->find('/')) : variable);
    return read_anndata(variable);
  }

 private:
  [[nodiscard]] bool has(const std::string& path) const {
    return std::ranges::contains(paths_, path);
  }
  [[nodiscard]] bool has_matrix(const std::string& path) const {
    return has(path) || has(path + "/indptr");
  }

  template <class T>
  [[nodiscard]] std::vector<T> numbers(const std::string& path, hid_t type) const {
    const hdf5::Dataset dataset(file_, path);
    std::vector<T> values(detail::checked_count(dataset.shape()));
    dataset.read(type, values.data());
    return values;
  }

  /// Empty if there is no such list. One that may have gaps keeps its texts in a group.
  [[nodiscard]] std::vector<std::string> texts(const std::string& path) const {
    if (has(path + "/values")) return texts(path + "/values");
    return has(path) ? hdf5::Dataset(file_, path).texts() : std::vector<std::string>();
  }

  /// AnnData stores a column with repeats as categories and their codes, of which -1 is a gap.
  [[nodiscard]] std::vector<std::string> column_texts(const std::string& path) const {
    // Before version 0.8 the codes stood alone, in the column's place.
    if (has(path) && hdf5::Dataset(file_, path).is_real()) return {};
    if (!has(path + "/codes")) return texts(path);
    const std::vector<std::string> categories = texts(path + "/categories");
    std::vector<std::string> cells;
    for (const int code : numbers<int>(path + "/codes", H5T_NATIVE_INT))
      cells.push_back(0 <= code && code < std::ssize(categories) ? categories[code] : "");
    return cells;
  }

  [[nodiscard]] SparseTensor<float> compressed(const std::string& group,
                                               const std::vector<double>& sizes,
                                               int outer_mode) const {
    const std::vector<Coordinate> shape = to_coordinates(std::span(sizes));
    const auto starts = numbers<double>(group + "/indptr", H5T_NATIVE_DOUBLE);
    return from_compressed(Shape(shape.begin(), shape.end()), outer_mode,
                           to_coordinates(std::span(starts)),
                           numbers<Coordinate>(group + "/indices", H5T_NATIVE_INT32),
                           numbers<float>(group + "/data", H5T_NATIVE_FLOAT));
  }

  /// Before version 3, the group is a genome and has its genes' names itself.
  [[nodiscard]] Counts read_10x(const std::string& group) const {
    Counts counts{compressed(group, numbers<double>(group + "/shape", H5T_NATIVE_DOUBLE), 1),
                  texts(group + (has(group + "/gene_names") ? "/gene_names" : "/features/name")),
                  texts(group + "/barcodes")};
    counts.keep_genes(texts(group + "/features/feature_type"));
    return counts;
  }

  [[nodiscard]] std::vector<std::string> index_of(const std::string& frame) const {
    return has(frame) ? std::vector<std::string>()
                      : texts(frame + "/" + hdf5::text_attribute(file_, frame, "_index"));
  }

  /// X has often been normalized, with the counts kept in a layer.
  [[nodiscard]] Counts read_anndata(const std::string& variable) const {
    const std::string usual = has_matrix("layers/counts") ? "layers/counts" : "X";
    const std::string name = variable.empty() ? usual : variable;
    if (!has_matrix(name))
      detail::refuse(
          "it has no matrix '", name,
          "' of AnnData, nor one of 10x; --variable takes a path such as raw/X or layers/counts");
    const auto matrix = [&] {
      if (has(name)) return as_counts(hdf5::Dataset(file_, name).load(StorageOrder::row_major));
      const std::string encoding = hdf5::text_attribute(file_, name, "encoding-type");
      if (encoding != "csr_matrix" && encoding != "csc_matrix")
        detail::refuse("its ", name, " has the encoding '", encoding,
                       "'; save it again with anndata 0.8 or later");
      return compressed(name, hdf5::number_attribute(file_, name, "shape"),
                        encoding == "csr_matrix" ? 0 : 1);
    };
    const std::string features = name.starts_with("raw/") ? "raw/var" : "var";
    Counts counts{matrix(), index_of("obs"), index_of(features)};
    counts.transpose();
    counts.keep_genes(column_texts(features + "/feature_types"));
    if (name != "X" && variable.empty())
      counts.notes.emplace_back("The counts were taken from layers/counts.");
    read_positions(counts);
    return counts;
  }

  void read_positions(Counts& counts) const {
    const Index count = counts.values.shape()[1];
    const auto take = [&](const std::string& path, Index axis, Index column) {
      const Shape shape = hdf5::Dataset(file_, path).shape();
      if (shape[0] != count || shape.count() < count * (column + 1))
        detail::refuse("its ", path, " has shape ", shape, ", but there are ", count, " locations");
      const auto values = numbers<double>(path, H5T_NATIVE_DOUBLE);
      counts.positions.conservativeResize(count, 2);
      for (Index k = 0; k < count; ++k)
        counts.positions(k, axis) = values[k * (shape.count() / count) + column];
    };
    for (const auto& [x, y] : {std::pair{"obsm/spatial", "obsm/spatial"},
                               {"obsm/X_spatial", "obsm/X_spatial"},
                               {"obsm/spatial/x", "obsm/spatial/y"},
                               {"obs/x", "obs/y"}}) {
      if (!has(x) || !has(y)) continue;
      take(x, 0, 0);
      take(y, 1, std::string_view(x) == y ? 1 : 0);
      return;
    }
  }

  hdf5::Handle file_;
  std::vector<std::string> paths_;
};

}  // namespace

Counts read_hdf5_counts(const std::filesystem::path& path, const std::string& variable) {
  Counts counts = CountsFile(path).read(variable);
  const Shape& shape = counts.values.shape();
  if ((!counts.genes.empty() && std::ssize(counts.genes) != shape[0]) ||
      (!counts.locations.empty() && std::ssize(counts.locations) != shape[1])) {
    detail::refuse("it names ", counts.genes.size(), " genes and ", counts.locations.size(),
                   " locations, but its counts are ", shape);
  }
  return counts;
}

}  // namespace btd::cli

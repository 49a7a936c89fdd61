// NumPy's .npz: a zip archive of .npy files. SciPy keeps the parts of a sparse matrix in one.

#include "btd/io/entry_list.hpp"
#include "btd/io/npy.hpp"
#include "input/arrays.hpp"
#include "input/formats.hpp"
#include "input/zip_archive.hpp"

namespace btd::cli {
namespace {

NpyTensor read_member(const ZipArchive& archive, const std::string& name) {
  const auto member = archive.open(name + ".npy");
  NpyTensor tensor = detail::npy::read_stream(*member.stream, member.size);
  member.stream->ignore(std::numeric_limits<std::streamsize>::max());  // On to the checksum.
  return tensor;
}

std::vector<double> member_values(const ZipArchive& archive, const std::string& name) {
  return std::visit(
      [](const auto& tensor) {
        const auto x = tensor.view();
        return std::vector<double>(x.data(), x.data() + x.size());
      },
      read_member(archive, name));
}

std::vector<Coordinate> member_indices(const ZipArchive& archive, const std::string& name) {
  return std::visit(
      [](const auto& tensor) {
        const auto x = tensor.view();
        return to_coordinates(std::span(x.data(), static_cast<std::size_t>(x.size())));
      },
      read_member(archive, name));
}

/// Three letters, stored as bytes or as UTF-32.
std::string sparse_format(const ZipArchive& archive) {
  const auto member = archive.open("format.npy");
  detail::npy::read_header(*member.stream);
  std::string format(16, '\0');
  member.stream->read(format.data(), std::ssize(format));
  std::erase(format, '\0');
  return format;
}

std::vector<std::vector<Coordinate>> coo_coordinates(const ZipArchive& archive) {
  std::vector<std::vector<Coordinate>> lists;
  if (!archive.contains("coords.npy")) {
    for (const char* name : {"row", "col"}) lists.push_back(member_indices(archive, name));
    return lists;
  }
  // Beyond two modes, SciPy stores one array with a row for each.
  const auto header = detail::npy::read_header(*archive.open("coords.npy").stream);
  if (header.shape.order() != 2 || header.shape[0] > max_order ||
      header.storage != StorageOrder::row_major) {
    detail::refuse("its sparse coordinates are not stored as a row for each mode");
  }
  const auto all = member_indices(archive, "coords");
  for (Index d = 0; d < header.shape[0]; ++d) {
    lists.emplace_back(all.begin() + d * header.shape[1], all.begin() + (d + 1) * header.shape[1]);
  }
  return lists;
}

SparseTensor<double> read_scipy_sparse(const ZipArchive& archive) {
  const std::string format = sparse_format(archive);
  const auto sizes = member_indices(archive, "shape");
  const Shape shape(sizes.begin(), sizes.end());
  if (format != "csr" && format != "csc" && format != "coo") {
    detail::refuse("its sparse matrix has the format ", detail::excerpt(format),
                   "; convert it with tocsr() before saving");
  }
  auto values = member_values(archive, "data");
  if (format == "coo") {
    detail::require_entries_for(shape, std::ssize(values));
    return {shape, coo_coordinates(archive), std::move(values)};
  }
  return from_compressed(shape, format == "csr" ? 0 : 1, member_indices(archive, "indptr"),
                         member_indices(archive, "indices"), std::move(values));
}

NamedArray describe_member(const ZipArchive& archive, const std::string& name) {
  const auto member = archive.open(name + ".npy");
  try {
    const auto header = detail::npy::read_header(*member.stream);
    const bool numeric = header.type.find_first_of("biufc") != std::string::npos;
    return {name, header.shape, numeric && header.shape.order() >= 2};
  } catch (const detail::npy::StructuredArray&) {
    return {name, {}};
  }
}

}  // namespace

DataValues read_npz(const std::filesystem::path& path, const std::string& variable) {
  const ZipArchive archive(path);
  const bool sparse = archive.contains("format.npy") && archive.contains("shape.npy") &&
                      archive.contains("data.npy");
  if (sparse && variable.empty()) return read_scipy_sparse(archive);
  std::vector<NamedArray> arrays;
  for (const std::string& name : archive.names()) {
    if (name.ends_with(".npy"))
      arrays.push_back(describe_member(archive, name.substr(0, name.size() - 4)));
  }
  return as_values(read_member(archive, arrays[choose_array(arrays, variable)].name));
}

}  // namespace btd::cli

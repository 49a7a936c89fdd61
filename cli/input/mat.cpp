// One variable of a MATLAB .mat file.

#include <matio.h>

#include <memory>
#include <set>

#include "btd/io/reading.hpp"
#include "input/arrays.hpp"
#include "input/formats.hpp"
#include "input/hdf5_handle.hpp"
#include "input/mat_checksum.hpp"

namespace btd::cli {
namespace {

using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

/// matio reports some failures only to its log, whose callback takes no context.
thread_local std::string matio_complaint;

// NOLINTNEXTLINE(readability-non-const-parameter): matio fixes the signature.
void note_complaint(int level, char* message) {
  if (level <= MATIO_LOG_LEVEL_WARNING && matio_complaint.empty()) matio_complaint = message;
}

void require_intact(bool intact) {
  if (intact && matio_complaint.empty()) return;
  detail::refuse(
      "it is truncated or corrupt",
      matio_complaint.empty() ? "" : "; matio reports " + detail::excerpt(matio_complaint));
}

bool holds_numbers(const matvar_t& variable) {
  return MAT_C_SPARSE <= variable.class_type && variable.class_type <= MAT_C_UINT64;
}

/// The dense real arrays of a version 7.3 file, which are read as HDF5: matio would hold them
/// twice, and version 1.5.23 does not recognise the class names that Python's hdf5storage writes.
std::set<std::string> plain_datasets(const std::filesystem::path& path) {
  const hdf5::Handle file = hdf5::open_file(path);
  std::set<std::string> names;
  for (const std::string& name : hdf5::dataset_paths(file)) {
    if (name.contains('/')) continue;
    const hdf5::Dataset dataset(file, name);
    const std::string kind = hdf5::text_attribute(file, name, "MATLAB_class");
    const bool numeric = kind == "double" || kind == "single" || kind == "logical" ||
                         kind.starts_with("int") || kind.starts_with("uint");
    if (numeric && dataset.is_real() && dataset.shape().order() >= 2) names.insert(name);
  }
  return names;
}

NamedArray describe_variable(const matvar_t& variable, const std::set<std::string>& plain) {
  const std::string name = variable.name == nullptr ? "" : variable.name;
  const Shape shape =
      variable.dims == nullptr ? Shape() : Shape(variable.dims, variable.dims + variable.rank);
  // MATLAB gives two modes even to scalars and vectors.
  const auto long_modes = std::ranges::count_if(shape, [](Index size) { return size > 1; });
  return {name, shape, (holds_numbers(variable) || plain.contains(name)) && long_modes >= 2};
}

template <class Stored, Real S>
void convert_from(const void* from, Index count, S* to) {
  std::transform(static_cast<const Stored*>(from), static_cast<const Stored*>(from) + count, to,
                 [](Stored value) { return static_cast<S>(value); });
}

template <Real S>
void convert_entries(matio_types type, const void* from, Index count, S* to) {
  using Conversion = std::pair<matio_types, void (*)(const void*, Index, S*)>;
  constexpr std::array<Conversion, 10> conversions{{{MAT_T_DOUBLE, convert_from<double>},
                                                    {MAT_T_SINGLE, convert_from<float>},
                                                    {MAT_T_INT8, convert_from<std::int8_t>},
                                                    {MAT_T_UINT8, convert_from<std::uint8_t>},
                                                    {MAT_T_INT16, convert_from<std::int16_t>},
                                                    {MAT_T_UINT16, convert_from<std::uint16_t>},
                                                    {MAT_T_INT32, convert_from<std::int32_t>},
                                                    {MAT_T_UINT32, convert_from<std::uint32_t>},
                                                    {MAT_T_INT64, convert_from<std::int64_t>},
                                                    {MAT_T_UINT64, convert_from<std::uint64_t>}}};
  if (count == 0) return;
  const auto found = std::ranges::find(conversions, type, &Conversion::first);
  require_intact(found != conversions.end() && from != nullptr);
  found->second(from, count, to);
}

template <Real S>
LoadedTensor<S> dense_variable(const matvar_t& variable, const Shape& shape) {
  const Index count = detail::checked_count(shape);
  require_intact(variable.nbytes >=
                 static_cast<std::size_t>(count) * Mat_SizeOf(variable.data_type));
  LoadedTensor<S> tensor(shape, StorageOrder::column_major);
  convert_entries(variable.data_type, variable.data, count, tensor.view().data());
  return tensor;
}

SparseTensor<double> sparse_variable(const matvar_t& variable, const Shape& shape) {
  require_intact(variable.data != nullptr);
  const auto& sparse = *static_cast<const mat_sparse_t*>(variable.data);
  std::vector<double> values(sparse.ndata);
  convert_entries(variable.data_type, sparse.data, std::ssize(values), values.data());
  return from_compressed(shape, 1, to_coordinates(std::span(sparse.jc, sparse.njc)),
                         to_coordinates(std::span(sparse.ir, sparse.nir)), std::move(values));
}

}  // namespace

DataValues read_mat(const std::filesystem::path& path, const std::string& variable) {
  Mat_LogInitFunc("btd", note_complaint);
  hdf5::silence();  // Version 7.3 is HDF5 inside.
  matio_complaint.clear();
  const std::unique_ptr<mat_t, decltype(&Mat_Close)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY),
                                                          Mat_Close);
  if (!file) detail::refuse("it is not a MATLAB file, or is truncated");

  const auto plain =
      Mat_GetVersion(file.get()) == MAT_FT_MAT73 ? plain_datasets(path) : std::set<std::string>();
  std::vector<NamedArray> arrays;
  while (const MatVariable next{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
    // MATLAB keeps the contents of objects in a nameless array of bytes.
    if (NamedArray array = describe_variable(*next, plain); !array.name.empty())
      arrays.push_back(std::move(array));
  }
  // A variable that matio cannot list need not stand in the way of one asked for by name.
  if (variable.empty()) require_intact(true);
  const std::size_t position = choose_array(arrays, variable);
  const NamedArray& chosen = arrays[position];
  if (plain.contains(chosen.name)) {
    return hdf5::Dataset(hdf5::open_file(path), chosen.name).load(StorageOrder::column_major);
  }

  matio_complaint.clear();
  const MatVariable read(Mat_VarReadInfo(file.get(), chosen.name.c_str()), Mat_VarFree);
  require_intact(read != nullptr);
  if (!holds_numbers(*read) || read->isComplex != 0) {
    detail::refuse(detail::excerpt(chosen.name),
                   holds_numbers(*read) ? " holds complex numbers; only real ones can be read"
                                        : " is not a plain array of real numbers");
  }
  require_intact(Mat_GetVersion(file.get()) != MAT_FT_MAT5 || mat_checksum_holds(path, position));
  require_intact(Mat_VarReadDataAll(file.get(), read.get()) == 0);
  if (read->class_type == MAT_C_SPARSE) return sparse_variable(*read, chosen.shape);
  if (read->class_type == MAT_C_SINGLE) return dense_variable<float>(*read, chosen.shape);
  return dense_variable<double>(*read, chosen.shape);
}

}  // namespace btd::cli

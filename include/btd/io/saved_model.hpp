#pragma once

// Saves a fitted model, and loads one to use or to start from. Needs POSIX. Not part of btd.hpp.

#include <algorithm>
#include <filesystem>
#include <vector>

#include "btd/io/npy.hpp"
#include "btd/io/saved_file.hpp"
#include "btd/models/model.hpp"
#include "btd/solve/given.hpp"
#include "btd/strategies/saved_format.hpp"

namespace btd {
namespace detail {

/// Whether the strides are those of the shape without gaps, for some order of its modes.
inline bool is_gapless(const Shape& shape, const Shape& strides) {
  if (shape.order() != strides.order() || shape.order() < 2 || checked_count(shape) == 0)
    return false;
  Index stride = 1;
  for (const Index listed : modes_by_stride(strides)) {
    const int d = static_cast<int>(listed);
    if (shape[d] > 1 && strides[d] != std::exchange(stride, stride * shape[d])) return false;
  }
  return true;
}

template <Real S>
Given load_factor(const SavedFactor& factor, Archive& archive) {
  archive.require_room(static_cast<std::uint64_t>(factor.shape.count()) * sizeof(S));
  MatrixBuffer<S> entries;
  archive.entries(entries.resize(factor.shape.count(), 1));
  Given given{factor.id, Array<double>(factor.shape)};
  copy(TensorRef<S>(entries.ref().data, factor.shape, factor.strides), given.values.view(),
       factor.unit);
  return given;
}

inline std::vector<Given> load_saved_factors(Archive& archive) {
  SaveStamp stamp;
  SavedHeading heading;
  stamp.transfer(archive);
  heading.transfer(archive);
  if (stamp.processes != 1)
    refuse("it is one part of a checkpoint of ", stamp.processes, " processes");
  if (heading.factors < 1 || heading.factors > max_order + 1)
    refuse("it is damaged: it claims ", heading.factors, " factors");
  std::vector<Given> factors;
  while (std::ssize(factors) < heading.factors) {
    SavedFactor factor;
    factor.transfer(archive);
    if (!is_gapless(factor.shape, factor.strides) ||
        (factor.entry_bytes != 4 && factor.entry_bytes != 8))
      refuse("it is damaged: the layout of its ", factor.id, " is impossible");
    factors.push_back(factor.entry_bytes == 4 ? load_factor<float>(factor, archive)
                                              : load_factor<double>(factor, archive));
  }
  return factors;
}

/// The first number in a summary.json is its format version.
inline void require_known_summary(std::istream& in) {
  std::string key;
  std::uint64_t version = 0;
  char opening = 0;
  std::getline(in >> opening >> std::ws, key, ':');
  if (opening != '{' || !key.starts_with("\"format_version\"") || !(in >> version))
    refuse("it is not the summary of btd factorize: it does not begin with format_version");
  require_known_version(version);
}

inline std::vector<Given> load_result_folder(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / "summary.json"))
    refuse("the folder '", folder.string(),
           "' holds no results of btd factorize; of checkpoints, name one .btd file");
  read_file(folder / "summary.json", require_known_summary);
  if (!std::filesystem::exists(folder / "mode0.npy"))
    refuse("the folder '", folder.string(), "' has no mode0.npy, so it is not from btd factorize");
  std::vector<Given> factors;
  for (int index = -1; index < max_order; ++index) {
    const FactorId id = index < 0 ? core : mode(index);
    const std::filesystem::path path = folder / (id.name() + ".npy");
    if (!std::filesystem::exists(path)) continue;
    factors.push_back(std::visit([&](const auto& values) { return start_at(id, values.view()); },
                                 read_npy(path)));
  }
  return factors;
}

/// The shape of the data, and the ranks, that some factors of one of the library's models imply.
inline std::pair<Shape, Shape> shape_and_ranks(const std::vector<Given>& factors) {
  Shape shape;
  Shape ranks;
  const Given* core_values = nullptr;
  for (const Given& factor : factors) {
    if (factor.values.order() < 2)
      refuse("its ", factor.factor, " is neither a matrix nor a tensor");
    if (factor.factor.is_core()) {
      core_values = &factor;
    } else {
      shape.push_back(factor.values.shape()[0]);
      ranks.push_back(factor.values.shape()[1]);
    }
  }
  if (shape.order() == 0) refuse("it has no mode0");
  if (core_values != nullptr && shape.order() == 1)
    shape = core_values->values.shape().with(0, shape[0]);
  return {shape, core_values != nullptr ? ranks : Shape{ranks[0]}};
}

}  // namespace detail

/// Writes a model's factors to one file, whole or not at all. Throws std::system_error if it
/// cannot.
template <Model M>
void save_model(const std::filesystem::path& path, M model) {
  using S = M::Scalar;
  detail::write_saved_file(path, [&](detail::Archive& archive) {
    const std::vector<FactorId> ids = model.factor_ids();
    detail::SaveStamp().transfer(archive);
    detail::SavedHeading{.factors = static_cast<std::int32_t>(ids.size())}.transfer(archive);
    for (const FactorId id : ids) {
      Array<S> values{TensorRef<S>(model.factor(id))};
      detail::SavedFactor{id, values.shape(), values.view().strides(), sizeof(S)}.transfer(archive);
      archive.entries(MatrixRef<S>{values.data(), values.size(), 1});
    }
  });
}

/// The factors in a saved model, a checkpoint, or the folder that `btd factorize` wrote. As
/// Options::given, they are a start. Throws InvalidArgument, naming the file and the cause.
inline std::vector<Given> load_factors(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) return detail::load_result_folder(path);
  std::vector<Given> factors;
  detail::read_saved_file(
      path, [&](detail::Archive& archive) { factors = detail::load_saved_factors(archive); });
  return factors;
}

/// The same, as a Tucker1, CP or Tucker model.
template <Model M>
M load_model(const std::filesystem::path& path) {
  const std::vector<Given> factors = load_factors(path);
  return detail::naming_file(path, [&] {
    const auto [shape, ranks] = detail::shape_and_ranks(factors);
    M model(shape, Ranks(ranks).for_any_shape());
    const std::vector<FactorId> ids = model.factor_ids();
    if (!std::ranges::is_permutation(ids, factors, {}, {}, &Given::factor))
      detail::refuse("it holds the factors of another kind of model");
    for (const Given& factor : factors) copy(factor.values.view(), model.factor(factor.factor));
    return model;
  });
}

}  // namespace btd

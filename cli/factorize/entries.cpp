#include "factorize/entries.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "usage_error.hpp"

namespace btd::cli {
namespace {

/// 4 GB of doubles.
constexpr Index most_dense_entries = 500'000'000;

void make_dense(InputValues& values, const std::string& reason) {
  const auto* const sparse = std::get_if<SparseTensor<double>>(&values);
  if (sparse == nullptr) return;
  if (sparse->shape().count() > most_dense_entries) {
    throw UsageError(detail::text(reason, " needs every entry of the sparse ", sparse->shape(),
                                  " array in memory, and the limit is ", most_dense_entries));
  }
  LoadedTensor<double> dense(sparse->shape(), StorageOrder::column_major);
  std::fill_n(dense.view().data(), dense.view().size(), 0);
  for (Index k = 0; k < sparse->nonzeros(); ++k)
    dense.view()(sparse->position(k)) += sparse->values()[k];
  values = as_stored(std::move(dense));
}

/// A copy that can be changed, of the scalar and storage order of `like`.
template <Real S>
LoadedTensor<S> loaded_like(const StoredTensor<S>& like, const InputValues& values) {
  LoadedTensor<S> loaded(like.shape(), like.storage());
  const auto convert = [&]<class Values>(const Values& read) {
    if constexpr (requires { read.entries(); }) {
      Array<typename Values::Scalar> spare;
      if (read.storage() != like.storage()) {
        copy(read.entries().in_memory(spare), loaded.view());
      } else {
        read.entries().for_each_value(
            [to = loaded.view().data()](Index k, auto value) { to[k] = static_cast<S>(value); });
      }
    }
  };
  std::visit(convert, values);
  return loaded;
}

/// The values of a file that must match the input.
InputValues read_beside(const InputFile& input, const std::filesystem::path& path,
                        const std::string& option, ReadOptions reading, int split_mode) {
  reading.variable = {};
  InputFile file(path, reading);
  if (file.shape != input.shape)
    throw UsageError(
        detail::text(option, " has shape ", file.shape, ", but the input has shape ", input.shape));
  for (std::size_t d = 0; d < file.names.size(); ++d) {
    if (file.names[d].empty() || input.names[d].empty() || file.names[d] == input.names[d])
      continue;
    const auto [own, other] = std::ranges::mismatch(file.names[d], input.names[d]);
    throw UsageError(option + " has the name '" + *own + "' where the input has '" + *other + "'");
  }
  InputValues values = file.take_values(split_mode);
  make_dense(values, option);
  return values;
}

template <Real S>
Entries weigh(const InputFile& input, StoredTensor<S> values, const FactorizeSettings& settings,
              int split_mode) {
  const Index size = values.shape().count();
  if (settings.missing && !std::isnan(*settings.missing)) {
    LoadedTensor<S> marked = loaded_like(values, values);
    std::replace(marked.view().data(), marked.view().data() + size,
                 static_cast<S>(*settings.missing), std::numeric_limits<S>::quiet_NaN());
    values = as_stored(std::move(marked));
  }
  const auto read = [&](const std::filesystem::path& path, const std::string& option) {
    return loaded_like(values, read_beside(input, path, option, settings.reading, split_mode));
  };
  std::optional<LoadedTensor<S>> weights;
  if (settings.weights) weights = read(*settings.weights, "--weights");
  if (settings.mask) {
    LoadedTensor<S> mask = read(*settings.mask, "--mask");
    S* const bits = mask.view().data();
    for (Index k = 0; k < size; ++k) {
      if (bits[k] != 0 && bits[k] != 1)
        throw UsageError(
            detail::text("--mask holds ", bits[k],
                         ", but must be 1 where an entry is observed and 0 where it is missing"));
      if (weights && bits[k] == 1) bits[k] = weights->view().data()[k];
    }
    weights = std::move(mask);
  }
  if (!weights) return {values};
  return {values, as_stored(std::move(*weights))};
}

}  // namespace

Entries read_entries(InputFile& input, const FactorizeSettings& settings,
                     const FitRequest& request) {
  InputValues values = input.take_values(request.split_mode);
  if (request.objective.loss != LossKind::l2 && request.objective.loss != LossKind::kl)
    make_dense(values, "--objective " + settings.objective_name());
  if (!request.ranks && request.search.estimator == KneeEstimator::cross_validation)
    make_dense(values, "cross-validation");
  if (!settings.missing && !settings.mask && !settings.weights) return {std::move(values)};

  make_dense(values, "leaving out or weighing entries");
  if (const auto* const narrow = std::get_if<StoredTensor<float>>(&values))
    return weigh(input, *narrow, settings, request.split_mode);
  return weigh(input, std::get<StoredTensor<double>>(values), settings, request.split_mode);
}

}  // namespace btd::cli

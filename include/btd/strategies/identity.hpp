#pragma once

// What tells one task from another: for a checkpoint and its fit, and for the processes of a team.

#include <bit>
#include <cstdint>
#include <sstream>
#include <string>

#include "btd/objectives/loss.hpp"
#include "btd/objectives/sparse_data.hpp"
#include "btd/strategies/task.hpp"

namespace btd::detail {

/// An entry's term in a digest. The terms add up in any order, and each depends on the place.
inline std::uint64_t digest_term(Index place, double value) {
  const std::uint64_t mixed =
      std::bit_cast<std::uint64_t>(value) + static_cast<std::uint64_t>(place) * 0x9E3779B97F4A7C15U;
  const std::uint64_t spread = (mixed ^ (mixed >> 32U)) * 0xBF58476D1CE4E5B9U;
  return spread ^ (spread >> 29U);
}

template <Real S>
std::uint64_t digest_of(const DataRef<S>& values) {
  std::uint64_t digest = 0;
  values.for_each_value([&](Index offset, S value) { digest += digest_term(offset, value); });
  return digest;
}

/// Of this process's entries and their weights, in one pass over each.
template <Real S>
std::uint64_t digest_of_data(const Task<S>& task) {
  if (task.is_sparse()) {
    const SparseData<S>& sparse = *task.terms->sparse;
    const Fibres fibres = sparse.fibres(sparse.stored_mode());
    std::uint64_t digest = 0;
    sparse.rows(sparse.stored_mode()).for_each_entry([&](Index row, Index col, S value) {
      digest += digest_term(fibres[col], value) * static_cast<std::uint64_t>(2 * row + 1);
    });
    return digest;
  }
  if (!task.terms) return digest_of(task.data);
  const DataRef<S>& Y = task.terms->observed;
  const TensorRef<const S> weights(task.terms->weights, Y.shape(), Y.strides());
  return digest_of(Y) + (weights.data() != nullptr ? 3 * digest_of<S>(weights) : 0);
}

inline std::string describe(const Given& given) {
  return text(given.factor, given.frozen ? " frozen at " : " from ", given.values.shape(), ' ',
              digest_of<double>(given.values.view()), ' ');
}

/// The model, the constraints and the options, but for the seed, the limits, the threads and given
/// values.
template <Real S>
std::string describe_method(const Task<S>& task) {
  const Options& options = task.options;
  std::ostringstream out;
  out << std::hexfloat;
  for (const double value : {options.tolerance_in_use(), options.target_error.value_or(-1),
                             options.step_size.value_or(0), options.momentum_delta})
    out << ' ' << value;
  out << ' ' << static_cast<int>(options.step) << static_cast<int>(options.order)
      << static_cast<int>(options.compression) << static_cast<int>(options.start)
      << options.momentum << options.rescale;
  for (const auto& entry : task.constraints.entries())
    out << ' ' << (entry.factor ? entry.factor->name() : "") << entry.constraint.name()
        << static_cast<int>(entry.when);
  for (const Statistic& statistic : options.stats) out << ' ' << statistic.name;
  for (const StopRule& rule : options.stop) out << ' ' << rule.statistic.name << rule.threshold;
  if (task.update) task.update->print(out, "");
  const auto model = task.subproblems(task.data, 1);
  for (const FactorLayout& layout : model->structure().layouts) out << ' ' << layout.id;
  return out.str();
}

}  // namespace btd::detail

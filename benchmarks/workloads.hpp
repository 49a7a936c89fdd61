#pragma once

#include <benchmark/benchmark.h>

#include <array>
#include <cmath>
#include <string>
#include <type_traits>

#include "btd/core/array.hpp"
#include "btd/core/factor_id.hpp"
#include "btd/core/matrix_ref.hpp"
#include "btd/core/random.hpp"

// The data that the benchmarks run on, and the way they name it.
namespace btd::bench {

struct Workload {
  const char* name;
  Shape shape;
};

/// About 8 million entries each, in sizes that are no multiple of a vector's width.
inline std::array<Workload, 3> workloads() {
  return {{{"tall", {40'003, 201}}, {"wide", {51, 397, 401}}, {"order4", {53, 47, 59, 55}}}};
}

inline constexpr std::array storage_orders{StorageOrder::column_major, StorageOrder::row_major};

/// A benchmark's name, such as "times/float/tall/row_major".
template <Real S>
std::string label(const char* what, const Workload& workload, StorageOrder storage) {
  return detail::text(what, std::is_same_v<S, float> ? "/float/" : "/double/", workload.name,
                      storage == StorageOrder::row_major ? "/row_major" : "/column_major");
}

/// Entries uniform on [0, 1).
template <Real S>
Array<S> uniform(const Shape& shape, StorageOrder storage = StorageOrder::column_major) {
  Array<S> x(shape, storage);
  Random random(static_cast<std::uint64_t>(shape[0]));
  for_each_entry(x.view(), [&](S& entry) { entry = static_cast<S>(random.uniform()); });
  return x;
}

/// A model's tensor, from factors whose entries are |N(0, 1)|.
template <template <class, int> class Kind, Real S = double>
Array<S> planted(const Shape& shape, Index rank) {
  Kind<S, Eigen::Dynamic> truth(shape, rank);
  Random random(1);
  for (const FactorId id : truth.factor_ids()) {
    for_each_entry(truth.factor(id), [&](S& x) { x = static_cast<S>(std::abs(random.normal())); });
  }
  return truth.full();
}

template <Real S>
MatrixRef<S> as_matrix(Array<S>& x) {
  return {x.data(), x.shape()[0], x.shape()[1]};
}

/// Reports the speed of a benchmark whose iterations each do this much.
inline void report_rates(benchmark::State& state, Index flops, Index bytes) {
  state.counters["GFLOP"] = {static_cast<double>(flops) / 1e9,
                             benchmark::Counter::kIsIterationInvariantRate};
  state.SetBytesProcessed(state.iterations() * bytes);
}

}  // namespace btd::bench

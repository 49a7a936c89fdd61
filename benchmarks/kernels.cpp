#include <limits>

#include "btd/kernels/simplex.hpp"
#include "btd/kernels/sweeps.hpp"
#include "btd/kernels/unfolding.hpp"
#include "workloads.hpp"

// The hot loops, on one thread.
namespace btd::bench {
namespace {

enum class Pass : std::uint8_t { times, transposed_times, residual };

/// One pass over the data along a mode.
template <Real S>
void time_pass(benchmark::State& state, Pass pass, const Shape& shape, StorageOrder storage) {
  const Index rank = state.range(1);
  const Array<S> data = uniform<S>(shape, storage);
  const auto Y = kernels::Unfolding<S>::along(data.view(), static_cast<int>(state.range(0)));
  Array<S> short_factor = uniform<S>({Y.length, rank});
  Array<S> long_factor = uniform<S>({Y.fibres(), rank});
  const MatrixRef<S> F = as_matrix(short_factor);
  const MatrixRef<S> X = as_matrix(long_factor);
  const detail::Threads threads(1);
  detail::Sum sum;
  detail::MatrixBuffer<S> transposed;
  while (state.KeepRunning()) {
    if (pass == Pass::times) Y.times(F, X, threads);
    if (pass == Pass::transposed_times) Y.transposed_times(X, sum, threads);
    if (pass == Pass::residual) Y.squared_residual(X, F, transposed, sum, threads);
    benchmark::ClobberMemory();
  }
  report_rates(state, 2 * data.size() * rank, data.size() * Index{sizeof(S)});
}

template <Real S>
void register_passes(const char* name, Pass pass) {
  for (const Workload& workload : workloads()) {
    for (const StorageOrder storage : storage_orders) {
      auto* const family = benchmark::RegisterBenchmark(
          label<S>(name, workload, storage).c_str(), time_pass<S>, pass, workload.shape, storage);
      family->ArgNames({"mode", "rank"})->Unit(benchmark::kMillisecond);
      // Every rank along the mode that Tucker-1 uses, and one rank along the others.
      const int main_mode = workload.shape[0] * workload.shape[0] > workload.shape.count() ? 1 : 0;
      for (const Index rank : {1, 3, 8, 21, 64, 128}) family->Args({main_mode, rank});
      for (int mode = 0; mode < workload.shape.order(); ++mode) {
        if (mode != main_mode) family->Args({mode, 8});
      }
    }
  }
}

/// Rows of a factor, few enough to stay in cache as they do in a fit.
constexpr Index tile_rows = 1001;

/// Five sweeps over a tile. Each call starts from a fresh copy, so that no row stops early.
template <Real S, bool OnSimplex>
void sweeps(benchmark::State& state) {
  constexpr int count = 5;
  const Index rank = state.range(0);
  Array<S> sources = uniform<S>({2 * rank + 1, rank});
  Array<S> truth = uniform<S>({tile_rows, rank});
  Array<S> G({rank, rank});
  Array<S> M(truth.shape());
  Array<S> X(truth.shape());
  kernels::multiply_transposed(as_matrix(G), as_matrix(sources), as_matrix(sources));
  kernels::multiply(as_matrix(M), as_matrix(truth), as_matrix(G), 2 / static_cast<S>(rank));
  const kernels::RowProblems<S> problems{as_matrix(X), as_matrix(M), as_matrix(G), count, 0};
  while (state.KeepRunning()) {
    detail::fill(problems.X, 1 / static_cast<S>(rank));
    if constexpr (OnSimplex) {
      kernels::dispatch(kernels::SimplexSweeps<S>{problems});
    } else {
      kernels::dispatch(kernels::BoxSweeps<S>{problems, 0, std::numeric_limits<S>::infinity()});
    }
    benchmark::ClobberMemory();
  }
  report_rates(state, 2 * X.size() * rank * count, 2 * X.size() * Index{sizeof(S)});
}

template <Real S>
void project_simplex(benchmark::State& state) {
  Array<S> start = uniform<S>({tile_rows, state.range(0)});
  Array<S> X(start.shape());
  while (state.KeepRunning()) {
    detail::assign(as_matrix(X), as_matrix(start));
    kernels::dispatch(kernels::ProjectSimplex<S>{as_matrix(X), state.range(1) != 0, 1});
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * X.size() * Index{sizeof(S)});
}

template <Real S>
bool register_kernels(const std::string& scalar) {
  register_passes<S>("times", Pass::times);
  register_passes<S>("transposed_times", Pass::transposed_times);
  register_passes<S>("residual", Pass::residual);
  const std::vector<std::int64_t> ranks{3, 8, 21, 64, 128};
  benchmark::RegisterBenchmark(("box_sweeps/" + scalar).c_str(), sweeps<S, false>)
      ->ArgName("rank")
      ->ArgsProduct({ranks});
  benchmark::RegisterBenchmark(("simplex_sweeps/" + scalar).c_str(), sweeps<S, true>)
      ->ArgName("rank")
      ->ArgsProduct({ranks});
  benchmark::RegisterBenchmark(("project_simplex/" + scalar).c_str(), project_simplex<S>)
      ->ArgNames({"rank", "rows"})
      ->ArgsProduct({ranks, {0, 1}});
  return true;
}

[[maybe_unused]] const bool kernels_registered =
    register_kernels<double>("double") && register_kernels<float>("float");

}  // namespace
}  // namespace btd::bench

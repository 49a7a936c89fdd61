#include <cmath>

#include "btd/btd.hpp"
#include "workloads.hpp"

// What the rank search and multiscale save. Each has a benchmark of the plain way beside it.
namespace btd::bench {
namespace {

/// Adds Gaussian noise of this share of the norm, and clips at zero as the peer comparison does.
Array<double> with_noise(Array<double> Y, double share) {
  const double deviation =
      share * detail::norm_of<double>(Y.view()) / std::sqrt(static_cast<double>(Y.size()));
  Random random(2);
  for_each_entry(Y.view(), [&](double& y) { y = std::max(0.0, y + deviation * random.normal()); });
  return Y;
}

/// Five mixtures of three products of Gaussians, on a cube of points.
Array<double> densities(Index points) {
  CP<double> truth({5, points, points, points}, 3);
  Random random(1);
  for_each_entry(truth.factor(mode(0)), [&](double& x) { x = -std::log(1 - random.uniform()); });
  enforce(scaled(rows, 1), truth.matrix(0));
  for (int d = 1; d <= 3; ++d) {
    for (Index r = 0; r < 3; ++r) {
      const double centre = 0.25 + 0.5 * random.uniform();
      const double width = 0.08 + 0.12 * random.uniform();
      for (Index i = 0; i < points; ++i) {
        truth.matrix(d)(i, r) = std::exp(
            -std::pow((static_cast<double>(i) / static_cast<double>(points - 1) - centre) / width,
                      2) /
            2);
      }
    }
    enforce(scaled(columns, 1), truth.matrix(d));
  }
  return Array<double>(with_noise(truth.full(), 0.01).view(), StorageOrder::row_major);
}

/// Ranks 1 to 20 on data of rank 6: by the search, with no early stop, or one by one.
template <template <class, int> class Kind>
void twenty_ranks(benchmark::State& state) {
  const Array<double> Y = with_noise(planted<Kind>({state.range(0), 61, 53}, 6), 0.05);
  while (state.KeepRunning()) {
    if (state.range(1) != 0) {
      factorize<Kind>(Y, RankSearch{.stop_early = false}, nonnegative);
    } else {
      for (int rank = 1; rank <= 20; ++rank) factorize<Kind>(Y, rank, nonnegative);
    }
  }
}

void over_sample_counts(benchmark::internal::Benchmark* run) {
  run->ArgNames({"samples", "search"})
      ->ArgsProduct({{40, 300}, {0, 1}})
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}
BENCHMARK(twenty_ranks<Tucker1>)->Apply(over_sample_counts);
BENCHMARK(twenty_ranks<CP>)->Apply(over_sample_counts);

/// The time to 1.01 times the error of a long fit, over three seeds.
void time_to_target(benchmark::State& state, const Array<double>& Y) {
  const double target =
      1.01 * factorize<Tucker1>(Y, 3, nonnegative, {.tolerance = 1e-7}).summary.relative_error;
  const Strategy strategy{.continuous_modes = state.range(1) != 0 ? ModeSet{1, 2, 3} : ModeSet{}};
  std::uint64_t calls = 0;
  while (state.KeepRunning()) {
    const auto fit = factorize<Tucker1>(Y, 3, nonnegative,
                                        {.target_error = target, .seed = calls++ % 3}, strategy);
    if (fit.summary.relative_error > target) state.SkipWithError("missed the target");
  }
}

void smooth_cube(benchmark::State& state) { time_to_target(state, densities(state.range(0))); }

void rough_cube(benchmark::State& state) {
  time_to_target(
      state,
      with_noise(planted<Tucker1>({5, state.range(0), state.range(0), state.range(0)}, 3), 0.01));
}

void over_cube_sizes(benchmark::internal::Benchmark* run) {
  run->ArgNames({"points", "multiscale"})
      ->ArgsProduct({{65, 100}, {0, 1}})
      ->Iterations(6)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
}
BENCHMARK(smooth_cube)->Apply(over_cube_sizes);
BENCHMARK(rough_cube)->Apply(over_cube_sizes);

}  // namespace
}  // namespace btd::bench

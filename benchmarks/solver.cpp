#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "btd/btd.hpp"
#include "machine_limits.hpp"
#include "workloads.hpp"

// Whole Tucker-1 iterations and fits, through `factorize`.
namespace btd::bench {
namespace {

enum class Simplices : std::uint8_t { none, on_weights, on_both };

template <Real S>
Constraints<S> nonnegative_with(Simplices simplices, int order) {
  Constraints<S> all;
  all.add(nonnegative);
  if (simplices != Simplices::none) all.add(on_mode(0, simplex(rows)));
  if (simplices == Simplices::on_both) all.add(on_core(simplex(fibres(order - 1))));
  return all;
}

/// Mixtures with a tenth of noise, whose factors are close to every simplex asked of them.
template <Real S>
Array<S> noisy_mixtures(const Shape& shape, Index rank, StorageOrder storage) {
  constexpr double mean_magnitude = 0.8;
  const double typical = 1 / static_cast<double>(shape[shape.order() - 1]);
  Array<S> Y(shape, storage);
  copy(planted<Tucker1, S>(shape, rank).view(), Y.view(),
       typical / (mean_magnitude * mean_magnitude * static_cast<double>(rank)));
  Random random(2);
  for_each_entry(Y.view(),
                 [&](S& y) { y += static_cast<S>(typical * (random.uniform() - 0.5) / 3); });
  return Y;
}

double median_iteration_seconds(const StatsTable& stats) {
  std::vector<double> seconds = stats.column("seconds");
  std::adjacent_difference(seconds.begin(), seconds.end(), seconds.begin());
  seconds.erase(seconds.begin());  // That one is the start.
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

/// The time reported is the median iteration of a short fit. Its limit is the larger of one read of
/// the data, and 4 I J R flops at the machine's peak.
template <Real S>
void time_iteration(benchmark::State& state, const Shape& shape, StorageOrder storage,
                    Simplices simplices) {
  const Index rank = state.range(0);
  const auto threads = static_cast<int>(state.range(1));
  const Array<S> Y = noisy_mixtures<S>(shape, rank, storage);
  const Constraints<S> how = nonnegative_with<S>(simplices, shape.order());
  double total = 0;
  while (state.KeepRunning()) {
    const auto fit = factorize<Tucker1>(Y, rank, how,
                                        {.tolerance = 0,
                                         .max_iterations = 15,
                                         .compression = Compression::never,
                                         .threads = threads});
    const double seconds = median_iteration_seconds(fit.stats);
    state.SetIterationTime(seconds);
    total += seconds;
  }
  const Index flops = 4 * Y.size() * rank;
  const double reading = seconds_to_read(Y, threads);
  const double arithmetic = static_cast<double>(flops) / peak_flops_per_second<S>(threads);
  report_rates(state, flops, Y.size() * Index{sizeof(S)});
  state.counters["read_ms"] = 1000 * reading;
  state.counters["arithmetic_ms"] = 1000 * arithmetic;
  state.counters["fraction_of_limit"] =
      std::max(reading, arithmetic) * static_cast<double>(state.iterations()) / total;
}

template <Real S>
void register_iteration(const char* name, const Workload& workload, StorageOrder storage,
                        Simplices simplices, const std::vector<std::int64_t>& ranks) {
  benchmark::RegisterBenchmark(label<S>(name, workload, storage).c_str(), time_iteration<S>,
                               workload.shape, storage, simplices)
      ->ArgNames({"rank", "threads"})
      ->ArgsProduct({ranks, {1, 2}})
      ->UseManualTime()
      ->Iterations(2)
      ->Unit(benchmark::kMillisecond);
}

template <Real S>
bool register_iterations() {
  for (const Workload& workload : workloads()) {
    for (const StorageOrder storage : storage_orders) {
      register_iteration<S>("iteration/nonnegative", workload, storage, Simplices::none,
                            {3, 8, 32});
      register_iteration<S>("iteration/simplex_weights", workload, storage, Simplices::on_weights,
                            {8});
      register_iteration<S>("iteration/simplex_both", workload, storage, Simplices::on_both, {8});
    }
  }
  // To set beside the wide workload: ten times its data, and too little to be worth a thread.
  for (const Workload& workload :
       {Workload{"wide_x10", {51, 3970, 401}}, Workload{"small", {21, 19, 23}}}) {
    register_iteration<S>("iteration/nonnegative", workload, StorageOrder::column_major,
                          Simplices::none, {8});
  }
  register_iteration<S>("iteration/nonnegative", {"square", {2003, 4001}},
                        StorageOrder::column_major, Simplices::none, {1, 8, 32, 128});
  return true;
}

[[maybe_unused]] const bool iterations_registered =
    register_iterations<double>() && register_iterations<float>();

/// The talk's example, from the call to its return, over ten starts.
void talk_example(benchmark::State& state) {
  const Array<double> Y = planted<Tucker1>({5, 6, 7}, 3);
  std::uint64_t calls = 0;
  double iterations = 0;
  while (state.KeepRunning()) {
    const Summary summary =
        factorize<Tucker1>(Y, 3, nonnegative, {.target_error = 0.01, .seed = calls++ % 10}).summary;
    if (summary.stop_reason != StopReason::target_reached) state.SkipWithError("missed the target");
    iterations += summary.iterations;
  }
  state.counters["iterations_per_fit"] = {iterations, benchmark::Counter::kAvgIterations};
}
BENCHMARK(talk_example)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace btd::bench

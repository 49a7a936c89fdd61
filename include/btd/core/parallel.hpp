#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <exception>
#include <utility>

#include "btd/core/matrix_ref.hpp"
#include "btd/core/thread_start.hpp"

#ifdef _OPENMP
#include <omp.h>
#endif

namespace btd::detail {

/// How many threads a computation may use.
class Threads {
 public:
  /// 0 asks for as many as OpenMP offers. Without OpenMP there is one.
  explicit Threads([[maybe_unused]] int limit = 0) {
#ifdef _OPENMP
    limit_ = limit > 0 ? std::min(limit, 4 * omp_get_num_procs()) : omp_get_max_threads();
#endif
  }

  [[nodiscard]] int limit() const { return limit_; }

  /// The threads worth waking for this many multiply-adds.
  [[nodiscard]] int for_work(Index multiply_adds) const {
    constexpr Index least_per_thread = 100'000;
    return static_cast<int>(std::clamp<Index>(multiply_adds / least_per_thread, 1, limit_));
  }

 private:
  int limit_ = 1;
};

/// A range [0, count) cut into one contiguous part per thread, and each part into tiles. Every cut
/// falls on a multiple of `grain`.
struct Tiling {
  Index count = 0;
  Index tile = count;
  Index grain = 1;
  int parts = 1;
};

/// Whether threads are worth using just now. Starting them can take two milliseconds, and short
/// passes gain little, so they wait for 10 ms of work. And where other programs hold the cores,
/// OpenMP's threads wait out whole time slices for each other: a balance of the time saved is kept,
/// and a real loss is sat out.
class ThreadLedger {
 public:
  using Clock = std::chrono::steady_clock;

  static ThreadLedger& of_this_thread() {
    thread_local ThreadLedger ledger;
    return ledger;
  }

  [[nodiscard]] bool allows_threads(Clock::time_point now) const {
    return insists_ || (work_until_start_ <= Clock::duration{} && now >= resume_);
  }

  /// For tests and measurements of the threads themselves.
  void insist() { insists_ = true; }
  void expect_much_work() { work_until_start_ = {}; }
  void note_serial_work(Clock::duration taken) { work_until_start_ -= taken; }

  void note_saving(Clock::duration saved, Clock::time_point now) {
    balance_ = std::min(balance_ + saved, allowance);
    if (balance_ < -2 * allowance) resume_ = now - 10 * std::exchange(balance_, {});
  }

 private:
  static constexpr Clock::duration allowance = std::chrono::milliseconds(10);
  Clock::duration work_until_start_ = allowance;
  Clock::duration balance_{};
  Clock::time_point resume_;
  bool insists_ = false;
};

using TileVisitor = void (*)(const void* context, int part, Index first, Index count);

[[gnu::noinline]] inline void run_tiles(const Tiling& tiling, TileVisitor visit,
                                        const void* context) {
  const Index grains = divide_up(tiling.count, tiling.grain);
  const Index tile = std::max<Index>(tiling.tile / tiling.grain, 1) * tiling.grain;
  const auto run_part = [&](int part) {
    const Index end = std::min(grains * (part + 1) / tiling.parts * tiling.grain, tiling.count);
    for (Index first = grains * part / tiling.parts * tiling.grain; first < end; first += tile) {
      visit(context, part, first, std::min(tile, end - first));
    }
  };
  const auto run_in_turn = [&] {
    for (int part = 0; part < tiling.parts; ++part) run_part(part);
  };
  if (tiling.parts == 1 || grains == 1) {
    run_in_turn();
    return;
  }
  // The parts are the same on one thread as on many, so the result is too.
  using Clock = ThreadLedger::Clock;
  ThreadLedger& ledger = ThreadLedger::of_this_thread();
  Clock::time_point start = Clock::now();
  if (!ledger.allows_threads(start)) {
    run_in_turn();
    ledger.note_serial_work(Clock::now() - start);
    return;
  }
  start_threads(tiling.parts);
  start = Clock::now();
  Clock::duration first_part{};
  std::exception_ptr failure;  // An exception must not leave a parallel region.
#ifdef _OPENMP
#pragma omp parallel for schedule(static, 1) num_threads(tiling.parts)
#endif
  for (int part = 0; part < tiling.parts; ++part) {
    try {
      const Clock::time_point begun = Clock::now();
      run_part(part);
      if (part == 0) first_part = Clock::now() - begun;
    } catch (...) {
#ifdef _OPENMP
#pragma omp critical(btd_failure)
#endif
      failure = std::current_exception();
    }
  }
  const Clock::time_point end = Clock::now();
  ledger.note_saving(tiling.parts * first_part - (end - start), end);
  if (failure) std::rethrow_exception(failure);
}

/// Calls `visit(part, first, count)` on every tile; the parts run in parallel.
template <std::invocable<int, Index, Index> Visit>
void for_each_tile(const Tiling& tiling, const Visit& visit) {
  run_tiles(
      tiling,
      [](const void* context, int part, Index first, Index count) {
        (*static_cast<const Visit*>(context))(part, first, count);
      },
      &visit);
}

/// The one reduction point: a matrix summed over tiles. It adds in double, and in a fixed order, so
/// a given thread count always gives the same bits.
class Sum {
 public:
  [[gnu::noinline]] void reset(int parts, Index rows = 1, Index cols = 1) {
    constexpr Index cache_line = 8;  // Parts that shared a line would slow each other.
    rows_ = rows;
    cols_ = cols;
    fill(partials_.resize(round_up(rows * cols, cache_line), parts), 0);
  }

  void add(int part, double term) { partials_.ref()(0, part) += term; }

  /// `term` must have no gaps between its columns.
  template <Real S>
  void add(int part, MatrixRef<S> term) {
    partial(part).flat().eigen() += term.flat().eigen().template cast<double>();
  }

  /// One part's share, to add to in place.
  MatrixRef<double> partial(int part) { return {&partials_.ref()(0, part), rows_, cols_}; }

  /// Adds up the parts. Call it once per reset.
  [[gnu::noinline]] MatrixRef<double> total() {
    const MatrixRef<double> partials = partials_.ref();
    for (Index part = 1; part < partials.cols; ++part) {
      for (Index k = 0; k < partials.rows; ++k) partials(k, 0) += partials(k, part);
    }
    return {partials.data, rows_, cols_};
  }

 private:
  MatrixBuffer<double> partials_;
  Index rows_ = 0;
  Index cols_ = 0;
};

}  // namespace btd::detail

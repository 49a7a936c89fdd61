#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "btd/strategies/knee.hpp"
#include "btd/strategies/solver.hpp"

namespace btd::detail {

/// Finds the ranks for a task, and sets them in it.
template <Real S>
class RankFinder {
 public:
  RankFinder(Task<S>& task, const RankSearch& search)
      : task_(&task), search_(search), structure_(task.subproblems(task.data, 1)->structure()) {
    if (search.max_rank < 3 || search.max_rank > max_rank) {
      refuse("max_rank is ", search.max_rank, ", but must be from 3 to ", max_rank);
    }
  }

  /// One curve, or for Tucker one for each mode.
  std::vector<RankEvidence> find() {
    if (structure_.kronecker_factor < 0) return {search_by_fits()};
    if (!task_->options.given.empty())
      refuse("given values fix a Tucker model's ranks: state them");
    std::vector<RankEvidence> curves;
    Shape ranks;
    for (int mode = 0; mode < task_->data.order(); ++mode) {
      ranks.push_back(curves.emplace_back(search_by_spectrum(mode)).rank);
    }
    task_->ranks = ranks;
    return curves;
  }

  /// The trial at the rank found, as a start. Empty if there was none.
  std::vector<Given> take_start() {
    const Index rank = task_->ranks.values()[0];
    return rank <= std::ssize(starts_) ? std::move(at(starts_, rank - 1)) : std::vector<Given>();
  }

 private:
  static constexpr double exact = KneeScales().exact;
  /// An error that comes from a difference of squares is rounding below this.
  static constexpr double resolution = std::is_same_v<S, float> ? 2e-3 : exact;

  /// The best rank-one term takes about (sum_d sqrt(I_d))^2 / prod_d I_d of pure noise's energy.
  static KneeScales scales_for(const Shape& sizes, double floor = exact) {
    double roots = 0;
    for (const Index size : sizes) roots += size > 1 ? std::sqrt(size) : 0;
    return {floor, roots * roots / static_cast<double>(sizes.count()) / 2};
  }

  /// From this rank on, a fit is exact whatever the data, which is no evidence.
  static Index trivial_rank(const Shape& sizes) {
    return sizes.count() / *std::max_element(sizes.begin(), sizes.end());
  }

  RankEvidence search_by_fits() {
    Shape sizes;
    for (const FactorLayout& layout : structure_.layouts) sizes.push_back(layout.rows());
    const Index most = std::clamp<Index>(trivial_rank(sizes) - 1, 1, search_.max_rank);
    task_->measure();
    task_->compressed = std::make_shared<CompressedData<S>>(most);
    const auto knee = [&] { return find_knee(errors_, search_.estimator, scales_for(sizes)); };
    RankEvidence evidence;
    Solved<S> latest;
    while (std::ssize(errors_) < most && !interrupted_ && !is_settled(evidence) && grow(latest)) {
      if (latest) evidence = knee();
    }
    if (least_rank_ == 0)
      refuse("no rank from 1 to ", most,
             " suits the constraints, so state the rank. At the last: ", refusal_);
    latest.reset();
    // A fit in a local minimum makes a false knee beside it, so the neighbours get fresh starts.
    for (std::vector<Index> checked; evidence.rank > 1 && !interrupted_ &&
                                     std::count(checked.begin(), checked.end(), evidence.rank) == 0;
         evidence = knee()) {
      checked.push_back(evidence.rank);
      const Index highest =
          std::min(evidence.rank + (structure_.streamed ? -1 : 2), std::ssize(errors_));
      for (Index rank = std::max(evidence.rank - 1, least_rank_); rank <= highest && !interrupted_;
           ++rank)
        try_rank(rank, nullptr);
    }
    evidence.rank = std::max(evidence.rank, least_rank_);
    evidence.clear = (evidence.clear || trivial_rank(sizes) == 1) && !interrupted_;
    for (const Given& given : task_->options.given) {
      evidence.rank = std::max(evidence.rank, given.components());
    }
    task_->ranks = evidence.rank;
    return evidence;
  }

  /// Fits the next rank from the `latest` fit. A constraint may rule out the lowest ranks, which
  /// are
  /// passed over, or the highest: false if there is none left to try.
  bool grow(Solved<S>& latest) {
    errors_.push_back(1);
    starts_.emplace_back();
    try {
      latest = try_rank(std::ssize(errors_), latest.get());
    } catch (const InvalidArgument& cause) {
      refusal_ = cause.what();
      if (latest) errors_.pop_back();
      return !latest;
    }
    if (least_rank_ == 0) {
      least_rank_ = std::ssize(errors_);
      std::fill(errors_.begin(), errors_.end(), double{errors_.back()});
    }
    return true;
  }

  [[nodiscard]] bool is_settled(const RankEvidence& evidence) const {
    constexpr Index patience = 3;
    if (!evidence.clear) return false;
    if (evidence.errors.back() <= exact) return true;
    return search_.stop_early && evidence.rank > 1 &&
           evidence.rank + patience <= std::ssize(errors_) &&
           drop_to(evidence, evidence.rank) >
               5 * largest_drop_after(evidence, evidence.rank, patience);
  }

  /// Fits one rank, from the fit one below if there is one, and notes it if it is that rank's best.
  Solved<S> try_rank(Index rank, const Solver<S>* below) {
    Task<S> trial = *task_;
    trial.ranks = rank;
    trial.is_trial = true;
    const Options& asked = task_->options;
    trial.options = asked.for_preparation();
    trial.options.tolerance = 3e-4;
    trial.options.target_error = exact;
    trial.options.max_iterations = 1000;
    trial.options.stats.clear();
    trial.options.seed += ++trials_;
    if (!compresses_) trial.options.compression = Compression::never;
    for (Given& given : trial.options.given) {
      const Index count = std::min(rank, given.components());
      given.values = Array<double>(given.values.view().slice(given.component_mode(), 0, count));
    }
    for (int f = 0; below != nullptr && asked.given.empty() && f < below->workspace().size(); ++f) {
      trial.options.given.push_back(below->as_start(f));
      trial.options.start = Start::random;
    }
    trial.keeps_order = true;
    Solved<S> solver = Solver<S>::solve(std::move(trial));
    interrupted_ = is_interruption(solver->summary().stop_reason);
    if (resolution > exact && solver->workspace().compressed() &&
        solver->summary().relative_error < 2 * resolution) {
      compresses_ = false;
      return try_rank(rank, below);
    }
    if (solver->summary().relative_error < at(errors_, rank - 1)) {
      at(errors_, rank - 1) = solver->summary().relative_error;
      if (asked.given.empty()) at(starts_, rank - 1) = solver->small_factors();
    }
    return solver;
  }

  /// A Tucker model's rank along a mode is that of the data's unfolding, whose truncated SVDs give
  /// the whole curve at once.
  RankEvidence search_by_spectrum(int mode) {
    const Magnitude magnitude = task_->measure();
    const auto Y =
        kernels::Unfolding<S>::along(task_->data, mode, static_cast<S>(1 / magnitude.unit));
    const Shape sizes{Y.length, Y.fibres()};
    const Index most = std::clamp<Index>(trivial_rank(sizes) - 1, 1, search_.max_rank);
    MatrixBuffer<S> buffer;
    const MatrixRef<S> V = buffer.resize(Y.length, std::min(most + 5, Y.length));
    fill_at_random(FactorLayout::matrix(btd::mode(mode), V.rows, V.cols), V,
                   Random(task_->options.seed), true);
    kernels::SubspaceIteration<S> iteration(Y, Threads(task_->options.threads));
    for (int pass = 0; pass < (V.cols < V.rows ? 2 : 1); ++pass) iteration.refine(V);
    iteration.refine_and_order(V);
    std::vector<double> errors;
    double left = magnitude.squared_norm;
    for (Index r = 0; r < most; ++r) {
      left -= iteration.squared_singular_value(r);
      errors.push_back(left > 0 ? std::sqrt(left / magnitude.squared_norm) : 0);
    }
    RankEvidence evidence = find_knee(errors, search_.estimator, scales_for(sizes, resolution));
    // With no sign that a short mode can shrink, it stays whole.
    if (!evidence.clear && trivial_rank(sizes) <= search_.max_rank)
      evidence.rank = trivial_rank(sizes);
    return evidence;
  }

  Task<S>* task_;
  RankSearch search_;
  typename Subproblems<S>::Structure structure_;
  std::vector<double> errors_;  ///< At ranks 1, 2, ...
  std::vector<std::vector<Given>> starts_;
  Index least_rank_ = 0;  ///< That the constraints allow; 0 until one is found.
  std::string refusal_;
  std::uint64_t trials_ = 0;
  bool compresses_ = true;
  bool interrupted_ = false;
};

}  // namespace btd::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "btd/strategies/cross_validation.hpp"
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
    const bool per_mode = structure_.kronecker_factor >= 0;
    if (per_mode && !task_->options.given.empty())
      refuse("given values fix a Tucker model's ranks: state them");
    task_->wake_threads();
    // Gaps and outliers would decide the spectrum.
    if (search_.estimator == KneeEstimator::cross_validation ||
        (per_mode && task_->terms && task_->terms->filled.size() > 0))
      return cross_validate(per_mode);
    if (!per_mode) return {search_by_fits()};
    std::vector<RankEvidence> curves;
    Shape ranks;
    for (int mode = 0; mode < task_->data.order(); ++mode) {
      ranks.push_back(curves.emplace_back(search_by_spectrum(mode)).rank);
    }
    task_->ranks = ranks;
    return curves;
  }

  /// The trial at the rank found, as a start. Empty if there was none.
  std::vector<Given> take_start() { return std::move(start_); }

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

  [[nodiscard]] Shape factor_sizes() const {
    Shape sizes;
    for (const FactorLayout& layout : structure_.layouts) sizes.push_back(layout.whole().rows());
    return sizes;
  }

  std::vector<RankEvidence> cross_validate(bool per_mode) {
    Shape most = per_mode ? task_->data.whole_shape() : Shape{trivial_rank(factor_sizes())};
    for (int d = 0; d < most.order(); ++d) most[d] = std::min(most[d], search_.max_rank);
    CrossValidation<S> validation(*task_, search_);
    std::vector<RankEvidence> curves = validation.find(most, per_mode);
    for (const Given& given : task_->options.given)
      curves.front().rank = std::max(curves.front().rank, given.components());
    for (int d = 0; d < most.order(); ++d) most[d] = at(curves, d).rank;
    task_->ranks = most;
    start_ = validation.start_at(most);
    return curves;
  }

  RankEvidence search_by_fits() {
    const Shape sizes = factor_sizes();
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
        finish_trial(begin_trial(rank, nullptr), nullptr);
    }
    evidence.rank = std::max(evidence.rank, least_rank_);
    evidence.clear = (evidence.clear || trivial_rank(sizes) == 1) && !interrupted_;
    for (const Given& given : task_->options.given) {
      evidence.rank = std::max(evidence.rank, given.components());
    }
    task_->ranks = evidence.rank;
    if (evidence.rank <= std::ssize(starts_)) start_ = std::move(at(starts_, evidence.rank - 1));
    return evidence;
  }

  /// Fits the next rank from the `latest` fit. A constraint may rule out the lowest ranks, which
  /// are passed over, or the highest: false if there is none left to try.
  bool grow(Solved<S>& latest) {
    errors_.push_back(1);
    starts_.emplace_back();
    Solved<S> next;
    try {
      next = begin_trial(std::ssize(errors_), latest.get());
    } catch (const InvalidArgument& cause) {
      refusal_ = cause.what();
      if (latest) errors_.pop_back();
      return !latest;
    }
    latest = finish_trial(std::move(next), latest.get());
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

  /// Starts a fit of one rank, from the fit one below if there is one.
  Solved<S> begin_trial(Index rank, const Solver<S>* below) {
    Task<S> trial = task_->trial_at(rank, ++trials_);
    const Options& asked = task_->options;
    if (!compresses_) trial.options.compression = Compression::never;
    if (below != nullptr && asked.given.empty()) {
      trial.options.given = below->as_start(true);
      trial.options.start = Start::random;
    }
    Solved<S> solver = std::make_unique<Solver<S>>(std::move(trial));
    solver->begin();
    return solver;
  }

  /// Notes the fit if it is its rank's best.
  Solved<S> finish_trial(Solved<S> solver, const Solver<S>* below) {
    solver->finish();
    const Index rank = solver->ranks().values()[0];
    const double error = std::sqrt(solver->misfit());
    interrupted_ = is_interruption(solver->summary().stop_reason);
    if (resolution > exact && solver->workspace().compressed() && error < 2 * resolution) {
      compresses_ = false;
      return finish_trial(begin_trial(rank, below), below);
    }
    if (error < at(errors_, rank - 1)) {
      at(errors_, rank - 1) = error;
      if (task_->options.given.empty()) at(starts_, rank - 1) = solver->as_start(false);
    }
    return solver;
  }

  /// A Tucker model's rank along a mode is that of the data's unfolding, whose truncated SVDs give
  /// the whole curve at once.
  RankEvidence search_by_spectrum(int mode) {
    const Magnitude magnitude = task_->measure();
    const std::unique_ptr<Subproblems<S>> model = task_->model();
    kernels::Unfolding<S> Y = model->data().along(mode);
    Y.scale = static_cast<S>(1 / magnitude.unit);
    const Index length = task_->data.whole_shape()[mode];
    const Shape sizes{length, Y.sparse != nullptr ? Y.fibres() : task_->data.whole_size() / length};
    const Index most = std::clamp<Index>(trivial_rank(sizes) - 1, 1, search_.max_rank);
    MatrixBuffer<S> buffer;
    kernels::SubspaceIteration<S> iteration(Y, Threads(task_->options.threads));
    leading_singular_vectors(
        iteration,
        FactorLayout::matrix(btd::mode(mode), Y.length, 1, task_->data.slab.of_matrix(mode)), most,
        task_->options.seed, buffer);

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
  Subproblems<S>::Structure structure_;
  std::vector<double> errors_;  ///< At ranks 1, 2, ...
  std::vector<std::vector<Given>> starts_;
  std::vector<Given> start_;
  Index least_rank_ = 0;  ///< That the constraints allow; 0 until one is found.
  std::string refusal_;
  std::uint64_t trials_ = 0;
  bool compresses_ = true;
  bool interrupted_ = false;
};

}  // namespace btd::detail

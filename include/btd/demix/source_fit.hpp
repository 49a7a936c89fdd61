#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "btd/btd.hpp"
#include "btd/demix/detail.hpp"
#include "btd/demix/source_count.hpp"
#include "btd/demix/sources.hpp"

namespace btd::demix::detail {

/// Factorizes samples' densities into proportions and sources, each on its simplices.
class SourceFit {
 public:
  using Result = Fit<Tucker1<double>>;

  SourceFit(const DensityLayout& layout, const Observation& observed, const UnmixOptions& options)
      : layout_(&layout),
        objective_(observed.samples),
        known_(observed.known.shape()[0]),
        asked_(&options),
        options_{.seed = options.seed, .threads = options.threads} {
    if (known_ > 0) options_.given = {frozen(core, observed.known)};
    weigh_small_samples(observed);
    constraints_.add(
        constraints(on_mode(0, simplex(rows)), on_core(simplex(layout.joint ? rows : fibres(2)))));
  }

  SourceFit(const SourceFit&) = delete;
  SourceFit& operator=(const SourceFit&) = delete;
  ~SourceFit() = default;

  /// From no start. The sources that fit equally well are many, and the default takes those
  /// furthest apart, which are the purest.
  Result solve(Index rank) {
    Options options = options_;
    if (asked_->method == UnmixMethod::paper) {
      options.rescale = known_ == 0;
      options.start = Start::random;
    }
    Result fit = factorize<Tucker1>(objective_, rank, constraints_, options,
                                    {.continuous_modes = continuous_modes()});
    spread_ = asked_->method == UnmixMethod::refined && rank > std::max<Index>(known_, 1)
                  ? 0.015 * square(fit.summary.relative_error)
                  : 0;
    if (spread_ > 0) {
      const Summary earlier = fit.summary;
      fit = solve_from(fit.model, spread_, 1e-6);
      fit.summary.iterations += earlier.iterations;
      fit.summary.stages = earlier.stages;
      fit.summary.stages.emplace_back("spread");
    }

    return fit;
  }

  /// The knee of the error curve.
  [[nodiscard]] RankEvidence find_knee_rank() const {
    return factorize<Tucker1>(objective_, RankSearch{.max_rank = asked_->max_rank}, nonnegative,
                              options_)
        .summary.rank_evidence.front();
  }

  /// The weight of the log-volume in `solve`.
  [[nodiscard]] double spread() const { return spread_; }

  [[nodiscard]] Result solve_from(const Tucker1<double>& start, double spread,
                                  double tolerance) const {
    Options options = options_;
    options.tolerance = tolerance;
    options.compression = Compression::never;
    options.given.push_back(start_at(mode(0), start.matrix()));
    if (known_ == 0) options.given.push_back(start_at(core, start.core()));
    return factorize<Tucker1>(
        spread > 0 ? objective_.with_penalty(core, volume_penalty(-spread)) : objective_,
        start.rank(), constraints_, options);
  }

 private:
  /// The density of a few grains is mostly noise, and would claim a source for itself. A view with
  /// under half the typical count weighs less in proportion, and an empty one nothing.
  void weigh_small_samples(const Observation& observed) {
    const Matrix<double>& counts = observed.counts;
    std::vector<double> sorted(counts.data(), counts.data() + counts.size());
    std::erase(sorted, 0);
    std::sort(sorted.begin(), sorted.end());
    if (sorted.empty()) refuse("no grain has values that the densities could use");
    const double enough =
        asked_->method == UnmixMethod::paper ? sorted.front() : quantile(sorted, 0.5) / 2;
    weights_ =
        observed.weights(*layout_, [&](double count) { return std::min(count / enough, 1.0); });
    if (weights_.size() > 0) objective_ = objective_.with_weights(weights_);
  }

  [[nodiscard]] ModeSet continuous_modes() const {
    return layout_->joint ? ModeSet::all(objective_.shape().order()) - ModeSet{0} : ModeSet{};
  }

  const DensityLayout* layout_;
  Objective<double> objective_;
  Index known_;
  const UnmixOptions* asked_;
  Options options_;
  Constraints<double> constraints_;
  Array<double> weights_;
  double spread_ = 0;
};

}  // namespace btd::demix::detail

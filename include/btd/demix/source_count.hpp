#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "btd/btd.hpp"
#include "btd/demix/densities.hpp"
#include "btd/demix/detail.hpp"

namespace btd::demix::detail {

/// The densities of the samples and of any known sources, under one weighting of the grains.
struct Observation {
  Array<double> samples;
  Matrix<double> counts;  ///< The grains behind each view of each sample.
  Array<double> known;

  /// For each cell, `weight(count)` of its view. Empty if all are alike.
  template <std::invocable<double> Weight>
  [[nodiscard]] Array<double> weights(const DensityLayout& layout, Weight weight) const {
    if (weight(counts.minCoeff()) == weight(counts.maxCoeff())) return {};
    Array<double> cells = layout.zeros(counts.cols());
    for (Index k = 0; k < counts.size(); ++k)
      std::fill_n(cells.data() + k * layout.cells_per_view(), layout.cells_per_view(),
                  weight(counts(k)));
    return cells;
  }
};

/// Counts the sources that stand out from sampling noise. One more source always lowers the error,
/// so its gain is compared with what it gains on a fit without it, plus the noise of resampled
/// grains.
class SourceCount {
 public:
  /// A source counts if it gains this many times what it does on noise.
  static constexpr double least_ratio = 1.5;

  SourceCount(const DensityLayout& layout, const Observation& observed,
              const std::vector<Observation>& resampled, Options options)
      : observed_(&observed),
        resampled_(&resampled),
        options_(std::move(options)),
        weights_(observed.weights(layout, [](double count) { return count; })) {
    options_.tolerance = 1e-4;
  }

  /// The scores, in place of curvatures, are those ratios.
  [[nodiscard]] RankEvidence find(Index max_rank) const {
    const Index known = observed_->known.shape()[0];
    const Index least = std::max<Index>(known, 1);
    const Index most = std::clamp(max_rank, least, known + observed_->counts.cols());
    const std::vector<double> undefined(static_cast<std::size_t>(least),
                                        std::numeric_limits<double>::quiet_NaN());
    RankEvidence evidence{undefined, undefined, least};
    auto fewer = fit(observed_->samples, observed_->known, least);
    evidence.errors.push_back(fewer.summary.relative_error);
    evidence.curvatures.push_back(undefined.front());
    for (Index rank = least + 1; rank <= std::min(most, evidence.rank + 2); ++rank) {
      auto more = fit(observed_->samples, observed_->known, rank);
      const double gain = fewer.summary.objective - more.summary.objective;
      const double noise = gain_on_noise(fewer.model);
      evidence.errors.push_back(more.summary.relative_error);
      evidence.curvatures.push_back(noise > 0 ? std::max(gain, 0.0) / noise : 0);
      if (evidence.rank + 1 == rank && evidence.curvatures.back() > least_ratio)
        evidence.rank = rank;
      fewer = std::move(more);
    }
    evidence.clear = evidence.rank < most && !(at(evidence.curvatures, evidence.rank) < 2);
    return evidence;
  }

 private:
  [[nodiscard]] Fit<Tucker1<double>> fit(const Array<double>& Y, const Array<double>& known,
                                         Index rank) const {
    Options options = options_;
    if (known.size() > 0) options.given = {frozen(core, known)};
    return factorize<Tucker1>(
        weights_.size() > 0 ? Objective(Y).with_weights(weights_) : Objective(Y), rank,
        unconstrained, options);
  }

  [[nodiscard]] double gain_on_noise(const Tucker1<double>& model) const {
    const Array<double> exact(model.full().view(), StorageOrder::row_major);
    double sum = 0;
    for (const Observation& draw : *resampled_) {
      Array<double> Y = exact;
      for (Index k = 0; k < Y.size(); ++k) {
        const double noise = draw.samples.data()[k] - observed_->samples.data()[k];
        Y.data()[k] += std::isnan(noise) ? 0 : noise;
      }
      sum += fit(Y, draw.known, model.rank()).summary.objective -
             fit(Y, draw.known, model.rank() + 1).summary.objective;
    }
    return sum / static_cast<double>(resampled_->size());
  }

  const Observation* observed_;
  const std::vector<Observation>* resampled_;
  Options options_;
  Array<double> weights_;
};

}  // namespace btd::demix::detail

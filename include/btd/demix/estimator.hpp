#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "btd/demix/classify.hpp"
#include "btd/demix/detail.hpp"
#include "btd/demix/source_fit.hpp"

namespace btd::demix::detail {

/// Sources and proportions from the grains, each counted some number of times. It may be used from
/// several threads.
class Estimator {
 public:
  /// The grains from `own` on belong to known sources, whose groups follow the samples. With
  /// `saved` sources there are none.
  Estimator(const Grains& grains, Index own, Index samples, const DensityLayout& layout,
            const UnmixOptions& options, const Sources* saved)
      : grains_(&grains),
        own_(own),
        samples_(samples),
        known_(grains.group_count() - samples),
        layout_(&layout),
        options_(&options),
        saved_(saved),
        smooth_(grains, layout, options.method),
        likelihoods_(grains, own, layout) {
    members_.resize(static_cast<std::size_t>(grains.group_count()));
    for (Index g = 0; g < grains.size(); ++g) at(members_, grains.group(g)).push_back(g);
    if (refines() && saved == nullptr) sharp_.emplace(grains, layout, options.method, 0.6);
  }

  struct Estimate {
    SourceFit::Result fit;
    double spread = 0;
    Array<double> observed;
    Matrix<double> proportions = {};
    /// Sources by grains. A grain that is unassigned has zeros.
    Matrix<double> probabilities = {};
    Array<double> sharp_densities = {};
    std::vector<Matrix<double>> correlations = {};
  };

  /// From every grain once.
  [[nodiscard]] Estimate estimate() const {
    const std::vector<double> counts(static_cast<std::size_t>(grains_->size()), 1);
    const Observation observed = observe(counts);
    SourceFit problem(*layout_, observed, *options_);
    std::vector<RankEvidence> evidence;
    if (!options_->rank)
      evidence = {refines() || known_ > 0 ? count_sources(observed) : problem.find_knee_rank()};
    SourceFit::Result fit = problem.solve(options_->rank ? *options_->rank : evidence.front().rank);
    Estimate found{std::move(fit), problem.spread(), observed.samples};
    found.fit.summary.rank_evidence = std::move(evidence);
    classify(counts, found);
    return found;
  }

  /// The proportions from the k-th resampling. Starting from `first` keeps the sources in its
  /// order.
  [[nodiscard]] Matrix<double> replicate(const Estimate& first, Index k) const {
    const std::vector<double> counts = resample(k);
    const Observation observed = observe(counts);
    UnmixOptions options = *options_;
    options.threads = 1;
    Estimate found{
        SourceFit(*layout_, observed, options).solve_from(first.fit.model, first.spread, 1e-4),
        first.spread,
        {}};
    classify(counts, found);
    return found.proportions;
  }

  /// The sources as smooth as the samples: those of the factorization, or else of the labelled
  /// grains.
  [[nodiscard]] Array<double> source_densities(const Estimate& found) const {
    if (!sharp_) return Array<double>(found.fit.model.core().view(), StorageOrder::row_major);
    return pooled(smooth_, found.probabilities,
                  std::vector<double>(static_cast<std::size_t>(grains_->size()), 1))
        .densities;
  }

 private:
  static constexpr int refinements = 2;

  struct Pooled {
    Array<double> densities;
    Matrix<double> totals;
  };

  [[nodiscard]] bool refines() const { return options_->method == UnmixMethod::refined; }

  /// How often each grain comes up when every group is redrawn from itself.
  [[nodiscard]] std::vector<double> resample(Index k) const {
    Random random(Random(options_->seed).bits() + static_cast<std::uint64_t>(k));
    std::vector<double> counts(static_cast<std::size_t>(grains_->size()));
    for (const std::vector<Index>& group : members_) {
      for (std::size_t draw = 0; draw < group.size(); ++draw)
        ++at(counts, at(group, random.below(std::ssize(group))));
    }
    return counts;
  }

  [[nodiscard]] Observation observe(const std::vector<double>& counts) const {
    Array<double> densities = layout_->zeros(samples_);
    for (Index g = 0; g < own_; ++g) {
      if (at(counts, g) > 0)
        smooth_.add(g, at(counts, g), densities.data() + grains_->group(g) * layout_->cells());
    }
    Matrix<double> sizes =
        normalize_views(*layout_, densities, std::numeric_limits<double>::quiet_NaN());
    return {std::move(densities), std::move(sizes),
            saved_ != nullptr ? saved_->densities
                              : pooled(smooth_, Matrix<double>(known_, 0), counts).densities};
  }

  [[nodiscard]] RankEvidence count_sources(const Observation& observed) const {
    std::vector<Observation> draws(8);
    for (Index k = 0; k < std::ssize(draws); ++k) at(draws, k) = observe(resample(k));
    return SourceCount(*layout_, observed, draws,
                       {.seed = options_->seed, .threads = options_->threads})
        .find(options_->max_rank);
  }

  /// Known sources from their own grains, and the others from the samples' grains by their
  /// `weights`.
  [[nodiscard]] Pooled pooled(const GrainKernels& kernels, const Matrix<double>& weights,
                              const std::vector<double>& counts) const {
    Array<double> densities = layout_->zeros(weights.rows());
    const auto row = [&, cells = layout_->cells()](Index r) {
      return densities.data() + r * cells;
    };
    for (Index g = own_; g < grains_->size(); ++g)
      kernels.add(g, at(counts, g), row(grains_->group(g) - samples_));
    for (Index g = 0; g < weights.cols(); ++g) {
      for (Index r = known_; r < weights.rows(); ++r) {
        if (weights(r, g) > negligible) kernels.add(g, weights(r, g), row(r));
      }
    }
    Matrix<double> totals =
        normalize_views(*layout_, densities, 1 / static_cast<double>(layout_->cells_per_view()));
    return {std::move(densities), std::move(totals)};
  }

  static constexpr double negligible = 1e-3;

  /// The published method stops at the likelihoods. The default takes posteriors, and then twice
  /// draws the sources afresh from the grains. More rounds would let them drift.
  void classify(const std::vector<double>& counts, Estimate& found) const {
    const Index rank = found.fit.model.rank();
    found.proportions = found.fit.model.matrix();
    found.sharp_densities =
        saved_ != nullptr ? saved_->sharp_densities
                          : Array<double>(found.fit.model.core().view(), StorageOrder::row_major);
    if (saved_ != nullptr) found.correlations = saved_->correlations;
    Matrix<double> logs = likelihoods_.logs(found.sharp_densities);
    if (!refines()) {
      found.probabilities = posteriors(logs, Matrix<double>::Ones(samples_, rank), {}, true);
      return;
    }
    for (int round = 0; round <= refinements; ++round) {
      Matrix<double> weights = round > 0 ? counted(found.probabilities, counts) : Matrix<double>();
      if (round > 0 && sharp_) {
        Pooled sources = pooled(*sharp_, weights, counts);
        found.sharp_densities = std::move(sources.densities);
        if (!layout_->joint && layout_->features() > 1)
          found.correlations = likelihoods_.correlations(found.sharp_densities, weights);
        weights.topRows(known_).setZero();
        for (double& weight : weights.reshaped()) weight = weight > negligible ? weight : 0;
        const Likelihoods::OwnShares own{&*sharp_, &weights, &sources.totals};
        logs = likelihoods_.logs(found.sharp_densities, &own);
      }
      // A product over features drives mixed sources apart. A joint density is one factor, and
      // needs a push.
      const double sharpening = layout_->joint && sharp_ && round < refinements ? 2 : 1;
      found.probabilities =
          posteriors(sharpening * logs, found.proportions, &found, round > 0 || saved_ != nullptr);
      average(counted(found.probabilities, counts), found.proportions);
    }
  }

  /// A grain is unassigned if a flat density over the grids explains it 200 times better than any
  /// source.
  [[nodiscard]] Matrix<double> posteriors(const Matrix<double>& logs, const Matrix<double>& priors,
                                          const Estimate* with_copulas, bool rejects) const {
    Matrix<double> P = logs;
    if (with_copulas != nullptr)
      likelihoods_.add_copulas(with_copulas->sharp_densities, with_copulas->correlations, P);
    apply_priors(priors, grains_->groups, P);
    for (Index g = 0; g < own_; ++g) {
      const bool unlikely =
          rejects && *std::max_element(&logs(0, g), &logs(0, g) + logs.rows()) < -std::log(200);
      if (unlikely || !likelihoods_.can_be_explained(g)) std::fill_n(&P(0, g), P.rows(), 0);
    }
    return P;
  }

  static Matrix<double> counted(Matrix<double> P, const std::vector<double>& counts) {
    for (Index g = 0; g < P.cols(); ++g) {
      for (Index r = 0; r < P.rows(); ++r) P(r, g) *= at(counts, g);
    }
    return P;
  }

  /// A sample with no grain assigned keeps the proportions that it has.
  void average(const Matrix<double>& weights, Matrix<double>& proportions) const {
    Matrix<double> sums = Matrix<double>::Zero(weights.rows(), samples_);
    for (Index g = 0; g < own_; ++g) {
      for (Index r = 0; r < weights.rows(); ++r) sums(r, grains_->group(g)) += weights(r, g);
    }
    for (Index i = 0; i < samples_; ++i) {
      if (sums.col(i).sum() > 0) proportions.row(i) = sums.col(i).transpose() / sums.col(i).sum();
    }
  }

  const Grains* grains_;
  Index own_;
  Index samples_;
  Index known_;
  const DensityLayout* layout_;
  const UnmixOptions* options_;
  const Sources* saved_;
  GrainKernels smooth_;
  std::optional<GrainKernels> sharp_;
  Likelihoods likelihoods_;
  std::vector<std::vector<Index>> members_;
};

}  // namespace btd::demix::detail

#pragma once

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "btd/demix/bootstrap.hpp"
#include "btd/demix/detail.hpp"
#include "btd/demix/misfit.hpp"

// Samples of grains as mixtures of sources. Not part of btd.hpp.

namespace btd::demix {
namespace detail {

inline void validate(const UnmixOptions& options, Index features, Index samples, Index known) {
  if (!options.features.empty() && std::ssize(options.features) != features) {
    refuse("there are options for ", options.features.size(), " features, but the grains have ",
           features);
  }
  if (options.joint && (features < 2 || features > 3))
    refuse("a joint density takes two or three features, not ", features);
  const Index most_points = options.joint && features == 3 ? 128 : 1024;
  if (options.points && (*options.points < 8 || *options.points > most_points))
    refuse("points is ", *options.points, ", but must be from 8 to ", most_points);
  if (options.replicates < 0 || options.replicates > 100'000)
    refuse("replicates is ", options.replicates, ", but must be from 0 to 100000");
  if (!(options.confidence >= 0.5 && options.confidence <= 0.999))
    refuse("confidence is ", options.confidence, ", but must be from 0.5 to 0.999");
  if (options.rank &&
      (*options.rank < std::max<Index>(known, 1) || *options.rank > known + samples)) {
    refuse("rank is ", *options.rank, ", but with ", samples, " samples and ", known,
           " known sources it must be from ", std::max<Index>(known, 1), " to ", known + samples);
  }
}

/// The known sources become further groups.
inline Grains joined(const Grains& samples, const Grains& known) {
  if (known.features() != samples.features())
    refuse("the known sources have ", known.features(), " features, but the samples have ",
           samples.features());
  const Index size = samples.size() + known.size();
  Grains all{Matrix<double>(size, samples.features()), samples.groups,
             Matrix<double>::Zero(size, samples.features())};
  all.values << samples.values, known.values;
  if (samples.uncertainties.size() > 0)
    all.uncertainties.topRows(samples.size()) = samples.uncertainties;
  if (known.uncertainties.size() > 0)
    all.uncertainties.bottomRows(known.size()) = known.uncertainties;
  const Index first = samples.group_count();
  for (const Index group : known.groups) all.groups.push_back(first + group);
  return all;
}

/// Narrow peaks far apart, as ages have, need more points than the usual 64.
inline Index choose_points(const std::vector<GridPlan>& plans, const UnmixOptions& options) {
  if (options.points) return *options.points;
  Index points = options.joint && plans.size() == 3 ? 32 : 64;
  if (options.joint || options.method == UnmixMethod::paper) return points;
  for (const GridPlan& plan : plans) {
    while (points < 512 && static_cast<double>(points) < plan.points_needed()) points *= 2;
  }
  return points;
}

inline DensityLayout choose_layout(const Grains& grains, const UnmixOptions& options) {
  const int dimensions = options.joint ? static_cast<int>(grains.features()) : 1;
  std::vector<GridPlan> plans;
  for (Index f = 0; f < grains.features(); ++f) {
    Feature feature = options.features.empty() ? Feature{} : at(options.features, f);
    if (feature.name.empty()) feature.name = text("feature ", f);
    plans.push_back(plan_grid(grains, f, feature, options.method, dimensions));
  }
  const Index points = choose_points(plans, options);
  DensityLayout layout{{}, options.joint};
  for (const GridPlan& plan : plans) layout.grids.push_back(plan.with_points(points));
  return layout;
}

/// Puts the sources after the `fixed` ones in falling order of their share.
inline Unmixing in_order(const Estimator& estimator, const Estimator::Estimate& found,
                         const DensityLayout& layout, Index fixed,
                         std::vector<Matrix<double>>& replicates) {
  const Index rank = found.proportions.cols();
  std::vector<Index> order(static_cast<std::size_t>(rank));
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin() + fixed, order.end(), [&](Index a, Index b) {
    return std::pair(-found.proportions.col(a).sum(), a) <
           std::pair(-found.proportions.col(b).sum(), b);
  });
  const auto columns_of = [&](const Matrix<double>& X) {
    Matrix<double> ordered(X.rows(), rank);
    for (Index r = 0; r < rank; ++r) ordered.col(r) = X.col(at(order, r));
    return ordered;
  };
  const auto rows_of = [&](const Array<double>& densities) {
    Array<double> ordered = layout.zeros(rank);
    for (Index r = 0; r < rank; ++r)
      copy(densities.view().slice(0, at(order, r)), ordered.view().slice(0, r));
    return ordered;
  };
  Unmixing result{{UnmixMethod::refined, layout, rows_of(estimator.source_densities(found)),
                   rows_of(found.sharp_densities)},
                  columns_of(found.proportions)};
  for (std::size_t r = 0; r < found.correlations.size(); ++r)
    result.sources.correlations.push_back(at(found.correlations, order[r]));
  result.probabilities = columns_of(found.probabilities.transpose());
  for (Matrix<double>& replicate : replicates) replicate = columns_of(replicate);
  return result;
}

inline void label_grains(Unmixing& result) {
  for (Index g = 0; g < result.probabilities.rows(); ++g) {
    Index best = 0;
    const bool assigned = result.probabilities.row(g).maxCoeff(&best) > 0;
    result.labels.push_back(assigned ? best : unassigned);
    if (!assigned)
      result.probabilities.row(g).setConstant(std::numeric_limits<double>::quiet_NaN());
  }
}

inline void add_intervals(const std::vector<Matrix<double>>& replicates, const Grains& grains,
                          double confidence, Unmixing& result) {
  result.replicates = static_cast<int>(replicates.size());
  if (replicates.empty()) return;
  std::vector<double> assigned(static_cast<std::size_t>(result.proportions.rows()));
  for (Index g = 0; g < std::ssize(result.labels); ++g)
    at(assigned, grains.group(g)) += at(result.labels, g) != unassigned ? 1 : 0;
  result.lower = result.upper = result.proportions;
  std::vector<double> values(replicates.size());
  for (Index k = 0; k < result.proportions.size(); ++k) {
    std::transform(replicates.begin(), replicates.end(), values.begin(),
                   [&](const Matrix<double>& one) { return one(k); });
    const Bounds interval = interval_of(values, result.proportions(k),
                                        at(assigned, k % result.proportions.rows()), confidence);
    result.lower(k) = interval.lower;
    result.upper(k) = interval.upper;
  }
}

inline void add_misfits(const Grains& grains, Unmixing& result) {
  const DensityLayout& layout = result.sources.layout;
  const Index samples = result.proportions.rows();
  result.fitted =
      Array<double>(mode_product(result.sources.densities, 0, result.proportions).view(),
                    StorageOrder::row_major);
  double residual = 0;
  double size = 0;
  for (Index k = 0; k < result.fitted.size(); ++k) {
    const double y = result.observed.data()[k];
    residual += std::isnan(y) ? 0 : square(y - result.fitted.data()[k]);
    size += std::isnan(y) ? 0 : y * y;
  }
  result.relative_error = relative_size(residual, size);
  result.kuiper = result.kolmogorov_smirnov = Matrix<double>::Zero(samples, layout.features());
  for (Index f = 0; f < layout.features(); ++f) {
    const auto lists = sorted_by_group(grains, f, at(layout.grids, f));
    for (Index i = 0; i < samples; ++i) {
      const CumulativeGaps gaps(at(lists, i), at(layout.grids, f),
                                layout.marginal(result.fitted, i, f));
      result.kolmogorov_smirnov(i, f) = gaps.kolmogorov_smirnov();
      result.kuiper(i, f) = gaps.kuiper();
    }
  }
}

/// Proportions are shares of the assigned grains, so a sample without any has none.
inline void blank_unexplained_samples(const Grains& grains, Unmixing& result) {
  Eigen::VectorXd marks = Eigen::VectorXd::Constant(result.proportions.rows(),
                                                    std::numeric_limits<double>::quiet_NaN());
  for (Index g = 0; g < grains.size(); ++g) {
    if (at(result.labels, g) != unassigned) marks(grains.group(g)) = 1;
  }
  for (Matrix<double>* const shares : {&result.proportions, &result.lower, &result.upper}) {
    for (Index k = 0; k < shares->size(); ++k) (*shares)(k) *= marks(k % marks.size());
  }
}

/// `all` begins with the grains of the `samples`.
inline Unmixing run(const Grains& samples, const Grains& all, const DensityLayout& layout,
                    const UnmixOptions& options, const Sources* saved) {
  const Estimator estimator(all, samples.size(), samples.group_count(), layout, options, saved);
  Estimator::Estimate found = estimator.estimate();
  std::vector<Matrix<double>> replicates = run_replicates(estimator, found, options);
  Unmixing result = in_order(
      estimator, found, layout,
      saved != nullptr ? saved->rank() : all.group_count() - samples.group_count(), replicates);
  result.sources.method = options.method;
  result.observed = std::move(found.observed);
  result.summary = std::move(found.fit.summary);
  label_grains(result);
  add_intervals(replicates, samples, options.confidence, result);
  add_misfits(samples, result);
  blank_unexplained_samples(samples, result);
  return result;
}

}  // namespace detail

/// Finds the sources of which the samples are mixtures, their proportions, and each grain's source.
/// The groups of `known` are sources that stay as they are. Misuse throws InvalidArgument.
inline Unmixing unmix(const Grains& samples, const UnmixOptions& options = {},
                      const std::optional<Grains>& known = {}) {
  const detail::Stopwatch stopwatch;
  samples.validate();
  const std::optional<Grains> both =
      known ? std::optional(detail::joined(samples, *known)) : std::nullopt;
  if (both) both->validate();
  detail::validate(options, samples.features(), samples.group_count(),
                   known ? known->group_count() : 0);
  const Grains& all = both ? *both : samples;
  Unmixing result =
      detail::run(samples, all, detail::choose_layout(all, options), options, nullptr);
  result.summary.seconds = stopwatch.seconds();
  return result;
}

/// Expresses new samples in the sources of an earlier result. Of the options, only those of the
/// replicates count. The intervals take the sources as certain.
inline Unmixing score(const Sources& sources, const Grains& samples, UnmixOptions options = {}) {
  const detail::Stopwatch stopwatch;
  samples.validate();
  if (samples.features() != sources.layout.features())
    detail::refuse("the samples have ", samples.features(), " features, but the sources have ",
                   sources.layout.features());
  options.rank = sources.rank();
  options.method = sources.method;
  detail::validate(options, samples.features(), samples.group_count(), sources.rank());
  Unmixing result = detail::run(samples, samples, sources.layout, options, &sources);
  result.summary.seconds = stopwatch.seconds();
  return result;
}

}  // namespace btd::demix

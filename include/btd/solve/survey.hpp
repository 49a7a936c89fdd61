#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "btd/objectives/loss.hpp"
#include "btd/objectives/sparse_data.hpp"
#include "btd/solve/units.hpp"
#include "btd/update/objective_terms.hpp"

// Checks the data against a loss, and notes what the loss needs to know of it.

namespace btd::detail {

/// Running facts about the observed entries.
struct Survey {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  double sum = 0;
  double magnitudes = 0;
  Index count = 0;

  void add(double y) {
    lowest = std::min(lowest, y);
    highest = std::max(highest, y);
    sum += y;
    magnitudes += std::abs(y);
    ++count;
  }

  /// Takes in the other processes' facts.
  void share(const Team* team) {
    lowest = smallest_of(team, lowest);
    highest = largest_of(team, highest);
    sum = total(team, sum);
    magnitudes = total(team, magnitudes);
    count = static_cast<Index>(total(team, static_cast<double>(count)));
  }

  /// The bounds on the data, widened for rounding dust such as -9e-20 where zero is allowed.
  template <Real S>
  [[nodiscard]] Bounds allowed(const LossTraits& loss) const {
    const double dust =
        8 * std::numeric_limits<S>::epsilon() * std::max(std::abs(lowest), std::abs(highest));
    return {loss.data.lower - (loss.data.lower == 0 ? dust : 0), loss.data.upper + dust};
  }
};

[[noreturn]] inline void refuse_entry(const LossTraits& loss, double value, const Shape& position) {
  std::string rule = text("from ", loss.data.lower, " to ", loss.data.upper);
  if (std::isinf(loss.data.upper))
    rule = loss.data.lower > 0 && loss.data.lower < 1e-300 ? "above 0"
                                                           : text(loss.data.lower, " or more");
  refuse("the data holds ", value, " at index ", as_index(position), ", but under the ", loss.name,
         " loss every entry must be ", rule);
}

template <Real S>
void require_weights(const DataRef<S>& weights) {
  const auto found = first_entry(weights, [](Index /*offset*/, S weight) {
    return !(weight >= 0 && weight <= std::numeric_limits<S>::max());
  });
  check_together(weights.slab.team, [&] {
    if (found)
      refuse("the weight at index ", as_index(found->position), " is ", found->value,
             ", but must be finite, and 0 or more");
  });
}

/// Beyond these an entry may be an outlier: they lie outside the middle 80% of a sample by half its
/// width. The sample is the same in any storage order, and for any slabs.
template <Real S, std::predicate<Index, S> Counts>
Bounds fences_of(const DataRef<S>& Y, Counts counts) {
  std::vector<double> sample;
  Random random;
  const Shape shape = Y.whole_shape();
  Shape position = shape;
  for (int draw = 0; draw < 1000; ++draw) {
    for (int d = 0; d < Y.order(); ++d) position[d] = random.below(shape[d]);
    const Index along = position[Y.slab.mode] -= Y.slab.first;
    if (along < 0 || along >= Y.shape()[Y.slab.mode]) continue;
    const Index offset = Y.offset_of(position);
    if (const S y = *Y.run(offset, 1); counts(offset, y)) sample.push_back(y);
  }
  if (Y.slab.team != nullptr) sample = Y.slab.team->gather(sample, Onto::all);
  if (sample.empty()) return {};
  std::sort(sample.begin(), sample.end());
  const double low = sample[sample.size() / 10];
  const double high = sample[sample.size() * 9 / 10];
  return low < high ? Bounds{low - (high - low) / 2, high + (high - low) / 2} : Bounds{};
}

/// Refuses the first entry that `counts`, and is not finite or not within the loss's bounds.
template <Real S, std::predicate<Index, S> Counts>
void require_entries(const DataRef<S>& Y, Counts counts, const Survey& survey,
                     const LossTraits& loss) {
  if (survey.count == 0) refuse("every entry of the data is missing");
  const bool finite =
      !std::isnan(survey.sum) && !std::isinf(survey.lowest) && !std::isinf(survey.highest);
  const Bounds allowed = survey.allowed<S>(loss);
  if (finite && allowed.contains({survey.lowest, survey.highest})) return;
  const auto found = first_entry(Y, [&](Index offset, S y) {
    return counts(offset, y) && !(std::isfinite(y) && (!finite || allowed.contains({y, y})));
  });
  check_together(Y.slab.team, [&] {
    if (found && !finite) refuse_non_finite("the data", found->value, found->position);
    if (found) refuse_entry(loss, found->value, found->position);
  });
}

/// Of the entries that have weight, and are not NaN if that is missing.
template <Real S>
Survey survey_entries(const DataRef<S>& Y, const S* weights, bool nan_is_missing) {
  constexpr Index longest = 1024;
  Survey survey;
  S kept[longest];
  for (Index first = 0, size = Y.size(); first < size; first += longest) {
    const Index length = std::min(longest, size - first);
    const S* const values = Y.run(first, length);
    Index count = 0;
    for (Index k = 0; k < length; ++k) {
      kept[count] = values[k];
      count += is_observed<S>(nan_is_missing ? values[k] : 0, weights, first + k) ? 1 : 0;
    }
    for (Index k = 0; k < count; ++k) survey.add(kept[k]);
  }
  return survey;
}

/// Completes terms that have their dense data and weights.
template <Real S>
void survey_dense(ObjectiveTerms<S>& terms, const LossTraits& loss, bool nan_is_missing) {
  const DataRef<S>& Y = terms.observed;
  const S* const weights = terms.weights;
  if (weights != nullptr) require_weights<S>({{weights, Y.shape(), Y.strides()}, {}, Y.slab});
  const auto counts = [=](Index offset, S y) {
    return (weights == nullptr || weights[offset] > 0) && !(nan_is_missing && std::isnan(y));
  };

  Survey survey = survey_entries(Y, weights, nan_is_missing);
  survey.share(Y.slab.team);
  require_entries(Y, counts, survey, loss);

  terms.missing = Y.whole_size() - survey.count;
  terms.mean_magnitude = survey.magnitudes / static_cast<double>(survey.count);
  terms.least_magnitude = std::max(survey.lowest, 0.0);
  const Bounds fences = loss.robust ? fences_of(Y, counts) : Bounds{};
  if (terms.missing == 0 && fences.contains({survey.lowest, survey.highest})) return;

  terms.filled = Array<S>(Y.shape(), Y.storage());
  const auto mean = static_cast<S>(survey.sum / static_cast<double>(survey.count));
  const auto low = static_cast<S>(fences.lower);
  const auto high = static_cast<S>(fences.upper);
  S* const filled = terms.filled.data();
  double magnitudes = 0;
  Y.for_each_value([&](Index offset, S y) {
    const S kept = filled[offset] =
        std::min(std::max(observed_or(mean, y, weights, offset), low), high);
    magnitudes += std::abs(kept) * static_cast<S>(is_observed(y, weights, offset));
  });
  terms.mean_magnitude = total(Y.slab.team, magnitudes) / static_cast<double>(survey.count);
}

/// `position_of(row, col)` places an entry of the stored matrix in the user's tensor. Returns
/// |Y|^2.
template <Real S, std::invocable<Index, Index> Position>
double survey_sparse(ObjectiveTerms<S>& terms, const Shape& shape, Threads threads,
                     Position position_of) {
  const kernels::CompressedRows<S>& Y = terms.sparse->rows(terms.sparse->stored_mode());
  const LossTraits loss = terms.loss ? terms.loss->traits() : LossTraits{};
  const double squared = squared_norm<S>(terms.sparse->nonzeros(), 1, threads);
  if (std::isfinite(squared) && !terms.loss) return squared;
  Survey survey;
  Y.for_each_entry([&](Index row, Index col, S y) {
    if (!std::isfinite(y)) refuse_non_finite("the data", y, position_of(row, col), false);
    survey.add(y);
  });
  terms.mean_magnitude = survey.magnitudes / static_cast<double>(shape.count());
  const Bounds allowed = survey.allowed<S>(loss);
  if (survey.count == 0 || allowed.contains({survey.lowest, survey.highest})) return squared;
  Y.for_each_entry([&](Index row, Index col, S y) {
    if (!allowed.contains({y, y})) refuse_entry(loss, y, position_of(row, col));
  });
  return squared;
}

}  // namespace btd::detail

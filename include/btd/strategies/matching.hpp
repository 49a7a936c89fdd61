#pragma once

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>
#include <vector>

#include "btd/models/model.hpp"
#include "btd/models/products.hpp"
#include "btd/solve/evidence.hpp"
#include "btd/solve/given.hpp"
#include "btd/strategies/assignment.hpp"

namespace btd {

namespace detail {

/// The factor whose rows a team shares, if any.
struct SharedFactor {
  const Team* team = nullptr;
  FactorId id;

  [[nodiscard]] const Team* team_of(const Given& given) const {
    return given.factor == id ? team : nullptr;
  }
};

/// A factor whose components have length 1, and the logarithm of the length that each had.
struct Directions {
  explicit Directions(const Given& factor, const Team* team = nullptr)
      : values(factor.values), mode(factor.component_mode()) {
    for (Index r = 0; r < values.shape()[mode]; ++r) {
      const TensorRef<double> component = values.view().slice(mode, r);
      double largest = 0;
      for_each_entry(component, [&](double& x) { largest = std::max(largest, std::abs(x)); });
      largest = largest_of(team, largest);
      double sum = 0;
      if (largest > 0)
        for_each_entry(component, [&](double& x) { sum += (x / largest) * (x / largest); });
      sum = total(team, sum);
      if (largest > 0)
        for_each_entry(component, [&, norm = largest * std::sqrt(sum)](double& x) { x /= norm; });
      log_lengths.push_back(std::log(largest) + std::log(sum) / 2);
    }
  }

  Array<double> values;
  int mode;
  std::vector<double> log_lengths;
};

/// How alike two terms are, from the product of their cosines and the log of their sizes' ratio.
inline double term_score(double cosine, double log_ratio) {
  if (std::isnan(log_ratio)) return 1;  // Both are zero.
  return std::clamp(cosine * std::exp(-std::abs(log_ratio)), 0.0, 1.0);
}

/// If the factors make up `whole_terms`, sizes and signs count. Otherwise only the directions do.
template <std::ranges::contiguous_range Factors>
Matching match_factors(const Factors& first, const Factors& second, bool whole_terms,
                       const SharedFactor& shared) {
  Matrix<double> scores =
      Matrix<double>::Ones(first.front().components(), second.front().components());
  Matrix<double> log_ratios = Matrix<double>::Zero(scores.rows(), scores.cols());
  for (std::size_t f = 0; f < first.size(); ++f) {
    const Team* const team = shared.team_of(first[f]);
    const Directions a(first[f], team);
    const Directions b(second[f], team);
    Matrix<double> cosines = slicewise_dot(a.values, b.values, a.mode);
    total<double>(team, {cosines.data(), cosines.size(), 1});
    for (Index k = 0; k < scores.size(); ++k) {
      scores(k) *= cosines(k);
      log_ratios(k) += at(a.log_lengths, k % scores.rows()) - at(b.log_lengths, k / scores.rows());
    }
  }
  for (Index k = 0; k < scores.size(); ++k) {
    const double ignored_ratio = std::isnan(log_ratios(k)) ? log_ratios(k) : 0;
    scores(k) = whole_terms ? -term_score(scores(k), log_ratios(k))
                            : -term_score(std::abs(scores(k)), ignored_ratio);
  }
  Matching matching{optimal_assignment(scores)};
  for (Index r = 0; r < scores.rows(); ++r) {
    matching.scores.push_back(
        at(matching.partners, r) >= 0 ? std::abs(scores(r, at(matching.partners, r))) : 0);
  }
  return matching;
}

/// The two lists hold the same factors, in the same order.
template <std::ranges::contiguous_range Factors>
Comparison compare_factors(const Factors& first_factors, const Factors& second_factors,
                           const SharedFactor& shared = {}) {
  const std::span first(first_factors);
  const std::span second(second_factors);
  bool whole_terms = true;
  for (const std::span<const Given> factors : {first, second}) {
    for (const Given& one : factors) {
      whole_terms = whole_terms && one.components() == factors.front().components() &&
                    !(one.factor.is_core() && factors.size() > 2);
    }
  }
  Comparison comparison;
  if (whole_terms) comparison.matchings.push_back(match_factors(first, second, true, shared));
  for (std::size_t f = 0; f < first.size() && !whole_terms; ++f) {
    if (!first[f].factor.is_core())
      comparison.matchings.push_back(
          match_factors(first.subspan(f, 1), second.subspan(f, 1), false, shared));
  }
  double pairs = 0;
  for (const Matching& matching : comparison.matchings) {
    for (const double score : matching.scores) comparison.match_score += score;
    for (const Index partner : matching.partners) pairs += partner >= 0 ? 1 : 0;
  }
  comparison.match_score /= pairs;
  return comparison;
}

template <Model M>
std::vector<Given> copies_of_factors(M model) {
  std::vector<Given> factors;
  for (const FactorId id : model.factor_ids()) factors.push_back(start_at(id, model.factor(id)));
  return factors;
}

}  // namespace detail

/// Pairs off the components of two fits to data of one shape, so that the pairs are most alike in
/// total. The ranks may differ.
template <Model M>
Comparison compare(const M& first, const M& second) {
  const std::vector<Given> a = detail::copies_of_factors(first);
  const std::vector<Given> b = detail::copies_of_factors(second);
  if (a.size() != b.size())
    detail::refuse("cannot compare fits with ", a.size(), " and ", b.size(), " factors");
  return detail::compare_factors(a, b);
}

}  // namespace btd

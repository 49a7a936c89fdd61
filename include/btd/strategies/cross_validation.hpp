#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "btd/objectives/losses.hpp"
#include "btd/solve/random_fill.hpp"
#include "btd/solve/survey.hpp"
#include "btd/strategies/knee.hpp"
#include "btd/strategies/least_squares_start.hpp"
#include "btd/update/general_objective.hpp"

namespace btd::detail {

/// Finds ranks by fitting nine tenths of the observed entries and measuring the loss on the rest.
template <Real S>
class CrossValidation {
 public:
  CrossValidation(const Task<S>& task, const RankSearch& search)
      : training_(task), search_(search) {
    if (task.terms && task.terms->sparse)
      refuse(
          "cross-validation holds out entries, which sparse data cannot do: make it dense, or use "
          "another estimator");
    if (task.subproblems(task.data, 1)->structure().factor_of_mode.empty())
      refuse("a model of your own cannot be cross-validated");
    training_.measure();
    const Array<S> draws = draw_held_out(task.data, task.options.seed);
    held_out_ = part_of(task, draws, 1);
    held_out_->penalties.clear();
    const auto kept = part_of(task, draws, 0);
    training_.data = kept->for_starts();
    training_.terms = kept;
    training_.first_fit = &least_squares_start<S>;
    training_.magnitude.reset();
    training_.compressed.reset();
  }

  /// The ranks of all modes grow together, up to `most`. For a Tucker model each is then lowered in
  /// turn, and has a curve of its own.
  std::vector<RankEvidence> find(const Shape& most, bool per_mode) {
    Shape ranks = most;
    const auto together = [&](Index rank) {
      for (int d = 0; d < most.order(); ++d) ranks[d] = std::min(rank, most[d]);
      return ranks;
    };
    const RankEvidence shared = curve(*std::max_element(most.begin(), most.end()), together);
    if (!per_mode) return {shared};
    together(shared.rank);
    std::vector<RankEvidence> curves;
    for (int d = 0; d < most.order(); ++d) {
      RankEvidence& own =
          curves.emplace_back(curve(ranks[d], [&](Index rank) { return ranks.with(d, rank); }));
      own.clear = shared.clear && !interrupted_;
      ranks[d] = own.rank;
    }
    return curves;
  }

  /// The latest trial at these ranks, as a start. Empty if there was none.
  [[nodiscard]] std::vector<Given> start_at(const Shape& ranks) const {
    const auto found = std::find_if(starts_.rbegin(), starts_.rend(),
                                    [&](const auto& start) { return start.first == ranks; });
    return found != starts_.rend() ? found->second : std::vector<Given>();
  }

 private:
  static constexpr double exact = 10 * KneeScales().exact;

  /// 1 for a tenth of the entries, and 0 for the rest.
  static Array<S> draw_held_out(const DataRef<S>& data, std::uint64_t seed) {
    Array<S> draws(data.shape(), data.storage());
    // The whole tensor is drawn as one component, with no mode for others.
    const FactorLayout layout{core, data.shape(), -1, draws.view().strides(), data.slab};
    fill_at_random<S>(layout, {draws.data(), draws.size(), 1}, Random(seed), false);
    for_each_entry(draws.view(), [](S& draw) { draw = draw < 0.1 ? 1 : 0; });
    return draws;
  }

  static std::shared_ptr<ObjectiveTerms<S>> part_of(const Task<S>& task, const Array<S>& draws,
                                                    S wanted) {
    const ObjectiveTerms<S> plain{.observed = task.data};
    const ObjectiveTerms<S>& all = task.terms ? *task.terms : plain;
    auto part = std::make_shared<ObjectiveTerms<S>>(
        ObjectiveTerms<S>{.loss = all.loss ? all.loss : hold_loss<S>(l2_loss),
                          .penalties = all.penalties,
                          .localize = &general_objective<S>,
                          .observed = all.observed,
                          .own_weights = draws});
    S* const weights = part->own_weights.data();
    all.observed.for_each_value([&](Index k, S y) {
      const bool belongs = weights[k] == wanted && is_observed(y, all.weights, k);
      weights[k] = all.weights != nullptr && belongs ? all.weights[k] : static_cast<S>(belongs);
    });
    const bool any =
        std::any_of(weights, weights + draws.size(), [](S weight) { return weight != 0; });
    if (!any_of(task.data.slab.team, any)) {
      refuse("the data has too few entries to cross-validate: state the rank");
    }
    part->weights = weights;
    survey_dense(*part, part->loss->traits(), true);
    return part;
  }

  /// The pick is the lowest rank within 1% of the best, or within a standard error if that is more.
  template <std::invocable<Index> RanksAt>
  RankEvidence curve(Index most, RanksAt ranks_at) {
    constexpr Index patience = 3;
    const auto count = static_cast<double>(training_.data.whole_size() - held_out_->missing);
    const double slack = 1 + std::max(0.01, 1 / std::sqrt(2 * count));
    RankEvidence evidence{{1}};
    std::vector<double>& errors = evidence.errors;
    for (Index rank = 1; rank <= most && !(interrupted_ && rank > 1); ++rank) {
      errors.push_back(error_at(ranks_at(rank)));
      const double enough =
          std::max(slack * *std::min_element(errors.begin() + 1, errors.end()), exact);
      evidence.rank = std::find_if(errors.begin() + 1, errors.end(),
                                   [&](double error) { return error <= enough; }) -
                      errors.begin();
      evidence.clear = (evidence.rank < rank || errors.back() <= exact) && !interrupted_;
      if (errors.back() <= exact || (search_.stop_early && evidence.rank + patience <= rank)) break;
    }
    evidence.curvatures.assign(errors.size(), std::numeric_limits<double>::quiet_NaN());
    evidence.held_out = true;
    return evidence;
  }

  /// The held-out loss, on the scale of a relative error.
  double error_at(const Shape& ranks) {
    Task<S> trial = training_.trial_at(ranks, ++trials_);
    trial.options.tolerance = 1e-4;
    const Solved<S> solver = solve(std::move(trial));
    interrupted_ = is_interruption(solver->summary().stop_reason);
    if (training_.options.given.empty()) starts_.emplace_back(ranks, solver->as_start(false));
    const std::unique_ptr<LocalModel<S>> test = general_objective(solver->workspace(), *held_out_);
    const ObjectiveValue found = test->exact_value();
    // One prediction on the edge of a loss's domain would outweigh all the rest.
    const LossTraits& loss = held_out_->loss->traits();
    const bool has_edge = !loss.domain.contains({}) && loss.degree != 0;
    const double error =
        has_edge ? found.relative_error : std::sqrt(2 * found.misfit / test->reference());
    return std::isfinite(error) ? error : 1;
  }

  Task<S> training_;
  RankSearch search_;
  std::shared_ptr<ObjectiveTerms<S>> held_out_;
  std::vector<std::pair<Shape, std::vector<Given>>> starts_;
  std::uint64_t trials_ = 0;
  bool interrupted_ = false;
};

}  // namespace btd::detail

#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "btd/solve/decorrelate.hpp"
#include "btd/solve/monitor.hpp"
#include "btd/solve/revive.hpp"
#include "btd/solve/widen.hpp"
#include "btd/stats/measurements.hpp"
#include "btd/update/any_update.hpp"
#include "btd/update/rescale.hpp"

namespace btd::detail {

/// Saves a Descent between its iterations, and loads what an earlier run saved.
template <Real S>
class Resumption {
 public:
  virtual ~Resumption() = default;

  /// -1 if there is nothing to load.
  [[nodiscard]] virtual int saved_stage() const = 0;
  virtual void load() = 0;

  /// Saves, if it is time to or the descent must `insist`.
  virtual void offer(int stage, bool insist) = 0;
};

/// The one iteration loop. A fit is one or more stages of it, which share the statistics and
/// limits.
template <Real S>
class Descent {
 public:
  Descent(Workspace<S>& workspace, const Options& options, Stopwatch stopwatch)
      : workspace_(&workspace),
        stopwatch_(stopwatch),
        monitor_(options),
        progress_(workspace),
        widening_(workspace),
        best_(static_cast<std::size_t>(workspace.size())) {}

  /// What ends a stage, beside the user's limits and stop rules.
  struct Goal {
    double tolerance;
    std::optional<double> target_error;
    int last_iteration;
    /// Only momentum and rounding can make the update raise the objective.
    bool descends;
    /// Its steps have sizes that the user chose.
    bool may_diverge;

    /// See StallDetector.
    double settled_share = 0;
  };

  /// Repeats a bound update from the present factors, and leaves the best iterate in the workspace.
  StopReason run(std::string stage, AnyUpdate<S>& update, const Goal& goal) {
    progress_.stage = static_cast<int>(summary_.stages.size());
    summary_.stages.push_back(std::move(stage));
    const int saved_stage = resumption_ ? resumption_->saved_stage() : -1;
    if (progress_.stage < saved_stage) return StopReason::converged;
    workspace_->forget_histories();
    first_ = lowest_ = current_ = workspace_->value();
    at_best_ = true;
    stall_ = StallDetector(goal.tolerance, goal.settled_share);
    widening_ = ConeWidening<S>(*workspace_);
    revivals_ = 0;
    ending_.reset();

    if (progress_.stage == saved_stage) resumption_->load();
    std::optional<StopReason> recorded =
        std::exchange(has_new_start_, false) ? record() : std::nullopt;
    while (!ending_) {
      // A fit that is cut short is saved before it learns so, and can then go on.
      const bool is_cut_short =
          (recorded && is_interruption(*recorded)) || progress_.iteration >= goal.last_iteration;
      if (resumption_ && recorded != StopReason::stop_rule)
        resumption_->offer(progress_.stage, is_cut_short);
      ending_ = stop_reason(recorded, goal);
      if (ending_) break;
      if (at_best_) tend_components();
      ending_ = iterate(update, goal.descends);
      if (!ending_) recorded = record();
    }
    if (resumption_) resumption_->offer(progress_.stage, true);
    if (!at_best_) restore_best();
    return *ending_;
  }

  void keep_by(std::unique_ptr<Resumption<S>> resumption) { resumption_ = std::move(resumption); }

  /// All that the present stage needs to go on, beside the workspace.
  void transfer(Archive& archive) {
    bool has_ended = ending_.has_value();
    StopReason reason = ending_.value_or(StopReason::converged);
    archive.numbers(has_ended, reason, has_new_start_, at_best_, revivals_, progress_.iteration,
                    summary_.repeated_iterations);
    if (has_ended) ending_ = reason;
    for (ObjectiveValue* value : {&first_, &current_, &lowest_}) value->transfer(archive);
    for (int f = 0; f < workspace_->size() && !at_best_; ++f) {
      archive.entries(at(best_, f).resize(workspace_->matrix(f).rows, workspace_->matrix(f).cols));
    }
    stall_.transfer(archive);
    widening_.transfer(archive);
    monitor_.table().transfer(archive);
  }

  /// Takes over the stages and statistics of a fit with the same columns. The new start counts as
  /// an iteration.
  void go_on_from(Descent& earlier) {
    summary_ = earlier.summary_;
    progress_.iteration = earlier.iterations() + 1;
    monitor_.go_on_from(earlier.take_table());
  }

  [[nodiscard]] int iterations() const { return progress_.iteration; }

  /// Whether the true data confirms the target that the last stage reached by its own measure.
  bool has_reached(std::optional<double> target) {
    return target && lowest_.relative_error <= *target &&
           exact_objective().relative_error <= *target;
  }

  /// The objective of the present factors on the true data, entry by entry.
  ObjectiveValue exact_objective() {
    const std::uint64_t version = workspace_->factors().latest_version();
    if (std::exchange(exact_version_, version) != version) exact_ = workspace_->exact_value();
    return exact_;
  }

  Summary& summary() { return summary_; }
  StatsTable take_table() { return monitor_.take_table(); }

 private:
  static constexpr int most_revivals = 20;

  std::optional<StopReason> stop_reason(std::optional<StopReason> recorded, const Goal& goal) {
    if (recorded == StopReason::cancelled) return recorded;
    if (goal.target_error && at_best_ && lowest_.relative_error <= *goal.target_error &&
        (workspace_->compressed() || has_reached(goal.target_error))) {
      return StopReason::target_reached;
    }
    if (recorded) return recorded;
    const double noise = workspace_->relative(lowest_.noise);
    const double misfit = workspace_->relative(lowest_.misfit);
    const bool stalled = stall_.stalled(workspace_->relative(lowest_.value), misfit, noise);
    if (stalled && noise > stall_.least_fall(misfit) && sharpen()) {
      stall_.restart();
    } else if (stalled) {
      // The lowest error also stands still while the iterates run away from it.
      const bool ran_away = goal.may_diverge && !at_best_ && rose(first_, current_);
      return ran_away ? StopReason::diverged : StopReason::converged;
    }
    if (progress_.iteration >= goal.last_iteration) return StopReason::iteration_limit;
    return std::nullopt;
  }

  /// These leave the model's tensor as it is, but would change a penalty.
  void tend_components() {
    if (workspace_->local_model() != nullptr && workspace_->local_model()->has_penalties()) return;
    if (revivals_ < most_revivals && revive_components(*workspace_)) ++revivals_;
    decorrelate_components(*workspace_);
  }

  ObjectiveValue attempt(AnyUpdate<S>& update, bool cautious) {
    workspace_->begin_iteration(cautious);
    update.run(*workspace_);
    workspace_->end_iteration();
    widening_.apply();
    rescale_all(*workspace_);
    return workspace_->value();
  }

  static bool rose(const ObjectiveValue& from, const ObjectiveValue& to) {
    return !(std::isfinite(to.value) && to.value <= from.value + std::max(from.noise, to.noise));
  }

  /// Where rounding hides the progress, goes on with an objective that costs a pass over the data.
  /// Returns false if there is no better measure.
  bool sharpen() {
    if (workspace_->compressed() || current_.entry_by_entry || !at_best_) return false;
    workspace_->require_exact_values();
    workspace_->forget_histories();
    lowest_ = current_ = workspace_->value();
    return true;
  }

  /// One iteration, or the reason that it could not be made.
  std::optional<StopReason> iterate(AnyUpdate<S>& update, bool descends) {
    ObjectiveValue next = attempt(update, false);
    if (rose(descends ? lowest_ : current_, next) && workspace_->speculative()) {
      workspace_->take_back_iteration();
      ++summary_.repeated_iterations;
      next = attempt(update, true);
    }
    while (!std::isfinite(next.value) || (descends && rose(lowest_, next))) {
      workspace_->take_back_iteration();
      if (!std::isfinite(next.value)) return StopReason::diverged;
      if (!sharpen()) return StopReason::converged;
      next = attempt(update, true);
    }
    // Not every pipeline descends, so the iterate before a rise is put aside.
    const bool best = !rose(lowest_, next);
    if (at_best_ && !best) keep_previous_as_best();
    if (next.value <= lowest_.value) lowest_ = next;
    if (best) lowest_.noise = next.noise;
    at_best_ = best;
    progress_.objective_ratio = next.value > 0 ? current_.value / next.value : 1;
    widening_.consider(next.value, current_.value - next.value);
    const double fall = std::exchange(current_, next).value - next.value;
    LocalModel<S>* const local = workspace_->local_model();
    if (best && local != nullptr && local->smooths_less_after(fall))
      lowest_ = current_ = local->value();
    ++progress_.iteration;
    return std::nullopt;
  }

  void keep_previous_as_best() {
    for (int f = 0; f < workspace_->size(); ++f) {
      const FactorState<S>& state = workspace_->state(f);
      const MatrixRef<S> X = state.saved ? state.before.ref() : workspace_->matrix(f);
      assign(at(best_, f).resize(X.rows, X.cols), X);
    }
  }

  void restore_best() {
    for (int f = 0; f < workspace_->size(); ++f) {
      workspace_->factors().swap_value(f, at(best_, f));
      workspace_->changed(f);
    }
  }

  std::optional<StopReason> record() {
    progress_.seconds = stopwatch_.seconds();
    progress_.objective = workspace_->in_data_units(current_.value);
    progress_.relative_error = current_.relative_error;
    const std::optional<StopReason> reason = monitor_.record(progress_);
    // Clocks and callbacks differ between processes, so any one's reason ends them all.
    const double code = largest_of(workspace_->team(), reason ? static_cast<double>(*reason) : -1);
    return code >= 0 ? std::optional(static_cast<StopReason>(code)) : std::nullopt;
  }

  Workspace<S>* workspace_;
  Stopwatch stopwatch_;
  Monitor monitor_;
  Measurements<S> progress_;
  ConeWidening<S> widening_;
  Summary summary_;
  ObjectiveValue first_;
  ObjectiveValue current_;
  ObjectiveValue lowest_;
  ObjectiveValue exact_;
  std::uint64_t exact_version_ = 0;
  std::vector<MatrixBuffer<S>> best_;
  std::unique_ptr<Resumption<S>> resumption_;
  StallDetector stall_;
  std::optional<StopReason> ending_;
  int revivals_ = 0;
  bool at_best_ = true;
  bool has_new_start_ = true;
};

}  // namespace btd::detail

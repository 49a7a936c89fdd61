#pragma once

#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "btd/solve/arrange.hpp"
#include "btd/solve/descent.hpp"
#include "btd/solve/plan.hpp"
#include "btd/solve/start.hpp"
#include "btd/strategies/compression.hpp"

namespace btd::detail {

/// One fit, from checking its arguments to its summary. It is compiled once per scalar, whatever
/// the model, order and constraints.
template <Real S>
class Solver {
 public:
  [[gnu::cold]] Solver(Subproblems<S>& model, const Options& options, Stopwatch stopwatch)
      : options_(&options),
        workspace_(model, Threads(options.threads), options.seed),
        given_(workspace_, options.given),
        descent_(workspace_, options, stopwatch) {}

  /// Fits with the default pipeline for these constraints.
  [[gnu::cold]] void fit(const TensorRef<const S>& data, const Constraints<S>& constraints) {
    fit(data, Planner<S>::plan(workspace_, constraints, *options_));
  }

  [[gnu::cold]] void fit(const TensorRef<const S>& data, Plan<S> plan) {
    orderly_ = plan.orderly;
    AnyUpdate<S>& first = plan.relaxed ? *plan.relaxed : plan.update;
    std::vector<char> scalable(static_cast<std::size_t>(workspace_.size()), 1);
    bind_and_note_scales(plan.update, scalable);
    if (plan.relaxed) bind_and_note_scales(first, scalable);
    bool has_start_constraints = false;
    for (int f = 0; f < workspace_.size(); ++f) {
      const FactorLayout& layout = workspace_.layout(f);
      const auto once = plan.constraints.find(layout.id, layout.shape, When::start);
      if (!once || workspace_.free_components(f) == 0) continue;
      if (!workspace_.require(f, *once).cone) at(scalable, f) = 0;
      has_start_constraints = true;
    }
    given_.choose_units(workspace_, scalable, Magnitude::of(data, workspace_.factors().threads()));
    if (options_->compression == Compression::always ||
        (!plan.by_hand() && options_->suits_compression())) {
      compressed_.substitute(workspace_, options_->compression == Compression::always);
    }
    start(workspace_, given_, options_->start);
    bind(first);
    if (has_start_constraints) make_feasible(workspace_);
    rescale_all(workspace_);

    std::optional<StopReason> interrupted;
    if (workspace_.compressed()) {
      interrupted = run_early_stage("compressed", first);
      workspace_.use_data(workspace_.true_data());
      compressed_ = {};
    }
    if (plan.relaxed) {
      if (!interrupted) interrupted = run_early_stage("relaxed", first);
      bind(plan.update);
      make_feasible(workspace_);
      rescale_all(workspace_);
    }
    if (!interrupted && descent_.iterations() > 0 && descent_.has_reached(options_->target_error)) {
      interrupted = StopReason::target_reached;
    }
    const StopReason reason =
        interrupted ? *interrupted
                    : descent_.run("fit", plan.update,
                                   {options_->tolerance_in_use(), options_->target_error,
                                    options_->max_iterations_in_use(), descends()});
    conclude(reason, plan.update);
    descent_.summary().constraints = std::move(plan.names);
  }

  /// Writes a factor in the units of the data.
  void write_factor(FactorId id, const TensorRef<S>& to) const {
    const int f = workspace_.index_of(id);
    copy(workspace_.factors().tensor(f), to, workspace_.state(f).unit);
  }

  Summary take_summary() { return std::move(descent_.summary()); }
  StatsTable take_table() { return descent_.take_table(); }

 private:
  [[gnu::cold]] void bind(AnyUpdate<S>& update) {
    workspace_.unbind();
    update.bind(workspace_);
    require_sound_rescalings(workspace_);
    for (int f = 0; f < workspace_.size(); ++f) {
      if (workspace_.state(f).has_block || given_.of(f) != nullptr) continue;
      refuse("the update has no block for ", workspace_.layout(f).id,
             ": add one, or give the factor's values");
    }
  }

  /// Clears `scalable[f]` if the update fixes the scale of factor f.
  [[gnu::cold]] void bind_and_note_scales(AnyUpdate<S>& update, std::vector<char>& scalable) {
    bind(update);
    for (int f = 0; f < workspace_.size(); ++f) {
      if (!workspace_.is_cone(f)) at(scalable, f) = 0;
    }
    for (const Rescaling<S>& rescaling : workspace_.rescalings())
      at(scalable, rescaling.from.factor) = 0;
  }

  /// Whether the bound update cannot raise the objective, but by momentum or rounding.
  [[nodiscard]] bool descends() const {
    bool all = orderly_;
    for (int f = 0; f < workspace_.size(); ++f)
      all = all && workspace_.all_constraints(f, &ConstraintTraits::convex);
    return all;
  }

  /// A stage that prepares the last one, and leaves it at least a quarter of the iterations.
  /// Returns a reason if the whole fit must stop.
  std::optional<StopReason> run_early_stage(std::string name, AnyUpdate<S>& update) {
    const int limit = options_->max_iterations_in_use();
    const StopReason reason =
        descent_.run(std::move(name), update,
                     {std::max(Options::default_tolerance, options_->tolerance_in_use()),
                      options_->target_error, static_cast<int>(Index{limit} * 3 / 4), descends()});
    if (reason == StopReason::cancelled || reason == StopReason::time_limit) return reason;
    return std::nullopt;
  }

  [[gnu::cold]] void conclude(StopReason reason, const AnyUpdate<S>& update) {
    Summary& summary = descent_.summary();
    const double objective = descent_.exact_objective();
    summary.stop_reason = reason;
    summary.iterations = descent_.iterations();
    summary.relative_error = workspace_.relative_error(objective);
    summary.objective = objective * workspace_.data_unit() * workspace_.data_unit();
    summary.threads = workspace_.factors().threads().limit();
    summary.dead_components = count_dead_components(workspace_);
    std::ostringstream printed;
    update.print(printed, "");
    summary.update = printed.str();
    if (!given_.any()) {
      for (const Link& link : workspace_.model().structure().links) {
        arrange_components(workspace_, link);
      }
      rescale_all(workspace_);
    }
    // Only the factors are needed from here on, and the caller is about to allocate their copy.
    for (int f = 0; f < workspace_.size(); ++f) {
      workspace_.state(f).before = {};
      workspace_.state(f).histories.clear();
    }
  }

  const Options* options_;
  Workspace<S> workspace_;
  GivenFactors<S> given_;
  CompressedData<S> compressed_;
  Descent<S> descent_;
  bool orderly_ = false;
};

}  // namespace btd::detail

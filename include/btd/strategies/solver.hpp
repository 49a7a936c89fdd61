#pragma once

#include <optional>
#include <sstream>
#include <vector>

#include "btd/solve/arrange.hpp"
#include "btd/solve/default_update.hpp"
#include "btd/solve/descent.hpp"
#include "btd/solve/start.hpp"

namespace btd::detail {

/// One fit, from checking its arguments to its summary. It is compiled once per scalar, whatever
/// the model, order and constraints.
template <Real S>
class Solver {
 public:
  Solver(Subproblems<S>& model, const Options& options, Stopwatch stopwatch)
      : options_(&options),
        workspace_(model, Threads(options.threads), options.seed),
        given_(workspace_, options.given),
        descent_(workspace_, options, stopwatch) {}

  /// Fits with the default pipeline for these constraints.
  void fit(const TensorRef<const S>& data, const Constraints<S>& constraints) {
    std::vector<AnyConstraint<S>> each;
    for (const auto& entry : constraints.entries()) {
      if (entry.factor) static_cast<void>(workspace_.index_of(*entry.factor));
    }
    for (int f = 0; f < workspace_.size(); ++f) {
      const AnyConstraint<S>* const found = constraints.find(workspace_.layout(f).id, When::always);
      each.push_back(found != nullptr ? *found : AnyConstraint<S>(unconstrained));
    }
    fit(data, default_update(workspace_, each, *options_));
  }

  void fit(const TensorRef<const S>& data, AnyUpdate<S> update) {
    bind(update);
    std::vector<char> scalable;
    for (int f = 0; f < workspace_.size(); ++f) {
      scalable.push_back(workspace_.all_constraints(f, [](const ConstraintTraits& traits) { return traits.cone; }));
    }
    given_.choose_units(workspace_, scalable, Magnitude::of(data, workspace_.factors().threads()));
    start(workspace_, given_);
    const StopReason reason =
        descent_.run("fit", update,
                     {options_->tolerance_in_use(), options_->target_error,
                      options_->max_iterations_in_use()});
    conclude(reason, update);
  }

  /// Writes a factor in the units of the data.
  void write_factor(FactorId id, const TensorRef<S>& to) const {
    const int f = workspace_.index_of(id);
    copy(workspace_.factors().tensor(f), to, workspace_.state(f).unit);
  }

  Summary take_summary() { return std::move(descent_.summary()); }
  StatsTable take_table() { return descent_.take_table(); }

 private:
  void bind(AnyUpdate<S>& update) {
    workspace_.unbind();
    update.bind(workspace_);
    for (int f = 0; f < workspace_.size(); ++f) {
      if (workspace_.state(f).has_block || given_.of(f) != nullptr) continue;
      refuse("the update has no block for ", workspace_.layout(f).id,
             ": add one, or give the factor's values");
    }
  }

  void conclude(StopReason reason, const AnyUpdate<S>& update) {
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
  Descent<S> descent_;
};

}  // namespace btd::detail

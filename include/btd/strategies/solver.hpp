#pragma once

#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "btd/solve/arrange.hpp"
#include "btd/solve/descent.hpp"
#include "btd/solve/plan.hpp"
#include "btd/solve/start.hpp"
#include "btd/strategies/task.hpp"

namespace btd::detail {

/// One fit, from checking its arguments to its summary. It is compiled once per scalar, whatever
/// the model, order and constraints.
template <Real S>
class Solver {
 public:
  /// Refuses what cannot work, without reading the data.
  [[gnu::cold]] explicit Solver(Task<S>&& task)
      : task_(std::move(task)),
        model_(task_.model()),
        workspace_(*model_, Threads(task_.options.threads), task_.options.seed),
        given_(workspace_, task_.options.given),
        plan_(task_.update ? Plan<S>{*task_.update}
                           : Planner<S>::plan(workspace_, task_.constraints, task_.options)),
        descent_(workspace_, task_.options, task_.stopwatch),
        scalable_(static_cast<std::size_t>(workspace_.size()), 1) {
    bind_and_note_scales(plan_.update);
    if (plan_.relaxed) bind_and_note_scales(*plan_.relaxed);
  }
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  [[gnu::cold]] ~Solver() = default;

  /// Checks the data and makes the start. The statistics and limits go on from those of an
  /// `earlier` fit, if there is one.
  void begin(Solver* earlier = nullptr) {
    if (earlier != nullptr) descent_.go_on_from(earlier->descent_);
    prepare();
  }

  /// Iterates from the start that `begin` made.
  void finish() {
    if (task_.resumption) descent_.keep_by(task_.resumption(*this));
    conclude(run_stages());
  }

  Workspace<S>& workspace() { return workspace_; }
  [[nodiscard]] const Workspace<S>& workspace() const { return workspace_; }
  [[nodiscard]] const Ranks& ranks() const { return task_.ranks; }
  [[nodiscard]] const Task<S>& task() const { return task_; }
  Descent<S>& descent() { return descent_; }
  Summary& summary() { return descent_.summary(); }
  StatsTable take_table() { return descent_.take_table(); }

  /// Writes a factor in the units of the data.
  void write_factor(FactorId id, const TensorRef<S>& to) const {
    const int f = workspace_.index_of(id);
    const TensorRef<const S> from = workspace_.factors().tensor(f);
    const int cut = static_cast<int>(modes_by_stride(to.strides())[to.order() - 1]);
    const Index slices = to.shape()[cut];
    for_each_tile({slices, slices, 1, workspace_.factors().threads().for_work(to.size())},
                  [&](int /*part*/, Index first, Index count) {
                    copy(from.slice(cut, first, count), to.slice(cut, first, count),
                         workspace_.state(f).unit);
                  });
  }

  /// The factors, as another fit can start from them. A streamed one is large, and the others
  /// determine it.
  [[nodiscard]] std::vector<Given> as_start(bool with_streamed) const {
    std::vector<Given> factors;
    for (int f = 0; f < workspace_.size(); ++f) {
      if (f == model_->structure().streamed && !with_streamed) continue;
      const TensorRef<const S> values = workspace_.factors().tensor(f);
      factors.push_back({workspace_.layout(f).id, Array<double>(values.shape(), values.storage())});
      copy(values, factors.back().values.view(), workspace_.state(f).unit);
    }
    return factors;
  }

  /// The objective, and its misfit alone, as fits of the same data compare. For least squares both
  /// are the squared relative error.
  [[nodiscard]] double score() const { return workspace_.relative(result_.value); }
  [[nodiscard]] double misfit() const { return workspace_.relative(result_.misfit); }

 private:
  AnyUpdate<S>& first_update() { return plan_.relaxed ? *plan_.relaxed : plan_.update; }

  [[gnu::cold]] void prepare() {
    bool has_start_constraints = false;
    for (int f = 0; f < workspace_.size(); ++f) {
      const FactorLayout& layout = workspace_.layout(f);
      const auto once = task_.constraints.find(layout.id, layout.whole().shape, When::start);
      if (!once || workspace_.free_components(f) == 0) continue;
      if (!workspace_.require(f, task_.constraints.in_use(*once, layout)).cone)
        at(scalable_, f) = 0;
      has_start_constraints = true;
    }
    task_.wake_threads();
    given_.choose_units(workspace_, scalable_, task_.measure());
    const bool forced = task_.options.compression == Compression::always;
    if (!task_.has_loss() && (forced || (!task_.update && task_.options.suits_compression()))) {
      if (!task_.compressed) task_.compressed = std::make_shared<CompressedData<S>>();
      task_.compressed->substitute(workspace_, forced);
    }
    const bool is_started = !has_start_constraints && take_first_fit();
    if (!is_started) start(workspace_, given_, task_.options.start, task_.avoids_extremes);
    if (task_.terms && task_.terms->localize != nullptr)
      objective_ = task_.terms->localize(workspace_, *task_.terms);
    workspace_.use_objective(objective_.get());
    bind(first_update());
    if (has_start_constraints) make_feasible(workspace_);
    if (objective_) {
      std::array<Index, max_order + 1> given{};
      for (int f = 0; f < workspace_.size() && task_.has_loss(); ++f)
        at(given, f) = given_.components(workspace_, f);
      objective_->enter_domain(given.data(), task_.guidance);
    }
    rescale_all(workspace_);
  }

  /// Starts from the task's `first_fit`; false if there is none. A matrix problem's own start is
  /// near already.
  [[gnu::cold]] bool take_first_fit() {
    if (task_.first_fit == nullptr || model_->structure().streamed || given_.any()) return false;
    const Solved<S> first = task_.first_fit(task_);
    for (int f = 0; f < workspace_.size() && first; ++f) {
      copy(first->workspace_.factors().tensor(f), workspace_.factors().tensor(f),
           first->workspace_.state(f).unit / workspace_.state(f).unit);
      workspace_.changed(f);
    }
    return first != nullptr;
  }

  [[gnu::cold]] StopReason run_stages() {
    const Options& options = task_.options;
    std::optional<StopReason> interrupted;
    const bool has_early_stage = (workspace_.compressed() && !task_.is_trial) || plan_.relaxed;
    bool settled = false;
    if (workspace_.compressed() && !task_.is_trial) {
      settled = !plan_.relaxed && options.tolerance_in_use() >= Options::default_tolerance;
      interrupted = run_early_stage("compressed");
      workspace_.use_data(workspace_.true_data());
      task_.compressed.reset();
    }
    if (plan_.relaxed) {
      if (!interrupted) interrupted = run_early_stage("relaxed");
      bind(plan_.update);
      make_feasible(workspace_);
      rescale_all(workspace_);
    }
    if (interrupted) return *interrupted;
    if (has_early_stage && !task_.is_trial && descent_.has_reached(options.target_error)) {
      return StopReason::target_reached;
    }
    auto last = goal(options.tolerance_in_use() * step_share(), options.max_iterations_in_use());
    // A pass over large data costs as much as a whole window on its compressed copy.
    if (settled && descent_.iterations() < early_iterations())
      last.settled_share = task_.data.whole_size() >= 25'000'000 ? 1 : 0.1;
    return descent_.run("fit", plan_.update, last);
  }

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

  /// Clears `scalable_[f]` if the update fixes the scale of factor f.
  [[gnu::cold]] void bind_and_note_scales(AnyUpdate<S>& update) {
    bind(update);
    for (int f = 0; f < workspace_.size(); ++f) {
      if (!workspace_.is_cone(f)) at(scalable_, f) = 0;
    }
    for (const Rescaling<S>& rescaling : workspace_.rescalings()) {
      at(scalable_, rescaling.from.factor) = 0;
    }
  }

  /// For a stage of the update that is bound.
  [[nodiscard]] Descent<S>::Goal goal(double tolerance, int last_iteration) const {
    bool descends = plan_.orderly;
    for (int f = 0; f < workspace_.size(); ++f) {
      descends = descends && workspace_.all_constraints(f, &ConstraintTraits::convex);
    }
    const bool may_diverge = task_.update || task_.options.step == StepRule::constant;
    return {tolerance, task_.options.target_error, last_iteration, descends, may_diverge};
  }

  /// A constant step that is a small share of 1 / L gains that share per iteration, which is no
  /// sign of convergence.
  double step_share() {
    double share = 1;
    for (int f = 0; f < workspace_.size() && task_.options.step_size; ++f) {
      if (workspace_.free_components(f) == 0) continue;
      const double L = workspace_.gram(f).curvature(Curvature::spectral_norm)(0, 0) *
                       workspace_.curvature_unit(f);
      if (L > 0) share = std::min(share, task_.options.step_size.value_or(0) * L);
    }
    return share;
  }

  [[nodiscard]] int early_iterations() const {
    return static_cast<int>(Index{task_.options.max_iterations_in_use()} * 3 / 4);
  }

  /// A stage that prepares the last one, and leaves it at least a quarter of the iterations.
  /// Returns a reason if the whole fit must stop.
  std::optional<StopReason> run_early_stage(std::string name) {
    const Options& options = task_.options;
    const StopReason reason = descent_.run(
        std::move(name), first_update(),
        goal(std::max(Options::default_tolerance, options.tolerance_in_use()), early_iterations()));
    return is_interruption(reason) ? std::optional(reason) : std::nullopt;
  }

  [[gnu::cold]] void conclude(StopReason reason) {
    Summary& result = summary();
    result_ = task_.is_trial && !task_.has_loss() ? workspace_.value() : descent_.exact_objective();
    result.stop_reason = reason;
    result.iterations = descent_.iterations();
    result.relative_error = result_.relative_error;
    result.objective = workspace_.in_data_units(result_.value);
    result.missing_entries = task_.terms ? task_.terms->missing : 0;
    result.runs_off_in_gaps = objective_ && objective_->runs_off_in_gaps();
    result.threads = workspace_.factors().threads().limit();
    result.dead_components = count_dead_components(workspace_);
    result.constraints = plan_.names;
    std::ostringstream printed;
    plan_.update.print(printed, "");
    result.update = printed.str();
    if (!task_.keeps_order) {
      for (const Link& link : model_->structure().links) arrange_components(workspace_, link);
      rescale_all(workspace_);
    }
    // Only the factors are needed from here on, and the caller is about to allocate their copy.
    for (int f = 0; f < workspace_.size(); ++f) {
      workspace_.state(f).before = {};
      workspace_.state(f).histories.clear();
    }
  }

  Task<S> task_;
  std::unique_ptr<Subproblems<S>> model_;
  Workspace<S> workspace_;
  GivenFactors<S> given_;
  Plan<S> plan_;
  Descent<S> descent_;
  std::vector<char> scalable_;
  std::unique_ptr<LocalModel<S>> objective_;
  ObjectiveValue result_;
};

template <Real S>
Solved<S> solve(Task<S>&& task, Solver<S>* earlier = nullptr) {
  Solved<S> solver = std::make_unique<Solver<S>>(std::move(task));
  solver->begin(earlier);
  solver->finish();
  const auto retry = solver->task().retry;
  return retry != nullptr ? retry(std::move(solver)) : std::move(solver);
}

}  // namespace btd::detail

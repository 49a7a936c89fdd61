#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string>

#include "btd/core/archive.hpp"
#include "btd/strategies/choices.hpp"
#include "btd/strategies/saved_format.hpp"
#include "btd/strategies/solver.hpp"

namespace btd::detail {

/// Saves one fit to its checkpoint, and resumes it. Whatever precedes the iterations, such as the
/// compression and the start, is not saved: it is made again, and comes out the same.
template <Real S>
class CheckpointedFit final : public Resumption<S> {
 public:
  /// For a solver that has its start.
  CheckpointedFit(Solver<S>& solver, std::shared_ptr<Checkpoints> checkpoints)
      : solver_(&solver), checkpoints_(std::move(checkpoints)), team_(solver.workspace().team()) {
    const Task<S>& task = solver.task();
    Workspace<S>& workspace = solver.workspace();
    // A strategy's fits differ in these.
    name_ = text(task.is_trial ? "trial" : "fit", "-of-", task.data.whole_shape(), "-rank-",
                 task.ranks.values(), "-seed-", task.options.seed);
    std::erase(name_, ' ');
    const ObjectiveValue start = workspace.value();
    heading_ = {
        text(sizeof(S), task.data.shape(), " unit ", workspace.data_unit(), " tolerance ",
             task.options.tolerance_in_use(), " target ", task.options.target_error.value_or(-1),
             " columns ", solver.descent().column_names(), workspace.compressed(),
             task.options.rescale, solver.printed_update()),
        workspace.squared_data_norm(), workspace.relative(start.value), -1, workspace.size()};

    SavedHeading saved;
    if (!checkpoints_->recover(name_, team_)) return;
    checkpoints_->load(name_, team_, [&](Archive& archive) {
      saved.transfer(archive);
      require_same_fit(saved, workspace.relative(start.noise));
    });
    saved_stage_ = saved.stage;
  }

  [[nodiscard]] int saved_stage() const override { return saved_stage_; }

  void load() override {
    checkpoints_->load(name_, team_, [&](Archive& archive) {
      SavedHeading().transfer(archive);
      for (int f = 0; f < heading_.factors; ++f) solver_->workspace().changed(f);
      transfer_state(archive);
    });
    saved_iteration_ = solver_->descent().iterations();
  }

  void offer(int stage, bool insist) override {
    // A start is made again on resuming, so it is not worth saving.
    if (saved_iteration_ < 0) saved_iteration_ = solver_->descent().iterations();
    if (solver_->descent().iterations() == saved_iteration_) return;
    if (!insist && !any_of(team_, checkpoints_->due(name_))) return;
    heading_.stage = stage;
    checkpoints_->save(name_, team_, [&](Archive& archive) {
      heading_.transfer(archive);
      transfer_state(archive);
    });
    saved_iteration_ = solver_->descent().iterations();
  }

 private:
  /// Another number of threads changes the sums by rounding.
  void require_same_fit(const SavedHeading& saved, double noise) const {
    constexpr double epsilon = std::numeric_limits<S>::epsilon();
    const auto differ = [](double a, double b, double allowed) {
      return std::abs(a - b) > allowed;
    };
    if (differ(saved.squared_data_norm, heading_.squared_data_norm,
               (std::is_same_v<S, float> ? 8 : 4096) * epsilon * saved.squared_data_norm)) {
      refuse("it is a checkpoint of other data: remove it, or choose another folder");
    }
    if (saved.settings != heading_.settings ||
        differ(saved.start_objective, heading_.start_objective,
               std::sqrt(epsilon) * std::abs(saved.start_objective) + 100 * noise)) {
      refuse(
          "it is a checkpoint of a fit with other settings: use the same ones, remove it, or "
          "choose another folder");
    }
  }

  void transfer_state(Archive& archive) {
    Workspace<S>& workspace = solver_->workspace();
    for (int f = 0; f < workspace.size(); ++f) {
      const FactorLayout& layout = workspace.layout(f);
      SavedFactor factor{layout.id, layout.shape, layout.strides, sizeof(S),
                         workspace.state(f).unit};
      factor.transfer(archive);
      if (factor.strides != layout.strides)
        refuse("it is a checkpoint of data in another storage order");
      archive.entries(workspace.matrix(f));
    }
    workspace.transfer(archive);
    solver_->descent().transfer(archive);
  }

  Solver<S>* solver_;
  std::shared_ptr<Checkpoints> checkpoints_;
  const Team* team_;
  std::string name_;
  SavedHeading heading_;
  int saved_stage_ = -1;
  int saved_iteration_ = -1;
};

template <Real S>
std::unique_ptr<Resumption<S>> checkpointed_fit(Solver<S>& solver,
                                                const std::shared_ptr<Checkpoints>& checkpoints) {
  return std::make_unique<CheckpointedFit<S>>(solver, checkpoints);
}

/// Has every fit that derives from the task saved and resumed, if the strategy has checkpoints.
template <Real S>
Task<S> with_checkpoints(Task<S> task, const Strategy& strategy) {
  if (!strategy.checkpoints) return task;
  task.resumption = [checkpoints = strategy.checkpoints](Solver<S>& solver) {
    return checkpointed_fit(solver, checkpoints);
  };
  return task;
}

}  // namespace btd::detail

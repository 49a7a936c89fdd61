#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string>

#include "btd/core/archive.hpp"
#include "btd/strategies/choices.hpp"
#include "btd/strategies/identity.hpp"
#include "btd/strategies/saved_format.hpp"
#include "btd/strategies/solver.hpp"

namespace btd::detail {

/// Saves one fit to its checkpoint, and resumes it. Whatever precedes the iterations, such as the
/// compression and the start, is not saved: it is made again, and comes out the same.
template <Real S>
class CheckpointedFit final : public Resumption<S> {
 public:
  /// For a solver that has its start. `asked` identifies the user's task, of which this fit may be
  /// a variation.
  CheckpointedFit(Solver<S>& solver, std::shared_ptr<Checkpoints> checkpoints, SavedHeading asked)
      : solver_(&solver),
        checkpoints_(std::move(checkpoints)),
        team_(solver.workspace().team()),
        heading_(std::move(asked)) {
    const Task<S>& task = solver.task();
    Workspace<S>& workspace = solver.workspace();
    // A strategy's fits differ in these.
    name_ = text(task.is_trial ? "trial" : "fit", "-of-", task.data.whole_shape(), "-rank-",
                 task.ranks.values(), "-seed-", task.options.seed);
    std::erase(name_, ' ');
    const ObjectiveValue start = workspace.value();
    heading_.start_objective = workspace.relative(start.value);
    heading_.factors = workspace.size();
    if (workspace.compressed()) heading_.settings += compressed_mark;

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
  static constexpr const char* compressed_mark = " compressed";

  void require_same_fit(const SavedHeading& saved, double noise) const {
    const auto refuse_as = [](const char* kind) {
      refuse("it is a checkpoint of ", kind,
             ": repeat the earlier run, remove the checkpoint, or choose another folder");
    };
    if (saved.data_digest != heading_.data_digest) refuse_as("other data");
    if (saved.settings + compressed_mark == heading_.settings ||
        saved.settings == heading_.settings + compressed_mark) {
      refuse_as(
          "a fit with other settings, since only a limit of over 20 iterations allows compression");
    }
    if (saved.settings != heading_.settings) refuse_as("a fit with other settings");
    // Another number of threads changes the start by rounding.
    const double allowed =
        std::sqrt(std::numeric_limits<S>::epsilon()) * std::abs(saved.start_objective) +
        100 * noise;
    if (std::abs(saved.start_objective - heading_.start_objective) > allowed)
      refuse_as("a fit that other settings gave another start");
  }

  void transfer_state(Archive& archive) {
    Workspace<S>& workspace = solver_->workspace();
    for (int f = 0; f < workspace.size(); ++f) {
      const FactorLayout& layout = workspace.layout(f);
      SavedFactor factor{layout.id, layout.shape, layout.strides, sizeof(S),
                         workspace.state(f).unit};
      factor.transfer(archive);
      archive.entries(workspace.matrix(f));
    }
    workspace.transfer(archive);
    solver_->descent().transfer(archive);
  }

  Solver<S>* solver_;
  std::shared_ptr<Checkpoints> checkpoints_;
  const Team* team_;
  SavedHeading heading_;
  std::string name_;
  int saved_stage_ = -1;
  int saved_iteration_ = -1;
};

/// Has every fit that derives from the task saved and resumed, if the strategy has checkpoints.
template <Real S>
Task<S> with_checkpoints(Task<S> task, const Strategy& strategy) {
  if (!strategy.checkpoints) return task;
  SavedHeading asked{text(sizeof(S), ' ', task.data.shape(), describe_method(task), ' '),
                     digest_of_data(task)};
  for (const Given& given : task.options.given) asked.settings += describe(given);
  if (task.has_loss()) asked.settings += task.terms->loss->traits().name;
  if (task.terms) asked.settings += describe(task.terms->penalties);
  task.resumption = [checkpoints = strategy.checkpoints, asked](Solver<S>& solver) {
    return std::make_unique<CheckpointedFit<S>>(solver, checkpoints, asked);
  };
  return task;
}

}  // namespace btd::detail

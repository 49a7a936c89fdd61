#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "btd/core/parts.hpp"
#include "btd/update/fused_run.hpp"
#include "btd/update/step.hpp"

namespace btd {

/// Steps on one factor. Adjacent steps that can work on tiles run fused; a step that needs the
/// whole factor runs alone. A block on a frozen factor does nothing.
template <class... Steps>
  requires(Step<detail::Element<Steps>> && ...)
class Block {
 public:
  explicit Block(FactorId factor, Steps... steps) : id_(factor), steps_(std::move(steps)...) {}

  /// This block with its steps in a new random order each iteration.
  [[nodiscard]] Block shuffled(bool shuffle = true) const {
    Block block = *this;
    block.shuffled_ = shuffle;
    return block;
  }

  template <Real S>
  void bind(Workspace<S>& workspace) {
    factor_ = workspace.index_of(id_);
    plans_.clear();
    if (workspace.free_components(factor_) == 0) return;
    workspace.state(factor_).has_block = true;
    steps_.for_each([&](auto& step, int /*index*/) {
      plans_.push_back(detail::bind_step(step, workspace, factor_));
    });
  }

  template <Real S>
  void run(Workspace<S>& workspace) {
    if (plans_.empty()) return;
    if (shuffled_) steps_.shuffle(workspace.random());
    LocalModel<S>* const local = workspace.local_model();
    const auto runs_alone = [&](const StepPlan& plan) {
      return (local != nullptr && plan.uses_gradient) ||
             detail::FusedRun<S>::needs_every_row(workspace, factor_, plan);
    };
    for (int first = 0, end = 0; first < steps_.size(); first = end) {
      StepPlan fused = plan_at(end++);
      while (end < steps_.size() && !runs_alone(fused) && !runs_alone(plan_at(end))) {
        const StepPlan& next = plan_at(end++);
        fused = {fused.coupled | next.coupled, fused.uses_gradient || next.uses_gradient,
                 next.ends_feasible, fused.cost + next.cost};
      }
      const auto take = [&] { run_fused(workspace, fused, first, end); };
      if (local != nullptr && fused.uses_gradient) {
        local->search(factor_, fused, take);
      } else {
        take();
      }
    }
  }

  void print(std::ostream& out, const std::string& indent) const {
    const std::string inner = shuffled_ ? indent + "  " : indent;
    if (shuffled_) out << indent << "Shuffled(\n";
    steps_.for_each([&](const auto& step, int /*index*/) {
      out << inner << detail::step_name(step, id_) << '\n';
    });
    if (shuffled_) out << indent << ")\n";
  }

 private:
  template <Real S>
  [[gnu::noinline]] void run_fused(Workspace<S>& workspace, const StepPlan& fused, int first,
                                   int end) {
    for (int position = first; position < end; ++position) {
      steps_.at_position(position,
                         [&](auto& step) { detail::prepare_step(step, workspace, factor_); });
      workspace.state(factor_).feasible = plan_at(position).ends_feasible;
    }
    detail::FusedRun<S>::run(
        workspace, factor_, fused, end == steps_.size(), [&](const Tile<S>& tile) {
          for (int position = first; position < end; ++position) {
            steps_.at_position(position, [&](const auto& step) { step.apply(tile); });
          }
        });
  }

  [[nodiscard]] const StepPlan& plan_at(int position) const {
    return detail::at(plans_, steps_.index_at(position));
  }

  FactorId id_;
  detail::Parts<Steps...> steps_;
  std::vector<StepPlan> plans_;
  int factor_ = 0;
  bool shuffled_ = false;
};

}  // namespace btd

#pragma once

#include <concepts>
#include <string>

#include "btd/core/cloned.hpp"
#include "btd/update/workspace.hpp"

namespace btd {

template <class T, class S>
concept StepFor = Real<S> && requires(const T& step, const Tile<S>& tile) { step.apply(tile); };

/// `apply(tile)` changes some rows of a factor, and may be called from several threads at once.
/// Optional: `name(factor_id)`; `bind(workspace, factor)`, called once, which returns a StepPlan;
/// and `prepare(workspace, factor)`, called each iteration before the first tile.
template <class T>
concept Step = StepFor<T, detail::ScalarIf<StepFor<T, float>>>;

namespace detail {

template <Real S, StepFor<S> T>
StepPlan bind_step(T& step, Workspace<S>& workspace, int factor) {
  if constexpr (requires { step.bind(workspace, factor); }) {
    return step.bind(workspace, factor);
  } else {
    return {};
  }
}

template <Real S, StepFor<S> T>
void prepare_step(T& step, Workspace<S>& workspace, int factor) {
  if constexpr (requires { step.prepare(workspace, factor); }) step.prepare(workspace, factor);
}

template <Step T>
std::string step_name(const T& step, FactorId factor) {
  if constexpr (requires { step.name(factor); }) {
    return step.name(factor);
  } else {
    return text("CustomStep(", factor, ")");
  }
}

}  // namespace detail

/// A step chosen at run time. It is itself a Step.
template <Real S>
class AnyStep {
 public:
  template <class T>
    requires(!std::same_as<T, AnyStep>) && StepFor<T, S>
  AnyStep(T step) : self_(new Holder<T>(std::move(step))) {}

  StepPlan bind(Workspace<S>& workspace, int factor) { return self_->bind(workspace, factor); }
  void prepare(Workspace<S>& workspace, int factor) { self_->prepare(workspace, factor); }
  void apply(const Tile<S>& tile) const { self_->apply(tile); }
  [[nodiscard]] std::string name(FactorId factor) const { return self_->name(factor); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    [[nodiscard]] virtual Interface* clone() const = 0;
    virtual StepPlan bind(Workspace<S>& workspace, int factor) = 0;
    virtual void prepare(Workspace<S>& workspace, int factor) = 0;
    virtual void apply(const Tile<S>& tile) const = 0;
    [[nodiscard]] virtual std::string name(FactorId factor) const = 0;
  };

  template <class T>
  struct Holder final : Interface {
    explicit Holder(T held) : step(std::move(held)) {}
    [[nodiscard]] Interface* clone() const override { return new Holder(step); }
    StepPlan bind(Workspace<S>& workspace, int factor) override {
      return detail::bind_step(step, workspace, factor);
    }
    void prepare(Workspace<S>& workspace, int factor) override {
      detail::prepare_step(step, workspace, factor);
    }
    void apply(const Tile<S>& tile) const override { step.apply(tile); }
    [[nodiscard]] std::string name(FactorId factor) const override {
      return detail::step_name(step, factor);
    }
    T step;
  };

  detail::Cloned<Interface> self_;
};

}  // namespace btd

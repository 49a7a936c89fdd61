#pragma once

#include <concepts>

#include "btd/core/archive.hpp"
#include "btd/objectives/least_squares.hpp"
#include "btd/update/tile.hpp"

namespace btd {

/// An objective other than plain least squares. Steps see it as they see that, through G and M:
/// here these are a quadratic model around the present factors. It is abstract so that only a
/// program that uses such an objective compiles it.
template <Real S>
class LocalModel {
 public:
  /// A reference to something that takes a step.
  class Attempt {
   public:
    template <std::invocable Take>
    Attempt(const Take& take)
        : context_(&take),
          take_([](const void* context) { (*static_cast<const Take*>(context))(); }) {}

    void operator()() const { take_(context_); }

   private:
    const void* context_;
    void (*take_)(const void*);
  };

  virtual ~LocalModel() = default;

  virtual Gram<S>& gram(int f) = 0;
  virtual MatrixRef<S> product(int f) = 0;
  virtual MatrixRef<S> descent(int f) = 0;
  /// Of the objective as it is being minimized, which may be smoothed; and as it was stated.
  virtual ObjectiveValue value() = 0;
  virtual ObjectiveValue exact_value() = 0;

  /// Takes a step on factor f, again with a larger G for as long as the model proves too hopeful.
  virtual void search(int f, const StepPlan& plan, Attempt attempt) = 0;

  /// Moves a least-squares start to where the objective is finite and its slopes are of use.
  /// Factor f keeps its first `given[f]` components.
  virtual void enter_domain(const Index* given, double guidance) = 0;

  /// Call after each iteration. Returns whether that changed the value.
  virtual bool smooths_less_after(double fall) = 0;

  /// Whether the model's mean square, gaps included, is over twice that of the observed entries.
  virtual bool runs_off_in_gaps() = 0;

  /// What it has learnt in earlier iterations.
  virtual void transfer(detail::Archive& archive) = 0;

  /// What |Y|^2 is to least squares: a model that is off by a share e costs about e^2 / 2 of it.
  [[nodiscard]] virtual double reference() const = 0;
  /// The power of the data's unit in the objective's.
  [[nodiscard]] virtual int degree() const = 0;
  /// If positive, no entry should fall below this share of itself in one move.
  [[nodiscard]] virtual double least_ratio() const = 0;
  [[nodiscard]] virtual bool has_penalties() const = 0;
  [[nodiscard]] virtual bool has_l1_penalty(int f) const = 0;
};

}  // namespace btd

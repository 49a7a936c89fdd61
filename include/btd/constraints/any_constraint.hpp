#pragma once

#include <memory>
#include <string>
#include <utility>

#include "btd/constraints/constraint.hpp"

namespace btd {

/// A constraint chosen at run time. It is itself a Constraint.
template <Real S>
class AnyConstraint {
 public:
  template <class C>
    requires(!std::same_as<C, AnyConstraint>) && ConstraintFor<C, S>
  AnyConstraint(C constraint) : self_(new Holder<C>(std::move(constraint))) {}

  void apply(const TensorRef<S>& x, const TensorRef<const S>& weights = {}) const {
    self_->apply(x, weights);
  }
  [[nodiscard]] bool check(const TensorRef<const S>& x) const { return self_->check(x); }
  [[nodiscard]] ConstraintTraits traits(const Shape& shape) const { return self_->traits(shape); }
  [[nodiscard]] std::string name() const { return self_->name(); }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual void apply(const TensorRef<S>& x, const TensorRef<const S>& weights) const = 0;
    [[nodiscard]] virtual bool check(const TensorRef<const S>& x) const = 0;
    [[nodiscard]] virtual ConstraintTraits traits(const Shape& shape) const = 0;
    [[nodiscard]] virtual std::string name() const = 0;
  };

  template <class C>
  struct Holder final : Interface {
    explicit Holder(C held) : constraint(std::move(held)) {}
    void apply(const TensorRef<S>& x, const TensorRef<const S>& weights) const override {
      detail::apply_weighted(constraint, x, weights);
    }
    [[nodiscard]] bool check(const TensorRef<const S>& x) const override {
      return constraint.check(x);
    }
    [[nodiscard]] ConstraintTraits traits(const Shape& shape) const override {
      return detail::traits_of(constraint, shape);
    }
    [[nodiscard]] std::string name() const override { return detail::name_of(constraint); }
    C constraint;
  };

  std::shared_ptr<const Interface> self_;
};

}  // namespace btd

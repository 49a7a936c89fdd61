#pragma once

#include <concepts>
#include <string>
#include <utility>

#include "btd/constraints/grouped.hpp"

namespace btd {

/// A pair of functions as a Constraint, if they take tensors, or as a Rule, if they take spans.
template <std::copy_constructible Apply, std::copy_constructible Check>
class Custom {
 public:
  Custom(Apply apply, Check check, std::string name)
      : apply_(std::move(apply)), check_(std::move(check)), name_(std::move(name)) {}

  template <class View>
    requires std::invocable<const Apply&, const View&>
  void apply(const View& x) const {
    apply_(x);
  }

  template <class View>
    requires std::predicate<const Check&, const View&>
  [[nodiscard]] bool check(const View& x) const {
    return check_(x);
  }

  [[nodiscard]] std::string name() const { return name_; }

 private:
  Apply apply_;
  Check check_;
  std::string name_;
};

/// Your own constraint on a whole factor: `apply` takes a TensorRef<S>, and `check` a
/// TensorRef<const S>.
template <class Apply, class Check>
  requires Constraint<Custom<Apply, Check>>
Custom<Apply, Check> custom(Apply apply, Check check, std::string name = "custom") {
  return {std::move(apply), std::move(check), std::move(name)};
}

/// Your own rule for each group: `apply` takes a std::span<S>, and `check` a std::span<const S>.
template <class Apply, class Check>
  requires Rule<Custom<Apply, Check>>
Grouped<Custom<Apply, Check>> custom(Grouping grouping, Apply apply, Check check,
                                     std::string name = "custom") {
  return {{std::move(apply), std::move(check), std::move(name)}, grouping};
}

}  // namespace btd

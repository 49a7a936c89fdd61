#pragma once

#include <concepts>
#include <span>
#include <string>
#include <utility>

#include "btd/constraints/constraint.hpp"
#include "btd/constraints/grouping.hpp"

namespace btd {
namespace detail {

constexpr double require_positive(const char* what, double value) {
  if (!(value > 0 && value < std::numeric_limits<double>::infinity())) {
    refuse(what, " is ", value, ", but must be positive and finite");
  }
  return value;
}

[[noreturn]] inline void refuse_average(const std::string& rule) {
  refuse(rule,
         ": only a simplex, an L1 ball or sphere, or a scaled norm can be averaged over fibres");
}

}  // namespace detail

template <class R, class S>
concept RuleFor =
    Real<S> && members::Apply<R, std::span<S>> && members::Check<R, std::span<const S>>;

/// A constraint on one vector: `apply(x)` changes it so that `check(x)` holds.
/// Optional: `name()`; `traits(length)`; `averaged(fibres)`, the rule for the mean over that many
/// equal parts of the vector; and `apply_many(matrix, groups_are_rows, weights)`.
template <class R>
concept Rule = RuleFor<R, detail::ScalarIf<RuleFor<R, float>>>;

/// A rule applied to every group of a factor. A group that runs along several modes is listed with
/// its lowest mode varying fastest.
template <Rule R>
class Grouped {
 public:
  constexpr Grouped(R rule, Grouping grouping) : rule_(std::move(rule)), grouping_(grouping) {}

  template <Real S>
    requires RuleFor<R, S>
  void apply(const TensorRef<S>& x, const TensorRef<const S>& weights = {}) const {
    with_rule(x.shape(), [&](const R& rule) {
      if constexpr (requires { rule.apply_many(MatrixRef<S>{}, true, weights.data()); }) {
        const S* const listed = weights.data() != nullptr ? list_weights(weights) : nullptr;
        if (apply_in_batches(rule, x, listed)) return;
        for_each_group(x, [&](std::span<S> group) {
          rule.apply_many(MatrixRef<S>{group.data(), std::ssize(group), 1}, false, listed);
        });
      } else {
        for_each_group(x, [&](std::span<S> group) { rule.apply(group); });
      }
    });
  }

  template <Real S>
    requires RuleFor<R, S>
  [[nodiscard]] bool check(const TensorRef<const S>& x) const {
    bool holds = true;
    with_rule(x.shape(), [&](const R& rule) {
      for_each_group(x, [&](std::span<const S> group) { holds = holds && rule.check(group); });
    });
    return holds;
  }

  [[nodiscard]] ConstraintTraits traits(const Shape& shape) const {
    ConstraintTraits traits;
    const ModeSet modes = grouping_.modes(shape.order());
    with_rule(shape, [&]([[maybe_unused]] const R& rule) {
      if constexpr (requires { rule.traits(Index{}); }) traits = rule.traits(count(shape, modes));
    });
    traits.coupled = modes;
    if (traits.on_any_grid)
      traits.on_any_grid->modes = grouping_.averaged().empty() ? modes : grouping_.averaged();
    return traits;
  }

  [[nodiscard]] std::string name() const {
    return detail::text(detail::name_of(rule_), " on ", grouping_.name());
  }

 private:
  static Index count(const Shape& shape, ModeSet modes) {
    Index product = 1;
    for (int mode = 0; mode < shape.order(); ++mode)
      product *= modes.contains(mode) ? shape[mode] : 1;
    return product;
  }

  template <class Use>
  void with_rule(const Shape& shape, Use use) const {
    if (grouping_.averaged().empty()) return use(rule_);
    if constexpr (requires { rule_.averaged(Index{}); }) {
      use(rule_.averaged(count(shape, grouping_.modes(shape.order()) - grouping_.averaged())));
    } else {
      detail::refuse_average(name());
    }
  }

  /// The loops within a group. The fibres of an averaged group come one after another.
  template <RealElement T>
  [[nodiscard]] detail::Loops member_loops(const TensorRef<T>& x) const {
    detail::Loops loops = detail::loops_over(x.shape(), x.strides(), grouping_.averaged(), false);
    const ModeSet rest = grouping_.modes(x.order()) - grouping_.averaged();
    for (int mode = 0; mode < x.order(); ++mode) {
      if (rest.contains(mode)) loops.add(x.shape()[mode], x.strides()[mode]);
    }
    return loops;
  }

  template <RealElement T>
  [[nodiscard]] detail::Loops group_loops(const TensorRef<T>& x) const {
    return detail::loops_over(x.shape(), x.strides(), ModeSet::all() - grouping_.modes(x.order()),
                              true);
  }

  /// The weights of one group; every group has the same.
  template <Real S>
  const S* list_weights(const TensorRef<const S>& weights) const {
    const detail::Loops members = member_loops(weights);
    S* const listed = detail::thread_scratch<S, detail::Loops>(members.sizes.count());
    members.for_each_offset([&, next = listed](Index k) mutable { *next++ = weights.data()[k]; });
    return listed;
  }

  /// Hands the rule matrices of groups, if the strides allow it.
  template <Real S>
  bool apply_in_batches(const R& rule, const TensorRef<S>& x, const S* weights) const {
    detail::Loops members =
        weights != nullptr
            ? member_loops(x)
            : detail::loops_over(x.shape(), x.strides(), grouping_.modes(x.order()), true);
    detail::Loops groups = group_loops(x);
    const std::pair<Index, Index> member = members.take_innermost();
    const std::pair<Index, Index> group = groups.take_innermost();
    if (members.sizes.order() > 0 || (member.second != 1 && group.second != 1)) return false;
    const bool as_rows = member.second != 1;
    const auto& down = as_rows ? group : member;
    const auto& across = as_rows ? member : group;
    groups.for_each_offset([&](Index offset) {
      rule.apply_many(MatrixRef<S>{x.data() + offset, down.first, across.first, across.second},
                      as_rows, weights);
    });
    return true;
  }

  /// Calls `visit(span)` on each group: in place if it is contiguous, or else on a copy.
  template <RealElement T, class Visit>
  void for_each_group(const TensorRef<T>& x, Visit visit) const {
    using S = std::remove_const_t<T>;
    detail::Loops members = member_loops(x);
    const Index length = members.sizes.count();
    const std::pair<Index, Index> inner = members.take_innermost();
    const bool contiguous = inner.first == length && inner.second == 1;
    S* const copied = contiguous ? nullptr : detail::thread_scratch<S, Grouped>(length);
    group_loops(x).for_each_offset([&](Index origin) {
      const auto pair_up = [&](auto move) {
        if (contiguous) return;
        members.for_each_offset([&, next = copied](Index offset) mutable {
          T* const line = x.data() + origin + offset;
          for (Index k = 0; k < inner.first; ++k) move(*next++, line[k * inner.second]);
        });
      };
      pair_up([](S& copy, T& entry) { copy = entry; });
      visit(
          std::span<T>(contiguous ? x.data() + origin : copied, static_cast<std::size_t>(length)));
      if constexpr (!std::is_const_v<T>) pair_up([](S& copy, T& entry) { entry = copy; });
    });
  }

  R rule_;
  Grouping grouping_;
};

}  // namespace btd

#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "btd/constraints/any_constraint.hpp"
#include "btd/constraints/norms.hpp"
#include "btd/mpi/gather.hpp"

namespace btd::detail {

/// A constraint on a whole factor, applied to this process's slab of it. Groups that lie within the
/// slab need no other process. For those that span the slabs, a scaling to a norm exchanges one
/// number per group, and any other rule is applied to the gathered groups.
template <Real S>
class SlabConstraint {
 public:
  SlabConstraint(AnyConstraint<S> constraint, const FactorLayout& layout)
      : constraint_(std::move(constraint)),
        slab_(layout.slab),
        traits_(constraint_.traits(layout.whole().shape)) {}

  void apply(const TensorRef<S>& x, const TensorRef<const S>& weights = {}) const {
    if (!slab_.cuts(traits_.coupled)) return constraint_.apply(x, weights);
    if (traits_.scaled_norm > 0 && scale_by_norms(x)) return;
    const Gathered<S> whole(x, slab_);
    if (weights.data() != nullptr) {
      constraint_.apply(whole.view(), Gathered<S>(weights, slab_).view());
    } else {
      constraint_.apply(whole.view());
    }
    copy(whole.view().slice(slab_.mode, slab_.first, x.shape()[slab_.mode]), x);
  }

  [[nodiscard]] bool check(const TensorRef<const S>& x) const {
    if (slab_.cuts(traits_.coupled)) return constraint_.check(Gathered<S>(x, slab_).view());
    return !any_of(slab_.team, !constraint_.check(x));
  }

  [[nodiscard]] ConstraintTraits traits(const Shape& /*own*/) const { return traits_; }
  [[nodiscard]] std::string name() const { return constraint_.name(); }

 private:
  /// A group's norm is the norm of its parts' norms, so the constraint scales these as it would the
  /// parts. False if a group is zero, which no scaling mends.
  [[nodiscard]] bool scale_by_norms(const TensorRef<S>& x) const {
    Shape groups = x.shape();
    Shape members = x.shape();
    for (int d = 0; d < x.order(); ++d) (traits_.coupled.contains(d) ? groups : members)[d] = 1;
    const auto for_each_group = [&](auto visit) {
      Shape position = Shape::filled(x.order(), 0);
      for (bool more = true; more; more = advance(position, groups))
        visit(position, TensorRef<S>(&x(position), members, x.strides()));
    };

    Array<S> own(groups);
    std::vector<S> entries;
    for_each_group([&](const Shape& position, const TensorRef<S>& group) {
      entries.clear();
      for_each_entry(group, [&](S& entry) {
        entries.push_back(entry = std::clamp(entry, static_cast<S>(traits_.bounds.lower),
                                             static_cast<S>(traits_.bounds.upper)));
      });
      own(position) = static_cast<S>(p_norm<S>(entries, traits_.scaled_norm));
    });

    const Slab parts{slab_.team, slab_.mode, slab_.team->rank(), slab_.team->size()};
    const Gathered<S> norms(own.view(), parts);
    const S sign = traits_.bounds.upper > 0 ? 1 : -1;
    copy(norms.view(), norms.view(), sign);
    constraint_.apply(norms.view());
    const TensorRef<S> wanted = norms.view().slice(parts.mode, parts.first);
    bool was_zero = false;
    for_each_group([&](const Shape& position, const TensorRef<S>& group) {
      was_zero = was_zero || (own(position) == 0 && wanted(position) != 0);
      if (own(position) > 0)
        copy(group, group, sign * static_cast<double>(wanted(position)) / own(position));
    });
    // Only a group that is zero in every slab is given a norm that it lacks, so all processes
    // agree.
    return !was_zero;
  }

  AnyConstraint<S> constraint_;
  Slab slab_;
  ConstraintTraits traits_;
};

template <Real S>
AnyConstraint<S> slab_constraint(const AnyConstraint<S>& constraint, const FactorLayout& layout) {
  return SlabConstraint<S>(constraint, layout);
}

}  // namespace btd::detail

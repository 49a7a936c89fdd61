#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "btd/constraints/any_constraint.hpp"
#include "btd/constraints/composition.hpp"
#include "btd/constraints/entrywise.hpp"
#include "btd/core/factor_id.hpp"
#include "btd/objectives/factor_layout.hpp"

namespace btd {

enum class When : std::uint8_t {
  always,
  start,  ///< On the start alone.
  end,    ///< Once the fit without it has converged; the fit then goes on under it.
};

/// A constraint with the factor it is for; without one, it is for every factor.
template <Constraint C>
struct Assigned {
  std::optional<FactorId> factor;
  C constraint;
  When when = When::always;
  /// It holds together with the factor's own constraint, as one for every factor does.
  bool general = !factor;
};

template <Constraint C>
Assigned<C> on(FactorId factor, C constraint, When when = When::always) {
  return {factor, std::move(constraint), when};
}
template <Constraint C>
Assigned<C> on_core(C constraint, When when = When::always) {
  return on(core, std::move(constraint), when);
}
template <Constraint C>
Assigned<C> on_mode(int index, C constraint, When when = When::always) {
  return on(mode(index), std::move(constraint), when);
}
template <Constraint C>
Assigned<C> on_all(C constraint, When when = When::always) {
  return {std::nullopt, std::move(constraint), when};
}

template <class... Entries>
struct ConstraintList {
  std::tuple<Entries...> entries;
};

namespace detail {

/// Two constraints on a factor of this shape, as one.
template <Real S>
AnyConstraint<S> both(const AnyConstraint<S>& first, const AnyConstraint<S>& second,
                      const Shape& shape) {
  const ConstraintTraits a = first.traits(shape);
  const ConstraintTraits b = second.traits(shape);
  if (a.is_box && a.bounds.contains(b.bounds)) return second;
  if (b.is_box && b.bounds.contains(a.bounds)) return first;
  // Clamping keeps a shape such as a single peak, so it follows that, and goes before the rest.
  const bool swapped = a.is_box ? !b.symmetric : b.is_box && a.symmetric;
  return compose(swapped ? second : first, swapped ? first : second);
}

}  // namespace detail

/// The constraints of a fit, gathered at run time. A factor's own constraint holds together with
/// the one for every factor, unless it is `unconstrained`, which exempts the factor.
template <Real S>
class Constraints {
 public:
  using Entry = Assigned<AnyConstraint<S>>;

  template <ConstraintFor<S> C>
  Constraints& add(Assigned<C> entry) {
    for (const Entry& other : entries_) {
      if (other.factor != entry.factor || other.when != entry.when ||
          other.general != entry.general)
        continue;
      detail::refuse(entry.factor ? entry.factor->name() : "every factor", " has two constraints, ",
                     other.constraint.name(), " and ", detail::name_of(entry.constraint),
                     ": give one, or compose them");
    }
    entries_.push_back({entry.factor, std::move(entry.constraint), entry.when, entry.general});
    return *this;
  }

  template <ConstraintFor<S> C>
  Constraints& add(C constraint) {
    return add(on_all(std::move(constraint)));
  }

  template <class... Entries>
  Constraints& add(const ConstraintList<Entries...>& list) {
    std::apply([&](const auto&... entry) { (this->add(entry), ...); }, list.entries);
    return *this;
  }

  Constraints& add(const Constraints& others) {
    for (const Entry& entry : others.entries_) add(entry);
    return *this;
  }

  /// Makes every factor nonnegative as well, whatever its constraint.
  void keep_nonnegative() { nonnegative_ = true; }

  /// For btd/mpi/: how a constraint on a whole factor becomes one on a slab of it.
  using ForSlab = AnyConstraint<S> (*)(const AnyConstraint<S>&, const FactorLayout&);
  void share_by(ForSlab for_slab) { for_slab_ = for_slab; }

  /// A constraint on a whole factor, as this process applies it.
  [[nodiscard]] AnyConstraint<S> in_use(const AnyConstraint<S>& constraint,
                                        const FactorLayout& layout) const {
    return layout.slab.team != nullptr ? for_slab_(constraint, layout) : constraint;
  }

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

  /// All that holds for a factor of this shape at one time.
  [[nodiscard]] std::optional<AnyConstraint<S>> find(FactorId factor, const Shape& shape,
                                                     When when) const {
    const AnyConstraint<S>* own = nullptr;
    const AnyConstraint<S>* general = nullptr;
    for (const Entry& entry : entries_) {
      if (entry.when != when || entry.factor.value_or(factor) != factor) continue;
      (entry.general ? general : own) = &entry.constraint;
    }
    const bool signed_too = nonnegative_ && when == When::always;
    if (own == nullptr && general == nullptr)
      return signed_too ? std::optional<AnyConstraint<S>>(nonnegative) : std::nullopt;
    try {
      const ConstraintTraits traits = (own != nullptr ? own : general)->traits(shape);
      AnyConstraint<S> found = own != nullptr ? *own : *general;
      if (own != nullptr && general != nullptr && !traits.allows_anything())
        found = detail::both(*general, *own, shape);
      return signed_too ? detail::both<S>(nonnegative, found, shape) : found;
    } catch (const InvalidArgument& cause) {
      detail::refuse("for ", factor, ": ", cause.what());
    }
  }

 private:
  std::vector<Entry> entries_;
  ForSlab for_slab_ = nullptr;
  bool nonnegative_ = false;
};

/// A constraint for every factor, one assigned to a factor, or a collection of these.
template <class T, class S>
concept ConstraintSpec = requires(Constraints<S>& all, const T& spec) { all.add(spec); };

/// Several constraints: btd::constraints(btd::nonnegative, btd::on_mode(0,
/// btd::simplex(btd::rows))).
template <class... Entries>
  requires((ConstraintSpec<Entries, double> || ConstraintSpec<Entries, float>) && ...)
ConstraintList<Entries...> constraints(Entries... entries) {
  return {{std::move(entries)...}};
}

}  // namespace btd

#pragma once

#include <concepts>
#include <string>

#include "btd/core/shape.hpp"

namespace btd {

/// Which entries of a factor a rule treats as one vector.
class Grouping {
 public:
  /// A group runs along `modes`.
  static constexpr Grouping along(ModeSet modes) { return {modes, false}; }
  /// A group is what remains once the index of each of `modes` is fixed.
  static constexpr Grouping fixing(ModeSet modes) { return {modes, true}; }

  /// These groups, each measured by its mean over the fibres along `modes`.
  [[nodiscard]] constexpr Grouping averaged_along(ModeSet modes) const {
    Grouping grouping = *this;
    grouping.averaged_ = modes;
    return grouping;
  }

  /// The modes that a group runs along, in a tensor of this order.
  [[nodiscard]] ModeSet modes(int order) const {
    const ModeSet existing = ModeSet::all(order);
    const ModeSet missing = (modes_ | averaged_) - existing;
    if (!missing.empty()) {
      detail::refuse(name(), " names mode ", missing, ", but the factor has modes 0 to ",
                     order - 1);
    }
    const ModeSet result = fixed_ ? existing - modes_ : modes_;
    if (!(averaged_ - result).empty()) {
      detail::refuse(name(), ": the fibres must lie inside the groups that average them");
    }
    return result;
  }

  /// The modes of the fibres that a group is averaged over; empty if it is not.
  [[nodiscard]] constexpr ModeSet averaged() const { return averaged_; }

  [[nodiscard]] std::string name() const {
    std::string groups = detail::text(fixed_ ? "slices(" : "fibres(", modes_, ")");
    if (fixed_ && modes_.empty()) groups = "whole";
    if (fixed_ && modes_ == ModeSet{0}) groups = "rows";
    if (!fixed_ && modes_ == ModeSet{0}) groups = "columns";
    if (averaged_.empty()) return groups;
    return detail::text("average(fibres(", averaged_, "), ", groups, ")");
  }

 private:
  constexpr Grouping(ModeSet modes, bool fixed) : modes_(modes), fixed_(fixed) {}

  ModeSet modes_;
  ModeSet averaged_;
  bool fixed_;
};

/// fibres(2) groups X[i, j, :], and fibres(1, 2) groups X[i, :, :].
template <std::same_as<int>... Modes>
constexpr Grouping fibres(int first, Modes... rest) {
  return Grouping::along({first, rest...});
}

/// slices(0) groups X[i, :, :], and slices(0, 1) groups X[i, j, :].
template <std::same_as<int>... Modes>
constexpr Grouping slices(int first, Modes... rest) {
  return Grouping::fixing({first, rest...});
}

// In a namespace of their own, so that -Wshadow leaves variables with these names alone.
namespace groupings {
inline constexpr Grouping whole = Grouping::fixing({});
inline constexpr Grouping rows = slices(0);
inline constexpr Grouping columns = fibres(0);
}  // namespace groupings
using namespace groupings;

/// Each of `groups`, measured by the mean over its fibres along `mode`: a simplex on
/// average_of_fibres(2) is the talk's (1/J) sum_jk B[r, j, k] = 1.
constexpr Grouping average_of_fibres(int mode, Grouping groups = rows) {
  return groups.averaged_along({mode});
}

}  // namespace btd

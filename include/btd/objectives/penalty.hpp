#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "btd/core/factor_id.hpp"
#include "btd/core/shape.hpp"

namespace btd {

/// A term of the objective that depends on one factor. Its weight has no unit.
class Penalty {
 public:
  enum class Kind : std::uint8_t { l1, ridge, smoothness, entropy, volume };

  Penalty(Kind kind, double weight, ModeSet modes = {})
      : kind_(kind), weight_(weight), modes_(modes) {
    if (!std::isfinite(weight) || (weight < 0 && grows_with_size())) {
      detail::refuse("the weight of ", name(), " must be finite",
                     grows_with_size() ? ", and 0 or more" : "");
    }
  }

  [[nodiscard]] Kind kind() const { return kind_; }
  /// Whether it is a sum over the entries, so that processes can share the factor.
  [[nodiscard]] bool is_entrywise() const { return kind_ == Kind::ridge || kind_ == Kind::l1; }

  [[nodiscard]] double weight() const { return weight_; }
  /// Of smoothness; empty for every mode but the components'.
  [[nodiscard]] ModeSet modes() const { return modes_; }
  /// The others depend only on the shape of each component.
  [[nodiscard]] bool grows_with_size() const { return kind_ < Kind::entropy; }

  [[nodiscard]] std::string name() const {
    constexpr std::array names{"l1", "ridge", "smoothness", "entropy", "volume"};
    const std::string call =
        detail::text(detail::at(names, static_cast<Index>(kind_)), "(", weight_, ")");
    return modes_.empty() ? call : detail::text(call, " along ", modes_);
  }

 private:
  Kind kind_;
  double weight_;
  ModeSet modes_;
};

/// Zeroes the entries below about this share of the typical one.
inline Penalty l1_penalty(double weight) { return {Penalty::Kind::l1, weight}; }
/// Shrinks each term by about this share.
inline Penalty ridge_penalty(double weight) { return {Penalty::Kind::ridge, weight}; }
/// Smooths over about sqrt(weight) of the length of each of the factor's `modes`.
inline Penalty smoothness_penalty(double weight, ModeSet modes = {}) {
  return {Penalty::Kind::smoothness, weight, modes};
}
/// A positive weight concentrates each component, or each row on a simplex; a negative one spreads
/// it.
inline Penalty entropy_penalty(double weight) { return {Penalty::Kind::entropy, weight}; }
/// A positive weight draws the components together, and a negative one drives them apart.
inline Penalty volume_penalty(double weight) { return {Penalty::Kind::volume, weight}; }

struct FactorPenalty {
  FactorId factor;
  Penalty penalty;
};

namespace detail {

/// Tells one list of penalties from another.
inline std::string describe(const std::vector<FactorPenalty>& penalties) {
  std::string listed;
  for (const auto& [factor, penalty] : penalties) listed += factor.name() + penalty.name();
  return listed;
}

}  // namespace detail
}  // namespace btd

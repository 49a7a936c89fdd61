#pragma once

#include <ostream>
#include <string>

#include "btd/core/error.hpp"

namespace btd {

/// Names a factor of a model: `btd::core` or `btd::mode(d)`.
class FactorId {
 public:
  /// The core.
  constexpr FactorId() = default;

  constexpr explicit FactorId(int mode) : mode_(mode) {
    if (mode < 0) detail::refuse("mode(", mode, ") does not exist: modes count from 0");
  }

  [[nodiscard]] constexpr bool is_core() const { return mode_ < 0; }
  [[nodiscard]] constexpr int mode() const { return mode_; }

  /// "core" or "mode0", "mode1", ...: as on the command line and in file names.
  [[nodiscard]] std::string name() const {
    return is_core() ? "core" : detail::text("mode", mode_);
  }

  friend constexpr bool operator==(FactorId, FactorId) = default;
  friend std::ostream& operator<<(std::ostream& out, FactorId id) { return out << id.name(); }

 private:
  int mode_ = -1;
};

inline constexpr FactorId core{};

/// The matrix that multiplies mode `index`.
constexpr FactorId mode(int index) { return FactorId(index); }

}  // namespace btd

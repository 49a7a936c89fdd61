#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "btd/core/factor_id.hpp"

namespace btd::cli {

/// Code that differs by model switches on this, so the compiler lists what a new model needs.
enum class ModelKind : std::uint8_t { tucker1, cp, tucker };

inline std::vector<FactorId> with_matrices(std::vector<FactorId> factors, int count) {
  for (int d = 0; d < count; ++d) factors.push_back(mode(d));
  return factors;
}

struct ModelChoice {
  std::string_view name;
  ModelKind kind;
  std::string_view title;
  /// The model's factors, for data of this order.
  std::vector<FactorId> (*factor_ids)(int order);
};

/// The first is the default.
inline constexpr std::array models{
    ModelChoice{"tucker1", ModelKind::tucker1, "Tucker-1",
                [](int /*order*/) { return with_matrices({core}, 1); }},
    ModelChoice{"cp", ModelKind::cp, "CP", [](int order) { return with_matrices({}, order); }},
    ModelChoice{"tucker", ModelKind::tucker, "Tucker",
                [](int order) { return with_matrices({core}, order); }},
};

}  // namespace btd::cli

#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "btd/core/factor_id.hpp"

namespace btd::cli {

/// Code that differs by model switches on this, so the compiler lists what a new model needs.
enum class ModelKind : std::uint8_t { tucker1 };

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
                [](int /*order*/) { return std::vector{core, mode(0)}; }},
};

}  // namespace btd::cli

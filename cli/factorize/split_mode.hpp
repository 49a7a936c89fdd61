#pragma once

#include "btd/objectives/penalty.hpp"
#include "factorize/settings.hpp"

namespace btd::cli {

/// The mode along which several processes share data of this shape: --split-mode, or else the one
/// that leaves them least to exchange, of those whose factor's penalties allow it.
int choose_split_mode(const FactorizeSettings& settings,
                      const std::vector<FactorPenalty>& penalties, const Shape& shape,
                      int processes);

}  // namespace btd::cli

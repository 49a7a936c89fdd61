#pragma once

#include "factorize/settings.hpp"

namespace btd::cli {

/// The mode along which several processes share data of this shape: --split-mode, or else the one
/// that leaves them least to exchange.
int choose_split_mode(const FactorizeSettings& settings, const Shape& shape, int processes);

}  // namespace btd::cli

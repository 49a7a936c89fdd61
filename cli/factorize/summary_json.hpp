#pragma once

#include <nlohmann/json_fwd.hpp>

#include "factorize/run.hpp"

namespace btd::cli {

/// The contents of summary.json. Scripts rely on these names: add to them, but change none.
nlohmann::ordered_json summary_json(const FactorizeRun& run);

}  // namespace btd::cli

#pragma once

#include "factorize/run.hpp"
#include "report/markup.hpp"

namespace btd::cli {

/// The error curves behind a detected rank; nothing if the rank was given.
report::Markup rank_section(const FactorizeRun& run);

/// Where the error lies, and how well other starts and fits agree with this one.
report::Markup trust_section(const FactorizeRun& run);

}  // namespace btd::cli

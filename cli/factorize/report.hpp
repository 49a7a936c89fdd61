#pragma once

#include <string>

#include "factorize/run.hpp"

namespace btd::cli {

/// The contents of report.html.
std::string report_page(const FactorizeRun& run);

}  // namespace btd::cli

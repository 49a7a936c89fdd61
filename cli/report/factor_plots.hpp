#pragma once

// Chooses plots that suit a factor's shape. However large the factor, they take a few megabytes at
// most.

#include <string>

#include "factor.hpp"
#include "report/markup.hpp"

namespace btd::cli::report {

/// A mode's matrix, which has a row per `row_name` (such as "sample") and a column per
/// `component_name` (such as "Source").
Markup matrix_plots(const Factor& matrix, const std::string& row_name,
                    const std::string& component_name);

/// A mode's matrix, as a curve per component along that mode.
Markup column_plots(const Factor& matrix, const std::string& component_name);

/// Each slice of a core along mode 0, as curves or images.
Markup slice_plots(const Factor& core_factor, const std::string& component_name);

}  // namespace btd::cli::report

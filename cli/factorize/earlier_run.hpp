#pragma once

// What --project and --compare take from the results of an earlier run.

#include <filesystem>
#include <string>
#include <vector>

#include "btd/models/ranks.hpp"
#include "factorize/settings.hpp"

namespace btd::cli {

/// Takes the model, the ranks and, unless the settings have their own, the constraints, objective
/// and penalties of the run in `folder`, and freezes all of its factors but mode0.
void adopt_earlier_fit(const std::filesystem::path& folder, const Shape& data_shape,
                       const std::vector<std::string>& column_names, FactorizeSettings& settings);

/// The factors in `folder`, which must be those of this model for data of this shape.
std::vector<Given> read_comparable_fit(const std::filesystem::path& folder, const Shape& data_shape,
                                       const ModelChoice& model);

}  // namespace btd::cli

#pragma once

// Factors' values that come from files: --freeze, --start-from, --project and --compare.

#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "btd/models/ranks.hpp"
#include "factorize/settings.hpp"

namespace btd::cli {

Array<double> read_as_double(const std::filesystem::path& npy_file);

/// `core=FILE` or `modeN=FILE`, as given to `option`.
GivenFile parse_given(std::string_view text, std::string_view option, bool frozen);

std::vector<Given> read_given(std::span<const GivenFile> files);

/// Adds the factors of `started_from` that are not given already, and takes their ranks unless
/// these are stated.
void add_saved_start(const std::filesystem::path& started_from, std::vector<Given>& given,
                     std::optional<Ranks>& ranks);

/// Takes the model, the ranks and, unless the settings have their own, the constraints, objective
/// and penalties of the run in `folder`, and freezes all of its factors but mode0.
void adopt_earlier_fit(const std::filesystem::path& folder, const Shape& data_shape,
                       const std::vector<std::string>& column_names, FactorizeSettings& settings);

/// The factors in `folder`, which must be those of this model for data of this shape.
std::vector<Given> read_comparable_fit(const std::filesystem::path& folder, const Shape& data_shape,
                                       const ModelChoice& model);

}  // namespace btd::cli

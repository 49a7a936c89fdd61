#pragma once

// Factors' values that come from files: --freeze and --start-from.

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

/// Adds the factors of `start_from` that are not given already, and takes their ranks unless
/// these are stated.
void add_saved_start(const std::filesystem::path& start_from, std::vector<Given>& given,
                     std::optional<Ranks>& ranks);

}  // namespace btd::cli

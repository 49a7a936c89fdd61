#pragma once

#include "input/counts.hpp"
#include "spatial/settings.hpp"

namespace btd::cli {

/// Names the genes and locations from the files that the settings give, or else from those beside a
/// Matrix Market `matrix`. Adds each file that it reads to `inputs`.
void add_name_files(const std::filesystem::path& matrix, const SpatialSettings& settings,
                    Counts& counts, std::vector<std::filesystem::path>& inputs);

}  // namespace btd::cli

#pragma once

#include <span>
#include <string>
#include <vector>

#include "btd/stats/statistic.hpp"

namespace btd::cli {

/// The columns that the `--stat` arguments ask for. Some names give a column for each factor.
std::vector<Statistic> resolve_statistics(std::span<const std::string> names,
                                          std::span<const FactorId> factors);

std::string statistic_help();

}  // namespace btd::cli

#include "factorize/statistics.hpp"

#include <array>

#include "parsing.hpp"

namespace btd::cli {
namespace {

/// One of the two functions is set.
struct StatisticRow {
  std::string_view name;
  Statistic (*of_fit)();
  Statistic (*of_factor)(FactorId);
  std::string_view help;
};

constexpr std::array<StatisticRow, 7> statistic_table{{
    {"objective_ratio", stat::objective_ratio, nullptr, "The previous objective over this one"},
    {"gradient_norm", stat::gradient_norm, nullptr, "The norm of the objective's gradient"},
    {"normal_cone_distance", stat::normal_cone_distance, nullptr, "0 at a stationary point"},
    {"iterate_difference", stat::iterate_difference, nullptr, "The factors' relative change"},
    {"step_size", nullptr, stat::step_size, "Each factor's mean step size"},
    {"lipschitz_constant", nullptr, stat::lipschitz_constant, "Each factor's Lipschitz constant"},
    {"factor_norm", nullptr, stat::factor_norm, "Each factor's norm"},
}};

}  // namespace

std::vector<Statistic> resolve_statistics(std::span<const std::string> names,
                                          std::span<const FactorId> factors) {
  std::vector<Statistic> statistics;
  for (const auto& name : names) {
    const StatisticRow& row = row_named(statistic_table, name, "--stat");
    if (row.of_fit != nullptr) {
      statistics.push_back(row.of_fit());
    } else {
      for (const FactorId factor : factors) statistics.push_back(row.of_factor(factor));
    }
  }
  return statistics;
}

std::string statistic_help() {
  std::string help = "Statistics:\n";
  for (const auto& row : statistic_table) help += help_row(row.name, row.help);
  return help;
}

}  // namespace btd::cli

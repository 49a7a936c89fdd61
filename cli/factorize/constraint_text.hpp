#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "btd/constraints/grouping.hpp"
#include "btd/core/factor_id.hpp"

namespace btd::cli {

/// The parts of `[core=|modeN=]RULE[(ARGUMENTS)][:GROUPING]`.
struct ConstraintText {
  std::optional<FactorId> factor;
  std::string rule;
  std::vector<double> arguments;
  std::optional<Grouping> grouping;
};

/// Throws UsageError if `text` does not follow the grammar. The rule is not looked up.
ConstraintText parse_constraint(std::string_view text);

/// A line of help for each grouping.
std::string grouping_help();

}  // namespace btd::cli

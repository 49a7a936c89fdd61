#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "btd/constraints/grouping.hpp"
#include "btd/solve/constraints.hpp"

namespace btd::cli {

/// The parts of `RULE[(ARGUMENTS)][:GROUPING]`.
struct RuleText {
  std::string name;
  std::optional<std::string> arguments;
  std::optional<Grouping> grouping;
};

/// The parts of `[core=|modeN=]RULE[+RULE]...[@start|@end]`.
struct ConstraintText {
  std::optional<FactorId> factor;
  std::vector<RuleText> rules;
  When when = When::always;
};

/// Throws UsageError if `text` does not follow the grammar. The rules are not looked up.
ConstraintText parse_constraint(std::string_view text);

/// A line of help for each grouping.
std::string grouping_help();

}  // namespace btd::cli

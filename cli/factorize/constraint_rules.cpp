#include "factorize/constraint_rules.hpp"

#include <algorithm>
#include <array>

#include "btd/constraints/entrywise.hpp"
#include "btd/constraints/simplex.hpp"
#include "factorize/constraint_text.hpp"
#include "parsing.hpp"

namespace btd::cli {
namespace {

using Numbers = std::span<const double>;

struct RuleRow {
  std::string_view name;
  std::string_view parameters;  ///< As the help shows them.
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  bool grouped;
  DualConstraint (*make)(Numbers, Grouping);
  std::string_view help;

  [[nodiscard]] std::string usage() const {
    return std::string(name).append(parameters).append(grouped ? "[:GROUPING]" : "");
  }
};

constexpr std::array rule_table{
    RuleRow{"none", "", 0, 0, false,
            [](Numbers, Grouping) -> DualConstraint { return unconstrained; }, "Any values"},
    RuleRow{"nonnegative", "", 0, 0, false,
            [](Numbers, Grouping) -> DualConstraint { return nonnegative; }, "x >= 0"},
    RuleRow{"interval", "(LOW,HIGH)", 2, 2, false,
            [](Numbers x, Grouping) -> DualConstraint { return interval(x[0], x[1]); },
            "LOW <= x <= HIGH; either may be infinite (inf)"},
    RuleRow{
        "simplex", "[(SUM)]", 0, 1, true,
        [](Numbers x, Grouping g) -> DualConstraint { return simplex(g, x.empty() ? 1 : x[0]); },
        "x >= 0, and each group adds up to SUM (default 1)"},
};

DualConstraint make_constraint(const ConstraintText& parts, FactorId factor, int order) {
  const RuleRow& row = row_named(rule_table, parts.rule, "the rule");
  const std::size_t count = parts.arguments.size();
  if (count < row.fewest_arguments || count > row.most_arguments ||
      (parts.grouping && !row.grouped)) {
    throw UsageError("the rule is written " + row.usage());
  }
  const Grouping natural = factor.is_core() ? fibres(order - 1) : rows;
  return row.make(parts.arguments, parts.grouping.value_or(natural));
}

/// The library would refuse such a grouping too, but without saying for which factor.
void require_modes(Grouping grouping, FactorId factor, int order) {
  try {
    std::ignore = grouping.modes(factor.is_core() ? order : 2);
  } catch (const InvalidArgument& cause) {
    throw UsageError("for " + factor.name() + ": " + cause.what());
  }
}

/// Gathers the constraints one argument at a time.
class Assignment {
 public:
  Assignment(std::span<const FactorId> factors, int order) : order_(order) {
    for (const FactorId factor : factors) constraints_.push_back({factor, unconstrained});
  }

  void add(const ConstraintText& parts) {
    if (parts.factor) require_factor(*parts.factor);
    if (is_named(parts.factor)) {
      throw UsageError((parts.factor ? parts.factor->name() : "every factor") +
                       " has a constraint already; give only one");
    }
    for (auto& [factor, constraint] : constraints_) {
      // Made even where it is overridden, so that a misspelt rule never passes unseen.
      const DualConstraint made = make_constraint(parts, factor, order_);
      if (parts.factor ? parts.factor != factor : is_named(factor)) continue;
      if (parts.grouping) require_modes(*parts.grouping, factor, order_);
      constraint = made;
    }
    named_.push_back(parts.factor);
  }

  [[nodiscard]] const std::vector<FactorConstraint>& constraints() const { return constraints_; }

 private:
  [[nodiscard]] bool is_named(std::optional<FactorId> factor) const {
    return std::ranges::find(named_, factor) != named_.end();
  }

  void require_factor(FactorId factor) const {
    std::vector<std::string> names;
    for (const auto& entry : constraints_) {
      if (entry.factor == factor) return;
      names.push_back(entry.factor.name());
    }
    reject("the factor", factor.name(), "one of this model's: " + joined(names, ", "));
  }

  int order_;
  std::vector<FactorConstraint> constraints_;
  std::vector<std::optional<FactorId>> named_;  ///< Empty for an argument that names no factor.
};

}  // namespace

std::vector<FactorConstraint> resolve_constraints(std::span<const std::string> arguments,
                                                  std::span<const FactorId> factors, int order) {
  Assignment assignment(factors, order);
  // Those that name a factor go first, so that the order of the arguments has no effect.
  std::vector<std::string> ordered(arguments.begin(), arguments.end());
  std::ranges::partition(
      ordered, [](const std::string& text) { return text.find('=') != std::string::npos; });
  for (const auto& argument : ordered) {
    try {
      assignment.add(parse_constraint(argument));
    } catch (const InvalidArgument& cause) {
      throw UsageError("--constraint " + argument + ": " + cause.what());
    }
  }
  return assignment.constraints();
}

std::string constraint_help() {
  std::string help = "A constraint is [core=|modeN=]RULE. With no factor named, it is for all.\n";
  for (const auto& row : rule_table) help += help_row(row.usage(), row.help);
  return help +
         "\nGroupings (default: a matrix's rows, and the core's fibres along its last mode):\n" +
         grouping_help();
}

}  // namespace btd::cli

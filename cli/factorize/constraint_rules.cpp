#include "factorize/constraint_rules.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "btd/constraints/all.hpp"
#include "factorize/constraint_text.hpp"
#include "factorize/given_files.hpp"
#include "parsing.hpp"

namespace btd::cli {
namespace {

/// A constraint in both precisions.
struct Dual {
  template <ConstraintFor<double> C>
  Dual(const C& constraint) : narrow(constraint), wide(constraint) {}
  Dual(AnyConstraint<float> in_float, AnyConstraint<double> in_double)
      : narrow(std::move(in_float)), wide(std::move(in_double)) {}

  AnyConstraint<float> narrow;
  AnyConstraint<double> wide;
};

/// A rule as it was written, with its grouping filled in.
struct Call {
  std::optional<std::string> arguments;
  Grouping groups;

  /// Argument k, or 1 if it was left out.
  template <class Number = double>
  [[nodiscard]] Number number(std::size_t k) const {
    const auto pieces = arguments ? split(*arguments, ',') : std::vector<std::string>();
    return k < pieces.size() ? parse_number<Number>(pieces[k], "an argument") : 1;
  }
};

/// What a rule is for when no grouping is written.
enum class Natural : std::uint8_t {
  no_grouping,
  mixtures,    ///< A matrix's rows, and the core's fibres along its last mode.
  curves,      ///< A matrix's columns, and the core's fibres along its last mode.
  components,  ///< A matrix's columns, and the core's slices along mode 0.
};

Grouping natural_grouping(Natural natural, FactorId factor, int order) {
  if (factor.is_core()) return natural == Natural::components ? rows : fibres(order - 1);
  return natural == Natural::mixtures ? rows : columns;
}

Dual equations_in_file(const Call& call) {
  const Array<double> table = read_as_double(call.arguments.value_or(""));
  if (table.order() != 2 || table.shape()[1] < 2) {
    throw UsageError("the file must hold a matrix [C d], with a row for each equation");
  }
  const Index length = table.shape()[1] - 1;
  return linear_equality(call.groups, table.view().slice(1, 0, length),
                         table.view().slice(1, length));
}

struct RuleRow {
  std::string_view name;
  std::string_view parameters;  ///< As the help shows them.
  std::size_t fewest_arguments;
  std::size_t most_arguments;
  Natural natural;
  Dual (*make)(const Call&);
  std::string_view help;

  [[nodiscard]] std::string usage() const { return std::string(name).append(parameters); }
};

template <auto Make>
Dual with_number(const Call& call) {
  return Make(call.groups, call.number(0));
}

template <auto Make>
Dual with_grouping(const Call& call) {
  return Make(call.groups);
}

constexpr std::size_t any_number = 1000;  // A file's name may hold commas.

constexpr std::array rule_table{
    RuleRow{"none", "", 0, 0, Natural::no_grouping,
            [](const Call&) -> Dual { return unconstrained; }, "Any values"},
    RuleRow{"nonnegative", "", 0, 0, Natural::no_grouping,
            [](const Call&) -> Dual { return nonnegative; }, "x >= 0"},
    RuleRow{"interval", "(LOW,HIGH)", 2, 2, Natural::no_grouping,
            [](const Call& call) -> Dual { return interval(call.number(0), call.number(1)); },
            "LOW <= x <= HIGH; either may be infinite (inf)"},
    RuleRow{"binary", "", 0, 0, Natural::no_grouping, [](const Call&) -> Dual { return binary; },
            "x is 0 or 1"},
    RuleRow{"simplex", "[(SUM)]", 0, 1, Natural::mixtures, with_number<simplex>,
            "x >= 0, and each group adds up to SUM (default 1)"},
    RuleRow{"k_sparse", "(K)", 1, 1, Natural::mixtures,
            [](const Call& call) -> Dual { return k_sparse(call.groups, call.number<Index>(0)); },
            "At most K entries of each group are not zero"},
    RuleRow{"linear_equality", "(FILE)", 1, any_number, Natural::mixtures, equations_in_file,
            "C x = d, for the matrix [C d] in a .npy file"},
    RuleRow{"increasing", "", 0, 0, Natural::curves, with_grouping<increasing>,
            "Each group never falls"},
    RuleRow{"decreasing", "", 0, 0, Natural::curves, with_grouping<decreasing>,
            "Each group never rises"},
    RuleRow{"unimodal", "", 0, 0, Natural::curves, with_grouping<unimodal>,
            "Each group has one peak"},
    RuleRow{"l1_ball", "[(R)]", 0, 1, Natural::components, with_number<l1_ball>,
            "|x|_1 <= R (default 1)"},
    RuleRow{"l2_ball", "[(R)]", 0, 1, Natural::components, with_number<l2_ball>, "|x|_2 <= R"},
    RuleRow{"linf_ball", "[(R)]", 0, 1, Natural::components, with_number<linf_ball>,
            "max |x| <= R"},
    RuleRow{"l1_sphere", "[(R)]", 0, 1, Natural::components, with_number<l1_sphere>, "|x|_1 = R"},
    RuleRow{"l2_sphere", "[(R)]", 0, 1, Natural::components, with_number<l2_sphere>, "|x|_2 = R"},
    RuleRow{"linf_sphere", "[(R)]", 0, 1, Natural::components, with_number<linf_sphere>,
            "max |x| = R"},
    RuleRow{"scaled", "(P[,R])", 1, 2, Natural::components,
            [](const Call& call) -> Dual {
              return scaled(call.groups, call.number(0), call.number(1));
            },
            "|x|_P = R, by scaling each group"},
    RuleRow{"orthonormal", "", 0, 0, Natural::components, with_grouping<orthonormal>,
            "The groups have length 1 and are at right angles"},
};

Dual make_rule(const RuleText& rule, FactorId factor, int order) {
  const RuleRow& row = row_named(rule_table, rule.name, "the rule");
  const std::size_t count = rule.arguments ? split(*rule.arguments, ',').size() : 0;
  if (count < row.fewest_arguments || count > row.most_arguments) {
    throw UsageError("the rule is written " + row.usage());
  }
  if (rule.grouping && row.natural == Natural::no_grouping) {
    throw UsageError(rule.name + " is for single entries, so it takes no grouping");
  }
  return row.make(
      {rule.arguments, rule.grouping.value_or(natural_grouping(row.natural, factor, order))});
}

Dual make_constraint(const ConstraintText& text, FactorId factor, int order) {
  std::vector<AnyConstraint<float>> narrow;
  std::vector<AnyConstraint<double>> wide;
  for (const RuleText& rule : text.rules) {
    const Dual made = make_rule(rule, factor, order);
    narrow.push_back(made.narrow);
    wide.push_back(made.wide);
  }
  return wide.size() == 1 ? Dual(narrow.front(), wide.front())
                          : Dual(compose(narrow), compose(wide));
}

/// The rules of mode 0 that mean something for each sample alone.
std::vector<RuleText> within_samples(const std::vector<RuleText>& rules) {
  std::vector<RuleText> kept;
  for (const RuleText& rule : rules) {
    const Natural natural = row_named(rule_table, rule.name, "the rule").natural;
    const Grouping groups = rule.grouping.value_or(natural_grouping(natural, mode(0), 2));
    if (natural == Natural::no_grouping ||
        (!groups.modes(2).contains(0) && rule.name != "orthonormal")) {
      kept.push_back(rule);
    } else if (rule.name == "simplex") {
      kept.push_back({"nonnegative", {}, {}});
    }
  }
  return kept;
}

}  // namespace

DualConstraints resolve_constraints(std::span<const std::string> arguments,
                                    std::span<const FactorId> factors, int order, bool inherited) {
  DualConstraints resolved;
  std::vector<std::pair<std::optional<FactorId>, When>> seen;
  for (const auto& argument : arguments) {
    try {
      ConstraintText text = parse_constraint(argument);
      if (inherited && text.factor.value_or(mode(0)) != mode(0)) continue;
      if (inherited) text.rules = within_samples(text.rules);
      if (text.rules.empty()) continue;
      if (text.factor) require_factor(*text.factor, factors);
      if (std::ranges::contains(seen, std::pair(text.factor, text.when))) {
        throw UsageError((text.factor ? text.factor->name() : "every factor") +
                         " has a constraint already; join the two with +");
      }
      seen.emplace_back(text.factor, text.when);
      // A rule's natural grouping depends on the factor, so each factor gets its own copy.
      for (const FactorId factor : factors) {
        if (text.factor && text.factor != factor) continue;
        const Dual made = make_constraint(text, factor, order);
        const auto add = [&]<Real S>(const AnyConstraint<S>& constraint) {
          std::get<Constraints<S>>(resolved.both)
              .add(Assigned<AnyConstraint<S>>{factor, constraint, text.when, !text.factor});
        };
        add(made.narrow);
        add(made.wide);
      }
    } catch (const InvalidArgument& cause) {
      throw UsageError("--constraint " + argument + ": " + cause.what());
    }
  }
  return resolved;
}

std::string constraint_help() {
  std::string help =
      "A constraint is [core=|modeN=]RULE[:GROUPING][+RULE[:GROUPING]]...[@start|@end].\n"
      "With no factor named, it is for all but those given the rule none.\n";
  for (const auto& row : rule_table) help += help_row(row.usage(), row.help);
  return help +
         "\nGroupings (default: a matrix's rows for simplex, k_sparse and linear_equality, and "
         "else its\n"
         "columns; the core's slices for norms and orthonormal, and else its fibres along the last "
         "mode):\n" +
         grouping_help();
}

}  // namespace btd::cli

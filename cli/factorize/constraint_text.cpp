#include "factorize/constraint_text.hpp"

#include <array>
#include <utility>

#include "parsing.hpp"

namespace btd::cli {
namespace {

struct GroupingRow {
  std::string_view name;
  bool takes_modes;
  Grouping (*make)(ModeSet);
  std::string_view help;
};

constexpr std::array grouping_table{
    GroupingRow{"rows", false, [](ModeSet) { return rows; }, "X[i, ...] for each i"},
    GroupingRow{"columns", false, [](ModeSet) { return columns; }, "X[:, j, ...] for each j, ..."},
    GroupingRow{"whole", false, [](ModeSet) { return whole; }, "The factor as one vector"},
    GroupingRow{"fibres", true, Grouping::along, "Along these modes: fibres:2 is X[i, j, :]"},
    GroupingRow{"slices", true, Grouping::fixing, "Fixing these modes: slices:1 is X[:, j, :]"},
    GroupingRow{"average", true, [](ModeSet modes) { return rows.averaged_along(modes); },
                "Each X[i, ...], by the mean of its fibres along these modes"},
};

/// The text before the first `separator`, and the text after it if there is one.
std::pair<std::string_view, std::optional<std::string_view>> cut(std::string_view text,
                                                                 char separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) return {trimmed(text), std::nullopt};
  return {trimmed(text.substr(0, at)), trimmed(text.substr(at + 1))};
}

FactorId parse_factor(std::string_view text) {
  constexpr std::string_view prefix = "mode";
  if (text == "core") return core;
  if (!text.starts_with(prefix)) reject("the factor", text, "core, mode0, mode1, ...");
  return mode(parse_nonnegative<int>(text.substr(prefix.size()), "the factor's mode"));
}

Grouping parse_grouping(std::string_view text) {
  const auto [name, listed] = cut(text, ':');
  const GroupingRow& row = row_named(grouping_table, name, "the grouping");
  if (row.takes_modes != listed.has_value()) {
    reject("the grouping", text, std::string(name) + (row.takes_modes ? ":MODES" : " alone"));
  }
  ModeSet modes;
  if (listed) {
    for (const int index : parse_list<int>(*listed, "a mode")) modes.insert(index);
  }
  return row.make(modes);
}

}  // namespace

ConstraintText parse_constraint(std::string_view text) {
  ConstraintText parts;
  const auto [factor, after_factor] = cut(text, '=');
  if (after_factor) parts.factor = parse_factor(factor);

  const auto [call, grouping] = cut(after_factor.value_or(text), ':');
  if (grouping) parts.grouping = parse_grouping(*grouping);

  const auto [rule, arguments] = cut(call, '(');
  parts.rule = rule;
  if (arguments) {
    if (!arguments->ends_with(')')) reject("the rule", call, "RULE or RULE(ARGUMENTS)");
    parts.arguments =
        parse_list<double>(arguments->substr(0, arguments->size() - 1), "an argument");
  }
  return parts;
}

std::string grouping_help() {
  std::string help;
  for (const auto& row : grouping_table) {
    help += help_row(std::string(row.name) + (row.takes_modes ? ":MODES" : ""), row.help);
  }
  return help;
}

}  // namespace btd::cli

#pragma once

// Turns the words of a command line into values. `what` names the word's role in a UsageError.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <concepts>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "btd/core/factor_id.hpp"
#include "btd/core/shape.hpp"
#include "text.hpp"
#include "usage_error.hpp"

namespace btd::cli {

[[noreturn]] inline void reject(std::string_view what, std::string_view text,
                                std::string_view rule) {
  throw UsageError(std::string(what) + " is '" + std::string(text) + "', but must be " +
                   std::string(rule));
}

template <class Number>
Number parse_number(std::string_view text, std::string_view what) {
  Number value{};
  const char* const last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value);
  if (error == std::errc::result_out_of_range) reject(what, text, "of a size that btd can hold");
  if (error != std::errc{} || end != last) {
    reject(what, text, std::integral<Number> ? "a whole number" : "a number");
  }
  return value;
}

template <class Number>
Number parse_nonnegative(std::string_view text, std::string_view what) {
  if (!text.starts_with('-')) {
    const auto value = parse_number<Number>(text, what);
    if (!std::isnan(value)) return value;
  }
  reject(what, text, "0 or more");
}

/// Numbers with commas between them.
template <class Number>
std::vector<Number> parse_list(std::string_view text, std::string_view what) {
  std::vector<Number> values;
  for (const auto& piece : split(text, ',')) values.push_back(parse_number<Number>(piece, what));
  return values;
}

/// The text before the first `separator` outside parentheses, and the text after it if there is
/// one.
inline std::pair<std::string_view, std::optional<std::string_view>> cut(std::string_view text,
                                                                        char separator) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (depth == 0 && text[at] == separator)
      return {trimmed(text.substr(0, at)), trimmed(text.substr(at + 1))};
    if (text[at] == '(') ++depth;
    if (text[at] == ')') --depth;
  }
  return {trimmed(text), std::nullopt};
}

/// The parts of `NAME=VALUE`, which is how `rule` writes it.
inline std::pair<std::string_view, std::string_view> cut_setting(std::string_view text,
                                                                 std::string_view what,
                                                                 std::string_view rule) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string_view::npos) reject(what, text, rule);
  return {trimmed(text.substr(0, equals)), trimmed(text.substr(equals + 1))};
}

/// The parts of `NAME` or `NAME(ARGUMENTS)`.
inline std::pair<std::string_view, std::optional<std::string_view>> parse_call(
    std::string_view text, std::string_view what) {
  const auto [name, rest] = cut(text, '(');
  if (!rest) return {name, rest};
  if (!rest->ends_with(')')) reject(what, text, "NAME or NAME(ARGUMENTS)");
  return {name, trimmed(rest->substr(0, rest->size() - 1))};
}

inline ModeSet parse_modes(std::string_view text, std::string_view what) {
  ModeSet modes;
  for (const int index : parse_list<int>(text, what)) modes.insert(index);
  return modes;
}

inline FactorId require_factor(FactorId factor, std::span<const FactorId> factors) {
  if (std::ranges::contains(factors, factor)) return factor;
  std::vector<std::string> names;
  for (const FactorId id : factors) names.push_back(id.name());
  reject("the factor", factor.name(), "one of this model's: " + joined(names, ", "));
}

/// core, mode0, mode1, ...
inline FactorId parse_factor(std::string_view text) {
  constexpr std::string_view prefix = "mode";
  if (text == "core") return core;
  if (!text.starts_with(prefix)) reject("the factor", text, "core, mode0, mode1, ...");
  return mode(parse_nonnegative<int>(text.substr(prefix.size()), "the factor's mode"));
}

/// The `name` of each row of a table, with commas between them.
template <class Table>
std::string names_in(const Table& table) {
  std::vector<std::string> names;
  names.reserve(std::size(table));
  for (const auto& row : table) names.emplace_back(row.name);
  return joined(names, ", ");
}

template <class Table>
const auto& row_named(const Table& table, std::string_view name, std::string_view what) {
  const auto row = std::ranges::find(table, name, &Table::value_type::name);
  if (row == table.end()) reject(what, name, "one of: " + names_in(table));
  return *row;
}

}  // namespace btd::cli

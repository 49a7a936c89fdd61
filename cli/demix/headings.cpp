#include "demix/headings.hpp"

#include <algorithm>
#include <array>

#include "btd/io/text_lines.hpp"
#include "parsing.hpp"

namespace btd::cli {
namespace {

/// The letters, digits and other scripts' characters of a heading, in lower case.
std::string squeezed(const std::string& heading) {
  std::string kept = detail::lower_case(heading);
  for (const std::string_view sign : {"+/-", "+-"}) {
    if (const std::size_t place = kept.find(sign); place != std::string::npos)
      kept.replace(place, sign.size(), "±");
  }
  std::erase_if(kept, [](char byte) { return std::string_view(" _-./+()[]#").contains(byte); });
  return kept;
}

/// What is left of the heading of some errors without their feature's name: "err", "2s", "±1σ (%)".
std::optional<ErrorColumn> as_error_column(std::string_view tail, std::size_t column,
                                           bool stands_alone) {
  const auto take = [&](std::initializer_list<std::string_view> words) {
    const auto* const word =
        std::ranges::find_if(words, [&](std::string_view one) { return tail.starts_with(one); });
    if (word != words.end()) tail.remove_prefix(word->size());
    return word != words.end();
  };
  const auto take_name = [&] { return take({"±", "error", "err", "uncertainty", "unc"}); };
  const bool named = take_name();
  const bool doubled = take({"2"});
  const bool counted = doubled || take({"1"});
  const bool interval = take({"95%ci", "95ci", "ci95", "95%"});
  // Alone, S and Se are elements.
  const bool sigma = take({"sigma", "σ", "sd", "stderr", "stddev", "stdev", "std"}) ||
                     ((counted || !stands_alone) && take({"se"})) || (counted && take({"s"}));
  const bool also_named = take_name();
  take({"int", "prop", "abs"});
  take({"ma", "ppm"});
  const bool percent = take({"%", "pct"});
  if (!(named || sigma || also_named || interval) || !tail.empty()) return std::nullopt;
  return ErrorColumn{column, interval ? 1.96 : 1.0 + static_cast<double>(doubled), percent};
}

/// "Age (Ma)" and "Age_Ma" may have their errors in "Age error" or "err_Age".
std::optional<ErrorColumn> as_errors_of(const std::string& feature, std::string_view key,
                                        std::size_t column) {
  for (const std::size_t end :
       {feature.size(), feature.find(" ("), feature.find("_Ma"), feature.find(" Ma")}) {
    const std::string name = squeezed(feature.substr(0, end));
    if (name.empty()) continue;
    std::optional<ErrorColumn> found;
    if (key.starts_with(name)) found = as_error_column(key.substr(name.size()), column, false);
    if (!found && key.ends_with(name))
      found = as_error_column(key.substr(0, key.size() - name.size()), column, true);
    if (found) return found;
  }
  return std::nullopt;
}

/// Of a column that is known to hold errors, by how its heading ends.
ErrorColumn as_given_errors(const NamedColumns& table, std::size_t column) {
  const std::string key = squeezed(table.header[column]);
  for (std::string_view tail = key; !tail.empty(); tail.remove_prefix(1)) {
    if (const auto found = as_error_column(tail, column, false)) return *found;
  }
  return {column, 1, key.ends_with('%')};
}

bool is_among(const std::string& heading, std::initializer_list<std::string_view> words) {
  const std::string key = squeezed(heading);
  return std::ranges::any_of(words, [&](std::string_view word) {
    constexpr std::array<std::string_view, 5> endings{"", "id", "no", "number", "name"};
    return key.starts_with(word) && std::ranges::contains(endings, key.substr(word.size()));
  });
}

}  // namespace

std::map<std::size_t, ErrorColumn> find_error_columns(const NamedColumns& table,
                                                      const GrainColumns& wanted) {
  std::map<std::size_t, ErrorColumn> errors;
  for (const std::string& pair : wanted.uncertainties) {
    const auto [feature, column] = cut_setting(pair, "--uncertainty", "FEATURE=COLUMN");
    errors.emplace(table.require(feature, "--uncertainty"),
                   as_given_errors(table, table.require(column, "--uncertainty")));
  }
  for (std::size_t k = 0; k < table.header.size(); ++k) {
    const std::string key = squeezed(table.header[k]);
    if (const auto alone = k > 0 ? as_error_column(key, k, true) : std::nullopt)
      errors.emplace(k - 1, *alone);
    for (std::size_t f = 0; f < table.header.size(); ++f) {
      if (const auto found = f != k ? as_errors_of(table.header[f], key, k) : std::nullopt)
        errors.emplace(f, *found);
    }
  }
  return errors;
}

std::optional<std::size_t> headed_sample_column(const NamedColumns& table,
                                                const GrainColumns& wanted) {
  if (wanted.sample) return table.find(*wanted.sample);
  if (const auto likely = wanted.likely_sample ? table.find(*wanted.likely_sample) : std::nullopt)
    return likely;
  for (const std::string_view word : {"sample", "samples", "sink", "station", "site", "locality",
                                      "location", "source", "group"}) {
    const auto found = std::ranges::find_if(
        table.header, [&](const std::string& heading) { return is_among(heading, {word}); });
    if (found != table.header.end()) return table.find(*found);
  }
  return std::nullopt;
}

bool heads_grain_names(const std::string& heading) {
  return is_among(heading, {"", "grain", "index", "spot", "analysis", "zircon"});
}

bool heads_laboratory_records(const std::string& heading) {
  return is_among(heading, {"run", "mount", "batch", "concordance", "concordance%", "discordance",
                            "discordance%"});
}

}  // namespace btd::cli

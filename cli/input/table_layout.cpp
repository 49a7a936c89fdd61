#include "input/table_layout.hpp"

#include <cmath>
#include <set>

#include "btd/io/text_lines.hpp"

namespace btd::cli {
namespace {

bool is_ascii_digit(char c) { return '0' <= c && c <= '9'; }

/// Whether a corner cell announces labels below it, as "Sample ID" does and "sample 1" does not.
bool heads_labels(std::string_view corner) {
  constexpr std::array<std::string_view, 16> nouns{
      "",    "barcode", "cell", "feature", "gene", "index",    "label",      "nm",
      "row", "sample",  "spot", "subject", "time", "unnamed0", "wavelength", "wavenumber"};
  constexpr std::array<std::string_view, 6> endings{"", "s", "id", "name", "nm", "cm1"};
  std::string word = detail::lower_case(corner);
  std::erase_if(word, [](char c) { return !is_ascii_digit(c) && (c < 'a' || c > 'z'); });
  return word.size() > 1 && std::ranges::any_of(nouns, [&](std::string_view noun) {
           return word.starts_with(noun) &&
                  std::ranges::contains(endings, word.substr(noun.size()));
         });
}

/// "s1" and "s2".
bool numbered_alike(std::string a, std::string b) {
  return std::erase_if(a, is_ascii_digit) > 0 && std::erase_if(b, is_ascii_digit) > 0 && a == b;
}

/// 0, 1, 2, ...: the labels that pandas gives by default.
bool counts_from_zero(std::span<const std::string> cells) {
  std::size_t k = 0;
  return std::ranges::all_of(cells, [&](const auto& cell) { return cell == std::to_string(k++); });
}

/// Whether the first row's numbers after the corner form an axis, such as rounded wavelengths.
bool evenly_spaced(const TableReader& table, std::size_t fewest) {
  if (table.width() <= fewest) return false;
  const auto label = [&](std::size_t k) { return table.number(table.sample().front(), k); };
  const double step = label(2) - label(1);
  for (std::size_t k = 2; k < table.width(); ++k) {
    if (!(std::abs(label(k) - label(k - 1) - step) < 0.2 * std::abs(step))) return false;
  }
  return true;
}

/// Whether most of the first column is text, from row `top` of the sample down.
bool first_column_is_text(const TableReader& table, std::size_t top) {
  Index lead = 0;
  for (const TableRow& row : table.sample().subspan(top)) {
    if (!is_missing(row.cells.front())) lead += is_number(row.cells.front()) ? -1 : 1;
  }
  return lead > 0;
}

/// For a first row with no text after its corner. Empty if it could be either.
std::optional<bool> numbers_are_header(const TableReader& table) {
  const auto sample = table.sample();
  const auto cells = std::span(sample.front().cells).first(table.width());
  const std::string& corner = cells.front();
  const auto labels = cells.subspan(1);
  const bool names_below = first_column_is_text(table, 1);
  if (corner.empty()) {
    if (names_below || counts_from_zero(labels) || evenly_spaced(table, 3)) return true;
  } else if (!is_text(corner)) {
    if (cells.size() < 2 || !counts_from_zero(cells)) return false;
    return std::nullopt;
  } else if (sample.size() == 1 || numbered_alike(corner, sample[1].cells.front())) {
    return false;
  } else if (heads_labels(corner) || evenly_spaced(table, names_below ? 5 : 3)) {
    return true;
  }
  const std::set<std::string_view> distinct(labels.begin(), labels.end());
  if (distinct.size() < labels.size() || std::ranges::any_of(labels, is_missing)) return false;
  return std::nullopt;
}

bool has_header(const TableReader& table) {
  const TableRow& first = table.sample().front();
  const auto labels = std::span(first.cells).subspan(1);
  const auto words = std::ranges::count_if(labels, is_text);
  if (words > std::ranges::count_if(labels, is_number)) return true;
  if (words == 0) {
    table.require_width(first);
    if (const auto header = numbers_are_header(table)) return *header;
  } else if (first.cells.front().empty() || heads_labels(first.cells.front())) {
    return true;
  }
  const auto word = std::ranges::find_if(labels, is_text);
  detail::refuse("line ", first.line, ", with ",
                 detail::excerpt(word == labels.end() ? first.cells.front() : *word), " in column ",
                 word == labels.end() ? 1 : word - labels.begin() + 2,
                 ", may be names of columns or a row of data; give --header yes or --header no");
}

bool lacks_corner(const TableReader& table, const ReadOptions& options) {
  const auto sample = table.sample();
  if (options.header == false || options.row_names == false || sample.size() < 2 ||
      sample[0].filled_width() + 1 != table.width() ||
      sample[0].cells.size() >= sample[1].cells.size()) {
    return false;
  }
  if (options.header == true && options.row_names == true) return true;
  // Otherwise the row may just be short, so what surrounds it must look like names.
  const bool names_above = std::ranges::none_of(sample[0].cells, is_number);
  if (first_column_is_text(table, 1)) return names_above || is_number(sample[0].cells.front());
  return (names_above || options.header == true) &&
         (options.row_names == true || sample[1].cells.front() == "1");
}

bool has_row_names(const TableReader& table, bool header) {
  if (first_column_is_text(table, header ? 1 : 0)) return true;
  if (!header || table.width() == 1) return false;
  const std::span<const TableRow> rows = table.sample();
  const auto& names = rows.front().cells;
  const bool above_numbers =
      is_text(names.front()) && std::ranges::none_of(std::span(names).subspan(1), is_text);
  return names.front().empty() || heads_labels(names.front()) || above_numbers;
}

}  // namespace

TableLayout find_layout(const TableReader& table, const ReadOptions& options) {
  if (lacks_corner(table, options)) return {true, true, true};
  const bool header = options.header ? *options.header : has_header(table);
  return {header, options.row_names ? *options.row_names : has_row_names(table, header)};
}

}  // namespace btd::cli

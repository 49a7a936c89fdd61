#include "input/cell_numbers.hpp"

#include <cmath>
#include <limits>

#include "btd/io/text_lines.hpp"

namespace btd::cli {
namespace {

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// Whether `digits` has the form 12,345,678.
bool in_thousands(std::string_view digits, char group_mark) {
  if (digits.starts_with('-') || digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.size() % 4 == 0 || digits.starts_with('0')) return false;
  for (std::size_t k = 0; k < digits.size(); ++k) {
    const bool is_digit = '0' <= digits[k] && digits[k] <= '9';
    if ((digits.size() - k) % 4 == 0 ? digits[k] != group_mark : !is_digit) return false;
  }
  return true;
}

/// With `grouped`, the other mark may separate thousands.
std::optional<double> read_with(std::string_view cell, char mark, bool grouped) {
  if (mark == '.') {
    if (const auto value = detail::to_number<double>(cell)) return value;
  }
  // The minus sign of typeset tables.
  if (constexpr std::string_view minus = "\u2212"; cell.starts_with(minus))
    return read_with("-" + std::string(cell.substr(minus.size())), mark, grouped);
  const char group_mark = other_mark(mark);
  std::string plain(cell);
  if (cell.contains(group_mark)) {
    const std::string_view integer_part = cell.substr(0, cell.find(mark));
    if (!grouped || cell.rfind(group_mark) > integer_part.size() ||
        !in_thousands(integer_part, group_mark)) {
      return std::nullopt;
    }
    std::erase(plain, group_mark);
  }
  std::ranges::replace(plain, mark, '.');
  return detail::to_number<double>(plain);
}

/// Whether 1.234 could well be 1234: between semicolons, or between tabs among whole numbers.
bool point_may_group(char separator, std::span<const TableRow> sample) {
  const auto has_whole_number = [](const TableRow& row) {
    return std::any_of(row.cells.begin() + 1, row.cells.end(), [](const std::string& cell) {
      return detail::to_number<Index>(cell).has_value();
    });
  };
  return separator == ';' || (separator == '\t' && std::ranges::any_of(sample, has_whole_number));
}

}  // namespace

bool is_missing(std::string_view cell) {
  // Letter case counts, since Na is sodium.
  constexpr std::array<std::string_view, 11> spellings{"",    "NA",   "NaN",  "nan",  "NAN", "N/A",
                                                       "n/a", "#N/A", "null", "NULL", "None"};
  return std::ranges::contains(spellings, cell);
}

bool is_number(std::string_view cell) {
  return !is_missing(cell) && (read_with(cell, '.', true) || read_with(cell, ',', true));
}

bool is_text(std::string_view cell) { return !is_missing(cell) && !is_number(cell); }

NumberStyle::NumberStyle(std::optional<char> given, char separator,
                         std::span<const TableRow> sample)
    : mark_(given), grouped_(given.has_value()) {
  if (given) return;
  struct Evidence {
    Index cells = 0;
    bool grouped = false;
  } point, comma;
  for (const TableRow& row : sample) {
    for (const std::string& cell : row.cells) {
      const bool by_point = read_with(cell, '.', true).has_value();
      if (by_point == read_with(cell, ',', true).has_value()) continue;
      Evidence& evidence = by_point ? point : comma;
      ++evidence.cells;
      evidence.grouped = evidence.grouped || !read_with(cell, by_point ? '.' : ',', false);
    }
  }
  if (comma.cells > point.cells) {
    mark_ = ',';
    grouped_ = comma.grouped;
  } else if (point.cells > 0 || !point_may_group(separator, sample)) {
    mark_ = '.';
    grouped_ = point.grouped;
  }
}

double NumberStyle::number(const TableRow& row, std::size_t column) const {
  const std::string& cell = row.cells[column];
  const auto value = read_with(cell, mark_.value_or('.'), grouped_);
  if (value && (mark_ || !cell.contains('.'))) return *value;
  if (is_missing(cell)) return std::numeric_limits<double>::quiet_NaN();

  const auto by_point = read_with(cell, '.', true);
  const auto by_comma = read_with(cell, ',', true);
  const std::string place =
      detail::text("line ", row.line, ", column ", column + 1, ": ", detail::excerpt(cell));
  if (by_point && by_comma) {
    detail::refuse(place, " may be ", *by_point, " or ", *by_comma,
                   "; give --decimal point or --decimal comma");
  }
  if (by_point || by_comma) {
    detail::refuse(place, " needs --decimal ", by_point ? "point" : "comma",
                   ", which must then suit the whole table");
  }
  detail::refuse(place, " is not a number; a missing value is blank or NA");
}

}  // namespace btd::cli

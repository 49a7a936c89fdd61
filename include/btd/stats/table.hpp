#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "btd/core/archive.hpp"
#include "btd/core/shape.hpp"

namespace btd {
namespace detail {

/// Quoted where needed, and never the start of a spreadsheet formula. A plain number is no formula.
inline void write_csv_text(std::ostream& out, std::string_view cell) {
  const char* const last = std::to_address(cell.end());
  const char* const first = std::to_address(cell.begin()) + (cell.starts_with('+') ? 1 : 0);
  double value = 0;
  const bool is_number =
      std::from_chars(first, last, value).ptr == last && first != last && std::isfinite(value);
  const bool is_formula = cell.find_first_of("=+-@\t\r") == 0 && !is_number;
  const std::string safe = (is_formula ? "'" : "") + std::string(cell);
  // A spreadsheet may also split at semicolons and tabs, which would start a new cell.
  if (safe.find_first_of(",;\t\"\r\n") == std::string::npos) {
    out << safe;
  } else {
    out << std::quoted(safe, '"', '"');
  }
}

/// The fewest digits that read back exactly. NaN is left blank.
template <Real S>
void write_csv_number(std::ostream& out, S value) {
  std::array<char, 32> digits{};
  // A count such as 100000 stays a whole number, where the shortest form would be 1e+05.
  if (value == std::round(value) && std::abs(value) < S{1e15F}) {
    std::to_chars(digits.data(), digits.data() + 31, static_cast<long long>(value));
  } else if (!std::isnan(value)) {
    std::to_chars(digits.data(), digits.data() + 31, value);
  }
  out << digits.data();
}

}  // namespace detail

/// One row of named statistics per iteration. A value that is not defined yet is NaN.
class StatsTable {
 public:
  StatsTable() = default;
  explicit StatsTable(std::vector<std::string> names) : names_(std::move(names)) {}

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] Index cols() const { return std::ssize(names_); }
  [[nodiscard]] Index rows() const { return names_.empty() ? 0 : std::ssize(values_) / cols(); }
  double operator()(Index row, Index col) const { return detail::at(values_, row * cols() + col); }

  [[nodiscard]] std::vector<double> column(std::string_view name) const {
    const Index col = std::find(names_.begin(), names_.end(), name) - names_.begin();
    if (col == cols()) detail::refuse("the statistics have no column named ", name);
    std::vector<double> values(static_cast<std::size_t>(rows()));
    for (Index row = 0; row < rows(); ++row) detail::at(values, row) = (*this)(row, col);
    return values;
  }

  void reserve(Index rows) { values_.reserve(static_cast<std::size_t>(rows * cols())); }

  void transfer(detail::Archive& archive) { archive.list(values_); }

  /// A new last row, to be filled in.
  std::span<double> append_row() {
    values_.resize(values_.size() + names_.size());
    return std::span(values_).last(names_.size());
  }

  /// A header line, then every value in the fewest digits that read back exactly. NaN is left
  /// blank.
  void write_csv(std::ostream& out) const {
    for (Index col = 0; col < cols(); ++col) {
      detail::write_csv_text(out << (col > 0 ? "," : ""), detail::at(names_, col));
    }
    for (Index row = 0; row < rows(); ++row) {
      for (Index col = 0; col < cols(); ++col) {
        detail::write_csv_number(out << (col > 0 ? ',' : '\n'), (*this)(row, col));
      }
    }
    out << '\n';
  }

  /// The first and last rows, aligned.
  friend std::ostream& operator<<(std::ostream& out, const StatsTable& table) {
    constexpr Index shown = 5;
    const auto line = [&](auto cell) {
      for (Index col = 0; col < table.cols(); ++col) {
        const auto width = std::max<std::size_t>(detail::at(table.names_, col).size(), 11) + 2;
        out << std::setw(static_cast<int>(width)) << cell(col);
      }
      out << '\n';
    };
    line([&](Index col) { return detail::at(table.names_, col); });
    for (Index row = 0; row < table.rows(); ++row) {
      if (row == shown && table.rows() > 2 * shown) {
        line([](Index /*col*/) { return "..."; });
        row = table.rows() - shown;
      }
      line([&](Index col) { return table(row, col); });
    }
    return out;
  }

 private:
  std::vector<std::string> names_;
  std::vector<double> values_;
};

}  // namespace btd

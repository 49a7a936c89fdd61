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

#include "btd/core/shape.hpp"

namespace btd {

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

  /// A new last row, to be filled in.
  std::span<double> append_row() {
    values_.resize(values_.size() + names_.size());
    return std::span(values_).last(names_.size());
  }

  /// A header line, then every value in the fewest digits that read back exactly. NaN is left
  /// blank.
  void write_csv(std::ostream& out) const {
    for (Index col = 0; col < cols(); ++col) {
      write_csv_name(out << (col > 0 ? "," : ""), detail::at(names_, col));
    }
    for (Index row = 0; row < rows(); ++row) {
      for (Index col = 0; col < cols(); ++col) {
        out << (col > 0 ? ',' : '\n');
        const double value = (*this)(row, col);
        std::array<char, 32> digits{};
        // A count such as 100000 stays a whole number, where the shortest form would be 1e+05.
        const bool is_count = value == std::round(value) && std::abs(value) < 1e15;
        if (is_count)
          std::to_chars(digits.data(), digits.data() + 31, static_cast<long long>(value));
        if (!is_count && !std::isnan(value))
          std::to_chars(digits.data(), digits.data() + 31, value);
        out << digits.data();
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
  /// Quoted where needed, and never the start of a spreadsheet formula.
  static void write_csv_name(std::ostream& out, const std::string& name) {
    const std::string text = name.find_first_of("=+-@\t\r") == 0 ? "'" + name : name;
    if (text.find_first_of(",\"\r\n") == std::string::npos) {
      out << text;
    } else {
      out << std::quoted(text, '"', '"');
    }
  }

  std::vector<std::string> names_;
  std::vector<double> values_;
};

}  // namespace btd

#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "btd/io/text_lines.hpp"

namespace btd::cli {

/// Whether a cell is what spreadsheets call a row of totals or statistics under a table.
inline bool names_summary_row(std::string_view cell) {
  constexpr std::array names{"total",   "totals", "grand total", "sum", "mean",
                             "average", "median", "sd",          "min", "max"};
  return std::ranges::contains(names, detail::lower_case(cell));
}

}  // namespace btd::cli

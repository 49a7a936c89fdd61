// A table of numbers as a matrix, with the names of its rows and columns.

#include "btd/io/text_lines.hpp"
#include "input/formats.hpp"
#include "input/summary_rows.hpp"
#include "input/table_layout.hpp"

namespace btd::cli {
namespace {

/// A spreadsheet's row of sums would be fitted as one more, very large, sample.
void refuse_totals(const std::string& last_name, Index line) {
  if (!names_summary_row(last_name)) return;
  detail::refuse("line ", line, " is named ", detail::excerpt(last_name),
                 "; remove a row of totals or statistics, or give --row-names yes to keep it");
}

}  // namespace

DataFile read_table_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  TableReader table(path, options.table);
  const TableLayout layout = find_layout(table, options);
  const std::size_t first_number = layout.row_names ? 1 : 0;
  std::vector<std::vector<std::string>> names(2);
  std::string corner;
  TableRow row;
  if (layout.header) {
    table.next(row);
    if (layout.corner_left_out) row.cells.emplace(row.cells.begin());
    table.require_width(row);
    if (layout.row_names) corner = row.cells.front();
    for (std::size_t k = first_number; k < table.width(); ++k) names[1].push_back(row.cells[k]);
  }

  detail::ChunkedList<double> values;
  while (table.next(row)) {
    table.require_width(row);
    if (layout.row_names) {
      names[0].push_back(row.cells.front());
    } else if (!options.row_names && is_text(row.cells.front())) {
      detail::refuse("line ", row.line, ", column 1: ", detail::excerpt(row.cells.front()),
                     " is not a number; if this column holds names, give --row-names yes");
    }
    for (std::size_t k = first_number; k < table.width(); ++k)
      values.push_back(table.number(row, k));
  }
  if (values.size() == 0) {
    detail::refuse(
        "it holds names but no numbers; if its cells were not told apart, give --separator");
  }
  if (layout.row_names && !options.row_names) refuse_totals(names[0].back(), row.line);
  const auto width = static_cast<Index>(table.width() - first_number);
  return {detail::drained(values, {values.size() / width, width}, StorageOrder::row_major),
          std::move(names), corner};
}

}  // namespace btd::cli

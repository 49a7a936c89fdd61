#include "spatial/cell_ids.hpp"

#include <algorithm>
#include <cmath>

#include "btd/io/text_lines.hpp"

namespace btd::cli {
namespace {

/// A column of counts that still have a row for each cell. Empty if there is none of whole numbers
/// that a float holds exactly.
std::vector<std::string> id_column(const Counts& counts, std::string_view heading) {
  const auto found = std::ranges::find(counts.locations, heading, detail::lower_case);
  if (found == counts.locations.end()) return {};
  const SparseTensor<float>& values = counts.values;
  std::vector<std::string> ids(values.shape()[0], "0");
  for (Index k = 0; k < values.nonzeros(); ++k) {
    if (values.coordinates(1)[k] != found - counts.locations.begin()) continue;
    const float id = values.values()[k];
    if (!(std::abs(id) < 0x1p24F) || id != std::floor(id)) return {};
    ids[values.coordinates(0)[k]] = std::to_string(std::lround(id));
  }
  return ids;
}

/// pandas writes 7 as 7.0 once its column has held a gap.
std::string without_zero_fraction(const std::string& cell) {
  return cell.ends_with(".0") ? cell.substr(0, cell.size() - 2) : cell;
}

}  // namespace

std::optional<CellKeys> key_by_cell_id(const NamedColumns& positions, Counts& counts) {
  const std::vector<std::string> ids = id_column(counts, "cell_id");
  const auto id_position = ids.empty() ? std::nullopt : positions.find("cell_ID");
  if (!id_position) return std::nullopt;
  const std::vector<std::string> fields = id_column(counts, "fov");
  const auto field_position = fields.empty() ? std::nullopt : positions.find("fov");

  CellKeys keys;
  bool zero_is_placed = false;
  for (const TableRow& row : positions.rows) {
    const std::string id = without_zero_fraction(row.cells[*id_position]);
    keys.of_positions.push_back(
        field_position ? without_zero_fraction(row.cells[*field_position]) + "_" + id : id);
    zero_is_placed = zero_is_placed || id == "0";
  }
  // Cell 0 of each fov collects the transcripts outside all cells.
  std::vector<char> is_cell;
  for (std::size_t k = 0; k < ids.size(); ++k) {
    is_cell.push_back(static_cast<char>(zero_is_placed || ids[k] != "0"));
    if (is_cell.back() != 0)
      keys.of_counts.push_back(field_position ? fields[k] + "_" + ids[k] : ids[k]);
  }
  counts.transpose();
  counts.notes.push_back(detail::text("The positions were matched to the rows of the counts by ",
                                      field_position ? "fov and " : "", "cell_ID."));
  if (keys.of_counts.size() < ids.size()) {
    counts.keep_locations(is_cell);
    counts.notes.push_back(detail::text("Rows with cell_ID 0 are not cells, and were left out: ",
                                        ids.size() - keys.of_counts.size(), "."));
  }
  if (counts.locations.empty()) counts.locations = keys.of_counts;
  return keys;
}

}  // namespace btd::cli

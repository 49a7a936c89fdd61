#include "spatial/positions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "btd/io/text_lines.hpp"
#include "input/cell_numbers.hpp"
#include "input/named_columns.hpp"
#include "parsing.hpp"
#include "spatial/cell_ids.hpp"

namespace btd::cli {
namespace {

/// Without a header, a table is x and y, with names before them or not, or 10x's list of six
/// columns.
void supply_position_header(NamedColumns& table, const Counts& counts) {
  const std::size_t width = table.header.size();
  if (width < 2 || !is_number(table.header[width - 1]) || !is_number(table.header[width - 2]))
    return;
  const std::string& first = table.header[0];
  const Shape& shape = counts.values.shape();
  // pandas numbers the columns that have no names.
  const bool is_numbered = table.header[width - 2] == "0" && table.header[width - 1] == "1" &&
                           (first.empty() || (width == 2 && std::ssize(table.rows) == shape[1]));
  const bool may_have_depth = width == 3 && is_number(first) &&
                              !std::ranges::contains(counts.locations, first) &&
                              !std::ranges::contains(counts.genes, first);
  if ((width > 3 && width != 6) || may_have_depth)
    detail::refuse("it has ", width, " columns and no header; name its columns x and y");
  if (!is_numbered) table.rows.insert(table.rows.begin(), {1, table.header});
  table.header.assign(width, "");
  table.header[width - 2] = width == 6 ? "y" : "x";
  table.header[width - 1] = width == 6 ? "x" : "y";
}

std::array<std::size_t, 2> find_coordinate_columns(const NamedColumns& table,
                                                   const std::optional<std::string>& wanted) {
  if (wanted) {
    const std::vector<std::string> names = split(*wanted, ',');
    if (names.size() != 2) reject("--coordinates", *wanted, "X,Y");
    return {table.require(names[0], "x"), table.require(names[1], "y")};
  }
  for (const auto& [x, y] : {std::pair{"x", "y"},
                             {"pxl_col_in_fullres", "pxl_row_in_fullres"},
                             {"x_centroid", "y_centroid"},
                             {"center_x", "center_y"},
                             {"CenterX_global_px", "CenterY_global_px"},
                             {"xcoord", "ycoord"},
                             {"imagecol", "imagerow"}}) {
    const auto across = table.find(x);
    const auto down = table.find(y);
    if (across && down) return {*across, *down};
  }
  const std::size_t width = table.header.size();
  if ((width == 2 || (width == 3 && (table.header[0].empty() || !table.holds_numbers(0)))) &&
      !table.find("x") && !table.find("y") && table.holds_numbers(width - 2) &&
      table.holds_numbers(width - 1))
    return {width - 2, width - 1};
  detail::refuse("it has no columns x and y; choose two with --coordinates X,Y among ",
                 shortened(joined(table.header, ", "), 400));
}

/// The table's rows by a name for each, which must outlive this.
class RowsByName {
 public:
  RowsByName(const NamedColumns& table, std::size_t column) {
    rows_.reserve(table.rows.size());
    for (const TableRow& row : table.rows) add(row.cells[column], row);
  }
  RowsByName(const NamedColumns& table, const std::vector<std::string>& names) {
    for (std::size_t k = 0; k < names.size(); ++k) add(names[k], table.rows[k]);
  }

  [[nodiscard]] bool are_distinct() const { return repeated_ == nullptr; }

  [[nodiscard]] double share_of(const std::vector<std::string>& names) const {
    const auto found =
        std::ranges::count_if(names, [&](const std::string& name) { return rows_.contains(name); });
    return static_cast<double>(found) / static_cast<double>(std::max<std::size_t>(names.size(), 1));
  }

  [[nodiscard]] std::vector<const TableRow*> rows_for(const std::vector<std::string>& names) const {
    if (repeated_ != nullptr) detail::refuse("it has the location '", *repeated_, "' twice");
    std::vector<const TableRow*> found;
    std::unordered_set<std::string_view> seen;
    for (const std::string& name : names) {
      if (!seen.insert(name).second)
        detail::refuse("it cannot be matched to the counts, which have the location '", name,
                       "' twice");
      if (!rows_.contains(name))
        detail::refuse("it has no position for the location '", name, "' of the counts");
      found.push_back(rows_.at(name));
    }
    return found;
  }

 private:
  void add(std::string_view name, const TableRow& row) {
    const auto [entry, is_new] = rows_.try_emplace(name, &row);
    if (!is_new && repeated_ == nullptr) repeated_ = &entry->first;
  }

  std::unordered_map<std::string_view, const TableRow*> rows_;
  const std::string_view* repeated_ = nullptr;
};

void transpose_with_note(Counts& counts) {
  counts.transpose();
  counts.notes.emplace_back("The counts have a row for each location, and were transposed.");
}

/// `named` is the column that the table has for names, if any.
std::vector<const TableRow*> rows_in_order(const NamedColumns& table,
                                           std::optional<std::size_t> named, Counts& counts) {
  const Shape shape = counts.values.shape();
  const Index count = std::ssize(table.rows);
  if (count != shape[1] && count != shape[0])
    detail::refuse("it has ", count, " positions, but the counts are ", shape);
  if (count != shape[1]) transpose_with_note(counts);
  if (named && !counts.locations.empty()) {
    detail::refuse("its locations, such as '", table.rows[0].cells[*named],
                   "', are not those of the counts, such as '", counts.locations[0],
                   "'; spell them alike, as R does with check.names = FALSE");
  }
  if (shape[0] == shape[1] && !counts.locations.empty())
    detail::refuse(
        "it names no locations, so they could be the rows or the columns of the square counts");
  counts.notes.emplace_back(
      "The positions were matched to the counts by their order, since one of the two has no "
      "names.");
  std::vector<const TableRow*> found;
  for (const TableRow& row : table.rows) {
    found.push_back(&row);
    if (named) counts.locations.push_back(row.cells[*named]);
  }
  return found;
}

/// Whether a column whose cells all differ is one of names, and not of measurements or row numbers.
bool names_locations(const NamedColumns& table, std::size_t column) {
  const std::string heading = detail::lower_case(table.header[column]);
  return !table.holds_numbers(column) || (column == 0 && !heading.empty()) || heading == "cell" ||
         heading == "spot" || heading.ends_with("id");
}

std::vector<const TableRow*> match_rows(const NamedColumns& table,
                                        const std::array<std::size_t, 2>& coordinates,
                                        Counts& counts) {
  if (const auto keys = key_by_cell_id(table, counts))
    return RowsByName(table, keys->of_positions).rows_for(keys->of_counts);
  struct Match {
    double score = 0.5;
    std::optional<std::size_t> column = {};
    bool is_transposed = false;
  } best;
  std::optional<std::size_t> named;
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    if (column == coordinates[0] || column == coordinates[1]) continue;
    const RowsByName by_name(table, column);
    const bool is_likely = names_locations(table, column);
    if (!named && is_likely && by_name.are_distinct()) named = column;
    for (const bool is_transposed : {false, true}) {
      const double share = by_name.share_of(is_transposed ? counts.genes : counts.locations);
      // Row numbers match names that are numbers by accident: they must match all, and come last.
      const double score = is_likely ? share : 0.51 * std::floor(share);
      if (score > best.score) best = {score, column, is_transposed};
    }
  }
  if (!best.column) return rows_in_order(table, named, counts);
  if (best.is_transposed) transpose_with_note(counts);
  return RowsByName(table, *best.column).rows_for(counts.locations);
}

}  // namespace

void attach_positions(const std::filesystem::path& path, const SpatialSettings& settings,
                      Counts& counts) {
  detail::open_file(path);
  NamedColumns table = read_named_columns(path, settings.reading.table);
  supply_position_header(table, counts);
  if (table.rows.empty()) detail::refuse("it has no positions");
  const auto coordinates = find_coordinate_columns(table, settings.coordinates);

  const std::vector<const TableRow*> found = match_rows(table, coordinates, counts);

  counts.positions.resize(std::ssize(found), 2);
  for (Index k = 0; k < counts.positions.size(); ++k) {
    const TableRow& row = *found[k % found.size()];
    counts.positions(k) = table.number(row, coordinates[k / found.size()]);
    if (!std::isfinite(counts.positions(k)))
      detail::refuse(table.place(row), " lacks a coordinate");
  }
}

}  // namespace btd::cli

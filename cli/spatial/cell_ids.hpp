#pragma once

#include "input/counts.hpp"
#include "input/named_columns.hpp"

// CosMx tells cells apart by columns of numbers among the genes: cell_ID, which starts again in
// each fov.

namespace btd::cli {

/// The same cells have the same key in both lists.
struct CellKeys {
  std::vector<std::string> of_counts;
  std::vector<std::string> of_positions;
};

/// If the counts and the positions both have a column cell_ID, turns the counts into genes by
/// cells, leaves out those that stand for no cell, and gives the keys.
std::optional<CellKeys> key_by_cell_id(const NamedColumns& positions, Counts& counts);

}  // namespace btd::cli

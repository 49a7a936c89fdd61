// Delimited text, as a matrix, a table of grains, positions and names.

#include <array>

#include "demix/grain_table.hpp"
#include "harness.hpp"
#include "spatial/name_files.hpp"
#include "spatial/positions.hpp"

namespace btd::fuzz {

void try_input(std::string_view input) {
  constexpr std::array<std::optional<bool>, 4> answers{std::nullopt, true, false, std::nullopt};
  const unsigned bits = option_bits(input);
  const auto path = as_file((bits & 1U) != 0 ? "a.txt" : "a.csv", input);
  cli::SpatialSettings settings;
  cli::ReadOptions& options = settings.reading;
  options.header = answers[(bits >> 1U) & 3U];
  options.row_names = answers[(bits >> 3U) & 3U];
  if ((bits & 32U) != 0) options.table.decimal_mark = ',';
  if ((bits & 64U) != 0) options.table.separator = ',';
  if ((bits & 128U) != 0) options.table.encoding = (bits & 1U) != 0 ? "utf-16" : "windows-1252";

  // One file may hold both the counts and their positions.
  attempt([&] {
    const cli::DataFile file = cli::read_data_file(path, options);
    cli::Counts own{cli::as_counts(file.values), file.names[0], file.names[1]};
    cli::attach_positions(path, settings, own);
  });
  attempt([&] { cli::read_grain_table(path, {.table = options.table}); });

  cli::Counts counts{SparseTensor<float>(Shape{3, 4})};
  if ((bits & 2U) == 0) counts = {counts.values, {"P", "Q", "R"}, {"a", "b", "c", "d"}};
  attempt([&] { cli::attach_positions(path, settings, counts); });

  ((bits & 4U) == 0 ? settings.gene_names : settings.location_names) = path;
  std::vector<std::filesystem::path> inputs;
  attempt([&] { cli::add_name_files(path, settings, counts, inputs); });
}

}  // namespace btd::fuzz

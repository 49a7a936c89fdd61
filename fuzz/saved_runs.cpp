// What an earlier run left: sources.json and summary.json. Also the checksums of a .mat file.

#include "demix/saved_sources.hpp"
#include "factorize/earlier_run.hpp"
#include "harness.hpp"
#include "input/mat_checksum.hpp"

namespace btd::fuzz {

void try_input(std::string_view input) {
  const auto path = as_file("summary.json", input);
  if (input.starts_with("MATLAB")) {
    for (std::size_t position = 0; position < 4; ++position)
      cli::mat_checksum_holds(path, position);
    return;
  }
  attempt([&] { cli::read_saved_sources(path); });
  attempt([&] { cli::read_comparable_fit(path.parent_path(), {5, 3, 4}, cli::models.back()); });
}

}  // namespace btd::fuzz

// Matrix Market and FROSTT, gzipped or not.

#include "btd/io/matrix_market.hpp"
#include "harness.hpp"
#include "input/counts.hpp"

namespace btd::fuzz {

void try_input(std::string_view input) {
  const auto path = as_file(input.starts_with('%') ? "a.mtx" : "a.tns", input);
  attempt([&] { cli::as_counts(cli::read_data_file(path).values); });
  if (input.starts_with('%')) attempt([&] { read_matrix_market<float>(path); });
}

}  // namespace btd::fuzz

// The XML parts of an .xlsx workbook of grains, in each layout.

#include "demix/grain_table.hpp"
#include "harness.hpp"

namespace btd::fuzz {

void try_input(std::string_view input) {
  const auto path = as_archive("a.xlsx", input);
  for (const cli::GrainColumns& wanted : {cli::GrainColumns{},
                                          {.sheets = cli::SheetRole::sample},
                                          {.sheets = cli::SheetRole::feature},
                                          {.features = {"Age,U"}, .sheet = "Data"}}) {
    attempt([&] { cli::read_grain_table(path, wanted); });
  }
}

}  // namespace btd::fuzz

// A .npy file, a .npz archive, or the members of one.

#include "harness.hpp"
#include "input/counts.hpp"

namespace btd::fuzz {

void try_input(std::string_view input) {
  const auto read = [](const std::filesystem::path& path, const std::string& variable) {
    attempt([&] { cli::as_counts(cli::read_data_file(path, {.variable = variable}).values); });
  };
  if (input.starts_with("PK")) {
    read(as_file("a.npz", input), "");
  } else if (input.starts_with("==> ")) {
    const auto path = as_archive("a.npz", input);
    for (const char* variable : {"", "short"}) read(path, variable);
  } else {
    read(as_file("a.npy", input), "");
  }
}

}  // namespace btd::fuzz

// The contents of a saved model or a checkpoint, and a .npy file that is mapped or read in part.

#include "btd/io/npy_file.hpp"
#include "btd/io/saved_model.hpp"
#include "btd/models/cp.hpp"
#include "btd/models/tucker.hpp"
#include "btd/models/tucker1.hpp"
#include "harness.hpp"

namespace {

void read_every_entry(const btd::StoredNpy& stored) {
  std::visit(
      [](const auto& tensor) {
        tensor.entries().for_each_value(
            [](btd::Index, auto value) { [[maybe_unused]] const volatile auto kept = value; });
      },
      stored);
}

/// With the right checksum, which would otherwise stop every mutation.
std::string sealed(std::string_view input) {
  std::string file(input.substr(0, input.size() - std::min<std::size_t>(input.size(), 8)));
  std::istringstream in(file);
  const auto checksum =
      std::bit_cast<std::array<char, 8>>(btd::detail::checksum_of(in, file.size()));
  return file.append(checksum.data(), checksum.size());
}

}  // namespace

namespace btd::fuzz {

void try_input(std::string_view input) {
  if (input.starts_with(detail::npy::magic)) {
    attempt([&] {
      const NpyFile file(as_file("a.npy", input));
      read_every_entry(file.map());
      read_every_entry(file.read_slab(static_cast<int>(option_bits(input) % 3), 1, 2));
    });
    return;
  }
  const auto path = as_file("a.btd", sealed(input));
  attempt([&] { load_model<Tucker1<double>>(path); });
  attempt([&] { load_model<CP<float>>(path); });
  attempt([&] { load_model<Tucker<double, 3>>(path); });
}

}  // namespace btd::fuzz

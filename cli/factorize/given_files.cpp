#include "factorize/given_files.hpp"

#include <variant>

#include "btd/io/npy.hpp"
#include "btd/io/saved_model.hpp"
#include "btd/models/ranks.hpp"
#include "parsing.hpp"

namespace btd::cli {

Array<double> read_as_double(const std::filesystem::path& npy_file) {
  return std::visit([](const auto& values) { return Array<double>(values.view()); },
                    read_npy(npy_file));
}

GivenFile parse_given(std::string_view text, std::string_view option, bool frozen) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) reject(option, text, "core=FILE or modeN=FILE");
  return {parse_factor(trimmed(text.substr(0, equals))), text.substr(equals + 1), frozen};
}

std::vector<Given> read_given(std::span<const GivenFile> files) {
  std::vector<Given> given;
  for (const GivenFile& file : files)
    given.push_back({file.factor, read_as_double(file.path), file.frozen});
  return given;
}

void add_saved_start(const std::filesystem::path& start_from, std::vector<Given>& given,
                     std::optional<Ranks>& ranks) {
  std::vector<Given> saved = load_factors(start_from);
  if (!ranks)
    ranks = detail::naming_file(start_from,
                                [&] { return Ranks(detail::shape_and_ranks(saved).second); });
  for (Given& factor : saved) {
    if (!std::ranges::contains(given, factor.factor, &Given::factor))
      given.push_back(std::move(factor));
  }
}

}  // namespace btd::cli

#include "factorize/given_files.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <variant>

#include "btd/io/npy.hpp"
#include "btd/models/ranks.hpp"
#include "factor.hpp"
#include "parsing.hpp"

namespace btd::cli {
namespace {

/// A number, or a list of them.
Shape shape_from(const nlohmann::json& values) {
  Shape shape;
  for (const auto& value : values) shape.push_back(value.get<Index>());
  return shape;
}

}  // namespace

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

void adopt_earlier_fit(const std::filesystem::path& folder, const Shape& data_shape,
                       FactorizeSettings& settings) {
  const auto path = folder / "summary.json";
  Shape fitted_shape;
  try {
    const auto summary = nlohmann::json::parse(std::ifstream(path));
    const auto& earlier = summary.at("settings");
    settings.chosen_model = row_named(models, earlier.at("model").get<std::string>(), "its model");
    settings.ranks = shape_from(summary.at("rank"));
    fitted_shape = shape_from(summary.at("input").at("shape"));
    if (settings.constraints.empty())
      earlier.at("constraint_arguments").get_to(settings.constraints);
  } catch (const nlohmann::json::exception&) {
    throw UsageError("--project needs the results of btd factorize, but " + path.string() +
                     " is missing or is not their summary");
  }
  detail::require_like_samples(data_shape, fitted_shape);
  for (const FactorId factor : settings.model().factor_ids(fitted_shape.order())) {
    if (factor != mode(0)) settings.given.push_back({factor, folder / file_name(factor), true});
  }
}

}  // namespace btd::cli

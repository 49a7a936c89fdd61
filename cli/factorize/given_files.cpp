#include "factorize/given_files.hpp"

#include <fstream>
#include <nlohmann/json.hpp>
#include <variant>

#include "btd/io/npy.hpp"
#include "btd/io/saved_model.hpp"
#include "btd/models/ranks.hpp"
#include "factor.hpp"
#include "input/table.hpp"
#include "parsing.hpp"

namespace btd::cli {
namespace {

/// A number, or a list of them.
Shape shape_from(const nlohmann::json& values) {
  Shape shape;
  for (const auto& value : values) shape.push_back(value.get<Index>());
  return shape;
}

struct EarlierRun {
  ModelChoice model;
  Shape ranks;
  Shape data_shape;
  std::vector<std::string> constraints;
  std::string objective;
  std::vector<std::string> penalties;
};

EarlierRun read_earlier_run(const std::filesystem::path& folder, const std::string& option) {
  const auto path = folder / "summary.json";
  try {
    const auto summary = nlohmann::json::parse(std::ifstream(path));
    detail::naming_file(path, [&] {
      detail::require_known_version(summary.at("format_version").get<std::uint64_t>());
    });
    const auto& settings = summary.at("settings");
    return {row_named(models, settings.at("model").get<std::string>(), "its model"),
            shape_from(summary.at("rank")),
            shape_from(summary.at("input").at("shape")),
            settings.at("constraint_arguments").get<std::vector<std::string>>(),
            settings.at("objective").get<std::string>(),
            settings.at("penalties").get<std::vector<std::string>>()};
  } catch (const nlohmann::json::exception&) {
    throw UsageError(option + " needs the results of btd factorize, but " + path.string() +
                     " is missing or is not their summary");
  }
}

/// Columns in another order would be projected on the wrong entries of the sources.
void require_same_columns(const std::filesystem::path& table,
                          const std::vector<std::string>& names) {
  if (names.empty() || !std::filesystem::exists(table)) return;
  TableReader reader(table, {.separator = ','});
  TableRow row;
  reader.next(row);
  for (std::size_t k = 0; k < names.size() && reader.next(row); ++k) {
    if (row.cells[0] == names[k] || row.cells[0] == "'" + names[k]) continue;
    throw UsageError("the input has the column '" + names[k] + "' where the earlier run had '" +
                     std::string(row.cells[0]) +
                     "': --project needs the same columns in the same order");
  }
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

void add_saved_start(const std::filesystem::path& started_from, std::vector<Given>& given,
                     std::optional<Ranks>& ranks) {
  std::vector<Given> saved = load_factors(started_from);
  if (!ranks)
    ranks = detail::naming_file(started_from,
                                [&] { return Ranks(detail::shape_and_ranks(saved).second); });
  for (Given& factor : saved) {
    if (std::ranges::count(given, factor.factor, &Given::factor) == 0)
      given.push_back(std::move(factor));
  }
}

void adopt_earlier_fit(const std::filesystem::path& folder, const Shape& data_shape,
                       const std::vector<std::string>& column_names, FactorizeSettings& settings) {
  const EarlierRun earlier = read_earlier_run(folder, "--project");
  detail::require_like_samples(data_shape, earlier.data_shape);
  require_same_columns(
      folder / table_name(earlier.model.kind == ModelKind::tucker1 ? core : mode(1)), column_names);
  if (!settings.objective) settings.objective = earlier.objective;
  if (settings.penalties.empty()) settings.penalties = earlier.penalties;
  settings.chosen_model = earlier.model;
  settings.ranks = earlier.ranks;
  settings.constraints_are_inherited = settings.constraints.empty();
  if (settings.constraints_are_inherited) settings.constraints = earlier.constraints;
  for (const FactorId factor : earlier.model.factor_ids(data_shape.order())) {
    if (factor != mode(0)) settings.given.push_back({factor, folder / file_name(factor), true});
  }
}

std::vector<Given> read_comparable_fit(const std::filesystem::path& folder, const Shape& data_shape,
                                       const ModelChoice& model) {
  const EarlierRun earlier = read_earlier_run(folder, "--compare");
  if (earlier.model.kind != model.kind || earlier.data_shape != data_shape) {
    throw UsageError(detail::text("--compare needs a ", model.title, " fit of ", data_shape,
                                  " values, but ", folder.string(), " holds a ",
                                  earlier.model.title, " fit of ", earlier.data_shape));
  }
  std::vector<GivenFile> files;
  for (const FactorId factor : model.factor_ids(data_shape.order()))
    files.push_back({factor, folder / file_name(factor)});
  return read_given(files);
}

}  // namespace btd::cli

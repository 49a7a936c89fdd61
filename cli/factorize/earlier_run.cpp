#include "factorize/earlier_run.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "btd/io/saved_file.hpp"
#include "factor.hpp"
#include "factorize/given_files.hpp"
#include "input/table.hpp"
#include "parsing.hpp"

namespace btd::cli {
namespace {

/// The JSON library's conversion of a number such as 1e300 is undefined.
Index whole_number(const nlohmann::json& value) {
  return parse_number<Index>(value.is_number() ? value.dump() : "", "a number in its summary");
}

/// A number, or a list of them.
Shape shape_from(const nlohmann::json& values) {
  Shape shape;
  for (const auto& value : values) shape.push_back(whole_number(value));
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
    detail::naming_file(
        path, [&] { detail::require_known_version(whole_number(summary.at("format_version"))); });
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

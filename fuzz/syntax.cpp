// The values of options: constraints, penalties, objectives and lists. Each line is an argument.

#include "factorize/constraint_rules.hpp"
#include "factorize/given_files.hpp"
#include "factorize/objectives.hpp"
#include "harness.hpp"
#include "parsing.hpp"

namespace btd::fuzz {

void try_input(std::string_view input) {
  // linear_equality(FILE) opens what it is given, which must stay inside the temporary folder.
  if (input.contains('/')) return;
  static const std::filesystem::path folder = as_file("empty", "").parent_path();
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder);

  const std::vector<std::string> arguments = cli::split(input, '\n');
  for (const cli::ModelChoice& model : cli::models) {
    const std::vector<FactorId> factors = model.factor_ids(3);
    const bool inherited = model.kind == cli::ModelKind::cp;
    attempt([&] { cli::resolve_constraints(arguments, factors, 3, inherited); });
    attempt([&] { cli::parse_penalties(arguments, factors, model.kind); });
  }
  const std::string& first = arguments.front();
  attempt([&] { cli::parse_objective(first); });
  attempt([&] { cli::parse_given(first, "--freeze", true); });
  attempt([&] { cli::parse_list<Index>(first, "a rank"); });
  attempt([&] { cli::parse_modes(first, "a mode"); });
  attempt([&] { cli::parse_list<double>(cli::cut_setting(first, "--bounds", "").second, ""); });
  std::filesystem::current_path(before);
}

}  // namespace btd::fuzz

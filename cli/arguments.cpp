// The only file that includes CLI11, which is slow to compile.
#include "arguments.hpp"
#include "processes.hpp"

#include <CLI/CLI.hpp>

#include "subcommand.hpp"

namespace btd::cli {

Subcommand::Subcommand(CLI::App& program, const std::string& name, const std::string& help)
    : app_(program.add_subcommand(name, help)) {}

void Subcommand::text(const std::string& name, const std::string& placeholder, const TakeText& take,
                      const std::string& help) {
  app_->add_option_function<std::string>(name, take, help)->type_name(placeholder);
}

void Subcommand::repeatable(const std::string& name, const std::string& placeholder,
                            const TakeText& take, const std::string& help) {
  const auto take_all = [take](const std::vector<std::string>& given) {
    std::ranges::for_each(given, take);
  };
  // One value each time, so that the input may follow it.
  app_->add_option_function<std::vector<std::string>>(name, take_all, help)
      ->type_name(placeholder)
      ->allow_extra_args(false);
}

void Subcommand::flag(const std::string& name, bool& target, bool value, const std::string& help) {
  app_->add_flag_callback(name, [&target, value] { target = value; }, help);
}

void Subcommand::require(const std::string& name) { app_->get_option(name)->required(); }

void Subcommand::exclude(const std::string& name, std::initializer_list<const char*> others) {
  for (const char* const other : others) app_->get_option(name)->excludes(other);
}

void Subcommand::group(const std::string& heading) { app_->option_defaults()->group(heading); }

void Subcommand::footer(const std::string& help) { app_->footer(help); }

void Subcommand::on_run(std::function<void()> run) {
  app_->callback([name = app_->get_name(), run = std::move(run)] {
    if (team() && name != "factorize")
      throw UsageError("btd " + name + " runs as one process: start it without mpirun");
    run();
  });
}

void run_command_line(int argc, char** argv) {
  CLI::App app("Constrained tensor factorization", "btd");
  app.set_version_flag("--version", "btd " BTD_VERSION);
  app.require_subcommand(0, 1);
  add_factorize(app);
  add_demix(app);
  add_spatial(app);
  add_separate(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return;
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + " (see --help)");
  }
  // Having CLI11 require one would hide the name of a misspelt one.
  if (app.get_subcommands().empty()) throw UsageError("a subcommand is required (see --help)");
}

}  // namespace btd::cli

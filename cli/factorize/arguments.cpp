#include <memory>

#include "factorize/command.hpp"
#include "factorize/constraint_rules.hpp"
#include "factorize/given_files.hpp"
#include "factorize/objectives.hpp"
#include "factorize/statistics.hpp"
#include "subcommand.hpp"

namespace btd::cli {
namespace {

void add_problem_options(Subcommand& command, FactorizeSettings& settings) {
  command.word("INPUT", "FILE", settings.input,
               "A matrix or tensor: .npy, .npz, .mat, .h5, .csv, .tsv, .mtx or .tns");
  command.require("INPUT");
  command.text(
      "--model", "NAME",
      [&](const std::string& text) { settings.chosen_model = row_named(models, text, "--model"); },
      "One of: " + names_in(models) + " (default tucker1)");
  command.text(
      "--rank", "R",
      [&](const std::string& text) {
        if (text == "auto") return;
        const auto ranks = parse_list<Index>(text, "--rank");
        settings.ranks = Shape(ranks.begin(), ranks.end());
      },
      "The number of components; for tucker, R or R0,R1,...; or auto (the default)");
  command.words("--constraint", "SPEC", settings.constraints, "See below; repeatable");
  command.words("--stat", "NAME", settings.statistics, "One more column for stats.csv; see below");
}

void add_objective_options(Subcommand& command, FactorizeSettings& settings) {
  command.group("What to minimize");
  command.word("--objective", "NAME", settings.objective, "The loss; see below (default l2)");
  command.words("--penalty", "SPEC", settings.penalties, "See below; repeatable");
  command.text(
      "--missing", "VALUE",
      [&](const std::string& text) { settings.missing = parse_number<double>(text, "--missing"); },
      "Leave out the entries that hold this: nan, or a number as well as nan");
  command.word("--mask", "FILE", settings.mask,
               "Leave out the entries where this array of 0 and 1 is 0");
  command.word("--weights", "FILE", settings.weights, "Weigh each entry's loss by this array");
}

void add_solver_options(Subcommand& command, Options& options) {
  command.group("Stopping");
  command.nonnegative<double>("--target-error", options.target_error,
                              "Run until the relative error is at most X, or stops falling");
  command.nonnegative<double>(
      "--tolerance", options.tolerance,
      "Stop once ten iterations each gain on average less than this share of the error");
  command.nonnegative<int>("--max-iterations", options.max_iterations, "Stop after N iterations");
  command.nonnegative<double>("--max-seconds", options.max_seconds, "Stop after X seconds");

  command.group("Method");
  command.choice("--step", step_names, options.step, "The step on each factor");
  command.nonnegative<double>("--step-size", options.step_size, "The size of --step constant");
  command.flag("--no-momentum", options.momentum, false, "Take plain steps");
  command.nonnegative<double>("--momentum-delta", options.momentum_delta,
                              "The cap on momentum, below 1 (default 0.9999)");
  command.choice("--order", order_names, options.order, "The order of the steps");
  command.choice("--start", start_names, options.start, "How to start");
  command.flag("--rescale", options.rescale, true,
               "Begin with the simplices relaxed, by the rescaling trick");
  command.choice("--compression", compression_names, options.compression,
                 "Whether to begin on compressed data");
}

void add_strategy_options(Subcommand& command, FactorizeSettings& settings) {
  command.group("Rank, scales and starts");
  command.nonnegative<Index>("--max-rank", settings.search.max_rank,
                             "The largest rank that --rank auto tries (default 20)");
  command.choice("--rank-estimator", estimator_names, settings.search.estimator,
                 "How to find the knee");
  command.flag("--all-ranks", settings.search.stop_early, false,
               "Try every rank, even past a clear knee");
  command.text(
      "--continuous-modes", "MODES",
      [&](const std::string& text) {
        settings.strategy.continuous_modes = parse_modes(text, "--continuous-modes");
      },
      "Begin on coarser grids along these modes, such as 1,2");
  command.nonnegative<int>("--restarts", settings.strategy.restarts,
                           "Fit from N starts, and keep the best (default 1)");
  command.word("--compare", "DIR", settings.compared_with,
               "Match the components with those of an earlier run");
}

void add_given_options(Subcommand& command, FactorizeSettings& settings) {
  command.group("Known values");
  const auto add_files = [&](const std::string& name, bool frozen, const std::string& help) {
    command.repeatable(
        name, "FACTOR=FILE",
        [&settings, name, frozen](const std::string& text) {
          if (!frozen && (std::filesystem::is_directory(text) || text.ends_with(".btd"))) {
            settings.start_from = text;
          } else {
            settings.given.push_back(parse_given(text, name, frozen));
          }
        },
        help);
  };
  add_files("--freeze", true,
            "Hold a factor, or its leading components, at the values in a .npy file");
  add_files("--start-from", false,
            "Start a factor from a .npy file; or all from a folder of results or a .btd file");
  command.word("--project", "DIR", settings.projected_on,
               "Fit only the input's weights, on the sources of an earlier run");
  command.exclude("--project", {"--model", "--rank", "--freeze"});
}

void add_large_data_options(Subcommand& command, FactorizeSettings& settings) {
  command.group("Long runs");
  command.word("--checkpoint", "DIR", settings.checkpoint_folder,
               "Save the progress here, and resume from what is here");
  command.nonnegative<double>("--checkpoint-seconds", settings.checkpoint_seconds,
                              "The time between checkpoints (default 60)");
  command.nonnegative<int>("--split-mode", settings.split_mode,
                           "Under mpirun, the mode that the processes share");
}

}  // namespace

void add_factorize(CLI::App& program) {
  const auto settings = std::make_shared<FactorizeSettings>();
  Subcommand command(program, "factorize", "Fit a model to a matrix or tensor");
  add_problem_options(command, *settings);
  command.shared_options(settings->output, settings->options.seed, settings->options.threads);
  add_objective_options(command, *settings);
  add_solver_options(command, settings->options);
  add_strategy_options(command, *settings);
  add_given_options(command, *settings);
  add_large_data_options(command, *settings);
  command.read_options(settings->reading);
  command.footer(constraint_help() + "\n" + objective_help() + "\n" + statistic_help());
  command.on_run([settings] { run_factorize(*settings); });
}

}  // namespace btd::cli

#include "factorize/command.hpp"

#include <algorithm>
#include <array>
#include <iostream>

#include <stdexcept>
#include <variant>

#include "btd/io/checkpoints.hpp"
#include "btd/mpi/agreement.hpp"
#include "factorize/earlier_run.hpp"
#include "factorize/entries.hpp"
#include "factorize/given_files.hpp"
#include "factorize/result_files.hpp"
#include "factorize/run.hpp"
#include "factorize/split_mode.hpp"
#include "factorize/statistics.hpp"
#include "processes.hpp"
#include "usage_error.hpp"

#include "output_folder.hpp"
#include "progress_line.hpp"
#include "signals.hpp"
#include "text.hpp"

namespace btd::cli {
namespace {

FitRequest request_for(const FactorizeSettings& settings, const Shape& data_shape) {
  const auto factors = settings.model().factor_ids(data_shape.order());
  FitRequest request{settings.model().kind,
                     std::nullopt,
                     settings.search,
                     settings.strategy,
                     resolve_constraints(settings.constraints, factors, data_shape.order(),
                                         settings.constraints_are_inherited),
                     settings.options,
                     parse_objective(settings.objective_name()),
                     parse_penalties(settings.penalties, factors, settings.model().kind),
                     settings.missing.has_value()};
  if (settings.ranks.order() > 0) request.ranks = settings.ranks;
  if (settings.projected_on) request.ranks = Ranks(settings.ranks).for_any_shape();
  if (settings.compared_with)
    request.reference = read_comparable_fit(*settings.compared_with, data_shape, settings.model());
  request.options.given = read_given(settings.given);
  if (settings.start_from)
    add_saved_start(*settings.start_from, request.options.given, request.ranks);
  request.split_mode =
      choose_split_mode(settings, request.penalties, data_shape, team() ? team()->size() : 1);
  if (settings.checkpoint_seconds && !settings.checkpoint_folder)
    throw UsageError("--checkpoint-seconds needs --checkpoint");
  request.options.stats = resolve_statistics(settings.statistics, factors);
  return request;
}

std::vector<std::filesystem::path> input_files(const FactorizeSettings& settings) {
  std::vector inputs{settings.input};
  for (const GivenFile& file : settings.given) inputs.push_back(file.path);
  for (const auto& file : {settings.mask, settings.weights}) {
    if (file) inputs.push_back(*file);
  }
  if (settings.compared_with) inputs.push_back(*settings.compared_with / file_name(mode(0)));
  if (settings.start_from) inputs.push_back(*settings.start_from / file_name(mode(0)));
  return inputs;
}

FitResult fit_with_progress(const InputValues& values, const InputValues* weights,
                            FitRequest request) {
  ProgressLine line;
  request.options.callback = [&](const Progress& progress) {
    if (line.due()) {
      line.show("iteration " + std::to_string(progress.iteration) + ", relative error " +
                significant(progress.relative_error, 6) + ", " + duration_text(progress.seconds));
    }
    return !stop_requested();
  };
  return fit_model(values, weights, request);
}

/// The library compares the processes' options, but knows nothing of these.
void require_same_request(const FitRequest& request, const FactorizeSettings& settings,
                          const Shape& shape) {
  detail::require_agreement(*team(), detail::text(shape), "the processes' inputs differ in shape");
  detail::require_agreement(
      *team(),
      detail::text(request.ranks.has_value(), request.search.max_rank,
                   static_cast<int>(request.search.estimator), request.search.stop_early,
                   request.strategy.restarts, request.strategy.continuous_modes,
                   settings.checkpoint_folder.has_value()),
      "the processes differ in their options");
}

/// Runs a step in which any of the processes may find bad input, so that all then end.
template <std::invocable Step>
auto together(Step step) {
  using Result = std::invoke_result_t<Step>;
  std::unique_ptr<Result> result;
  detail::check_together(team().get(), [&] { result = std::make_unique<Result>(step()); });
  return Result(std::move(*result));
}

void announce(const FactorizeRun& run) {
  const Summary& summary = run.result.summary;

  const auto outcome = "relative error " + significant(summary.relative_error, 6) + " after " +
                       counted(summary.iterations, "iteration");
  if (summary.stop_reason == StopReason::cancelled) {
    throw std::runtime_error("interrupted; saved the best fit so far (" + outcome + ") in " +
                             run.settings.output.folder.string());
  }
  std::cout << run.settings.model().title << ", rank " << run.rank_text() << ": " << outcome
            << " in " << duration_text(summary.seconds) << " (" << summary.stop_reason << ")\n";
  announce_results(run.settings.output, {run.warnings()});
}

}  // namespace

void run_factorize(FactorizeSettings settings) {
  InputFile input = together([&] { return InputFile(settings.input, settings.reading); });
  const Shape shape = input.shape;
  FitRequest request = together([&] {
    detail::require_data_shape(shape);
    if (settings.projected_on)
      adopt_earlier_fit(*settings.projected_on, shape, input.names.at(1), settings);
    return request_for(settings, shape);
  });
  if (team()) require_same_request(request, settings, shape);
  const Entries entries = together([&] { return read_entries(input, settings, request); });

  // Until here there is nothing to save or withdraw, so Ctrl-C may simply end the program.
  defer_signals();
  std::optional<OutputFolder> folder;
  detail::check_together(team().get(), [&] {
    if (is_first_process())
      folder.emplace(settings.output.folder, input_files(settings), is_factorize_result);
    if (settings.checkpoint_folder)
      request.strategy.checkpoints =
          checkpoints_in(*settings.checkpoint_folder,
                         settings.checkpoint_seconds.value_or(default_checkpoint_seconds));
  });
  FactorizeRun run{
      settings,
      shape,
      std::holds_alternative<StoredTensor<float>>(entries.values) ? "float32" : "float64",
      request,
      fit_with_progress(entries.values, entries.weights ? &*entries.weights : nullptr, request),
      std::move(input.names),
      input.row_heading};
  if (!folder) return;
  for (Factor& factor : run.result.factors) {
    const bool is_source_matrix = request.model == ModelKind::tucker1 && shape.order() == 2;
    if (!factor.id.is_core() || is_source_matrix)
      factor.names = run.names.at(factor.id.is_core() ? 1 : factor.id.mode());
  }
  save_results(run, *folder);
  announce(run);
}

}  // namespace btd::cli
